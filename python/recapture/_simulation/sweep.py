"""Simulation studies: simulate, estimate and summarise in one pass."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from recapture._base.arrays import Integers
from recapture._base.checks import MAX_REPLICATES, number, whole_number
from recapture._base.progress import Meter
from recapture._base.strict_json import json_ready
from recapture._base.table import Table
from recapture._base.threads import worker_count
from recapture._model.engine import COMPILED
from recapture._model.methods import Method, MethodLike, resolve_all
from recapture._model.prior import Prior
from recapture._model.scenario import Scenario
from recapture._simulation.checkpoint import Checkpoint
from recapture._simulation.replicates import Replicates, Seed, settle_seed
from recapture._simulation.summary import COLUMNS, RESOLUTION, call_estimator, figures, merge
from recapture._simulation.tasks import Job, Piece, estimation_cost, run_pieces, simulation_cost

if TYPE_CHECKING:
    from concurrent.futures import Executor

_SHOWN = "failure_rate", "median_error", "median_relative_error", "coverage"


def sweep(
    scenarios: Scenario | Iterable[Scenario],
    methods: MethodLike | Iterable[MethodLike],
    replicates: int,
    *,
    rng: Seed = None,
    workers: int = 1,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    effectiveness: float = 0.7,
    prior: Prior | str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Table:
    """Score each method on the same `replicates` simulated reviews of each scenario.

    The table has a row for each scenario and method, and depends on the seed alone: not on
    `workers`, the `executor`, interruptions, or the other rows.
    docs/reference/sweeps.md lists its columns.

    - `executor`: any `concurrent.futures.Executor`, such as Dask's `client.get_executor()`.
    - `checkpoint`: a file to resume from and save to. With `rng=None`, its seed is used.
    - `effectiveness`: the share found at which a review should pass, for `decision_accuracy`.
    - `prior`: for each "bayes" method that has none of its own.
    - `progress`: called with the share of the work that is done.

    >>> [row] = sweep(Scenario(100, [0.3] * 5), "mt-mle", 100_000, rng=1).rows()
    >>> round(row["median_error"]), round(row["coverage"], 2)
    (-1, 0.97)
    """
    study = scenarios, resolve_all(methods, prior), replicates, rng
    return sweep_with(COMPILED, *study, workers, executor, checkpoint, effectiveness, progress)


def sweep_with(
    engine: str,
    scenarios: Scenario | Iterable[Scenario],
    methods: MethodLike | Iterable[MethodLike],
    replicates: int,
    rng: Seed,
    workers: int,
    executor: Executor | None,
    checkpoint: str | os.PathLike[str] | None,
    effectiveness: float,
    progress: Callable[[float], object] | None,
) -> Table:
    job = Job(engine, resolve_all(methods), number("effectiveness", effectiveness, 0, 1))
    replicates = whole_number("replicates", replicates, 1, MAX_REPLICATES)
    workers = worker_count(workers)
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(f"executor is {executor!r}; give a concurrent.futures.Executor")
    meter = Meter(progress, 1)
    run = _Run(job, _scenario_list(scenarios), replicates, settle_seed(rng))
    with ExitStack() as cleanup:
        if checkpoint is not None:
            cleanup.callback(run.resume(checkpoint, adopt_seed=rng is None).save)
        pieces = run.pieces()
        run.recompute(pieces, workers, executor)
        meter.work = sum(piece.cost * piece.span.stop for piece in pieces)
        meter.advance(sum(piece.cost * piece.span.start for piece in pieces))
        results = cleanup.enter_context(closing(run_pieces(job, pieces, workers, executor)))
        for piece, summaries in results:
            run.add(piece, summaries)
            meter.advance(piece.cost * len(piece.span))
    return run.table()


def _scenario_list(scenarios: Scenario | Iterable[Scenario]) -> list[Scenario]:
    listed = list(scenarios) if isinstance(scenarios, Iterable) else [scenarios]
    if not listed:
        raise ValueError("scenarios is empty; give at least one Scenario")
    for scenario in listed:
        if not isinstance(scenario, Scenario):
            raise TypeError(f"scenarios holds {scenario!r}; give Scenario objects")
    return listed


def parameter_names(scenarios: Iterable[Scenario]) -> list[str]:
    """The columns that the scenarios add to their table."""
    names = list(dict.fromkeys(name for s in scenarios for name in s.parameters or ()))
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"a parameter is named {name!r}; name it with a string")
        if name in ("scenario", "method", "replicates", *COLUMNS, "seed", "version"):
            raise ValueError(f"a parameter is named {name!r}, as a column is; rename it")
    return names


class _Run:
    """Gathers the summaries. Only unfinished scenarios keep theirs in memory."""

    def __init__(self, job: Job, scenarios: list[Scenario], replicates: int, seed: int) -> None:
        self.job, self.scenarios, self.replicates, self.seed = job, scenarios, replicates, seed
        self.parameters = parameter_names(scenarios)
        self.totals = [_total(scenario) for scenario in scenarios]
        self.saved: Checkpoint | None = None
        self.notes: tuple[str, ...] = ()
        self.unfinished: dict[int, list[Integers]] = {}
        self.rows: list[Sequence[Any]] = [()] * (len(scenarios) * len(job.methods))

    def resume(self, path: str | os.PathLike[str], adopt_seed: bool) -> Checkpoint:
        self.saved = saved = Checkpoint(path)
        if adopt_seed and saved.study:
            self.seed = saved.study["seed"]
        identity = {
            "seed": self.seed,
            "scenarios": [scenario._fingerprint.hex() for scenario in self.scenarios],
            "methods": [self.identify(method) for method in self.job.methods],
            "effectiveness": self.job.effectiveness,
            "engine": "compiled" if self.job.engine == COMPILED else "reference",
        }
        saved.begin(identity, self.replicates)
        for place, done in saved.done.items():
            if done == self.replicates and place not in saved.outdated:
                self.finish(place, saved.load(place))
        return saved

    def identify(self, method: Method) -> dict[str, Any]:
        """Ours go by their options, and a user's function by its name and some of its answers.

        So a function may be repaired between two runs, but not swapped for another.
        """
        if isinstance(method.estimator, str):
            options = {key: value for key, value in _options(method).items() if key != "name"}
            revision = method._traits.revision
            return options | ({"revision": revision} if revision > 1 else {})
        first = self.scenarios[0]
        digests = set()
        for _ in range(2):  # A function that draws random numbers has only its name to go by.
            batch = Replicates(self.job.engine, first._simulation(self.seed), range(32))
            answers = call_estimator(method, batch, _label(first))
            digests.add(sha256(" ".join(f"{x:.6g}" for x in answers.flat).encode()).hexdigest())
        return {"name": method.name, "answers": digests.pop() if len(digests) == 1 else None}

    def pieces(self) -> list[Piece]:
        done = self.saved.done if self.saved else {}
        estimating = estimation_cost(self.job.methods)
        return [
            Piece(
                place,
                source := scenario._simulation(self.seed),
                range(done.get(place, 0), self.replicates),
                self.totals[place] is None,
                _label(scenario),
                simulation_cost(source) + estimating,
            )
            for place, scenario in enumerate(self.scenarios)
        ]

    def recompute(self, pieces: list[Piece], workers: int, executor: Executor | None) -> None:
        """Replace what an earlier revision of a method left in the checkpoint."""
        if not self.saved or not self.saved.outdated:
            return
        indices = sorted({index for each in self.saved.outdated.values() for index in each})
        job = self.job._replace(methods=[self.job.methods[index] for index in indices])
        self.notes = (
            f"Checkpoint {self.saved.name} had rows from an earlier version of "
            f"{', '.join(method.name for method in job.methods)}, whose answers have changed. "
            "Those are recomputed from the seed.",
        )
        warnings.warn(self.notes[0], stacklevel=4)
        again = [pieces[p]._replace(span=range(self.saved.done[p])) for p in self.saved.outdated]
        fresh: list[Integers] = []
        with closing(run_pieces(job, again, workers, executor)) as results:
            for (place, _, span, *_), more in results:
                fresh = [*map(merge, zip(fresh, more, strict=True))] if span.start else more
                if span.stop == self.saved.done[place]:
                    summaries = dict(enumerate(self.saved.load(place)))
                    summaries.update(zip(indices, fresh, strict=True))
                    self.keep(place, span.stop, list(summaries.values()))

    def add(self, piece: Piece, summaries: list[Integers]) -> None:
        """Take in the replicates that follow those so far."""
        place = piece.place
        earlier = self.unfinished.pop(place, None)
        if earlier is None and self.saved and piece.span.start:
            earlier = self.saved.load(place)
        if earlier:
            summaries = [merge(pair) for pair in zip(earlier, summaries, strict=True)]
        self.keep(place, piece.span.stop, summaries)

    def keep(self, place: int, done: int, summaries: list[Integers]) -> None:
        if self.saved:
            self.saved.note(place, done, summaries)
        if done == self.replicates:
            self.finish(place, summaries)
        else:
            self.unfinished[place] = summaries

    def finish(self, place: int, summaries: Sequence[Integers]) -> None:
        engine, methods = self.job.engine, self.job.methods
        scenario, total = self.scenarios[place], self.totals[place]
        head = scenario.label, *map((scenario.parameters or {}).get, self.parameters)
        for index, summary in enumerate(summaries):
            values = figures(engine, summary, total, True)
            row = *head, methods[index].name, self.replicates, *values
            self.rows[place * len(methods) + index] = row

    def table(self) -> Table:
        study = {
            "scenarios": self.scenarios,
            "methods": [_options(method) for method in self.job.methods],
            "replicates": self.replicates,
            "effectiveness": self.job.effectiveness,
            "resolution": RESOLUTION,
        }
        columns = "scenario", *self.parameters, "method", "replicates", *COLUMNS
        shown = "scenario", "method", *_SHOWN
        table = Table(columns, self.rows, seed=self.seed, study=study, shown=shown)
        table.notes = self.notes
        return table


def _total(scenario: Scenario) -> int | None:
    """The true total, if every error of the remainder is also the error of that same total."""
    return None if scenario.random_count or scenario.false_alarms else sum(scenario.defects)


def _label(scenario: Scenario) -> str:
    return f"scenario {scenario.label!r}"


def _options(method: Method) -> dict[str, Any]:
    """Defaults too, since a later version could change them."""
    if callable(method.estimator):
        return {"name": method.name}
    given = ((field.name, getattr(method, field.name)) for field in fields(method) if field.init)
    return {name: json_ready(value) for name, value in given if value is not None}
