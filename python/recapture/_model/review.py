"""One review: who found which defect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recapture._base.checks import check_marks, matrix_array, numeric_array, require
from recapture._base.sections import Section, as_html
from recapture._base.text import plural


class Review:
    """A 0/1 matrix with a row for each defect and a column for each reviewer.

    `reviewers` and `defects` name the columns and rows; `groups` gives each defect's type. A row
    of zeros is a known defect that no reviewer found. It takes no part in an estimate. A data frame
    brings its own names.

    Where reviewers read different parts, `seen` says who looked at what, in the shape of the
    matrix. The attribute is None when everyone saw everything.

    >>> review = Review([[1, 0], [1, 1], [0, 0]], reviewers=["R1", "R2"])
    >>> review.found, review.frequencies.tolist(), review.per_reviewer.tolist()
    (2, [1, 1], [2, 1])
    """

    # While pairs of findings are unsettled: the review with all of them apart, and with all merged.
    alternatives: tuple[Review, ...] = ()
    _numbered = False  # The defects' names were made up, and mean nothing in another review.

    def __init__(
        self,
        matrix: ArrayLike,
        reviewers: Iterable[object] | None = None,
        defects: Iterable[object] | None = None,
        groups: Iterable[Hashable] | None = None,
        *,
        seen: ArrayLike | None = None,
    ) -> None:
        array = matrix_array("matrix", matrix)
        if array.ndim > 2:
            raise ValueError(
                f"matrix has shape {array.shape}; a Review holds one review, so pass a batch "
                "to estimate() as an array"
            )
        check_marks("matrix", array)
        rows, columns = array.shape
        self.matrix = _frozen(array)
        self.seen = None if seen is None else _seen(seen, self.matrix)
        if hasattr(matrix, "columns"):
            headings = getattr(matrix, "column_names", matrix.columns)
            reviewers = _labels(headings) if reviewers is None else reviewers
            defects = _labels(getattr(matrix, "index", ())) if defects is None else defects
        self.reviewers = _names("reviewers", reviewers, columns) or _numbered("R", columns)
        self._defects: Sequence[str] | None = _names("defects", defects, rows)
        self.groups = None if groups is None else _groups(groups, rows)

    @cached_property
    def defects(self) -> tuple[str, ...]:
        """The name of each row."""
        return tuple(self._defects or _numbered("D", len(self.matrix)))

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Element k - 1 counts the defects that exactly k reviewers found."""
        finders = np.einsum("ij->i", self.matrix, dtype=np.int64)
        return np.bincount(finders, minlength=len(self.reviewers) + 1)[1:].astype(np.int64)

    @cached_property
    def per_reviewer(self) -> NDArray[np.int64]:
        """How many defects each reviewer found."""
        return np.asarray(np.einsum("ij->j", self.matrix, dtype=np.int64))

    @property
    def found(self) -> int:
        """How many defects at least one reviewer found."""
        return int(self.frequencies.sum())

    def by_group(self) -> dict[Hashable, Review]:
        """Split the review by defect type, in order of first appearance."""
        others = [review.by_group() for review in self.alternatives]
        parts = {group: self._part(rows) for group, rows in self._group_rows().items()}
        return {g: unsettled(p, [each.get(g, p) for each in others]) for g, p in parts.items()}

    @property
    def unsettled(self) -> int:
        """How many pairs `collate` left in doubt. Bounds and verdicts allow for them."""
        return self.alternatives[0].found - self.alternatives[1].found if self.alternatives else 0

    def _part(self, rows: NDArray[np.intp]) -> Review:
        names = [self.defects[i] for i in rows] if self._defects else None
        seen = None if self.seen is None else self.seen[rows]
        return Review(self.matrix[rows], self.reviewers, names, seen=seen)

    @cached_property
    def _group_matrices(self) -> list[NDArray[np.bool_]]:
        return [self.matrix.take(rows, axis=0) for rows in self._group_rows().values()]

    def _group_rows(self) -> dict[Hashable, NDArray[np.intp]]:
        if self.groups is None:
            raise ValueError("this review has no groups; give each defect's type as groups=")
        numbers = {group: number for number, group in enumerate(dict.fromkeys(self.groups))}
        kind = np.min_scalar_type(len(numbers))  # NumPy sorts small integers in linear time.
        codes = np.fromiter(map(numbers.__getitem__, self.groups), kind, len(self.groups))
        parts = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum())
        return dict(zip(numbers, parts, strict=False))

    def __repr__(self) -> str:
        return f"<Review: {len(self.reviewers)} reviewers found {self.found} defects>"

    def _repr_html_(self) -> str:
        matrix = self.matrix[:30, :12]
        title = f"{plural(len(self.reviewers), 'reviewer')} found {plural(self.found, 'defect')}"
        if matrix.shape != self.matrix.shape:
            title += f" (the first {len(matrix)} rows and {matrix.shape[1]} columns are shown)"
        marks = zip(self.defects, matrix.tolist(), strict=False)
        rows = [(name, *("●" if found else "" for found in row)) for name, row in marks]
        return as_html([Section(title, rows, ("Defect", *self.reviewers[:12]))])


