"""A table's columns, from summaries: records of how methods did, which add up exactly.

docs/reference/stored-data.md describes a summary. Only the engines look inside one.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.declarations import (
    COUNTER_KEYS,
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


@np.errstate(invalid="ignore", divide="ignore")
def figures(
    engine: str,
    summaries: Sequence[bytes],
    totals: Sequence[int | None],
    further: Sequence[str],
    keep_infinite: bool,
) -> Floats:
    """For each summary, the values of `COLUMNS` and then of some `DETAILS` and `DIFFERENCES`.

    A total is the true one, or None where relative errors were kept. With `keep_infinite`, an
    infinite estimate stays in the quantiles and covers; otherwise it is left out, as an undefined
    one always is.
    """
    described = load(engine).describe(summaries, keep_infinite)
    counts, infinite = described[:, :COUNTER_KEYS], described[:, COUNTER_KEYS]
    measures = described[:, COUNTER_KEYS + 1 :].reshape(len(summaries), len(Measure), -1)
    errors, relative, widths = measures[:, 0], measures[:, 1], measures[:, 2]
    total = np.array(totals, np.float64)[:, None]
    relative[:] = np.where(total == total, errors, relative)
    relative[:, :-2] /= np.where(total == total, np.where(total > 0, total, np.nan), 1)

    reviews, causes = counts[:, _STATUS_KEYS].sum(axis=1), counts[:, _CAUSE_KEYS]
    failures = causes.sum(axis=1)
    # A user's function may give estimates, which are then binned, and no bounds.
    unbounded = (failures < reviews) & np.isnan(widths[:, 4]) & ~np.isnan(errors[:, 12])
    hits = np.column_stack([failures, causes, counts[:, _COVERED : _COVERED + 3]])
    among = reviews[:, None].repeat(hits.shape[1], axis=1)
    hits[:, -3] += infinite
    among[:, -3] = np.where(unbounded, np.nan, reviews - failures + infinite)
    rates = hits / among
    shares = np.dstack([rates, np.sqrt(rates * (1 - rates) / among)]).reshape(len(rates), -1)
    more = (_further(name, counts, infinite, measures) for name in further)
    return np.hstack([shares, errors, relative, widths[:, 4:6], *more])


def _further(name: str, counts: Floats, infinite: Floats, measures: Floats) -> Floats:
    if name in _BINNED:
        measure, figure = _BINNED[name]
        return measures[:, measure - 1, 2 * FIGURES.index(figure) :][:, :2]
    key = FIRST_RATE_KEY + 3 * Rate[name.upper()]
    down, level, up = counts[:, key : key + 3].T
    if name.endswith("coverage"):
        unbounded = (level + up == 0) & (counts[:, 0] > 0)
        up = up + np.where(unbounded, 0, infinite)
    size = down + level + up
    mean = (up - down) / size
    return np.column_stack([mean, np.sqrt(np.maximum((up + down) / size - mean * mean, 0) / size)])


def as_lists(values: Floats) -> Any:
    """Lists and dicts that hold the one NaN object compare equal."""
    cells = values.astype(object)
    cells[np.isnan(values)] = math.nan
    return cells.tolist()
