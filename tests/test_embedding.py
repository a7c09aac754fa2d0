"""What a program that embeds the library relies on."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import recapture as rc
from recapture import _core
from recapture._model.engine import Engine, Kernels

SCENARIO = rc.Scenario((30, 10), ([0.3] * 4, [0.6] * 4))
MATRIX = rc.simulate(SCENARIO, 1, rng=1).matrices()[0]


def python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def everything(seed):
    batch = rc.simulate(SCENARIO, 4000, rng=seed, workers=2)
    return [
        rc.estimate(batch, "mt-mle", grouped=True, workers=2).to_dict(),
        rc.estimate(batch[:40], workers=2).to_dict(),
        rc.estimate(MATRIX, "mt-mle").to_dict(),
        rc.decide(MATRIX).to_dict(),
        rc.forecast(MATRIX).to_dict(),
        rc.sweep(SCENARIO, "mh-jackknife", 50_000, rng=seed, workers=2).to_dict(),
        rc.evaluate([MATRIX], ["mt-mle"], [3], rng=seed).rows(),
    ]


def test_heavy_libraries_are_not_loaded():
    loaded = python(
        "import sys, recapture as rc\n"
        "[getattr(rc, name) for name in rc.__all__ if name not in ('plots', 'reference')]\n"
        "rc.report([[1, 0, 1], [1, 1, 0]]); rc.sweep(rc.Scenario(9, [0.5] * 2), 'bayes', 9)\n"
        "print(*sys.modules)"
    ).split()
    heavy = {"scipy", "sklearn", "matplotlib", "rich", "chardet", "python_calamine", "narwhals"}
    assert "recapture._core" in loaded
    assert not heavy & set(loaded)


def test_every_public_name_resolves():
    assert all(getattr(rc, name) is not None for name in dir(rc))
    with pytest.raises(AttributeError, match="estimates"):
        _ = rc.estimates


def test_both_engines_have_every_call():
    calls = {name for name in vars(Engine) if not name.startswith("_")}
    assert len(calls) > 5
    assert calls <= set(dir(_core)) & set(dir(rc.reference.engine))
    for_tests = {"special", "instruction_sets", "force_instruction_set", "NotZeroOrOne"}
    declared = {name for name in dir(Kernels) if not name.startswith("_")}
    assert {name for name in dir(_core) if not name.startswith("_")} == declared | for_tests


def test_calls_print_nothing_and_leave_no_trace(capfd):
    def state():
        legacy = np.random.get_state()  # noqa: NPY002
        return np.geterr(), signal.getsignal(signal.SIGINT), dict(os.environ), legacy

    before = state()
    everything(1)
    np.testing.assert_equal(state(), before)
    assert capfd.readouterr() == ("", "")


def test_many_python_threads():
    expected = [everything(seed) for seed in range(2)]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(everything, [0, 1] * 8)), expected * 8)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork():
    program = """
import os, signal, warnings, recapture as rc
def sweep():
    return rc.sweep(rc.Scenario(50, [0.3] * 4), "mt-mle", 500_000, rng=1, workers=2).rows()
before = sweep()
warnings.simplefilter("ignore", DeprecationWarning)  # Of forking beside NumPy's own threads.
if os.fork() == 0:
    signal.alarm(60)
    os._exit(7 if sweep() == before else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(program) == "7\n"


@pytest.mark.parametrize(
    "make",
    [
        lambda: rc.estimate(MATRIX),
        lambda: rc.forecast(MATRIX),
        lambda: rc.decide(MATRIX),
        lambda: rc.report(MATRIX),
        lambda: rc.crosscheck(MATRIX, "mt-mle"),
        lambda: rc.sweep(SCENARIO, "mt-mle", 10, rng=1),
        lambda: rc.evaluate([MATRIX], ["mt-mle"], [3], rng=1),
        lambda: rc.simulate(SCENARIO, 3, rng=1),
        lambda: rc.Counts([3, 1], [3, 2]),
        lambda: SCENARIO,
    ],
)
def test_results_pickle_and_become_plain(make):
    result = make()
    plain = result.to_dict()
    np.testing.assert_equal(pickle.loads(pickle.dumps(result)).to_dict(), plain)
    assert b"numpy" not in pickle.dumps(plain)
    assert b"recapture." not in pickle.dumps(plain)


def test_a_result_does_not_change_with_its_array():
    cells = MATRIX.astype(int)
    result = rc.estimate(cells)
    cells[:] = 1
    assert result.posterior.quantile(0.95) == rc.estimate(MATRIX).upper
