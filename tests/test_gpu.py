"""Sweeps with device="cuda": on a GPU if there is one, and otherwise on its one-lane stand-in."""

import ctypes
import os
import signal
import sys
import threading
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import one_lane
import recapture as rc
import sweeping
from recapture._simulation import cuda, tasks
from recapture._simulation.cuda import kernel
from recapture.cli import main

P = [0.173, 0.412, 0.291, 0.358, 0.227]
UNTIDY = {"random_count": True, "dependence": 0.2, "undetectable": 0.1, "false_alarms": 1.5}
MT = rc.Method("mt-mle")
CLASSICAL = [name for name in rc.METHODS if name not in ("bayes", "mh-mixture")]


def every_kind(p):
    matrix = np.random.default_rng(1).uniform(0, 0.6, (70, len(p)))
    return [
        rc.Scenario(100, p),
        rc.Scenario(4, p),
        rc.Scenario(0, p),
        rc.Scenario(30, [1, 0, *p[2:]]),
        rc.Scenario(10**9, p, undetectable=0.1),
        rc.Scenario(10**6, np.divide(p, 10**3), false_alarms=40),
        rc.Scenario(70, p, **UNTIDY),
        rc.Scenario((60, 0, 10**5), (p, p, p[::-1])),
        rc.Scenario.mth(70, p, rc.Beta(0.5, 2), **UNTIDY),
        rc.Scenario.mth(70, p, rc.LogitNormal(1), **UNTIDY),
        rc.Scenario.mth(70, p, rc.LogitNormal(40)),
        rc.Scenario.from_matrix(matrix, dependence=0.1),
    ]


@cache
def has_gpu():
    try:
        cuda.check_present()
    except (OSError, ImportError):
        return False
    return True


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    return str(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder)


@pytest.fixture
def stand_in(monkeypatch, libraries):
    """Its driver's variables, by name."""
    pytest.importorskip("cuda.bindings")
    if has_gpu() or sys.platform != "linux":
        pytest.skip("needs Linux without a GPU")
    one_lane.install(libraries, monkeypatch.setattr)
    variable = partial(ctypes.c_int.in_dll, one_lane.load_driver(libraries))
    yield variable
    assert variable("held").value == 0


@pytest.fixture
def replicates(request):
    """Sets the device up, and says how many replicates it is quick with."""
    if has_gpu():
        return 200_001
    request.getfixturevalue("stand_in")
    return 601


def assert_identical(*study, **options):
    ours, theirs = (rc.sweep(*study, rng=5, device=each, **options) for each in ("cuda", "cpu"))
    assert ours.to_json() == theirs.to_json()


def test_every_kind_of_scenario(replicates):
    assert_identical(every_kind(P), MT, replicates)


def test_every_method_with_further_scores(replicates):
    others = (
        rc.Method("mh-jackknife", order="interpolated"),
        rc.Method("mth-chao", variant=1, bound="wald", confidence_level=0.8),
        rc.Method("loglinear", equal_reviewers=True),
    )
    scenarios = every_kind(P)[: None if has_gpu() else 7]
    assert_identical(scenarios, [*CLASSICAL, *others], replicates, baseline="mh-chao")


def test_grouped_methods(replicates):
    sizes = (40, 10, 3), (10**6, 0, 50)
    scenarios = [rc.Scenario(each, (P[:3], P[2:], [0.7] * 3), false_alarms=1) for each in sizes]
    methods = [rc.Method(name, grouped=True) for name in ("mt-mle", "mth-chao", "loglinear")]
    assert_identical(scenarios, [*methods, MT], replicates, detailed=True, effectiveness=0.6)


def test_few_and_many_reviewers(replicates):
    scenarios = [rc.Scenario(80, np.linspace(0.02, 0.2, t)) for t in (1, 2, 33)]
    assert_identical(scenarios, [MT, "chapman", "mth-chao"], replicates)


