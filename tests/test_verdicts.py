"""What must not pass: known misses, and overlap that is no evidence."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

import recapture as rc
from recapture import cli
from support import assert_paths_agree, assert_same_estimate, matrices

FILES = sorted((Path(__file__).parent / "data" / "verdicts").glob("*.csv"))
priors = st.sampled_from(["default", "inspection", "contest", "llm", "tool"])
seeds = st.integers(0, 2**32)


def found_only(matrix):
    return matrix[matrix.any(axis=1)]


def with_misses(matrix, count):
    return rc.Review(np.pad(found_only(matrix), ((0, count), (0, 0))))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_doubtful_review_does_not_pass(path):
    assert cli.main(["estimate", str(path), "--gate"]) in (1, 3)
    review = rc.read_all(path)[0].data
    assert rc.decide(review).verdict == rc.report(review).decision.verdict != "pass"


@pytest.mark.parametrize("chance", [0.5, 0.7, 0.9])
def test_a_thorough_review_passes(chance):
    batch = rc.simulate(rc.Scenario(60, [chance] * 5), 200, rng=1)
    assert np.mean(rc.decide(batch).verdict == "pass") >= 0.9


@given(matrices(reviewers=(2, 3, 5, 9)), st.sampled_from([1, 3, 30, 3000]), priors)
def test_at_least_the_known_misses_remain(matrix, count, prior):
    assume(matrix.any())
    review = with_misses(matrix, count)
    result, unaware = (rc.estimate(data, prior=prior) for data in (review, matrix))
    assert result.posterior.cdf(count - 1) == 0
    assert result.lower >= count
    assert result.upper >= 0.99 * unaware.upper
    decision = rc.decide(review, prior=prior)
    assert decision.probability <= rc.decide(matrix, prior=prior).probability + 1e-6
    if 10 * review.found < 7 * len(review.matrix):
        assert decision.verdict == "reinspect"


def test_known_misses_cut_the_posterior_off_and_change_nothing_else():
    matrix = np.random.default_rng(1).random((40, 4)) < 0.35
    before, values = rc.estimate(matrix).posterior, np.arange(12, 100)
    after = assert_paths_agree(with_misses(matrix, 12), rc.Method("bayes")).posterior
    np.testing.assert_allclose(after.pmf(values), before.pmf(values) / (1 - before.cdf(11)), 1e-4)
    assert rc.forecast(with_misses(matrix, 12)).expected > rc.forecast(matrix).expected


@settings(max_examples=15)
@given(matrices(reviewers=(1, 2, 4)), st.integers(0, 40), priors)
def test_the_report_gives_the_verdict_of_decide(matrix, count, prior):
    review = with_misses(matrix, count)
    ours, theirs = rc.report(review, prior=prior).decision, rc.decide(review, prior=prior)
    assert (ours.verdict, ours.reason) == (theirs.verdict, theirs.reason)


def test_an_evaluation_does_not_see_the_misses():
    matrix = found_only(np.random.default_rng(1).random((40, 4)) < 0.35)
    [row] = rc.evaluate(with_misses(matrix, 500), "bayes", 4)
    assert row["coverage"] == 0


@given(matrices(reviewers=(2, 3, 4, 8, 17)), st.data(), priors, st.booleans())
def test_an_empty_or_copied_column_changes_nothing(matrix, data, prior, grouped):
    t = matrix.shape[1]
    source, place = data.draw(st.integers(-1, t - 1)), data.draw(st.integers(0, t))
    wider = np.insert(matrix, place, matrix[:, source] & (source >= 0), axis=1)
    groups = np.arange(len(matrix)) % 2
    for wrap in [lambda m: rc.Review(m, groups=groups), *[np.array] * (not grouped)]:
        results = (rc.estimate(wrap(m), prior=prior, grouped=grouped) for m in (matrix, wider))
        assert_same_estimate(*results, tolerance=1e-9)


@given(st.integers(1, 2000), st.integers(2, 40), priors)
def test_identical_reviewers_never_pass(defects, reviewers, prior):
    matrix = np.ones((defects, reviewers))
    for data in matrix, rc.Counts(rc.Review(matrix).frequencies):
        assert rc.decide(data, prior=prior).verdict != "pass"


@given(st.integers(3, 8), st.floats(0.15, 0.4), st.integers(150, 1000), seeds, priors)
def test_a_two_votes_filter_never_passes(reviewers, chance, defects, seed, prior):
    matrix = np.random.default_rng(seed).random((defects, reviewers)) < chance
    kept = matrix[matrix.sum(axis=1) > 1]
    assert rc.decide(kept, prior=prior).verdict != "pass"
