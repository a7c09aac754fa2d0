"""The moments of a log-linear model's terms, over the patterns in which a defect can be found.

A cell is a pattern of the reviewers who interact, with a number of finders among the other, *free*
ones. The coefficient of z^u in the product of (1 + odds_j z) adds up the ways to have u of those.
"""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.declarations import Heterogeneity, Spec
from recapture._model.terms import linked
from recapture.reference.tallies import Tallies

PSI: dict[int, Any] = {
    Heterogeneity.DARROCH: lambda k: k**2 / 2,
    Heterogeneity.POISSON: lambda k: 2**k - 1,
    Heterogeneity.GAMMA: lambda k: -np.log1p(k / 3.5),
}


class Patterns:
    """The terms are the cells' own, then one for each free reviewer. `totals` has their sums."""

    def __init__(self, counts: Tallies, spec: Spec) -> None:
        t, equal, members = counts.t, spec.equal_reviewers, linked(spec.interactions)
        free = [j for j in range(t) if j not in members]
        self.size = len(free)
        cells = np.array(list(product(*[(0.0, 1.0)] * len(members), range(len(free) + 1))))[1:]
        marks = dict(zip(members, cells.T, strict=False))
        self.free_finders, self.finders = cells[:, -1].astype(int), cells.sum(axis=1)
        k, f = np.arange(1.0, t + 1), np.array(counts.frequencies)

        total = counts.n + 1 + counts.f(1) ** 2 / (3 * counts.f(2) + 3)

        def guess(finds: float) -> float:
            return math.log(max(finds, 0.5) / (total - finds))

        # Each term's column, its sum over the defects, and a first guess at its coefficient.
        finds = counts.per_reviewer
        terms = [(marks[j], finds[j], guess(finds[j])) for j in members if not equal]
        for a, b in spec.interactions:
            terms.append((marks[a] * marks[b], counts.pairs[b * (b - 1) // 2 + a], 0))
        if equal:
            terms.append((self.finders, counts.s, guess(counts.s / t)))
        if psi := PSI.get(spec.option):
            terms.append((psi(self.finders), psi(k) @ f, 0))
        columns, totals, start = zip(*terms, strict=True)
        own = [] if equal else [finds[j] for j in free]
        self.design = np.array(columns).T
        self.totals = np.array([*totals, *own], np.float64)
        self.start = np.array([*start, *map(guess, own)], np.float64)

    def moments(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        """The log odds of being found, and the means of the terms and of their products."""
        x, u = self.design, self.free_finders
        shared, own = np.split(coefficients, [x.shape[1]])
        # A term that never occurs has a coefficient of minus infinity.
        absent, idle = np.split(self.totals == 0, [x.shape[1]])
        centre = own[~idle].mean() if not idle.all() else 0.0
        odds = np.where(idle, 0, np.exp(own - centre)) if len(own) else np.ones(self.size)
        # Row i of `forced` has the ways in which reviewer i is a finder.
        whole, forced, earlier = np.eye(self.size + 1)[0], np.zeros((len(own), self.size + 1)), []
        for j, factor in enumerate(odds):
            earlier.append(forced[:j, : j + 1].copy())
            forced[:, 1:] += factor * forced[:, :-1]
            forced[j : j + 1, 1:] = factor * whole[:-1]
            whole[1:] += factor * whole[:-1]
        possible = (whole[u] > 0) & ~x[:, absent].any(axis=1)
        logs = np.where(possible, x @ shared + centre * u, -np.inf)
        top = (logs + np.log(whole[u])).max()
        weights = np.exp(logs - top)
        total = weights @ whole[u]
        weights /= total
        by_number = np.zeros((self.size + 1, x.shape[1] + 1))
        np.add.at(by_number, u, weights[:, None] * np.c_[np.ones(len(u)), x])
        crossed = forced @ by_number
        pairs, ahead = np.diag(crossed[:, 0]), by_number[:, 0]
        for j in reversed(range(len(own))):
            pairs[j, :j] = pairs[:j, j] = odds[j] * earlier[j] @ ahead[1:]
            ahead = ahead[:-1] + odds[j] * ahead[1:]
        chances = weights * whole[u]
        products = np.block([[x.T * chances @ x, crossed[:, 1:].T], [crossed[:, 1:], pairs]])
        return top + np.log(total), np.r_[chances @ x, crossed[:, 0]], products
