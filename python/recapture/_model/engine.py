"""The calls that the compiled kernels and the reference both implement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Literal, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._base.threads import check_cancelled
from recapture._model.declarations import (
    CountArrays,
    Evidence,
    Listed,
    Panels,
    Part,
    Simulation,
    Spec,
)

COMPILED = "recapture._core"
REFERENCE = "recapture.reference.engine"


Figures: TypeAlias = tuple[int, float, float, float, float, int]
# An array is one matrix, or a batch of them along its first axis.
Source: TypeAlias = CountArrays | Listed | Simulation | Panels | NDArray[Any]


class Engine(Protocol):
    """Calls that take `start` and `stop` work on those reviews of the source, in one thread."""

    __name__: str

    def tally(
        self,
        source: Source,
        start: int,
        stop: int,
        grouped: bool,
        counts: CountArrays,
        missed: Integers,
        total: Integers,
        /,
    ) -> None:
        """Fill the arrays that are given."""

    def estimate(
        self, source: Source, start: int, stop: int, spec: Spec, out: tuple[NDArray[Any], ...], /
    ) -> None:
        """Fill the arrays of found, remaining, standard error, lower, upper and status code."""

    def estimate_one(self, source: Source, spec: Spec, /) -> Figures:
        """Return the same six for a single review."""

    def summarise(
        self,
        parts: list[Part],
        specs: Sequence[Spec],
        effectiveness: float,
        detailed: bool,
        baseline: Floats | Literal[True] | None,
        errors_out: Sequence[Floats],
        /,
    ) -> list[bytes]:
        """Score each method against the truth, and return the summaries of each part in turn.

        A `baseline` of True is the first method. With a single part, it may instead have a row each
        for another method's remainders, lower and upper bounds, and `errors_out` may have an array
        for each method's relative errors. The summaries then hold only their counters.
        """

    def score(
        self,
        columns: Floats,
        effectiveness: float,
        relative: bool,
        detailed: bool,
        baseline: Floats | None,
        /,
    ) -> bytes:
        """Summarise estimates made elsewhere: remaining, upper, found, missed and total, and
        perhaps the status code and then the lower bound."""

    def survey(
        self,
        items: tuple[Any, ...],
        review: type,
        typed: bool,
        keys: NDArray[np.uint16],
        rows: NDArray[np.int32],
        /,
    ) -> tuple[Any, ...]:
        """Return the `matrices` of `Listed`, and fill its `rows` and keys: 0 if it cannot hold one.

        It holds a plain `review` that was read whole and, if `typed`, has no groups.
        """

    def pack(self, bins: Integers, /) -> bytes:
        """Return the summary that has these rows of key, count and residual, sorted by key."""

    def merge(self, summaries: Sequence[bytes], /) -> bytes:
        """Return the summary of all their reviews together."""

    def describe(self, summaries: Sequence[bytes], keep_infinite: bool, /) -> Floats:
        """Return a row for each: its `COUNTER_KEYS` counters, the number of infinite errors that
        are kept, and then each measure's `FIGURES`, each followed by its Monte Carlo error.
        Of the widths, only the quantiles need be given."""

    def draw_matrices(
        self, source: Simulation | Panels, start: int, stop: int, cells: NDArray[np.bool_], /
    ) -> None:
        """Mark the finds in zeroed matrices."""

    def compare(self, counts: CountArrays, specs: Sequence[Spec], rows: Floats, /) -> None:
        """Fill a row for each log-linear model of one review: the remainder, its standard error,
        the status code, and the log-likelihood of the patterns given the number found."""

    def rarefy(self, counts: CountArrays, sizes: Floats, curves: Floats, /) -> None:
        """Fill the defects found and the sample coverage, of shape (reviews, sizes, 2)."""

    def fit(
        self, source: Evidence, start: int, stop: int, spec: Spec, out: tuple[NDArray[Any], ...], /
    ) -> None:
        """As `estimate`, for a method that fits one review at a time."""

    def ask(
        self, source: Evidence, start: int, stop: int, spec: Spec, question: int, answers: Floats, /
    ) -> None:
        """Replace each review's row, which starts with the argument, by the answer."""

    def posterior(self, source: Evidence, spec: Spec, /) -> tuple[Floats, Floats]:
        """Return the fields of `Posterior` for one review that "bayes" can use."""

    def explanations(self, source: Evidence, spec: Spec, /) -> Floats:
        """Return a row for each account of such a review: its relative weight, the mean and SD of
        ease, and the expected missed defects that reviewers could find, and in all."""


class Kernels(Engine, Protocol):
    """The extension, which has a few calls more."""

    __file__: str

    def estimate_small(self, cells: NDArray[Any], spec: Spec, /) -> Figures | None: ...
    def profile(self, counts: CountArrays, equal_reviewers: bool, values: Floats, /) -> None: ...
    def lay_out(self, source: Source, upload: Callable[[memoryview], int], /) -> bytes: ...
    def on_heartbeat(self, check: Callable[[], None], /) -> None: ...


def load(name: str) -> Engine:
    """Engines travel to other processes by name."""
    return cast("Engine", import_module(name))


kernels = cast("Kernels", load(COMPILED))
kernels.on_heartbeat(check_cancelled)