@pytest.fixture
def short_tasks(monkeypatch):
    monkeypatch.setattr(tasks, "_MOST_COST_A_SECOND", 50_000)
    monkeypatch.setitem(tasks._WIDTHS, "cuda", 64)


@pytest.mark.usefixtures("replicates", "short_tasks")
def test_a_checkpoint_moves_between_devices(tmp_path):
    study, path = ([rc.Scenario(n, P) for n in (100, 101)], MT, 20_000), tmp_path / "saved"
    for device, share in ("cuda", 0.2), ("cpu", 0.5), ("cuda", 0.7):
        with pytest.raises(KeyboardInterrupt):
            rc.sweep(
                *study, rng=1, checkpoint=path, device=device, progress=sweeping.interrupt_at(share)
            )
        assert share <= sum(sweeping.saved(path).values()) / 40_000 < share + 0.2
    shares = []
    table = rc.sweep(*study, checkpoint=path, device="cuda", progress=shares.append)
    assert table == rc.sweep(*study, rng=1)
    assert shares[0] > 0.5
    assert shares[-1] == 1


def test_dask_workers_use_their_own_device(replicates, libraries):
    study = every_kind(P)[:3], MT, 10 * replicates
    with sweeping.dask_cluster(1) as client:
        if not has_gpu():
            client.run(one_lane.install, libraries)
        table = rc.sweep(*study, rng=1, device="cuda", executor=client.get_executor())
        assert client.run(lambda: "recapture._simulation.cuda" in sys.modules).popitem()[1]
    assert table == rc.sweep(*study, rng=1)


@pytest.mark.usefixtures("replicates")
def test_the_command(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        f"replicates = 999\nseed = 1\nmethods = 'mt-mle'\n[[scenarios]]\ndefects = 9\n"
        f"probabilities = {P}"
    )
    for device in "cpu", "cuda":
        output = str(tmp_path / f"{device}.csv")
        assert main(["sweep", str(study), "--device", device, "--output", output]) == 0
    assert (tmp_path / "cpu.csv").read_bytes() == (tmp_path / "cuda.csv").read_bytes()


@pytest.mark.usefixtures("replicates")
def test_it_stops_if_the_device_gives_other_answers(monkeypatch, tmp_path):
    run = cuda._Table.run
    monkeypatch.setattr(cuda._Table, "run", lambda *arguments: run(*arguments[:-1], 0.85))
    with pytest.raises(OSError, match="GPU and the CPU differ on replicates 0 to 255"):
        rc.sweep(rc.Scenario(100, P), MT, 1000, device="cuda", checkpoint=tmp_path / "saved")
    assert sweeping.saved(tmp_path / "saved") == {}


def test_ctrl_c_stops_a_kernel_that_would_run_for_hours(replicates, request):
    scenario = rc.Scenario(100, P)
    assert_identical(scenario, MT, replicates)
    endless = rc.Scenario(10**9, P, difficulty=rc.LogitNormal(1)) if has_gpu() else scenario
    if not has_gpu():
        variable = request.getfixturevalue("stand_in")
        variable("busy").value, variable("flags_set").value = 1, 0
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        rc.sweep(endless, MT, 10**6, device="cuda")
    signal.signal(signal.SIGINT, previous)
    assert has_gpu() or variable("flags_set").value == 1
    assert_identical(scenario, MT, replicates)


@pytest.mark.usefixtures("stand_in")
def test_a_full_gpu_is_called_that(monkeypatch, libraries):
    limit = ctypes.c_size_t.in_dll(one_lane.load_driver(libraries), "most_bytes")
    monkeypatch.setattr(limit, "value", 10**7)
    with pytest.raises(OSError, match="GPU is out of memory"):
        rc.sweep(rc.Scenario(100, P), MT, 1000, device="cuda")


