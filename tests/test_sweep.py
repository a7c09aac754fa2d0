"""A sweep's table depends on the seed alone, however the work is cut up and spread."""

import subprocess
import time
import tracemalloc
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context
from threading import Barrier

import numpy as np
import pytest

import recapture as rc
import sweeping
from recapture._simulation import tasks as _tasks
from recapture.cli import main
from sweeping import METHODS, SCENARIOS, saved, short_tasks, sweep  # noqa: F401


@pytest.fixture(scope="module")
def expected():
    return sweep()


@pytest.fixture(scope="module")
def client():
    with sweeping.dask_cluster() as client:
        yield client


def with_second(function):
    return [METHODS[0], rc.Method(function, name="singletons"), METHODS[2]]


def test_rows_come_by_scenario_then_method_and_depend_on_the_seed(expected, capsys):
    names = ["mt-mle", "singletons", "mh-jackknife(grouped)"]
    assert [(row["scenario"], row["method"]) for row in expected] == [
        (scenario.name, name) for scenario in SCENARIOS for name in names
    ]
    assert sweep(rng=8) != expected
    unseeded = sweep(rng=None)
    assert sweep(rng=unseeded.seed) == unseeded
    assert capsys.readouterr() == ("", "")


@pytest.mark.usefixtures("short_tasks")
@pytest.mark.parametrize("workers", [1, 2, 5, -1])
def test_threads_and_cuts_change_nothing(expected, workers):
    shares = []
    assert sweep(workers=workers, progress=shares.append).rows() == expected.rows()
    assert len(shares) > 20
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_bayes_is_the_same_on_two_threads():
    assert sweep(SCENARIOS[0], "bayes", 300, workers=2) == sweep(SCENARIOS[0], "bayes", 300)


def test_adding_a_scenario_or_a_method_leaves_the_other_rows(expected):
    more = sweep([rc.Scenario(9, [0.5] * 3), *SCENARIOS[::-1]], ["mth-chao", *METHODS, "mt-chao"])
    assert all(row in more.rows() for row in expected)
    assert sweep(SCENARIOS[1], METHODS[1]).rows() == [expected.rows()[4]]


