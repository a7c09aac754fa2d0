"""Special functions and roots against mpmath, and the joint bound against a grid."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from recapture import _core
from support import assert_paths_agree, both_paths, from_histories

mp.mp.dps = 60
FALL = mp.erfinv(mp.mpf(95) / 100) ** 2
WIDE = np.concatenate([np.linspace(0, 40, 321), np.geomspace(40, 1e18, 100)])


def stirling_error(z):
    return mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2


@pytest.mark.parametrize(
    ("name", "exact", "points", "relative", "absolute"),
    [
        ("log", mp.log, [*np.geomspace(1e-300, 1e300, 301), *np.linspace(0.4, 2.1, 301)], 1e-15, 0),
        (
            "log1p",
            mp.log1p,
            [*np.geomspace(1e-30, 1e9, 99), *-np.geomspace(1e-30, 0.5, 99)],
            1e-15,
            0,
        ),
        ("exp", mp.exp, np.linspace(-700, 700, 999), 1e-15, 0),
        ("sin", mp.sin, np.linspace(-np.pi / 2, np.pi / 2, 200), 1e-15, 0),
        ("normal_cdf", mp.ncdf, np.linspace(-29, 9, 400), 1e-12, 0),
        ("stirling_error", stirling_error, 1 + WIDE, 0, 2e-13),
        ("digamma_excess", lambda x: mp.exp(mp.digamma(x + 1)) - x - 0.5, WIDE, 1e-8, 0),
        ("digamma_excess", lambda x: mp.exp(mp.digamma(x + 1)) - x - 0.5, WIDE, 0, 2e-11),
    ],
)
def test_special_functions(instruction_set, name, exact, points, relative, absolute):
    values = np.array(points)
    _core.special(name, values)
    expected = [float(exact(mp.mpf(float(x)))) for x in points]
    np.testing.assert_allclose(values, expected, rtol=relative, atol=absolute)


def level(x, n, finds):
    total = n + mp.mpf(x)
    terms = (c * mp.log(c / total) for n_j in finds for c in (n_j, total - n_j) if c > 0)
    return mp.loggamma(total + 1) - mp.loggamma(x + mp.mpf(1)) + mp.fsum(terms)


def score(x, n, finds):
    total = n + mp.mpf(x)
    misses = mp.fsum(mp.log(1 - n_j / total) for n_j in finds)
    return mp.digamma(total + 1) - mp.digamma(x + mp.mpf(1)) + misses


def assert_root(function, x):
    """The function changes sign within a part in 10^9 of x."""
    margin = 1e-9 * (x + 1)
    assert function(max(x - margin, 0)) * function(x + margin) < 0


@both_paths
@pytest.mark.parametrize("name", ["m0-mle", "mt-mle"])
@pytest.mark.parametrize(
    ("frequencies", "per_reviewer"),
    [
        ([2, 1], [2, 2]),
        ([25, 22, 13, 5, 1, 2], [16, 28, 20, 26, 23, 32]),
        ([60_000, 50_000], [75_000, 85_000]),
        ([10**9 - 1, 1], [6 * 10**8, 4 * 10**8 + 1]),
        ([10**9 - 1, 1], [10**9 - 5, 6]),
        ([10**9 - 1000, 1000, 0], [4 * 10**8, 4 * 10**8, 2 * 10**8 + 1000]),
        ([5 * 10**8, 4 * 10**8, 10**8], [6 * 10**8, 5 * 10**8, 5 * 10**8]),
        ([10**5, 10**9 - 10**5], [10**9 - 60_000, 10**9 - 40_000]),
        ([3, 10**9 - 3], [10**9 - 1, 10**9 - 2]),
        ([0, 0, 10**9], [10**9] * 3),
        ([10**9 - 7, 7], [10**9, 7]),
        ([10**9 - 7, 7], [10**9 - 2, 9]),
        ([10**9 - 2 * 10**6, 2 * 10**6, 0], [10**9, 10**6, 10**6]),
        ([10**6 - 1000, 1000] + [0] * 998, [1001] * 1000),
    ],
)
def test_roots(path, name, frequencies, per_reviewer):
    result = path.estimate(rc.Counts(frequencies, per_reviewer), name)
    n, t = sum(frequencies), len(frequencies)
    finds = per_reviewer if name == "mt-mle" else [mp.mpf(sum(per_reviewer)) / t] * t
    if result.remaining > 0:
        assert_root(lambda x: score(x, n, finds), result.remaining)
    else:
        assert score(0, n, finds) <= 0
    floor = level(result.remaining, n, finds) - FALL
    assert_root(lambda x: level(x, n, finds) - floor, result.upper)
    if result.lower > 0:
        assert_root(lambda x: level(x, n, finds) - floor, result.lower)
    else:
        assert level(0, n, finds) >= floor
    if max(finds) < n:
        q = [1 - n_j / (n + mp.mpf(result.remaining)) for n_j in finds]
        variance = result.total / (1 / mp.fprod(q) - mp.fsum(1 / q_j for q_j in q) + t - 1)
        assert result.standard_error**2 == pytest.approx(float(variance), rel=1e-8, abs=1e-9)


def test_profile_likelihood():
    counts, points = rc.Counts([25, 22, 13], [40, 30, 38]), [0, 0.5, 7, 100, 1e4, 1e12]
    top = level(rc.estimate(counts, "mt-mle").remaining, 60, [40, 30, 38])
    expected = [float(level(x, 60, [40, 30, 38]) - top) for x in points]
    np.testing.assert_allclose(rc.profile_likelihood(counts, points), expected, atol=1e-9)


def bounds_on_a_grid(groups, steps):
    """The extremes of the sum, over every way to share the fall among the groups in steps."""
    reaches = []
    for group in groups:
        alone = rc.estimate(group, "mt-mle")
        sides = (np.linspace(alone.remaining, end, 4000) for end in (alone.lower, alone.upper))
        falls = float(FALL) * np.linspace(0, 1, steps + 1)
        reaches.append([np.interp(falls, -rc.profile_likelihood(group, x), x) for x in sides])
    splits = np.array(
        [s for s in itertools.product(range(steps + 1), repeat=len(groups) - 1) if sum(s) <= steps]
    )
    shares = [*splits.T, steps - splits.sum(axis=1)]
    lower, upper = sum(
        np.array(reach)[:, share] for reach, share in zip(reaches, shares, strict=True)
    )
    return lower.min(), upper.max()


@settings(max_examples=150)
@given(st.lists(st.sampled_from([3, 5, 10, 40]), min_size=2, max_size=3), st.integers(0, 10**6))
def test_the_joint_bound_takes_the_best_split(sizes, seed):
    rng = np.random.default_rng(seed)
    groups = [np.vstack([[1, 1, 0], rng.random((size, 3)) < rng.random(3)]) for size in sizes]
    labels = np.repeat(range(len(sizes)), [len(group) for group in groups])
    result = rc.estimate(rc.Review(np.vstack(groups), groups=labels), "mt-mle", grouped=True)
    lower, upper = bounds_on_a_grid(groups, 2000 if len(sizes) == 2 else 120)
    assert upper * (1 - 1e-5) <= result.upper <= upper * 1.005
    assert lower * 0.98 - 0.02 <= result.lower <= lower + 1e-4 * (1 + lower)


@both_paths
def test_equal_groups_do_not_share_a_convex_tail(path):
    """The even split has equal scores, but it is the worst split here, not the best."""
    group = [[1, 1, 1]] * 4 + [[1, 0, 0]]
    review = rc.Review(group * 2, groups=[0] * 5 + [1] * 5)
    joint = path.estimate(review, "mt-mle", grouped=True)
    assert joint.upper == pytest.approx(path.estimate(group, "mt-mle").upper, rel=1e-8)


@both_paths
def test_groups_with_nothing_found_add_nothing(path):
    found = [[1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]]
    review = rc.Review([*found, [0, 0, 0]], groups=["a", "a", "a", "a", "b"])
    grouped, pooled = path.estimate(review, "mt-mle", grouped=True), path.estimate(found, "mt-mle")
    assert (grouped.lower, grouped.upper) == pytest.approx((pooled.lower, pooled.upper), rel=1e-8)


@pytest.mark.parametrize(
    ("histories", "copies", "upper"),
    [({"11": 4, "10": 2, "01": 2}, 3, 5.896105613), ({"11": 4, "10": 2, "01": 2}, 1, 5.39629119)],
)
def test_equal_groups_can_be_best_split_unevenly(histories, copies, upper):
    group = from_histories(histories)
    review = rc.Review(np.tile(group, (copies, 1)), groups=np.repeat(range(copies), len(group)))
    result = assert_paths_agree(review, rc.Method("mt-mle", grouped=True))
    assert result.upper == pytest.approx(upper, rel=1e-8)
