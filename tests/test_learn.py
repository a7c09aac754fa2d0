"""`learn`, `backtest` and `recapture learn`."""

import csv
import math

import numpy as np
import pytest

import recapture as rc
import simulated_figures as simulated
from recapture import cli

TEAM = rc.Prior(detection=0.55, detection_sd=0.4, difficulty_sd=1, blind_share=0.3)


def history(count, team=TEAM, seed=1):
    return simulated.team_reviews(team, count, np.random.default_rng(seed))


def test_a_long_history_recovers_the_team():
    prior = rc.learn(history(400), surfaced=1)
    assert prior.detection == pytest.approx(TEAM.detection, abs=0.05)
    assert prior.blind_share == pytest.approx(TEAM.blind_share, abs=0.06)
    assert prior.difficulty_sd == pytest.approx(TEAM.difficulty_sd, abs=0.3)
    assert prior.defects == pytest.approx(25, rel=0.1)
    assert (prior.name, prior.learned_from) == ("learned", 400)


def test_misses_that_never_surface_are_allowed_for():
    rng, whole = np.random.default_rng(2), history(200)
    half = [m[m.any(axis=1) | (rng.random(len(m)) < 0.5)] for m in whole]
    truth, told, misled = (
        rc.learn(reviews, surfaced=share) for reviews, share in ((whole, 1), (half, 0.5), (half, 1))
    )
    assert told.blind_share == pytest.approx(truth.blind_share, abs=0.05)
    assert told.defects == pytest.approx(truth.defects, rel=0.05)
    assert misled.blind_share < 0.7 * told.blind_share


@pytest.mark.parametrize(("count", "surfaced"), [(3, 1), (10, 0.5), (100, 1)])
def test_both_bounds_hold_on_new_reviews(count, surfaced):
    rng, places = np.random.default_rng(1), []
    for team in [*simulated.TEAMS.values()] * (2 if count > 10 else 8):
        past = simulated.team_reviews(team, count, rng)
        past = [m[m.any(axis=1) | (rng.random(len(m)) < surfaced)] for m in past]
        prior = rc.learn(past, surfaced=surfaced)
        new = simulated.team_reviews(team, 40, rng)
        places += [simulated.place_of_truth(matrix, prior, rng) for matrix in new]
    assert np.mean(np.less(places, 0.05)) < 0.1
    assert np.mean(np.greater(places, 0.95)) < 0.1


def test_three_flawless_reviews_do_not_make_it_sure():
    flawless = np.random.default_rng(1).random((200, 30, 4)) < 0.8
    flawless[..., 0] |= ~flawless.any(axis=2)
    short, long = (rc.learn(flawless[:count], surfaced=1) for count in (3, 200))
    review = [[1, 1, 0, 0], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 0]] * 7
    assert rc.estimate(review, prior=short).upper > 2 * rc.estimate(review, prior=long).upper


def test_an_empty_review_gets_an_answer():
    rng = np.random.default_rng(1)
    small = [rng.random((size, 3)) < 0.6 for size in rng.poisson(2, 80)]
    prior = rc.learn(small, surfaced=1)
    for clean in np.zeros((0, 3)), rc.Review(np.zeros((0, 3))), np.ones((2, 1)):
        assert rc.estimate(clean, prior=prior).status == "ok"
    assert rc.decide(np.zeros((0, 3)), max_remaining=1, prior=prior).verdict == "pass"


def test_the_paths_and_any_number_of_workers_agree():
    past = history(3)
    ours = rc.learn(past, surfaced=0.7)
    assert rc.reference.learn(past, surfaced=0.7).to_dict() == pytest.approx(ours.to_dict(), 1e-6)
    assert rc.learn(history(150), surfaced=1, workers=2) == rc.learn(history(150), surfaced=1)


def test_rounds_and_partly_read_reviews_are_history_too():
    first, second, third = history(3)
    seen = third | (np.random.default_rng(1).random(third.shape) < 0.6)
    past = [rc.Rounds([first, second]), rc.Review(third, seen=seen), np.zeros((0, 2))]
    assert rc.learn(past, surfaced=1).learned_from == 3
    assert all(map(math.isfinite, rc.backtest(past, surfaced=1)["bound"][::2]))


@pytest.mark.parametrize("count", [5, 40])
def test_a_backtest_hides_each_review_from_its_own_prediction(count):
    past = history(count)
    others = rc.learn(past[1:], surfaced=1)
    worse = [np.pad(past[0], ((0, 15), (0, 0))), *past[1:]]
    for reviews in past, worse:
        learned, default, *_ = rc.backtest(reviews, surfaced=1).rows()
        assert learned["actual"] == np.sum(~reviews[0].any(axis=1))
        assert learned["bound"] == pytest.approx(rc.estimate(past[0], prior=others).upper, rel=0.1)
        assert default["bound"] == rc.estimate(past[0]).upper


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rc.learn([], surfaced=1), ValueError, "history is empty"),
        (lambda: rc.learn([np.zeros((3, 2))], surfaced=1), ValueError, "found anything"),
        (lambda: rc.learn(history(2)), TypeError, "surfaced"),
        (lambda: rc.learn(history(2), surfaced=50), ValueError, "surfaced is 50"),
        (lambda: rc.learn([rc.Counts([3, 1])], surfaced=1), TypeError, "only tallies"),
        (lambda: rc.learn({"a": [[2, 1]]}, surfaced=1), ValueError, "'a'"),
        (lambda: rc.backtest(history(1), surfaced=1), ValueError, "two or more"),
    ],
)
def test_invalid_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, matrix in enumerate(history(6)):
        with open(f"pr{number}.csv", "w", newline="") as file:
            header = [f"R{j + 1}" for j in range(matrix.shape[1])]
            csv.writer(file).writerows([header, *matrix.astype(int)])
    return [f"pr{number}.csv" for number in range(6)]


def test_the_command_saves_the_prior_and_shows_the_backtest(files, capsys):
    assert cli.main(["learn", *files, "--surfaced", "0.8", "-o", "team.json"]) == 0
    assert rc.Prior.load("team.json") == rc.learn(history(6), surfaced=0.8)
    learned, default, *_ = rc.backtest(history(6), surfaced=0.8).rows()
    expected = f"pr0 {learned['found']} {learned['actual']} {learned['predicted']:.1f}"
    expected += f" {learned['bound']:.0f} {learned['verdict']} {default['predicted']:.1f}"
    assert expected in " ".join(capsys.readouterr().out.split())
    assert cli.main(["estimate", files[0], "--prior", "team.json"]) == 0
    assert "learned: from 6 past reviews" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--surfaced"),
        (["--surfaced", "1", "-o", "pr0.csv"], "pr0.csv"),
        (["./pr1.csv", "--surfaced", "1"], "given twice"),
    ],
)
def test_the_command_refuses(files, capsys, flags, message):
    assert cli.main(["learn", *files, *flags]) == 2
    assert message in capsys.readouterr().err
    assert rc.read("pr0.csv").found
