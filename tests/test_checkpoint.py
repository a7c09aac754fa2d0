"""A run resumes to the same table, and a file that is not its own is left alone."""

import errno
import random
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import recapture as rc
import sweeping
from recapture._simulation import checkpoint as _checkpoint
from sweeping import (  # noqa: F401
    METHODS,
    REPLICATES,
    SCENARIOS,
    interrupt_at,
    saved,
    short_tasks,
    sweep,
)

FINISHED = dict.fromkeys(range(len(SCENARIOS)), REPLICATES)


@pytest.fixture(scope="module")
def expected():
    return sweep()


@pytest.fixture
def path(tmp_path):
    return tmp_path / ("run #1%20.ckpt" if sys.platform == "win32" else "run #1?.ckpt")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_refused(path, message, **study):
    before = contents(path.parent)
    with pytest.raises(ValueError, match=message):
        sweep(checkpoint=path, **study)
    assert contents(path.parent) == before


@pytest.mark.usefixtures("short_tasks")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_interrupted_again_and_again_resumes(expected, path, workers):
    for share in 0.1, 0.3, 0.7:
        with pytest.raises(KeyboardInterrupt):
            sweep(checkpoint=path, workers=workers, progress=interrupt_at(share))
    shares = []
    assert sweep(checkpoint=path, workers=workers, progress=shares.append) == expected
    assert 0.7 <= shares[0] < 1
    assert saved(path) == FINISHED
    assert list(contents(path.parent)) == [path.name]


def test_a_finished_run_is_read_back_with_its_seed_and_new_labels(path):
    table = sweep(checkpoint=path, rng=None)
    before, shares = path.read_bytes(), []
    assert sweep(checkpoint=path, rng=None, progress=shares.append) == table
    assert (shares, path.read_bytes()) == ([1], before)
    renamed = [replace(scenario, name="new") for scenario in SCENARIOS]
    again = sweep(
        renamed, [rc.Method("mt-mle", name="new"), *METHODS[1:]], checkpoint=path, rng=None
    )
    assert (again.seed, again["coverage"]) == (table.seed, table["coverage"])


def test_more_replicates_extend_the_run_and_fewer_are_refused(expected, path):
    sweep(replicates=1000, checkpoint=path)
    shares = []
    assert sweep(checkpoint=path, progress=shares.append) == expected
    assert shares[0] == 1000 / REPLICATES
    assert_refused(path, "already holds 3,001", replicates=1000)


KILLED = """
import psutil, sqlite3, sys
import sweeping
from recapture._simulation import checkpoint as _checkpoint, tasks as _tasks

_checkpoint.SECONDS_BETWEEN_SAVES, _tasks._MOST_COST_A_SECOND = 0, 50_000


class Doomed(sqlite3.Connection):
    def executemany(self, statement, rows):
        self.execute("PRAGMA cache_size = 1")  # So that part of the save reaches the file.
        super().executemany(statement, rows := list(rows))
        if rows[0][0] == 1:
            super().executemany(statement, [(0, 1, bytes(10**5), b"")])
            psutil.Process().kill()


connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Doomed)
sweeping.sweep(checkpoint=sys.argv[1], workers=2)
"""


@pytest.mark.parametrize("deleted", [False, True])
def test_a_run_killed_in_the_middle_of_a_save_resumes(expected, path, deleted):
    with sweeping.python("-c", KILLED, path) as child:
        assert child.wait(60) not in (0, 1)
    assert len(contents(path.parent)) == 2  # With its journal.
    if deleted:  # The journal that is left must not leak into another study.
        path.unlink()
        with pytest.raises(KeyboardInterrupt):
            sweep(rng=8, checkpoint=path, progress=interrupt_at(0))
        assert saved(path) == {}
    else:
        assert saved(path) == {0: REPLICATES}
        assert sweep(checkpoint=path) == expected
        assert saved(path) == FINISHED


def test_an_estimators_error_keeps_the_progress_for_its_repaired_self(expected, path):
    broken = rc.Method(sweeping.fails_on_four_reviewers, name="singletons")
    with pytest.raises(rc.EstimatorError, match="scenario 'mixed'"):
        sweep(methods=[METHODS[0], broken, METHODS[2]], checkpoint=path)
    assert saved(path)[0] > 0
    assert sweep(checkpoint=path) == expected


