"""The cross-check passes on the real paths, and fails when one is made wrong."""

from pathlib import Path

import pytest

import recapture as rc
from recapture.cli import main
from recapture.reference import estimation, stream
from recapture.reference.tallies import Point

EXAMPLES = Path(__file__).parent.parent / "examples"
MATRIX = [[1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1], [1, 0, 0]]


def spoil(monkeypatch, change):
    right = estimation.POINTS["mh-chao"]
    monkeypatch.setitem(estimation.POINTS, "mh-chao", lambda *given: change(right(*given)))


@pytest.mark.parametrize(
    "data",
    [
        MATRIX,
        [MATRIX, [[0] * 3] * 5],
        rc.Counts([3, 0]),
        rc.Review(MATRIX, groups=[1, 2, 2, 1, 1]),
        rc.Scenario((9, 5), ([0.4] * 3, [0.7] * 3)),
    ],
)
def test_the_paths_agree(data):
    check = rc.crosscheck(data, replicates=3, rng=1)
    assert check.agree
    assert {comparison.subject for comparison in check.comparisons} >= set(rc.METHODS)


def test_a_small_error_is_found_and_named(monkeypatch):
    spoil(monkeypatch, lambda point: Point(point.remaining, point.variance * 1.000001))
    check = rc.crosscheck(MATRIX)
    assert not check.agree
    assert check.largest.subject.startswith("mh-chao")
    assert 1e-7 < check.largest.disagreement < 1e-6


def test_another_status_is_a_disagreement(monkeypatch):
    spoil(monkeypatch, lambda point: point._replace(status="below-found"))
    assert rc.crosscheck(MATRIX).largest[1:] == ("status", "ok", "below-found", float("inf"))


def test_another_stream_is_a_disagreement(monkeypatch):
    monkeypatch.setattr(stream, "split_mix", lambda x: x & stream.WORD)
    assert not rc.crosscheck(rc.Scenario(20, [0.5] * 3), "mh-chao", rng=1).agree


def test_the_command(monkeypatch, capsys):
    review = str(EXAMPLES / "review.csv")
    assert main(["crosscheck", review]) == 0
    assert main(["crosscheck", str(EXAMPLES / "every-scenario.toml"), "--replicates", "2"]) == 0
    assert capsys.readouterr().out.count("The paths agree") > 2
    spoil(monkeypatch, lambda point: Point(point.remaining + 1, point.variance))
    assert main(["crosscheck", review]) == 1
    assert "DISAGREE" in capsys.readouterr().out
