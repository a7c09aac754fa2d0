"""Cuts a sweep into tasks of about equal time, and runs them on any executor."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from recapture._base.arrays import Floats
from recapture._base.threads import thread_pool
from recapture._model.declarations import Part, Simulation
from recapture._model.methods import Method
from recapture._simulation.scoring import Scoring, summarise_all
from recapture._simulation.summary import as_lists, figures
from recapture._version import __version__

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_FIRST_COST = 2000.0  # Of a task, until one has been timed.
# A scenario on which the methods return at once says nothing about the next one.
_MOST_COST_A_SECOND = 1e9
_WIDTHS = {"cpu": 32, "cuda": 2**15}  # Fewer replicates would take as long.
_MOST_PIECES = 256  # In a task, whose summaries all come back at once.
MOST_WAITING = 4096  # Later pieces are not made yet.
# Dask grows an adaptive cluster only when each worker has over five seconds of work waiting.
_TASKS_A_REMOTE_WORKER = 12
_TASKS_A_THREAD = 4  # Enough to outlast a checkpoint's save.


class Piece(NamedTuple):
    """Some replicates of the scenario at `place` in the study."""

    place: int
    source: Simulation
    span: range
    total: int | None  # The true total, unless it varies.
    label: str
    cost: int  # Of one replicate, in units of a nanosecond or more.


class Job(NamedTuple):
    """What is done with every piece."""

    scoring: Scoring
    replicates: int = 0  # A piece of so many gets its figures too.
    version: str = __version__


class _Outcome(NamedTuple):
    summaries: list[list[bytes]]
    figures: Floats | None  # As `figures_of` gives them, for the whole pieces.
    seconds: float


# A piece, with its summaries and, if it is whole, its figures.
Result = tuple[Piece, list[bytes], list[list[float]] | None]


def simulation_cost(source: Simulation) -> int:
    t, words = source.reviewers, 2.0
    for size, p, direct, _ in source.types:
        words += 4 * t if direct else size / (4 if source.difficulty or p.ndim > 1 else 64)
    return int(t * words)


def estimation_cost(methods: Iterable[Method]) -> int:
    return sum(method._traits.cost for method in methods)


def run_task(job: Job, pieces: Sequence[Piece], _nonce: str = "") -> _Outcome:
    """Depends on its arguments alone, so running it twice is harmless.

    The nonce keeps an executor that merges equal calls, as Dask's does, from sharing a task
    between two sweeps.
    """
    if job.version != __version__:
        raise ImportError(f"a worker has recapture {__version__}; install {job.version} on it")
    began = perf_counter()
    parts = [Part(piece.source, piece.span, piece.total is None) for piece in pieces]
    summaries = summarise_all(job.scoring, parts, (piece.label for piece in pieces))
    whole = [i for i, piece in enumerate(pieces) if len(piece.span) == job.replicates]
    values = (
        figures_of(job.scoring, [(pieces[i].total, summaries[i]) for i in whole]) if whole else None
    )
    return _Outcome(summaries, values, perf_counter() - began)


def figures_of(scoring: Scoring, scenarios: Sequence[tuple[int | None, list[bytes]]]) -> Floats:
    """Of shape (scenarios, methods, columns), from each scenario's total and summaries."""
    totals = [total for total, summaries in scenarios for _ in summaries]
    every = [summary for _, summaries in scenarios for summary in summaries]
    values = figures(scoring.engine, every, totals, scoring.further, True)
    return values.reshape(len(scenarios), len(scoring.methods), -1)


def _results(job: Job, task: list[Piece], outcome: _Outcome) -> Iterator[Result]:
    rows = iter(() if outcome.figures is None else as_lists(outcome.figures))
    for piece, summaries in zip(task, outcome.summaries, strict=True):
        whole = len(piece.span) == job.replicates
        yield piece, summaries, next(rows) if whole else None


