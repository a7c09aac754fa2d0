import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import recapture as rc
from recapture._inference.assumptions import chi_square_tail, equal_defects, equal_reviewers
from support import both_paths, from_histories, matrices


def checks(data, *method, path=rc):
    return {check.name: check for check in path.estimate(data, *method).diagnostics}


def flagged(data, *method):
    return {name for name, check in checks(data, *method).items() if check.flagged}


def independent(defects=60, reviewers=5, seed=1):
    return np.random.default_rng(seed).random((defects, reviewers)) < 0.35


def rejected(test, scenario, replicates=500):
    batch = rc.simulate(scenario, replicates, rng=1)
    totals = rc.estimate(batch, "mt-mle").total
    p_values = [test(batch[i], totals[i]) for i in np.flatnonzero(np.isfinite(totals))]
    return np.mean([p is not None and p < 0.05 for p in p_values])


@given(st.floats(0, 3000), st.integers(1, 999))
def test_the_chi_square_tail(x, degrees):
    expected = stats.chi2.sf(x, degrees)
    assert chi_square_tail(x, degrees) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_cochrans_q_is_friedmans_statistic_on_marks():
    matrix = independent(reviewers=4)
    expected = stats.friedmanchisquare(*matrix.T.astype(int)).pvalue
    assert checks(matrix)["equal-reviewers"].p_value == pytest.approx(expected)


def test_equal_reviewers_holds_its_level_and_has_power():
    def test(counts, _):
        return equal_reviewers(counts)

    assert 0.02 < rejected(test, rc.Scenario((60, 40), ([0.1] * 5, [0.7] * 5))) < 0.08
    assert rejected(test, rc.Scenario(100, [0.2, 0.2, 0.3, 0.4, 0.5])) > 0.9


@pytest.mark.parametrize(
    ("defects", "chances"),
    [
        (100, [0.3] * 5),
        (30, [0.2, 0.5, 0.7]),
        (100, [0.1] * 8),
        (10**7, [0.01, 0.1, 0.6, 0.9]),
        (80, [1, 0.4, 0.5]),
    ],
)
def test_equal_defects_holds_its_level(defects, chances):
    assert 0.005 < rejected(equal_defects, rc.Scenario(defects, chances)) < 0.08


def test_equal_defects_has_power():
    assert rejected(equal_defects, rc.Scenario((50, 50), ([0.15] * 5, [0.6] * 5))) > 0.9


def test_a_sound_review_raises_no_flag():
    assert flagged(independent()) == set()


@pytest.mark.parametrize("reviewers", [5, 12, 100])
def test_independent_reviewers_are_seldom_paired(reviewers):
    reviews = (independent(30, reviewers, seed) for seed in range(40))
    pairs = {"identical-reviewers", "nested-reviewers", "disjoint-reviewers"}
    assert sum(bool(pairs & flagged(review)) for review in reviews) <= 4


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("identical-reviewers", lambda first, _: first),
        ("nested-reviewers", np.logical_or),
        ("disjoint-reviewers", lambda first, own: own & ~first),
    ],
)
def test_pairs_are_named(name, second):
    matrix = independent(9000)
    matrix[:, 3] = second(matrix[:, 1], matrix[:, 3])
    message = checks(rc.Review(matrix, reviewers=list("VWXYZ")))[name].message
    assert [word for word in message.split() if word in "VWXYZ"] == ["W", "Y"]


@pytest.mark.parametrize(
    ("name", "raised", "spared"),
    [
        ("few-defects", rc.Counts([5, 4]), rc.Counts([5, 5])),
        ("few-reviewers", rc.Counts([9, 9, 9]), rc.Counts([9, 9, 9, 0])),
        ("no-single-finds", rc.Counts([0, 9, 9]), rc.Counts([1, 9, 9])),
        ("no-overlap", rc.Counts([20, 0, 0]), rc.Counts([20, 1, 0])),
        ("nested-reviewers", rc.Counts([8, 9], [17, 9]), rc.Counts([8, 9], [16, 10])),
        ("mostly-prior", rc.Counts([2, 1]), rc.Counts([25, 22, 13, 5, 1, 2])),
        ("outlying-estimate", rc.Counts([20, 1, 3, 2], [10, 10, 10, 9]), rc.Counts([20, 9, 3, 2])),
    ],
)
def test_each_rule(name, raised, spared):
    assert name in flagged(raised) - flagged(spared)


def test_only_bayes_can_rest_on_a_prior():
    assert "mostly-prior" not in flagged(rc.Counts([2, 1]), "mh-chao")


@given(matrices(), st.sampled_from(rc.METHODS), st.booleans())
def test_every_result_has_the_two_tests(matrix, method, bare):
    data = rc.Counts(rc.Review(matrix).frequencies) if bare else matrix
    first, second, *others = rc.estimate(data, method).diagnostics
    assert (first.name, second.name) == ("equal-reviewers", "equal-defects")
    for test in first, second:
        assert test.flagged is (test.p_value is not None and 0 <= test.p_value < 0.05)
    assert all(other.flagged and other.message.endswith(".") for other in others)


@both_paths
def test_diagnostics_are_the_same_on_both_paths_and_in_any_order(path):
    matrix = from_histories({"100": 2, "010": 1, "110": 2, "111": 3, "000": 4})
    ours, theirs = checks(matrix), checks(matrix[::-1, ::-1], path=path)
    assert ours.keys() == theirs.keys()
    assert all(ours[name].to_dict() == pytest.approx(theirs[name].to_dict()) for name in ours)
    assert pickle.loads(pickle.dumps(ours)) == ours


def test_a_batch_has_none():
    with pytest.raises(ValueError, match="estimate one review to get diagnostics"):
        _ = rc.estimate(np.ones((2, 3, 2))).diagnostics


def test_the_compiled_path_never_imports_scipy():
    program = """
import sys, recapture as rc
review = [[1, 0, 1], [0, 1, 0], [1, 1, 1], [1, 0, 0]] * 9
result = rc.estimate(review)
result.diagnostics, result.posterior.cdf(1), rc.forecast(review), rc.decide(review).reason
print("scipy" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "False", done.stderr


@pytest.mark.parametrize(
    ("count", "size", "raised"), [(50, 4, True), (20, 25, True), (2, 4, False), (6, 400, False)]
)
def test_a_classical_method_on_many_small_groups_is_flagged(count, size, raised):
    simulated = rc.simulate(rc.Scenario([size] * count, [[0.6] * 4] * count), 1, rng=1)
    review = rc.Review(independent(count * size), groups=np.arange(count).repeat(size))
    for data in review, simulated[0]:
        assert ("small-groups" in flagged(data, rc.Method("mt-mle", grouped=True))) == raised
        assert "small-groups" not in flagged(data, "mt-mle")
        assert "small-groups" not in flagged(data, rc.Method("bayes", grouped=True))


def test_a_partly_read_review_is_cautioned_about_its_size():
    review = rc.Review([[1, 1, 0], [0, 0, 1]], seen=[[1, 1, 0], [0, 1, 1]])
    assert flagged(review) >= {"few-defects", "few-reviewers"}
