"""Simulation studies: simulate, estimate and summarise in one pass."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from typing import TYPE_CHECKING, Any

from recapture._base.checks import MAX_REPLICATES, flag, number, whole_number
from recapture._base.progress import Meter
from recapture._base.seeds import Seed, settle_seed
from recapture._base.table import Table
from recapture._base.threads import worker_count
from recapture._model.engine import COMPILED, load
from recapture._model.methods import MethodLike, resolve, resolve_all
from recapture._model.prior import Prior
from recapture._model.scenario import Scenario
from recapture._simulation.checkpoint import Checkpoint
from recapture._simulation.identity import identify, label, options_of
from recapture._simulation.lazy_scenarios import LazyScenarios, sample_of
from recapture._simulation.replicates import is_direct
from recapture._simulation.scoring import Scoring
from recapture._simulation.summary import COLUMNS, RESOLUTION, as_lists, with_errors
from recapture._simulation.tasks import (
    MOST_WAITING,
    Job,
    Piece,
    estimation_cost,
    figures_of,
    run_pieces,
    simulation_cost,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEVICES = "cpu", "cuda"
_Values = list[list[float]]  # One scenario's figures, for each method.
_SHOWN = (
    "failure_rate",
    "median_error",
    "median_relative_error",
    "coverage",
    "lower_coverage",
    "mae_difference",
)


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
    detailed: bool = False,
    baseline: MethodLike | None = None,
    device: str = "cpu",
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
    - `detailed`: also score the lower bound, the interval and, for "bayes", `decide`'s verdicts.
    - `baseline`: a method, or the name of one of `methods`. The table is then `detailed`, and has
      each method's mean differences from it, replicate by replicate.
    - `device`: "cuda" runs the classical methods on an NVIDIA GPU, and gives the same table.
    - `progress`: called with the share of the work that is done.

    >>> [row] = sweep(Scenario(100, [0.3] * 5), "mt-mle", 100_000, rng=1).rows()
    >>> round(row["median_error"]), round(row["coverage"], 2)
    (-1, 0.97)
    """
    scoring = scoring_of(COMPILED, methods, effectiveness, prior, detailed, baseline, device)
    return sweep_with(scoring, scenarios, replicates, rng, workers, executor, checkpoint, progress)


def scoring_of(
    engine: str,
    methods: MethodLike | Iterable[MethodLike],
    effectiveness: float,
    prior: Prior | str | None,
    detailed: bool,
    baseline: MethodLike | None,
    device: str,
) -> Scoring:
    if device not in DEVICES:
        raise ValueError(f"device is {device!r}; give 'cpu' or 'cuda'")
    if device != "cpu" and engine != COMPILED:
        raise ValueError(f"device is {device!r}, but the reference runs only on 'cpu'")
    given = resolve_all(methods)
    share, detailed = number("effectiveness", effectiveness, 0, 1), flag("detailed", detailed)
    if baseline is None:
        return Scoring(engine, resolve_all(given, prior), share, detailed, None, device)
    try:
        base = next((m for m in given if m.name == baseline), None) or resolve(baseline, {})
    except (ValueError, TypeError) as error:
        raise type(error)(f"baseline is not one of the methods, and {error}") from None
    *resolved, base = resolve_all([*given, base], prior)
    return Scoring(engine, resolved, share, True, base, device)


