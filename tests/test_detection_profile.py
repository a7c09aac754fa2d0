"""The detection profile method, against a plain least-squares fit."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

import recapture as rc
from support import both_paths


def fitted_total(frequencies):
    finders = np.repeat(np.arange(1, len(frequencies) + 1), frequencies)[::-1]
    slope, intercept = np.polyfit(np.arange(1, len(finders) + 1), np.log(finders), 1)
    return (math.log(0.5) - intercept) / slope


@both_paths
@given(
    st.lists(st.integers(0, 40), min_size=2, max_size=12).filter(lambda f: sum(map(bool, f)) > 1)
)
def test_the_total_is_where_the_fitted_curve_reaches_a_half(path, frequencies):
    result = path.estimate(rc.Counts(frequencies), "dpm")
    assert result.total == pytest.approx(max(fitted_total(frequencies), sum(frequencies)), rel=1e-9)


@both_paths
def test_a_profile_that_halves_at_each_defect_has_one_more(path):
    assert path.estimate(rc.Counts([1, 1, 0, 1, 0, 0, 0, 1]), "dpm").total == pytest.approx(5)


@both_paths
@pytest.mark.parametrize(
    ("frequencies", "status"),
    [([7, 0, 0], "no-overlap"), ([0, 7, 0], "flat-profile"), ([0, 0, 1], "flat-profile")],
)
def test_a_flat_profile_never_falls(path, frequencies, status):
    result = path.estimate(rc.Counts(frequencies), "dpm")
    assert (result.remaining, result.status) == (math.inf, status)


def test_the_standard_error_matches_the_spread_of_simulated_estimates():
    result = rc.estimate(rc.simulate(rc.Scenario(2000, [0.3] * 5), 4000, rng=1), "dpm")
    # The variance takes the estimate for the true total, so it is high by this much here.
    excess = result.total * (result.total / 2000 - 1)
    assert (result.standard_error**2 - excess).mean() == pytest.approx(result.total.var(), rel=0.05)
