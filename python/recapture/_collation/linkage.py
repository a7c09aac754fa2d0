"""From each pair's chance to nested groupings, by average linkage."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._collation.pairs import pair_keys


class Joins(NamedTuple):
    """Pairs of groups, from the likeliest down. The second of each becomes part of the first."""

    first: Integers
    second: Integers
    chance: Floats

    def groups(self, blocks: Integers, count: int) -> Integers:
        """After so many of the joins."""
        into = np.arange(len(blocks))
        into[self.second[:count]] = self.first[:count]
        while not np.array_equal(further := into[into], into):
            into = further
        return into[blocks]


def link(blocks: Integers, a: Integers, b: Integers, chances: Floats, least: float) -> Joins:
    """Join the groups whose pairs have a mean chance of `least` or more. -inf keeps two apart.

    Each round joins all the groups that are each other's best match.
    """
    count, into, pairs = len(blocks), blocks, np.ones(len(a))
    ceiling, rounds = np.ones(count), [Joins(a[:0], b[:0], chances[:0])]
    while True:
        a, b = into[a], into[b]
        live = a != b
        keys = pair_keys(a, b, count)[live]
        keys, places = np.unique(keys, return_inverse=True)
        sums: Any = [np.bincount(places, each[live], len(keys)) for each in (chances, pairs)]
        chances, pairs = sums
        (a, b), mean = np.divmod(keys, count), chances / pairs
        good = np.flatnonzero(mean >= least)
        if not len(good):
            break
        # Scrambling the ties lets a large group form in a few rounds.
        good = good[np.lexsort([keys[good] * 40_503 % 65_521, -mean[good]])]
        ranks, best = np.arange(len(good)), np.full(count, len(good))
        np.minimum.at(best, np.r_[a[good], b[good]], np.tile(ranks, 2))
        mutual = good[(best[a[good]] == ranks) & (best[b[good]] == ranks)]
        first, second, into = a[mutual], b[mutual], np.arange(count)
        into[second] = first
        ceiling[first] = np.minimum.reduce([mean[mutual], ceiling[first], ceiling[second]])
        rounds.append(Joins(first, second, ceiling[first]))
    joins = Joins(*map(np.concatenate, zip(*rounds, strict=True)))
    order = np.argsort(-joins.chance, kind="stable")
    return Joins(joins.first[order], joins.second[order], joins.chance[order])
