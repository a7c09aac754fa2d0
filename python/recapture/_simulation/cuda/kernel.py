"""Compiles cpp/cuda/sweep.hpp for one shape of study, and keeps the result."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from recapture._base.files import atomic_write
from recapture._base.threads import check_cancelled, thread_pool
from recapture._model.declarations import Measure, Simulation, Spec
from recapture._model.engine import kernels
from recapture._simulation.cuda.driver import library

THREADS, BLOCKS = 128, 4
HEADERS = Path(kernels.__file__).with_name("_kernels")
# Without fused multiply-adds, doubles get the CPU's bits. No result rests on a single's last bits.
OPTIONS = "-std=c++20", "-default-device", "-fmad=false", "-prec-div=false", "-prec-sqrt=false"


class Shape(NamedTuple):
    """All that a kernel is specialised on."""

    reviewers: int
    groups: int
    specs: tuple[Spec, ...]
    detailed: bool
    paired: bool

    @staticmethod
    def of(source: Simulation, specs: Sequence[Spec], detailed: bool, paired: bool) -> Shape:
        groups = len(source.types) if any(spec.grouped for spec in specs) else 1
        return Shape(source.reviewers, groups, tuple(specs), detailed, paired)

    @property
    def last_measure(self) -> int:
        return len(Measure) if self.paired else Measure.WIDTHS + self.detailed

    def source(self) -> str:
        rules = (
            f"{{Estimator({s.estimator}), Bound({s.bound}), {s.option}, {s.grouped:d}, "
            f"{s.z.hex()}, {s.radius.hex()}, {s.equal_reviewers:d}, 0}}"
            for s in self.specs
        )
        constants = {
            "REVIEWERS": self.reviewers,
            "GROUPS": self.groups,
            "METHODS": len(self.specs),
            "RULES": ", ".join(rules),
            "DETAILED": int(self.detailed),
            "PAIRED": int(self.paired),
            "LAST_MEASURE": int(self.last_measure),
            "THREADS": THREADS,
            "BLOCKS": BLOCKS,
        }
        lines = (f"#define {name} {value}\n" for name, value in constants.items())
        return "".join(lines) + '#include "cuda/sweep.hpp"\n'


@cache
def _headers() -> dict[bytes, bytes]:
    files = sorted(HEADERS.rglob("*.hpp"))
    return {file.relative_to(HEADERS).as_posix().encode(): file.read_bytes() for file in files}


@lru_cache(maxsize=64)
def binary_of(shape: Shape, architecture: str) -> bytes:
    """From the user's cache if it is there and whole. A cache that cannot be used is no error."""
    source, options = shape.source(), [*OPTIONS, "-no-cache", f"-arch={architecture}"]
    name = sha256(repr((source, options, _headers(), _nvrtc("Version"))).encode()).hexdigest()
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    file = Path(folder, "recapture", name)
    with suppress(OSError):
        kept = file.read_bytes()
        if kept[:32] == sha256(kept[32:]).digest():
            return kept[32:]
    with thread_pool(1) as pool:  # So that Ctrl-C is heard.
        binary = pool.submit(_compile, source, options).result()
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(file) as out:
            out.write(sha256(binary).digest() + binary)
    return binary


def _nvrtc(name: str, *arguments: object) -> list[Any]:
    try:
        status, *results = getattr(library("nvrtc"), f"nvrtc{name}")(*arguments)
    except RuntimeError:
        raise ModuleNotFoundError(
            "device 'cuda' needs NVRTC; run 'pip install \".[cuda]\"' in the project's folder"
        ) from None
    if status:
        raise OSError(f"NVRTC failed in {name}, with {status.name}")
    return list(results)


def _is_cancelled(*_: object) -> bool:
    try:
        check_cancelled()
    except InterruptedError:
        return True
    return False


_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(_is_cancelled)


def _compile(source: str, options: list[str]) -> bytes:
    names, texts = list(_headers()), list(_headers().values())
    [program] = _nvrtc("CreateProgram", source.encode(), b"sweep.cu", len(names), texts, names)

    def fetch(part: str) -> bytes:
        content = bytearray(*_nvrtc(f"Get{part}Size", program))
        _nvrtc(f"Get{part}", program, content)
        return bytes(content)

    try:
        _nvrtc("SetFlowCallback", program, ctypes.cast(_CALLBACK, ctypes.c_void_p).value, 0)
        _nvrtc("CompileProgram", program, len(options), [option.encode() for option in options])
        return fetch("CUBIN")
    except OSError as error:
        raise OSError(f"{error}: {fetch('ProgramLog')[:-1].decode().strip()}") from None
    finally:
        _nvrtc("DestroyProgram", program)
