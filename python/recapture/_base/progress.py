"""Telling a caller how far a long run has got."""

from collections.abc import Callable


class Meter:
    """Reports the share of the work that is done. Whole numbers make it end at exactly 1."""

    def __init__(self, progress: Callable[[float], object] | None, work: int) -> None:
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is {progress!r}; give a function of the share that is done")
        self.progress, self.work, self.done = progress, work, 0

    def advance(self, work: int) -> None:
        self.done += work
        if self.progress is not None:
            self.progress(self.done / self.work)
