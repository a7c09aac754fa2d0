"""Log-linear models (Cormack 1989; Rivest & Baillargeon 2007).

A Poisson regression on the counts of the patterns of finders, whose intercept gives the remainder.
Interactions allow for dependent reviewers. Models that fit alike can give very different totals.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from recapture._base.arrays import Floats
from recapture._model.declarations import MOST_FOR_POISSON, MOST_MODELLED, Heterogeneity, Spec
from recapture.reference import likelihood
from recapture.reference.ascent import Summit, climb, solve
from recapture.reference.patterns import Patterns
from recapture.reference.precise import arrangements
from recapture.reference.tallies import Point, Tallies, failure

RIDGE = 1e-13  # Keeps the information regular in directions that the data say nothing of.
FARTHEST = 230  # In ln(1 + remainder). A bound beyond it is infinite.


class LogLinear:
    """One fit. `level` is the log-likelihood of the patterns, given the number found.

    >>> from recapture import Method
    >>> hares = Tallies([25, 22, 13, 5, 1, 2], [16, 28, 20, 26, 23, 32], [], [])
    >>> round(LogLinear(hares, Method("loglinear", heterogeneity="darroch")._spec).point[0], 2)
    22.46
    """

    def __init__(self, counts: Tallies, spec: Spec) -> None:
        self.counts, self.spec, self.n, self.level = counts, spec, counts.n, math.nan
        self.plain = not (spec.option or spec.interactions)
        most = MOST_FOR_POISSON if spec.option == Heterogeneity.POISSON else MOST_MODELLED
        if not self.plain and counts.t > most:
            self.point = failure("too-many-reviewers", math.nan)
        elif any(b >= counts.t for _, b in spec.interactions):
            self.point = failure("too-few-reviewers", math.nan)
        elif counts.s == counts.n:
            self.point = failure("no-overlap", math.inf)
        elif self.plain:
            self.curve = likelihood.Likelihood(counts, spec.equal_reviewers)
            self.point, self.level = self.curve.conditional()
        else:
            self.point = self._fit()

    def _climb(self, start: Floats, total: float | None) -> Summit | None:
        """To the best coefficients given the total or, without one, given the number found."""
        totals = self.patterns.totals

        def function(coefficients: Floats) -> Any:
            log_odds, means, products = self.patterns.moments(coefficients)
            size: float
            if total is None:
                size, share, constant = self.n, 1.0, self.n * log_odds
            else:
                share, constant = expit(log_odds), total * np.logaddexp(0, log_odds)
                size = total * share
            spread = products + RIDGE * np.diag(np.diag(products)) - share * np.outer(means, means)
            return coefficients @ totals - constant, totals - size * means, size * spread

        return climb(function, start, 1e-12 * self.n)

    def _log_odds(self, coefficients: Floats) -> tuple[float, Floats]:
        with np.errstate(all="ignore"):
            return self.patterns.moments(coefficients)[:2]

    def _fit(self) -> Point:
        self.patterns = Patterns(self.counts, self.spec)
        # With a reviewer who found everything, the intercept is sure to run off.
        hopeless = not self.spec.equal_reviewers and self.n in self.counts.per_reviewer
        if hopeless or not (summit := self._climb(self.patterns.start, None)):
            return failure("no-estimate", math.nan)
        log_odds, means = self._log_odds(summit.point)
        spread = 1 / self.n + means @ solve(summit.information, means)  # The intercept's variance.
        # If the intercept runs off, only cells that have all but vanished say where it is.
        if not spread**2 * 1e-12 * self.n < 100:
            return failure("no-estimate", math.nan)
        f0, self.level = self.n * math.exp(-log_odds), summit.value
        self.visited = {math.log1p(f0): summit.point}
        return Point(f0, f0 + f0**2 * spread)

    def _profile(self, u: float) -> tuple[float, float]:
        """Cormack's profile likelihood and its score, at a remainder of exp(u) - 1."""
        nearest, f0 = min(self.visited, key=lambda v: abs(v - u)), math.expm1(u)
        if not (summit := self._climb(self.visited[nearest], self.n + f0)):
            return -math.inf, math.nan
        self.visited[u] = summit.point
        ways, slope = arrangements(self.n, f0)
        return ways + summit.value, slope - np.logaddexp(0, self._log_odds(summit.point)[0])

    @cached_property
    def _summit(self) -> float:
        u = math.log1p(self.point.remaining)
        side = math.copysign(1, self._profile(u)[1])
        return _walk(lambda v: side * self._profile(v)[1], u, side)

    def bound(self, fall: float, side: int) -> float:
        """The remainder at which the profile has fallen so far, above its summit or below."""
        if self.plain:
            return (
                self.curve.upper(fall) if side > 0 else likelihood.lower_bound([self.curve], fall)
            )
        top = self._profile(self._summit)[0]
        u = _walk(lambda v: fall - (top - self._profile(v)[0]), self._summit, side)
        return math.expm1(u) if u < FARTHEST else math.inf


def _walk(function: Callable[[float], float], u: float, side: float) -> float:
    """The first point on that side at which the function turns negative, or else the end."""
    step = 0.5
    while (next_u := min(max(u + side * step, 0), FARTHEST)) != u:
        if function(next_u) < 0:
            return likelihood.root(function, u, next_u) if function(u) > 0 else u
        u, step = next_u, 1.5 * step
    return u
