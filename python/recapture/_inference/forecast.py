"""What more reviewers would find."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Generic, TypedDict, Unpack, overload

import numpy as np

from recapture._base.arrays import Floats, Strings, Value, Word, unwrap
from recapture._base.checks import MAX_REVIEWERS, number, whole_number
from recapture._inference.inquiry import Inquiry, answer
from recapture._inference.shaped import Result
from recapture._model.declarations import Question
from recapture._model.engine import kernels
from recapture._model.listed import Many, Several, Single
from recapture._model.prior import Prior
from recapture._model.tallying import Data


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result, Generic[Value, Word]):
    """The new defects that more reviewers would find: floats for one review, arrays for a batch.

    `expected` is a mean. `lower` and `upper` are each one-sided at `confidence_level`.
    """

    _FOR_EACH = "expected", "lower", "upper", "status"
    _COLUMNS = "extra_reviewers", *_FOR_EACH

    extra_reviewers: int
    confidence_level: float
    expected: Value
    lower: Value
    upper: Value
    status: Word

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and strings, or lists of them for a batch."""
        return {f.name: np.asarray(getattr(self, f.name)).tolist() for f in fields(self)}

    def __repr__(self) -> str:
        if isinstance(self.status, np.ndarray):
            return f"<Forecast for {self.extra_reviewers} more: {self.status.shape} reviews>"
        return (
            f"<Forecast for {self.extra_reviewers} more: {self.expected:.1f} new defects "
            f"({self.lower:.0f} to {self.upper:.0f}), {self.status}>"
        )


class _Options(TypedDict, total=False):
    prior: Prior | str | None
    grouped: bool
    workers: int


class _ForecastOptions(_Options, total=False):
    confidence_level: float


@overload
def forecast(
    data: Single, extra_reviewers: int = ..., **options: Unpack[_ForecastOptions]
) -> Forecast[float, str]: ...
@overload
def forecast(
    data: Several, extra_reviewers: int = ..., **options: Unpack[_ForecastOptions]
) -> Forecast[Floats, Strings]: ...
@overload
def forecast(
    data: Data | Many, extra_reviewers: int = ..., **options: Unpack[_ForecastOptions]
) -> Forecast[Any]: ...
def forecast(
    data: Data | Many,
    extra_reviewers: int = 1,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Forecast:
    """Forecast the new defects that more reviewers, drawn from the same pool, would find.

    The arguments are those of `estimate` with "bayes". The default bounds make a 90% interval.
    With one reviewer, or nothing found, the forecast is `nan` and `status` says why.

    >>> from recapture import Counts
    >>> forecast(Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32]))
    <Forecast for 1 more: 3.2 new defects (0 to 8), ok>
    """
    question = partial(forecast_with, extra_reviewers=extra_reviewers)
    return answer(
        question,
        kernels,
        data,
        workers,
        confidence_level=confidence_level,
        prior=prior,
        grouped=grouped,
    )


def forecast_with(inquiry: Inquiry, extra_reviewers: int) -> Forecast:
    extra = whole_number("extra_reviewers", extra_reviewers, 0, MAX_REVIEWERS)
    expected, lower, upper = inquiry.gain(max(extra, 1))
    for other in inquiry.alternatives:
        _, low, high = other.gain(max(extra, 1))
        lower, upper = min(lower, low), max(upper, high)
    if not extra:
        expected, lower, upper = 0 * expected, 0 * lower, 0 * upper
    # A mean of 0.03 lies above its own 95% quantile, which is 0.
    lower, upper = unwrap(np.minimum(lower, expected)), unwrap(np.maximum(upper, expected))
    return Forecast(extra, inquiry.method.confidence_level, expected, lower, upper, inquiry.status)


@overload
def reviewers_needed(
    data: Single, effectiveness: float = ..., **options: Unpack[_Options]
) -> float: ...
@overload
def reviewers_needed(
    data: Several, effectiveness: float = ..., **options: Unpack[_Options]
) -> Floats: ...
@overload
def reviewers_needed(
    data: Data | Many, effectiveness: float = ..., **options: Unpack[_Options]
) -> Any: ...
def reviewers_needed(
    data: Data | Many,
    effectiveness: float = 0.7,
    *,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Any:
    """The fewest extra reviewers at which the expected share found reaches `effectiveness`.

    That is about an even chance of having met the target, and a pass needs more: `plan` gives the
    chance of passing. It is a float or an array: `inf` where the blind spot puts the share out of
    reach, and `nan` with one reviewer or nothing found.

    >>> from recapture import Counts
    >>> reviewers_needed(Counts([25, 22, 13, 5, 1, 2], [16, 28, 20, 26, 23, 32]), effectiveness=0.8)
    4.0
    """
    question = partial(reviewers_needed_with, effectiveness=effectiveness)
    return answer(question, kernels, data, workers, prior=prior, grouped=grouped)


def reviewers_needed_with(inquiry: Inquiry, effectiveness: float) -> Any:
    share = number("effectiveness", effectiveness, 0, 0.9999)
    return unwrap(np.ceil(inquiry.ask(Question.REVIEWERS, share)[0] / inquiry.credit - 1e-9) + 0)
