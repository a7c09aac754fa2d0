"""Summaries: how methods did against the truth, in a form that adds up exactly.

A summary is an integer array with a row of (key, count, residual) for each bin in use, sorted by
key. docs/reference/stored-data.md describes it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._base.threads import check_cancelled
from recapture._model.declarations import BIN_BITS, COUNTERS, STATUSES, Measure, Panels, Simulation
from recapture._model.engine import load
from recapture._model.methods import Method
from recapture._simulation.replicates import Replicates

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
COLUMNS = tuple(column for name in _ESTIMATES for column in (name, f"{name}_se"))
_CAUSE_CODES = [STATUSES.index(cause) for cause in CAUSES]


class EstimatorError(RuntimeError):
    """A user's estimator raised an exception or returned the wrong thing."""


def summarise(
    engine: str,
    source: Simulation | Panels,
    span: range,
    methods: Sequence[Method],
    effectiveness: float,
    relative: bool,
    label: str,
    errors_out: Sequence[Floats] = (),
) -> list[Integers]:
    """Score every method on the same reviews. `relative` bins the relative errors too.

    `errors_out` may hold an array for each method, to be filled with each review's relative error.
    The summaries of built-in methods then hold only their counters.
    """
    specs = [method._spec for method in methods if isinstance(method.estimator, str)]
    ours = []
    if specs:
        out = [a for a, m in zip(errors_out, methods, strict=False) if isinstance(m.estimator, str)]
        ours = load(engine).summarise(
            source, span.start, span.stop, specs, effectiveness, relative, out
        )
    if len(ours) == len(methods):
        return ours
    theirs: dict[int, list[Integers]] = {
        place: [] for place, method in enumerate(methods) if callable(method.estimator)
    }
    step = max(32, 2**19 // source.reviewers)
    for start in range(0, len(span), step):
        batch = Replicates(engine, source, span[start : start + step])
        batch.frequencies.flags.writeable = batch.per_reviewer.flags.writeable = False
        truth = np.array([batch.found, batch.missed, batch.total], np.float64)
        for place, parts in theirs.items():
            check_cancelled()
            columns = np.vstack([call_estimator(methods[place], batch, label), truth])
            if errors_out:
                errors = columns[0] - (batch.total - batch.found)
                errors_out[place][start : start + step] = errors / batch.total
            parts[:] = [merge([*parts, load(engine).score(columns, effectiveness, relative)])]
    for place, parts in theirs.items():
        ours.insert(place, parts[0])
    return ours


def call_estimator(method: Method, batch: Replicates, label: str) -> Floats:
    """The remainders and upper bounds, as two rows, that a user's function gives a batch."""
    function: Any = method.estimator
    try:
        result = function(batch)
        if hasattr(result, "remaining"):
            result = result.remaining, result.upper
        if not isinstance(result, tuple):
            result = result, np.full(len(batch), np.nan)
        shapes = [np.shape(part) for part in result]
        if shapes != [batch.shape] * 2:
            raise ValueError(
                f"it returned shape {shapes[0] if shapes[-1] == batch.shape else shapes}; return "
                f"an array of remainders of shape {batch.shape}, or a pair of remainders and bounds"
            )
        return np.maximum(np.array(result, np.float64), 0)
    except Exception as error:
        message = f"{method.name} failed on {label}: {type(error).__name__}: {error}"
        raise EstimatorError(message) from error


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
    *statuses, covered, right, met = summary[: len(COUNTERS), 1].tolist()
    reviews, causes = sum(statuses), [statuses[code] for code in _CAUSE_CODES]
    finite = reviews - sum(causes)
    infinite = _infinite(summary) if keep_infinite and finite < reviews else 0
    describe = load(engine).describe
    errors = describe(summary, Measure.ERRORS, keep_infinite)
    if total is None:
        relative = describe(summary, Measure.RELATIVE_ERRORS, keep_infinite)
    else:
        relative = [value / (total or math.nan) for value in errors[:-2]] + errors[-2:]
    width = describe(summary, Measure.WIDTHS, True)[4:6]
    has_bounds = finite == 0 or len(summary) == len(COUNTERS) or not math.isnan(width[0])
    values = _rate(reviews - finite, reviews)
    for count in causes:
        values += _rate(count, reviews) if count else [0.0, 0.0]
    values += _rate(covered + infinite, (finite + infinite) * has_bounds)
    values += _rate(right, reviews) + _rate(met, reviews) + errors + relative + width
    # Lists and dicts that hold the one NaN object compare equal.
    return [value if value == value else math.nan for value in values]


def _infinite(summary: Integers) -> int:
    return int(summary[summary[:, 0] == (Measure.ERRORS + 1 << BIN_BITS) - 1, 1].sum())


def _rate(count: int, among: int) -> list[float]:
    rate = count / among if among else math.nan
    return [rate, math.sqrt(rate * (1 - rate) / max(among, 1))]
