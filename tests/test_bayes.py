"""The method "bayes": its two paths, its invariances, and its posterior."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from recapture._model.declarations import ESTIMATORS
from recapture._model.kinds import FITTED
from recapture._model.prior import LIMITS
from support import (
    assert_paths_agree,
    assert_same_estimate,
    assert_same_rows,
    both_paths,
    from_histories,
    matrices,
)

HARES = rc.Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
EXTREMES = [
    rc.Counts([1, 0]),
    rc.Counts([10**9, 0, 0]),
    rc.Counts([0, 0, 10**9]),
    rc.Counts([6 * 10**8, 3 * 10**8]),
    rc.Counts([5 * 10**8, 0, 0, 0, 5 * 10**8]),
    rc.Counts([10**9 - 1, 1], per_reviewer=[10**9, 1]),
    rc.Counts([10**6, 10**3, 1, *[0] * 16, 1]),
]
ALIKE = rc.Prior(detection_sd=3, difficulty_sd=0.01, difficulty_sd_spread=0.01, blind_share=0)
priors = st.builds(
    rc.Prior, **{name: st.sampled_from(ends) | st.floats(*ends) for name, ends in LIMITS.items()}
)


def simulated(defects, chances, replicates=1):
    batch = rc.simulate(rc.Scenario(defects, chances), replicates, rng=1)
    return batch if replicates > 1 else batch[0]


def by_group(*parts):
    groups = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return rc.Review(np.vstack(parts), groups=groups)


def test_it_is_the_default():
    assert rc.estimate(HARES).method == rc.Method("bayes", prior=rc.Prior())


@settings(max_examples=25)
@given(matrices(), st.sampled_from([0.5, 0.8, 0.95, 0.999]), st.integers(1, 3))
def test_the_paths_agree(matrix, level, groups):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) ** 2 % 7 % groups)
    assert_paths_agree(review, rc.Method("bayes", confidence_level=level, grouped=groups > 1))


@settings(max_examples=15)
@given(priors, st.sampled_from([HARES, *EXTREMES[:4]]))
def test_the_paths_agree_under_any_prior(prior, counts):
    assert_paths_agree(counts, rc.Method("bayes", prior=prior))


@pytest.mark.parametrize("counts", [*EXTREMES, simulated(10**9, np.linspace(0, 0.1, 40))])
def test_the_paths_agree_at_the_limits(counts):
    result = assert_paths_agree(counts, rc.Method("bayes"))
    assert 0 <= result.lower <= result.remaining <= result.upper < math.inf
    assert result.status == "ok"


def test_the_paths_agree_on_a_sweep():
    scenario = rc.Scenario((300, 20), ([0.1] * 3, [0.6] * 3))
    methods = ["bayes", rc.Method("bayes", grouped=True)]
    assert_same_rows(*(path.sweep(scenario, methods, 3, rng=1) for path in (rc, rc.reference)))


@given(matrices(), st.randoms())
def test_the_order_of_reviewers_defects_and_groups_changes_nothing(matrix, random):
    rows, columns = (random.sample(range(size), size) for size in matrix.shape)
    groups = np.arange(len(matrix)) % 3
    reviews = (
        rc.Review(matrix, groups=groups),
        rc.Review(matrix[rows][:, columns], groups=groups[rows]),
    )
    for grouped in False, True:
        assert_same_estimate(*(rc.estimate(r, grouped=grouped) for r in reviews), tolerance=0)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_batch_full_of_repeats_gives_each_review_its_own_answer(workers):
    batch = simulated(3, [0.1, 0.2, 0.4], 150)
    together = rc.estimate(batch, workers=workers)
    for field in "remaining", "standard_error", "lower", "upper", "status":
        apart = [getattr(rc.estimate(batch[i]), field) for i in range(len(batch))]
        np.testing.assert_array_equal(getattr(together, field), apart)
    assert set(together.status) == {"ok", "nothing-found"}


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes only on Linux")
def test_a_batch_of_distinct_reviews_takes_little_memory():
    program = """
