"""The distribution of a number of defects: a mixture of negative binomials, from some least count.

It is tabulated at each of the first 128 counts, and then at 32 counts in each doubling.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import betaincc, betaln

from recapture._base.arrays import Floats
from recapture._inference.posterior import Posterior

EXACT = 128


def pmf(r: Any, size: float, means: Floats) -> Floats:
    """The variance is mean + mean^2 / size."""
    coefficient = -betaln(r + 1, size) - np.log(r + size)
    return np.asarray(
        np.exp(coefficient - size * np.log1p(means / size) - r * np.log1p(size / means))
    )


def tail(least: int, size: float, means: Floats) -> tuple[Floats, Floats]:
    """The chance of at least so many, and the mean given that."""
    if not least:
        return np.ones_like(means), means
    p = size / (size + means)
    chance = np.maximum(betaincc(size, least, p), 1e-200)
    return chance, np.where(
        chance > 1e-200, means + least * pmf(least, size, means) / (p * chance), least
    )


def tabulate(size: float, weights: Floats, means: Floats, least: int = 0) -> Posterior:
    """`weights` are those before it is known that there are at least `least`."""
    given = weights * tail(least, size, means)[0]
    used = given > 1e-9 * given.sum()
    weights, means = weights[used] / given[used].sum(), means[used]
    end, counts = (
        (max(means.max(), least) + 2) * (1 + 8 / math.sqrt(size) + 30 / size),
        [least - 1.0],
    )
    while counts[-1] < end:
        done = counts[-1] + 1 - least
        counts.append(counts[-1] + (1 if done < EXACT else 2.0 ** (math.frexp(done)[1] - 6)))

    def mass(r: Any) -> Floats:
        return np.asarray(pmf(np.array(r)[:, None], size, means) @ weights)

    # A wide cell's sum is that of the parabola through its ends and its middle.
    start, stop = np.array(counts[EXACT:-1]), np.array(counts[EXACT + 1 :])
    half = (stop - start) / 2
    p0, p1, p2 = mass(start), mass(start + half), mass(stop)
    wide = half * (p0 + 4 * p1 + p2) / 3 + (p2 - p0) / 2 + (p0 - 2 * p1 + p2) / (6 * half)
    chances = np.cumsum(np.r_[0, mass(counts[1 : EXACT + 1]), wide])
    return Posterior(np.array(counts), np.r_[np.minimum(chances[:-1], 1), 1])
