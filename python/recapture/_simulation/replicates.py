"""Simulated reviews, kept one by one."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.checks import MAX_REPLICATES, check_memory, whole_number
from recapture._base.threads import worker_count
from recapture._model.counts import Counts
from recapture._model.declarations import Panels, Simulation
from recapture._model.engine import COMPILED, load
from recapture._model.scenario import Scenario
from recapture._model.tallying import tally

if TYPE_CHECKING:
    from numpy.random import Generator

Seed: TypeAlias = "int | np.integer[Any] | Generator | None"


def settle_seed(rng: Seed) -> int:
    if rng is None:
        return int.from_bytes(os.urandom(6))  # Short enough to survive a spreadsheet.
    if isinstance(rng, int | np.integer) and not isinstance(rng, bool):
        if rng < 0:
            raise ValueError(f"rng is {rng}; give a seed from 0 up")
        return int(rng)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**48))
    raise TypeError(f"rng is {rng!r}; give an int, a NumPy Generator or None")


class Replicates(Counts):
    """A batch of reviews whose truth is known: `missed` defects remain, of `total`.

    The tallies that few methods need (`alone`, `overlap`, `distinct`, `groups`) are drawn on first
    use, by replaying the same replicates.
    """

    seed: int | None = None

    def __init__(
        self,
        engine: str,
        source: Simulation | Panels,
        span: range,
        workers: int = 1,
        groups: int | None = None,
    ) -> None:
        self._plan = engine, source, span, workers
        self._group_count = groups
        self.missed: Integers
        self.total: Integers
        (self.frequencies, self.per_reviewer, *_), self.missed, self.total = self._draw()

    def _draw(self, *detail: str) -> Any:
        engine, source, span, workers = self._plan
        groups = self._group_count
        arrays, missed, total = tally(
            load(engine),
            source,
            span,
            source.reviewers,
            groups=groups,
            detail=detail,
            workers=workers,
        )
        return [a if a is None or groups else a[:, 0] for a in arrays], missed, total

    @cached_property
    def alone(self) -> Integers:
        return self._draw("alone")[0][2]  # type: ignore[no-any-return]

    @cached_property
    def overlap(self) -> Floats:
        return self._draw("overlap")[0][3]  # type: ignore[no-any-return]

    @cached_property
    def distinct(self) -> Integers:
        return self._draw("distinct")[0][4]  # type: ignore[no-any-return]

    @cached_property
    def groups(self) -> Counts | None:
        source = self._plan[1]
        if self._group_count:
            return None
        kinds = source.groups if isinstance(source, Panels) else source.types
        return Replicates(*self._plan, groups=len(kinds))

    def __getitem__(self, index: int | slice | NDArray[Any]) -> Counts:
        """A run of replicates keeps its truth. Any other selection is plain `Counts`."""
        engine, source, span, workers = self._plan
        if not isinstance(index, slice) or span[index].step != 1:
            return super().__getitem__(index)
        part = Replicates(engine, source, span[index], workers, self._group_count)
        part.seed = self.seed
        return part

    def to_dict(self) -> dict[str, Any]:
        truth = {"missed": self.missed.tolist(), "total": self.total.tolist(), "seed": self.seed}
        return super().to_dict() | truth

    def matrices(self) -> NDArray[np.bool_]:
        """Who found what, with shape (replicates, defects, reviewers).

        Each type's defects come in turn, then its false alarms. Rows of zeros pad the replicates
        that have fewer rows than the longest.
        """
        engine, source, span, _ = self._plan
        if isinstance(source, Panels) or self._group_count:
            raise ValueError("only the batch that simulate() returns has matrices")
        if any(kind.direct for kind in source.types):
            raise ValueError(
                "this scenario is so large that its tallies are drawn directly; "
                "give it every_trial=True to have matrices"
            )
        shape = len(span), int((self.found + self.missed).max(initial=0)), source.reviewers
        check_memory("the matrices", shape[0] * shape[1] * shape[2], "simulate fewer replicates")
        cells = np.zeros(shape, np.bool_)
        load(engine).draw_matrices(source, span.start, span.start + len(span), cells)
        return cells


def simulate(
    scenario: Scenario, replicates: int, *, rng: Seed = None, workers: int = 1, start: int = 0
) -> Replicates:
    """Simulate reviews, and return their tallies beside the truth.

    A seed gives the same replicates on every machine, for any `workers`, and in `sweep`. They are
    numbered from `start`, so `simulate(scenario, 1, rng=seed, start=i)` replays replicate i.

    >>> batch = simulate(Scenario(100, [0.3] * 5), 1000, rng=1)
    >>> batch.frequencies.shape, bool((batch.found + batch.missed == 100).all()), batch.seed
    ((1000, 5), True, 1)
    """
    return simulate_with(COMPILED, scenario, replicates, rng, workers, start)


def simulate_with(
    engine: str, scenario: Scenario, replicates: int, rng: Seed, workers: int, start: int
) -> Replicates:
    if not isinstance(scenario, Scenario):
        raise TypeError(f"scenario is {scenario!r}; give a Scenario")
    start = whole_number("start", start, 0, MAX_REPLICATES)
    span = range(start, start + whole_number("replicates", replicates, 0, MAX_REPLICATES - start))
    seed = settle_seed(rng)
    batch = Replicates(engine, scenario._simulation(seed), span, worker_count(workers))
    batch.seed = seed
    return batch
