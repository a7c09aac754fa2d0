"""Sweeps on one core, against Numba, NumPy and the reference."""

import numpy as np
import pytest

import numba_estimators as scalar
import numba_loop
import numpy_sweep
import recapture as rc
from recapture import _core
from recapture.reference.jackknife import coefficient

OURS, THEIRS = 2_000_000, 50_000
HEADLINE = rc.Scenario(100, [0.3] * 5)
UNEQUAL = [0.173, 0.412, 0.291, 0.358, 0.227, 0.119, 0.463, 0.305]
# The least speed over Numba. Processors without AVX-512 are held to the same share of theirs.
TARGETS = {"avx512": 20, "avx2": 8, "baseline": 1}
SHARE = TARGETS[_core.instruction_sets()[-1]] / 20


def assert_same_study(table, outcomes):
    """Two simulations with different random numbers agree within their Monte Carlo errors."""
    [row], (remaining, upper, missed) = table.rows(), outcomes
    coverage, count = row["coverage"], len(missed)
    margin = 4.5 * np.sqrt(max(coverage * (1 - coverage), 10 / count) / count)
    assert np.mean(missed <= upper) == pytest.approx(coverage, abs=margin)
    low, high = np.quantile(remaining - missed, 0.5 + np.array([-2.5, 2.5]) / count**0.5)
    assert low - 0.002 * abs(low) <= row["median_error"] <= high + 0.002 * abs(high)


def against_numba(race, scenario, method, theirs, **options):
    loop = numba_loop.compile_sweep(scenario, theirs, grouped=method.grouped, **options)
    speed, table, outcomes = race(
        lambda: rc.sweep(scenario, method, OURS, rng=1), lambda: loop(THEIRS), work=OURS / THEIRS
    )
    assert_same_study(table, outcomes)
    batch = rc.simulate(scenario, 300, rng=2)
    ours = rc.estimate(batch, method)
    expected = numba_loop.apply(theirs, batch, method.grouped)
    np.testing.assert_allclose([ours.remaining, ours.upper], expected, rtol=1e-6, atol=1e-6)
    return speed


def test_headline(race, instruction_set):
    assert (
        against_numba(race, HEADLINE, rc.Method("mt-mle"), scalar.mt_mle)
        >= TARGETS[instruction_set]
    )


def test_headline_with_the_default_generator(race):
    speed = against_numba(race, HEADLINE, rc.Method("mt-mle"), scalar.mt_mle, bits=np.random.PCG64)
    assert speed >= 20 * SHARE


@pytest.mark.parametrize(
    ("defects", "reviewers"), [(50, 3), (50, 8), (65, 4), (200, 6), (500, 3), (500, 8)]
)
def test_shapes(race, instruction_set, defects, reviewers):
    scenario = rc.Scenario(defects, UNEQUAL[:reviewers])
    speed = against_numba(race, scenario, rc.Method("mt-mle"), scalar.mt_mle)
    assert speed >= 0.7 * TARGETS[instruction_set]


def test_against_numpy(race):
    speed, table, outcomes = race(
        lambda: rc.sweep(HEADLINE, "mt-mle", OURS, rng=1),
        lambda: numpy_sweep.sweep(HEADLINE, THEIRS),
        work=OURS / THEIRS,
    )
    assert_same_study(table, outcomes)
    batch = rc.simulate(HEADLINE, 300, rng=2)
    ours = rc.estimate(batch, "mt-mle")
    expected = numpy_sweep.estimate(batch.found, batch.per_reviewer.T)
    np.testing.assert_allclose([ours.remaining, ours.upper], expected, rtol=1e-6)
    assert speed >= 20 * SHARE


def test_against_the_reference(race):
    speed, _, table = race(
        lambda: rc.sweep(HEADLINE, "mt-mle", OURS, rng=1),
        lambda: rc.reference.sweep(HEADLINE, "mt-mle", 200, rng=1),
        work=OURS / 200,
    )
    ours = rc.sweep(HEADLINE, "mt-mle", 200, rng=1)
    for column in "median_error", "bias", "coverage", "median_bound_width":
        assert ours[column] == pytest.approx(table[column], rel=1e-8)
    assert speed >= 3000 * SHARE


A = np.array([[float(coefficient(5, k, i)) for i in range(6)] for k in range(1, 6)])
FIVE, TWO = rc.Scenario(100, UNEQUAL[:5]), rc.Scenario(100, [0.412, 0.358])
METHODS = [
    (rc.Method("m0-mle"), scalar.m0_mle, FIVE),
    (rc.Method("mt-mle"), scalar.mt_mle, FIVE),
    (
        rc.Method("mt-mle", grouped=True),
        scalar.mt_mle_grouped,
        rc.Scenario((60, 40), (UNEQUAL[:5], [0.45] * 5)),
    ),
    (rc.Method("mh-jackknife"), scalar.jackknife(A, False), FIVE),
    (rc.Method("mh-jackknife", order="interpolated"), scalar.jackknife(A, True), FIVE),
    (rc.Method("mt-chao"), scalar.mt_chao, FIVE),
    (rc.Method("mh-chao"), scalar.mh_chao, FIVE),
    (rc.Method("mh-chao2"), scalar.mh_chao2, FIVE),
    (rc.Method("mh-chao2-corrected"), scalar.mh_chao2_corrected, FIVE),
    (rc.Method("mth-chao"), scalar.mth_chao, FIVE),
    (rc.Method("lincoln-petersen"), scalar.lincoln_petersen, TWO),
    (rc.Method("chapman"), scalar.chapman, TWO),
    (rc.Method("dpm"), scalar.dpm, FIVE),
]


@pytest.mark.parametrize(
    ("method", "theirs", "scenario"), METHODS, ids=[m[0].name for m in METHODS]
)
def test_methods(race, method, theirs, scenario):
    detailed = method.estimator in ("mt-chao", "mth-chao")
    assert against_numba(race, scenario, method, theirs, detailed=detailed) >= 10 * SHARE


P = UNEQUAL[:5]
KINDS = {
    "mh-beta": rc.Scenario.mh(100, 5, rc.Beta(2, 4)),
    "mh-logit-normal": rc.Scenario.mh(100, 5, rc.LogitNormal(1), 0.3),
    "mth-product": rc.Scenario.mth(100, np.multiply(P, 2), rc.Beta(2, 2)),
    "mth-logit": rc.Scenario.mth(100, P, rc.LogitNormal(1)),
    "matrix": rc.Scenario.from_matrix(np.random.default_rng(1).uniform(0, 0.6, (100, 5))),
    "random-count": rc.Scenario(100, P, random_count=True),
    "dependent": rc.Scenario(100, P, dependence=0.2),
    "undetectable": rc.Scenario(100, P, undetectable=0.1),
    "false-alarms": rc.Scenario(100, P, false_alarms=1.5),
}


@pytest.mark.parametrize("kind", KINDS)
def test_scenario_kinds(race, kind):
    assert against_numba(race, KINDS[kind], rc.Method("mt-mle"), scalar.mt_mle) >= 5 * SHARE


@pytest.mark.parametrize("reviewers", [2, 5, 8])
def test_a_million_defects_against_a_hundred(race, reviewers):
    def sweep(defects):
        return lambda: rc.sweep(rc.Scenario(defects, UNEQUAL[:reviewers]), "mt-mle", 300_000, rng=1)

    speed, large, _ = race(sweep(10**6), sweep(100))
    assert large["median_relative_error"][0] == pytest.approx(0, abs=1e-4)
    assert speed >= 1 / 30