from resource import RUSAGE_SELF, getrusage
import recapture as rc
batch = rc.simulate(rc.Scenario(60, [0.2, 0.25, 0.3, 0.35, 0.45]), 20_000, rng=1)
before = getrusage(RUSAGE_SELF).ru_maxrss
rc.estimate(batch)
print(getrusage(RUSAGE_SELF).ru_maxrss - before)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert int(done.stdout) < 50_000


@both_paths
@pytest.mark.parametrize(
    ("matrix", "status"),
    [(np.zeros((4, 3)), "nothing-found"), (np.ones((4, 1)), "too-few-reviewers")],
)
def test_an_unusable_review_has_a_status(path, matrix, status):
    result = path.estimate(matrix)
    assert result.status == status
    assert np.isnan([result.remaining, result.standard_error, result.lower, result.upper]).all()
    with pytest.raises(ValueError, match=status):
        _ = result.posterior


def test_rows_of_zeros_in_a_bare_array_are_padding():
    found = {"110": 4, "001": 5, "111": 2}
    results = (rc.estimate(from_histories(found | extra)) for extra in ({}, {"000": 30}))
    assert_same_estimate(*results, tolerance=0)


def test_uneven_reviewers_explain_a_small_overlap():
    even, unknown, uneven = (
        rc.estimate(rc.Counts([60, 10], finds)).remaining for finds in ([40, 40], None, [68, 12])
    )
    assert even > unknown > uneven


@pytest.mark.parametrize(
    ("defects", "chances"),
    [(10**6, [0.3] * 5), (10**9, [0.001] * 5), (10**9, [0.1, 0.4, 0.8]), (10**9, [0.001] * 1000)],
)
def test_a_huge_review_of_equal_defects_gives_no_certainty(defects, chances):
    counts, missed = simulated(defects, chances), defects * np.prod(np.subtract(1, chances))
    default, told = rc.estimate(counts), rc.estimate(counts, prior=ALIKE)
    assert 1.4 * default.remaining < default.upper
    assert missed < default.upper
    assert told.lower < missed < told.upper
    if len(set(chances)) == 1:  # Skills far apart are fitted only roughly.
        assert told.remaining == pytest.approx(missed, rel=0.1)


def test_half_found_once_and_half_by_all_is_not_read_as_complete():
    assert rc.estimate(EXTREMES[4]).lower > 10**8


def test_with_no_overlap_the_answer_grows_until_it_is_past_the_limit_on_defects():
    results = [rc.estimate(rc.Counts([10**k, 0, 0])) for k in range(1, 10)]
    assert (np.diff([result.remaining / result.found for result in results[:6]]) > 0).all()
    assert all(result.lower > 10**9 for result in results[5:])