def sweep_with(
    scoring: Scoring,
    scenarios: Scenario | Iterable[Scenario],
    replicates: int,
    rng: Seed,
    workers: int,
    executor: Executor | None,
    checkpoint: str | os.PathLike[str] | None,
    progress: Callable[[float], object] | None,
) -> Table:
    replicates = whole_number("replicates", replicates, 1, MAX_REPLICATES)
    workers = worker_count(workers)
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(f"executor is {executor!r}; give a concurrent.futures.Executor")
    meter = Meter(progress, 1)
    run = _Run(scoring, _scenario_list(scenarios), replicates, settle_seed(rng))
    if scoring.device == "cuda":
        from recapture._simulation import cuda

        cuda.check_methods(scoring.every_method)
        cuda.check_shapes(scoring.every_method, (s._model for s in sample_of(run.scenarios)))
        if executor is None:  # Otherwise only its workers need one.
            cuda.check_present()
    with ExitStack() as cleanup:
        if checkpoint is not None:
            cleanup.callback(run.resume(checkpoint, adopt_seed=rng is None).save)
        run.recompute(workers, executor)
        # Knowing each one's cost would delay a large study, whose scenarios so count alike.
        places = range(len(run.scenarios))
        few = progress is not None and len(places) <= MOST_WAITING
        weights = list(map(run.cost, places)) if few else [1] * len(places)
        meter.work = sum(weights) * replicates
        meter.advance(sum(weights[place] * done for place, done in run.done.items()))
        results = run_pieces(Job(scoring, replicates), map(run.piece, places), workers, executor)
        for piece, summaries, values in cleanup.enter_context(closing(results)):
            run.add(piece, summaries, values)
            meter.advance(weights[piece.place] * len(piece.span))
    return run.table()


def _scenario_list(scenarios: Scenario | Iterable[Scenario]) -> Sequence[Scenario]:
    if isinstance(scenarios, LazyScenarios):
        return scenarios
    listed = list(scenarios) if isinstance(scenarios, Iterable) else [scenarios]
    if not listed:
        raise ValueError("scenarios is empty; give at least one Scenario")
    for scenario in listed:
        if not isinstance(scenario, Scenario):
            raise TypeError(f"scenarios holds {scenario!r}; give Scenario objects")
    return listed


def parameter_names(scenarios: Iterable[Scenario], further: Sequence[str] = ()) -> list[str]:
    """The columns that the scenarios add to their table."""
    names = list(dict.fromkeys(name for s in scenarios for name in s.parameters or ()))
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"a parameter is named {name!r}; name it with a string")
        if name in ("scenario", "method", "replicates", *COLUMNS, *further, "seed", "version"):
            raise ValueError(f"a parameter is named {name!r}, as a column is; rename it")
    return names


