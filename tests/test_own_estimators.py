"""Users' functions as methods."""

import itertools
import pickle

import numpy as np
import pytest

import recapture as rc
from support import assert_same_estimate, assert_same_rows, both_paths

SCENARIO = rc.Scenario((20, 10), ([0.2, 0.3, 0.1], [0.6] * 3), false_alarms=0.5)
MATRIX = rc.simulate(SCENARIO, 1, rng=1).matrices()[0]


def singletons(counts):
    once = counts.frequencies[:, 0]
    return once / 2, once / 4, once


def found_rows(matrix):
    return sorted(map(tuple, matrix[matrix.any(axis=1)].tolist()), reverse=True)


@both_paths
def test_estimate_takes_a_function_with_any_data(path):
    review = rc.Review(MATRIX)
    once = review.frequencies[0]
    for data in MATRIX, review, rc.Counts(review.frequencies):
        result = path.estimate(data, singletons)
        assert (result.found, result.remaining, result.lower, result.upper) == (
            review.found,
            once / 2,
            once / 4,
            once,
        )
        assert (result.status, result.method.name, type(result.upper)) == (
            "ok",
            "singletons",
            float,
        )
    assert (
        path.estimate(np.tile(MATRIX, (2, 3, 1, 1)), singletons).upper.tolist() == [[once] * 3] * 2
    )
    assert path.estimate([MATRIX, np.eye(5)], singletons).upper.tolist() == [once, 5]
    assert path.estimate(rc.Rounds([MATRIX, MATRIX]), singletons).status == "needs-matrix"
    assert pickle.loads(pickle.dumps(result)).upper == once


def test_every_form_of_answer():
    def answer(form):
        result = rc.estimate(MATRIX, lambda counts: form)
        return np.array([result.remaining, result.lower, result.upper]), result.status

    low, middle, high = np.array([[1.0], [2], [3]])
    for form in (
        (middle, low, high),
        (middle, high, low),
        {"remaining": middle, "lower": low, "upper": high},
    ):
        np.testing.assert_equal(answer(form), ([2, 1, 3], "ok"))
    np.testing.assert_equal(answer((middle, high)), ([2, np.nan, 3], "ok"))
    np.testing.assert_equal(answer(middle * np.inf), ([np.inf, np.nan, np.nan], "failed"))
    with pytest.raises(rc.EstimatorError, match=r"shape \(\) for remaining"):
        answer(2.0)
    method = rc.Method("loglinear", interactions=[(0, 1)])
    assert_same_estimate(
        rc.estimate(MATRIX, lambda c: rc.estimate(c, method)), rc.estimate(MATRIX, method)
    )


def test_a_functions_bounds_make_one_interval():
    result = rc.estimate(MATRIX, singletons, confidence_level=0.975)
    assert result.interval(0.95) == (result.lower, result.upper)
    with pytest.raises(ValueError, match=r"make a 0\.95 interval"):
        result.interval(0.9)


@both_paths
def test_a_function_gets_the_finds_and_never_the_truth(path):
    def seen_by(run):
        shown = []

        def spy(counts):
            for view in counts, counts[:1], counts.groups:
                assert not hasattr(view, "missed")
                assert not hasattr(view, "total")
            cells = counts.matrices()
            assert cells.shape[1] == counts.found.max()
            np.testing.assert_equal(counts.pairwise, cells.swapaxes(1, 2).astype(int) @ cells)
            shown.extend(
                [*map(tuple, m[:n].tolist())] for m, n in zip(cells, counts.found, strict=True)
            )
            return counts.found

        run(spy)
        return shown

    batch = rc.simulate(SCENARIO, 9, rng=2)
    expected = [*map(found_rows, batch.matrices())]
    assert seen_by(lambda spy: path.sweep(SCENARIO, spy, 9, rng=2)) == expected
    assert seen_by(lambda spy: path.estimate(batch, spy)) == expected
    assert seen_by(lambda spy: path.estimate(list(batch.matrices()), spy)) == expected
    wide = np.random.default_rng(1).random((150, 11)) < 0.1
    panels = [found_rows(wide[:, p]) for p in itertools.combinations(range(11), 10)]
    assert seen_by(lambda spy: path.evaluate(wide, spy, 10)) == panels


def test_a_function_is_told_when_there_are_only_tallies():
    for wanted in (lambda c: c.matrices()), (lambda c: c.pairwise):
        with pytest.raises(rc.EstimatorError, match="give the reviews as matrices"):
            rc.estimate(rc.Counts([5, 3, 1], [5, 5, 4]), wanted)
        with pytest.raises(rc.EstimatorError, match="every_trial"):
            rc.sweep(rc.Scenario(10**6, [0.3] * 3), wanted, 3)
    with pytest.raises(rc.EstimatorError, match="never sees the truth"):
        rc.sweep(SCENARIO, lambda counts: counts.missed, 3)


def test_a_function_scores_as_the_method_that_it_wraps():
    wrapped = rc.Method(lambda counts: rc.estimate(counts, "mt-chao"), name="mt-chao")
    tables = (rc.sweep(SCENARIO, [m, "dpm"], 300, rng=1, baseline=m) for m in ("mt-chao", wrapped))
    assert_same_rows(*tables)
    assert_same_rows(*(rc.evaluate(MATRIX, m, 2, detailed=True) for m in ("mt-chao", wrapped)))