class Cutter:
    """Sizes each task by how fast the last one ran. No result depends on where the cuts fall."""

    def __init__(
        self, pieces: Iterable[Piece], seconds: float, workers: int, device: str = "cpu"
    ) -> None:
        self.later = (piece for piece in pieces if piece.span)
        self.waiting: deque[Piece] = deque()
        self.left = 0
        self.seconds = seconds
        self.workers = workers
        self.width = _WIDTHS[device]
        self.budget = _FIRST_COST
        self._refill()

    def _refill(self) -> None:
        # A few at a time, so that the workers need not wait for them all.
        room = min(MOST_WAITING - len(self.waiting), 2 * _MOST_PIECES)
        more = list(islice(self.later, max(room, 0)))
        self.waiting += more
        self.left += _cost(more)

    def cut(self) -> list[Piece]:
        task: list[Piece] = []
        # Tasks shrink towards the end, so that the workers finish together.
        share = self.left / (2 * self.workers) if self.workers > 1 else self.left
        budget = max(self.budget / 128, min(self.budget, max(share, _FIRST_COST)))
        while self.waiting and budget > 0 and len(task) < _MOST_PIECES:
            piece = self.waiting.popleft()
            worth = max(budget, self.budget / 16)  # Each part of a piece fills bins of its own.
            count = self.width * (1 + int(worth / piece.cost / self.width))
            if 1.25 * count < len(piece.span):
                self.waiting.appendleft(piece._replace(span=piece.span[count:]))
                piece = piece._replace(span=piece.span[:count])
            task.append(piece)
            budget -= piece.cost * len(piece.span)
        self.left -= _cost(task)
        self._refill()
        return task

    def learn(self, task: Sequence[Piece], seconds: float) -> None:
        most = _MOST_COST_A_SECOND * self.width / _WIDTHS["cpu"]
        self.budget = self.seconds * min(_cost(task) / max(seconds, 1e-9), most)


def _cost(pieces: Iterable[Piece]) -> int:
    return sum(piece.cost * len(piece.span) for piece in pieces)


def run_pieces(
    job: Job, pieces: Iterable[Piece], workers: int, executor: Executor | None
) -> Generator[Result, None, None]:
    """Yield the summaries of each part of each piece, in order."""
    device = job.scoring.device
    if executor is not None:
        cutter = Cutter(pieces, 1.0, workers, device)
        yield from _run_on(executor, job, cutter, _TASKS_A_REMOTE_WORKER, _TASKS_A_REMOTE_WORKER)
        return
    # Ctrl-C stops a kernel at once, but has to wait for a user's function on another thread.
    theirs = any(callable(method.estimator) for method in job.scoring.every_method)
    workers = workers if device == "cpu" else 1
    cutter = Cutter(pieces, 0.1 if theirs else 0.4, workers, device)
    # The first task, a short one that times the rest, always runs here.
    while cutter.waiting:
        task = cutter.cut()
        outcome = run_task(job, task)
        cutter.learn(task, outcome.seconds)
        yield from _results(job, task, outcome)
        if workers > 1 and cutter.waiting:
            with thread_pool(workers) as pool:
                yield from _run_on(pool, job, cutter, 1, _TASKS_A_THREAD)


def _run_on(
    executor: Executor, job: Job, cutter: Cutter, ahead: int, depth: int
) -> Iterator[Result]:
    """Each worker gets `ahead` tasks at first, while they are still short, and then `depth`."""
    flying: deque[tuple[list[Piece], Future[_Outcome]]] = deque()
    census = _Census(cutter.workers)

    def submit(task: list[Piece]) -> tuple[list[Piece], Future[_Outcome]]:
        # Dask would search bare arguments, element by element, for its own futures.
        return task, executor.submit(partial(run_task, job, task), os.urandom(8).hex())

    try:
        while cutter.waiting or flying:
            while cutter.waiting and len(flying) <= ahead * cutter.workers:
                flying.append(submit(cutter.cut()))
            task, future = flying[0]
            try:
                outcome = future.result()
            except AttributeError:  # Dask's, when a worker dies just as its result is fetched.
                flying[0] = submit(task)
                outcome = flying[0][1].result()
            flying.popleft()
            cutter.workers, ahead = census.count(outcome.seconds), depth
            cutter.learn(task, outcome.seconds)
            yield from _results(job, task, outcome)
    finally:
        for _, future in flying:
            future.cancel()


class _Census:
    """An executor does not say how many workers it has, but their busy time does."""

    def __init__(self, least: int) -> None:
        self.least = self.workers = least
        self.began, self.times = perf_counter(), list[float]()

    def count(self, seconds: float) -> int:
        """Take in one more task's time. The count can double with each round of tasks."""
        self.times.append(seconds)
        if len(self.times) > 2 * self.workers:
            busy = round(sum(self.times) / max(perf_counter() - self.began, 1e-9))
            self.workers = max(self.least, min(busy, len(self.times)))
            self.began, self.times = perf_counter(), []
        return self.workers
