"""Maximum likelihood under models M0 and Mt (Otis et al. 1978), with likelihood-ratio bounds.

Both assume that all defects are equally easy to find. Where they are not, the estimate is too low.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from recapture.reference.precise import digamma, digits, ln, log_gamma
from recapture.reference.tallies import Point, Tallies, failure

NEAR_ZERO = 1e-20  # At exactly 0, the score is -inf if a reviewer found everything.


def root(function: Callable[[float], float], low: float, high: float) -> float:
    return float(brentq(function, low, high, xtol=1e-14, rtol=1e-13, maxiter=500))


def root_above(function: Callable[[float], float], low: float) -> float:
    """The point past `low` at which a function that is positive there turns negative."""
    step = 1 + low / 8
    while function(low + step) > 0:
        low, step = low + step, 2 * step
    return root(function, low, low + step)


class Likelihood:
    """The profile log-likelihood l, as a function of the remainder. It needs some overlap."""

    def __init__(self, counts: Tallies, equal_reviewers: bool) -> None:
        self.n, self.t = counts.n, counts.t
        finds = [Fraction(counts.s, self.t)] * self.t if equal_reviewers else counts.per_reviewer
        self.finds: list[tuple[Any, int]] = sorted(Counter(finds).items())
        self.peak = 0.0 if self.score(0) <= 0 else root_above(self.score, 0)

    def _numbers(self, remaining: float, scale: float = 0) -> tuple[Any, list[tuple[Any, int]]]:
        """The remainder, and each n - n_j with how often it occurs, in enough digits."""
        kind: Any = float if (self.n + max(remaining, scale)) * self.t < 20_000 else Decimal
        gaps = ((self.n - n_j, times) for n_j, times in self.finds)
        misses = [(kind(gap.numerator) / gap.denominator, times) for gap, times in gaps]
        return kind(max(remaining, NEAR_ZERO)), misses

    def _level(self, remaining: float, scale: float) -> Any:
        f0, misses = self._numbers(remaining, scale)
        n, total = self.n, self.n + f0
        level = log_gamma(total + 1) - log_gamma(f0 + 1)
        for m, times in misses:
            if m < n:
                level += times * ((n - m) * ln((n - m) / total) + (f0 + m) * ln((f0 + m) / total))
        return level

    def fall(self, remaining: float) -> float:
        """How far l is below its maximum."""
        scale = max(remaining, self.peak)
        with digits():
            return float(self._level(self.peak, scale) - self._level(remaining, scale))

    def score(self, remaining: float) -> float:
        with digits():
            f0, misses = self._numbers(remaining)
            total = self.n + f0
            log_q = sum(times * ln((f0 + m) / total) for m, times in misses)
            return float(digamma(total + 1) - digamma(f0 + 1) + log_q)

    def conditional(self) -> tuple[Point, float]:
        """The estimate given the number found, f_0 = N prod q_j, and the patterns' likelihood."""
        if self.finds[-1][0] == self.n:
            return failure("no-estimate", math.nan), math.nan

        def surplus(remaining: float) -> float:
            with digits():
                f0, misses = self._numbers(remaining, math.inf)
                total = self.n + f0
                return float(total * math.prod(((f0 + m) / total) ** k for m, k in misses) - f0)

        f0 = root_above(surplus, 0) if surplus(0) > 0 else 0.0
        level = self.n * math.log1p(f0 / self.n)
        for n_j, times in self.finds:
            p = n_j / (self.n + f0)
            level += times * (n_j * math.log(p or 1) + (self.n - n_j) * math.log1p(-p))
        return Point(f0, self.variance(f0)), level

    def variance(self, remaining: float) -> float:
        with digits(60):
            f0, misses = self._numbers(remaining, math.inf)
            total = self.n + f0
            q = [(f0 + m) / total for m, times in misses for _ in range(times)]
            return float(total / (1 / math.prod(q) - sum(1 / q_j for q_j in q) + self.t - 1))

    def upper(self, fall: float) -> float:
        return root_above(lambda x: fall - self.fall(x), self.peak)

    def at_score(self, score: float) -> float:
        """Where the concave part of l has this score, or else the nearer end of that part."""
        low, high = (0.0, self.peak) if score > 0 else (self.peak, self.steepest)
        if self.score(low) <= score:
            return low
        return (
            high if self.score(high) >= score else root(lambda x: self.score(x) - score, low, high)
        )

    @cached_property
    def steepest(self) -> float:
        """The inflection point, past which l is convex."""
        limits = math.log1p(self.peak), math.log(100 * (self.peak + self.n))
        best = minimize_scalar(
            lambda u: self.score(math.expm1(u)),
            bounds=limits,
            method="bounded",
            options={"xatol": 1e-9},
        )
        return min(self.peak, max(self.peak, math.expm1(best.x)), key=self.score)