def test_a_firm_prior_gives_the_negative_binomial():
    from scipy.stats import nbinom

    spreads = "detection_sd", "reviewer_sd", "difficulty_sd", "difficulty_sd_spread"
    firm = rc.Prior(detection=0.5, misfit=0.2, blind_share=0, **dict.fromkeys(spreads, 0.01))
    for found in 12, 1200:
        posterior = rc.estimate(rc.Counts([found * 2 // 3, found // 3]), prior=firm).posterior
        size, levels = 1 / (1 / found + 0.2**2), [0.05, 0.25, 0.5, 0.75, 0.95]
        expected = nbinom.ppf(levels, size, size / (size + found / 3))
        # Odds of 1/3 lie halfway between two levels of the lattice, which is its worst case.
        assert posterior.quantile(levels) == pytest.approx(expected, rel=0.06, abs=1)


@pytest.mark.parametrize(
    ("change", "more"),
    [({"detection": 0.1}, True), ({"difficulty_sd": 0.2}, False), ({"misfit": 0.9}, True)],
)
def test_a_prior_moves_the_bound(change, more):
    counts = rc.Counts([12, 5])
    assert (rc.estimate(counts, prior=rc.Prior(**change)).upper > rc.estimate(counts).upper) == more


def test_a_prior_is_part_of_the_name():
    assert rc.Method("bayes", prior=rc.Prior(detection=0.1)).name == "bayes(detection=0.1)"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rc.Prior(detection=35), ValueError, "detection is 35; give a number from"),
        (lambda: rc.Prior(misfit=math.nan), ValueError, "misfit is nan"),
        (lambda: rc.Prior(reviewer_sd="wide"), TypeError, "reviewer_sd is 'wide'"),
        (lambda: rc.estimate(HARES, prior={"detection": 0.2}), TypeError, "give a Prior"),
        (lambda: rc.estimate(HARES, "mt-mle", prior=rc.Prior()), ValueError, "mt-mle has none"),
        (lambda: rc.estimate(HARES, bound="wald"), ValueError, "bound is 'wald'"),
        (lambda: rc.estimate(HARES, "mt-mle").posterior, ValueError, "estimate with 'bayes'"),
        (lambda: rc.estimate(np.ones((2, 3, 2))).posterior, ValueError, "estimate one review"),
        (lambda: rc.estimate(HARES).posterior.quantile(95), ValueError, "q is 95"),
        (lambda: rc.estimate(HARES).posterior.cdf([1, math.nan]), ValueError, r"remaining\[1\]"),
    ],
)
def test_invalid_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@both_paths
@pytest.mark.parametrize("counts", [HARES, rc.Counts([900, 100]), rc.Counts([0, 0, 9])])
def test_the_posterior_is_the_one_that_was_summarised(path, counts):
    result = path.estimate(counts)
    posterior = pickle.loads(pickle.dumps(result)).posterior
    quantiles = posterior.quantile([0.05, 0.5, 0.95])
    assert quantiles.tolist() == [result.lower, result.remaining, result.upper]
    assert (posterior.cdf(quantiles - 1) < [0.05, 0.5, 0.95]).all()
    values = np.arange(posterior.quantile(0.999) + 1)
    np.testing.assert_allclose(np.cumsum(posterior.pmf(values)), posterior.cdf(values), atol=1e-9)
    low, high = posterior.quantile([0.1587, 0.8413])
    assert (high - low) / 2 == pytest.approx(result.standard_error, abs=1, rel=0.002)
    assert posterior.cdf([-math.inf, -1, math.inf]).tolist() == [0, 0, 1]
    assert posterior.pmf([-1, 0.5, math.inf]).tolist() == [0, 0, 0]
    assert type(posterior.cdf(3)) is type(posterior.pmf(3)) is type(posterior.quantile(0)) is float


def test_errors_that_groups_share_do_not_average_out():
    part = from_histories({"10": 4, "01": 3, "11": 3})
    few, many = (rc.estimate(by_group(*[part] * count), grouped=True) for count in (30, 300))
    assert many.remaining == pytest.approx(10 * few.remaining, rel=0.1)
    assert many.upper / many.remaining > 1.5


def test_groups_that_differ_raise_the_estimate():
    hard = from_histories({"100": 20, "010": 20, "001": 20, "011": 2, "110": 2})
    easy = from_histories({"111": 50, "110": 8, "011": 8, "101": 8, "100": 1})
    review = by_group(hard, easy)
    grouped = rc.estimate(review, grouped=True)
    assert grouped.remaining > 1.2 * rc.estimate(review).remaining
    assert grouped.upper == grouped.posterior.quantile(0.95)


def test_its_answers_change_only_with_its_revision():
    """Checkpoints go by the revision, so raise it in the declarations along with these figures."""
    results = [rc.estimate(HARES, prior=name) for name in ("default", *FITTED)]
    assert ESTIMATORS["bayes"].revision == 2
    pinned = [18.31026, 12.43263, 38.89146, 51.89397, 359.35256]
    assert [result.standard_error for result in results] == pytest.approx(pinned, rel=1e-6)
