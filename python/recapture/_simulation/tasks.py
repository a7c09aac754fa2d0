"""Cuts a sweep into tasks of about equal time, and runs them on any executor."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from recapture._base.arrays import Integers
from recapture._base.threads import thread_pool
from recapture._model.declarations import Simulation
from recapture._model.methods import Method
from recapture._simulation.scoring import Scoring, summarise
from recapture._version import __version__

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_FIRST_COST = 2000.0  # Of a task, until one has been timed.
# A scenario on which the methods return at once says nothing about the next one.
_MOST_COST_A_SECOND = 1e9
_MOST_PIECES = 256  # In a task, whose summaries all come back at once.
MOST_WAITING = 4096  # Later pieces are not made yet.
# Dask grows an adaptive cluster only when each worker has over five seconds of work waiting.
_TASKS_A_REMOTE_WORKER = 12


class Piece(NamedTuple):
    """Some replicates of the scenario at `place` in the study."""

    place: int
    source: Simulation
    span: range
    relative: bool
    label: str
    cost: int  # Of one replicate, in units of a nanosecond or more.


class Job(NamedTuple):
    """What is done with every piece."""

    scoring: Scoring
    version: str = __version__


Outcome = tuple[list[list[Integers]], float]
Result = tuple[Piece, list[Integers]]


def simulation_cost(source: Simulation) -> int:
    t, words = source.reviewers, 2.0
    for size, p, direct, _ in source.types:
        words += 4 * t if direct else size / (4 if source.difficulty or p.ndim > 1 else 64)
    return int(t * words)


def estimation_cost(methods: Iterable[Method]) -> int:
    return sum(method._traits.cost for method in methods)


def run_task(job: Job, pieces: Sequence[Piece], _nonce: str = "") -> Outcome:
    """Depends on its arguments alone, so running it twice is harmless.

    The nonce keeps an executor that merges equal calls, as Dask's does, from sharing a task
    between two sweeps.
    """
    if job.version != __version__:
        raise ImportError(f"a worker has recapture {__version__}; install {job.version} on it")
    began = perf_counter()
    summaries = [summarise(job.scoring, p.source, p.span, p.relative, p.label) for p in pieces]
    return summaries, perf_counter() - began


class Cutter:
    """Sizes each task by how fast the last one ran. No result depends on where the cuts fall."""

    def __init__(self, pieces: Iterable[Piece], seconds: float, workers: int) -> None:
        self.later = (piece for piece in pieces if piece.span)
        self.waiting: deque[Piece] = deque()
        self.left = 0
        self.seconds = seconds
        self.workers = workers
        self.budget = _FIRST_COST
        self._refill()

    def _refill(self) -> None:
        more = list(islice(self.later, max(MOST_WAITING - len(self.waiting), 0)))
        self.waiting += more
        self.left += _cost(more)

    def cut(self) -> list[Piece]:
        task: list[Piece] = []
        budget = self.budget
        while self.waiting and budget > 0 and len(task) < _MOST_PIECES:
            piece = self.waiting.popleft()
            count = 32 * (1 + int(budget / piece.cost / 32))  # Whole vector packs.
            if 1.25 * count < len(piece.span):
                self.waiting.appendleft(piece._replace(span=piece.span[count:]))
                piece = piece._replace(span=piece.span[:count])
            task.append(piece)
            budget -= piece.cost * len(piece.span)
        self.left -= _cost(task)
        self._refill()
        return task

    def learn(self, task: Sequence[Piece], seconds: float) -> None:
        full = self.seconds * min(_cost(task) / max(seconds, 1e-9), _MOST_COST_A_SECOND)
        # Tasks shrink towards the end, so that the workers finish together.
        share = self.left / (2 * self.workers) if self.workers > 1 else self.left
        self.budget = max(full / 16, min(full, share))


def _cost(pieces: Iterable[Piece]) -> int:
    return sum(piece.cost * len(piece.span) for piece in pieces)


def run_pieces(
    job: Job, pieces: Iterable[Piece], workers: int, executor: Executor | None
) -> Generator[Result, None, None]:
    """Yield the summaries of each part of each piece, in order."""
    if executor is not None:
        yield from _run_on(executor, job, Cutter(pieces, 1.0, workers), _TASKS_A_REMOTE_WORKER)
        return
    # Ctrl-C stops a kernel at once, but has to wait for a user's function on another thread.
    theirs = any(callable(method.estimator) for method in job.scoring.every_method)
    cutter = Cutter(pieces, 0.1 if theirs else 0.4, workers)
    # The first task, a short one that times the rest, always runs here.
    while cutter.waiting:
        task = cutter.cut()
        summaries, seconds = run_task(job, task)
        cutter.learn(task, seconds)
        yield from zip(task, summaries, strict=True)
        if workers > 1 and cutter.waiting:
            with thread_pool(workers) as pool:
                yield from _run_on(pool, job, cutter, 2)


def _run_on(executor: Executor, job: Job, cutter: Cutter, depth: int) -> Iterator[Result]:
    flying: deque[tuple[list[Piece], Future[Outcome]]] = deque()
    census = _Census(cutter.workers)
    try:
        while cutter.waiting or flying:
            while cutter.waiting and len(flying) <= depth * cutter.workers:
                task = cutter.cut()
                # Dask would search bare arguments, element by element, for its own futures.
                call = partial(run_task, job, task)
                flying.append((task, executor.submit(call, os.urandom(8).hex())))
            task, future = flying[0]
            summaries, seconds = future.result()
            flying.popleft()
            cutter.workers = census.count(seconds)
            cutter.learn(task, seconds)
            yield from zip(task, summaries, strict=True)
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