@pytest.mark.parametrize(
    "method",
    [
        "bayes",
        "mh-mixture",
        sweeping.singletons,
        rc.Method("loglinear", heterogeneity="darroch"),
        rc.Method("loglinear", interactions=[(0, 1)]),
        rc.Method("mh-chao", bound="bootstrap"),
    ],
)
def test_a_method_that_it_lacks_is_refused(method):
    for arguments in {"methods": [MT, method]}, {"methods": MT, "baseline": method}:
        with pytest.raises(ValueError, match="device 'cuda' lacks the method"):
            rc.sweep(rc.Scenario(9, P), replicates=10, device="cuda", **arguments)


def test_other_mistakes_are_refused():
    small, wide = rc.Scenario(9, P), rc.Scenario([9] * 3, [[0.1] * 700] * 3)
    with pytest.raises(ValueError, match="device is 'gpu'; give 'cpu' or 'cuda'"):
        rc.sweep(small, MT, 10, device="gpu")
    with pytest.raises(ValueError, match="reference runs only on 'cpu'"):
        rc.reference.sweep(small, MT, 10, device="cuda")
    with pytest.raises(ValueError, match="700 reviewers and 3 types"):
        rc.sweep(wide, rc.Method("mt-mle", grouped=True), 10, device="cuda")
    many = [rc.Method("dpm", confidence_level=0.6 + i / 100) for i in range(33)]
    with pytest.raises(ValueError, match="at most 32"):
        rc.sweep(small, many, 10, device="cuda")


@pytest.mark.parametrize(
    ("setup", "message"),
    [("sys.modules['cuda'] = None", ".[cuda]"), ("import cuda.bindings", "found no GPU")],
)
def test_no_gpu_is_an_error_that_leaves_no_file(setup, message, tmp_path):
    pytest.importorskip("cuda.bindings")
    study = Path(__file__).parent.parent / "examples" / "grid-study.toml"
    program = (
        f"import os, sys; os.environ['CUDA_VISIBLE_DEVICES'] = ''; {setup}\n"
        "from recapture.cli import main; sys.exit(main())"
    )
    arguments = "sweep", study, "--device", "cuda", "--checkpoint", tmp_path / "saved"
    with sweeping.python("-c", program, *arguments) as child:
        output, errors = child.communicate()
    assert (child.returncode, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not list(tmp_path.iterdir())


def shape_of(reviewers, groups, methods, detailed=False):
    return kernel.Shape(reviewers, groups, tuple(m._spec for m in methods), detailed, detailed)


@pytest.fixture
def compile_for(monkeypatch, tmp_path):
    """NVRTC, with an empty cache on disk and none in memory."""
    pytest.importorskip("cuda.bindings")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return kernel.binary_of.__wrapped__


def test_nvrtc_compiles_every_family_of_methods(compile_for):
    methods = [rc.Method(name, grouped=True) for name in ("mt-mle", "loglinear", "mth-chao")]
    assert compile_for(shape_of(2, 2, methods, True), "sm_75").startswith(b"\x7fELF")


def test_a_kernel_is_compiled_once_unless_its_file_is_damaged(compile_for, monkeypatch, tmp_path):
    shape, compiled = shape_of(5, 1, [MT]), []
    binary = compile_for(shape, "sm_90")
    monkeypatch.setattr(kernel, "_compile", lambda *_: compiled.append(1) or binary)
    assert (compile_for(shape, "sm_90"), compiled) == (binary, [])
    [file] = (tmp_path / "recapture").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert (compile_for(shape, "sm_90"), compiled) == (binary, [1])
    compile_for(shape, "sm_80")
    compile_for(shape._replace(reviewers=6), "sm_90")
    assert len(compiled) == 3
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))  # No folder can be made there.
    assert compile_for(shape, "sm_90") == binary


def test_a_gpu_that_nvrtc_does_not_know_is_named(compile_for):
    with pytest.raises(OSError, match="invalid value for --gpu-architecture"):
        compile_for(shape_of(5, 1, [MT]), "sm_20")
