"""The calls of `Engine`, as loops over one review at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, compress, cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.checks import check_marks
from recapture._base.threads import check_cancelled
from recapture._model.declarations import (
    COUNTERS,
    STATUSES,
    CountArrays,
    Evidence,
    Panels,
    Simulation,
    Spec,
)
from recapture._model.engine import Source
from recapture._model.methods import METHODS
from recapture.reference import bayes, estimation, simulation, summary
from recapture.reference.tallies import Case, Group, Tallies, add, count, distinct_columns

describe = summary.describe


class _Review(NamedTuple):
    pooled: Tallies
    groups: list[Tallies]
    missed: int = 0
    total: int = 0

    def estimate(self, spec: Spec, with_lower: bool = True) -> Any:
        groups, t = self.groups if spec.grouped else [self.pooled], self.pooled.t
        if METHODS[spec.estimator] not in estimation.ONE_AT_A_TIME:
            return estimation.estimate(groups, spec, with_lower)
        every = self.pooled.n < spec.every_column_below
        finds = list(
            compress(self.pooled.per_reviewer, [1] * t if every else self.pooled.distinct[t:])
        )
        panel = len(finds)
        parts = [Group((panel,), (g.frequencies if every else g.distinct)[:panel]) for g in groups]
        return estimation.fit(Case(parts, sum(n * n for n in finds), 0, t), spec)


def _mark_distinct(tallies: Tallies, matrix: NDArray[Any], counted: NDArray[np.bool_]) -> None:
    tallies.distinct = [*count(matrix * counted).frequencies, *counted.astype(int).tolist()]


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
    matrix = matrix != 0
    tallies = count(matrix)
    _mark_distinct(tallies, matrix, distinct_columns(matrix))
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
    if any(kind.turns for kind in types):  # A direct draw has no columns to compare.
        for tallies in pooled, *groups:
            tallies.distinct = [*tallies.frequencies, *(int(finds > 0) for finds in weights)]
    else:
        matrices = [kind.rows() for kind in types]
        whole = np.vstack(matrices)
        for tallies, matrix in zip([pooled, *groups], [whole, *matrices], strict=True):
            _mark_distinct(tallies, matrix, distinct_columns(whole))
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
        counted = distinct_columns(matrix)
        for tallies, rows in zip([*apart, pooled], [*groups, slice(None)], strict=True):
            _mark_distinct(tallies, matrix[rows], counted)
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


def _cases(source: Evidence, start: int, stop: int) -> Iterator[Case]:
    for panels, frequencies, *rest in zip(*(a[start:stop].tolist() for a in source), strict=True):
        check_cancelled()
        groups = zip(panels, frequencies, strict=True)
        yield Case([Group(tuple(filter(None, p)), f[: sum(p)]) for p, f in groups], *rest)


def fit(source: Evidence, start: int, stop: int, spec: Spec, out: tuple[NDArray[Any], ...]) -> None:
    for i, case in enumerate(_cases(source, start, stop)):
        for column, value in zip(out, estimation.fit(case, spec), strict=True):
            column[i] = value


def ask(
    source: Evidence, start: int, stop: int, spec: Spec, question: int, answers: Floats
) -> None:
    for row, case in zip(answers[start:stop], _cases(source, start, stop), strict=True):
        row[:] = [*bayes.answer(case, spec, question, row[0]), *[np.nan] * len(row)][: len(row)]


def posterior(source: Evidence, spec: Spec) -> tuple[Floats, Floats]:
    table = bayes.Fit(next(_cases(source, 0, 1)), spec).remaining()
    return table.counts, table.chances


def explanations(source: Evidence, spec: Spec) -> Floats:
    return bayes.Fit(next(_cases(source, 0, 1)), spec).explanations()


def draw_matrices(source: Simulation, start: int, stop: int, cells: NDArray[np.bool_]) -> None:
    for i in range(start, stop):
        rows = np.vstack([kind.rows() for kind in simulation.draw(source, i)])
        cells[i - start, : len(rows)] = rows
