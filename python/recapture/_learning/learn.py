"""`learn` and `backtest`: a team's own prior, and how it would have done."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from recapture._base.table import Table
from recapture._base.threads import worker_count
from recapture._inference.decide import decide_with
from recapture._inference.inquiry import Inquiry
from recapture._inference.target import Limit, Target
from recapture._learning.fit import PriorFit, Start
from recapture._learning.history import History
from recapture._model.collection import Reviews
from recapture._model.declarations import VERDICT_LEVEL
from recapture._model.engine import Engine, kernels
from recapture._model.methods import Method
from recapture._model.prior import DEFAULT_DOUBT, Prior
from recapture._model.review import Review
from recapture._model.rounds import Rounds

# The default's centres, but open to any of the kinds. Its size is a placeholder for the history's.
_START = Start(
    Prior(
        detection_sd=0.7, blind_share=0.03, blind_share_spread=1.0, defects=1, defects_spread=0.7
    ),
    centre_sds=(1.5, 0.8, 2.0),
    reviews=2,
)
_MOST_REFITTED = 30


def learn(reviews: Reviews, *, surfaced: float, workers: int = 1) -> Prior:
    """Fit a prior to past reviews of any sizes, whose rows of zeros came to light later.

    `surfaced` is the share of all missed defects that those rows hold: 1 if the true totals are
    known. With few reviews the result stays wide, and keeps much of the default's `doubt`.

    >>> from recapture import Scenario, simulate
    >>> history = simulate(Scenario(20, [0.5] * 3), 30, rng=1).matrices()
    >>> prior = learn(history, surfaced=1)
    >>> round(prior.detection, 1), round(prior.defects), prior.learned_from
    (0.5, 20, 30)
    """
    return learn_with(kernels, reviews, surfaced, workers)


def learn_with(engine: Engine, reviews: Reviews, surfaced: float, workers: int) -> Prior:
    history = _history(engine, reviews, surfaced)
    fit = PriorFit(history, _START, np.ones(len(history)), worker_count(workers))
    return _learned(fit.prior(), len(history))


def _history(engine: Engine, reviews: Reviews, surfaced: float) -> History:
    return History(engine, reviews, surfaced, Method("bayes", prior=_START.prior)._spec)


def _learned(prior: Prior, count: int) -> Prior:
    return replace(prior, doubt=DEFAULT_DOUBT * 2 / (2 + count), learned_from=count)


def backtest(
    reviews: Reviews,
    *,
    surfaced: float,
    effectiveness: float | None = None,
    max_remaining: Limit = None,
    workers: int = 1,
) -> Table:
    """Predict each past review's escapes by a prior learned from the others, and by the default.

    There is a row for each review and prior. `predicted` and `bound` are of the escapes that would
    surface, to be set beside `actual`. The targets are those of `decide`.

    >>> from recapture import Scenario, simulate
    >>> history = simulate(Scenario(20, [0.5] * 3), 4, rng=1).matrices()
    >>> backtest(history, surfaced=1)["prior"][:2]
    ['learned', 'default']
    """
    target, history = Target.of(effectiveness, max_remaining), _history(kernels, reviews, surfaced)
    if len(history) < 2:
        raise ValueError(
            "the history has one review; give two or more, so that one can be left out"
        )
    priors = _left_out(history, worker_count(workers))
    # The default's rows come together, so that the kernels keep its tables.
    learned, default = (
        [
            {"review": name, "prior": prior.name} | _score(review, prior, history.surfaced, target)
            for (name, review), prior in zip(history.reviews.items(), each, strict=True)
        ]
        for each in (priors, [Prior()] * len(history))
    )
    rows = [row for pair in zip(learned, default, strict=True) for row in pair]
    study = {"surfaced": history.surfaced, "target": str(target)}
    return Table(list(rows[0]), [list(row.values()) for row in rows], study=study)


def _left_out(history: History, workers: int) -> Iterator[Prior]:
    count = len(history)
    if count > _MOST_REFITTED:
        fit = PriorFit(history, _START, np.ones(count), workers)
        priors = map(fit.prior, range(count))
    else:
        priors = map(
            PriorFit.prior, (PriorFit(history, _START, row, workers) for row in 1 - np.eye(count))
        )
    return (_learned(prior, count - 1) for prior in priors)


def _score(review: Review, prior: Prior, surfaced: float, target: Target) -> dict[str, Any]:
    from scipy.special import bdtr

    actual = len(review.matrix) - review.found
    inquiry = Inquiry(
        kernels,
        _before_escapes(review),
        Method("bayes", prior=prior, confidence_level=VERDICT_LEVEL),
    )
    verdict = decide_with(inquiry, target, None, None, None).verdict
    predicted = bound = np.nan
    if inquiry.status == "ok":
        posterior = inquiry.posterior()
        # The last 1% is left out, since a remote chance of very many would swamp the mean.
        remainders = posterior.quantile(np.arange(0.0025, 0.99, 0.005))
        predicted = surfaced * float(remainders.mean())
        bound = posterior.quantile(0.95)
        if surfaced < 1:
            tries = np.unique(np.linspace(0, bound + 1, 64).round())[:, None]
            within = bdtr(np.minimum(tries, remainders), remainders.astype(int), surfaced)
            bound = float(tries[np.argmax(0.99 * within.mean(axis=1) >= 0.95), 0])
    short = bool(actual / surfaced > target.allowed(review.found))
    figures = {"found": review.found, "predicted": predicted, "bound": bound, "actual": actual}
    return figures | {"verdict": verdict, "wrong_pass": verdict == "pass" and short}


def _before_escapes(review: Review) -> Review:
    rows = np.flatnonzero(review.matrix.any(axis=1))
    if review.groups is None or isinstance(review, Rounds):
        return review._part(rows)
    seen = None if review.seen is None else review.seen[rows]
    return Review(review.matrix[rows], groups=[review.groups[row] for row in rows], seen=seen)
