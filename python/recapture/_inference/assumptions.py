"""Tests of the two assumptions that classical estimators make. None means untestable."""

from __future__ import annotations

import math

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.counts import Counts


def equal_reviewers(counts: Counts) -> float | None:
    """The p-value of Cochran's Q, which holds however much the defects differ."""
    t = len(counts.frequencies)
    finders = np.arange(1.0, t + 1)
    disagreement = float(counts.frequencies @ (finders * (t - finders)))
    if counts.per_reviewer is None or not disagreement:
        return None
    return chi_square_tail((t - 1) * t * t * float(counts.per_reviewer.var()) / disagreement, t - 1)


def equal_defects(counts: Counts, total: float | None) -> float | None:
    """The p-value of a score test: do reviewers overlap more than equal defects would make them?

    The statistic counts the pairs of finders of each defect. Its normal approximation allows for
    the fitted chances p_j and for `total`, the estimate of N under equal defects.
    """
    t = len(counts.frequencies)
    if total is None or t < 3:
        return None
    finders = np.arange(1.0, t + 1)
    even = np.full(t, counts.frequencies @ finders / t)
    p = (even if counts.per_reviewer is None else np.sort(counts.per_reviewer)) / total
    excess = counts.frequencies @ (finders * (finders - 1) / 2) - total * _pair_sum(p)
    variance = unconditional = _pair_sum(p * (1 - p))
    if missed := float(np.prod(1 - p)):
        several = 1 - missed - missed * float(np.sum(p / (1 - p)))  # The chance of two finders.
        if several < 1e-9:
            return None
        slope = _pair_sum(p) / several
        excess -= slope * (total - counts.found - total * missed)
        variance -= slope * missed * _pair_sum(p)
    # Less than that is rounding, or a single triple of finders deciding the test.
    if total * variance < 0.25 or variance < 1e-9 * unconditional:
        return None
    return math.erfc((excess - 0.5) / math.sqrt(2 * total * variance)) / 2


def chi_square_tail(x: float, degrees: int) -> float:
    """The closed form for whole degrees of freedom. SciPy would double the command's start-up."""
    half = x / 2
    if half == 0:
        return 1.0
    powers = (degrees / 2 - k for k in range(1, degrees // 2 + 1))
    series = sum(math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers)
    return min(1.0, series + degrees % 2 * math.erfc(math.sqrt(half)))


def _pair_sum(values: Floats) -> float:
    return float(values[1:] @ np.cumsum(values)[:-1])
