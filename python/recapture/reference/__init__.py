"""The same functions as `recapture`, computed in plain Python.

Use them to read the formulas and to check the kernels. They are thousands of times slower, and
never call the extension.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Unpack

from recapture._base.table import Table
from recapture._inference.decide import Decision, decide_with
from recapture._inference.estimate import estimate_with
from recapture._inference.forecast import Forecast, forecast_with, reviewers_needed_with
from recapture._inference.inquiry import inquire
from recapture._inference.result import Estimate
from recapture._inference.target import Limit, Target
from recapture._learning.learn import learn_with
from recapture._model.collection import Reviews
from recapture._model.engine import REFERENCE
from recapture._model.methods import (
    DEFAULT,
    Method,
    MethodLike,
    MethodOptions,
    resolve,
    resolve_all,
)
from recapture._model.prior import Prior
from recapture._model.scenario import Scenario
from recapture._model.tallying import Data
from recapture._simulation.replicates import Replicates, Seed, simulate_with
from recapture._simulation.sweep import sweep_with
from recapture.evaluation import BRIAND_METHODS, Evaluation
from recapture.evaluation._evaluate import EvaluationOptions, evaluate_with
from recapture.reference import engine

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = [
    "decide",
    "estimate",
    "evaluate",
    "forecast",
    "learn",
    "reviewers_needed",
    "simulate",
    "sweep",
]


def estimate(
    data: Data,
    method: str | Method = DEFAULT,
    *,
    workers: int = 1,
    **options: Unpack[MethodOptions],
) -> Estimate[Any]:
    """As `recapture.estimate`."""
    return estimate_with(engine, data, resolve(method, options), workers)


def forecast(
    data: Data,
    extra_reviewers: int = 1,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Forecast:
    """As `recapture.forecast`."""
    inquiry = inquire(
        engine, data, workers, confidence_level=confidence_level, prior=prior, grouped=grouped
    )
    return forecast_with(inquiry, extra_reviewers)


def reviewers_needed(
    data: Data,
    effectiveness: float = 0.7,
    *,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Any:
    """As `recapture.reviewers_needed`."""
    return reviewers_needed_with(
        inquire(engine, data, workers, prior=prior, grouped=grouped), effectiveness
    )


def decide(
    data: Data,
    effectiveness: float | None = None,
    *,
    max_remaining: Limit = None,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    extra_reviewers: int | None = None,
    confidence_level: float = 0.8,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Decision:
    """As `recapture.decide`."""
    inquiry = inquire(
        engine, data, workers, confidence_level=confidence_level, prior=prior, grouped=grouped
    )
    target = Target.of(effectiveness, max_remaining)
    return decide_with(inquiry, target, reinspection_cost, escape_cost, extra_reviewers)


def learn(reviews: Reviews, *, surfaced: float, workers: int = 1) -> Prior:
    """As `recapture.learn`."""
    return learn_with(engine, reviews, surfaced, workers)


def simulate(
    scenario: Scenario, replicates: int, *, rng: Seed = None, workers: int = 1, start: int = 0
) -> Replicates:
    """As `recapture.simulate`, with the same counts for a seed."""
    return simulate_with(REFERENCE, scenario, replicates, rng, workers, start)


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
    """As `recapture.sweep`."""
    study = scenarios, resolve_all(methods, prior), replicates, rng
    return sweep_with(REFERENCE, *study, workers, executor, checkpoint, effectiveness, progress)


def evaluate(
    reviews: Reviews,
    methods: MethodLike | Iterable[MethodLike] = BRIAND_METHODS,
    reviewers: int | Iterable[int] | None = None,
    **options: Unpack[EvaluationOptions],
) -> Evaluation:
    """As `recapture.evaluate`, with the same panels and subsets for a seed."""
    return evaluate_with(REFERENCE, reviews, methods, reviewers, options)
