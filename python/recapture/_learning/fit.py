"""Fitting a prior to a history, by marginal likelihood with some weight left on a starting point.

Detection, the spread of difficulty and the blind share are each normal on the logit scale. The
engine gives each review's slope and curvature in their centres, and the steps here need no more.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._inference.inquiry import ask
from recapture._learning.history import History
from recapture._model.declarations import MOST_DIFFICULTY_SD, Question
from recapture._model.prior import LIMITS, Prior

STEPS = 30
_CENTRES = {"detection": 1, "difficulty_sd": MOST_DIFFICULTY_SD, "blind_share": 1}
_SPREADS = "detection_sd", "difficulty_sd_spread", "blind_share_spread"


class Start(NamedTuple):
    """What is believed before the history. `prior` holds the centres and the spreads."""

    prior: Prior
    centre_sds: tuple[float, float, float]  # How far each centre may be from there.
    reviews: float  # How many reviews its spreads are worth.


class PriorFit:
    """`weights` has an entry for each review, and 0 leaves one out."""

    def __init__(self, history: History, start: Start, weights: Floats, workers: int = 1) -> None:
        self.history, self.start, self.workers = history, start, workers
        shares = np.array([getattr(start.prior, name) / most for name, most in _CENTRES.items()])
        self.origin = np.log(shares / (1 - shares))
        self.usual = np.array([getattr(start.prior, name) for name in _SPREADS]) ** 2
        self.moments = weights @ history.moments
        self.centres, self.variances = self.origin, self.usual
        for _ in range(STEPS):
            self.centres, self.variances, _ = self._step(np.tensordot(weights, self._lessons(), 1))
        self.lessons = self._lessons()
        self.sums = np.tensordot(weights, self.lessons, 1)

    def prior(self, without: int | None = None) -> Prior:
        """The prior of a new review. One further step leaves out a review, if they are many."""
        sums, moments = self.sums, self.moments
        if without is not None:
            sums, moments = sums - self.lessons[without], moments - self.history.moments[without]
        centres, variances, unsure = self._step(sums, damping=1)
        return self._prior(centres, variances + unsure, moments)

    def _lessons(self) -> Floats:
        """For each review and quantity: the slope, its square, and the curvature's parts."""
        history = self.history
        belief = self._prior(self.centres, self.variances, self.moments)._belief()
        spec = history.spec._replace(
            prior=belief._replace(kinds=(belief.kinds[0]._replace(weight=1),))
        )
        question = Question.LESSON, history.surfaced
        answers = np.nan_to_num(
            ask(history.engine, history.evidence, spec, *question, self.workers)
        )
        slope, curvature = answers[:, ::2], answers[:, 1::2]
        down, up = np.maximum(curvature, 0), np.maximum(-curvature, 0)
        return np.stack([slope, slope**2, down, up, down**2], axis=1)

    def _step(self, sums: Floats, damping: float = 0.7) -> tuple[Floats, Floats, Floats]:
        """Newton's step for the centres, and MacKay's for the variances. Then the centres' own."""
        slope, squares, down, up, down_squares = sums
        firmness, worth = np.array(self.start.centre_sds) ** -2.0, self.start.reviews
        unsure = 1 / (down + firmness)
        step = unsure * (slope - firmness * (self.centres - self.origin))
        wider = squares + up + unsure * down_squares + worth * self.usual / self.variances**2
        growth = np.clip(wider / (down + worth / self.variances), 0.5, 2)
        variances = np.clip(self.variances * growth, 0.02, 9)
        return np.clip(self.centres + damping * np.clip(step, -1, 1), -9, 7), variances, unsure

    def _prior(self, centres: Floats, variances: Floats, moments: Floats) -> Prior:
        count, total, squares, skill_weight, skill_excess = moments.tolist()
        start = self.start.prior
        values: dict[str, Any] = dict(zip(_SPREADS, np.sqrt(variances), strict=True))
        for (name, most), centre in zip(_CENTRES.items(), centres, strict=True):
            values[name] = most / (1 + math.exp(-centre))
        excess = (skill_excess + 20 * math.expm1(start.reviewer_sd**2)) / (skill_weight + 20)
        values["reviewer_sd"] = math.sqrt(math.log1p(max(excess, 0.01)))
        if start.defects:
            values["defects"] = mean = (total + 0.5) / count
            scatter = max(squares - total**2 / count + total / count, 0) / mean**2
            relative = (scatter + 2 * start.defects_spread**2) / (count + 1)
            values["defects_spread"] = math.sqrt(relative + (relative + 1 / mean) / count)
        for name, value in values.items():
            values[name] = min(max(float(value), LIMITS[name][0]), LIMITS[name][1])
        return replace(start, **values)
