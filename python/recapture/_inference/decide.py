"""Whether to pass a document or inspect it again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recapture._base.arrays import unwrap
from recapture._base.checks import MAX_REVIEWERS, number, whole_number
from recapture._inference.inquiry import Inquiry, inquire
from recapture._model.declarations import Question
from recapture._model.engine import kernels
from recapture._model.prior import Prior
from recapture._model.tallying import Data

_UNUSABLE = {
    "nothing-found": "Nothing was found, so the review cannot show how much was missed.",
    "too-few-reviewers": "One reviewer's finds cannot show how much was missed.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """A `verdict` of "pass", "reinspect" or "undecided", or an array of them for a batch.

    `probability` is that of the review having found at least the share `effectiveness`. When costs
    were given, `expected_saving` is what the defects caught by a re-inspection would have cost.
    """

    verdict: Any
    probability: Any
    effectiveness: float
    confidence_level: float
    status: Any
    reinspection_cost: float | None = None
    expected_saving: Any = None

    @cached_property
    def reason(self) -> Any:
        """One sentence, or an array of them."""
        explain = np.vectorize(self._explain, otypes=[str])
        with np.errstate(invalid="ignore"):
            return unwrap(
                explain(self.verdict, self.probability, self.status, self.expected_saving)
            )

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers and strings, or lists of them for a batch."""
        values = vars(self) | {"reason": self.reason}
        return {name: np.asarray(value).tolist() for name, value in values.items()}

    def __repr__(self) -> str:
        if np.ndim(self.verdict):
            return f"<Decision: {self.verdict.shape} reviews>"
        return f"<Decision: {self.verdict}. {self.reason}>"

    def _explain(self, verdict: str, probability: float, status: str, saving: float | None) -> str:
        if status != "ok":
            return _UNUSABLE[status]
        if saving is not None:
            return (
                f"A re-inspection would save about {_amount(saving)} in escaped defects, "
                f"{'no more' if verdict == 'pass' else 'more'} than its cost of "
                f"{_amount(self.reinspection_cost or 0)}."
            )
        ending = {
            "pass": ", though some may remain",
            "reinspect": "",
            "undecided": f", and a pass needs {100 * self.confidence_level:g}%",
        }
        return (
            f"The chance that at least {100 * self.effectiveness:g}% of the defects were found is "
            f"{_percent(probability)}{ending[verdict]}."
        )


def decide(
    data: Data,
    effectiveness: float = 0.7,
    *,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    extra_reviewers: int | None = None,
    confidence_level: float = 0.8,
    prior: Prior | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Decision:
    """Decide whether a review found at least the share `effectiveness` of the defects.

    The verdict is "pass" if that has a probability of at least `confidence_level`, "reinspect" if
    the opposite has, and otherwise "undecided". So is a review by one reviewer or with no finds.

    Given the cost of a re-inspection and of one escaped defect, it takes the cheaper course
    instead. The re-inspection is by `extra_reviewers` new reviewers: by default, as many again.

    >>> from recapture import Counts
    >>> counts = Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
    >>> decide(counts, effectiveness=0.5).verdict
    'pass'
    >>> decide(counts, reinspection_cost=12, escape_cost=8).verdict
    'reinspect'
    """
    inquiry = inquire(
        kernels, data, workers, confidence_level=confidence_level, prior=prior, grouped=grouped
    )
    return decide_with(inquiry, effectiveness, reinspection_cost, escape_cost, extra_reviewers)


def decide_with(
    inquiry: Inquiry,
    effectiveness: float,
    reinspection_cost: float | None,
    escape_cost: float | None,
    extra_reviewers: int | None,
) -> Decision:
    share = number("effectiveness", effectiveness, 0, 1, strict=True)
    cost, saving = _costs(inquiry, reinspection_cost, escape_cost, extra_reviewers)
    # 7 of 10 is 70%, however the division rounds.
    allowed = np.floor(inquiry.found / max(share, 1e-200) * (1 + 1e-14)) - inquiry.found
    probability = inquiry.ask(Question.CHANCE, allowed)[0]
    level = inquiry.method.confidence_level
    if cost is None:
        verdicts = probability >= level, probability <= 1 - level
    else:
        verdicts = saving <= cost, saving > cost
    verdict = unwrap(np.select(verdicts, ("pass", "reinspect"), "undecided"))
    return Decision(verdict, probability, share, level, inquiry.status, cost, saving)


def _costs(
    inquiry: Inquiry, reinspection: float | None, escape: float | None, extra_reviewers: int | None
) -> tuple[float | None, Any]:
    """What a re-inspection costs, and what it is expected to save."""
    if reinspection is None and escape is None and extra_reviewers is None:
        return None, None
    if reinspection is None or escape is None:
        missing = "reinspection_cost" if reinspection is None else "escape_cost"
        raise ValueError(
            f"{missing} is None; to compare costs, give both reinspection_cost and escape_cost"
        )
    cost = number("reinspection_cost", reinspection, 0, 1e100)
    each = number("escape_cost", escape, 0, 1e100)
    extra = inquiry.reviewers if extra_reviewers is None else extra_reviewers
    extra = whole_number("extra_reviewers", extra, 1, MAX_REVIEWERS)
    return cost, each * inquiry.ask(Question.GAIN, extra)[0]


def _percent(probability: float) -> str:
    """Never 0% or 100%, and rounded down so that a near miss does not read as a pass."""
    whole = math.floor(100 * probability)
    return "under 1%" if whole < 1 else "over 99%" if whole >= 99 else f"{whole}%"


def _amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"
