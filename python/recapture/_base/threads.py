"""Threads. The kernels release the GIL, and each call has a pool of its own, so forks are safe."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING

from recapture._base.checks import whole_number
from recapture._base.machine import usable_cores

if TYPE_CHECKING:
    from concurrent.futures import Executor

_thread = threading.local()


def worker_count(workers: int) -> int:
    count = whole_number("workers", workers, -1, 4096)
    if count == 0:
        raise ValueError("workers is 0; give at least 1, or -1 for all cores")
    return count if count > 0 else usable_cores()


def check_cancelled() -> None:
    """End this thread's task if its pool has been abandoned. The kernels call it every 50 ms."""
    abandoned = getattr(_thread, "abandoned", None)
    if abandoned and abandoned.is_set():
        raise InterruptedError("the call that this thread worked for has ended")


@contextmanager
def thread_pool(workers: int) -> Iterator[Executor]:
    """A pool whose tasks stop when the block is left, as it is on Ctrl-C."""
    from recapture._base.pool import Pool

    abandoned = threading.Event()
    with Pool(workers, lambda: setattr(_thread, "abandoned", abandoned)) as pool:
        try:
            yield pool
        finally:
            abandoned.set()


def split(count: int, workers: int, run: Callable[[int, int], None], least: int = 1) -> None:
    """Call `run(start, stop)` on parts of `range(count)`, none much smaller than `least`."""
    parts = min(4 * workers, count // least)
    if workers == 1 or parts <= 1:
        return run(0, count)
    edges = [count * part // parts for part in range(parts + 1)]
    with thread_pool(workers) as pool:
        for future in [pool.submit(run, *span) for span in pairwise(edges)]:
            future.result()
