"""Pledger's (2000) mixture of two classes of defect, for model Mh.

With P_k = w p^k (1 - p)^(t - k) + (1 - w) q^k (1 - q)^(t - k), it maximises
ln N! - ln f_0! + f_0 ln P_0 + sum_k f_k ln P_k. That often rises all the way to N = infinity.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit, logit

from recapture._base.arrays import Floats
from recapture.reference.ascent import climb, solve
from recapture.reference.likelihood import m0_mle
from recapture.reference.precise import arrangements, digamma_excess
from recapture.reference.tallies import Point, Tallies, failure


class Mixture:
    """A point has logit p, logit q, and the log odds that a found defect is of the first class."""

    def __init__(self, counts: Tallies) -> None:
        self.t, self.n = counts.t, counts.n
        self.k = np.flatnonzero([1, *counts.frequencies])
        self.f = np.array([0, *counts.frequencies], np.float64)[self.k]

    def place(self, first: float, second: float, share: float) -> Floats:
        """From each class's mean number of finders."""
        return np.minimum(logit([first / self.t, second / self.t, share]), 46)

    def starts(self) -> Iterator[Floats]:
        """Each parts the defects by their number of finders."""
        k, f, n = self.k, self.f, self.n
        fewest, most = k[1], k[-1]
        parts = (0, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1) if most > fewest else ()
        for cut in sorted({fewest + int(part * (most - fewest - 1) + 0.55) for part in parts}):
            easy, hard = f * (k > cut), f * (k <= cut)
            high = easy @ k / easy.sum() - 0.25
            yield self.place(high, hard @ k / hard.sum() - 0.5, easy.sum() / n)
            if cut == fewest:
                yield self.place(high, 0.01, 1 - 0.25 * hard.sum() / n)

    def traces(self, finders: float, least: float) -> Iterator[Floats]:
        """M0, with a trace of an easier or a harder class where that most exceeds `least`."""
        base = self.place(finders, finders, 1e-3 / math.sqrt(self.n))
        unit = np.array([1 / math.sqrt(max(finders * (1 - finders / self.t), 1)), 0, 0])
        for side in 1, -1:
            points = (base + side * unit * far for far in (0.5, 1, 1.5, 2, 2.7, 3.5, 5, 9))
            point = max(points, key=lambda point: self(point)[0])
            if self(point)[0] > least:
                yield point

    def cells(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """For each k, ln(P_k / (1 - P_0)) with its gradient and minus its second derivatives."""
        t, k, logits = self.t, self.k, point[:2, None]
        hazard, p, shares = t * np.logaddexp(0, logits), expit(logits), expit([point[2], -point[2]])
        missed = 1 / np.expm1(hazard)
        mean = t * p * (1 + missed)
        variance = mean * (expit(-logits) - t * p * missed)
        logs = np.log(shares)[:, None] - hazard + np.log1p(missed) + k * logits
        first, second = expit(logs[0] - logs[1]), expit(logs[1] - logs[0])
        apart = np.array([k - mean[0], mean[1] - k, np.ones(len(k))])
        slopes = np.array(
            [first * apart[0], -second * apart[1], first * shares[1] - second * shares[0]]
        )
        bends = -first * second * apart * apart[:, None]
        bends[0, 0] += first * variance[0]
        bends[1, 1] += second * variance[1]
        bends[2, 2] += shares[0] * shares[1]
        return np.logaddexp(*logs), slopes, bends

    def unseen(self, odds: float) -> tuple[float, float, float]:
        """The best f_0 at these odds of a miss, its excess over n times them, and that's slope.

        With g(x) = exp(digamma(x + 1)) = x + 1/2 + e(x), it solves g(f_0) / g(N) = P_0.
        """
        mean, excess = self.n * odds, -0.5
        for _ in range(5):
            excess = max(excess, -mean)
            (e_all, d_all), (e, d) = (digamma_excess(x + mean + excess) for x in (self.n, 0))
            pull, give = odds * (e_all - e), odds * d_all - (1 + odds) * d
            excess += (pull - e - 0.5 - excess) / (1 - give)
        if mean + excess <= 0:
            return 0.0, -mean, -mean
        return mean + excess, excess, (pull + give * mean) / (1 - give)

    def __call__(self, point: Floats) -> Any:
        logs, slopes, bends = self.cells(point)
        odds, n = np.exp(np.clip(logs[0], -700, 700)), self.n
        f0, excess, change = self.unseen(odds)
        value = arrangements(n, f0)[0] - f0 * np.log1p(1 / odds) - n * np.log1p(odds)
        weights = self.f.copy()
        weights[0] = excess / (1 + odds)
        bend = (change - excess * odds / (1 + odds)) / (1 + odds)
        information = bends @ weights - bend * np.outer(slopes[:, 0], slopes[:, 0])
        return value + self.f @ logs, slopes @ weights, information + 1e-15 * n * np.eye(3)


def mh_mixture(counts: Tallies, _: int) -> Point:
    """The best of several climbs, or model M0 where two classes do no better than one.

    >>> round(mh_mixture(Tallies([25, 22, 13, 5, 1, 2], [], [], []), 0).remaining, 1)
    8.7
    """
    if counts.t < 4:
        return failure("too-few-reviewers", math.nan)
    if counts.s == counts.n:
        return failure("no-overlap", math.inf)
    return _search(tuple(counts.frequencies))


@lru_cache(maxsize=64)
@np.errstate(all="ignore")
def _search(frequencies: tuple[int, ...]) -> Point:
    counts = Tallies(list(frequencies), [], [], [])
    model, n, chosen = Mixture(counts), counts.n, m0_mle(counts, 0)
    finders, tolerance = counts.s / (n + chosen.remaining), 1e-12 * n
    best = model(model.place(finders, finders, 0.5))[0]
    level = best

    def points() -> Iterator[Floats]:
        yield from model.starts()
        if best < level + 10:  # Only a slight second class can hide from those.
            yield from model.traces(finders, level + tolerance)

    for start in points():
        summit = climb(model, start, tolerance, times=3)  # Its summits can be very flat.
        if not summit or summit.value <= best + 100 * tolerance:
            continue
        best = summit.value
        logs, slopes, _ = model.cells(summit.point)
        odds, slope = math.exp(logs[0]), slopes[:, 0]
        f0, mean = model.unseen(odds)[0], n * odds
        chosen = Point(f0, mean * (1 + odds + mean * slope @ solve(summit.information, slope)))
        if slope @ summit.step > 0.1 and f0 > n:  # The odds of a miss are still running off.
            chosen = failure("no-estimate", math.inf)
    return chosen
