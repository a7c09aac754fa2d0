"""The distribution of a number of defects: a mixture of negative binomials, or a sum of those.

It is tabulated at every count below 128, and then at 32 counts in each doubling.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._inference.posterior import Posterior

EXACT = 128


class Mixture(NamedTuple):
    """Negative binomials with one `size`, so that each has variance mean + mean^2 / size."""

    size: float
    weights: Floats
    means: Floats

    @property
    def mean(self) -> float:
        return float(self.weights @ self.means)

    @property
    def variance(self) -> float:
        spread = (self.means - self.mean) ** 2 + self.means + self.means**2 / self.size
        return float(self.weights @ spread)


def tabulate_sum(mixtures: list[Mixture]) -> Posterior:
    """Halving the list keeps the rounding of many small terms from piling up."""
    if len(mixtures) == 1:
        return _tabulate(mixtures[0])
    halves = mixtures[: len(mixtures) // 2], mixtures[len(mixtures) // 2 :]
    small, large = map(tabulate_sum, sorted(halves, key=lambda half: sum(m.mean for m in half)))
    counts = _counts(small.counts[-1] + large.counts[-1])
    middles = (small.counts[:-1] + 1 + small.counts[1:]) / 2
    chances = np.interp(counts[:, None] - middles, large.counts, large.chances)
    return _complete(counts, chances @ np.diff(small.chances))


def _tabulate(mixture: Mixture) -> Posterior:
    from scipy.stats import nbinom

    size, kept = mixture.size, mixture.weights > 1e-9
    weights, means = mixture.weights[kept] / mixture.weights[kept].sum(), mixture.means[kept]
    counts = _counts((means.max() + 2) * (1 + 8 / math.sqrt(size) + 30 / size))

    def pmf(r: Floats) -> Floats:
        return np.asarray(nbinom.pmf(r[:, None], size, size / (size + means)) @ weights)

    # A wide cell's sum is that of the parabola through its ends and its middle.
    start, stop = counts[EXACT:-1], counts[EXACT + 1 :]
    half = (stop - start) / 2
    p0, p1, p2 = pmf(start), pmf(start + half), pmf(stop)
    wide = half * (p0 + 4 * p1 + p2) / 3 + (p2 - p0) / 2 + (p0 - 2 * p1 + p2) / (6 * half)
    return _complete(counts, np.cumsum(np.r_[0, pmf(counts[1 : EXACT + 1]), wide]))


def _counts(end: float) -> Floats:
    counts = [-1.0]
    while counts[-1] < end:
        size = counts[-1] + 1
        counts.append(counts[-1] + (1 if size < EXACT else 2.0 ** (math.frexp(size)[1] - 6)))
    return np.array(counts)


def _complete(counts: Floats, chances: Floats) -> Posterior:
    return Posterior(counts, np.r_[np.minimum(chances[:-1], 1), 1])
