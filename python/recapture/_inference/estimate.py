"""Estimates for one review or a batch."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Unpack, overload

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, NDArray

from recapture._base.arrays import Floats
from recapture._base.checks import check_marks, check_memory, numeric_array, require
from recapture._base.threads import split, worker_count
from recapture._inference.partial import estimate_parts
from recapture._inference.result import Estimate
from recapture._model.counts import Counts
from recapture._model.declarations import STATUSES
from recapture._model.engine import COMPILED, Engine, kernels
from recapture._model.evidence import gather
from recapture._model.methods import DEFAULT, Method, MethodOptions, named, resolve
from recapture._model.review import Review
from recapture._model.rounds import Rounds, is_whole
from recapture._model.tallying import Data, as_cells, as_counts, count_arrays


@overload
def estimate(
    data: Review,
    method: str | Method = ...,
    *,
    workers: int = ...,
    **options: Unpack[MethodOptions],
) -> Estimate[float]: ...
@overload
def estimate(
    data: Data, method: str | Method = ..., *, workers: int = ..., **options: Unpack[MethodOptions]
) -> Estimate[Any]: ...
def estimate(
    data: Data,
    method: str | Method = DEFAULT,
    *,
    workers: int = 1,
    **options: Unpack[MethodOptions],
) -> Estimate[Any]:
    """Estimate how many defects remain, with a standard error and bounds.

    `data` is a `Review`, `Counts`, or a 0/1 array of defects by reviewers. Leading axes are a
    batch, which `workers` threads share (-1 for all cores). The options are those of `Method`:
    `bound`, `grouped`, `confidence_level`, `order`, `variant` and `prior`.

    In a `Review`, rows of zeros are known misses, and "bayes" takes at least so many to remain.
    Data that the method cannot use gives `inf` or `nan`, and a `status` that says why.

    >>> counts = Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
    >>> estimate(counts, "mt-mle")
    <Estimate by mt-mle: 68 found, 6.3 remaining (1.3 to 14.4), ok>
    """
    chosen = resolve(method, options) if options or type(method) is not str else named(method)
    # One small array takes a microsecond, which the general route below would double.
    one_thread = type(workers) is int and workers == 1
    if type(data) is ndarray and type(method) is str and one_thread and not chosen.grouped:
        values = kernels.estimate_small(data, chosen._spec)
        if values:
            found, left, error, lower, upper, code = values
            return Estimate(
                found, left, error, lower, upper, code, chosen, data.copy("K"), COMPILED
            )
    return estimate_with(kernels, data, chosen, workers)


def estimate_with(engine: Engine, data: Data, method: Method, workers: int) -> Estimate[Any]:
    workers = worker_count(workers)
    if not isinstance(method.estimator, str):
        raise TypeError(f"method is your own function, {method.name}; call it on the counts")
    if "distinct" in method._traits.needs and (method.grouped or isinstance(data, Review | Counts)):
        return _from_evidence(engine, data, method, workers)
    if isinstance(data, Rounds):
        return _undefined(engine, data, (), method, "needs-matrix")
    if isinstance(data, Review) and data.seen is not None:
        return Estimate(*estimate_parts(engine, data, method), method, data, engine.__name__)
    if method.grouped or isinstance(data, Counts):
        return _from_counts(engine, data, method, workers)
    cells = data.matrix if isinstance(data, Review) else as_cells(data)
    try:
        if cells.ndim > 2:
            shape = cells.shape[:-2]
            source = cells.reshape(math.prod(shape), *cells.shape[-2:])
            least = 1 + 200_000 // (64 + math.prod(cells.shape[-2:]))
            return _batch(engine.estimate, source, shape, method, workers, least)
        values = engine.estimate_one(cells, method._spec)
    except ValueError:  # The engine met a bad cell. Finding out which can take its time.
        check_marks("data", cells)
        raise
    if not isinstance(data, Review):  # The caller may go on to change the array.
        data = cells.astype(np.bool_)
    return Estimate(*values, method, data, engine.__name__)


def _from_evidence(engine: Engine, data: Data, method: Method, workers: int) -> Estimate[Any]:
    evidence, shape, _ = gather(engine, data, method._spec)
    if shape:
        return _batch(engine.fit, evidence, shape, method, workers, 10**6)
    columns = _columns(1)
    engine.fit(evidence, 0, 1, method._spec, columns)
    found, remaining, error, lower, upper, code = (column.item() for column in columns)
    return Estimate(found, remaining, error, lower, upper, code, method, data, engine.__name__)


def _columns(count: int) -> tuple[NDArray[Any], ...]:
    return np.empty(count, np.int64), *np.empty((4, count)), np.empty(count, np.uint8)


def _from_counts(engine: Engine, data: Data, method: Method, workers: int) -> Estimate[Any]:
    counts = as_counts(engine, data, method.grouped, method._traits.needs)
    source = count_arrays(counts, method._traits.needs, method.grouped)
    shape = counts.shape[:-1] if method.grouped else counts.shape
    for field, status in ("per_reviewer", "needs-per-reviewer"), ("alone", "needs-matrix"):
        if field in method._traits.required and getattr(source, field) is None:
            return _undefined(engine, counts, counts.shape, method, status)
    if shape:
        least = 1 + 10_000 // source.frequencies.shape[-1]
        return _batch(engine.estimate, source, shape, method, workers, least)
    return Estimate(*engine.estimate_one(source, method._spec), method, data, engine.__name__)


def _batch(
    verb: Callable[..., None],
    source: object,
    shape: tuple[int, ...],
    method: Method,
    workers: int,
    least: int,
) -> Estimate[Any]:
    count = math.prod(shape)
    check_memory(f"{count:,} estimates", 41 * count, "estimate the batch in parts")
    columns = _columns(count)

    def run(start: int, stop: int) -> None:
        verb(source, start, stop, method._spec, tuple(c[start:stop] for c in columns))

    split(count, workers, run, min(least, 1 + 300_000 // method._traits.cost))
    found, remaining, error, lower, upper, code = (column.reshape(shape) for column in columns)
    return Estimate(found, remaining, error, lower, upper, code, method)


def _undefined(
    engine: Engine, data: Review | Counts, shape: tuple[int, ...], method: Method, status: str
) -> Estimate[Any]:
    nan: Any = np.full(shape, math.nan) if shape else math.nan
    code = STATUSES.index(status)
    if shape:
        return Estimate(data.found, nan, nan, nan, nan, np.full(shape, code), method)
    return Estimate(data.found, nan, nan, nan, nan, code, method, data, engine.__name__)


def profile_likelihood(data: Data, remaining: ArrayLike, method: str = "mt-mle") -> Floats:
    """The log-likelihood of one review at each remainder, less its maximum.

    It is `nan` where the likelihood has no maximum, as with no overlap.

    >>> profile_likelihood(Counts([25, 22, 13, 5, 1, 2]), [0, 7, 14], "m0-mle").round(1)
    array([-4.1, -0. , -1.6])
    """
    if method not in ("m0-mle", "mt-mle"):
        raise ValueError(f"method is {method!r}; choose 'mt-mle' or 'm0-mle'")
    if not is_whole(data):
        raise ValueError("data has reviewers who saw different defects; give a plain review")
    counts = as_counts(kernels, data)
    if counts.shape:
        raise ValueError(f"data is a batch of shape {counts.shape}; give one review")
    if method == "mt-mle" and counts.per_reviewer is None:
        raise ValueError("data has no per_reviewer counts; give them, or use 'm0-mle'")
    values = numeric_array("remaining", remaining).astype(np.float64, order="C")
    require(np.isfinite(values) & (values >= 0), "remaining", values, "give numbers from 0 up")
    kernels.profile(count_arrays(counts, ("per_reviewer",)), method == "m0-mle", values)
    return values
