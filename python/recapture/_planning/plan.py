"""`plan`: what each number of extra reviewers would find, and the verdict that would follow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from recapture._base.checks import MAX_DEFECTS, MAX_REVIEWERS, one_or_many, whole_number
from recapture._base.seeds import Seed, settle_seed
from recapture._base.table import Table
from recapture._inference.decide import verdicts
from recapture._inference.inquiry import Inquiry, ask
from recapture._inference.target import Target
from recapture._model.declarations import VERDICT_LEVEL, Evidence, Question
from recapture._model.engine import kernels
from recapture._model.evidence import gather
from recapture._model.methods import Method
from recapture._model.prior import Prior
from recapture._model.scenario import Scenario
from recapture._model.tallying import Data
from recapture._planning.futures import Futures
from recapture._simulation.replicates import simulate

COLUMNS = "extra_reviewers", "reviewers", "new_defects", "pass_probability", "reinspect_probability"
_FUTURES = 1000


def plan(
    data: Data | Scenario | Prior | None = None,
    effectiveness: float | None = None,
    *,
    max_remaining: int | None = None,
    prior: Prior | str | None = None,
    extra_reviewers: int | Iterable[int] | None = None,
    defects: int | None = None,
    confidence_level: float = VERDICT_LEVEL,
    rng: Seed = 1,
) -> Table:
    """For each number of extra reviewers, the new defects expected and the chance of each verdict.

    They read the same document, before any fix, and `decide` then judges the whole review by the
    same target, `prior` and `confidence_level`. By default there are 0 to 10 of them.

    Before a review, give a `Scenario`, whose reviewers are taken in turn and then over again. Or
    give only a prior, with `defects` unless it was learned. The chances come from 1,000 simulated
    futures, and so are good to about 3 points.

    >>> table = plan(Scenario(60, [0.4] * 3), extra_reviewers=[2, 6], prior="inspection")
    >>> [round(chance) for chance in table["pass_probability"]]
    [0, 1]
    """
    if isinstance(data, Prior):
        data, prior = None, data if prior is None else prior
    method = Method("bayes", prior=prior, confidence_level=confidence_level)
    target, seed = Target.of(effectiveness, max_remaining), settle_seed(rng)
    if target.most_by_type:
        raise TypeError(
            f"max_remaining is {max_remaining!r}; a plan takes one number for all types"
        )
    if defects is not None and data is not None:
        raise ValueError("defects is given beside a review or scenario; leave it out")
    wanted = range(11) if extra_reviewers is None else one_or_many(extra_reviewers)
    extras = sorted({whole_number("extra_reviewers", k, 0, MAX_REVIEWERS) for k in wanted})
    if isinstance(data, Scenario):
        rows = _from_scenario(data, method, target, extras, seed)
    elif data is None:
        rows = _from_prior(defects, method, target, extras, seed)
    else:
        rows = from_review(Inquiry(kernels, data, method), target, extras, seed)
    study = {"target": str(target), "prior": method.prior, "confidence_level": confidence_level}
    return Table(COLUMNS, list(rows), seed=seed, study=study)


def from_review(
    inquiry: Inquiry, target: Target, extras: list[int], seed: int, count: int = _FUTURES
) -> Iterator[tuple[Any, ...]]:
    if inquiry.shape:
        raise ValueError(f"data is a batch of shape {inquiry.shape}; give one review")
    if inquiry.status != "ok":
        raise ValueError(
            f"the review's status is {inquiry.status!r}, so it shows nothing about more reviewers; "
            "plan from a prior instead"
        )
    classes = np.count_nonzero(inquiry.evidence.frequencies) + len(inquiry.evidence.panels[0])
    count = int(np.clip(100_000 // classes, 200, count))  # Very wide reviews take fewer.
    futures = Futures.after_review(inquiry, count, np.random.default_rng(seed))
    for extra, evidence in _advance(futures, inquiry.method, extras):
        gain = inquiry.gain(extra)[0] if extra else 0.0
        yield (
            extra,
            inquiry.reviewers + extra,
            gain,
            *_chances(evidence, inquiry.method, target)[1:],
        )


def _from_prior(
    defects: int | None, method: Method, target: Target, extras: list[int], seed: int
) -> Iterator[tuple[Any, ...]]:
    belief = method.prior._belief()
    if defects is None and not belief.defects:
        raise ValueError("defects is None; say how many to plan for, or give a learned prior")
    size = 0 if defects is None else whole_number("defects", defects, 1, MAX_DEFECTS)
    futures = Futures.before_review(belief, size, _FUTURES, np.random.default_rng(seed))
    for extra, evidence in _advance(futures, method, extras):
        yield extra, extra, *(_chances(evidence, method, target) if extra else [0.0] * 3)


def _from_scenario(
    scenario: Scenario, method: Method, target: Target, extras: list[int], seed: int
) -> Iterator[tuple[Any, ...]]:
    for extra in extras:
        if not extra:
            yield 0, 0, 0.0, 0.0, 0.0
            continue
        turns = np.arange(extra) % scenario.reviewers
        panel = replace(scenario, probabilities=[p[..., turns] for p in scenario.probabilities])
        evidence = gather(kernels, simulate(panel, _FUTURES, rng=seed), method._spec)[0]
        yield extra, extra, *_chances(evidence, method, target)


def _advance(futures: Futures, method: Method, extras: list[int]) -> Iterator[tuple[int, Evidence]]:
    for before, extra in zip([0, *extras], extras, strict=False):
        for _ in range(extra - before):
            futures.add_reviewer()
        yield extra, futures.evidence(method._spec.every_column_below)


def _chances(evidence: Evidence, method: Method, target: Target) -> list[float]:
    """The mean number found, and the shares of the reviews that pass and that need reinspecting."""
    found = evidence.frequencies.sum(axis=(1, 2))
    chance = ask(kernels, evidence, method._spec, Question.CHANCE, target.allowed(found))[:, 0]
    return [float(np.mean(each)) for each in (found, *verdicts(chance, method.confidence_level))]
