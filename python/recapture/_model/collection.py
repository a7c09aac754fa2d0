"""Several reviews: naming each, and pooling them into one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recapture._model.counts import Counts
from recapture._model.review import Review, each_alternative, unsettled
from recapture._model.rounds import Rounds
from recapture._model.tallying import as_cells

Reviews: TypeAlias = "Review | ArrayLike | Iterable[Any] | Mapping[Any, Any]"


def named_reviews(reviews: Reviews, padded: bool = False) -> dict[str, Review]:
    """One review, a list or batch of them, or a mapping. An array's zeros may be `padded` rows."""
    return {name: _review(name, review, padded) for name, review in _named(reviews).items()}


def pool(reviews: Reviews) -> Review:
    """One review of all the defects. Reviewers of one name are one, and saw only their reviews."""
    named = named_reviews(reviews)
    parts = list(named.values())
    if any(isinstance(part, Rounds) for part in parts):
        raise ValueError("reviews in rounds cannot be pooled; give plain reviews")
    names = dict.fromkeys(name for part in parts for name in part.reviewers)
    places = {name: place for place, name in enumerate(names)}
    matrix, seen = np.zeros((2, sum(len(part.matrix) for part in parts), len(names)), np.bool_)
    start = 0
    for part in parts:
        cells = slice(start, start := start + len(part.matrix)), [places[r] for r in part.reviewers]
        matrix[cells], seen[cells] = part.matrix, True if part.seen is None else part.seen
    types = [group for part in parts for group in part.groups or ()]
    defects = [f"{defect} in {name}" for name, part in named.items() for defect in part.defects]
    whole = Review(matrix, names, defects, types if len(types) == len(matrix) else None, seen=seen)
    return unsettled(
        whole, [pool(dict(zip(named, each, strict=True))) for each in each_alternative(parts)]
    )


def _named(reviews: Any) -> dict[str, Any]:
    if isinstance(reviews, Mapping):
        named = {str(name): review for name, review in reviews.items()}
        if len(named) < len(reviews):
            raise ValueError("reviews has two names that print alike; give each its own name")
        return named
    lone = isinstance(reviews, str | Counts) or hasattr(reviews, "columns")
    if lone or not isinstance(reviews, Iterable) or getattr(reviews, "ndim", 3) < 3:
        listed = [reviews]
    else:
        listed = list(reviews)
        if listed and is_row(listed[0]):
            listed = [listed]
    names = names_of(listed) or [f"review {place}" for place in range(1, len(listed) + 1)]
    return dict(zip(names, listed, strict=True))


def names_of(reviews: Sequence[Any]) -> list[str] | None:
    """Their names, if each has its own, as a `Reading` may."""
    if not all(isinstance(getattr(review, "name", None), str) for review in reviews):
        return None
    names = [review.name for review in reviews]
    return names if len(set(names)) == len(names) else None


def unread(item: Any) -> Any:
    """The review in a `Reading`, or anything else as it is."""
    return item.data if hasattr(item, "ignored_rows") else item


def is_row(item: Any) -> bool:
    is_array = isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1
    return is_array and any(np.isscalar(cell) for cell in item[:1])


def _review(name: str, review: Any, padded: bool) -> Review:
    review = unread(review)
    if isinstance(review, Counts):
        raise TypeError(f"{name!r} holds only tallies; this needs to know who found each defect")
    try:
        if isinstance(review, Review):
            return review
        whole = Review(as_cells(review))
        return Review(whole.matrix[whole.matrix.any(axis=1)]) if padded else whole
    except (ValueError, TypeError) as error:
        raise type(error)(f"in reviews, {name!r}: {error}") from None
