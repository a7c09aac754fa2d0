"""`report`: gathers what is said about one review."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from recapture._base.sections import as_html, as_text
from recapture._inference.decide import Decision, decide
from recapture._inference.estimate import estimate
from recapture._inference.forecast import forecast
from recapture._inference.result import Estimate
from recapture._model.counts import Counts
from recapture._model.methods import DEFAULT, METHODS, Method
from recapture._model.review import Review
from recapture._model.tallying import Data
from recapture._reporting.analysis import Analysis, proves_a_miss
from recapture._reporting.wording import report_sections
from recapture.readers import Reading

# The data cannot feed such a method at all, which is different from its failing on them.
_INAPPLICABLE = ("too-few-reviewers", "too-many-reviewers", "needs-per-reviewer", "needs-matrix")


class Report(Analysis):
    """The default estimate of one review, what follows from it, and the classical estimates."""

    def __repr__(self) -> str:
        return as_text(report_sections(self))

    def _repr_html_(self) -> str:
        return as_html(report_sections(self))


def report(
    data: Data | Reading,
    *,
    confidence_level: float = 0.95,
    effectiveness: float = 0.7,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    by_group: bool = False,
) -> Report:
    """Gather what `recapture estimate` says about one review. The targets are those of `decide`.

    >>> summary = report(Counts([25, 22, 13, 5, 1, 2]))
    >>> summary.estimate.found, summary.classical[0].method.name
    (68, 'm0-mle')
    """
    reading = data if isinstance(data, Reading) else None
    review = one_review(data)
    groups = {}
    if by_group:
        if not isinstance(review, Review) or review.groups is None:
            raise ValueError("the review has no groups; name their column with the group option")
        groups = review.by_group()
    default, *classical = side_by_side(review, confidence_level)
    decision = decide(
        review, effectiveness, reinspection_cost=reinspection_cost, escape_cost=escape_cost
    )
    return Report(
        review,
        default,
        tuple(classical),
        _given_known_defects(decision, review),
        forecast(review, confidence_level=confidence_level),
        {name: estimate(part, default.method) for name, part in groups.items()},
        reading,
    )


def _given_known_defects(decision: Decision, review: Review | Counts) -> Decision:
    if decision.status != "ok" or not proves_a_miss(review, decision.effectiveness):
        return decision
    by_cost = decision.reinspection_cost is not None
    return replace(decision, verdict=decision.verdict if by_cost else "reinspect", probability=0.0)


def one_review(data: Data | Reading) -> Review | Counts:
    if isinstance(data, Reading):
        return data.data
    if isinstance(data, Counts) and data.shape:
        raise ValueError(f"data is a batch of shape {data.shape}; give one review")
    return data if isinstance(data, Review | Counts) else Review(data)


def side_by_side(data: Review | Counts, confidence_level: float) -> list[Estimate[Any]]:
    """Estimate by the default method, then by each of the others that applies."""
    names = dict.fromkeys((DEFAULT, *METHODS))
    methods = (Method(name, confidence_level=confidence_level, name=name) for name in names)
    default, *others = (estimate(data, method) for method in methods)
    return [default, *(result for result in others if result.status not in _INAPPLICABLE)]
