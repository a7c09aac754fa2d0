"""One simulated review."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recapture._model.declarations import DefectType, Difficulty, Simulation
from recapture.reference.stream import Stream
from recapture.reference.tallies import Tallies, add, count

Matrix = NDArray[np.bool_]


class Turn(NamedTuple):
    """In a direct draw, a reviewer finds some of one class of defects, which join another."""

    reviewer: int
    old: str | int
    new: str | int
    number: int
    share: float


@dataclass
class Drawn:
    """One type's defects: their matrix, or the turns of a direct draw, and its false alarms."""

    size: int
    matrix: Matrix
    turns: list[Turn]
    false_alarms: list[int]

    def rows(self) -> Matrix:
        """The defects, and then the false alarms."""
        alone = np.eye(len(self.false_alarms), dtype=np.bool_)
        return np.vstack([self.matrix, alone.repeat(self.false_alarms, axis=0)])

    def tallies(self, weights: Any = None) -> Tallies:
        """The overlap's `weights` are this type's own counts per reviewer unless given."""
        t = len(self.false_alarms)
        if weights is None:
            weights = self.tallies([0] * t).per_reviewer
        alarms, none = self.false_alarms, [0] * (t - 1)
        first, second = (
            sum(a * float(w) ** i for a, w in zip(alarms, weights, strict=True)) for i in (1, 2)
        )
        parts = [Tallies([sum(alarms), *none], alarms, alarms, [first, *none, second])]
        if self.turns:
            return add([*parts, _tally_turns(self.turns, weights)])
        return add([*parts, count(self.matrix, np.array(weights))])


def draw(scenario: Simulation, replicate: int) -> list[Drawn]:
    stream, t, types = Stream(scenario.key, replicate), scenario.reviewers, []
    for kind in scenario.types:
        size = stream.poisson(kind.size) if scenario.random_count else kind.size
        matrix, turns = np.zeros((0, t), np.bool_), []
        if kind.direct:
            visible = size - stream.binomial(size, scenario.undetectable)
            turns = _draw_turns(stream, visible, kind.probabilities.tolist())
        elif size:
            rows = (range(row, min(row + 64, size)) for row in range(0, size, 64))
            matrix = np.vstack([_draw_word(stream, scenario, kind, word) for word in rows])
        types.append(
            Drawn(size, matrix, turns, [stream.poisson(kind.false_alarms) for _ in range(t)])
        )
    return types


def _draw_word(stream: Stream, scenario: Simulation, kind: DefectType, rows: range) -> Matrix:
    """Up to 64 defects. Bit i of `columns[j]` says that reviewer j found the i-th."""
    everything = (1 << len(rows)) - 1
    columns = [everything] * scenario.reviewers
    if kind.probabilities.ndim == 2 or scenario.difficulty:
        finds = [_draw_defect(stream, scenario, kind, row) for row in rows]
        columns = [sum(hit << i for i, hit in enumerate(hits)) for hits in zip(*finds, strict=True)]
    if kind.probabilities.ndim == 1 and scenario.difficulty != Difficulty.LOGIT_NORMAL:
        columns = list(map(stream.bernoulli, kind.probabilities.tolist(), columns))
    for j in range(1, scenario.reviewers):
        # Copying changes something only where the two reviewers differ.
        columns[j] ^= stream.bernoulli(scenario.dependence, columns[j] ^ columns[j - 1])
    visible = everything & ~stream.bernoulli(scenario.undetectable, everything)
    words = np.array([column & visible for column in columns], np.uint64)
    return (words >> np.arange(len(rows), dtype=np.uint64)[:, None] & 1).astype(np.bool_)


def _draw_defect(stream: Stream, scenario: Simulation, kind: DefectType, row: int) -> list[bool]:
    if kind.probabilities.ndim == 2:
        return [stream.uniform() < p for p in kind.probabilities[row].tolist()]
    if scenario.difficulty == Difficulty.BETA:
        # Polya's urn: after k hits in j trials, the next has chance (a + k) / (a + b + j).
        (a, b), hits = scenario.shape, list[bool]()
        for j in range(scenario.reviewers):
            hits.append(stream.uniform() < (a + sum(hits)) / (a + b + j))
        return hits
    odds = math.exp(scenario.shape[0] * stream.normal())
    return [stream.uniform() < p * odds / (p * odds + (1 - p)) for p in kind.probabilities.tolist()]


def _moves(j: int) -> list[tuple[str | int, str | int]]:
    """Where reviewer j's find moves each class: a number of finders, or the only one's name."""
    shared: Any = [(k, k + 1) for k in range(j, 1, -1)]
    return [*shared, *((f"R{first}", 2) for first in range(j)), (0, f"R{j}")]


def _draw_turns(stream: Stream, size: int, probabilities: list[float]) -> list[Turn]:
    sizes: Counter[str | int] = Counter({0: size})
    turns = []
    for j, p in enumerate(probabilities):
        for old, new in _moves(j):
            number = stream.binomial(sizes[old], p)
            turns.append(Turn(j, old, new, number, number / max(sizes[old], 1)))
            sizes[old] -= number
            sizes[new] += number
    return turns


def _tally_turns(turns: list[Turn], weights: list[int]) -> Tallies:
    """The overlap is its mean over all the matrices that have these turns."""
    t = len(weights)
    sizes: Counter[str | int] = Counter()
    weight: defaultdict[str | int, float] = defaultdict(float)
    per_reviewer, squares = [0] * t, 0.0
    for j, old, new, number, share in turns:
        carried = weight[old] * share
        squares += weights[j] * (2 * carried + number * weights[j])
        weight[old] -= carried
        weight[new] += carried + number * weights[j]
        sizes[old] -= number
        sizes[new] += number
        per_reviewer[j] += number
    alone = [sizes[f"R{j}"] for j in range(t)]
    sizes[1], weight[1] = sum(alone), sum(weight[f"R{j}"] for j in range(t))
    finders = range(1, t + 1)
    overlap = [*(weight[k] for k in finders), squares]
    return Tallies([sizes[k] for k in finders], per_reviewer, alone, overlap)
