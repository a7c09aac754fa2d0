"""Whether to pass a document or inspect it again."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Generic, TypedDict, Unpack, cast, overload

import numpy as np

from recapture._base.arrays import Floats, Strings, Value, Word, unwrap
from recapture._base.checks import MAX_REVIEWERS, number, whole_number
from recapture._base.text import plural
from recapture._inference.inquiry import Inquiry, answer
from recapture._inference.shaped import Result
from recapture._inference.target import Limit, Target
from recapture._model.declarations import VERDICT_LEVEL
from recapture._model.engine import Engine, kernels
from recapture._model.listed import Many, Several, Single
from recapture._model.prior import Prior
from recapture._model.tallying import Data

_UNUSABLE = {
    "nothing-found": "Nothing was found, so the review cannot show how much was missed.",
    "too-few-reviewers": "One reviewer's finds cannot show how much was missed.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Result, Generic[Value, Word]):
    """A `verdict` of "pass", "reinspect" or "undecided", or an array of them for a batch.

    `probability` is that of the review having met its target. When costs were given,
    `expected_saving` is what the defects caught by `extra_reviewers` more would have cost.
    """

    _FOR_EACH = "verdict", "probability", "status", "expected_saving"
    _COLUMNS = *_FOR_EACH, "extra_reviewers", "reason"

    verdict: Word
    probability: Value
    effectiveness: float | None
    confidence_level: float
    status: Word
    reinspection_cost: float | None = None
    expected_saving: Value | None = None
    extra_reviewers: int | None = None  # An array, if it differs among a list of reviews.
    max_remaining: Limit = None

    @cached_property
    def reason(self) -> Word:
        """One sentence, or an array of them."""
        explain = np.vectorize(self._explain, otypes=[str])
        with np.errstate(invalid="ignore"):
            facts: Any = self.verdict, self.probability, self.status, self.expected_saving
            return cast("Word", unwrap(explain(*facts, self.extra_reviewers)))

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and strings, or lists of them for a batch."""
        values = {f.name: getattr(self, f.name) for f in fields(self)} | {"reason": self.reason}
        return {name: np.asarray(value).tolist() for name, value in values.items()}

    def __repr__(self) -> str:
        if isinstance(self.verdict, np.ndarray):
            return f"<Decision: {self.verdict.shape} reviews>"
        return f"<Decision: {self.verdict}. {self.reason}>"

    def _explain(
        self, verdict: str, probability: float, status: str, saving: float | None, extra: int | None
    ) -> str:
        if status != "ok" and verdict == "undecided":
            return _UNUSABLE[status]
        if extra and verdict == "undecided":
            return "Whether a re-inspection would repay its cost depends on the unsettled pairs."
        if extra:
            return (
                f"A re-inspection by {plural(extra, 'reviewer')} would save about "
                f"{_amount(saving or 0)} in escaped defects, "
                f"{'no more' if verdict == 'pass' else 'more'} than its cost of "
                f"{_amount(self.reinspection_cost or 0)}."
            )
        ending = {
            "pass": ", though some may remain",
            "reinspect": "",
            "undecided": f", and a pass needs {100 * self.confidence_level:g}%",
        }
        target = Target.of(self.effectiveness, self.max_remaining)
        return f"The chance that {target} is {chance_in_words(probability)}{ending[verdict]}."


class _Options(TypedDict, total=False):
    max_remaining: Limit
    reinspection_cost: float | None
    escape_cost: float | None
    extra_reviewers: int | None
    confidence_level: float
    prior: Prior | str | None
    grouped: bool
    workers: int


