"""Paired tests of two methods' losses on the same documents."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from recapture._base.arrays import Floats

TESTS = ("auto", "t", "wilcoxon")
# With fewer, no outcome of a two-tailed Wilcoxon test is significant at 0.1.
FEWEST_DOCUMENTS = 5
_DIGITS = 12  # Ranks would otherwise take rounding error for a difference.


class Outcome(NamedTuple):
    test: str | None
    statistic: float
    p_value: float


def paired_test(gains: Floats, test: str, level: float, one_tailed: bool) -> Outcome:
    """Test whether `gains`, one method's losses less another's, centre on 0 or above it.

    "auto" is the paper's rule: the t-test, or Wilcoxon's where a two-tailed t-test finds nothing
    and the sample has outliers.
    """
    if len(gains) < FEWEST_DOCUMENTS:
        return Outcome(None, math.nan, math.nan)
    gains = gains.round(_DIGITS)
    alternative: Literal["greater", "two-sided"] = "greater" if one_tailed else "two-sided"
    if test == "wilcoxon":
        return _wilcoxon(gains, alternative)
    outcome = _t_test(gains, alternative)
    if test == "auto" and not one_tailed and outcome.p_value > level and _has_outliers(gains):
        return _wilcoxon(gains, alternative)
    return outcome


def leans_positive(gains: Floats, test: str | None) -> bool:
    """Wilcoxon's test weighs signed ranks, which an outlier can set against the mean."""
    from scipy.stats import rankdata

    gains = gains[gains.round(_DIGITS) != 0]
    weights = np.sign(gains) * rankdata(np.abs(gains)) if test == "wilcoxon" else gains
    return bool(weights.sum() > 0)


def _t_test(gains: Floats, alternative: Literal["greater", "two-sided"]) -> Outcome:
    from scipy import stats

    if not gains.any():
        return Outcome("t", 0.0, 1.0)
    if np.ptp(gains) == 0:  # SciPy reaches the same limits, with a warning.
        wrong_way = alternative == "greater" and gains[0] < 0
        return Outcome("t", math.copysign(math.inf, gains[0]), float(wrong_way))
    result = stats.ttest_1samp(gains, 0, alternative=alternative)
    return Outcome("t", float(result.statistic), float(result.pvalue))


def _wilcoxon(gains: Floats, alternative: Literal["greater", "two-sided"]) -> Outcome:
    from scipy import stats

    if not gains.any():
        return Outcome("wilcoxon", 0.0, 1.0)
    result = stats.wilcoxon(gains, alternative=alternative)
    return Outcome("wilcoxon", float(result.statistic), float(result.pvalue))


def _has_outliers(values: Floats) -> bool:
    """By Tukey's fences, one and a half interquartile ranges outside the quartiles."""
    low, high = np.quantile(values, [0.25, 0.75])
    reach = 1.5 * (high - low)
    return bool(values.min() < low - reach or values.max() > high + reach)
