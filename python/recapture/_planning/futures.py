"""Simulated futures of a review, to which reviewers are added one at a time.

Each future draws its own parameters. Its defects stand in cells by group, level of ease and place
in the frequencies, so the work does not grow with their number.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._inference.inquiry import Inquiry
from recapture._model.declarations import MOST_DIFFICULTY_SD, Belief, Evidence

_LEVELS = np.linspace(-4, 4, 21)  # Of a defect's ease, in SDs.
_DENSITY = np.exp(-(_LEVELS**2) / 2) / np.exp(-(_LEVELS**2) / 2).sum()
_MOST_DEFECTS = 1e15


class Futures:
    """A column of `cells` is a future, group, level, place and count. Place 0 is for misses."""

    def __init__(self, panels: Integers, eases: Floats, belief: Belief, rng: Any) -> None:
        self.count, self.eases, self.belief, self.rng = len(eases), eases, belief, rng
        self.panels = np.tile(panels, (self.count, 1, 1))
        self.earlier = int(panels[0, :-1].sum())  # The columns of rounds that are over.
        self.cells = np.zeros((5, 0), np.int64)
        self.crowded = 200.0 * self.count  # So many cells are worth merging.
        self.known = np.zeros(self.count, np.int64)
        self.squares = np.zeros(self.count)
        self.adds_squares = True  # Unless the counts so far are unknown, or of an earlier round.
        self.remaining = np.ones(self.count)
        self.reviewers, self.credit, self.offset = 0, 1.0, np.zeros(self.count)
        self.idle = np.zeros(self.count, np.int64)  # New reviewers who found nothing.

    @classmethod
    def before_review(cls, belief: Belief, defects: float, count: int, rng: Any) -> Futures:
        weights, *constants = np.transpose(belief.kinds)
        drawn = np.array(constants)[:, rng.choice(len(weights), count, p=weights)]
        shares = np.maximum(drawn[::2] / np.array([[1], [MOST_DIFFICULTY_SD], [1]]), 1e-9)
        ease, spread, blind = rng.normal(np.log(shares / (1 - shares)), drawn[1::2])
        sds = MOST_DIFFICULTY_SD / (1 + np.exp(-spread))
        futures = cls(
            np.zeros((1, 1), np.int64), ease[:, None] + sds[:, None] * _LEVELS, belief, rng
        )
        shape = belief.defects_spread**-2
        sizes = defects or rng.poisson(rng.gamma(shape, belief.defects / shape, count))
        visible = rng.binomial(np.int64(sizes), 1 / (1 + np.exp(blind)))
        futures._add(0, 0, rng.multinomial(visible, _DENSITY))
        return futures

    @classmethod
    def after_review(cls, inquiry: Inquiry, count: int, rng: Any) -> Futures:
        evidence, spec = inquiry.evidence, inquiry.method._spec
        assert spec.prior
        accounts = inquiry.engine.explanations(evidence, spec)
        # Evenly spaced draws are less noisy than independent ones.
        weights = accounts[:, 0].cumsum()
        chosen = weights.searchsorted(weights[-1] * (np.arange(count) + 0.5) / count)
        _, ease, sds, findable, remaining = accounts[chosen].T
        futures = cls(evidence.panels[0], ease[:, None] + sds[:, None] * _LEVELS, spec.prior, rng)
        futures.reviewers, futures.credit = inquiry.reviewers, float(inquiry.credit)
        futures.squares += evidence.squares[0]
        futures.adds_squares = not futures.earlier and bool(
            evidence.squares[0] or not inquiry.found
        )
        futures.known += evidence.known[0]
        futures.offset = rng.normal(
            0, spec.prior.reviewer_sd / np.sqrt(evidence.panels[0].sum(axis=1).max()), count
        )
        missed = np.array([futures._add_found(g, f) for g, f in enumerate(evidence.frequencies[0])])
        size = 1 / (1 / max(float(inquiry.found), 1) + spec.prior.misfit**2)
        means = np.minimum(findable * rng.gamma(size, 1 / size, count), _MOST_DEFECTS)
        for group, shares in enumerate(missed / missed.sum(axis=(0, 2), keepdims=True)):
            futures._add(group, 0, rng.poisson(means[:, None] * shares))
        futures.remaining = remaining
        return futures

    def _add_found(self, group: int, frequencies: Integers) -> Floats:
        """Give the found defects their eases. Returns the relative numbers missed, by level."""
        sizes = self.panels[0, group]
        t = max(sizes.sum(), 1)
        thirds = self.belief.reviewer_sd * np.sqrt(1.5 * (t - 1) / t) * np.array([-1, 0, 1])
        log_missed = -t * np.logaddexp(0, self.eases[..., None] + thirds).mean(axis=-1)
        finders = np.concatenate([np.arange(1, size + 1) for size in sizes])
        later = np.repeat(t - sizes.cumsum(), sizes) / t  # Who never saw a defect fixed before.
        for place in np.flatnonzero(frequencies).tolist():
            logs = np.log(_DENSITY) + finders[place] * self.eases + (1 - later[place]) * log_missed
            chances = np.exp(logs - logs.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            self._add(group, place + 1, self.rng.multinomial(frequencies[place], chances))
        missed = _DENSITY * np.exp(log_missed) + 1e-300
        return np.asarray(
            missed * (frequencies.sum() + 1e-3) / (-np.expm1(log_missed) @ _DENSITY)[:, None]
        )

    def _add(self, group: int, place: int, counts: Integers) -> None:
        future, level = counts.nonzero()
        cells = np.broadcast_arrays(future, group, level, place, counts[future, level])
        self.cells = np.hstack([self.cells, cells])

    def add_reviewer(self) -> None:
        future, _, level, place, count = self.cells
        skill = self.offset + self.rng.normal(0, self.belief.reviewer_sd, self.count)
        working = self.rng.random(self.count) < self.credit
        rates = working[:, None] * np.logaddexp(0, self.eases + skill[:, None])
        rate = rates.take(future * len(_LEVELS) + level)
        # Most cells of a wide panel get no hit, so each first draws the misses before its first.
        waits = self.rng.standard_exponential(len(count))
        [hit] = (waits < rate * count).nonzero()
        hit = hit[(place[hit] == 0) | (place[hit] > self.earlier)]
        rest = np.maximum(count[hit] - 1 - (waits[hit] / rate[hit]).astype(np.int64), 0)
        hits = 1 + self.rng.binomial(rest, -np.expm1(-rate[hit]))
        future, new_hits = future[hit], hits * (place[hit] == 0)
        self._move(hit, hits)
        new = np.bincount(future, new_hits, self.count)
        caught = np.minimum(new / np.maximum(self.remaining, 1), 1)
        self.known -= self.rng.binomial(self.known, caught)
        self.remaining = self.remaining - new
        finds = np.bincount(future, hits, self.count)
        self.squares = self.squares + self.adds_squares * finds**2
        active = finds > 0
        self.panels[active, :, -1] += 1
        self.idle += working & ~active
        self.reviewers += 1

    def _move(self, cells: Integers, hits: Integers) -> None:
        """So many defects of each of those cells gain a finder."""
        split = hits < self.cells[4, cells]
        left = self.cells[:, cells[split]]
        left[4] -= hits[split]
        self.cells[3, cells] = np.maximum(self.cells[3, cells], self.earlier) + 1
        self.cells[4, cells] = hits
        self.cells = np.hstack([self.cells, left])
        if self.cells.shape[1] > self.crowded:
            self._merge()
            self.crowded = max(self.crowded, 1.5 * self.cells.shape[1])

    def _merge(self) -> None:
        keys = np.ravel_multi_index(tuple(self.cells[:4]), self.cells[:4].max(axis=1) + 1)
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.bincount(same, self.cells[4])
        self.cells = self.cells.take(first, axis=1)
        self.cells[4] = counts

    def evidence(self, every_column_below: int) -> Evidence:
        future, group, _, place, count = self.cells
        panels = self.panels.copy()
        width = int((panels.sum(axis=2).max(axis=1) + self.idle).max()) + 1
        shape = self.count, panels.shape[1], width
        cells = np.ravel_multi_index((future, group, place), shape)
        tallies = np.bincount(cells, count, np.prod(shape)).reshape(shape)[..., 1:].astype(np.int64)
        small = tallies.sum(axis=(1, 2)) < every_column_below
        panels[..., -1] += (small * self.idle)[:, None]
        return Evidence(
            panels, tallies, self.squares, self.known, np.full(self.count, self.reviewers)
        )
