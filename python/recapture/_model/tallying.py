"""From users' data to what an engine reads, and from an engine back to `Counts`."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recapture._base.arrays import Integers
from recapture._base.checks import (
    check_marks,
    check_memory,
    matrix_array,
)
from recapture._base.threads import split
from recapture._model.counts import Counts
from recapture._model.declarations import CountArrays
from recapture._model.engine import Engine, Source
from recapture._model.review import Review

Data: TypeAlias = Review | Counts | ArrayLike

_READ_IN_PLACE = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))


def as_cells(data: Any) -> NDArray[Any]:
    """One matrix or many, in a type that the engines read. They check the values as they go."""
    if isinstance(data, str) or hasattr(data, "__fspath__") or hasattr(data, "columns"):
        shown = "a data frame" if hasattr(data, "columns") else repr(data)
        raise TypeError(f"data is {shown}; load it first with recapture.read()")
    cells = matrix_array("data", data)
    if cells.dtype in _READ_IN_PLACE:
        return cells
    check_marks("data", cells)
    return cells.astype(np.bool_)


def as_counts(
    engine: Engine, data: Data, grouped: bool = False, needs: tuple[str, ...] = ()
) -> Counts:
    """The data's tallies, with those in `needs`. With `grouped`, groups are one more batch axis."""
    if grouped:
        return _group_counts(engine, data, needs)
    if isinstance(data, Counts):
        return data
    cells = data.matrix if isinstance(data, Review) else as_cells(data)
    *shape, defects, reviewers = cells.shape
    count = math.prod(shape)
    source = cells.reshape(count, defects, reviewers)
    try:
        arrays, _, _ = tally(engine, source, range(count), reviewers, detail=needs)
    except ValueError:  # If the engine met a bad cell, this names it.
        check_marks("data", cells)
        raise
    fields: Any = (a if a is None else a.reshape(*shape, a.shape[-1]) for a in arrays)
    return Counts._trusted(*fields)


def require_groups(data: Data) -> Review:
    if not isinstance(data, Review) or data.groups is None:
        raise ValueError(
            "grouped is True but the data has no defect types; "
            "give a Review with groups=, or leave grouped out"
        )
    return data


def _group_counts(engine: Engine, data: Data, needs: tuple[str, ...]) -> Counts:
    if isinstance(data, Counts) and data.groups is not None:
        return data.groups
    data = require_groups(data)
    matrices = data._group_matrices or [data.matrix]
    arrays = _empty_counts((len(matrices), 1, len(data.reviewers)), needs)
    unused = np.empty(1, np.int64)
    for g, matrix in enumerate(matrices):
        engine.tally(matrix, 0, 1, False, _part(arrays, g, g + 1), unused, unused)
    fields: Any = (a if a is None else a[:, 0] for a in arrays)
    return Counts._trusted(*fields)


def count_arrays(counts: Counts, needs: tuple[str, ...], grouped: bool = False) -> CountArrays:
    """The frequencies and whichever of `needs` the counts have, with their batch axes as one."""
    groups = counts.shape[-1] if grouped else 1
    wanted = ("frequencies", *needs)
    fields = (getattr(counts, name) if name in wanted else None for name in CountArrays._fields)
    arrays: Any = (
        a if a is None else np.ascontiguousarray(a).reshape(-1, groups, a.shape[-1]) for a in fields
    )
    return CountArrays(*arrays)


def tally(
    engine: Engine,
    source: Source,
    span: range,
    reviewers: int,
    *,
    groups: int | None = None,
    detail: tuple[str, ...] = (),
    workers: int = 1,
) -> tuple[CountArrays, Integers, Integers]:
    """Return the tallies, the number missed and the total of some of a source's reviews."""
    count = len(span)
    shape = (count, groups or 1, reviewers)
    size = 8 * (math.prod(shape) * (2 + 2 * len(detail)) + 2 * count)
    check_memory(f"{count:,} replicates", size, "ask for fewer, or use sweep(), which keeps none")
    arrays = _empty_counts(shape, detail)
    missed, total = np.empty((2, count), np.int64)

    def run(start: int, stop: int) -> None:
        first, last = span.start + start, span.start + stop
        out = _part(arrays, start, stop), missed[start:stop], total[start:stop]
        engine.tally(source, first, last, groups is not None, *out)

    split(count, workers, run, least=max(32, 50_000 // reviewers**2))
    return arrays, missed, total


def _empty_counts(shape: tuple[int, int, int], detail: tuple[str, ...]) -> CountArrays:
    return CountArrays(
        np.empty(shape, np.int64),
        np.empty(shape, np.int64),
        np.empty(shape, np.int64) if "alone" in detail else None,
        np.empty((*shape[:2], shape[2] + 1)) if "overlap" in detail else None,
        np.empty((*shape[:2], 2 * shape[2]), np.int64) if "distinct" in detail else None,
    )


def _part(arrays: CountArrays, start: int, stop: int) -> CountArrays:
    return CountArrays._make(a if a is None else a[start:stop] for a in arrays)
