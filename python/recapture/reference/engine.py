"""The calls of `Engine`, as loops over one review at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.checks import check_marks
from recapture._base.threads import check_cancelled
from recapture._model.declarations import COUNTERS, STATUSES, CountArrays, Panels, Simulation, Spec
from recapture._model.engine import Source
from recapture.reference import bayes, estimation, simulation, summary
from recapture.reference.tallies import Tallies, add, count

describe = summary.describe


class _Review(NamedTuple):
    pooled: Tallies
    groups: list[Tallies]
    missed: int = 0
    total: int = 0

    def estimate(self, spec: Spec, with_lower: bool = True) -> Any:
        return estimation.estimate(self.groups if spec.grouped else [self.pooled], spec, with_lower)


def _reviews(source: Source, start: int, stop: int) -> Iterator[_Review]:
    if isinstance(source, Panels):
        reviews = _inspections(source, start, stop)
    elif isinstance(source, Simulation):
        reviews = (_simulated(source, i) for i in range(start, stop))
    elif isinstance(source, CountArrays):
        reviews = (_from_counts(source, i) for i in range(start, stop))
    else:
        matrices = source[start:stop] if source.ndim == 3 else [source]
        reviews = (_from_matrix(matrix) for matrix in matrices)
    for review in reviews:
        check_cancelled()
        yield review


def _from_matrix(matrix: NDArray[Any]) -> _Review:
    check_marks("data", matrix)
    tallies = count(matrix)
    return _Review(tallies, [tallies], len(matrix) - tallies.n, len(matrix))


def _from_counts(arrays: CountArrays, i: int) -> _Review:
    groups = [
        Tallies(*([] if array is None else array[i, g].tolist() for array in arrays))
        for g in range(arrays.frequencies.shape[1])
    ]
    return _Review(groups[0], groups)  # Several groups are only ever estimated apart.


def _simulated(scenario: Simulation, i: int) -> _Review:
    types = simulation.draw(scenario, i)
    groups = [kind.tallies() for kind in types]
    weights = add(groups).per_reviewer
    pooled = add([kind.tallies(weights) for kind in types]) if len(types) > 1 else groups[0]
    total = sum(kind.size for kind in types)
    false_alarms = sum(sum(kind.false_alarms) for kind in types)
    return _Review(pooled, groups, total - (pooled.n - false_alarms), total)


def _inspections(source: Panels, start: int, stop: int) -> Iterator[_Review]:
    finds, subsets, types = (
        np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, bitorder="little").astype(bool)
        for words in (source.columns, source.subsets, source.groups)
    )
    everyone = combinations(range(len(finds)), source.reviewers)
    panels = cycle(everyone if source.members is None else source.members.tolist())
    for i, panel in zip(
        range(start, stop), islice(panels, start % source.panels, None), strict=False
    ):
        matrix = finds[list(panel)].T & subsets[i // source.panels, :, None]
        rare = matrix.sum(axis=1) <= source.cut
        groups = [*(types & rare), *(types & ~rare)] if source.cut else types
        pooled = count(matrix)
        apart = [count(matrix[group]) for group in groups] if len(groups) > 1 else [pooled]
        yield _Review(pooled, apart, source.total - pooled.n, source.total)


def tally(
    source: Source,
    start: int,
    stop: int,
    grouped: bool,
    counts: CountArrays,
    missed: Integers,
    total: Integers,
) -> None:
    for i, review in enumerate(_reviews(source, start, stop)):
        groups = review.groups if grouped else [review.pooled]
        for name, array in counts._asdict().items():
            if array is not None:
                array[i] = [getattr(group, name) for group in groups]
        missed[i], total[i] = review.missed, review.total


def estimate(
    source: Source, start: int, stop: int, spec: Spec, out: tuple[NDArray[Any], ...]
) -> None:
    for i, review in enumerate(_reviews(source, start, stop)):
        for column, value in zip(out, review.estimate(spec), strict=True):
            column[i] = value


def estimate_one(source: Source, spec: Spec) -> Any:
    return next(_reviews(source, 0, 1)).estimate(spec)


def summarise(
    source: Source,
    start: int,
    stop: int,
    specs: Sequence[Spec],
    effectiveness: float,
    relative: bool,
    errors_out: Sequence[Floats] = (),
) -> list[Integers]:
    outcomes = np.empty((len(specs), 6, stop - start))
    for i, review in enumerate(_reviews(source, start, stop)):
        for outcome, spec in zip(outcomes, specs, strict=True):
            found, remaining, _, _, upper, code = review.estimate(spec, with_lower=False)
            outcome[:, i] = remaining, upper, found, review.missed, review.total, code
    for errors, outcome in zip(errors_out, outcomes, strict=False):
        errors[:] = (outcome[0] - (outcome[4] - outcome[2])) / outcome[4]
    full = [summary.summarise(o[:5], o[5].astype(int), effectiveness, relative) for o in outcomes]
    return [bins[: len(COUNTERS)] for bins in full] if errors_out else full


def score(columns: Floats, effectiveness: float, relative: bool) -> Integers:
    codes = np.where(np.isfinite(columns[0]), 0, STATUSES.index("failed"))
    return summary.summarise(columns, codes, effectiveness, relative)


def ask(
    source: CountArrays, start: int, stop: int, spec: Spec, question: int, answers: Floats
) -> None:
    for row, review in zip(answers[start:stop], _reviews(source, start, stop), strict=True):
        row[:] = [*bayes.answer(review.groups, spec, question, row[0]), *[np.nan] * 4][:4]


def posterior(source: CountArrays, spec: Spec) -> tuple[Floats, Floats]:
    table = bayes.posterior(_from_counts(source, 0).groups, spec)
    return table.counts, table.chances


def draw_matrices(source: Simulation, start: int, stop: int, cells: NDArray[np.bool_]) -> None:
    alone = np.eye(source.reviewers, dtype=np.bool_)
    for i in range(start, stop):
        types = simulation.draw(source, i)
        rows = np.vstack(
            [m for k in types for m in (k.matrix, alone.repeat(k.false_alarms, axis=0))]
        )
        cells[i - start, : len(rows)] = rows