@pytest.mark.usefixtures("short_tasks")
@pytest.mark.parametrize("room", [0, 3000, 56_000, 100_000])
def test_a_disk_that_fills_keeps_the_last_save(expected, path, room):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="ckpt") as caught:
            sweep(checkpoint=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == str(path)
    assert bool(saved(path)) >= (room == 100_000)
    assert sweep(checkpoint=path) == expected
    assert list(contents(path.parent)) == [path.name]


@pytest.mark.usefixtures("short_tasks")
def test_a_full_disk_is_called_that(expected, path, monkeypatch):
    def cramped(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 5")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        with pytest.raises(OSError, match="disk is full") as caught:
            sweep(checkpoint=path)
    assert caught.value.errno == errno.ENOSPC
    assert saved(path)[0] > 0
    assert sweep(checkpoint=path) == expected


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"rng": 8}, "seed"),
        ({"scenarios": SCENARIOS[:2]}, "scenarios"),
        ({"scenarios": SCENARIOS[::-1]}, "scenarios"),
        ({"scenarios": [*SCENARIOS[:2], replace(SCENARIOS[2], dependence=0.1)]}, "scenarios"),
        ({"methods": METHODS[:2]}, "methods"),
        ({"methods": [rc.Method("mt-mle", bound="wald", name="mt-mle"), *METHODS[1:]]}, "methods"),
        (
            {"methods": [METHODS[0], rc.Method(lambda c: c.found, name="singletons"), METHODS[2]]},
            "methods",
        ),
        ({"effectiveness": 0.8}, "effectiveness"),
    ],
)
def test_another_studys_checkpoint_is_refused(path, change, part):
    sweep(replicates=50, checkpoint=path)
    assert_refused(path, f"another study, which differs in its {part}", **change)


def test_the_prior_and_the_path_belong_to_the_study(path):
    study = {"scenarios": SCENARIOS[0], "replicates": 5}
    table = sweep(methods="bayes", checkpoint=path, **study)
    assert sweep(methods=rc.Method("bayes", prior=rc.Prior()), checkpoint=path, **study) == table
    other = rc.Method("bayes", prior=rc.Prior(detection=0.2), name="bayes")
    assert_refused(path, "its methods", methods=other, **study)
    with pytest.raises(ValueError, match="its engine"):
        rc.reference.sweep(methods="bayes", checkpoint=path, **study)


def test_an_estimator_that_draws_random_numbers_can_resume(path):
    def noisy(counts):
        return np.random.default_rng().random(len(counts))

    sweep(methods=noisy, replicates=50, checkpoint=path)
    assert sweep(methods=noisy, checkpoint=path)["replicates"] == [REPLICATES] * 3


@pytest.mark.parametrize(
    "content", [b"", b"replicates = 10\n" * 50, b"\x80\x04K\x01.", bytes(8192)]
)
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    assert_refused(path, "not a checkpoint")


def test_another_programs_database_is_not_even_opened(path, tmp_path_factory):
    original = tmp_path_factory.mktemp("theirs") / path.name
    with closing(sqlite3.connect(original)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)")
        for name, content in contents(original.parent).items():  # As a crash would leave it.
            path.with_name(name).write_bytes(content)
    assert_refused(path, "not a checkpoint")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "format 3, which needs a newer recapture"),
        ("UPDATE progress SET done = 49", "damaged"),
        ("UPDATE progress SET scenario = scenario + 10", "damaged"),
        ("UPDATE progress SET summaries = 5", "damaged"),
        ("UPDATE study SET description = '{}'", "damaged"),
        ("DELETE FROM study", "damaged"),
        ("DROP TABLE progress", "damaged"),
    ],
)
def test_an_edited_checkpoint_is_refused(path, statement, message):
    sweep(replicates=50, checkpoint=path)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)
    assert_refused(path, message)


def test_a_cut_or_padded_checkpoint_is_refused(path):
    sweep(checkpoint=path)
    whole = path.read_bytes()
    for size in 1, 71, 100, 4096, len(whole) // 2, len(whole) - 4096, len(whole) - 1:
        path.write_bytes(whole[:size])
        assert_refused(path, "damaged")
    path.write_bytes(whole + b"more")
    assert_refused(path, "damaged")


def test_no_flipped_bit_changes_the_table(path):
    study = {"methods": "mt-mle", "replicates": 300}
    table = sweep(checkpoint=path, **study)
    whole, chance, refusals = path.read_bytes(), random.Random(1), 0
    used = [place for place, byte in enumerate(whole) if byte]
    for place in [*range(108), *chance.sample(used, 300)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        try:
            assert sweep(checkpoint=path, **study) == table
        except ValueError as error:
            refusals += str(error).startswith(f"checkpoint {path}") or pytest.fail(str(error))
            assert contents(path.parent) == {path.name: damaged}
    assert refusals > 200


def test_two_runs_on_one_file_never_count_a_replicate_twice(expected, path):
    sweep(replicates=100, checkpoint=path)

    def meanwhile(share):
        if saved(path)[2] == 100:
            sweep(replicates=200, checkpoint=path)

    with pytest.raises(ValueError, match="another run has changed"):
        sweep(checkpoint=path, progress=meanwhile)
    assert sweep(checkpoint=path) == expected


def test_an_unusable_path_is_refused_before_the_run(tmp_path):
    with pytest.raises(FileNotFoundError):
        sweep(replicates=10**12, checkpoint=tmp_path / "nowhere" / "saved")
    with pytest.raises(ValueError, match="not an ordinary file"):
        sweep(replicates=10**12, checkpoint=tmp_path)


def test_saves_come_every_two_seconds(path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(_checkpoint, "monotonic", lambda: clock[0])
    checkpoint = _checkpoint.Checkpoint(path)
    checkpoint.begin({"methods": []}, 10)
    for done, clock[0], expected in (1, 1.9, {}), (2, 2.0, {0: 2}), (3, 3.9, {0: 2}):
        checkpoint.note(0, done, [np.zeros((1, 3), np.int64)])
        assert saved(path) == expected
