"""What threads, Dask, checkpoints and grids cost a sweep. Run them on two idle cores or more."""

import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial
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

    for name in "__init__", "begin", "_save":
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


def cost_in_headlines(race, benchmark, call, reviews):
    """What a review costs on one core, as a multiple of the headline's cost."""
    speed, table, headline = race(call, lambda: sweep(4 * 10**6), work=reviews / 4e6, rounds=9)
    benchmark.extra_info["cost_in_headlines"] = 1 / speed
    return 1 / speed, table, headline


@pytest.mark.parametrize("replicates", [3000, 100_000])
def test_the_default_method_against_the_headline(race, benchmark, replicates):
    """A long run meets some tallies again, and remembers their answers."""
    call = partial(rc.sweep, SCENARIO, "bayes", replicates, rng=1)
    cost, table, _ = cost_in_headlines(race, benchmark, call, replicates)
    batch = rc.simulate(SCENARIO, replicates, rng=1)
    assert table["coverage"] == [np.mean(batch.missed <= rc.estimate(batch).upper)]
    assert cost <= 80


@pytest.mark.parametrize("difficulty", [rc.LogitNormal(1), rc.Beta(2, 2)], ids=str)
def test_unequal_defects_against_the_headline(race, benchmark, difficulty):
    scenario = rc.Scenario(100, [0.3] * 5, difficulty=difficulty)
    call = partial(rc.sweep, scenario, "mt-mle", rng=1)
    cost, _, _ = cost_in_headlines(race, benchmark, lambda: call(10**6), 10**6)
    assert call(50)["bias"] == pytest.approx(rc.reference.sweep(*call.args, 50, rng=1)["bias"])
    assert cost <= 3.5


GRID = rc.grid(rc.Scenario.m0, defects=100, reviewers=5, probability=np.linspace(0.25, 0.35, 3000))


def sweep_grid(folder=None, part=slice(None), workers=1):
    path = folder and folder / os.urandom(8).hex()
    return rc.sweep(GRID[part], "mt-mle", 1000, rng=1, checkpoint=path, workers=workers)["coverage"]


@pytest.mark.parametrize("saved", [False, True])
def test_a_grid_against_the_headline(race, benchmark, tmp_path, saved):
    call = partial(sweep_grid, tmp_path if saved else None)
    cost, coverages, headline = cost_in_headlines(race, benchmark, call, 3e6)
    assert np.mean(coverages) == pytest.approx(headline["coverage"][0], abs=0.002)
    assert cost <= 2.2


def half_of(job, folder, half):
    if job == "headline":
        return sweep(10**7)["coverage"]
    return sweep_grid(
        folder if job == "saved grid" else None, slice(1500 * half, 1500 * half + 1500)
    )


@two_cores
@pytest.mark.parametrize("job", ["headline", "grid", "saved grid"])
def test_two_threads_against_two_processes(race, tmp_path, job):
    """The processes are already running, and each has half of the job and its own checkpoint."""

    def threads():
        if job == "headline":
            return sweep(2 * 10**7, workers=2)["coverage"]
        return sweep_grid(tmp_path if job == "saved grid" else None, workers=2)

    with ProcessPoolExecutor(2) as pool:
        halves = partial(half_of, job, tmp_path)
        speed, ours, theirs = race(threads, lambda: list(pool.map(halves, [0, 1])), rounds=9)
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=3e-4 if job == "headline" else 0)
    assert speed >= 0.9


@pytest.mark.skipif(worker_count(-1) < 16, reason="needs 16 cores")
def test_sixteen_threads_against_one(race):
    count = replicates_for(2)
    speed, many, one = race(
        lambda: sweep(16 * count, workers=16), lambda: sweep(count), work=16, rounds=3
    )
    assert many["coverage"] == pytest.approx(one["coverage"], abs=3e-4)
    assert speed >= 13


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
