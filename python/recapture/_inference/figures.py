"""Routes any data and any method to the engine call that suits them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recapture._base.checks import check_memory
from recapture._base.threads import split
from recapture._inference.partial import estimate_parts
from recapture._model.collection import unread
from recapture._model.counts import Counts
from recapture._model.declarations import STATUSES, Listed
from recapture._model.engine import Engine
from recapture._model.evidence import gather
from recapture._model.listed import is_many, split_list
from recapture._model.methods import Method
from recapture._model.observed import observe
from recapture._model.outside import estimate_outside
from recapture._model.review import Review
from recapture._model.rounds import Rounds
from recapture._model.tallying import (
    Columns,
    Data,
    as_cells,
    as_counts,
    as_source,
    count_arrays,
    empty_columns,
    lacking,
    name_bad_cell,
    require_groups,
)

_TALLIED = Review, Counts  # A tuple, since making a union would slow each single call.


def figures_of(
    engine: Engine, data: Any, method: Method, workers: int
) -> tuple[Sequence[Any], Any, list[str] | None]:
    """The six figures of `Engine.estimate`, the data to keep with them, and the reviews' names."""
    if not isinstance(data, _TALLIED) and not isinstance(data := unread(data), _TALLIED):
        if is_many(data):
            parts = split_list(engine, data, method.grouped or callable(method.estimator))
            columns = empty_columns(len(parts.items))
            for places, part in parts.map(lambda batch: _figures(engine, batch, method, workers)):
                for column, values in zip(columns, part, strict=True):
                    column[places] = values
            return columns, parts.items, parts.names
        data = as_cells(data)
    if method.interactions:
        _check_columns(method, data)
    figures = _figures(engine, data, method, workers)
    if isinstance(data, np.ndarray) and data.ndim == 2:  # The caller may go on to change it.
        data = data.astype(np.bool_)
    return figures, data, None


def _check_columns(method: Method, data: Any) -> None:
    t = (data if isinstance(data, np.ndarray) else data.frequencies).shape[-1]
    for pair in method.interactions:
        if pair[1] >= t:
            raise ValueError(
                f"interactions holds {pair}, but the data's reviewers are numbered 0 to {t - 1}"
            )


def _figures(engine: Engine, data: Data, method: Method, workers: int) -> Sequence[Any]:
    figures = _as_given(engine, data, method, workers)
    if not isinstance(data, Review) or not data.alternatives:
        return figures
    # The bounds hold, for the remainder and for the total, however the unsettled pairs turn out.
    found, left, error, lower, upper, code = figures
    floor = min(lower, len(data.matrix) - found)
    for review in data.alternatives:
        other, _, _, low, high, _ = _as_given(engine, review, method, workers)
        lower = min(lower, low, max(low + other - found, floor))
        upper = max(upper, high, high + other - found)
    return found, left, error, float(lower), upper, code


def _as_given(engine: Engine, data: Data, method: Method, workers: int) -> Sequence[Any]:
    if "distinct" in method._traits.needs and (method.grouped or type(data) is not np.ndarray):
        evidence, shape, _ = gather(engine, data, method._spec)
        return _batch(engine.fit, evidence, shape, method, workers, 10**6)
    if isinstance(data, Review):
        if data.seen is not None and not (method._outside or method.interactions):
            return estimate_parts(engine, data, method)
        if data.seen is not None or isinstance(data, Rounds):
            return _undefined(data.found, (), "needs-matrix")
        if not (method._outside or method.grouped):
            return engine.estimate_one(data.matrix, method._spec)
    if method._outside:
        return _outside(engine, data, method)
    if method.grouped or isinstance(data, Counts):
        return _from_counts(engine, data, method, workers)
    source, shape, t = as_source(data)
    try:
        if not shape:
            return engine.estimate_one(source, method._spec)
        least = 1 + 200_000 // (64 + t * (64 if isinstance(source, Listed) else source.shape[1]))
        return _batch(engine.estimate, source, shape, method, workers, least)
    except ValueError:
        name_bad_cell(source, shape)
        raise


def _outside(engine: Engine, data: Data, method: Method) -> Sequence[Any]:
    if method.grouped and not (isinstance(data, Counts) and data.groups is not None):
        require_groups(data)
    batch, shape = observe(engine, data)
    return _shaped(estimate_outside(engine, batch, method, "the data"), shape)


def _from_counts(engine: Engine, data: Data, method: Method, workers: int) -> Sequence[Any]:
    counts = as_counts(engine, data, method.grouped, method._traits.needs)
    source = count_arrays(counts, method._traits.needs, method.grouped)
    shape = counts.shape[:-1] if method.grouped else counts.shape
    if status := lacking(source, method._traits.required):
        found = counts.found.sum(axis=-1) if method.grouped else counts.found
        return _undefined(found, shape, status)
    if not shape:
        return engine.estimate_one(source, method._spec)
    least = 1 + 10_000 // source.frequencies.shape[-1]
    return _batch(engine.estimate, source, shape, method, workers, least)


def _batch(
    verb: Callable[..., None],
    source: object,
    shape: tuple[int, ...],
    method: Method,
    workers: int,
    least: int,
) -> Sequence[Any]:
    count = math.prod(shape)
    if count > 100_000:
        check_memory(f"{count:,} estimates", 41 * count, "estimate the batch in parts")
    columns = empty_columns(count)

    def run(start: int, stop: int) -> None:
        verb(source, start, stop, method._spec, tuple([c[start:stop] for c in columns]))

    split(count, workers, run, min(least, 1 + 300_000 // method._traits.cost))
    return _shaped(columns, shape)


def _shaped(columns: Columns, shape: tuple[int, ...]) -> Sequence[Any]:
    return [column.reshape(shape) if shape else column.item() for column in columns]


def _undefined(found: Any, shape: tuple[int, ...], status: str) -> Sequence[Any]:
    code = np.full(shape, STATUSES.index(status), np.uint8)
    return _shaped((np.asarray(found), *np.full((4, *shape), math.nan), code), shape)
