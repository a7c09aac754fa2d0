"""What `estimate` returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, cast

import numpy as np

from recapture._base.arrays import Value, Whole, Word
from recapture._base.checks import number
from recapture._base.sections import Section, as_html
from recapture._base.text import amount, percent, plural
from recapture._inference.diagnostics import Diagnostic, diagnose
from recapture._inference.figures import figures_of
from recapture._inference.inquiry import Inquiry
from recapture._inference.posterior import Posterior
from recapture._inference.shaped import Result
from recapture._model.declarations import STATUSES
from recapture._model.engine import load
from recapture._model.methods import Method


class Interval(NamedTuple, Generic[Value]):
    """Two-sided limits on the remainder. Add `found` for limits on the total."""

    lower: Value
    upper: Value


@dataclass(eq=False, repr=False)
class Estimate(Result, Generic[Value, Whole, Word]):
    """How many defects remain: floats for one review, arrays for a batch.

    `lower` and `upper` bound `remaining`, each one-sided at the method's confidence level. The
    likelihood-ratio ones are wider than that, by convention; `interval` is alike for all methods.
    `status` is "ok", or names what is wrong; docs/reference/methods.md lists the names.
    """

    _COLUMNS = "method", "found", "remaining", "total", "standard_error", "lower", "upper", "status"

    found: Whole
    remaining: Value
    standard_error: Value
    lower: Value
    upper: Value
    _code: Any
    method: Method
    _data: Any = None  # One review's data as it was when it was estimated, or a batch's own.
    _engine: str = ""

    @property
    def total(self) -> Value:
        """The defects found and those that remain."""
        return self.found + self.remaining  # type: ignore[operator, no-any-return]

    @property
    def status(self) -> Word:
        """A string, or an array of them."""
        if isinstance(self._code, int):
            return cast("Word", STATUSES[self._code])
        if "_status" not in vars(self):
            self._status = np.array(STATUSES)[self._code]
        return cast("Word", self._status)

    def interval(self, level: float = 0.95) -> Interval[Value]:
        """Limits that leave a chance of (1 - level) / 2 on each side, for every method alike.

        They are of the method's own kind of `bound`, whatever its `confidence_level`.

        >>> from recapture import Counts, estimate
        >>> lower, upper = estimate(Counts([25, 22, 13, 5, 1, 2]), "mh-chao").interval(0.95)
        >>> round(lower, 1), round(upper, 1)
        (5.4, 37.4)
        """
        level = number("level", level, 0, 1, strict=True)
        if callable(self.method.estimator):
            if not math.isclose(level, own := 2 * self.confidence_level - 1):
                raise ValueError(
                    f"level is {level}, but the bounds of your function {self.method.name} make a "
                    f"{own:g} interval; give that, or give its Method their confidence_level"
                )
            return Interval(self.lower, self.upper)
        method = self.method._for_interval(level)
        figures, _, _ = figures_of(load(self._engine), self._data, method, 1)
        if not np.array_equal(figures[1], np.asarray(self.remaining), equal_nan=True):
            raise ValueError("the batch has changed since it was estimated; estimate it again")
        return Interval(figures[3], figures[4])

    @cached_property
    def _one_sided(self) -> Interval[Value]:
        """Bounds that are each at `confidence_level` itself, as reports show them."""
        if self.method.bound != "likelihood-ratio":
            return Interval(self.lower, self.upper)
        return self.interval(max(2 * self.confidence_level - 1, 1e-3))

    @property
    def confidence_level(self) -> float:
        return self.method.confidence_level

    @cached_property
    def posterior(self) -> Posterior:
        """The whole distribution of the remainder, for one review and the method "bayes"."""
        if not self.method._traits.has_prior:
            raise ValueError(f"{self.method.name} has no posterior; estimate with 'bayes'")
        data = self._one_review("a posterior")
        if self.status != "ok":
            raise ValueError(f"there is no posterior, because the status is {self.status!r}")
        return Inquiry(load(self._engine), data, self.method).posterior()

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Two tests of the classical assumptions, then any reasons to distrust one review."""
        data = self._one_review("diagnostics")
        return diagnose(load(self._engine), data, self.method)

    def _one_review(self, wanted: str) -> Any:
        if not isinstance(self._code, int):
            shape = np.shape(self._code)
            raise ValueError(
                f"this is a batch of shape {shape}; estimate one review to get {wanted}"
            )
        return self._data

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and strings, or lists of them for a batch."""
        values = {name: np.asarray(getattr(self, name)).tolist() for name in self._COLUMNS[1:]}
        return {"method": self.method.name, "confidence_level": self.confidence_level, **values}

    def __repr__(self) -> str:
        if not isinstance(self._code, int):
            return f"<Estimate by {self.method.name}: {self._code.shape} reviews>"
        return (
            f"<Estimate by {self.method.name}: {self.found} found, {self.remaining:.1f} remaining "
            f"({self.lower:.1f} to {self.upper:.1f}), {self.status}>"
        )

    def _repr_html_(self) -> str | None:
        if not isinstance(self._code, int):
            return None
        one: Estimate[Any] = self
        title = f"{plural(one.found, 'defect')} found ({bounds_in_words(self.confidence_level)})"
        return as_html([estimates_section(title, [self]), *cautions_section(self)])


FIGURE_HEADINGS = "Remaining", "At least", "At most", "Total", "Status"


def bounds_in_words(level: float) -> str:
    return f"one-sided {percent(level)} bounds, which make a {percent(2 * level - 1)} interval"


def figure_cells(result: Estimate[Any]) -> list[str]:
    values = result.remaining, *result._one_sided, result.total
    return [*(amount(value, 1) for value in values), result.status]


def estimates_section(title: str, results: Sequence[Estimate[Any]]) -> Section:
    rows = [(result.method.name, *figure_cells(result)) for result in results]
    return Section(title, rows, ("Method", *FIGURE_HEADINGS), numeric=range(1, 5))


def cautions_section(result: Estimate[Any]) -> list[Section]:
    cautions = [check.message for check in result.diagnostics if check.flagged]
    return [Section("Cautions", [("!", caution) for caution in cautions])] if cautions else []
