"""Reviews as an estimator may see them: everything that was found, and nothing of the truth."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.checks import check_memory
from recapture._model.counts import Counts, Deferred
from recapture._model.declarations import Listed
from recapture._model.engine import Engine, load
from recapture._model.review import Review
from recapture._model.tallying import Data, as_cells, as_counts


def observe(engine: Engine, data: Data) -> tuple[Counts, tuple[int, ...]]:
    """The data as a read-only batch with one axis, and the shape of the batch that it was."""
    if not isinstance(data, Counts):
        review = data if isinstance(data, Review | Listed) else as_cells(data)
        plain = as_counts(engine, review)
        fetch: Callable[[str], Any] = partial(_tally, engine.__name__, review)
        data = Deferred(plain.frequencies, plain.per_reviewer, fetch)
    return data._view(partial(_flatten, data.shape)), data.shape


def _tally(engine: str, data: Review | Listed | NDArray[Any], name: str) -> Any:
    if name == "_cells" and isinstance(data, Listed):
        return _padded([data.matrices[place] for place in data.places])
    if name == "_cells":
        return data.matrix if isinstance(data, Review) else data
    if name != "groups":
        return getattr(as_counts(load(engine), data, needs=(name,)), name)
    if not isinstance(data, Review) or data.groups is None:
        return None
    plain = as_counts(load(engine), data, grouped=True)
    return Deferred(plain.frequencies, plain.per_reviewer, partial(_tally_groups, engine, data))


def _padded(matrices: list[NDArray[Any]]) -> NDArray[np.bool_]:
    shape = len(matrices), max(map(len, matrices)), matrices[0].shape[1]
    check_memory("the matrices", math.prod(shape), "give the list in parts")
    cells = np.zeros(shape, np.bool_)
    for padded, matrix in zip(cells, matrices, strict=True):
        padded[: len(matrix)] = matrix
    return cells


def _tally_groups(engine: str, review: Review, name: str) -> Any:
    return getattr(as_counts(load(engine), review, True, (name,)), name)


def _flatten(shape: tuple[int, ...], array: NDArray[Any]) -> NDArray[Any]:
    flat = array.reshape(math.prod(shape), *array.shape[len(shape) :]).view()
    flat.flags.writeable = False
    return flat
