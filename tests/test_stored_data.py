"""Files that users have kept must still open. These were written once, and are never remade.

Each checkpoint and result is that of the study beside it.
"""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import recapture as rc
from recapture._simulation import tasks

STORED = Path(__file__).parent / "data" / "stored"
STUDY = rc.Study.load(STORED / "study-1.toml")


def assert_close(ours, theirs):
    for row, expected in zip(ours, theirs, strict=True):
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)


@pytest.fixture(params=[1, 2])
def checkpoint(request, tmp_path):
    return shutil.copyfile(STORED / f"checkpoint-{request.param}.sqlite", tmp_path / "checkpoint")


def test_a_result_of_format_1_opens():
    table = rc.Table.load(STORED / "result-1.json")
    assert (len(table), table.seed, table.study["replicates"]) == (9, 11, 60)
    assert table["reviewers"] == [2, 2, 2, 3, 3, 3, None, None, None]
    assert table["failure_too_many_reviewers"][4] == 1


def test_a_checkpoint_gives_its_result_with_no_more_work(checkpoint):
    shares = []
    table = STUDY.run(checkpoint=checkpoint, progress=shares.append)
    assert shares == [1]
    assert_close(table, rc.Table.load(STORED / "result-1.json"))


def test_a_checkpoint_extends_along_the_same_random_stream(checkpoint):
    longer = replace(STUDY, replicates=100)
    assert_close(longer.run(checkpoint=checkpoint), longer.run())


def test_a_checkpoint_of_format_1_that_is_partly_extended_holds_both_formats(tmp_path, monkeypatch):
    path = shutil.copyfile(STORED / "checkpoint-1-bayes.sqlite", tmp_path / "checkpoint")
    study = replace(rc.Study.load(STORED / "study-1-bayes.toml"), replicates=100)
    monkeypatch.setattr(tasks, "_MOST_PIECES", 1)
    monkeypatch.setattr(tasks, "_FIRST_COST", 1e9)
    monkeypatch.setattr(tasks, "run_task", first_call_only(tasks.run_task))
    with pytest.warns(UserWarning, match="recomputed"), pytest.raises(KeyboardInterrupt):
        study.run(checkpoint=path)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        rows = database.execute("SELECT summaries FROM progress").fetchall()
    assert [blob[0] for (blob,) in rows] == [2, 0x78]
    monkeypatch.undo()
    with pytest.warns(UserWarning, match="recomputed"):
        assert_close(study.run(checkpoint=path), study.run())


def first_call_only(function):
    calls = []

    def call(*arguments):
        if calls:
            raise KeyboardInterrupt
        calls.append(arguments)
        return function(*arguments)

    return call


@pytest.mark.parametrize("replicates", [60, 100])
def test_rows_of_a_method_whose_answers_changed_are_recomputed(replicates, tmp_path):
    path = shutil.copyfile(STORED / "checkpoint-1-bayes.sqlite", tmp_path / "checkpoint")
    study = replace(rc.Study.load(STORED / "study-1-bayes.toml"), replicates=replicates)
    with pytest.warns(UserWarning, match="bayes.* recomputed from the seed"):
        table = study.run(checkpoint=path)
    assert_close(table, study.run())
    assert "recomputed" in table.notes[0]
    old = rc.Table.load(STORED / "result-1-bayes.json")
    assert table["bias"][1] != old["bias"][1]
    assert not study.run(checkpoint=path).notes


def test_a_prior_of_format_1_opens():
    prior = rc.Prior.load(STORED / "prior-1.json")
    assert (prior.learned_from, round(prior.defects), round(prior.doubt, 3)) == (8, 20, 0.104)
