"""Simulated reviews, kept one by one."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.checks import MAX_REPLICATES, check_memory, whole_number
from recapture._base.seeds import Seed, settle_seed
from recapture._base.threads import worker_count
from recapture._model.counts import Counts, Deferred
from recapture._model.declarations import CountArrays, Panels, Simulation
from recapture._model.engine import COMPILED, load
from recapture._model.scenario import Scenario
from recapture._model.tallying import tally


class Replicates(Deferred[Floats]):
    """A batch of reviews whose truth is known: `missed` defects remain, of `total`.

    The tallies that few methods need, such as `alone`, `pairwise` and `groups`, are drawn on first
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
        (frequencies, finds, *_), self.missed, self.total = _draw(*self._plan, groups)
        super().__init__(frequencies, finds, partial(_replay, *self._plan, groups))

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
        if is_direct(source):
            raise ValueError(
                "this scenario is so large that its tallies are drawn directly; "
                "give it every_trial=True to have matrices"
            )
        return _matrices(engine, source, span)


def is_direct(source: Simulation | Panels) -> bool:
    """Whether tallies are drawn without a matrix."""
    return isinstance(source, Simulation) and any(kind.direct for kind in source.types)


def _draw(
    engine: str,
    source: Simulation | Panels,
    span: range,
    workers: int,
    groups: int | None,
    *detail: str,
) -> Any:
    arrays, missed, total = tally(
        load(engine), source, span, source.reviewers, groups=groups, detail=detail, workers=workers
    )
    return CountArrays._make(a if a is None or groups else a[:, 0] for a in arrays), missed, total


def _replay(
    engine: str,
    source: Simulation | Panels,
    span: range,
    workers: int,
    groups: int | None,
    name: str,
) -> Any:
    if (groups and name in ("groups", "_cells")) or (
        is_direct(source) and name in ("pairs", "_cells")
    ):
        return None
    if name == "groups":
        kinds = source.groups if isinstance(source, Panels) else source.types
        return Replicates(engine, source, span, workers, len(kinds))
    if name == "_cells":
        return _matrices(engine, source, span)
    return getattr(_draw(engine, source, span, workers, groups, name)[0], name)


def _matrices(engine: str, source: Simulation | Panels, span: range) -> NDArray[np.bool_]:
    if isinstance(source, Panels):
        rows = 64 * source.columns.shape[1]
    else:
        arrays, missed, _ = _draw(engine, source, span, 1, None)
        rows = int((arrays.frequencies.sum(axis=1) + missed).max(initial=0))
    shape = len(span), rows, source.reviewers
    check_memory("the matrices", math.prod(shape), "simulate fewer replicates")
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
