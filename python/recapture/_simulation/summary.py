"""Summaries: how methods did against the truth, in a form that adds up exactly.

A summary is an integer array with a row of (key, count, residual) for each bin in use, sorted by
key. docs/reference/stored-data.md describes it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from recapture._base.arrays import Integers
from recapture._model.declarations import (
    BIN_BITS,
    COUNTERS,
    FIRST_RATE_KEY,
    STATUSES,
    Measure,
    Rate,
)
from recapture._model.engine import load

RESOLUTION = 2.0**-10

FAILURES = STATUSES[STATUSES.index("flat-profile") :]
CAUSES = tuple(cause for cause in FAILURES if cause != "needs-per-reviewer")
FIGURES = ("p05", "p25", "median", "p75", "p95", "iqr", "mean", "rms", "outliers")

_RATES = (
    "failure_rate",
    *(f"failure_{cause.replace('-', '_')}" for cause in CAUSES),
    "coverage",
    "decision_accuracy",
    "always_pass_accuracy",
)
_ERRORS = ("p05_error", "p25_error", "median_error", "p75_error", "p95_error", "iqr_error")
_ESTIMATES = (
    *_RATES,
    *_ERRORS,
    "bias",
    "rmse",
    "extreme_outlier_rate",
    *(name.replace("_error", "_relative_error") for name in _ERRORS),
    "relative_bias",
    "relative_rmse",
    "relative_extreme_outlier_rate",
    "median_bound_width",
)
_BINNED = {
    "median_interval_width": (Measure.INTERVAL_WIDTHS, "median"),
    "mean_interval_width": (Measure.INTERVAL_WIDTHS, "mean"),
    "bias_difference": (Measure.ERROR_DIFFERENCES, "mean"),
    "mae_difference": (Measure.ABSOLUTE_DIFFERENCES, "mean"),
    "mse_difference": (Measure.SQUARED_DIFFERENCES, "mean"),
    "interval_width_difference": (Measure.WIDTH_DIFFERENCES, "mean"),
}
_FURTHER = (*(rate.name.lower() for rate in Rate), *_BINNED)
DETAILS = tuple(name for name in _FURTHER if not name.endswith("_difference"))
DIFFERENCES = tuple(name for name in _FURTHER if name.endswith("_difference"))


def with_errors(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(column for name in names for column in (name, f"{name}_se"))


COLUMNS = with_errors(_ESTIMATES)
_STATUS_KEYS = [COUNTERS.index(status) for status in STATUSES]
_CAUSE_KEYS = [COUNTERS.index(cause) for cause in CAUSES]
_COVERED = COUNTERS.index("covered")


def merge(summaries: Sequence[Integers]) -> Integers:
    """The summary of all their reviews together."""
    if len(summaries) == 1:
        return summaries[0]
    bins = np.concatenate(summaries)
    bins = bins.take(np.argsort(bins[:, 0], kind="stable"), axis=0)
    starts = np.flatnonzero(np.diff(bins[:, 0], prepend=-1))
    merged = np.add.reduceat(bins, starts)
    merged[:, 0] = bins[starts, 0]
    return merged


def figures(engine: str, summary: Integers, total: int | None, keep_infinite: bool) -> list[float]:
    """The values of `COLUMNS`. `total` is the true total, or None where relative errors were kept.

    With `keep_infinite`, an infinite estimate stays in the quantiles and covers; otherwise it is
    left out, as an undefined one always is.
    """
    counts = dict(summary[: len(COUNTERS), :2].tolist())
    covered, right, met = counts[_COVERED], counts[_COVERED + 1], counts[_COVERED + 2]
    reviews = sum([counts.get(key, 0) for key in _STATUS_KEYS])
    causes = [counts.get(key, 0) for key in _CAUSE_KEYS]
    finite = reviews - sum(causes)
    infinite = _infinite(summary) if keep_infinite and finite < reviews else 0
    describe = load(engine).describe
    errors = describe(summary, Measure.ERRORS, keep_infinite)
    if total is None:
        relative = describe(summary, Measure.RELATIVE_ERRORS, keep_infinite)
    else:
        relative = [value / (total or math.nan) for value in errors[:-2]] + errors[-2:]
    width = describe(summary, Measure.WIDTHS, True)[4:6]
    has_bounds = finite == 0 or int(summary[-1, 0]) < 1 << BIN_BITS or not math.isnan(width[0])
    values = _rate(reviews - finite, reviews)
    for count in causes:
        values += _rate(count, reviews) if count else [0.0, 0.0]
    values += _rate(covered + infinite, (finite + infinite) * has_bounds)
    values += _rate(right, reviews) + _rate(met, reviews) + errors + relative + width
    # Lists and dicts that hold the one NaN object compare equal.
    return [value if value == value else math.nan for value in values]


def further_figures(
    engine: str, summary: Integers, names: Iterable[str], keep_infinite: bool
) -> list[float]:
    """Some of `DETAILS` and `DIFFERENCES`, each followed by its Monte Carlo error."""
    counts, values = dict(summary[: summary[:, 0].searchsorted(1 << BIN_BITS), :2].tolist()), []
    for name in names:
        if name in _BINNED:
            measure, figure = _BINNED[name]
            at = 2 * FIGURES.index(figure)
            values += load(engine).describe(summary, measure, True)[at : at + 2]
            continue
        key = FIRST_RATE_KEY + 3 * Rate[name.upper()]
        down, level, up = (counts.get(key + i, 0) for i in range(3))
        if name.endswith("coverage") and keep_infinite:
            unbounded = not level + up and counts[0]  # A user's function may give no bounds.
            up += 0 if unbounded else _infinite(summary)
        size = (down + level + up) or math.nan
        mean = (up - down) / size
        values += [mean, math.sqrt(max((up + down) / size - mean * mean, 0) / size)]
    return [value if value == value else math.nan for value in values]


def _infinite(summary: Integers) -> int:
    return int(summary[summary[:, 0] == (Measure.ERRORS + 1 << BIN_BITS) - 1, 1].sum())


def _rate(count: int, among: int) -> list[float]:
    rate = count / among if among else math.nan
    return [rate, math.sqrt(rate * (1 - rate) / max(among, 1))]