def _mle(counts: Tallies, equal_reviewers: bool) -> Point:
    if counts.s == counts.n:
        return failure("no-overlap", math.inf)
    likelihood = Likelihood(counts, equal_reviewers)
    return Point(likelihood.peak, likelihood.variance(likelihood.peak))


def m0_mle(counts: Tallies, _: int) -> Point:
    """Equal reviewers: `mt_mle` with each n_j replaced by s / t.

    >>> round(m0_mle(Tallies([25, 22, 13, 5, 1, 2], [], [], []), 0).remaining, 3)
    6.702
    """
    return _mle(counts, equal_reviewers=True)


def mt_mle(counts: Tallies, _: int) -> Point:
    """Each reviewer has a probability of their own. Infinite with no overlap.

    l(N) = ln N! - ln (N - n)! + sum_j [n_j ln(n_j / N) + (N - n_j) ln(1 - n_j / N)]
    """
    return _mle(counts, equal_reviewers=False)


def lower_bound(groups: Sequence[Likelihood], fall: float) -> float:
    """The least sum of remainders at which the summed l has fallen by no more than `fall`."""
    if sum(group.fall(0) for group in groups) <= fall:
        return 0.0
    if len(groups) == 1:
        return root(lambda x: groups[0].fall(x) - fall, 0, groups[0].peak)

    # Each l is concave below its peak, so the best split gives them all the same score.
    def split(log_score: float) -> list[float]:
        return [group.at_score(math.exp(log_score)) for group in groups]

    best = root(lambda u: sum(map(Likelihood.fall, groups, split(u))) - fall, -50, 10)
    return sum(split(best))


def upper_bound(groups: Sequence[Likelihood], fall: float) -> float:
    """The greatest sum of remainders at which the summed l has fallen by no more than `fall`.

    At the best split the scores are equal and at most one l is convex. So let each group lead in
    turn, with the others at its score, and try every point at which the fall is used up.
    """
    if len(groups) == 1:
        return groups[0].upper(fall)
    return max(_led_by(leader, groups, fall) for leader in groups)


def _led_by(leader: Likelihood, groups: Sequence[Likelihood], fall: float) -> float:
    def split(x: float) -> list[float]:
        score = min(leader.score(x), 0)
        return [x if group is leader else group.at_score(score) for group in groups]

    def spare(x: float) -> float:
        return fall - sum(map(Likelihood.fall, groups, split(x)))

    end = leader.upper(fall)
    turn = min(leader.steepest, end)
    # While the leader is concave too, the fall only grows. After that it can come and go.
    points = [leader.peak, *(turn + (end - turn) * np.linspace(0, 1, 33 if turn < end else 1) ** 2)]
    points[-1] = end + 1e-9 * (end - leader.peak)
    signs = [spare(x) > 0 for x in points]
    spans = (span for span, (a, b) in zip(pairwise(points), pairwise(signs), strict=True) if a != b)
    return max((sum(split(root(spare, *span))) for span in spans), default=0.0)
