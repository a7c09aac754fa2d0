"""What the tests of sweeps share. Worker processes import the estimators from here."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import recapture as rc
from recapture._simulation import checkpoint as _checkpoint, tasks as _tasks

SCENARIOS = [
    rc.Scenario(30, [0.3, 0.2, 0.4], name="plain"),
    rc.Scenario((20, 5), ([0.1] * 4, [0.7] * 4), name="mixed"),
    rc.Scenario.mh(12, 2, rc.Beta(2, 3), random_count=True, false_alarms=0.3, name="untidy"),
]


def singletons(counts):
    once = counts.frequencies[:, 0]
    return once / 2, once / 2 + 2 * np.sqrt(once)


def fails_on_four_reviewers(counts):
    if counts.frequencies.shape[-1] == 4:
        raise ZeroDivisionError("no\nluck")
    return singletons(counts)


def kills_its_process_once(fuse, counts):
    """As `singletons`, but the first call to meet the second scenario ends its process."""
    if counts.frequencies.shape[-1] == 4:
        try:
            os.unlink(fuse)
        except FileNotFoundError:
            pass
        else:
            os._exit(9)
    return singletons(counts)


METHODS = ["mt-mle", singletons, rc.Method("mh-jackknife", grouped=True)]
REPLICATES = 3001


def sweep(scenarios=SCENARIOS, methods=METHODS, replicates=REPLICATES, *, rng=7, **options):
    return rc.sweep(scenarios, methods, replicates, rng=rng, **options)


@pytest.fixture
def short_tasks(monkeypatch):
    """Cut even a small sweep into many tasks, and save after each."""
    monkeypatch.setattr(_tasks, "_MOST_COST_A_SECOND", 50_000)
    monkeypatch.setattr(_checkpoint, "SECONDS_BETWEEN_SAVES", 0)


def saved(path):
    """How many replicates of each scenario a checkpoint holds."""
    return _checkpoint.Checkpoint(path).done


def interrupt_at(share):
    def progress(done):
        if done >= share:
            raise KeyboardInterrupt

    return progress


@contextmanager
def python(*arguments, **options):
    """Another interpreter, which can import this module and never outlives the test."""
    folders = [Path(__file__).parent, *filter(None, sys.path)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([sys.executable, *arguments], env=environment, **streams) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def dask_cluster(n_workers=2, **options):
    """Workers that listen on loopback alone."""
    dask = pytest.importorskip("distributed")

    with (
        dask.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        dask.Client(cluster, set_as_default=False) as client,
    ):
        yield client
