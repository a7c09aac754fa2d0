"""Learning and planning, on simulated histories."""

import numpy as np
import pytest

import recapture as rc
from simulated_figures import TEAMS, team_reviews


def history(count):
    return team_reviews(TEAMS["Keen"], count, np.random.default_rng(1))


def test_learning_takes_linear_time(race, benchmark):
    many = history(10_000)
    speed, long, prior = race(
        lambda: rc.learn(many, surfaced=1),
        lambda: rc.learn(many[:1000], surfaced=1),
        work=10,
        rounds=2,
        warm_up=False,
    )
    benchmark.extra_info["seconds_for_1000"] = seconds = benchmark.stats["min"] * speed / 10
    assert long.detection == pytest.approx(prior.detection, rel=0.03)
    assert speed >= 0.8
    assert seconds < 10


def test_learning_beside_the_reference(race):
    past = history(10)
    speed, ours, theirs = race(
        lambda: rc.learn(past, surfaced=1), lambda: rc.reference.learn(past, surfaced=1), rounds=2
    )
    assert ours.to_dict() == pytest.approx(theirs.to_dict(), rel=1e-6)
    assert speed >= 12


def test_a_plan_beside_a_loop_over_its_futures(race):
    model = rc.Scenario(60, [0.3] * 5)

    def loop():
        batch = rc.simulate(model, 1000, rng=1)
        return np.mean([rc.decide(batch[i]).verdict == "pass" for i in range(len(batch))])

    speed, table, share = race(lambda: rc.plan(model, extra_reviewers=5), loop)
    assert table["pass_probability"] == [share]
    assert speed >= 5
