"""What each node, a spread of difficulty (row) with a mean ease (column), expects of a review."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from scipy.special import expit

from recapture._base.arrays import Floats
from recapture._model.declarations import DIFFICULTY_REACH, MOST_DIFFICULTY_SD, Belief
from recapture.reference.bayes.lattice import (
    DIFFICULTY_SDS,
    EASES,
    SPREADS,
    STEP,
    Rounded,
    bell,
    logit,
    of_kinds,
)
from recapture.reference.tallies import Case

MARGIN = 81
DEFECT_EASES = EASES[0] + STEP * np.arange(-MARGIN, len(EASES) + MARGIN)
STEADINESS = 2
LEAST = 1e-100  # Keeps one defect that fits nowhere from ruling out every node.


def at_nodes(by_ease: Floats) -> Floats:
    """Average a function of a defect's ease over each node's defects."""
    bells = (bell(sd / STEP, DIFFICULTY_REACH) for sd in DIFFICULTY_SDS)
    return np.array([np.convolve(by_ease, weights, "same")[MARGIN:-MARGIN] for weights in bells])


def class_starts(t: int) -> list[int]:
    """Beyond 8 finders, a class spans half as much again in the odds k / (t + 1 - k)."""
    starts = [0]
    for k in range(1, t + 1):
        if k <= 8 or 2 * k * (t + 1 - starts[-1]) >= 3 * starts[-1] * (t + 1 - k):
            starts.append(k)
    return starts[1:]


def skill_sd_of(case: Case, reviewer_sd: float) -> float:
    """The SD of this panel's skills, to the nearest quarter.

    It is the prior's, moved towards what the reviewers' counts show by as much as they are sure.
    """
    variance = usual = reviewer_sd**2
    t = max(group.panels[:1] or (0,) for group in case.groups)[0]
    first_round = [pair for group in case.groups for pair in enumerate(group.frequencies[:t], 1)]
    finds = sum(k * f for k, f in first_round)
    if case.squares and (disagreement := sum(k * (t - k) * f for k, f in first_round)):
        information = disagreement / (t * (t - 1))
        # From 0 for equal counts, to 1 if one reviewer made every find.
        imbalance = math.sqrt(max(case.squares - finds**2 / t, 0) / (t * (t - 1))) / information
        shown = math.sqrt(t) * math.atanh(min(imbalance, 0.99))
        trust = usual / (usual + 1 / information)
        variance = (trust * shown) ** 2 + trust / information
    return min(math.floor(4 * math.sqrt(variance) + 0.5) / 4, 2)


class Design:
    """`panels` has the number of reviewers in each round. Their skills are evenly spaced."""

    def __init__(self, belief: Belief, panels: tuple[int, ...], skill_sd: float) -> None:
        self.reviewers = sum(panels)
        self.starts: list[int] = []
        self.unfound, rows, misses = np.ones(len(DEFECT_EASES)), [], []
        for number, t in enumerate(panels):
            skills = skill_sd * math.sqrt(12 / (t * (t + 1))) * (np.arange(t) - (t - 1) / 2)
            finders = self.unfound[None]
            for x in DEFECT_EASES + skills[:, None]:
                padded = np.pad(finders, ((1, 1), (0, 0)))
                finders = padded[1:] * expit(-x) + padded[:-1] * expit(x) + LEAST
                misses.append(expit(-x))
            self.unfound = finders[0]
            self.starts += [sum(panels[:number]) + k - 1 for k in class_starts(t)]
            rows += list(finders[1:])
        self.one_misses = np.mean(misses, axis=0)
        chances = np.array([at_nodes(row) for row in np.add.reduceat(rows, self.starts)])
        several = chances[1:].sum(axis=0) + LEAST
        self.found = chances[0] + several
        self.log_chances, self.log_several = (
            np.log(chances / self.found),
            np.log(several / self.found),
        )
        self.odds = at_nodes(self.unfound) / self.found

        panel_sds = np.sqrt(
            of_kinds(belief, "detection_sd") ** 2 + belief.reviewer_sd**2 / self.reviewers
        )
        self.ease = Rounded.of(EASES, logit(of_kinds(belief, "detection")), panel_sds)
        centres = logit(of_kinds(belief, "difficulty_sd") / MOST_DIFFICULTY_SD)
        self.spread = Rounded.of(SPREADS, centres, of_kinds(belief, "difficulty_sd_spread"))
        weights = of_kinds(belief, "weight")
        self.prior_by_kind = np.einsum("k,ks,ke->kse", weights, self.spread.mass, self.ease.mass)
        self.prior = self.prior_by_kind.sum(axis=0) + 1e-200

    def classify(self, frequencies: list[int]) -> Floats:
        """The number of defects in each class."""
        return np.add.reduceat(np.array(frequencies, np.float64), self.starts)

    def log_likelihood(self, counts: Floats) -> Floats:
        return np.tensordot(counts, self.log_chances, 1)

    def gains(self, counts: Floats, extra: float) -> Floats:
        """The new defects that more reviewers would find, for each defect found so far.

        The next finds are most like the single ones, so their rate follows any surplus or lack.
        """
        share = at_nodes(self.unfound * (1 - self.one_misses**extra)) / (self.found * self.odds)
        rate = (counts[0] + STEADINESS) / (counts.sum() * np.exp(self.log_chances[0]) + STEADINESS)
        return np.asarray(self.odds * (1 - (1 - np.minimum(share, 1 - 1e-6)) ** rate))


design_of = lru_cache(maxsize=64)(Design)
