"""Past reviews of any sizes, as the arrays that a prior is fitted to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.checks import number
from recapture._model.collection import Reviews, named_reviews
from recapture._model.declarations import Evidence, Spec
from recapture._model.engine import Engine
from recapture._model.evidence import counted_columns, gather
from recapture._model.review import Review
from recapture._model.rounds import is_whole


class History:
    """Each review's rows of zeros are the misses that surfaced later. `spec` says what counts."""

    def __init__(self, engine: Engine, reviews: Reviews, surfaced: float, spec: Spec) -> None:
        self.engine, self.spec = engine, spec
        self.surfaced = number("surfaced", surfaced, 0.01, 1)
        self.reviews = named_reviews(reviews)
        if not self.reviews:
            raise ValueError("the history is empty; give at least one past review")
        parts = [gather(engine, review, spec)[0] for review in self.reviews.values()]
        self.evidence = Evidence._make(map(_stack, zip(*parts, strict=True)))
        self.found = self.evidence.frequencies.sum(axis=(1, 2))
        if not self.found.any():
            raise ValueError("no review in the history found anything; give some that did")
        totals = self.found + self.evidence.known / self.surfaced
        noise = totals + self.evidence.known * (1 - self.surfaced) / self.surfaced**2
        skills = np.transpose([self._skills(review) for review in self.reviews.values()])
        # A row for each review: 1, its total, the square of that less its chance variance, and
        # the weight and weighted value of its estimate of the spread of skill.
        self.moments: Floats = np.c_[np.ones(len(totals)), totals, totals**2 - noise, *skills]

    def __len__(self) -> int:
        return len(self.reviews)

    def _skills(self, review: Review) -> tuple[float, float]:
        """Cochran's Q measures how much more the reviewers' finds vary than by chance."""
        marks = review.matrix[:, counted_columns(self.engine, review, self.spec)]
        t, finders = marks.shape[1], marks.sum(axis=1)
        if t < 2 or not is_whole(review):
            return 0, 0
        by_chance = float(finders @ (t - finders)) / (t * (t - 1))
        scale = (t - 1) / (1 + 0.4 * by_chance) ** 2
        return scale * by_chance**2, scale * (marks.sum(axis=0).var(ddof=1) - by_chance)


def _stack(arrays: Sequence[Any]) -> Any:
    """Join along the first axis, padding the others with zeros."""
    stacked = np.zeros(
        (len(arrays), *np.max([a.shape for a in arrays], axis=0)[1:]), arrays[0].dtype
    )
    for place, array in enumerate(arrays):
        corner: Any = place, *map(slice, array.shape[1:])
        stacked[corner] = array[0]
    return stacked
