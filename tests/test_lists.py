"""Lists of reviews of different sizes give what a loop over them gives."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from support import FIELDS, both_paths, matrices


def tallies(matrix):
    review = rc.Review(matrix)
    return rc.Counts(review.frequencies, review.per_reviewer)


def partly_read(matrix):
    return rc.Review(matrix, seen=matrix | (np.arange(matrix.size).reshape(matrix.shape) % 5 > 0))


FORMS = [
    np.asarray,
    np.asfortranarray,
    rc.Review,
    tallies,
    partly_read,
    lambda matrix: matrix.astype(np.float32)[::-1],
    lambda matrix: matrix.astype(">i2"),
    lambda matrix: rc.Counts(rc.Review(matrix).frequencies),
    lambda matrix: rc.Rounds([matrix, matrix[:3]]),
    lambda matrix: rc.Reading(rc.Review(matrix), "wide"),
]
reviews = st.builds(
    lambda form, m: form(m), st.sampled_from(FORMS), matrices((1, 2, 3, 3, 9)).filter(len)
)


def assert_as_a_loop(function, items, names):
    whole, each = function(items), [function(item) for item in items]
    for name in names:
        np.testing.assert_equal(
            np.broadcast_to(getattr(whole, name), len(items)),
            [getattr(one, name) for one in each],
            name,
        )


@settings(max_examples=40)
@given(st.lists(reviews, min_size=1, max_size=8))
def test_any_mixture_of_reviews(items):
    for method in "bayes", "mt-mle", "mt-chao", "mth-chao", "loglinear":
        assert_as_a_loop(lambda data, m=method: rc.estimate(data, m), items, (*FIELDS, "status"))
    assert_as_a_loop(rc.forecast, items, ("expected", "lower", "upper", "status"))
    names = "verdict", "probability", "status", "reason", "extra_reviewers", "expected_saving"
    assert_as_a_loop(lambda data: rc.decide(data, reinspection_cost=3, escape_cost=1), items, names)
    np.testing.assert_equal(rc.reviewers_needed(items), [rc.reviewers_needed(x) for x in items])


@pytest.mark.parametrize("workers", [1, 2])
def test_a_long_list_with_some_long_reviews(instruction_set, workers):
    rng = np.random.default_rng(1)
    sizes = [*rng.integers(0, 140, 3000), 5000, 20_000]
    items = [rng.random((n, rng.integers(2, 5))) < 0.3 for n in rng.permutation(sizes)]
    assert_as_a_loop(lambda data: rc.estimate(data, "mth-chao", workers=workers), items, FIELDS)


@both_paths
def test_groups_names_and_frames(path):
    rng = np.random.default_rng(1)
    named = {
        f"spec {t}": rc.Review(rng.random((10 * t, t)) < 0.4, groups=["major", "minor"] * 5 * t)
        for t in (4, 2, 3)
    }
    items = list(named.values())
    assert_as_a_loop(lambda data: path.estimate(data, "mt-mle", grouped=True), items, FIELDS)
    assert_as_a_loop(lambda data: path.decide(data, max_remaining={"major": 2}), items, ["reason"])
    for result, column in (
        (path.estimate(named), "upper"),
        (path.decide(named), "verdict"),
        (path.forecast(named), "expected"),
    ):
        for backend in "pandas", "polars":
            pytest.importorskip(backend)
            frame = result.to_frame(backend)
            assert list(frame["review"]) == list(named)
            assert list(frame[column]) == result.to_dict()[column]
    assert path.estimate(items[0], "dpm").to_frame()["method"].tolist() == ["dpm"]
    assert path.estimate(items).interval().upper.tolist() == [
        path.estimate(x).interval().upper for x in items
    ]


def test_nested_lists_and_a_missing_column():
    assert rc.estimate([[[1, 1], [1, 0]], [[1, 1, 0]]], "mh-chao").found.tolist() == [2, 1]
    statuses = rc.estimate([np.eye(2), np.eye(3)], "loglinear", interactions=[(0, 2)]).status
    assert statuses.tolist() == ["too-few-reviewers", "no-overlap"]


@both_paths
@pytest.mark.parametrize(
    ("item", "message"),
    [
        (np.array([[1, 0], [3, 1]]), r"data\[1, 1, 0\] is 3"),
        (np.ones(3), r"in data\[1\]: .*shape \(3,\)"),
        (np.ones((2, 2, 2)), r"in data\[1\]: it is a batch"),
        ("review.csv", r"in data\[1\]: .*recapture\.read"),
        (np.ones((1, 1001)), r"in data\[1\]: .*1,001 reviewers"),
    ],
)
def test_a_bad_review_is_named(path, item, message):
    for function in path.decide, lambda data: path.estimate(data, "mt-mle"):
        with pytest.raises((ValueError, TypeError), match=message):
            function([np.eye(3), item])


@both_paths
def test_a_partly_read_review_with_no_finds(path):
    result = path.estimate(partly_read(np.zeros((7, 3), bool)))
    assert (result.found, result.status) == (0, "nothing-found")
