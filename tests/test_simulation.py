"""Simulated counts against their exact distributions. The seeds are fixed, so none can flake."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import recapture as rc
from recapture.reference.tallies import count

P = np.array([0.15, 0.5, 0.83])
HISTORIES = np.array(list(itertools.product([0, 1], repeat=3)))


def assert_follows(values, distribution):
    """A chi-square test over classes of about equal probability."""
    edges = np.unique(distribution.ppf(np.linspace(0.005, 0.995, 40)))
    edges = edges[distribution.cdf(edges) < 1]
    observed = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    expected = np.diff([0, *distribution.cdf(edges), 1]) * len(values)
    assert stats.chisquare(observed, expected).pvalue > 1e-4


def independent(p):
    """The chance of each history, given each reviewer's probability along the last axis."""
    p = np.asarray(p)[..., None, :]
    return np.where(HISTORIES, p, 1 - p).prod(axis=-1)


def over(distribution, chances):
    nodes, weights = special.roots_legendre(400)
    return weights / 2 @ independent(chances(distribution.ppf((nodes[:, None] + 1) / 2)))


def copying(rate):
    chances = independent(P)
    for history, i in zip(HISTORIES, range(8), strict=True):
        own = np.where(history, P, 1 - P)
        chances[i] = own[0] * np.prod(rate * (history[1:] == history[:-1]) + (1 - rate) * own[1:])
    return chances


