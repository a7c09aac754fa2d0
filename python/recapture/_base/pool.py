"""Threads that live and die with the thread that made them.

`ThreadPoolExecutor` would keep a program from exiting while its daemon thread estimates, and
refuses work from every thread once the main one has ended.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Future(Future[T]):
    def result(self, timeout: float | None = None) -> T:
        """On Windows, Ctrl-C cannot interrupt a wait."""
        while timeout is None and not self.done():
            wait([self], 0.05)
        return super().result(timeout)


class Pool(Executor):
    """Each thread calls `prepare` first. Shutting down drops the tasks that have not begun."""

    def __init__(self, workers: int, prepare: Callable[[], None]) -> None:
        self._workers, self._prepare, self._closed = workers, prepare, False
        self._tasks: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._threads: list[Thread] = []

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = _Future()
        self._tasks.put((future, partial(fn, *args, **kwargs)))
        if len(self._threads) < self._workers:
            thread = Thread(target=self._work, name="recapture")
            thread.start()
            self._threads.append(thread)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._closed = True
        self._tasks.put(None)
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        self._prepare()
        while (task := self._tasks.get()) and not self._closed:
            future, call = task
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
        self._tasks.put(None)  # For the next thread.
