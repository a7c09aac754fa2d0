"""Scores estimates against the truth, in the binned form of docs/reference/stored-data.md."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats
from recapture._inference.decide import verdicts
from recapture._model.declarations import (
    BIN_BITS,
    COUNTER_KEYS,
    COUNTERS,
    FIRST_RATE_KEY,
    STATUSES,
    VERDICT_LEVEL,
    Measure,
    Rate,
)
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


def _judge(columns: Floats, remaining: Floats, effectiveness: float) -> tuple[Any, Any]:
    """Whether the remainders say that the target was met, and whether it was."""
    found, missed, total = columns[2:5]
    finite, target = np.isfinite(remaining), effectiveness * (1 - 1e-12)
    passes = finite & (found >= target * (found + np.where(finite, remaining, 0)))
    return passes, total - missed >= target * total


def _marks(
    columns: Floats, effectiveness: float, remaining: Floats, lower: Floats, upper: Floats
) -> dict[str, Any]:
    """Each review's scores, which are NaN where they do not apply. An infinite estimate covers."""
    finite, missed = np.isfinite(remaining), columns[3]

    def covers(bound: Floats, holds: Any) -> Floats:
        failure = np.where(remaining == np.inf, 1, np.nan)
        return np.where(finite, np.where(np.isnan(bound), np.nan, holds), failure)

    below, above = covers(lower, lower <= missed), covers(upper, missed <= upper)
    return {
        "failure_rate": 1.0 - finite,
        "coverage": above,
        "lower_coverage": below,
        "interval_coverage": below * above,
        "decision_accuracy": 1.0 * np.equal(*_judge(columns, remaining, effectiveness)),
        "error": np.where(finite, remaining - missed, np.nan),
        "width": np.where(finite, upper - lower, np.nan),
    }


@np.errstate(invalid="ignore", over="ignore")
def details(
    columns: Floats, effectiveness: float, baseline: Floats | None
) -> tuple[dict[str, Any], dict[Measure, Floats]]:
    """The scores of each `Rate`, by its name, and the values of the further measures."""
    own = _marks(columns, effectiveness, columns[0], columns[6], columns[1])
    rates = {
        name: own[name][np.isfinite(columns[0])] for name in ("lower_coverage", "interval_coverage")
    }
    tables = {Measure.INTERVAL_WIDTHS: own["width"]}
    if len(columns) > 7:
        met = _judge(columns, columns[0], effectiveness)[1]
        passed, refused = verdicts(columns[7], VERDICT_LEVEL)
        for name, given, right in ("pass", passed, met), ("reinspect", refused, ~met):
            rates[f"{name}_rate"] = given
            rates[f"right_{name}_rate"], rates[f"wrong_{name}_rate"] = given & right, given & ~right
        rates["undecided_rate"] = ~(passed | refused)
    if baseline is not None:
        base = _marks(columns, effectiveness, *baseline)
        rates |= {f"{name}_difference": own[name] - base[name] for name in list(own)[:-2]}
        widths = own["width"] - base["width"]
        tables[Measure.ERROR_DIFFERENCES] = own["error"] - base["error"]
        tables[Measure.ABSOLUTE_DIFFERENCES] = abs(own["error"]) - abs(base["error"])
        tables[Measure.SQUARED_DIFFERENCES] = own["error"] ** 2 - base["error"] ** 2
        tables[Measure.WIDTH_DIFFERENCES] = widths[np.isfinite(widths)]
    return rates, tables


def summarise(
    columns: Floats,
    codes: NDArray[Any],
    effectiveness: float,
    relative: bool,
    rates: dict[str, Any],
    further: dict[Measure, Floats],
) -> bytes:
    remaining, upper, found, missed, total = columns
    finite = np.isfinite(remaining)
    passes, met = _judge(columns, remaining, effectiveness)
    named = dict(zip(STATUSES, np.bincount(codes, minlength=len(STATUSES)), strict=True))
    named["covered"] = np.sum(finite & (missed <= upper))
    named |= {"decided-rightly": np.sum(passes == met), "target-met": np.sum(met)}
    counters = dict(enumerate(named[name] for name in COUNTERS))
    for name, scores in rates.items():
        key = FIRST_RATE_KEY + 3 * Rate[name.upper()]
        counters |= {key + 1 + score: np.sum(scores == score) for score in (-1, 0, 1)}
    tables = {Measure.ERRORS: remaining - missed, Measure.WIDTHS: upper[finite] - remaining[finite]}
    if relative:
        tables[Measure.RELATIVE_ERRORS] = (remaining - (total - found))[total > 0] / total[
            total > 0
        ]
    bins = defaultdict(lambda: [0, 0], {k: [n, 0] for k, n in counters.items() if n})
    for table, values in (tables | further).items():
        for value in values[~np.isnan(values)].tolist():
            index, residual = divmod(encode(value), BIN)
            sums = bins[(table << BIN_BITS) + index]
            sums[0] += 1
            sums[1] += residual
    return pack([(key, *sums) for key, sums in sorted(bins.items())])


def _residual_bytes(count: int) -> int:
    return min(math.ceil((23 + (count - 1).bit_length()) / 8), 8)


def pack(bins: Any) -> bytes:
    keys, counts, residuals = np.array(bins, np.int64).reshape(-1, 3).T.tolist()
    steps, out = np.diff(keys, prepend=0).tolist(), bytearray()
    for number in chain([len(keys)], *zip(steps, counts, strict=True)):
        while number > 127:
            out.append(128 + number % 128)
            number //= 128
        out.append(number)
    for count, residual in zip(counts, residuals, strict=True):
        out += residual.to_bytes(_residual_bytes(count), "little")
    return bytes(out)


def unpack(summary: bytes) -> list[tuple[int, int, int]]:
    rest = BytesIO(summary)

    def number() -> int:
        [byte] = rest.read(1)
        return byte if byte < 128 else byte - 128 + 128 * number()

    numbers = [number() for _ in range(2 * number())]
    return [
        (key, count, int.from_bytes(rest.read(_residual_bytes(count)), "little"))
        for key, count in zip(accumulate(numbers[::2]), numbers[1::2], strict=True)
    ]


def counters_of(summary: bytes) -> bytes:
    return pack([row for row in unpack(summary) if row[0] < COUNTER_KEYS])


def merge(summaries: Sequence[bytes]) -> bytes:
    counts, residuals = Counter[int](), Counter[int]()
    for key, count, residual in chain(*map(unpack, summaries)):
        counts[key] += count
        residuals[key] += residual
    return pack([(key, counts[key], residuals[key]) for key in sorted(counts)])


def describe(summaries: Sequence[bytes], keep_infinite: bool) -> Floats:
    rows = []
    for bins in map(unpack, summaries):
        counts = Counter({key: count for key, count, _ in bins})
        row: list[float] = [counts[key] for key in range(COUNTER_KEYS)]
        row.append(keep_infinite * counts[(Measure.ERRORS << BIN_BITS) + INFINITE])
        for measure in Measure:
            row += _figures(bins, measure, keep_infinite or measure > Measure.RELATIVE_ERRORS)
        rows.append(row)
    return np.array(rows, np.float64)


def _figures(summary: list[tuple[int, int, int]], table: int, keep_infinite: bool) -> list[float]:
    """Return `FIGURES`, each followed by its Monte Carlo error."""
    bins = [
        (decode(key & INFINITE, count, residual), count)
        for key, count, residual in summary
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
