"""Scores estimates against the truth, in the binned form of docs/reference/stored-data.md."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._model.declarations import BIN_BITS, STATUSES, Measure
from recapture._simulation.summary import FIGURES

STEPS = 1 << 33  # In an octave.
BIN = 1 << 23  # Steps in a bin.
ZERO = 1 << 40  # The code of 0.
INFINITE = (1 << BIN_BITS) - 1  # The bin of infinity.


def encode(value: float) -> int:
    if value == math.inf:
        return INFINITE * BIN
    fraction, exponent = math.frexp(min(max(abs(value), 2.0**-40), 2.0**87))
    steps = (exponent + 39) * STEPS + math.floor((2 * fraction - 1) * STEPS + 0.5)
    return ZERO - steps if value < 0 else ZERO + steps


def decode(index: int, count: int, residual: int) -> float:
    """The mean of the values in a bin."""
    if index == INFINITE:
        return math.inf
    steps = index * BIN - ZERO + residual / count
    octave, fraction = divmod(abs(steps) / STEPS, 1)
    return math.copysign(2 ** (octave - 40) * (1 + fraction), steps) if steps else 0.0


def summarise(
    columns: Floats, codes: NDArray[Any], effectiveness: float, relative: bool
) -> Integers:
    remaining, upper, found, missed, total = columns
    finite = np.isfinite(remaining)
    target = effectiveness * (1 - 1e-12)
    passes = finite & (found >= target * (found + np.where(finite, remaining, 0)))
    met = total - missed >= target * total
    counters = [
        *np.bincount(codes, minlength=len(STATUSES)),
        np.sum(finite & (missed <= upper)),
        np.sum(passes == met),
        np.sum(met),
    ]
    tables = {Measure.ERRORS: remaining - missed, Measure.WIDTHS: upper[finite] - remaining[finite]}
    if relative:
        tables[Measure.RELATIVE_ERRORS] = (remaining - (total - found))[total > 0] / total[
            total > 0
        ]
    bins = defaultdict(lambda: [0, 0], {key: [number, 0] for key, number in enumerate(counters)})
    for table, values in tables.items():
        for value in values[~np.isnan(values)].tolist():
            index, residual = divmod(encode(value), BIN)
            sums = bins[(table << BIN_BITS) + index]
            sums[0] += 1
            sums[1] += residual
    return np.array([(key, *sums) for key, sums in sorted(bins.items())], np.int64)


def describe(summary: Integers, table: int, keep_infinite: bool) -> list[float]:
    """Return `FIGURES`, each followed by its Monte Carlo error."""
    bins = [
        (decode(key & INFINITE, count, residual), count)
        for key, count, residual in summary.tolist()
        if key >> BIN_BITS == table and (keep_infinite or key & INFINITE != INFINITE)
    ]
    if not bins:
        return [math.nan] * 2 * len(FIGURES)
    size = sum(count for _, count in bins)
    ends = np.cumsum([count for _, count in bins])

    def quantile(level: float) -> float:
        rank = min(max(level, 0), 1) * (size - 1)
        low, high = (
            bins[i][0] for i in ends.searchsorted([math.floor(rank), math.ceil(rank)], "right")
        )
        return float(low if low == high else low + rank % 1 * (high - low))

    figures = []
    for level in 0.05, 0.25, 0.5, 0.75, 0.95:
        margin = 2 * math.sqrt(level * (1 - level) / size)
        figures += [quantile(level), (quantile(level + margin) - quantile(level - margin)) / 4]
    low, low_error, _, _, high, high_error = figures[2:8]
    # The two quartiles of a sample have a correlation of 1/3.
    figures += [
        high - low,
        math.sqrt(low_error**2 + high_error**2 - 2 * low_error * high_error / 3),
    ]
    figures += _mean(bins, lambda x: x)
    square, error = _mean(bins, lambda x: x * x)
    figures += [math.sqrt(square), error / (2 * math.sqrt(square)) if square > 0 else error]
    fence = 3 * (high - low) + 1e-8 * (abs(low) + abs(high))  # Ties stay inside.
    outside = sum(count for x, count in bins if not low - fence <= x <= high + fence)
    rate = outside / size if math.isfinite(fence) else math.nan
    return [*figures, rate, math.sqrt(rate * (1 - rate) / size)]


def _mean(bins: list[tuple[float, int]], function: Callable[[float], float]) -> list[float]:
    """Of the finite values, with its standard error."""
    finite = [(function(x), count) for x, count in bins if x < math.inf]
    n = sum(count for _, count in finite)
    mean = sum(y * count for y, count in finite) / n if n else math.nan
    squares = sum((y - mean) ** 2 * count for y, count in finite)
    return [mean, math.sqrt(squares / (n * (n - 1))) if n > 1 else math.nan]
