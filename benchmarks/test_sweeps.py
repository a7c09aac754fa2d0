"""What threads, Dask, checkpoints and grids cost a sweep. Run them on two idle cores or more."""

import os
import signal
import threading
from pathlib import Path
from time import perf_counter

import numpy as np
import pytest

import recapture as rc
import sweeping
from recapture._base.threads import worker_count
from recapture._simulation.checkpoint import Checkpoint

SCENARIO = rc.Scenario(100, [0.3] * 5)
two_cores = pytest.mark.skipif(worker_count(-1) < 2, reason="needs two cores")


def sweep(replicates, **options):
    return rc.sweep(SCENARIO, "mt-mle", replicates, rng=1, **options)


def timed(call):
    began = perf_counter()
    result = call()
    return perf_counter() - began, result


def replicates_for(seconds):
    """As many as take one thread that long."""
    return int(seconds * 10**7 / min(timed(lambda: sweep(10**7))[0] for _ in range(3)))


@two_cores
def test_two_threads_against_one(race):
    count = replicates_for(5)
    speed, two, one = race(
        lambda: sweep(count, workers=2), lambda: sweep(count), rounds=3, warm_up=False
    )
    assert two == one
    assert speed >= 1.8


@two_cores
def test_two_dask_workers_against_two_threads(race):
    count = replicates_for(60)
    with sweeping.dask_cluster() as client:
        executor = client.get_executor()
        speed, dask, threads = race(
            lambda: sweep(count, executor=executor),
            lambda: sweep(count, workers=2),
            rounds=1,
            warm_up=False,
        )
    assert dask == threads
    assert speed >= 0.9


def test_the_share_of_time_spent_on_a_checkpoint(benchmark, race, tmp_path, monkeypatch):
    """Timed inside one run, since two runs differ by about as much as is allowed."""
    spent = []

    def clocked(method):
        def call(*arguments):
            seconds, result = timed(lambda: method(*arguments))
            spent.append(seconds)
            return result

        return call

    for name in "__init__", "begin", "save":
        monkeypatch.setattr(Checkpoint, name, clocked(getattr(Checkpoint, name)))
    count = replicates_for(10)
    speed, saved, plain = race(
        lambda: sweep(count, checkpoint=tmp_path / "saved"),
        lambda: sweep(count),
        rounds=1,
        warm_up=False,
    )
    benchmark.extra_info["share_saving"] = share = sum(spent) / benchmark.stats["min"]
    assert saved == plain
    assert len(spent) >= 5
    assert share < 0.02
    assert speed >= 0.8


def test_a_grid_against_one_long_scenario(race):
    levels = np.linspace(0.25, 0.35, 10**4)
    scenarios = rc.grid(rc.Scenario.m0, defects=100, reviewers=5, probability=levels)
    speed, grid, long = race(
        lambda: rc.sweep(scenarios, "mt-mle", 1000, rng=1), lambda: sweep(10**7), rounds=7
    )
    assert np.mean(grid["coverage"]) == pytest.approx(long["coverage"][0], abs=0.002)
    assert speed >= 1 / 3


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("method", ["mt-mle", "bayes", sweeping.singletons])
def test_the_wait_after_ctrl_c(benchmark, tmp_path, method, workers):
    waits = []

    def interrupted():
        pressed = []

        def press():
            pressed.append(perf_counter())
            os.kill(os.getpid(), signal.SIGINT)

        timer = threading.Timer(0.7 + 0.13 * len(waits), press)
        timer.start()
        try:
            with pytest.raises(KeyboardInterrupt):
                rc.sweep(SCENARIO, method, 10**12, workers=workers, checkpoint=tmp_path / "saved")
        finally:
            timer.cancel()
        waits.append(perf_counter() - pressed[0])

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        benchmark.pedantic(interrupted, rounds=4)
    finally:
        signal.signal(signal.SIGINT, previous)
    benchmark.extra_info["longest_wait"] = max(waits)
    assert sweeping.saved(tmp_path / "saved")[0] > 0
    assert max(waits) < 0.2


BILLION = """
import recapture as rc
table = rc.sweep(rc.Scenario(100, [0.3] * 5), "mt-mle", 10**9, rng=1, workers=2)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(table["coverage"][0], int(peak.split()[1]) * 1024)
"""


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
def test_the_memory_of_a_billion_replicates(benchmark):
    def run():
        with sweeping.python("-c", BILLION) as child:
            return child.communicate()[0]

    coverage, peak = map(float, benchmark.pedantic(run, rounds=1).split())
    benchmark.extra_info["peak_megabytes"] = peak / 1e6
    assert coverage == pytest.approx(sweep(10**7)["coverage"][0], abs=0.001)
    assert peak < 200e6
