"""A program that embeds the library exits as it would without it, on any machine."""

import os
import subprocess
import sys
import sysconfig

import numpy as np
import pytest

import recapture as rc
from recapture._base import machine
from recapture._base.threads import worker_count

SETUP = """
import threading, time, numpy as np, recapture as rc
model = rc.Scenario(100, [0.3] * 5)
batch = rc.simulate(model, 100_000, rng=1)
"""


def python(program, **variables):
    options = {"capture_output": True, "text": True, "env": os.environ | variables, "timeout": 60}
    done = subprocess.run([sys.executable, "-c", program], **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    "call",
    [
        "rc.estimate(batch)",
        "rc.estimate(batch, 'mt-mle', workers=2)",
        "rc.estimate(batch[0]).posterior",
        "rc.sweep(model, 'mt-mle', 10**12)",
        "rc.sweep(model, 'bayes', 10**12, workers=2)",
    ],
)
def test_the_interpreter_exits_while_a_daemon_thread_works(call):
    """The slow destructor keeps the interpreter exiting until the thread wants the GIL."""
    program = f"""
def work():
    while True:
        {call}
class Slow:
    def __del__(self, wait=threading.Event().wait):
        wait(0.2)
np.slow = Slow()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
print("done")
"""
    assert python(SETUP + program) == "done\n"


def test_a_thread_can_use_workers_after_the_main_one_has_ended():
    program = """
def work():
    threading.main_thread().join()
    print(len(rc.estimate(batch, "mt-mle", workers=2).upper))
threading.Thread(target=work).start()
"""
    assert python(SETUP + program) == "100000\n"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="it has a GIL anyway")
def test_the_gil_stays_off():
    program = """
import io, sys
rc.report(rc.read(io.BytesIO(b"Review; May\\ndefect,A,B\\nD1,1,1\\nD2,0,1\\n")))
print(sys._is_gil_enabled())
"""
    assert python(SETUP + program) == "False\n"


def test_the_default_method_does_not_depend_on_the_systems_mathematics():
    """This makes glibc choose the exp and log that it would on an older processor."""
    program = """
import hashlib
results = [rc.estimate(batch[:3000]).standard_error, rc.decide(batch[:3000]).probability]
results += [rc.forecast(batch[:300]).expected, rc.estimate(batch[0]).posterior.chances]
print(hashlib.sha256(np.concatenate(results)).hexdigest())
"""
    older = "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"
    assert python(SETUP + program, GLIBC_TUNABLES=older) == python(SETUP + program)


@pytest.fixture
def container(tmp_path, monkeypatch):
    def limit(groups, files):
        for name, text in {"own": groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    return limit


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/\n", {"cpu.max": "250000 100000\n", "memory.max": "100000000\n"}),
        (
            "0::/pod/job\n",
            {
                "pod/cpu.max": "300 100",
                "pod/job/cpu.max": "max 100",
                "pod/job/memory.max": "100000000",
            },
        ),
        (
            "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n",
            {
                "cpu/cpu.cfs_quota_us": "300",
                "cpu/cpu.cfs_period_us": "100",
                "memory/memory.limit_in_bytes": "100000000",
            },
        ),
    ],
)
def test_a_containers_limits_are_respected(container, groups, files):
    container(groups, files)
    assert worker_count(-1) == 3
    with pytest.raises(ValueError, match=r"may use 0\.1 GB"):
        rc.estimate(np.broadcast_to(True, (10**7, 2, 2)))


def test_a_container_may_set_no_limit(container):
    container("1:cpu:/\n0::/\n", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"})
    assert worker_count(-1) == 64
    assert machine.usable_memory() > 10**8
