"""The method "bayes" and its questions. docs/reference/default-method.md describes the model."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from recapture._base.arrays import Floats
from recapture._inference.posterior import Posterior
from recapture._model.declarations import MOST_EXTRA_REVIEWERS, Question, Spec
from recapture.reference.bayes import overlap
from recapture.reference.bayes.design import design_of, skill_sd_of
from recapture.reference.bayes.lattice import DIFFICULTY_SDS, EASES, ODDS, read, spread_out
from recapture.reference.bayes.mixture import pmf, tabulate, tail
from recapture.reference.bayes.overlap import Atoms
from recapture.reference.bayes.unseen import WITH_BLIND_SPOT, blind_spot, usual_size
from recapture.reference.tallies import Case

HERMITE = (-math.sqrt(3), 1 / 6), (0, 2 / 3), (math.sqrt(3), 1 / 6)


class Fit:
    """The posterior of one review."""

    def __init__(self, case: Case, spec: Spec) -> None:
        assert spec.prior
        self.belief, self.found, self.known = spec.prior, case.found, case.known
        self.groups = sorted(g for g in case.groups if any(g.frequencies)) or [max(case.groups)]
        skill_sd = skill_sd_of(case, self.belief.reviewer_sd)
        self.designs = partial(design_of, self.belief, skill_sd=skill_sd)
        self.doubt = overlap.chance_of_filter(self.designs, self.groups)
        self.blind_share, self.blind = blind_spot(self.belief)
        shape, self.usual = usual_size(self.belief, self.found)
        # The remainder is negative binomial with this size. Misfit widens that.
        self.base = self.found + shape
        self.size, self.means = 1 / (1 / self.base + self.belief.misfit**2), self.base * ODDS

    def atoms(self, extra: float = 0) -> list[Atoms]:
        return overlap.fit(self.designs, self.groups, extra, self.doubt)

    def remaining(self) -> Posterior:
        by_kind = sum(
            np.array([spread_out(a.log_odds, w) for w in a.by_kind]) for a in self.atoms()
        )
        weights = np.einsum("kv,kvo->o", by_kind, self.blind) @ self.usual
        if self.known:  # However many, some level must be able to account for them.
            weights += 1e-12 * weights.sum() / (1 + ODDS) ** 2
        return tabulate(self.size, weights, self.means, self.known)

    def weigh(self, atoms: Atoms, function: Callable[[Floats], Any], over: Any = 1) -> Floats:
        """Each atom's weight given the known misses, times a function of the expected remainder."""
        chance, mean = tail(self.known, self.size, self.means)
        values = self.blind @ (self.usual @ (chance * function(mean)) / over)
        return np.asarray((atoms.by_kind * read(values, atoms.log_odds)).sum(axis=0))

    def gain(self, extra: float, levels: list[float]) -> list[float]:
        """The new reviewers' mean skill is unsure, which matters less as they catch more."""
        weights, expected = np.zeros(len(ODDS)), 0.0
        for atoms in self.atoms(extra):
            share = self.weigh(atoms, np.ones_like)
            unit = (
                np.maximum(1 - atoms.gain / read(ODDS, atoms.log_odds), 0) * self.belief.reviewer_sd
            )
            panel = 1 / atoms.design.reviewers
            sd = unit * math.sqrt(panel + 1 / max(extra, 1))
            # The pool is more varied than a small panel shows, which raises the mean.
            means = atoms.gain * self.weigh(atoms, np.asarray, ODDS) * (1 + unit**2 * panel)
            centre = np.log(means / np.where(share > 0, share, 1) / self.base + 1e-30) - sd**2 / 2
            weights += sum(spread_out(centre + z * sd, w * share) for z, w in HERMITE)
            expected += means.sum()
        return [
            expected / weights.sum(),
            *tabulate(self.size, weights, self.means).quantile(levels),
        ]

    def reviewers_needed(self, target: float) -> float:
        def surplus(atoms: Atoms) -> float:
            now = self.weigh(atoms, lambda left: self.found / (self.found + left) - target)
            more = atoms.gain * self.weigh(atoms, lambda left: left / (self.found + left), ODDS)
            return float(now.sum() + more.sum())

        def enough(extra: int) -> bool:
            return sum(map(surplus, self.atoms(extra))) >= 0

        fewest = bisect_left(range(int(MOST_EXTRA_REVIEWERS) + 1), True, key=enough)
        return fewest if fewest <= MOST_EXTRA_REVIEWERS else math.inf

    def prior_weight(self) -> float:
        """The variance of the mean ease, as a share of what it was before the review."""
        parts, levels = self.atoms(), np.arange(len(EASES))
        after = sum(np.bincount(a.ease, a.by_kind.sum(axis=0), len(EASES)) for a in parts)
        now, before = (
            w @ levels**2 - (w @ levels) ** 2 for w in (after, parts[0].design.prior.sum(axis=0))
        )
        return float(now / (before + 1e-6))

    def lesson(self, surfaced: float) -> list[float]:
        """Here the known misses are all that surfaced. The prior has one kind."""
        [atoms] = overlap.fit(self.designs, self.groups, 0, 0)
        chances = self.usual @ (pmf(self.known, self.size, surfaced * self.means) + 1e-200)
        ease, spread, blind = atoms.design.ease, atoms.design.spread, self.blind_share
        given = atoms.weight * read(self.blind[0] @ chances, atoms.log_odds)
        # The likelihood at each level of each quantity, with the other two averaged out.
        likelihoods = (
            np.bincount(atoms.ease, given * spread.mass[0, atoms.spread], len(EASES)),
            np.bincount(atoms.spread, given * ease.mass[0, atoms.ease], len(DIFFICULTY_SDS)),
            spread_out(atoms.log_odds, atoms.by_kind[0]) @ read(chances, WITH_BLIND_SPOT),
        )
        answer = []
        for prior, likelihood in zip((ease, spread, blind), likelihoods, strict=True):
            slope, bend = [prior.slope, prior.bend] @ likelihood / (prior.mass[0] @ likelihood)
            answer += [slope, slope**2 - bend]
        return answer

    def explanations(self) -> Floats:
        rows = []
        for atoms in self.atoms():
            share = self.weigh(atoms, np.ones_like)
            findable = read(ODDS, atoms.log_odds) * self.weigh(atoms, np.asarray, ODDS)
            sums = (
                np.c_[findable, self.weigh(atoms, np.asarray)] / np.where(share, share, 1)[:, None]
            )
            rows.append(
                np.c_[share, EASES[atoms.ease], DIFFICULTY_SDS[atoms.spread], sums][share > 0]
            )
        return np.vstack(rows)


