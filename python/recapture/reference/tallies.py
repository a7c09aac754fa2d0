"""The counts of one review, in the notation of docs/reference/methods.md."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass
class Tallies:
    """The fields of `Counts`. A tally that is not known is empty."""

    frequencies: list[int]
    per_reviewer: list[int]
    alone: list[int]
    overlap: list[float]
    distinct: list[int] = field(default_factory=list)
    pairs: Any = 0  # An array, or 0 where no defect came as a row.

    def __post_init__(self) -> None:
        self.t = len(self.frequencies)
        self.n = sum(self.frequencies)
        self.s = sum(k * f for k, f in enumerate(self.frequencies, 1))

    def f(self, k: int) -> int:
        return self.frequencies[k - 1] if k <= self.t else 0


class Group(NamedTuple):
    """Some defects' `Evidence`."""

    panels: tuple[int, ...]
    frequencies: list[int]


class Case(NamedTuple):
    """One review's `Evidence`."""

    groups: list[Group]
    squares: float
    known: int
    reviewers: int

    @property
    def found(self) -> int:
        return sum(sum(group.frequencies) for group in self.groups)


class Point(NamedTuple):
    """What an estimator returns."""

    remaining: Any
    variance: Any
    status: str = "ok"


def failure(status: str, value: float) -> Point:
    return Point(value, value, status)


def count(matrix: NDArray[Any], weights: NDArray[Any] | None = None) -> Tallies:
    """Tally a 0/1 matrix. The overlap's `weights` are its own column sums unless given."""
    x = matrix.astype(np.int64)
    t = x.shape[1]
    finders, per_reviewer = x.sum(axis=1), x.sum(axis=0)
    w = (x @ (per_reviewer if weights is None else weights)).astype(np.float64)
    return Tallies(
        np.bincount(finders, minlength=t + 1)[1:].tolist(),
        per_reviewer.tolist(),
        x[finders == 1].sum(axis=0).tolist(),
        [*np.bincount(finders, w, minlength=t + 1)[1:].tolist(), float((w**2).sum())],
        pairs=(x.T.astype(np.float64) @ x)[np.tri(t, k=-1, dtype=np.bool_)].astype(np.int64),
    )


def distinct_columns(matrix: NDArray[Any]) -> NDArray[np.bool_]:
    """Which reviewers found something, and not just what an earlier one did."""
    columns = [tuple(column) for column in matrix.T.tolist()]
    return np.array([any(c) and c not in columns[:j] for j, c in enumerate(columns)])


def add(parts: list[Tallies]) -> Tallies:
    """The tallies of several sets of defects together. Their overlaps must share weights."""
    fields = zip(*((p.frequencies, p.per_reviewer, p.alone, p.overlap) for p in parts), strict=True)
    sums: Any = ([*map(sum, zip(*each, strict=True))] for each in fields)
    f, finds, alone, overlap = sums
    return Tallies(f, finds, alone, overlap, pairs=sum(part.pairs for part in parts))
