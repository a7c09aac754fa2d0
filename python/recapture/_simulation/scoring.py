"""Runs methods on reviews whose truth is known, and summarises how they did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._base.threads import check_cancelled
from recapture._model.declarations import Panels, Simulation
from recapture._model.engine import load
from recapture._model.methods import Method
from recapture._model.observed import observe
from recapture._model.outside import estimate_outside
from recapture._model.tallying import empty_columns
from recapture._simulation.replicates import Replicates, is_direct
from recapture._simulation.summary import merge


class Scoring(NamedTuple):
    """What is done with every review. A `baseline` needs `detailed`."""

    engine: str
    methods: Sequence[Method]
    effectiveness: float
    detailed: bool = False
    baseline: Method | None = None

    @property
    def every_method(self) -> list[Method]:
        return [*self.methods, *filter(None, [self.baseline])]


def summarise(
    scoring: Scoring,
    source: Simulation | Panels,
    span: range,
    relative: bool,
    label: str,
    errors_out: Sequence[Floats] = (),
) -> list[Integers]:
    """Score every method on the same reviews. `relative` bins the relative errors too.

    `errors_out` may hold an array for each method, to be filled with each review's relative error.
    The summaries of built-in methods then hold only their counters.
    """
    engine, methods, rules = (
        load(scoring.engine),
        scoring.methods,
        (scoring.effectiveness, relative),
    )
    inside = [place for place, method in enumerate(methods) if not method._outside]
    outside = [place for place, method in enumerate(methods) if method._outside]
    summaries: dict[int, Integers] = {}

    def keep(place: int, summary: Integers) -> None:
        summaries[place] = merge([summaries[place], summary]) if place in summaries else summary

    # Estimates that are held as arrays take the reviews a part at a time.
    for part in _parts(source, len(span), scoring) if scoring.baseline else [slice(None)]:
        reviews, errors, baseline = span[part], [array[part] for array in errors_out], None
        if scoring.baseline:
            baseline = _estimates(scoring.engine, source, reviews, scoring.baseline, label)
        if inside:
            specs, out = [methods[p]._spec for p in inside], [errors[p] for p in inside if errors]
            task = source, reviews.start, reviews.stop, specs, *rules, out
            for place, summary in zip(
                inside, engine.summarise(*task, scoring.detailed, baseline), strict=True
            ):
                keep(place, summary)
        for rows in _parts(source, len(reviews), scoring) if outside else ():
            batch = Replicates(scoring.engine, source, reviews[rows])
            seen, truth = observe(engine, batch)[0], (batch.found, batch.missed, batch.total)
            for place in outside:
                check_cancelled()
                _, remaining, _, lower, upper, codes = estimate_outside(
                    engine, seen, methods[place], label
                )
                if errors:
                    errors[place][rows] = (remaining - (batch.total - truth[0])) / batch.total
                columns = np.array([remaining, upper, *truth, codes, lower], np.float64)
                keep(place, engine.score(columns, *rules, scoring.detailed, baseline))
    return [summaries[place] for place in range(len(methods))]


def _parts(source: Simulation | Panels, count: int, scoring: Scoring) -> Iterator[slice]:
    """Small enough that a method could ask for their matrices or pairwise overlaps."""
    t = source.reviewers
    if isinstance(source, Panels):
        rows = 64 * source.columns.shape[1]
    else:
        rows = 0 if is_direct(source) else sum(kind.size for kind in source.types)
    step = 2**20
    if any(method._outside for method in scoring.every_method):
        step = max(32, min(2**19 // t, 2**26 // (t * (rows + 8 * t))))
    return (slice(start, start + step) for start in range(0, count, step))


def _estimates(
    engine: str, source: Simulation | Panels, span: range, method: Method, label: str
) -> Floats:
    """A row each of remainders, lower bounds and upper bounds."""
    if method._outside:
        seen, _ = observe(load(engine), Replicates(engine, source, span))
        columns = estimate_outside(load(engine), seen, method, label)
    else:
        columns = empty_columns(len(span))
        load(engine).estimate(source, span.start, span.stop, method._spec, columns)
    return np.array([columns[1], columns[3], columns[4]])