def status(case: Case, spec: Spec) -> str:
    if spec.prior and spec.prior.defects:
        return "ok"
    return "too-few-reviewers" if case.reviewers < 2 else "ok" if case.found else "nothing-found"


def estimate(case: Case, spec: Spec) -> tuple[float, float, float, float, str]:
    median, error, lower, upper = answer(case, spec, Question.REMAINING, 0)[:4] or [math.nan] * 4
    return median, error, lower, upper, status(case, spec)


def answer(case: Case, spec: Spec, question: int, argument: float) -> list[float]:
    """The numbers that `Question` lists, or none where the review cannot be used."""
    if status(case, spec) != "ok":
        return []
    fit, levels = Fit(case, spec), [1 - spec.level, spec.level]
    match question:
        case Question.REMAINING:
            table = fit.remaining()
            median, *bounds = table.quantile([0.5, *levels]).tolist()
            low, high = np.interp(ndtr([-1, 1]), table.chances, table.counts)
            return [median, (high - low) / 2, *bounds, table.cdf(argument)]
        case Question.GAIN:
            return fit.gain(argument, levels)
        case Question.CHANCE:
            return [fit.remaining().cdf(argument)]
        case Question.REVIEWERS:
            return [fit.reviewers_needed(argument)]
        case Question.PRIOR_WEIGHT:
            return [fit.prior_weight(), fit.doubt]
        case _:
            return fit.lesson(argument)