@pytest.mark.usefixtures("short_tasks")
def test_a_process_pool_gives_the_same_table_and_survives_by_its_checkpoint(expected, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    deadly = with_second(partial(sweeping.kills_its_process_once, fuse))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert sweep(executor=pool) == expected
        with pytest.raises(rc.EstimatorError, match="singletons failed on scenario 'mixed'"):
            sweep(methods=with_second(sweeping.fails_on_four_reviewers), executor=pool)
        with pytest.raises(BrokenProcessPool):
            sweep(methods=deadly, executor=pool, checkpoint=tmp_path / "saved")
    assert saved(tmp_path / "saved")[0] > 0
    assert sweep(checkpoint=tmp_path / "saved") == expected


@pytest.mark.usefixtures("short_tasks")
def test_dask_gives_the_same_table(expected, client):
    assert sweep(executor=client.get_executor()) == expected
    anonymous = with_second(lambda counts: sweeping.singletons(counts))
    assert sweep(methods=anonymous, executor=client.get_executor()) == expected


def test_dask_reports_an_estimators_error(client):
    with pytest.raises(rc.EstimatorError, match="scenario 'mixed': ZeroDivisionError"):
        sweep(methods=sweeping.fails_on_four_reviewers, executor=client.get_executor())


def test_the_command_sends_an_estimators_file_to_the_cluster(client, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\ndef process(counts):\n    return 9 - counts.found + os.getpid()\n"
    )
    (study := tmp_path / "study.toml").write_text(
        'replicates = 50\nmethods = ["mine:process"]\n'
        "[[scenarios]]\ndefects = 9\nprobabilities = [0.5, 0.5]\n"
    )
    options = "--scheduler", client.scheduler.address, "--output", str(tmp_path / "out.json")
    assert main(["sweep", str(study), *options]) == 0
    [error] = rc.Table.load(tmp_path / "out.json")["median_error"]
    assert round(error) in {worker.pid for worker in client.cluster.workers.values()}


@pytest.mark.usefixtures("short_tasks")
def test_a_dask_worker_killed_midway_changes_nothing(expected, client, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    deadly = with_second(partial(sweeping.kills_its_process_once, fuse))
    assert sweep(methods=deadly, executor=client.get_executor()) == expected
    assert not fuse.exists()
    client.wait_for_workers(2, timeout=60)


class Lazy(Executor):
    """Runs a task when its result is asked for, and counts those that are waiting."""

    def __init__(self):
        self.waiting, self.most = set(), 0

    def submit(self, function, /, *arguments):
        future = Future()

        def result():
            self.waiting.remove(future)
            return function(*arguments)

        future.result = result
        self.waiting.add(future)
        self.most = max(self.most, len(self.waiting))
        return future


@pytest.mark.usefixtures("short_tasks")
def test_few_tasks_are_in_flight_and_an_interrupt_cancels_them():
    executor = Lazy()
    with pytest.raises(KeyboardInterrupt):
        sweep(executor=executor, progress=sweeping.interrupt_at(0.5))
    assert executor.most == 13
    assert executor.waiting
    assert all(future.cancelled() for future in executor.waiting)


@pytest.mark.usefixtures("short_tasks")
def test_a_large_executor_is_filled_without_being_told_its_size():
    together, met = Barrier(16), []

    def waits(counts):
        if not met:
            try:
                met.append(together.wait(0.05))
            except RuntimeError:
                together.reset()
        return counts.found

    with ThreadPoolExecutor(16) as pool:
        sweep(SCENARIOS[0], waits, 10**6, executor=pool)
    assert met


def test_a_result_that_dask_loses_is_asked_for_again():
    class Forgetful(ThreadPoolExecutor):
        calls = 0

        def submit(self, call, *arguments):
            self.calls += 1
            return super().submit(call if self.calls > 1 else lambda _: None.lost, *arguments)

    with Forgetful(1) as executor:
        assert sweeping.sweep(executor=executor) == sweeping.sweep()


def test_a_worker_of_another_version_is_refused():
    with pytest.raises(ImportError, match=r"install 0\.0\.0 on it"):
        _tasks.run_task(_tasks.Job(None, version="0.0.0"), [])


def test_a_scenario_that_takes_no_time_does_not_make_the_next_task_endless():
    cost = _tasks.estimation_cost([rc.Method("bayes")])
    cutter = _tasks.Cutter([_tasks.Piece(0, None, range(10**12), False, "", cost)], 0.4, 1)
    cutter.learn(cutter.cut(), seconds=0)
    assert len(cutter.cut()[0].span) * cost < 0.5e9  # Nanoseconds.


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (sweeping.fails_on_four_reviewers, "scenario 'mixed': ZeroDivisionError: no"),
        (lambda counts: 3.0, r"scenario 'plain': .*shape \(\)"),
        (lambda counts: None, "scenario 'plain'"),
        (lambda counts: counts.frequencies, "scenario 'plain': .*shape"),
        (lambda counts: (counts.found, counts.found[1:]), "scenario 'plain': .*shape"),
        (lambda counts: ["many"] * len(counts), "scenario 'plain'"),
        (lambda counts: np.add(counts.frequencies, 1, counts.frequencies)[:, 0], "read-only"),
    ],
)
def test_an_estimators_fault_names_it_and_its_scenario(function, message, workers):
    with pytest.raises(rc.EstimatorError, match=f"singletons failed on .*{message}"):
        sweep(methods=with_second(function), workers=workers)


def test_a_users_function_sees_our_replicates_in_batches():
    sizes = []

    def same(counts):
        sizes.append(len(counts))
        return rc.estimate(counts, "mt-mle")

    ours, theirs = sweep(SCENARIOS[0], ["mt-mle", same], 50_000)
    for column in "failure_rate", "median_error", "rmse", "coverage", "decision_accuracy":
        assert theirs[column] == ours[column]
    assert sum(sizes) == 50_000
    assert len(sizes) < 100


