"""Awkward reviews get a defined answer or a status."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from support import (
    CLASSICAL,
    assert_paths_agree,
    assert_same_estimate,
    both_paths,
    classical_methods,
    from_histories,
    matrices,
)

METHODS = classical_methods()
AWKWARD = {
    "nothing found": np.zeros((5, 3)),
    "no defects": np.zeros((0, 3)),
    "no overlap": from_histories({"100": 3, "010": 2, "001": 4}),
    "one find": from_histories({"010": 1}),
    "one shared find": from_histories({"110": 1}),
    "none found once": from_histories({"110": 3, "011": 2, "111": 4}),
    "none found twice": from_histories({"100": 3, "010": 2, "111": 4}),
    "one reviewer": np.ones((4, 1)),
    "an idle reviewer": from_histories({"110": 3, "100": 2, "010": 4}),
    "a perfect reviewer": from_histories({"110": 3, "100": 2, "101": 4}),
    "all found by all": np.ones((6, 4)),
    "large": from_histories({"10": 25_000, "01": 35_000, "11": 50_000}),
}


def assert_defined(result):
    if math.isfinite(result.remaining):
        assert 0 <= result.lower <= result.remaining <= result.upper < math.inf
        assert result.standard_error > 0 or result.status != "ok"
    else:
        assert result.status not in ("ok", "below-found", "zero-variance")
        assert not math.isfinite(result.upper)


@pytest.mark.parametrize("case", AWKWARD)
def test_every_method_copes(case):
    for method in METHODS:
        assert_defined(assert_paths_agree(AWKWARD[case], method))


@given(matrices(), st.booleans())
def test_bounds_are_ordered(matrix, grouped):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) % 3)
    for method in classical_methods(grouped=grouped):
        assert_defined(rc.estimate(review, method))


@both_paths
@pytest.mark.parametrize(
    ("case", "method", "status", "remaining"),
    [
        ("nothing found", "mt-mle", "nothing-found", math.nan),
        ("no overlap", "mt-mle", "no-overlap", math.inf),
        ("no overlap", "mth-chao", "no-overlap", math.inf),
        ("no overlap", "mh-jackknife", "no-overlap", math.nan),
        ("no overlap", rc.Method("mh-jackknife", order=1), "ok", 6),
        ("no overlap", rc.Method("mh-jackknife", order=4), "too-few-reviewers", math.nan),
        ("none found twice", "mh-chao", "none-found-twice", math.inf),
        ("none found once", "mh-chao", "zero-variance", 0),
        ("none found once", rc.Method("mh-jackknife", order=2), "below-found", 0),
        ("one reviewer", "m0-mle", "too-few-reviewers", math.nan),
        ("a perfect reviewer", "mt-mle", "zero-variance", 0),
        ("an idle reviewer", "chapman", "too-many-reviewers", math.nan),
        ("all found by all", "dpm", "flat-profile", math.inf),
        ("large", "mth-chao", "too-few-reviewers", math.nan),
        ("large", "mh-chao", "ok", 36_000),
    ],
)
def test_statuses(path, case, method, status, remaining):
    result = path.estimate(AWKWARD[case], method)
    assert result.status == status
    assert result.remaining == pytest.approx(remaining, nan_ok=True)


def test_an_idle_reviewer_does_not_move_mt():
    with_idle = AWKWARD["an idle reviewer"]
    assert_same_estimate(rc.estimate(with_idle, "mt-mle"), rc.estimate(with_idle[:, :2], "mt-mle"))


@both_paths
def test_missing_tallies_are_named(path):
    frequencies, per_reviewer = [25, 22, 13, 5, 1, 2], [16, 28, 20, 26, 23, 32]
    assert path.estimate(rc.Counts(frequencies), "mt-mle").status == "needs-per-reviewer"
    assert path.estimate(rc.Counts([frequencies] * 2), "mth-chao").status.shape == (2,)
    counts = rc.Counts(frequencies, per_reviewer)
    assert path.estimate(counts, "mt-chao").status == "needs-matrix"
    partial = path.estimate(counts, "mth-chao")
    assert (partial.status, round(partial.total, 2)) == ("needs-matrix", 84.51)
    assert np.isnan([partial.standard_error, partial.lower, partial.upper]).all()
    counts = rc.Counts(frequencies, per_reviewer, alone=[3, 6, 5, 3, 4, 4])
    assert round(path.estimate(counts, "mt-chao").total, 3) == 79.174


@given(matrices(reviewers=[2]))
def test_two_reviewers_need_only_their_tallies(matrix):
    review = rc.Review(matrix)
    counts = rc.Counts(review.frequencies, review.per_reviewer)
    for method in METHODS:
        assert_same_estimate(rc.estimate(counts, method), rc.estimate(matrix, method), 0)


@given(matrices(), st.integers(0, 99))
def test_order_changes_nothing(matrix, seed):
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(rng.permutation(matrix), axis=1)
    for method in METHODS:
        assert_same_estimate(rc.estimate(shuffled, method), rc.estimate(matrix, method), 0)


@settings(max_examples=40)
@given(matrices(), st.integers(0, 99))
def test_order_changes_nothing_by_group(matrix, seed):
    order, groups = np.random.default_rng(seed).permutation(len(matrix)), np.arange(len(matrix)) % 4
    reviews = rc.Review(matrix, groups=groups), rc.Review(matrix[order], groups=groups[order])
    for name in CLASSICAL:
        assert_same_estimate(*(rc.estimate(review, name, grouped=True) for review in reviews))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_equals_its_reviews_one_by_one(instruction_set, workers):
    rng = np.random.default_rng(1)
    batch = rng.random((7, 1000, 9, 3)) < rng.random((7, 1000, 1, 3)) ** 3
    for name in CLASSICAL:
        together = rc.estimate(batch, name, workers=workers)
        for index in np.ndindex(7, 9):
            alone = rc.estimate(batch[index], name).to_dict()
            fields = "found", "remaining", "lower", "upper", "status"
            np.testing.assert_equal(
                [getattr(together, f)[index] for f in fields], [alone[f] for f in fields]
            )
    assert {"ok", "no-overlap", "nothing-found"} <= set(rc.estimate(batch, "mt-mle").status.flat)


@both_paths
def test_an_empty_batch(path):
    assert path.estimate(np.zeros((0, 10, 3)), "mt-mle").upper.shape == (0,)
    assert path.estimate(path.simulate(rc.Scenario(5, [0.5] * 3), 0), "mth-chao").upper.shape == (
        0,
    )


def layouts(batch):
    padded = np.zeros((len(batch), 2 * batch.shape[1], batch.shape[2] + 3), batch.dtype)
    padded[:, ::2, 3:] = batch
    by_column = np.ascontiguousarray(batch.transpose(0, 2, 1)).transpose(0, 2, 1)
    backwards = np.ascontiguousarray(batch[::-1, ::-1, ::-1])[::-1, ::-1, ::-1]
    return batch, np.asfortranarray(batch), by_column, padded[:, ::2, 3:], backwards


@pytest.mark.parametrize("dtype", [*"?bBhiIqQefdg", ">i4", ">f8", object])
@pytest.mark.parametrize(("defects", "reviewers"), [(5, 3), (65, 9), (4000, 5), (130, 300)])
def test_every_type_and_memory_order(dtype, defects, reviewers):
    rng = np.random.default_rng(2)
    count = 35 if defects * reviewers < 1000 else 3
    batch = (
        rng.random((count, defects, reviewers)) < rng.random((count, defects, 1)) / reviewers**0.5
    )
    expected = rc.reference.estimate(batch, "mth-chao")
    for cells in layouts(batch.astype(dtype)):
        assert_same_estimate(rc.estimate(cells, "mth-chao"), expected)
        assert rc.estimate(cells[1], "mth-chao").upper == pytest.approx(
            expected.upper[1], nan_ok=True
        )


def test_minus_zero_is_zero():
    assert rc.estimate([[1.0, -0.0], [1.0, 1.0], [-0.0, -0.0]], "chapman").found == 2


def test_a_pickled_batch_can_still_draw_its_details():
    batch = rc.simulate(rc.Scenario(20, [0.5] * 3), 4, rng=1)
    copy = pickle.loads(pickle.dumps(batch))
    assert rc.estimate(copy, "mt-chao").to_dict() == rc.estimate(batch, "mt-chao").to_dict()