class _Unsettled(Review):
    """A type of its own keeps it out of the batches into which a list of reviews is sorted."""


def unsettled(review: Review, alternatives: Sequence[Review]) -> Review:
    """The review with these alternatives, if they differ."""
    if not alternatives or alternatives[0].found <= alternatives[1].found:
        return review
    both = object.__new__(_Unsettled if type(review) is Review else type(review))
    vars(both).update(vars(review), alternatives=tuple(alternatives))
    return both


def each_alternative(reviews: Sequence[Review]) -> list[tuple[Review, ...]]:
    """The reviews with all their unsettled pairs apart, and with all merged, if they have any."""
    if not any(review.alternatives for review in reviews):
        return []
    return list(zip(*(review.alternatives or (review, review) for review in reviews), strict=True))


def _frozen(array: NDArray[Any]) -> NDArray[np.bool_]:
    """A read-only copy in which true is 1. Imaging libraries and C code store it as 255."""
    numbers = array.view(np.uint8) if array.dtype == np.bool_ else array
    marks = numbers.astype(np.bool_, order="C")
    marks.flags.writeable = False
    return marks


def _seen(values: ArrayLike, matrix: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    array = numeric_array("seen", values)
    if array.shape != matrix.shape:
        raise ValueError(
            f"seen has shape {array.shape} and matrix has {matrix.shape}; give both a row for "
            "each defect and a column for each reviewer"
        )
    if array.dtype != np.bool_:
        require((array == 0) | (array == 1), "seen", array, "use 1 for seen and 0 for unseen")
    seen = _frozen(array)
    remedy = "the matrix has a find there, so mark the cell as seen or take the find out"
    require(seen >= matrix, "seen", seen, remedy)
    return None if seen.all() else seen


def _labels(axis: Iterable[object]) -> list[str] | None:
    """The names along a frame's axis, unless they repeat or are only its positions."""
    names = [":".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in axis]
    positions = not getattr(axis, "name", None) and all(n == str(i) for i, n in enumerate(names))
    return None if positions or len(set(names)) < len(names) else names


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{i + 1}" for i in range(count))


def _entries(name: str, values: Iterable[object], count: int) -> Sequence[object]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r}; give a list with {count} entries")
    entries = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if len(entries) != count:
        raise ValueError(f"{name} has {len(entries)} entries; give {count} to match the matrix")
    return entries


def _names(name: str, values: Iterable[object] | None, count: int) -> tuple[str, ...] | None:
    if values is None:
        return None
    names = tuple(map(str, _entries(name, values, count)))
    if len(set(names)) < count:
        [(repeated, _)] = Counter(names).most_common(1)
        raise ValueError(f"{name} has {repeated!r} more than once; give each its own name")
    return names


def _groups(values: Iterable[Hashable], count: int) -> tuple[Hashable, ...]:
    groups = tuple(_entries("groups", values, count))
    # NaN differs from itself, so each NaN would become a group of its own.
    if any(isinstance(group, float) and group != group for group in set(groups)):
        raise ValueError("groups holds nan; give every defect a type, such as 'other'")
    return groups