ENDLESS = """
import signal, sys, threading
import recapture as rc
from recapture._simulation import tasks as _tasks

signal.signal(signal.SIGINT, signal.default_int_handler)
_tasks.Cutter.learn = lambda self, *_: setattr(self, "budget", 1e12)  # Tasks of many minutes.
run_task = _tasks.run_task


def announce(job, pieces, *rest):
    if pieces[0].span.start:
        print(flush=True)
    return run_task(job, pieces, *rest)


_tasks.run_task = announce
# Windows cannot send Ctrl-C to one child, so it raises its own when its input ends.
threading.Thread(target=lambda: (sys.stdin.read(), signal.raise_signal(signal.SIGINT))).start()
method = (lambda counts: counts.found) if sys.argv[1] == "own" else sys.argv[1]
try:
    rc.sweep(rc.Scenario(100, [0.3] * 5), method, 10**12, workers=int(sys.argv[2]),
             checkpoint=sys.argv[3])
except KeyboardInterrupt:
    sys.exit(42)
"""


@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("method", ["mt-mle", "bayes", "own"])
def test_ctrl_c_ends_a_task_midway_and_keeps_the_checkpoint(method, workers, tmp_path):
    with sweeping.python(
        "-c", ENDLESS, method, workers, tmp_path / "saved", stdin=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(0.1)
        child.stdin.close()
        assert child.wait(30) == 42
    assert saved(tmp_path / "saved")[0] > 0


def peak_memory(*study):
    tracemalloc.start()
    try:
        sweep(*study)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_grows_with_neither_replicates_nor_finished_summaries(monkeypatch):
    monkeypatch.setattr(_tasks, "_MOST_COST_A_SECOND", 2e6)  # Even tasks, at any speed.
    few, many = (peak_memory(SCENARIOS[0], METHODS[:2], n) for n in (100_000, 1_000_000))
    assert many < 2 * few
    assert peak_memory([SCENARIOS[0]] * 1000, "mt-mle", 2000) < 1000 * 10_000


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"scenarios": []}, ValueError, "scenarios is empty"),
        ({"scenarios": ["m0"]}, TypeError, "scenarios holds 'm0'"),
        ({"methods": []}, ValueError, "methods is empty"),
        ({"methods": "mt-mel"}, ValueError, "did you mean 'mt-mle'"),
        ({"replicates": 0}, ValueError, "replicates is 0"),
        ({"replicates": 10.5}, ValueError, "replicates is 10.5"),
        ({"replicates": 10**12 + 1}, ValueError, "replicates is 1000000000001"),
        ({"workers": 0}, ValueError, "workers is 0"),
        ({"executor": "dask"}, TypeError, "executor is 'dask'"),
        ({"executor": ThreadPoolExecutor}, TypeError, "executor is"),
        ({"checkpoint": True}, TypeError, "checkpoint is True"),
        ({"progress": True}, TypeError, "progress is True"),
        ({"effectiveness": 70}, ValueError, "effectiveness is 70"),
        ({"scenarios": rc.Scenario(1, [1], parameters={"bias": 1})}, ValueError, "'bias'"),
        ({"scenarios": rc.Scenario(1, [1], parameters={3: 1})}, TypeError, "named 3"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        sweep(**arguments)


def slow(counts):
    time.sleep(len(counts) * 1e-4)
    return counts.found


def test_an_adaptive_cluster_grows():
    def progress(_):
        if len(cluster.scheduler.workers) > 1:
            raise KeyboardInterrupt

    with sweeping.dask_cluster(n_workers=1, processes=False, protocol="tcp://") as client:
        (cluster := client.cluster).adapt(minimum=1, maximum=8, interval="200 ms")
        with pytest.raises(KeyboardInterrupt):  # The whole of it would take 30 s on one worker.
            sweep(SCENARIOS[0], slow, 300_000, executor=client.get_executor(), progress=progress)
