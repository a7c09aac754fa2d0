"""`plan`, and the next step of an undecided report."""

from pathlib import Path

import numpy as np
import pytest

import recapture as rc
import simulated_figures as simulated
from bayes_oracle import draw_matrix

REVIEW = rc.read(Path(__file__).parent.parent / "examples" / "review.csv")
PEOPLE = rc.Prior.named("inspection")


def test_a_plan_starts_from_the_verdict_and_follows_the_forecast():
    table = rc.plan(REVIEW)
    assert table["extra_reviewers"] == list(range(11))
    assert table["reviewers"] == list(range(4, 15))
    assert table["new_defects"] == [rc.forecast(REVIEW, k).expected for k in range(11)]
    assert table["pass_probability"][0] == 0 < table["pass_probability"][2]
    assert rc.plan(REVIEW, 0.5, extra_reviewers=0)["pass_probability"] == [1]
    assert table.rows() == rc.plan(REVIEW).rows()


def test_the_chance_of_passing_is_that_of_really_adding_reviewers():
    matrices = simulated.team_reviews(PEOPLE, 500, np.random.default_rng(1), reviewers=8)
    matrices = [matrix for matrix in matrices if matrix[:, :3].any()]
    planned = [rc.plan(m[:, :3], prior=PEOPLE, extra_reviewers=5) for m in matrices]
    passed = [rc.decide(matrix, prior=PEOPLE).verdict == "pass" for matrix in matrices]
    chance = np.mean([table["pass_probability"] for table in planned])
    assert chance == pytest.approx(np.mean(passed), abs=0.1)


def test_a_plan_from_a_prior():
    rng = np.random.default_rng(1)
    matrices = np.array([draw_matrix(PEOPLE, 40, 7, rng) for _ in range(1000)])
    for row in rc.plan(PEOPLE, defects=40, extra_reviewers=[4, 7]):
        panels = matrices[..., : row["reviewers"]]
        passed = rc.decide(panels, prior=PEOPLE).verdict == "pass"
        assert row["pass_probability"] == pytest.approx(passed.mean(), abs=0.06)
        assert row["new_defects"] == pytest.approx(panels.any(axis=2).sum(axis=1).mean(), rel=0.05)


def test_a_plan_from_a_scenario_takes_its_reviewers_in_turn():
    [row] = rc.plan(rc.Scenario(50, [0.2, 0.4]), extra_reviewers=5)
    batch = rc.simulate(rc.Scenario(50, [0.2, 0.4, 0.2, 0.4, 0.2]), 2000, rng=2)
    passed = rc.decide(batch).verdict == "pass"
    assert row["pass_probability"] == pytest.approx(passed.mean(), abs=0.06)


@pytest.mark.parametrize(
    "data",
    [
        rc.Counts([6 * 10**8, 3 * 10**8]),
        rc.Counts([1, 0]),
        rc.Rounds([REVIEW, [[1, 0], [1, 1]]]),
        rc.Review(REVIEW.matrix, seen=REVIEW.matrix | (np.arange(32) % 3 > 0)[:, None]),
        rc.Review(np.pad(REVIEW.matrix, ((0, 30), (0, 1)))),
    ],
    ids=repr,
)
def test_every_kind_of_review_has_a_plan(data):
    for row in rc.plan(data, extra_reviewers=[1, 8]):
        assert row["new_defects"] > 0
        assert 0 <= row["pass_probability"] + row["reinspect_probability"] <= 1


def test_an_undecided_report_ends_with_the_cheapest_step():
    report = rc.report(REVIEW)
    extra = report.next_step["extra_reviewers"]
    assert str(report).splitlines()[-1].startswith(f"Next step  Add {extra} reviewers")
    short, enough = rc.plan(REVIEW, extra_reviewers=[extra - 1, extra])
    settled = [row["pass_probability"] + row["reinspect_probability"] for row in (short, enough)]
    assert settled[0] < 0.5 < settled[1]
    assert "Next step" not in str(rc.report(REVIEW, effectiveness=0.4))
    assert "second reviewer" in str(rc.report([[1], [1]])).splitlines()[-1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rc.plan(prior="llm"), "defects is None"),
        (lambda: rc.plan(REVIEW, defects=5), "leave it out"),
        (lambda: rc.plan(REVIEW, extra_reviewers=-1), "extra_reviewers is -1"),
        (lambda: rc.plan(np.zeros((3, 2))), "plan from a prior"),
        (lambda: rc.plan(np.ones((2, 3, 2))), "give one review"),
    ],
)
def test_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
