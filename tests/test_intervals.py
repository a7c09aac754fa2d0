"""Two-sided intervals, and the bootstrap."""

import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings

import recapture as rc
from recapture._model.bootstrap import _patterns_like
from support import (
    CLASSICAL,
    assert_paths_agree,
    assert_same_estimate,
    assert_same_rows,
    both_paths,
    matrices,
)

SCENARIO = rc.Scenario(300, [0.2, 0.3, 0.4, 0.3])
BATCH = rc.simulate(SCENARIO, 4000, rng=1)
MATRIX = BATCH[:1].matrices()[0]


@pytest.mark.parametrize(
    "method",
    [
        *(rc.Method("mt-mle", bound=bound) for bound in ("likelihood-ratio", "wald", "log-normal")),
        rc.Method("loglinear", interactions=[(0, 1)], confidence_level=0.6),
        rc.Method("mt-chao", confidence_level=0.99),
    ],
    ids=lambda method: method.name,
)
@pytest.mark.parametrize("level", [0.3, 0.9])
def test_an_interval_holds_as_often_as_it_says(method, level):
    lower, upper = rc.estimate(BATCH, method).interval(level)
    assert np.mean((lower <= BATCH.missed) & (BATCH.missed <= upper)) == pytest.approx(
        level, abs=0.025
    )


@both_paths
def test_each_kind_of_bound_leaves_the_same_tails(path):
    wald, z = path.estimate(MATRIX, "mh-jackknife"), NormalDist().inv_cdf(0.975)
    assert wald.interval() == pytest.approx(
        [wald.remaining + s * z * wald.standard_error for s in (-1, 1)]
    )
    profile = path.estimate(MATRIX, "mt-mle").interval(0.95)
    assert rc.profile_likelihood(MATRIX, profile) == pytest.approx([-z * z / 2] * 2)
    default = path.estimate(MATRIX)
    assert list(default.interval(0.8)) == default.posterior.quantile([0.1, 0.9]).tolist()
    resampled = path.estimate(MATRIX, "mh-chao", bound="bootstrap", resamples=40)
    assert resampled.interval(0.9) == (resampled.lower, resampled.upper)


def test_an_interval_is_of_the_data_that_was_estimated():
    batch = BATCH[:3].matrices()
    one, many = rc.estimate(batch[0], "mt-mle"), rc.estimate(batch, "mt-mle")
    expected = one.interval()
    assert [limit[0] for limit in many.interval()] == list(expected)
    batch[0, :50] = True
    assert one.interval() == expected
    with pytest.raises(ValueError, match="has changed"):
        many.interval()
    with pytest.raises(ValueError, match="level is 95"):
        one.interval(95)
    assert rc.estimate(np.eye(3), "mt-mle").interval() == (0, math.inf)


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_the_report_shows_one_kind_of_interval(level):
    report = rc.report(MATRIX, confidence_level=level)
    lines = str(report).split(f"make a {2 * level - 1:.0%} interval)")[1].splitlines()
    results = report.estimate, *report.classical
    for result, entry, line in zip(results, report.to_dict()["estimates"], lines[2:], strict=False):
        assert entry["interval"] == pytest.approx(
            result.interval(max(2 * level - 1, 1e-3)), abs=0.1
        )
        assert line.split()[2:4] == [f"{limit:.1f}" for limit in entry["interval"]]


@pytest.mark.parametrize("name", CLASSICAL)
def test_any_classical_method_can_be_resampled(name):
    matrix = MATRIX[:120, :2] if name in ("lincoln-petersen", "chapman") else MATRIX[:120]
    result = assert_paths_agree(matrix, rc.Method(name, bound="bootstrap", resamples=20, rng=1))
    assert result.remaining == rc.estimate(matrix, name).remaining
    assert result.lower <= result.remaining < result.upper


