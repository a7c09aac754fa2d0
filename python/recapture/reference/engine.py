"""The calls of `Engine`, as loops over one review at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, compress, cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.checks import MAX_DEFECTS_READ, MAX_REVIEWERS, check_marks
from recapture._base.threads import check_cancelled
from recapture._inference.target import Target
from recapture._model.declarations import (
    SIZE_CLASSES,
    STATUSES,
    CountArrays,
    Evidence,
    Listed,
    Panels,
    Part,
    Question,
    Simulation,
    Spec,
)
from recapture._model.engine import Source
from recapture._model.methods import METHODS
from recapture._model.review import Review
from recapture._model.tallying import READ_IN_PLACE
from recapture.reference import bayes, coverage, estimation, simulation, summary
from recapture.reference.loglinear import LogLinear
from recapture.reference.tallies import Case, Group, Tallies, add, count, distinct_columns

pack, merge, describe = summary.pack, summary.merge, summary.describe


class _Review(NamedTuple):
    pooled: Tallies
    groups: list[Tallies]
    missed: int = 0
    total: int = 0

    def estimate(self, spec: Spec, with_lower: bool = True) -> Any:
        if METHODS[spec.estimator] in estimation.ONE_AT_A_TIME:
            return estimation.fit(self.case(spec), spec)
        return estimation.estimate(self.groups if spec.grouped else [self.pooled], spec, with_lower)

    def case(self, spec: Spec) -> Case:
        groups, t = self.groups if spec.grouped else [self.pooled], self.pooled.t
        every = self.pooled.n < spec.every_column_below
        finds = list(
            compress(self.pooled.per_reviewer, [1] * t if every else self.pooled.distinct[t:])
        )
        panel = len(finds)
        parts = [Group((panel,), (g.frequencies if every else g.distinct)[:panel]) for g in groups]
        return Case(parts, sum(n * n for n in finds), 0, t)

    def chance(self, spec: Spec, effectiveness: float) -> float:
        """That of having found the share, under "bayes"."""
        allowed = Target(effectiveness, None, {}).allowed(self.pooled.n)
        return float([*bayes.answer(self.case(spec), spec, Question.CHANCE, allowed), np.nan][0])


def _mark_distinct(tallies: Tallies, matrix: NDArray[Any], counted: NDArray[np.bool_]) -> None:
    tallies.distinct = [*count(matrix * counted).frequencies, *counted.astype(int).tolist()]


def _reviews(source: Source, start: int, stop: int) -> Iterator[_Review]:
    if isinstance(source, Panels):
        reviews = _inspections(source, start, stop)
    elif isinstance(source, Simulation):
        reviews = (_simulated(source, i) for i in range(start, stop))
    elif isinstance(source, Listed):
        reviews = (_from_matrix(source.matrices[place]) for place in source.places[start:stop])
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


def _bits(words: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, bitorder="little").astype(bool)


def _panel_matrices(source: Panels, start: int, stop: int) -> Iterator[NDArray[np.bool_]]:
    finds, subsets = _bits(source.columns), _bits(source.subsets)
    everyone = combinations(range(len(finds)), source.reviewers)
    panels = cycle(everyone if source.members is None else source.members.tolist())
    for i, panel in zip(
        range(start, stop), islice(panels, start % source.panels, None), strict=False
    ):
        yield finds[list(panel)].T & subsets[i // source.panels, :, None]


def _inspections(source: Panels, start: int, stop: int) -> Iterator[_Review]:
    types = _bits(source.groups)
    for matrix in _panel_matrices(source, start, stop):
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
                for row, group in zip(array[i], groups, strict=True):
                    row[:] = getattr(group, name)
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
    parts: list[Part],
    specs: Sequence[Spec],
    effectiveness: float,
    detailed: bool,
    baseline: Floats | bool | None,
    errors_out: Sequence[Floats],
) -> list[bytes]:
    summaries = []
    for source, span, relative in parts:
        outcomes = _outcomes(source, span, specs, effectiveness, detailed)
        for errors, outcome in zip(errors_out, outcomes, strict=False):
            errors[:] = (outcome[0] - (outcome[4] - outcome[2])) / outcome[4]
        base = outcomes[0][[0, 6, 1]] if isinstance(baseline, bool) else baseline
        summaries += [
            score(outcome if spec.prior else outcome[:7], effectiveness, relative, detailed, base)
            for outcome, spec in zip(outcomes, specs, strict=True)
        ]
    return list(map(summary.counters_of, summaries)) if errors_out else summaries


def _outcomes(
    source: Source, span: range, specs: Sequence[Spec], effectiveness: float, detailed: bool
) -> Floats:
    outcomes = np.empty((len(specs), 8, len(span)))
    for i, review in enumerate(_reviews(source, span.start, span.stop)):
        for outcome, spec in zip(outcomes, specs, strict=True):
            found, remaining, _, lower, upper, code = review.estimate(spec, with_lower=detailed)
            chance = review.chance(spec, effectiveness) if detailed and spec.prior else np.nan
            outcome[:, i] = (
                remaining,
                upper,
                found,
                review.missed,
                review.total,
                code,
                lower,
                chance,
            )
    return outcomes


def score(
    columns: Floats, effectiveness: float, relative: bool, detailed: bool, baseline: Floats | None
) -> bytes:
    failures = np.where(np.isfinite(columns[0]), 0, STATUSES.index("failed"))
    codes = columns[5].astype(int) if len(columns) > 5 else failures
    details = summary.details(columns, effectiveness, baseline) if detailed else ({}, {})
    return summary.summarise(columns[:5], codes, effectiveness, relative, *details)


def survey(
    items: tuple[Any, ...],
    review: type,
    typed: bool,
    keys: NDArray[np.uint16],
    rows: NDArray[np.int32],
) -> tuple[Any, ...]:
    matrices = []
    for place, item in enumerate(items):
        whole = (
            isinstance(item, Review)
            and item.seen is None
            and not (typed and item.groups is not None)
        )
        cells = vars(item)["matrix"] if whole and type(item) is review else item
        plain = type(cells) is np.ndarray and cells.ndim == 2 and cells.dtype in READ_IN_PLACE
        plain = plain and len(cells) <= MAX_DEFECTS_READ and cells.shape[1] <= MAX_REVIEWERS
        size = min(len(cells) // 2, SIZE_CLASSES - 1) if plain and cells.shape[1] else 0
        keys[place] = SIZE_CLASSES * cells.shape[1] + size if plain else 0
        rows[place] = len(cells) if plain and whole else 0
        matrices.append(cells)
    return tuple(matrices)


def compare(counts: CountArrays, specs: Sequence[Spec], rows: Floats) -> None:
    review = _from_counts(counts, 0)
    for row, spec in zip(rows, specs, strict=True):
        _, remaining, error, _, _, code = review.estimate(spec)
        level = LogLinear(review.pooled, spec).level if np.isfinite(remaining) else np.nan
        row[:] = remaining, error, code, level


def rarefy(counts: CountArrays, sizes: Floats, curves: Floats) -> None:
    for curve, review in zip(curves, _reviews(counts, 0, len(curves)), strict=True):
        curve[:] = [coverage.rarefied(review.pooled, int(size)) for size in sizes]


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


def draw_matrices(
    source: Simulation | Panels, start: int, stop: int, cells: NDArray[np.bool_]
) -> None:
    if isinstance(source, Panels):
        cells[:] = [*_panel_matrices(source, start, stop)]
        return
    for i in range(start, stop):
        rows = np.vstack([kind.rows() for kind in simulation.draw(source, i)])
        cells[i - start, : len(rows)] = rows