@overload
def decide(
    data: Single, effectiveness: float | None = ..., **options: Unpack[_Options]
) -> Decision[float, str]: ...
@overload
def decide(
    data: Several, effectiveness: float | None = ..., **options: Unpack[_Options]
) -> Decision[Floats, Strings]: ...
@overload
def decide(
    data: Data | Many, effectiveness: float | None = ..., **options: Unpack[_Options]
) -> Decision[Any]: ...
def decide(
    data: Data | Many,
    effectiveness: float | None = None,
    *,
    max_remaining: Limit = None,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    extra_reviewers: int | None = None,
    confidence_level: float = VERDICT_LEVEL,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Decision:
    """Decide whether a review met its target: by default, to find 70% of the defects.

    `effectiveness` is the share to find. `max_remaining` is the most that may remain: a number, or
    one for each of some defect types, such as `{"major": 0, "all": 5}`.

    The verdict is "pass" if the target has a probability of at least `confidence_level`,
    "reinspect" if missing it has, and otherwise "undecided". So is a review by one reviewer or with
    no finds, unless the prior was learned.

    Given the cost of a re-inspection and of one escaped defect, it takes the cheaper course
    instead. The re-inspection is by `extra_reviewers` new reviewers: by default, as many again.

    If `collate` left pairs unsettled, a verdict must hold with all of them apart and with all
    merged. Its probability is then the one nearest to an even chance that they allow.

    >>> from recapture import Counts
    >>> counts = Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
    >>> decide(counts, effectiveness=0.5).verdict
    'pass'
    >>> decide(counts, reinspection_cost=12, escape_cost=8).verdict
    'reinspect'
    """
    costs = reinspection_cost, escape_cost, extra_reviewers
    target = Target.of(effectiveness, max_remaining)
    return decide_any(kernels, data, target, costs, workers, confidence_level, prior, grouped)


def decide_any(
    engine: Engine,
    data: Data | Many,
    target: Target,
    costs: tuple[float | None, float | None, int | None],
    workers: int,
    confidence_level: float,
    prior: Prior | str | None,
    grouped: bool,
) -> Decision:
    return answer(
        lambda each: decide_with(each, target, *costs),
        engine,
        data,
        workers,
        bool(target.most_by_type),
        confidence_level=confidence_level,
        prior=prior,
        grouped=grouped,
    )


def decide_with(
    inquiry: Inquiry,
    target: Target,
    reinspection_cost: float | None,
    escape_cost: float | None,
    extra_reviewers: int | None,
) -> Decision:
    cost, saving, extra = _costs(inquiry, reinspection_cost, escape_cost, extra_reviewers)
    probability = target.chance(inquiry)
    level = inquiry.method.confidence_level
    choices = verdicts(probability, level) if cost is None else (saving <= cost, saving > cost)
    verdict = unwrap(np.select(choices, ("pass", "reinspect"), "undecided"))
    if inquiry.alternatives and verdict != "undecided":
        costs = reinspection_cost, escape_cost, extra_reviewers
        others = [decide_with(each, target, *costs) for each in inquiry.alternatives]
        verdict = verdict if all(other.verdict == verdict for other in others) else "undecided"
        chances = [probability, *(other.probability for other in others)]
        probability = min(max(0.5, min(chances)), max(chances))
    outcome = verdict, probability, target.effectiveness, level, inquiry.status
    return Decision(*outcome, cost, saving, extra, target.max_remaining)


def verdicts(probability: Any, level: float) -> tuple[Any, Any]:
    """Whether to pass, and whether to reinspect."""
    return probability >= level, probability <= 1 - level


def _costs(
    inquiry: Inquiry, reinspection: float | None, escape: float | None, extra_reviewers: int | None
) -> tuple[float | None, Any, int | None]:
    """What a re-inspection costs, what it is expected to save, and by how many reviewers."""
    if reinspection is None and escape is None and extra_reviewers is None:
        return None, None, None
    if reinspection is None or escape is None:
        missing = "reinspection_cost" if reinspection is None else "escape_cost"
        raise ValueError(
            f"{missing} is None; to compare costs, give both reinspection_cost and escape_cost"
        )
    cost = number("reinspection_cost", reinspection, 0, 1e100)
    each = number("escape_cost", escape, 0, 1e100)
    extra = inquiry.reviewers if extra_reviewers is None else extra_reviewers
    extra = whole_number("extra_reviewers", extra, 1, MAX_REVIEWERS)
    return cost, each * inquiry.gain(extra)[0], extra


def chance_in_words(probability: float) -> str:
    """Never 0% or 100%, and rounded down so that a near miss does not read as a pass."""
    whole = math.floor(100 * probability)
    return "under 1%" if whole < 1 else "over 99%" if whole >= 99 else f"{whole}%"


def _amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"
