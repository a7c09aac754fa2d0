"""The methods that work outside the engines, on a batch: users' functions, and the bootstrap."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.bootstrap import bootstrap
from recapture._model.counts import Counts
from recapture._model.declarations import STATUSES
from recapture._model.engine import Engine
from recapture._model.methods import Method
from recapture._model.tallying import Columns

_FIGURES = "remaining", "standard_error", "lower", "upper"
_LAYOUTS = {2: ("remaining", "upper"), 3: ("remaining", "lower", "upper")}


class EstimatorError(RuntimeError):
    """A user's estimator raised an exception or returned the wrong thing."""


def estimate_outside(engine: Engine, batch: Counts, method: Method, label: str) -> Columns:
    """Of a batch from `observe`. `label` names it in an error."""
    if isinstance(method.estimator, str):
        return bootstrap(engine, batch, method)
    try:
        remaining, error, lower, upper = _figures(method.estimator(batch), batch.shape)
    except Exception as fault:
        message = f"{method.name} failed on {label}: {type(fault).__name__}: {fault}"
        raise EstimatorError(message) from fault
    swapped = lower > upper
    lower, upper = np.where(swapped, upper, lower), np.where(swapped, lower, upper)
    codes = np.where(np.isfinite(remaining), 0, STATUSES.index("failed")).astype(np.uint8)
    return batch.found, remaining, error, lower, upper, codes


def _figures(result: Any, shape: tuple[int, ...]) -> Floats:
    given: Any = {"remaining": result}
    if hasattr(result, "remaining"):
        given = {name: getattr(result, name, None) for name in _FIGURES}
    elif isinstance(result, Mapping) and "remaining" in result and set(result) <= set(_FIGURES):
        given = result
    elif isinstance(result, tuple) and len(result) in _LAYOUTS:
        given = dict(zip(_LAYOUTS[len(result)], result, strict=True))
    figures = np.full((len(_FIGURES), *shape), math.nan)
    for row, name in zip(figures, _FIGURES, strict=True):
        if (values := given.get(name)) is None and name != "remaining":
            continue
        if np.shape(values) != shape:
            raise ValueError(
                f"it returned shape {np.shape(values)} for {name}; return an array of remainders "
                f"of shape {shape}, or a tuple (remaining, upper) or (remaining, lower, upper)"
            )
        row[:] = values
    return figures.clip(0)
