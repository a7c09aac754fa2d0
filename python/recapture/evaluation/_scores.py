"""Runs the methods on one document's virtual inspections."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recapture._base.threads import split
from recapture._model.declarations import Panels, Part
from recapture._model.engine import load
from recapture._model.methods import Method
from recapture._simulation.scoring import Scoring, summarise
from recapture._simulation.summary import COLUMNS, DETAILS, as_lists, figures
from recapture.evaluation._errors import Errors
from recapture.evaluation._filters import Filter
from recapture.evaluation._rows import Row
from recapture.evaluation._schedule import Trial

_COST_AT_ONCE = 10**8
_AT_ONCE = 2**18  # Inspections whose errors are held before they are tallied.
# Monte Carlo errors are left out: panels that share reviewers are not independent.
_RATES = ("failure_rate", "coverage", "decision_accuracy", "always_pass_accuracy")
_DETAILS = tuple(name for name in DETAILS if not name.endswith("width"))
_CAUSES = tuple(c for c in COLUMNS[2::2] if c.startswith("failure_"))


class Entry(NamedTuple):
    """A method, with the filter that makes its groups."""

    method: Method
    filter: Filter | None


class Score(NamedTuple):
    """How one method did."""

    inspections: int
    summary: bytes
    errors: Errors

    @staticmethod
    def pool(engine: str, parts: Sequence[Score]) -> Score:
        inspections, summaries, errors = zip(*parts, strict=True)
        return Score(sum(inspections), load(engine).merge(summaries), Errors.pool(errors))


def rows_of(engine: str, scores: Sequence[Score], detailed: bool) -> Iterator[Row]:
    names, summaries = _DETAILS * detailed, [score.summary for score in scores]
    every = as_lists(figures(engine, summaries, [None] * len(scores), names, False))
    for score, values in zip(scores, every, strict=True):
        summary = dict(zip(COLUMNS, values, strict=False))
        yield {
            "inspections": score.inspections,
            **{name: summary[name] for name in _RATES},
            **score.errors.figures(),
            **{name: summary[name] for name in _CAUSES},
            **dict(zip(names, values[len(COLUMNS) :: 2], strict=True)),
        }


@dataclass
class Scorer:
    engine: str
    entries: Sequence[Entry]
    effectiveness: float
    seed: int
    workers: int
    exact: bool
    detailed: bool
    report: Callable[[int], None]

    def score(self, trial: Trial) -> list[Score]:
        """One score for each entry, on the same inspections."""
        scores: list[Score] = []
        # A slow method takes short steps, so that progress shows.
        cost = sum(entry.method._traits.cost for entry in self.entries)
        step = max(1, min(_AT_ONCE, _COST_AT_ONCE // cost))
        for source in trial.sources(self.seed):
            everything = range(source.panels * trial.subsets)
            for start in everything[::step]:
                span = everything[start : start + step]
                more = self._score_span(trial, source, span)
                scores = [
                    Score.pool(self.engine, pair) for pair in zip(scores, more, strict=False)
                ] or more
                self.report(len(span))
        return scores

    def _score_span(self, trial: Trial, source: Panels, span: range) -> list[Score]:
        by_filter = defaultdict(list)
        for entry in self.entries:
            by_filter[entry.filter].append(entry.method)
        scores = {}
        for chosen, methods in by_filter.items():
            panels = source
            if chosen:
                cut = min(max(chosen.cut(source.reviewers), 0), source.reviewers)
                panels = source._replace(groups=trial.document.everything, cut=cut)
            scores[chosen] = iter(self._run(methods, panels, span, repr(trial.document.name)))
        return [next(scores[entry.filter]) for entry in self.entries]

    def _run(self, methods: list[Method], source: Panels, span: range, label: str) -> list[Score]:
        errors = np.empty((len(methods), len(span)))
        parts = []

        def run(start: int, stop: int) -> None:
            scoring = Scoring(self.engine, methods, self.effectiveness, self.detailed)
            part = Part(source, span[start:stop], False)
            parts.append(summarise(scoring, part, label, list(errors[:, start:stop])))

        split(len(span), self.workers, run, least=512)
        return [
            Score(len(span), load(self.engine).merge(summaries), Errors.of(row, self.exact))
            for row, *summaries in zip(errors, *parts, strict=True)
        ]
