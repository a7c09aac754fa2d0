"""Which findings are one defect: the questions worth asking, and the groups that follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._collation.answers import Answer
from recapture._collation.linkage import link
from recapture._collation.odds import NEVER, Known, field_of
from recapture._collation.pairs import find_pairs, pair_keys
from recapture._collation.places import Places
from recapture._collation.sampler import Sampler
from recapture._inference.estimate import estimate
from recapture._model.counts import Counts
from recapture.readers._raw.finding import Finding
from recapture.readers._texts import encode
from recapture.readers._words import fold

# About what a defect adds to the estimated total, by its finders: none, one, two, and more.
_WORTH = np.array([0, 2.75, 0.85, 0.35])
_UNSETTLED = 0.1  # A pair is settled if its chance is within this of 0 or 1.
_WORTH_ASKING = 0.02
_CUTS = 65  # The most groupings among which the best guess is chosen.
_FAR_OFF = 0.12  # Larger errors count alike, so that the guess goes to where most draws lie.
_CHAINS = 8, 96  # The fewest and the most.
_WARM_UP, _PER_ROUND, _AT_THE_END = 8, 2, 6  # Sweeps.


class Grouping(NamedTuple):
    """Each finding's group: at the best guess, with unsettled pairs apart, and with them merged."""

    best: Integers
    apart: Integers
    merged: Integers


class Matching:
    """Of distinct findings. Sort them by key, so that their order decides nothing."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings, self.keys = findings, [finding.key for finding in findings]
        self.places = Places.of(findings)
        self.pairs = find_pairs(findings, self.places)
        self.reviewers = encode(fold(finding.reviewer) for finding in findings)
        self.chains = int(np.clip(500_000 // (len(self.pairs.first) + len(findings)), *_CHAINS))

    def alike(self) -> Iterator[tuple[str, str]]:
        """The keys of each pair that could be one defect."""
        for a, b in zip(self.pairs.first.tolist(), self.pairs.second.tolist(), strict=True):
            yield self.keys[a], self.keys[b]

    def questions(self, answers: Sequence[Answer]) -> Iterator[tuple[Finding, Finding]]:
        """Until no pair is in doubt. The caller adds to `answers` between one and the next."""
        pairs, count, rng = self.pairs, len(self.keys), np.random.default_rng(0)
        asked, draws = np.zeros(len(pairs.first), np.bool_), None
        # Many findings make a round slow, and each answer matters less to the next question.
        most = max(1, count // 50, count**2 // 100_000)
        while True:
            known = Known.of(self.keys, answers)
            sampler = Sampler(field_of(pairs, known, self.chains), known.blocks, rng)
            draws = sampler.draw(_PER_ROUND, *((_WARM_UP, None) if draws is None else (1, draws)))
            chosen, doubts = self._choose(draws, known, asked, most)
            asked[chosen] = True
            for pair in chosen:
                yield self.findings[pairs.first[pair]], self.findings[pairs.second[pair]]
            if doubts <= most // 10:  # Among thousands, sampling alone keeps a few in doubt.
                return

    def _choose(
        self, draws: Integers, known: Known, asked: Any, most: int
    ) -> tuple[list[int], int]:
        """The pairs whose answers would take the most variance out of the total, and the doubts."""
        pairs, blocks = self.pairs, known.blocks
        same = _together(draws, pairs.first, pairs.second)
        chance = same.mean(axis=1)
        between = pair_keys(blocks[pairs.first], blocks[pairs.second], len(blocks))
        doubtful = np.minimum(chance, 1 - chance) >= max(_WORTH_ASKING, 3 / draws.shape[1])
        places = np.flatnonzero(doubtful & ~np.isin(between, between[asked]))
        a, b, chance = pairs.first[places], pairs.second[places], chance[places]
        # The two findings' own part of the total shows the effect with far less noise.
        parts = self._worth(draws)
        parts -= parts.mean(axis=1, keepdims=True)
        covariance = ((parts[a] + parts[b]) * same[places]).mean(axis=1)
        gain = covariance**2 / (chance * (1 - chance) + _WORTH_ASKING)
        # No answer in a round may imply another, and a stock pair is first asked about just once.
        chosen: list[int] = []
        busy: set[int] = set()
        quota = 1 + np.bincount(pairs.kind, known.about(pairs) != 0)
        for pair in places[np.lexsort([-pairs.signs["terms"][places], -gain])].tolist():
            groups = {int(draws[ends[pair], -1]) for ends in (pairs.first, pairs.second)}
            if busy.isdisjoint(groups) and (quota[kind := pairs.kind[pair]] > 0 or not kind):
                chosen.append(pair)
                busy |= groups
                quota[kind] -= 1
                if len(chosen) == most:
                    break
        return chosen, len(np.unique(between[places]))

    def grouping(self, answers: Sequence[Answer]) -> Grouping:
        """The best guess merges the likeliest pairs until the total is closest to the draws'."""
        known = Known.of(self.keys, answers)
        field = field_of(self.pairs, known, self.chains)
        sampler = Sampler(field, known.blocks, np.random.default_rng(0))
        draws = sampler.draw(_AT_THE_END, _WARM_UP, None)
        chance = _together(draws, field.first, field.second).mean(axis=1)
        chance[field.penalty == NEVER] = -np.inf
        joins = link(known.blocks, field.first, field.second, chance, _UNSETTLED)
        sure, most = int(np.sum(joins.chance > 1 - _UNSETTLED)), len(joins.chance)
        counts = np.unique(np.linspace(sure, most, _CUTS).round()).astype(int)
        cuts = np.column_stack([joins.groups(known.blocks, count) for count in counts])
        errors = abs(self._totals(cuts)[:, None] / self._totals(draws[:, :: _AT_THE_END // 2]) - 1)
        best = np.lexsort([errors.sum(axis=1), np.minimum(errors, _FAR_OFF).sum(axis=1)])[0]
        return Grouping(cuts[:, best], cuts[:, 0], cuts[:, -1])

    def _totals(self, draws: Integers) -> Any:
        """By the default method."""
        width, (groups, finders) = self.reviewers.max() + 2, self._finders(draws)
        places = np.arange(groups.size) // len(draws) * width + finders
        frequencies = np.bincount(places, minlength=draws.shape[1] * width).reshape(-1, width)
        distinct, which = np.unique(frequencies[:, 1:], axis=0, return_inverse=True)
        result = estimate(Counts(distinct))
        return (result.found + np.nan_to_num(result.remaining))[which.ravel()]

    def _worth(self, draws: Integers) -> Floats:
        """Each finding's share of what its defect adds to the total, in each draw."""
        groups, finders = self._finders(draws)
        sizes = np.bincount(groups.ravel())
        return np.asarray(_WORTH[np.minimum(finders[groups], len(_WORTH) - 1)] / sizes[groups])

    def _finders(self, draws: Integers) -> tuple[Integers, Integers]:
        """The groups, numbered on through all the draws, and how many reviewers each has."""
        groups, width = draws + len(draws) * np.arange(draws.shape[1]), self.reviewers.max() + 1
        finds = np.sort(groups * width + self.reviewers[:, None], axis=None)
        distinct = finds[np.diff(finds, prepend=-1) > 0]
        return groups, np.bincount(distinct // width, minlength=groups.size)


def _together(draws: Integers, a: Integers, b: Integers) -> Any:
    """Whether each pair is in one group, in each draw. Small numbers keep the memory down."""
    small = draws.astype(np.min_scalar_type(len(draws)))
    return small[a] == small[b]
