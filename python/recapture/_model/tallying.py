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
from recapture._model.declarations import CountArrays, Listed
from recapture._model.engine import Engine, Source
from recapture._model.review import Review

Data: TypeAlias = Review | Counts | ArrayLike
Columns: TypeAlias = tuple[NDArray[Any], ...]  # Found, remaining, error, lower, upper and code.

_PLACES = {name: place for place, name in enumerate(CountArrays._fields)}
READ_IN_PLACE = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))


def as_cells(data: Any) -> NDArray[Any]:
    """One matrix or many, in a type that the engines read. They check the values as they go."""
    if isinstance(data, str) or hasattr(data, "__fspath__") or hasattr(data, "columns"):
        shown = "a data frame" if hasattr(data, "columns") else repr(data)
        raise TypeError(f"data is {shown}; load it first with recapture.read()")
    cells = matrix_array("data", data)
    if cells.dtype in READ_IN_PLACE:
        return cells
    check_marks("data", cells)
    return cells.astype(np.bool_)


def as_source(data: Data | Listed) -> tuple[Any, tuple[int, ...], int]:
    """Matrices as an engine reads them, with the batch's shape and the number of reviewers."""
    if isinstance(data, Listed):
        return data, data.places.shape, data.reviewers
    cells = data.matrix if isinstance(data, Review) else as_cells(data)
    shape = cells.shape[:-2]
    return cells.reshape(math.prod(shape), *cells.shape[-2:]), shape, cells.shape[-1]


def name_bad_cell(source: Any, shape: tuple[int, ...]) -> None:
    """After an engine has met a bad cell. Finding out which can take its time."""
    if not isinstance(source, Listed):
        return check_marks("data", source.reshape(*shape, *source.shape[1:]))
    for place in sorted(source.places):
        check_marks("data", source.matrices[place], (place,))


def as_counts(
    engine: Engine, data: Data | Listed, grouped: bool = False, needs: tuple[str, ...] = ()
) -> Counts:
    """The data's tallies, with those in `needs`. With `grouped`, groups are one more batch axis."""
    if grouped:
        return _group_counts(engine, data, needs)
    if isinstance(data, Counts):
        return data
    source, shape, reviewers = as_source(data)
    try:
        arrays, _, _ = tally(engine, source, range(math.prod(shape)), reviewers, detail=needs)
    except ValueError:
        name_bad_cell(source, shape)
        raise
    fields: Any = (a if a is None else a.reshape(*shape, a.shape[-1]) for a in arrays)
    return Counts._trusted(*fields)


def require_groups(data: object) -> Review:
    if not isinstance(data, Review) or data.groups is None:
        raise ValueError(
            "grouped is True but the data has no defect types; "
            "give a Review with groups=, or leave grouped out"
        )
    return data


def _group_counts(engine: Engine, data: Data | Listed, needs: tuple[str, ...]) -> Counts:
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
    shape = counts.shape
    layout = (math.prod(shape[:-1]), shape[-1]) if grouped else (math.prod(shape), 1)
    arrays: Any = [None] * len(_PLACES)
    for name in "frequencies", *needs:
        if (a := getattr(counts, name)) is not None:
            arrays[_PLACES[name]] = np.ascontiguousarray(a).reshape(*layout, a.shape[-1])
    return CountArrays._make(arrays)


def lacking(source: CountArrays, required: tuple[str, ...]) -> str | None:
    """The status for tallies that leave out some of the fields."""
    for name in required:
        if getattr(source, name) is None:
            return "needs-per-reviewer" if name == "per_reviewer" else "needs-matrix"
    return None


def empty_columns(count: int) -> Columns:
    return np.empty(count, np.int64), *np.empty((4, count)), np.empty(count, np.uint8)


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
    size = 8 * (
        math.prod(shape) * (2 + 2 * len(detail) + reviewers // 2 * ("pairs" in detail)) + 2 * count
    )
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
        np.empty((*shape[:2], math.comb(shape[2], 2)), np.int64) if "pairs" in detail else None,
    )


def _part(arrays: CountArrays, start: int, stop: int) -> CountArrays:
    return CountArrays._make(a if a is None else a[start:stop] for a in arrays)
