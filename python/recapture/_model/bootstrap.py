"""Bounds from resampled reviews, which the simulation kernels draw and estimate.

Each pattern of finders becomes a type of defect that just those reviewers find, with a Poisson
number of members. That keeps whatever dependence and unequal difficulty the review shows.
"""

from __future__ import annotations

import math
import struct
from hashlib import blake2b
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._model.counts import Counts
from recapture._model.declarations import STATUSES, DefectType, Difficulty, Simulation
from recapture._model.engine import Engine
from recapture._model.methods import Method
from recapture._model.tallying import Columns, count_arrays, empty_columns, lacking

Patterns = tuple[NDArray[np.bool_], Integers]  # Distinct rows, and how often each occurs.
_OK, _ZERO_VARIANCE, _NEEDS_MATRIX = map(STATUSES.index, ("ok", "zero-variance", "needs-matrix"))


def bootstrap(engine: Engine, batch: Counts, method: Method) -> Columns:
    """The method's own estimates of a batch, with the resamples' errors and bounds."""
    counts = batch.groups if method.grouped else batch
    assert counts is not None
    source = count_arrays(counts, method._traits.needs, method.grouped)
    columns = _, remaining, error, lower, upper, codes = empty_columns(len(batch))
    if status := lacking(source, method._traits.required):
        undefined = np.full((4, len(batch)), math.nan)
        return batch.found, *undefined, np.full(len(batch), STATUSES.index(status), np.uint8)
    engine.estimate(source, 0, len(batch), method._spec, columns)
    # Only a method that tells reviewers apart has a use for the matrix.
    cells = counts._cells if method._traits.needs else None
    level = method._spec.level
    for i in np.flatnonzero(np.isfinite(remaining)):
        if cells is not None:
            parts = [patterns_of(cells[i])]
        elif method.interactions:
            error[i], lower[i], upper[i], codes[i] = math.nan, math.nan, math.nan, _NEEDS_MATRIX
            continue
        else:
            own = (repeat(None) if a is None else a[i] for a in source[:3])
            parts = list(map(_patterns_like, *own))
        draws = sum(_draw(engine, part, method, g) for g, part in enumerate(parts) if part[1].any())
        error[i], low, high = _spread(np.asarray(draws), level)
        lower[i], upper[i] = min(low, remaining[i]), max(high, remaining[i])
        if codes[i] in (_OK, _ZERO_VARIANCE, _NEEDS_MATRIX):
            codes[i] = _OK if error[i] > 0 else _ZERO_VARIANCE
    return columns


def _draw(engine: Engine, patterns: Patterns, method: Method, group: int) -> Floats:
    """For each resample, a number of missed defects whose mean is its estimate."""
    rows, sizes = patterns
    # The stream follows the review's content, so its place in a batch cannot matter.
    content = b"%d %d " % (method.rng or 0, group) + rows.tobytes() + sizes.astype("<i8").tobytes()
    key = struct.unpack("<3Q", blake2b(content, digest_size=24).digest())
    t, count = rows.shape[1], method.resamples or 0
    types = tuple(
        DefectType(size, row, size > 1024 * t and not method.interactions, 0.0)
        for size, row in zip(sizes.tolist(), rows.astype(np.float64), strict=True)
    )
    resamples = Simulation(key, t, types, Difficulty.EQUAL, (0.0, 0.0), True, 0.0, 0.0)
    columns = empty_columns(count)
    engine.estimate(resamples, 0, count, method._spec._replace(grouped=False), columns)
    means: Floats = np.where(columns[0] > 0, columns[1], 0)
    modest = means < 1e12  # Beyond that, the mean is as good as the count.
    means[modest] = np.random.default_rng(key).poisson(means[modest])
    return means


def _spread(draws: Floats, level: float) -> tuple[float, float, float]:
    """An infinite resample counts towards the bounds, and an undefined one is left out."""
    ordered = np.sort(draws[~np.isnan(draws)])
    finite = ordered[ordered < math.inf]
    if len(finite) < 2:
        return math.inf, 0.0, math.inf
    tail = max(int((1 - level) * (len(ordered) + 1) + 1e-9), 1)
    return float(finite.std(ddof=1)), ordered[tail - 1], ordered[-tail]


def patterns_of(matrix: NDArray[Any]) -> Patterns:
    marks = matrix != 0
    packed = np.ascontiguousarray(np.packbits(marks[marks.any(axis=1)], axis=1))
    distinct, sizes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_counts=True)
    rows = distinct.view(np.uint8).reshape(len(sizes), -1)
    return np.unpackbits(rows, axis=1, count=matrix.shape[1]).view(np.bool_), sizes


def _patterns_like(f: Integers, per_reviewer: Integers | None, alone: Integers | None) -> Patterns:
    """The patterns of some matrix that has these frequencies, and either of the other tallies."""
    t, present = len(f), np.flatnonzero(f)
    if per_reviewer is None:
        first = np.tri(t, dtype=np.bool_)  # These may as well be the finders.
        if alone is None:
            return first[present], f[present]
        return np.r_[np.eye(t, dtype=np.bool_), first[1:]], np.r_[alone, f[1:]]
    left = per_reviewer
    rows, sizes = [np.zeros((0, t), np.bool_)], [f[:0]]
    for k in present[::-1] + 1:
        size = f[k - 1]
        finds = _level(left, size, k * size)
        left = left - finds
        # Laid end to end and wrapped around, the reviewers' finds cover each defect k times.
        starts = (finds.cumsum() - finds) % size
        cuts = np.unique(starts)
        rows.append((cuts[:, None] - starts) % size < finds)
        sizes.append(np.diff(cuts, append=size))
    return np.concatenate(rows), np.concatenate(sizes)


def _level(left: Integers, most: int, wanted: int) -> Integers:
    """Take finds from those with the most left. Ryser showed that the rest then still fit."""
    low, high = 0, int(left.max())
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if np.clip(left - middle, 0, most).sum() > wanted else (low, middle)
        )
    taken: Integers = np.clip(left - low, 0, most)
    taken[np.flatnonzero((left >= low) & (taken < most))[: wanted - taken.sum()]] += 1
    return taken