KINDS = {
    "m0": (rc.Scenario.m0(70, 3, 0.3), independent([0.3] * 3)),
    "mt": (rc.Scenario.mt(70, P), independent(P)),
    "mh beta": (
        rc.Scenario.mh(70, 3, rc.Beta(0.7, 2)),
        over(stats.beta(0.7, 2), lambda h: h * np.ones(3)),
    ),
    "mh logit-normal": (
        rc.Scenario.mh(70, 3, rc.LogitNormal(1.3), 0.2),
        over(stats.norm(special.logit(0.2), 1.3), lambda d: special.expit(d * np.ones(3))),
    ),
    "mth product": (rc.Scenario.mth(70, P, rc.Beta(2, 1)), over(stats.beta(2, 1), lambda h: h * P)),
    "mth logit": (
        rc.Scenario.mth(70, P, rc.LogitNormal(2)),
        over(stats.norm(0, 2), lambda d: special.expit(special.logit(P) + d)),
    ),
    "dependent": (rc.Scenario(70, P, dependence=0.4), copying(0.4)),
    "undetectable": (
        rc.Scenario(70, P, undetectable=0.25),
        0.75 * independent(P) + [0.25, *[0] * 7],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_histories(kind):
    scenario, chances = KINDS[kind]
    batch = rc.simulate(scenario, 20_000, rng=1)
    histories = np.bincount((batch.matrices() @ [4, 2, 1]).ravel())
    assert stats.chisquare(histories, chances / chances.sum() * histories.sum()).pvalue > 1e-4
    assert_follows(batch.missed, stats.binom(70, chances[0]))


def test_a_probability_for_each_cell():
    chances = np.random.default_rng(0).random((70, 3))
    chances[0] = 0, 1, 0.5
    cells = rc.simulate(rc.Scenario.from_matrix(chances), 20_000, rng=1).matrices()
    assert cells[:, 0, :2].mean(axis=0).tolist() == [0, 1]
    for defect in 1, 63, 64, 69:
        histories = np.bincount(cells[:, defect] @ [4, 2, 1], minlength=8)
        assert stats.chisquare(histories, independent(chances[defect]) * 20_000).pvalue > 1e-4


@pytest.mark.parametrize("defects", [1, 63, 64, 65, 1000, 5000, 10**6, 10**9])
@pytest.mark.parametrize("random_count", [False, True])
def test_tallies(defects, random_count):
    batch = rc.simulate(rc.Scenario(defects, P, random_count=random_count), 40_000, rng=2)

    def number_with(chance):
        return stats.poisson(defects * chance) if random_count else stats.binom(defects, chance)

    by_finders = np.bincount(HISTORIES.sum(axis=1), independent(P))
    assert_follows(batch.missed, number_with(by_finders[0]))
    for j in range(3):
        assert_follows(batch.frequencies[:, j], number_with(by_finders[j + 1]))
        assert_follows(batch.per_reviewer[:, j], number_with(P[j]))
        assert_follows(batch.alone[:, j], number_with(independent(P)[4 >> j]))
    if random_count:
        assert_follows(batch.total, stats.poisson(defects))
    assert abs(np.corrcoef(batch.missed[1:], batch.missed[:-1])[0, 1]) < 0.02


@pytest.mark.parametrize(
    ("defects", "p"), [(10**9, 1e-9), (10**9, 1 - 3e-9), (4000, 1e-3), (4000, 0.2503)]
)
def test_probabilities_are_not_rounded(defects, p):
    batch = rc.simulate(rc.Scenario(defects, [p, 0, 1]), 100_000, rng=3)
    assert_follows(batch.per_reviewer[:, 0], stats.binom(defects, p))
    assert (batch.per_reviewer[:, 1:] == [0, defects]).all()


def test_large_types_can_be_undetectable():
    batch = rc.simulate(rc.Scenario(10**6, P, undetectable=0.1), 20_000, rng=3)
    assert_follows(batch.missed, stats.binom(10**6, 0.1 + 0.9 * np.prod(1 - P)))


def test_false_alarms_are_lone_finds_that_are_no_defect():
    batch = rc.simulate(rc.Scenario((30, 10), ([1] * 3, [1] * 3), false_alarms=2.5), 40_000, rng=4)
    assert_follows(batch.alone[:, 1], stats.poisson(2.5))
    assert_follows(batch.found - 40, stats.poisson(7.5))
    assert (batch.missed == 0).all()
    assert (batch.total == 40).all()


def test_types_are_drawn_apart_and_pooled():
    batch = rc.simulate(rc.Scenario((75, 0, 25), ([0.4] * 5, [0.5] * 5, [0.9] * 5)), 20_000, rng=5)
    assert_follows(batch.groups.per_reviewer[:, 0, 0], stats.binom(75, 0.4))
    assert_follows(batch.groups.per_reviewer[:, 2, 4], stats.binom(25, 0.9))
    np.testing.assert_equal(batch.groups.frequencies.sum(axis=1), batch.frequencies)
    assert not batch.groups.found[:, 1].any()


def test_matrices_have_the_batch_s_tallies():
    scenario = rc.Scenario((70, 9), (P, P[::-1]), random_count=True, false_alarms=1.5)
    batch = rc.simulate(scenario, 40, rng=6)
    for i, matrix in enumerate(batch.matrices()):
        for name, values in vars(count(matrix)).items():
            if isinstance(values, list) and name != "distinct":
                assert getattr(batch, name)[i].tolist() == values


def test_a_direct_draw_has_the_standard_error_of_the_trials():
    errors = [
        rc.estimate(rc.simulate(scenario, 4000, rng=7), "mth-chao").standard_error.mean()
        for every_trial in (False, True)
        for scenario in [rc.Scenario((5000, 5000), (P, P / 4), every_trial=every_trial)]
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.003)
    with pytest.raises(ValueError, match="every_trial=True"):
        rc.simulate(rc.Scenario(5000, P), 1).matrices()


def test_workers_and_replay_change_nothing():
    scenario = KINDS["mth logit"][0]
    batch = rc.simulate(scenario, 30_001, rng=8)
    np.testing.assert_equal(
        rc.simulate(scenario, 30_001, rng=8, workers=3).frequencies, batch.frequencies
    )
    replayed = rc.simulate(scenario, 1, rng=batch.seed, start=12_345)
    np.testing.assert_equal(replayed.per_reviewer[0], batch[12_345].per_reviewer)
    np.testing.assert_equal(batch[100:200].missed, batch.missed[100:200])


def test_the_seed_is_recorded():
    scenario = rc.Scenario(50, P)
    for rng in None, np.random.default_rng(1):
        first, second = (rc.simulate(scenario, 20, rng=rng) for _ in range(2))
        assert (first.frequencies != second.frequencies).any()
        np.testing.assert_equal(rc.simulate(scenario, 20, rng=first.seed).missed, first.missed)


def test_a_grid_crosses_its_axes():
    scenarios = rc.grid(
        rc.Scenario.mt, defects=range(10, 30, 10), probabilities=[(0.1, 0.2), (0.3,) * 3]
    )
    assert [(s.defects, s.reviewers) for s in scenarios] == [
        ((10,), 2),
        ((10,), 3),
        ((20,), 2),
        ((20,), 3),
    ]
    assert rc.sweep(scenarios, "mh-chao", 5, rng=1)["defects"] == [10, 10, 20, 20]
