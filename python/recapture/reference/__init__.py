"""The same functions as `recapture`, computed in plain Python.

Use them to read the formulas and to check the kernels. They are thousands of times slower, and
never call the extension.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from recapture._base.seeds import Seed
from recapture._base.table import Table
from recapture._inference.decide import Decision, decide_any
from recapture._inference.estimate import estimate_with
from recapture._inference.forecast import Forecast, forecast_with, reviewers_needed_with
from recapture._inference.inquiry import answer
from recapture._inference.models import compare_with
from recapture._inference.rarefy import rarefy_with
from recapture._inference.result import Estimate
from recapture._inference.target import Limit, Target
from recapture._learning.learn import learn_with
from recapture._model.collection import Reviews
from recapture._model.declarations import VERDICT_LEVEL
from recapture._model.engine import REFERENCE
from recapture._model.listed import Many
from recapture._model.methods import (
    DEFAULT,
    Method,
    MethodLike,
    MethodOptions,
    resolve,
)
from recapture._model.prior import Prior
from recapture._model.scenario import Scenario
from recapture._model.tallying import Data
from recapture._simulation.replicates import Replicates, simulate_with
from recapture._simulation.sweep import scoring_of, sweep_with
from recapture.evaluation import BRIAND_METHODS, Evaluation
from recapture.evaluation._evaluate import EvaluationOptions, evaluate_with
from recapture.reference import engine

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = [
    "compare_models",
    "decide",
    "estimate",
    "evaluate",
    "forecast",
    "learn",
    "rarefy",
    "reviewers_needed",
    "simulate",
    "sweep",
]


def estimate(
    data: Data | Many,
    method: MethodLike = DEFAULT,
    *,
    workers: int = 1,
    **options: Unpack[MethodOptions],
) -> Estimate[Any]:
    """As `recapture.estimate`."""
    return estimate_with(engine, data, resolve(method, options), workers)


def forecast(
    data: Data | Many,
    extra_reviewers: int = 1,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Forecast:
    """As `recapture.forecast`."""
    question = partial(forecast_with, extra_reviewers=extra_reviewers)
    return answer(
        question,
        engine,
        data,
        workers,
        confidence_level=confidence_level,
        prior=prior,
        grouped=grouped,
    )


def reviewers_needed(
    data: Data | Many,
    effectiveness: float = 0.7,
    *,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Any:
    """As `recapture.reviewers_needed`."""
    question = partial(reviewers_needed_with, effectiveness=effectiveness)
    return answer(question, engine, data, workers, prior=prior, grouped=grouped)


def decide(
    data: Data | Many,
    effectiveness: float | None = None,
    *,
    max_remaining: Limit = None,
    reinspection_cost: float | None = None,
    escape_cost: float | None = None,
    extra_reviewers: int | None = None,
    confidence_level: float = VERDICT_LEVEL,
    prior: Prior | str | None = None,
    grouped: bool = False,
    workers: int = 1,
) -> Decision:
    """As `recapture.decide`."""
    costs = reinspection_cost, escape_cost, extra_reviewers
    target = Target.of(effectiveness, max_remaining)
    return decide_any(engine, data, target, costs, workers, confidence_level, prior, grouped)


def compare_models(data: Data | Many, models: Method | Iterable[Method] | None = None) -> Table:
    """As `recapture.compare_models`."""
    return compare_with(engine, data, models)


def rarefy(data: Data | Many, reviewers: int | Iterable[int] | None = None) -> Table:
    """As `recapture.rarefy`."""
    return rarefy_with(engine, data, reviewers)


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
    detailed: bool = False,
    baseline: MethodLike | None = None,
    device: str = "cpu",
    progress: Callable[[float], object] | None = None,
) -> Table:
    """As `recapture.sweep`."""
    scoring = scoring_of(REFERENCE, methods, effectiveness, prior, detailed, baseline, device)
    return sweep_with(scoring, scenarios, replicates, rng, workers, executor, checkpoint, progress)


def evaluate(
    reviews: Reviews,
    methods: MethodLike | Iterable[MethodLike] = BRIAND_METHODS,
    reviewers: int | Iterable[int] | None = None,
    **options: Unpack[EvaluationOptions],
) -> Evaluation:
    """As `recapture.evaluate`, with the same panels and subsets for a seed."""
    return evaluate_with(REFERENCE, reviews, methods, reviewers, options)
