"""A checkpoint among edits, other runs and other programs."""

import os
import sqlite3
import sys
import warnings
from contextlib import closing

import pytest

import recapture as rc
import sweeping
from recapture._simulation import checkpoint as _checkpoint
from sweeping import REPLICATES, SCENARIOS, saved, short_tasks, sweep  # noqa: F401

# Each is an estimator in which VALUE matters only with four reviewers, as in the second scenario.
SHAPES = {
    "constant": "def f(c): return c.found * (VALUE if four(c) else 1)",
    "global": "K = VALUE\ndef f(c): return c.found * (K if four(c) else 1)",
    "helper": "def g(): return VALUE\ndef f(c): return c.found * (g() if four(c) else 1)",
    "default": "def f(c, k=VALUE): return c.found * (k if four(c) else 1)",
    "closure": "f = (lambda k: lambda c: c.found * (k if four(c) else 1))(VALUE)",
    "partial": "f = partial(lambda k, c: c.found * (k if four(c) else 1), VALUE)",
    "array": "K = np.array([1, VALUE])\ndef f(c): return c.found * K[int(four(c))]",
    "cached": "@cache\ndef g(): return VALUE\ndef f(c): return c.found * (g() if four(c) else 1)",
    "counted": """
STATE = {"calls": 0, "k": VALUE}
def f(c):
    STATE["calls"] += 1
    return c.found * (STATE["k"] if four(c) else 1)
""",
    "object": """
class Base:
    def scale(self): return VALUE
class Estimator(Base):
    def __call__(self, c): return c.found * (self.scale() if four(c) else 1)
f = Estimator()
""",
}
HEAD = """
from functools import cache, partial
import numpy as np
def four(c): return c.frequencies.shape[-1] == 4
"""


def method(source, value):
    scope = {"__name__": "study"}
    exec(HEAD + source.replace("VALUE", str(value)), scope)
    return rc.Method(scope["f"], name="mine")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.ckpt"


@pytest.mark.parametrize("replicates", [100, 200])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_edited_estimator_is_recomputed_and_an_unchanged_one_is_not(shape, replicates, path):
    def run(source, value, replicates, **options):
        return sweep(methods=["mt-mle", method(source, value)], replicates=replicates, **options)

    source = SHAPES[shape]
    first = run(source, 2, 100, checkpoint=path)
    again = run(f"# A comment.\n\n{source}", 2, 100, checkpoint=path)
    assert (again.rows(), again.notes) == (first.rows(), ())
    edited = run(source, 3, replicates, checkpoint=path)
    assert "earlier version of mine" in edited.notes[0]
    assert edited == run(source, 3, replicates) != run(source, 2, replicates)


def test_an_edit_to_an_estimator_that_draws_random_numbers_is_noticed(path):
    source = "rng = np.random.default_rng()\ndef f(c): return rng.random(len(c)) + VALUE"
    sweep(methods=method(source, 0), replicates=50, checkpoint=path)
    assert not sweep(methods=method(source, 0), replicates=60, checkpoint=path).notes
    table = sweep(methods=method(source, 1000), replicates=60, checkpoint=path)
    assert min(table["median_error"]) > 900


def test_an_edit_to_a_module_that_a_studys_estimator_imports_is_noticed(path, monkeypatch):
    monkeypatch.syspath_prepend(folder := path.parent)
    (folder / "mine.py").write_text(
        "def f(c):\n    import my_scale\n    return c.found * my_scale.by(c.frequencies.shape[-1])"
    )
    (folder / "study.toml").write_text(
        'replicates = 50\nseed = 1\nmethods = ["mine:f"]\n'
        "[[scenarios]]\ndefects = 20\nprobability = 0.3\ngrid.reviewers = [3, 4]\n"
    )

    def run(value, **options):
        (folder / "my_scale.py").write_text(f"def by(t): return {value} if t == 4 else 1")
        sys.modules.pop("my_scale", None)
        return rc.Study.load(folder / "study.toml").run(**options)

    run(2, checkpoint=path)
    assert not run(2, checkpoint=path).notes
    assert run(30, checkpoint=path) == run(30)


def test_the_second_study_to_start_on_a_new_file_is_refused(path, monkeypatch):
    begin = _checkpoint.Checkpoint.begin

    def overtaken(self, *arguments):
        monkeypatch.setattr(_checkpoint.Checkpoint, "begin", begin)
        sweep(checkpoint=path)
        begin(self, *arguments)

    monkeypatch.setattr(_checkpoint.Checkpoint, "begin", overtaken)
    with pytest.raises(ValueError, match="another study"):
        sweep(checkpoint=path, rng=8)
    assert saved(path) == dict.fromkeys(range(len(SCENARIOS)), REPLICATES)


def test_a_run_never_writes_into_a_file_that_took_the_place_of_its_own(path):
    def meanwhile(share):
        if share == 0:
            path.unlink()
            sweep(checkpoint=path, rng=8)

    with pytest.raises(ValueError, match="another run has changed"):
        sweep(checkpoint=path, progress=meanwhile)
    assert sweep(checkpoint=path, rng=8) == sweep(rng=8)


def test_a_file_system_without_links_holds_a_checkpoint(path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert sweep(checkpoint=path) == sweep()


@pytest.mark.usefixtures("short_tasks")
@pytest.mark.parametrize("until", [0.2, 2])
def test_a_reader_does_not_end_the_run(path, until, monkeypatch):
    monkeypatch.setattr(_checkpoint, "SECONDS_TO_WAIT", 0.1)
    study = {"methods": "mt-mle", "scenarios": SCENARIOS[0]}
    sweep(**study, replicates=10, checkpoint=path)
    with closing(sqlite3.connect(path)) as reader, warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        reader.execute("BEGIN").execute("SELECT * FROM progress").fetchall()
        table = sweep(**study, checkpoint=path, progress=lambda s: s > until and reader.rollback())
    assert table == sweep(**study)
    assert (saved(path), len(said)) == (({0: REPLICATES}, 0) if until < 1 else ({0: 10}, 1))


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has such paths")
def test_a_path_that_no_uri_can_name(path):
    assert sweep(checkpoint=rf"\\?\{path}") == sweep(checkpoint=path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot make such a path")
def test_a_path_that_sqlite_cannot_open_is_not_called_damaged(tmp_path):
    (deep := tmp_path.joinpath(*["folder" * 30] * 4)).mkdir(parents=True)
    with pytest.raises(OSError, match="unable to open") as caught:
        sweep(checkpoint=deep / "run.ckpt", replicates=10**12)
    assert "delete" not in str(caught.value)


def test_an_unchanged_script_resumes_in_another_process(path):
    program = """
import sys, recapture as rc
from scipy import stats
NORMAL, NAMES, BASE = stats.norm(), [{("a", 1), ("b", 2), ("c", 3)}], rc.Method("mt-mle")
def f(counts):
    return rc.estimate(counts, BASE).remaining + NORMAL.cdf(len(NAMES))
print(rc.sweep(rc.Scenario(30, [0.3] * 3), f, 50, rng=1, checkpoint=sys.argv[1]).notes)
"""
    for _ in range(2):
        with sweeping.python("-c", program, path) as child:
            assert child.communicate(timeout=60) == ("()\n", "")
