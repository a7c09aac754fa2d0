"""`report`: gathers what is said about one review."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import compress
from typing import Any

from recapture._base.sections import Section, as_html, as_markdown, as_text
from recapture._inference.decide import decide
from recapture._inference.estimate import estimate
from recapture._inference.forecast import forecast
from recapture._inference.result import Estimate
from recapture._inference.target import Limit
from recapture._model.counts import Counts
from recapture._model.methods import DEFAULT, METHODS, Method, named
from recapture._model.prior import Prior
from recapture._model.review import Review
from recapture._model.tallying import Data
from recapture._reporting.analysis import Analysis
from recapture._reporting.wording import report_sections
from recapture.readers import Reading

# The data cannot feed such a method at all, which is different from its failing on them.
_INAPPLICABLE = ("too-few-reviewers", "too-many-reviewers", "needs-per-reviewer", "needs-matrix")


class Rendered(ABC):
    """Sections that show as text, Markdown or HTML."""

    @abstractmethod
    def sections(self, *, by_reviewer: bool = False) -> list[Section]: ...

    def to_markdown(self) -> str:
        """For a comment on a pull request."""
        return as_markdown(self.sections(by_reviewer=True))

    def __repr__(self) -> str:
        return as_text(self.sections())

    def _repr_html_(self) -> str:
        return as_html(self.sections())


class Report(Analysis, Rendered):
    """The default estimate of one review, what follows from it, and the classical estimates."""

    def sections(self, *, by_reviewer: bool = False) -> list[Section]:
        return report_sections(self, by_reviewer)


def report(
    data: Data | Reading,
    *,
    prior: Prior | str | None = None,
    confidence_level: float = 0.95,
    effectiveness: float | None = None,
    max_remaining: Limit = None,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    extra_reviewers: int | None = None,
    by_group: bool = False,
) -> Report:
    """Gather what `recapture estimate` says about one review. The targets are those of `decide`.

    >>> summary = report(Counts([25, 22, 13, 5, 1, 2]))
    >>> summary.estimate.found, summary.classical[0].method.name
    (68, 'm0-mle')
    """
    review = one_review(data)
    default, *classical = side_by_side(review, confidence_level, prior)
    groups = {}
    if by_group:
        if not isinstance(review, Review) or review.groups is None:
            raise ValueError("the review has no groups; name their column with the group option")
        # A review's usual size says nothing of one type's.
        method = replace(default.method, prior=replace(default.method.prior, defects=None))
        groups = {name: estimate(part, method) for name, part in review.by_group().items()}
    targets: dict[str, Any] = {"effectiveness": effectiveness, "max_remaining": max_remaining}
    targets |= {"reinspection_cost": reinspection_cost, "escape_cost": escape_cost}
    targets |= {"extra_reviewers": extra_reviewers}
    return Report(
        review,
        default,
        tuple(classical),
        decide(review, prior=prior, **targets),
        forecast(review, confidence_level=confidence_level, prior=prior),
        groups,
        data if isinstance(data, Reading) else None,
        targets,
    )


def one_review(data: Data | Reading | Report) -> Review | Counts:
    if isinstance(data, Reading | Report):
        return data.data
    if isinstance(data, Counts) and data.shape:
        raise ValueError(f"data is a batch of shape {data.shape}; give one review")
    if isinstance(data, Review | Counts):
        return data
    review = Review(data)  # A bare array's rows of zeros are padding.
    rows = review.matrix.sum(axis=1) > 0
    return Review(review.matrix[rows], review.reviewers, compress(review.defects, rows))


def side_by_side(
    data: Review | Counts, confidence_level: float, prior: Prior | str | None
) -> list[Estimate[Any]]:
    """Estimate by the default method, then by each of the others that applies."""
    default = Method(DEFAULT, confidence_level=confidence_level, prior=prior, name=DEFAULT)
    others = (
        estimate(data, named(name, confidence_level=confidence_level, name=name))
        for name in METHODS
        if name != DEFAULT
    )
    return [estimate(data, default), *(e for e in others if e.status not in _INAPPLICABLE)]
