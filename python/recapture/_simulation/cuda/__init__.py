"""Sweeps on an NVIDIA GPU, from the formulas that the CPU's kernels are built from."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import groupby, pairwise

import numpy as np

from recapture._model.declarations import BIN_BITS, COUNTER_KEYS, Part, Simulation, Spec
from recapture._model.engine import kernels
from recapture._model.methods import Method
from recapture._simulation.cuda import driver, kernel
from recapture._simulation.cuda.kernel import THREADS, Shape

CHECKED = 256  # The replicates of each part that the CPU repeats.
MOST_METHODS = 32
MOST_GROUPS, MOST_TALLIES = 100, 1000  # Each thread keeps a tally for each reviewer and group.
_MOST_COPIES, _MOST_BYTES = 16, 2**29  # Of the table.


def check_methods(methods: Sequence[Method]) -> None:
    for method in methods:
        searches = method.estimator in ("bayes", "mh-mixture") or method.heterogeneity
        if searches or method.interactions or method._outside:
            raise ValueError(
                f"device 'cuda' lacks the method {method.name!r}; it has the classical ones with "
                "closed forms or likelihood roots, so sweep this one with device 'cpu'"
            )
    if (count := len({method._spec for method in methods})) > MOST_METHODS:
        raise ValueError(f"methods has {count}; with device 'cuda', give at most {MOST_METHODS}")


def check_shapes(methods: Sequence[Method], sources: Iterable[Simulation]) -> None:
    for source in sources if any(method.grouped for method in methods) else ():
        groups, most = len(source.types), min(MOST_GROUPS, MOST_TALLIES // source.reviewers)
        if groups > most:
            raise ValueError(
                f"a scenario has {source.reviewers} reviewers and {groups} types; for a grouped "
                f"method on device 'cuda', give it at most {most}"
            )


def check_present() -> None:
    with driver.Gpu():
        pass


def summarise(
    parts: list[Part], specs: Sequence[Spec], effectiveness: float, detailed: bool, paired: bool
) -> list[bytes]:
    """As `Engine.summarise`. It holds no memory of the GPU's between calls."""

    def shape_of(part: Part) -> Shape:
        assert isinstance(part.source, Simulation)
        return Shape.of(part.source, specs, detailed, paired)

    summaries: list[bytes] = []
    with driver.Gpu() as gpu, ExitStack() as held:
        table = _Table(gpu, held, shape_of(parts[0]), max(len(part.span) for part in parts))
        for shape, alike in groupby(parts, shape_of):
            binary = kernel.binary_of(shape, gpu.architecture)
            for part in alike:
                summaries += _summarise_part(table, binary, shape, part, effectiveness)
    return summaries


def _summarise_part(
    table: _Table, binary: bytes, shape: Shape, part: Part, effectiveness: float
) -> list[bytes]:
    gpu, first = table.gpu, part._replace(span=part.span[:CHECKED])
    with ExitStack() as held:

        def upload(view: memoryview) -> int:
            address = held.enter_context(gpu.memory(view.nbytes))
            gpu.write(address, np.frombuffer(view, np.uint8))
            return address

        scenario = kernels.lay_out(part.source, upload)
        ours = table.run(binary, scenario, first, effectiveness)
        rules = shape.specs, effectiveness, shape.detailed, shape.paired or None, ()
        if ours != kernels.summarise([first], *rules):
            raise OSError(
                f"the GPU and the CPU differ on replicates {first.span[0]:,} to {first.span[-1]:,},"
                " so the sweep has stopped; use device 'cpu', and report this",
            )
        return ours if first.span == part.span else table.run(binary, scenario, part, effectiveness)


class _Table:
    """Where the kernel adds up its scores. cpp/cuda/sweep.hpp has the layout."""

    def __init__(self, gpu: driver.Gpu, held: ExitStack, shape: Shape, replicates: int) -> None:
        self.gpu, self.methods = gpu, len(shape.specs)
        self.keys = 1 + shape.last_measure << BIN_BITS
        size = 16 * self.methods * self.keys
        self.copies = max(1, min(_MOST_COPIES, _MOST_BYTES // size, replicates >> 20))
        listed = self.methods * min(self.keys, COUNTER_KEYS + shape.last_measure * replicates)
        self.cells, self.list, self.length, self.flag = (
            held.enter_context(gpu.memory(n)) for n in (size * self.copies, 24 * listed, 4, 4)
        )

    def run(self, binary: bytes, scenario: bytes, part: Part, effectiveness: float) -> list[bytes]:
        gpu, span = self.gpu, part.span
        copies = max(1, min(self.copies, len(span) >> 20))
        numbers = span.start, span.stop, effectiveness, part.relative, self.cells, copies, self.flag
        gpu.launch(binary, "sweep", THREADS, len(span), scenario, *map(_word, numbers))
        gpu.wait(self.flag)
        gpu.write(self.length, np.zeros(1, np.uint32))
        places = self.cells, copies, self.list, self.length
        gpu.launch(binary, "collect", THREADS, self.methods * self.keys, *map(_word, places))
        [length] = gpu.read(self.length, np.empty(1, np.uint32))
        bins = gpu.read(self.list, np.empty((length, 3), np.int64))
        bins = bins.take(np.argsort(bins[:, 0]), axis=0)
        edges = bins[:, 0].searchsorted(self.keys * np.arange(self.methods + 1))
        bins[:, 0] %= self.keys
        return [kernels.pack(bins[start:stop]) for start, stop in pairwise(edges)]


def _word(number: float) -> bytes:
    return struct.pack("d" if isinstance(number, float) else "Q", number)
