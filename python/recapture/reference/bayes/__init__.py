"""The method "bayes" and the questions that it answers. docs/bayes.md describes the model."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np

from recapture._base.arrays import Floats
from recapture._inference.posterior import Posterior
from recapture._model.declarations import Question, Spec
from recapture._model.prior import Prior
from recapture.reference.bayes.mixture import Mixture, tabulate_sum
from recapture.reference.bayes.nodes import ease, finder_chances, integrate, mean_prior
from recapture.reference.bayes.panel import fit_panel
from recapture.reference.tallies import Tallies

MOST_TRUSTED = 1000
SKILL_NODES = 0.7 * np.arange(-5, 6)
SKILL_WEIGHTS = np.exp(-(SKILL_NODES**2) / 2) / np.exp(-(SKILL_NODES**2) / 2).sum()
HERMITE = ((-math.sqrt(3), 1 / 6), (0, 2 / 3), (math.sqrt(3), 1 / 6))


class Fit:
    """The posterior of one group's parameters."""

    def __init__(self, tallies: Tallies, prior: Prior) -> None:
        frequencies = np.array(tallies.frequencies, np.float64)
        self.n, self.t, self.prior = tallies.n, tallies.t, prior
        self.panel = fit_panel(frequencies, np.array(tallies.per_reviewer), prior.reviewer_sd)
        # A huge review counts as a smaller one with the same proportions.
        third_largest = sorted([0, *tallies.frequencies])[-3]
        tempered = frequencies * (MOST_TRUSTED / max(third_largest, MOST_TRUSTED))
        self.rows = list(integrate(tempered, self.panel, prior))
        logs = np.concatenate([row.log_weight for row in self.rows])
        self.weights = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
        # The prior 1 / N makes the remainder negative binomial with size n. Misfit widens that.
        self.size = 1 / (1 / self.n + prior.misfit**2)
        odds = np.concatenate([row.odds for row in self.rows])
        self.remaining = Mixture(self.size, self.weights, self.n * odds)

    def gain(self, extra: float) -> Mixture:
        """The new defects that `extra` more reviewers find."""
        prior, t = self.prior, self.t
        # The prior's spread of skill counts as two reviewers, beside this panel's own.
        between = (2 * prior.reviewer_sd**2 + self.panel.squares) / (t + 1)
        trust = prior.detection_sd**2 / (prior.detection_sd**2 + between / t)
        shared = math.sqrt(trust * between / t + between / extra)
        within = math.sqrt(between * (1 - 1 / extra))
        means = []
        for row in self.rows:
            x = ease(row.shape, row.mean, row.sd)
            chances = finder_chances(row.log_gamma, x) * row.shape.weights[:, None]
            missed = chances[..., 0] / (chances[..., 1:].sum(axis=(1, 2))[:, None] + 1e-80)
            regression = (1 - trust) * (mean_prior(prior, t)[0] - row.mean)
            new = x + regression[:, None] + shared * SKILL_NODES[:, None, None]
            hazard = extra * sum(w * np.logaddexp(0, new + within * z) for z, w in HERMITE)
            means.append(self.n * (missed * -np.expm1(-hazard)).sum(axis=-1))
        weights = np.outer(SKILL_WEIGHTS, self.weights)
        return Mixture(self.size, weights.ravel(), np.hstack(means).ravel())

    def prior_weight(self) -> float:
        """How far the posterior of the mean ease follows a small shift of its prior."""
        means: Floats = np.concatenate([row.mean for row in self.rows])
        variance = self.weights @ (means - self.weights @ means) ** 2
        return float(variance / mean_prior(self.prior, self.t)[1])


def estimate(groups: list[Tallies], spec: Spec) -> tuple[float, float, float, float]:
    median, error, lower, upper = answer(groups, spec, Question.REMAINING, 0)
    return median, error, lower, upper


def posterior(groups: list[Tallies], spec: Spec) -> Posterior:
    return tabulate_sum([fit.remaining for fit in _fit(groups, spec)])


def answer(groups: list[Tallies], spec: Spec, question: int, argument: float) -> list[float]:
    """Up to four numbers, as `Question` lists them, or none where the review cannot be used."""
    fits = _fit(groups, spec)
    if not fits:
        return []
    remaining = [fit.remaining for fit in fits]
    levels = [1 - spec.level, spec.level]
    match question:
        case Question.REMAINING:
            median, *bounds = tabulate_sum(remaining).quantile([0.5, *levels]).tolist()
            return [median, math.sqrt(sum(part.variance for part in remaining)), *bounds]
        case Question.GAIN:
            gains = [fit.gain(argument) for fit in fits]
            return [sum(part.mean for part in gains), *tabulate_sum(gains).quantile(levels)]
        case Question.CHANCE:
            return [tabulate_sum(remaining).cdf(argument)]
        case Question.REVIEWERS:
            return [_reviewers_needed(fits, argument)]
        case _:
            shares = [part.mean for part in remaining]
            return [float(np.average([fit.prior_weight() for fit in fits], weights=shares))]


def _fit(groups: list[Tallies], spec: Spec) -> list[Fit]:
    """Groups are sorted so that their order cannot matter."""
    prior = Prior(**dict(zip(Prior().to_dict(), spec.prior, strict=True)))
    used = [group for group in groups if group.n and group.t > 1]
    used.sort(key=lambda group: (group.frequencies, sorted(group.per_reviewer)))
    return [Fit(group, prior) for group in used]


def _reviewers_needed(fits: list[Fit], share: float) -> int:
    found = sum(fit.n for fit in fits)
    wanted = share * (found + sum(fit.remaining.mean for fit in fits)) - found

    def enough(extra: int) -> bool:
        return (sum(fit.gain(extra).mean for fit in fits) if extra else 0) >= wanted

    high = 1
    while not enough(high):
        high *= 2
    return bisect_left(range(high), True, lo=high // 2, key=enough)
