"""Runs the kernels and the reference on the same input, and measures how far apart they are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recapture._base.checks import whole_number
from recapture._base.seeds import Seed, settle_seed
from recapture._base.text import printable
from recapture._inference.estimate import estimate
from recapture._model.declarations import ESTIMATORS
from recapture._model.methods import Method, MethodLike, resolve_all
from recapture._model.prior import Prior
from recapture._model.review import Review
from recapture._model.scenario import Scenario
from recapture._model.tallying import Data
from recapture._simulation.replicates import simulate
from recapture._simulation.sweep import sweep

TOLERANCE = 1e-8
_FIELDS = "found", "remaining", "standard_error", "lower", "upper", "status"


class Comparison(NamedTuple):
    """The two paths' values of one quantity, in the review where they differ most.

    `disagreement` is their difference over the larger of 1 and the reference's size. It is
    infinite where they differ in a status, or in whether there is a finite value.
    """

    subject: str
    quantity: str
    compiled: Any
    reference: Any
    disagreement: float


@dataclass(frozen=True, repr=False)
class CrossCheck:
    """What `crosscheck` compared. `seed` is that of a scenario's replicates."""

    comparisons: tuple[Comparison, ...]
    seed: int | None = None

    @property
    def largest(self) -> Comparison:
        return max(self.comparisons, key=lambda comparison: comparison.disagreement)

    @property
    def agree(self) -> bool:
        """Whether the largest disagreement is at most 1e-8."""
        return self.largest.disagreement <= TOLERANCE

    def to_dict(self) -> dict[str, Any]:
        return {
            "agree": self.agree,
            "seed": self.seed,
            "largest": self.largest._asdict(),
            "comparisons": [comparison._asdict() for comparison in self.comparisons],
        }

    def __repr__(self) -> str:
        subject, quantity, compiled, reference, disagreement = self.largest
        return printable(
            f"The paths {'agree' if self.agree else 'DISAGREE'}. The largest of "
            f"{len(self.comparisons)} disagreements is {disagreement:.1e}, in {quantity} of "
            f"{subject}: {compiled} compiled, {reference} by the reference."
        )


def crosscheck(
    data: Data | Scenario,
    methods: MethodLike | Iterable[MethodLike] | None = None,
    *,
    prior: Prior | str | None = None,
    replicates: int = 20,
    rng: Seed = None,
) -> CrossCheck:
    """Check the compiled path against the reference, on your own review, batch or scenario.

    By default that is with every estimator and bound, and by group too where there are groups.
    A scenario is simulated, estimated and swept by both paths, with `replicates` replicates.

    >>> crosscheck([[1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]]).agree
    True
    """
    chosen = resolve_all(_every_method(data) if methods is None else methods, prior)
    if not isinstance(data, Scenario):
        return CrossCheck(tuple(_estimates(data, data, chosen)))
    count, seed = whole_number("replicates", replicates, 1, 10**6), settle_seed(rng)
    return CrossCheck(tuple(_simulations(data, chosen, count, seed)), seed)


def _every_method(data: Data | Scenario) -> tuple[Method, ...]:
    typed = isinstance(data, Review) and data.groups is not None
    typed |= isinstance(data, Scenario) and len(data.defects) > 1
    return tuple(
        Method(name, bound=bound, grouped=grouped)
        for grouped in (False, True)[: 1 + typed]
        for name, estimator in ESTIMATORS.items()
        for bound in estimator.bounds
    )


def _estimates(ours: Data, theirs: Data, methods: Iterable[Method]) -> Iterator[Comparison]:
    from recapture import reference  # It loads SciPy.

    for method in methods:
        results = estimate(ours, method), reference.estimate(theirs, method)
        for field in _FIELDS:
            yield _compare(method.name, field, *(getattr(result, field) for result in results))


def _simulations(
    scenario: Scenario, methods: tuple[Method, ...], replicates: int, seed: int
) -> Iterator[Comparison]:
    from recapture import reference

    ours, theirs = (run(scenario, replicates, rng=seed) for run in (simulate, reference.simulate))
    for field in "frequencies", "per_reviewer", "missed":
        yield _compare("the simulation", field, getattr(ours, field), getattr(theirs, field))
    yield from _estimates(ours, theirs, methods)
    rows = (run(scenario, methods, replicates, rng=seed).rows() for run in (sweep, reference.sweep))
    for row, expected in zip(*rows, strict=True):
        for column in "failure_rate", "median_error", "median_relative_error", "coverage":
            yield _compare(f"the sweep of {row['method']}", column, row[column], expected[column])


def _compare(subject: str, quantity: str, compiled: Any, reference: Any) -> Comparison:
    ours, theirs = np.ravel(compiled), np.ravel(reference)
    if not ours.size:
        raise ValueError("data is an empty batch; give at least one review")
    same = (ours == theirs) | ((ours != ours) & (theirs != theirs))
    gaps = np.where(same, 0, np.inf)
    if ours.dtype.kind != "U":
        both = np.isfinite(ours) & np.isfinite(theirs)
        gaps[both] = abs(ours[both] - theirs[both]) / np.maximum(abs(theirs[both]), 1)
    worst = gaps.argmax()
    return Comparison(subject, quantity, *(values[worst].item() for values in (ours, theirs, gaps)))
