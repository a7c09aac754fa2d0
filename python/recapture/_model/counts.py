"""The tallies that the estimators work from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recapture._base.arrays import Integers, Value
from recapture._base.checks import MAX_DEFECTS, check_reviewers, numeric_array, position, require
from recapture._model.declarations import CountArrays

_ONLY_TALLIES = (
    "these counts have no {}; give the reviews as matrices, or a large scenario every_trial=True"
)


class Counts(Generic[Value]):
    """The tallies of one review or, with leading axes, of a batch.

    `frequencies[k - 1]` counts the defects that exactly k reviewers found. It has one entry for
    each reviewer, so keep its trailing zeros. `per_reviewer[j]` counts reviewer j's finds, and
    `alone[j]` those that nobody else made. A method that needs a tally that was left out says so
    in its status.

    >>> Counts(frequencies=[25, 22, 13, 5, 1, 2]).found
    68
    """

    @overload  # A type checker can then tell that these are of one review.
    def __init__(
        self: Counts[float],
        frequencies: Sequence[int],
        per_reviewer: ArrayLike | None = ...,
        *,
        alone: ArrayLike | None = ...,
    ) -> None: ...
    @overload
    def __init__(
        self,
        frequencies: ArrayLike,
        per_reviewer: ArrayLike | None = ...,
        *,
        alone: ArrayLike | None = ...,
    ) -> None: ...
    def __init__(
        self,
        frequencies: ArrayLike,
        per_reviewer: ArrayLike | None = None,
        *,
        alone: ArrayLike | None = None,
    ) -> None:
        self.frequencies = _tally("frequencies", frequencies)
        self.per_reviewer: Any = None
        self._details: dict[str, Any] = {}
        found = np.asarray(self.found)
        require(found <= MAX_DEFECTS, "the number found", found, f"give at most {MAX_DEFECTS:,}")
        if per_reviewer is not None:
            self.per_reviewer = _tally("per_reviewer", per_reviewer, self.frequencies.shape)
            _check_consistent(self.frequencies, self.per_reviewer, "per_reviewer")
            if self.frequencies.shape[-1] == 2:
                self._complete_pair()
        if alone is not None:
            self._details["alone"] = _tally("alone", alone, self.frequencies.shape)
            self._check_alone(self._details["alone"])

    @classmethod
    def _trusted(cls, frequencies: Integers, per_reviewer: Integers | None, *rest: Any) -> Self:
        """Wrap the fields of `CountArrays`, which we computed ourselves and need no checks."""
        counts = cls.__new__(cls)
        counts.frequencies, counts.per_reviewer = frequencies, per_reviewer
        counts._details = dict(zip(CountArrays._fields[2:], rest, strict=False))
        return counts

    def _detail(self, name: str) -> Any:
        return self._details.get(name)

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch's axes: empty for one review."""
        return self.frequencies.shape[:-1]

    @property
    def found(self) -> Any:
        """How many distinct defects were found: an int, or an array for a batch."""
        found = np.einsum("...k->...", self.frequencies)
        return found if self.shape else int(found)

    @property
    def alone(self) -> Integers | None:
        """How many defects each reviewer found that nobody else did."""
        return self._detail("alone")  # type: ignore[no-any-return]

    @property
    def overlap(self) -> NDArray[np.float64] | None:
        """What the standard error of `mth-chao` needs of the pairwise overlaps.

        Let a defect's weight be the sum of `per_reviewer` over its finders. Element k - 1 sums the
        weights of the defects with k finders, and the last element sums all squared weights.
        """
        return self._detail("overlap")  # type: ignore[no-any-return]

    @property
    def distinct(self) -> Integers | None:
        """The frequencies without empty and copied columns, then a 1 for each column left in."""
        return self._detail("distinct")  # type: ignore[no-any-return]

    @property
    def groups(self) -> Counts | None:
        """The tallies of each defect type, along one more batch axis."""
        return self._detail("groups")  # type: ignore[no-any-return]

    @property
    def pairs(self) -> Integers | None:
        """The defects that each pair shares, in the order (0, 1), (0, 2), (1, 2), (0, 3)..."""
        return self._detail("pairs")  # type: ignore[no-any-return]

    @property
    def pairwise(self) -> Integers:
        """A square table of the defects that two reviewers share. Its diagonal has their own."""
        if self.pairs is None:
            raise ValueError(_ONLY_TALLIES.format("pairwise overlaps"))
        t = self.frequencies.shape[-1]
        table, (a, b) = np.empty((*self.shape, t, t), np.int64), np.tril_indices(t, -1)
        table[..., a, b] = table[..., b, a] = self.pairs
        table[..., range(t), range(t)] = self.per_reviewer
        return table

    def matrices(self) -> NDArray[np.bool_]:
        """Who found each defect that was found. The rows are sorted, and padded with zeros."""
        if self._cells is None:
            raise ValueError(_ONLY_TALLIES.format("matrices"))
        marks = self._cells != 0
        keys = np.moveaxis(~np.packbits(marks, axis=-1), -1, 0)
        order = np.lexsort(keys[::-1])[..., : np.max(self.found, initial=0), None]
        return np.take_along_axis(marks, order, axis=-2)

    @property
    def _cells(self) -> Any:
        """The matrices as they came, or None."""
        return self._detail("_cells")

    def _view(self, change: Callable[[Any], Any]) -> Counts:
        """With the batch's axes changed, and with nothing that a subclass knows besides."""
        finds = None if self.per_reviewer is None else change(self.per_reviewer)
        return Deferred(change(self.frequencies), finds, partial(_changed, self, change))

    def to_dict(self) -> dict[str, Any]:
        """The frequencies and the counts per reviewer, as lists."""
        per_reviewer = None if self.per_reviewer is None else self.per_reviewer.tolist()
        return {"frequencies": self.frequencies.tolist(), "per_reviewer": per_reviewer}

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("these counts hold one review, not a batch")
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice | NDArray[Any]) -> Counts:
        """Select along the first axis of a batch."""
        len(self)
        return self._view(itemgetter(index))

    def __repr__(self) -> str:
        if self.shape:
            return f"<Counts: {self.shape} reviews by {self.frequencies.shape[-1]} reviewers>"
        return "Counts(frequencies={frequencies}, per_reviewer={per_reviewer})".format_map(
            self.to_dict()
        )

    def _complete_pair(self) -> None:
        """With two reviewers, the tallies fix the whole matrix."""
        both = self.frequencies[..., 1]
        alone = self.per_reviewer - both[..., None]
        weights = self.per_reviewer.astype(np.float64)
        single, shared = alone * weights, weights.sum(-1)
        squares = (single * weights).sum(-1) + both * shared**2
        overlap = np.stack([single.sum(-1), both * shared, squares], axis=-1)
        self._details.update(alone=alone, overlap=overlap, pairs=both[..., None])

    def _check_alone(self, alone: Integers) -> None:
        once = alone.sum(-1) == self.frequencies[..., 0]
        require(once, "alone", alone, "it must add up to frequencies[0], the defects found once")
        if self.per_reviewer is not None:
            require(alone <= self.per_reviewer, "alone", alone, "it cannot exceed per_reviewer")
            shared = self.frequencies.copy()
            shared[..., 0] = 0
            _check_consistent(shared, self.per_reviewer - alone, "per_reviewer less alone")


