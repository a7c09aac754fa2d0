"""Estimates for one review or a batch."""

from __future__ import annotations

from typing import Any, Unpack, overload

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from recapture._base.arrays import Floats, Integers, Strings
from recapture._base.checks import numeric_array, require
from recapture._base.threads import worker_count
from recapture._inference.figures import figures_of
from recapture._inference.result import Estimate
from recapture._model.engine import COMPILED, Engine, kernels
from recapture._model.listed import Many, Several, Single
from recapture._model.methods import DEFAULT, Method, MethodLike, MethodOptions, named, resolve
from recapture._model.rounds import is_whole
from recapture._model.tallying import Data, as_counts, count_arrays


@overload
def estimate(
    data: Single, method: MethodLike = ..., *, workers: int = ..., **options: Unpack[MethodOptions]
) -> Estimate[float, int, str]: ...
@overload
def estimate(
    data: Several, method: MethodLike = ..., *, workers: int = ..., **options: Unpack[MethodOptions]
) -> Estimate[Floats, Integers, Strings]: ...
@overload
def estimate(
    data: Data | Many,
    method: MethodLike = ...,
    *,
    workers: int = ...,
    **options: Unpack[MethodOptions],
) -> Estimate[Any]: ...
def estimate(
    data: Data | Many,
    method: MethodLike = DEFAULT,
    *,
    workers: int = 1,
    **options: Unpack[MethodOptions],
) -> Estimate[Any]:
    """Estimate how many defects remain, with a standard error and bounds.

    `data` is a `Review`, `Counts`, or a 0/1 array of defects by reviewers. Leading axes are a
    batch, which `workers` threads share (-1 for all cores). So is a list or mapping of reviews,
    which may differ in size. `method` may be your own function. The options are those of `Method`,
    such as `bound`, `grouped`, `confidence_level`, `prior` and `interactions`.

    In a `Review`, rows of zeros are known misses, and "bayes" takes at least so many to remain.
    Data that the method cannot use gives `inf` or `nan`, and a `status` that says why.

    >>> from recapture import Counts
    >>> counts = Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
    >>> estimate(counts, "mt-mle")
    <Estimate by mt-mle: 68 found, 6.3 remaining (1.3 to 14.4), ok>
    """
    chosen = resolve(method, options) if options or type(method) is not str else named(method)
    # One small array takes a microsecond, which the general route below would double.
    one_thread = type(workers) is int and workers == 1
    if type(data) is ndarray and one_thread and not (chosen.grouped or chosen._outside):
        values = kernels.estimate_small(data, chosen._spec)
        if values and not (chosen.interactions and values[5]):  # It may name a missing column.
            found, left, error, lower, upper, code = values
            return Estimate(
                found, left, error, lower, upper, code, chosen, data.copy("K"), COMPILED
            )
    return estimate_with(kernels, data, chosen, workers)


def estimate_with(engine: Engine, data: Data | Many, method: Method, workers: int) -> Estimate[Any]:
    figures, kept, names = figures_of(engine, data, method, worker_count(workers))
    found, left, error, lower, upper, code = figures
    result = Estimate(found, left, error, lower, upper, code, method, kept, engine.__name__)
    if names:
        result._names = names
    return result


def profile_likelihood(data: Data, remaining: ArrayLike, method: str = "mt-mle") -> Floats:
    """The log-likelihood of one review at each remainder, less its maximum.

    It is `nan` where the likelihood has no maximum, as with no overlap.

    >>> from recapture import Counts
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
