"""The filters of Wohlin et al. (1995), which group defects by how often they were found."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.checks import number
from recapture._model.review import Review
from recapture._model.tallying import as_cells


class Filter(ABC):
    """Splits defects into "rare" and "common". Call it on a review, or pass it to `evaluate`."""

    @abstractmethod
    def cut(self, reviewers: int) -> int:
        """The most finders that a rare defect has."""

    def __call__(self, review: Review | ArrayLike) -> Review:
        """The same review with the filter's groups, for an estimate with `grouped=True`."""
        if not isinstance(review, Review):
            review = Review(as_cells(review))
        rare = review.matrix.sum(axis=1) <= self.cut(len(review.reviewers))
        groups = np.where(rare, "rare", "common")
        return Review(review.matrix, review.reviewers, review._defects, groups, seen=review.seen)


@dataclass(frozen=True)
class PercentageFilter(Filter):
    """A defect is common when more than `percent` of the reviewers found it.

    >>> PercentageFilter(40)([[1, 1, 0, 0, 0], [1, 1, 1, 0, 0]]).groups
    ('rare', 'common')
    """

    percent: float = 40

    def __post_init__(self) -> None:
        if number("percent", self.percent, 0, 100, strict=True) < 1:
            raise ValueError(
                f"percent is {self.percent}; give a percentage such as 40, not a share"
            )

    def cut(self, reviewers: int) -> int:
        return math.floor(self.percent * reviewers / 100 + 1e-9)

    def __str__(self) -> str:
        return f"{self.percent:g}% filter"


@dataclass(frozen=True)
class ExtremeFilter(Filter):
    """A defect is rare when one reviewer alone found it.

    The rare group has no overlap, so estimators that need some fail on it.

    >>> ExtremeFilter()([[1, 0, 0], [1, 1, 0]]).groups
    ('rare', 'common')
    """

    def cut(self, reviewers: int) -> int:
        return 1

    def __str__(self) -> str:
        return "extreme filter"
