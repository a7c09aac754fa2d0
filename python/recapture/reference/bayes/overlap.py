"""What the overlap says about the defects that such reviewers can see."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.ndimage import correlate1d
from scipy.special import expit, logsumexp

from recapture._base.arrays import Floats
from recapture.reference.bayes.design import Design
from recapture.reference.bayes.lattice import STEP, bell
from recapture.reference.tallies import Group

Designs: TypeAlias = Callable[[tuple[int, ...]], Design]  # By the reviewers in each round.
NEGLIGIBLE = -16  # A log weight, from the highest.
GROUP_SDS = {0: 0.8, 0.6: 0.1, 1.2: 0.06, 2: 0.04}  # Of the groups' eases, with their chances.
FILTER_ODDS, STRAYS = 0.02, 0.005


class Atoms(NamedTuple):
    """Accounts of the overlap, each at a node of one design."""

    design: Design
    spread: Any
    ease: Any
    weight: Floats  # Over the node's prior.
    log_odds: Floats  # Of being missed.
    gain: Floats

    @property
    def by_kind(self) -> Floats:
        return np.asarray(self.weight * self.design.prior_by_kind[:, self.spread, self.ease])


def tempering(counts: Floats) -> float:
    """The power of the likelihood: the defects outside the largest class count as 30 at most."""
    return float(min(30 / (30 + counts.sum() - counts.max()), 1e6 / max(counts.sum(), 1)))


def fit(designs: Designs, groups: list[Group], extra: float, doubt: float) -> list[Atoms]:
    """With the chance `doubt`, the reviewers count as one."""
    main = _one(designs, groups[0], extra) if len(groups) == 1 else _many(designs, groups, extra)
    parts = [(main, 1 - doubt), *[(_one(designs, Group((1,), [1]), extra), doubt)] * (doubt > 0)]
    return [atoms._replace(weight=share * atoms.weight) for atoms, share in parts]


def _atoms(design: Design, heights: Any, log_odds: Any, gains: Any, weights: Any = 1) -> Atoms:
    """The nodes are on the last two axes."""
    relative = np.exp(heights - heights.max()) * (heights > heights.max() + NEGLIGIBLE)
    weights, log_odds, gains = np.broadcast_arrays(weights * relative, log_odds, gains)
    *_, spread, ease = chosen = weights.nonzero()
    weight = weights[chosen] / weights.sum() / design.prior[spread, ease]
    return Atoms(design, spread, ease, weight, log_odds[chosen], gains[chosen])


def _one(designs: Designs, group: Group, extra: float) -> Atoms:
    design = designs(group.panels)
    counts = design.classify(group.frequencies)
    heights = np.log(design.prior) + tempering(counts) * design.log_likelihood(counts)
    return _atoms(design, heights, np.log(design.odds), design.gains(counts, extra))


def _many(designs: Designs, groups: list[Group], extra: float) -> Atoms:
    """Groups share a node, and differ only in ease. Their remainders add up to a log-normal."""
    height, mean, variance, gain = totals = np.zeros((4, len(GROUP_SDS), 14, 96))
    counted = 0.0
    for group in groups:
        design = designs(group.panels)
        counts = design.classify(group.frequencies)
        n, logs = counts.sum(), tempering(counts) * design.log_likelihood(counts)
        like = np.exp(logs - logs.max()) + 1e-100
        rows = like * np.array(
            [np.ones_like(like), design.odds, design.odds**2, design.gains(counts, extra)]
        )
        for place, sd in enumerate(GROUP_SDS):
            total, *sums = correlate1d(rows, bell(sd / STEP, 3.45), mode="nearest")
            odds, square, new = sums / total
            totals[:, place] += (
                np.log(total),
                n * odds,
                n * n * np.maximum(square - odds**2, 0),
                n * new,
            )
        counted += n * tempering(counts)
    pooled = [counts for _, counts in _pool(designs, groups)]
    found, deserved = sum(c.sum() for c in pooled), sum(c.sum() * tempering(c) for c in pooled)
    log_variance = np.log1p(variance / mean**2)
    z = 0.8 * np.arange(-3, 4).reshape(-1, 1, 1, 1)
    log_odds = np.log(mean / found) - log_variance / 2 + z * np.sqrt(log_variance)
    heights = np.log(np.multiply.outer([*GROUP_SDS.values()], design.prior))
    heights += min(1, deserved / counted) * height
    return _atoms(design, heights, log_odds, gain / found, np.exp(-(z**2) / 2))


def _pool(designs: Designs, groups: list[Group]) -> list[tuple[Design, Floats]]:
    """The sorted groups' classes, added up wherever their panels are the same."""
    pooled = []
    for panels, alike in groupby(groups, lambda group: group.panels):
        design = designs(panels)
        pooled.append((design, np.sum([design.classify(g.frequencies) for g in alike], axis=0)))
    return pooled


def chance_of_filter(designs: Designs, groups: list[Group]) -> float:
    """Weigh the single finds that the other frequencies lead one to expect against hardly any."""
    pooled = _pool(designs, [group for group in groups if group.panels[0] > 1])
    singles, found = sum(c[0] for _, c in pooled), sum(c.sum() for _, c in pooled)
    if 10 * singles >= found:
        return 0.0
    power = 300 / (300 + found)
    others, first = np.log(pooled[-1][0].prior), np.zeros(1)
    for design, counts in pooled:
        more = np.r_[0, counts[1:]]
        others += tempering(more) * (design.log_likelihood(more) - more.sum() * design.log_several)
        first = first + counts[0] * design.log_chances[0] + more.sum() * design.log_several
    hardly_any = singles * math.log(STRAYS) + (found - singles) * math.log1p(-STRAYS)
    filtered = math.log(FILTER_ODDS) + logsumexp(others) + power * hardly_any
    return float(expit(filtered - logsumexp(others + power * first)))
