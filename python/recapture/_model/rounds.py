"""Successive reviews of one document, with fixes between them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recapture._model.review import Review, each_alternative


class Rounds(Review):
    """Rounds of review in their order, as one review of the document before any fix.

    A round cannot find what an earlier one removed, so each lists only its own finds. Known misses
    are the rows of zeros that no round found: by name, or else those of the last round. In a bare
    array, rows of zeros are padding.

    >>> rounds = Rounds([[[1, 0], [1, 1], [0, 1]], [[1, 1]]])
    >>> rounds.found, rounds.reviewers[-1]
    (4, 'R2 (round 2)')
    """

    def __init__(self, reviews: Iterable[Review | ArrayLike]) -> None:
        self.rounds = tuple(_round(review, n) for n, review in enumerate(reviews, 1))
        if not self.rounds:
            raise ValueError("reviews is empty; give each round's review, in order")
        edges = [0, *accumulate(len(review.reviewers) for review in self.rounds)]
        self._columns = [slice(*pair) for pair in pairwise(edges)]
        rows = self._rows()
        matrix = np.zeros((len(rows), edges[-1]), np.bool_)
        for place, (number, row) in enumerate(rows.values()):
            matrix[place, self._columns[number]] = self.rounds[number].matrix[row]
        types = [groups[row] for n, row in rows.values() if (groups := self.rounds[n].groups)]
        names = [
            f"{r} (round {n})" for n, each in enumerate(self.rounds, 1) for r in each.reviewers
        ]
        super().__init__(matrix, names, rows, types if types and len(types) == len(rows) else None)
        self.alternatives = tuple(map(Rounds, each_alternative(self.rounds)))

    def _rows(self) -> dict[str, tuple[int, int]]:
        """Each defect's name, with the round and row that tell of it."""
        found: dict[str, tuple[int, int]] = {}
        missed = {}
        for number, review in enumerate(self.rounds):
            named = review._defects and not review._numbered
            for row, marked in enumerate(review.matrix.sum(axis=1).tolist()):
                name = review.defects[row] + ("" if named else f" (round {number + 1})")
                if marked and found.setdefault(name, (number, row)) != (number, row):
                    raise ValueError(
                        f"{name!r} is found in rounds {found[name][0] + 1} and {number + 1}; "
                        "list it in the first alone, or give different defects different names"
                    )
                if not marked and (named or review is self.rounds[-1]):
                    missed[name] = number, row
        return found | {name: place for name, place in missed.items() if name not in found}

    def _part(self, rows: NDArray[np.intp]) -> Review:
        names = [self.defects[row] for row in rows]
        return Rounds(
            Review(self.matrix[rows, columns], review.reviewers, names)
            for review, columns in zip(self.rounds, self._columns, strict=True)
        )


def _round(data: Review | ArrayLike, number: int) -> Review:
    if not isinstance(data, Review):
        matrix = Review(data).matrix
        return Review(matrix[matrix.any(axis=1)])
    if data.seen is not None or isinstance(data, Rounds):
        raise ValueError(f"round {number} was not read whole by each reviewer; give a plain review")
    return data


def is_whole(data: object) -> bool:
    """Whether every reviewer could have found every defect."""
    return not isinstance(data, Review) or (data.seen is None and not isinstance(data, Rounds))
