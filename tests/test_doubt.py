"""Unsettled pairs reach every bound and verdict, and reports say what would change the verdict."""

import io
import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from recapture import cli
from support import both_paths, from_histories


def sheet(shared=24, single=8, apart=0, same=0, review=None):
    """Of three reviewers. `apart` shared defects may each be two, and `same` pairs may be one."""
    rows = []
    for i in range(shared):
        finders = [(i + k) % 3 for k in range(2 if i < 16 else 3)]
        rows += [(f"S{i}", j, "", "part 2" * (i < apart and j == i % 3)) for j in finders]
    for i in range(single):
        rows.append((f"U{i}", i % 3, f"U{i - 1}" * (i % 2 and i < 2 * same), ""))
    lines = (
        f"{d}{review or ''},R{j},{s and s + (review or '')},{a},{review}" for d, j, s, a in rows
    )
    return "\n".join(["defect,reviewer,may be same as,may be apart,review", *lines, ""])


def review(**shape):
    return rc.read_all(io.StringIO(sheet(**shape)), ignore=["review"])[0].data


@both_paths
@pytest.mark.parametrize("method", ["bayes", "mt-mle", "mh-chao"])
def test_the_bounds_hold_however_the_pairs_turn_out(path, method):
    doubtful = review(apart=5, same=3)
    assert doubtful.unsettled == 8
    assert [each.frequencies.tolist() for each in doubtful.alternatives] == [
        [18, 11, 8],
        [2, 19, 8],
    ]
    result, best = path.estimate(doubtful, method), path.estimate(review(), method)
    assert result.remaining == best.remaining
    assert result.upper > best.upper
    assert result.interval(0.9).upper > best.interval(0.9).upper
    for other in (path.estimate(each, method) for each in doubtful.alternatives):
        assert result.lower <= other.lower <= other.upper <= result.upper
        assert other.found + other.upper <= result.found + result.upper + 1e-9


def test_a_verdict_must_hold_however_the_pairs_turn_out():
    def decide(effectiveness=0.5, **shape):
        return rc.decide(review(**shape), effectiveness)

    assert (decide().verdict, decide(same=3).verdict, decide(apart=1).verdict) == ("pass",) * 3
    assert decide(apart=1).probability < decide().probability
    assert decide(apart=12).verdict == "undecided"
    assert decide(0.6, single=60).verdict == "reinspect"
    assert decide(0.6, single=60, same=25).verdict == "undecided"
    cost = rc.decide(review(), reinspection_cost=1, escape_cost=1).expected_saving + 0.1
    by_cost = rc.decide(review(apart=12), reinspection_cost=cost, escape_cost=1)
    assert (by_cost.verdict, "unsettled pairs" in by_cost.reason) == ("undecided", True)
    assert rc.forecast(review(apart=12)).upper > rc.forecast(review()).upper


def test_doubt_survives_lists_rounds_groups_and_pooling():
    doubtful, plain = review(apart=12), review()
    uppers = [rc.estimate(each).upper for each in (plain, doubtful)]
    assert rc.estimate([plain, doubtful]).upper.tolist() == uppers
    assert rc.decide([plain, doubtful], 0.5).verdict.tolist() == ["pass", "undecided"]
    assert rc.report_together([plain, doubtful]).whole.data.unsettled == 12
    rounds = [rc.Rounds([each, [[1, 1, 0]]]) for each in (plain, doubtful)]
    assert rc.estimate(rounds[1]).upper > rc.estimate(rounds[0]).upper
    typed = rc.read_all(io.StringIO(sheet(apart=12, review="a").replace(",review\n", ",type\n")))
    assert rc.report(typed[0], by_group=True).groups["a"].upper == uppers[1]


def test_the_gate_and_the_report_allow_for_doubt(tmp_path, capsys):
    (file := tmp_path / "s.csv").write_text(sheet(apart=12, review="a"))
    command = ["estimate", str(file), "--effectiveness", "0.5", "--gate"]
    assert cli.main(command) == 3
    text = capsys.readouterr().out
    assert "12 pairs, which the bound and the verdict allow for" in text
    assert "Settle the unsettled pairs" in text
    cli.main([*command, "--json"])
    ends = json.loads(capsys.readouterr().out)["unsettled"]
    assert [(end["pairs"], end["found"]) for end in ends] == [("apart", 44), ("merged", 32)]


@settings(max_examples=40)
@given(
    st.lists(st.integers(0, 12), min_size=3, max_size=5),
    st.integers(0, 40),
    st.sampled_from([{}, {"effectiveness": 0.6}, {"max_remaining": 9}]),
)
def test_the_tipping_point_is_the_fewest_mistakes_that_change_the_verdict(rest, singles, target):
    frequencies = np.array([singles, *rest])
    verdict = rc.decide(rc.Counts(frequencies), **target).verdict
    expected = [singles]
    for step in [-2, 1], [-1]:
        change = np.pad(step, (0, len(frequencies) - len(step)))
        after = [
            (k, rc.decide(rc.Counts(frequencies + k * change), **target).verdict)
            for k in range(1, singles // -step[0] + 1)
        ]
        expected += next((each for each in after if each[1] != verdict), (None, None))
    assert list(rc.report(rc.Counts(frequencies), **target).tipping) == expected


def test_taking_that_many_rows_out_of_the_table_changes_the_verdict():
    shared = from_histories({"1100": 5, "0011": 5, "0110": 4, "1011": 6, "1111": 4})
    singles = np.eye(4, dtype=int)[np.arange(16) % 4]
    report = rc.report(np.vstack([shared, singles]))
    count = report.tipping.false_alarms
    verdicts = [rc.decide(np.vstack([shared, singles[k:]])).verdict for k in (count - 1, count)]
    assert verdicts == ["undecided", "pass"]
    assert f"{count} false alarms (to pass) among the 16 single finds" in repr(report)
    assert report.to_dict()["tipping"]["false_alarms"] == count


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (rc.Review(np.zeros((0, 2))), {}),
        ([[1], [1]], {}),
        (rc.Counts([10**8, 10**8, 10**7]), {}),
        (rc.Rounds([[[1, 0], [1, 1]], [[0, 1]]]), {"reinspection_cost": 1, "escape_cost": 1}),
        (rc.Review([[1, 0], [1, 1]], seen=[[1, 0], [1, 1]]), {}),
        (rc.Review([[1, 0], [1, 1]], groups=["a", "b"]), {"max_remaining": {"a": 0}}),
    ],
)
def test_every_report_says_what_would_change_it(data, options):
    assert "single find" in repr(rc.report(data, **options)).split("What would change it")[1][:150]


def test_the_sheets_of_two_rounds_may_use_the_same_names():
    rounds = rc.Rounds([review(apart=2), review(shared=3, single=4, same=1)])
    assert (rounds.found, [each.found for each in rounds.alternatives]) == (39, [41, 38])


@pytest.mark.parametrize("words", [12, 150])
def test_the_same_words_about_different_files_are_asked_about(words):
    text = " ".join(f"word{i}x" for i in range(words))
    findings = [
        {"reviewer": "A", "text": text, "location": "db/users.py:40"},
        {"reviewer": "B", "text": f"{text}.", "location": "db/orders.py:12"},
        {"reviewer": "B", "text": "The lock is not released on error", "location": "lock.py:9"},
    ]
    assert rc.collate(findings).unsettled == 1
    result = rc.collate(findings, ask=lambda a, b: False)
    assert (result.questions, len(set(result.defects))) == (1, 3)