@pytest.mark.parametrize("name", ["mt-mle", "mt-chao", "mh-chao", "mth-chao", "mh-jackknife"])
def test_the_resamples_spread_as_the_formula_says(name):
    batch = rc.simulate(rc.Scenario(20_000, [0.1, 0.3, 0.6, 0.3], every_trial=True), 1, rng=1)
    tallies = rc.Counts(batch.frequencies, batch.per_reviewer, alone=batch.alone)
    options = {"order": 1} if name == "mh-jackknife" else {}
    for data in batch, tallies:
        result = rc.estimate(data, name, bound="bootstrap", resamples=3000, **options)
        assert result.status == ["ok"]
        assert result.standard_error == pytest.approx(
            rc.estimate(batch, name, **options).standard_error, rel=0.06
        )


def test_the_bootstrap_holds_in_a_sweep_that_scores_it_as_it_estimates():
    method = rc.Method("mt-mle", bound="bootstrap", resamples=300)
    [row] = rc.sweep(SCENARIO, method, 600, rng=1, detailed=True)
    result, missed = rc.estimate(BATCH[:600], method), BATCH.missed[:600]
    assert row["coverage"] == np.mean(missed <= result.upper) == pytest.approx(0.955, abs=0.03)
    assert (
        row["lower_coverage"] == np.mean(result.lower <= missed) == pytest.approx(0.955, abs=0.03)
    )


def test_the_seed_alone_decides():
    def upper(data, rng):
        return np.ravel(rc.estimate(data, "mt-mle", bound="bootstrap", rng=rng).standard_error)[-1]

    assert upper(MATRIX, 1) == upper([np.eye(4), MATRIX[::-1]], 1) != upper(MATRIX, 2)
    generator = np.random.default_rng(1)
    assert upper(MATRIX, generator) != upper(MATRIX, generator)


def test_groups_and_panels_are_resampled_too():
    review = rc.Review(MATRIX[:90], groups=np.arange(90) % 2)
    method = rc.Method("mt-mle", bound="bootstrap", resamples=20, grouped=True)
    assert (
        assert_paths_agree(review, method).remaining
        == rc.estimate(review, "mt-mle", grouped=True).remaining
    )
    methods = method, rc.Method("mt-chao", bound="bootstrap", resamples=20)
    assert_same_rows(*(path.evaluate(review, methods, 3) for path in (rc, rc.reference)))


@settings(max_examples=60)
@given(matrices())
def test_awkward_reviews_get_ordered_bounds_or_a_status(matrix):
    for name in "mt-mle", "mh-chao", "mh-jackknife":
        result = rc.estimate(matrix, name, bound="bootstrap", resamples=30)
        if math.isfinite(result.remaining):
            assert 0 <= result.lower <= result.remaining <= result.upper
        else:
            assert_same_estimate(result, rc.estimate(matrix, name))


@given(matrices())
def test_patterns_can_be_rebuilt_from_tallies(matrix):
    review, singles = rc.Review(matrix), matrix[matrix.sum(axis=1) == 1].sum(axis=0)
    rebuilt = rc.Review(
        np.repeat(*_patterns_like(review.frequencies, review.per_reviewer, None), 0)
    )
    np.testing.assert_equal(rebuilt.frequencies, review.frequencies)
    np.testing.assert_equal(rebuilt.per_reviewer, review.per_reviewer)
    rows = np.repeat(*_patterns_like(review.frequencies, None, singles), 0)
    np.testing.assert_equal(rc.Review(rows).frequencies, review.frequencies)
    np.testing.assert_equal(rows[rows.sum(axis=1) == 1].sum(axis=0), singles)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bayes", {"bound": "bootstrap"}, "choose from 'posterior'"),
        ("mt-mle", {"rng": 1}, "add bound='bootstrap'"),
        ("mt-mle", {"bound": "bootstrap", "resamples": 5}, "resamples is 5"),
        ("mt-mle", {"bound": "bootstrap", "grouped": True}, "no defect types"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(ValueError, match=message):
        rc.estimate(MATRIX, name, **options)
