"""Runs methods on reviews whose truth is known, and summarises how they did."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.threads import check_cancelled
from recapture._model.declarations import Panels, Part, Simulation
from recapture._model.engine import load
from recapture._model.methods import Method
from recapture._model.observed import observe
from recapture._model.outside import estimate_outside
from recapture._model.tallying import empty_columns
from recapture._simulation.replicates import Replicates, is_direct
from recapture._simulation.summary import DETAILS, DIFFERENCES


class Scoring(NamedTuple):
    """What is done with every review. A `baseline` needs `detailed`."""

    engine: str
    methods: Sequence[Method]
    effectiveness: float
    detailed: bool = False
    baseline: Method | None = None
    device: str = "cpu"

    @property
    def every_method(self) -> list[Method]:
        return [*self.methods, *filter(None, [self.baseline])]

    @property
    def further(self) -> tuple[str, ...]:
        """The scores that it adds to those of every sweep."""
        return DETAILS * self.detailed + DIFFERENCES * bool(self.baseline)


def summarise_all(scoring: Scoring, parts: list[Part], labels: Iterable[str]) -> list[list[bytes]]:
    """Each method's summary of each part."""
    if any(method._outside for method in scoring.every_method):
        return [summarise(scoring, *each) for each in zip(parts, labels, strict=True)]
    wanted = [method._spec for method in scoring.methods]
    specs = list(dict.fromkeys([scoring.baseline._spec, *wanted] if scoring.baseline else wanted))
    task = parts, specs, scoring.effectiveness, scoring.detailed
    if scoring.device == "cuda":
        from recapture._simulation import cuda

        summaries = cuda.summarise(*task, bool(scoring.baseline))
    else:
        summaries = load(scoring.engine).summarise(*task, True if scoring.baseline else None, ())
    places = list(map(specs.index, wanted))
    return [[summaries[at + p] for p in places] for at in range(0, len(summaries), len(specs))]


def summarise(
    scoring: Scoring, whole: Part, label: str, errors_out: Sequence[Floats] = ()
) -> list[bytes]:
    """Score every method on the same reviews, whether or not the engine has it.

    `errors_out` may hold an array for each method, to be filled with each review's relative error.
    The summaries of built-in methods then hold only their counters.
    """
    engine, methods, (source, span, relative) = load(scoring.engine), scoring.methods, whole
    inside = [place for place, method in enumerate(methods) if not method._outside]
    outside = [place for place, method in enumerate(methods) if method._outside]
    summaries: dict[int, bytes] = {}

    def keep(place: int, more: bytes) -> None:
        summaries[place] = engine.merge([summaries[place], more]) if place in summaries else more

    # Estimates that are held as arrays take the reviews a part at a time.
    for part in _parts(source, len(span), scoring) if scoring.baseline else [slice(None)]:
        reviews, errors, baseline = span[part], [array[part] for array in errors_out], None
        if scoring.baseline:
            baseline = _estimates(scoring.engine, source, reviews, scoring.baseline, label)
        if inside:
            specs, out = [methods[p]._spec for p in inside], [errors[p] for p in inside if errors]
            task = [whole._replace(span=reviews)], specs, scoring.effectiveness, scoring.detailed
            for place, summary in zip(inside, engine.summarise(*task, baseline, out), strict=True):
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
                rules = scoring.effectiveness, relative, scoring.detailed, baseline
                keep(place, engine.score(columns, *rules))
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