class _Run:
    """Gathers the summaries. Only unfinished scenarios keep theirs in memory."""

    def __init__(
        self, scoring: Scoring, scenarios: Sequence[Scenario], replicates: int, seed: int
    ) -> None:
        self.scoring, self.scenarios = scoring, scenarios
        self.replicates, self.seed = replicates, seed
        self.estimating = estimation_cost(scoring.every_method)
        self.engine = load(scoring.engine)
        self.parameters = parameter_names(sample_of(scenarios), with_errors(self.scoring.further))
        if any(method.interactions for method in scoring.every_method):
            _require_matrices(sample_of(scenarios))
        self.done: dict[int, int] = {}  # By the checkpoint, when this run began.
        self.saved: Checkpoint | None = None
        self.notes: tuple[str, ...] = ()
        self.unfinished: dict[int, list[bytes]] = {}
        self.rows: list[Sequence[Any]] = [()] * (len(scenarios) * len(scoring.methods))

    def resume(self, path: str | os.PathLike[str], adopt_seed: bool) -> Checkpoint:
        self.saved = saved = Checkpoint(path, self.engine)
        if adopt_seed and saved.study:
            self.seed = saved.study["seed"]
        saved.begin(identify(self.scoring, self.scenarios, self.seed, saved.study), self.replicates)
        self.done = saved.done
        finished = (p for p, done in saved.done.items() if done == self.replicates)
        current = (place for place in finished if place not in saved.outdated)
        while places := list(islice(current, 256)):
            self.finish(places, saved.load(places))
        return saved

    def cost(self, place: int) -> int:
        return simulation_cost(self.scenarios[place]._model) + self.estimating

    def piece(self, place: int) -> Piece:
        scenario = self.scenarios[place]
        source = scenario._simulation(self.seed)
        span = range(self.done.get(place, 0), self.replicates)
        return Piece(place, source, span, _total(scenario), label(scenario), self.cost(place))

    def recompute(self, workers: int, executor: Executor | None) -> None:
        """Replace what an earlier revision of a method left in the checkpoint."""
        if not self.saved or not self.saved.outdated:
            return
        indices = sorted({index for each in self.saved.outdated.values() for index in each})
        scoring = self.scoring._replace(methods=[self.scoring.methods[index] for index in indices])
        self.notes = (
            f"Checkpoint {self.saved.name} had rows from an earlier version of "
            f"{', '.join(method.name for method in scoring.methods)}, whose answers may differ. "
            "Those are recomputed from the seed.",
        )
        if any(isinstance(m.estimator, str) for m in scoring.methods):  # Users know their edits.
            warnings.warn(self.notes[0], stacklevel=4)
        again = (self.piece(p)._replace(span=range(self.done[p])) for p in self.saved.outdated)
        fresh: list[bytes] = []
        with closing(run_pieces(Job(scoring), again, workers, executor)) as results:
            for (place, _, span, *_), more, _ in results:
                fresh = self.merge(fresh, more) if span.start else more
                if span.stop == self.saved.done[place]:
                    summaries = dict(enumerate(self.saved.load([place])[0]))
                    summaries.update(zip(indices, fresh, strict=True))
                    self.keep(place, span.stop, list(summaries.values()))

    def merge(self, earlier: list[bytes], later: list[bytes]) -> list[bytes]:
        return [self.engine.merge(pair) for pair in zip(earlier, later, strict=True)]

    def add(self, piece: Piece, summaries: list[bytes], values: _Values | None) -> None:
        """Take in the replicates that follow those so far."""
        place = piece.place
        earlier = self.unfinished.pop(place, None)
        if earlier is None and self.saved and piece.span.start:
            [earlier] = self.saved.load([place])
        self.keep(
            place, piece.span.stop, self.merge(earlier, summaries) if earlier else summaries, values
        )

    def keep(
        self, place: int, done: int, summaries: list[bytes], values: _Values | None = None
    ) -> None:
        if self.saved:
            self.saved.note(place, done, summaries)
        if values:
            self.fill(place, values)
        elif done == self.replicates:
            self.finish([place], [summaries])
        else:
            self.unfinished[place] = summaries

    def finish(self, places: list[int], summaries: list[list[bytes]]) -> None:
        totals = [_total(self.scenarios[place]) for place in places]
        values = figures_of(self.scoring, list(zip(totals, summaries, strict=True)))
        for place, rows in zip(places, as_lists(values), strict=True):
            self.fill(place, rows)

    def fill(self, place: int, values: _Values) -> None:
        scenario, methods = self.scenarios[place], self.scoring.methods
        head = scenario.label, *map((scenario.parameters or {}).get, self.parameters)
        for index, figures in enumerate(values):
            row = *head, methods[index].name, self.replicates, *figures
            self.rows[place * len(methods) + index] = row

    def table(self) -> Table:
        study = {
            "scenarios": list(self.scenarios),
            "methods": [options_of(method) for method in self.scoring.methods],
            "replicates": self.replicates,
            "effectiveness": self.scoring.effectiveness,
            "resolution": RESOLUTION,
        }
        if self.scoring.baseline:
            study["baseline"] = options_of(self.scoring.baseline)
        scores = *COLUMNS, *with_errors(self.scoring.further)
        columns = "scenario", *self.parameters, "method", "replicates", *scores
        shown = "scenario", "method", *(name for name in _SHOWN if name in scores)
        table = Table(columns, self.rows, seed=self.seed, study=study, shown=shown)
        table.notes = self.notes
        return table


def _require_matrices(scenarios: Iterable[Scenario]) -> None:
    for scenario in scenarios:
        if is_direct(scenario._model):
            raise ValueError(
                f"{label(scenario)} is so large that its tallies are drawn directly, and "
                "interactions need the pairwise overlaps; give it every_trial=True"
            )


def _total(scenario: Scenario) -> int | None:
    """The true total, if every error of the remainder is also the error of that same total."""
    return None if scenario.random_count or scenario.false_alarms else sum(scenario.defects)
