"""A large study's scenarios, each made when it is first wanted, so that work starts at once."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, overload

import numpy as np

from recapture._model.scenario import Scenario

MOST_AT_ONCE = 20_000  # They take a second to make.


class Grid(NamedTuple):
    """`make` takes a place on each axis. `content` is all that decides the draws."""

    shape: tuple[int, ...]
    make: Callable[[Sequence[Any]], Scenario]
    content: str

    def edges(self) -> Iterator[Scenario]:
        """Each axis's values beside the first of the others, which shows almost any mistake."""
        origin = [0] * len(self.shape)
        yield self.make(origin)
        for axis, size in enumerate(self.shape):
            for place in range(size - 1, 0, -(1 + size // MOST_AT_ONCE)):
                yield self.make([*origin[:axis], place, *origin[axis + 1 :]])


class LazyScenarios(Sequence[Scenario]):
    """`sample` stands for them all in checks, and `contents` in a checkpoint."""

    def __init__(self, grids: list[Grid]) -> None:
        self._grids = grids
        self._starts = [0, *accumulate(math.prod(grid.shape) for grid in grids)]
        self._made: list[Scenario | None] = [None] * self._starts[-1]
        self.sample = [scenario for grid in grids for scenario in grid.edges()]
        self.contents = [grid.content for grid in grids]

    def __len__(self) -> int:
        return len(self._made)

    @overload
    def __getitem__(self, place: int) -> Scenario: ...
    @overload
    def __getitem__(self, place: slice) -> list[Scenario]: ...
    def __getitem__(self, place: int | slice) -> Scenario | list[Scenario]:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        if (scenario := self._made[place]) is None:
            number = bisect_right(self._starts, place % len(self)) - 1
            grid, within = self._grids[number], place % len(self) - self._starts[number]
            scenario = self._made[place] = grid.make(np.unravel_index(within, grid.shape))
        return scenario


def scenarios_of(grids: list[Grid]) -> Sequence[Scenario]:
    if sum(math.prod(grid.shape) for grid in grids) > MOST_AT_ONCE:
        return LazyScenarios(grids)
    return [grid.make(places) for grid in grids for places in np.ndindex(grid.shape)]


def sample_of(scenarios: Sequence[Scenario]) -> Sequence[Scenario]:
    return scenarios.sample if isinstance(scenarios, LazyScenarios) else scenarios