class Deferred(Counts[Value]):
    """Counts whose rarer tallies are made on first use, by `fetch(name)`."""

    def __init__(
        self, frequencies: Integers, per_reviewer: Integers | None, fetch: Callable[[str], Any]
    ) -> None:
        self.frequencies, self.per_reviewer = frequencies, per_reviewer
        self._details, self._fetch = {}, fetch

    def _detail(self, name: str) -> Any:
        if name not in self._details:
            self._details[name] = self._fetch(name)
        return self._details[name]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hidden = "; an estimator never sees the truth" * (name in ("missed", "total"))
            raise AttributeError(f"Counts has no attribute {name!r}{hidden}")


def _changed(counts: Counts, change: Callable[[Any], Any], name: str) -> Any:
    part = counts._detail(name)
    return part if part is None else part._view(change) if name == "groups" else change(part)


def _tally(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Integers:
    array = numeric_array(name, values)
    if array.ndim == 0:
        raise ValueError(f"{name} is {array}; give a list with one entry for each reviewer")
    if shape not in (None, array.shape):
        raise ValueError(
            f"{name} has shape {array.shape} and frequencies has {shape}; give both one entry "
            "for each reviewer, padding frequencies with zeros"
        )
    check_reviewers(name, array.shape[-1])
    valid = (array >= 0) & (array <= np.float64(MAX_DEFECTS)) & (array == np.floor(array))
    require(valid, name, array, f"give whole numbers from 0 to {MAX_DEFECTS:,}")
    return array.astype(np.int64, order="C")


def _check_consistent(frequencies: Integers, per_reviewer: Integers, name: str) -> None:
    """Some 0/1 matrix has these margins exactly when the Gale-Ryser inequalities hold."""
    at_least = np.cumsum(frequencies[..., ::-1], axis=-1)[..., ::-1]
    possible = np.cumsum(at_least, axis=-1)
    claimed = np.cumsum(np.sort(per_reviewer, axis=-1)[..., ::-1], axis=-1)
    valid = claimed <= possible
    valid[..., -1] = claimed[..., -1] == possible[..., -1]
    if valid.all():
        return
    *batch, k = np.unravel_index(np.argmin(valid), valid.shape)
    review = tuple(batch)
    if claimed[review][-1] != possible[review][-1]:
        conflict = f"it adds up to {claimed[review][-1]} finds, not {possible[review][-1]}"
    else:
        busiest = "busiest reviewer" if k == 0 else f"{k + 1} busiest reviewers"
        conflict = f"the {busiest} made {claimed[review][k]} finds, and {possible[review][k]} fit"
    raise ValueError(f"{name}{position(review)} contradicts frequencies: {conflict}; recount them")
