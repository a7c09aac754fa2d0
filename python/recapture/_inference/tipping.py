"""How many single finds would have to be mistakes for the verdict to change."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from copy import copy
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Integers
from recapture._inference.inquiry import Inquiry


class Tipping(NamedTuple):
    """The fewest of each kind that would change the verdict, or None if no number would.

    Each duplicate repeats another single find, which is the kind that counts most.
    """

    single_finds: int
    duplicates: int | None
    verdict_if_duplicates: str | None
    false_alarms: int | None
    verdict_if_false_alarms: str | None


def tipping(inquiry: Inquiry, verdict_of: Callable[[Inquiry], str]) -> Tipping:
    """Of one review. The mistakes are spread evenly over its reviewers, parts and rounds."""
    verdict = verdict_of(inquiry)

    def fewest(duplicates: bool) -> tuple[int | None, str | None]:
        after = cache(lambda count: verdict_of(_corrected(inquiry, count, duplicates)))
        most = int(_room(inquiry, duplicates)[1].sum())
        # Taking nearly all the single finds away can turn the verdict back, so both ends are tried.
        steps = {0, 3, *(2**power for power in range(most.bit_length()))}
        counts = {count for step in steps if step <= most for count in (step, most - step)}
        for low, high in pairwise(sorted(counts)):
            if after(high) != verdict:
                count = bisect_left(range(high), True, low + 1, key=lambda k: after(k) != verdict)
                return count, after(count)
        return None, None

    return Tipping(int(_room(inquiry, False)[1].sum()), *fewest(True), *fewest(False))


def _room(inquiry: Inquiry, duplicates: bool) -> tuple[tuple[Integers, Integers], Integers]:
    """Where the frequencies hold single finds, and how many mistakes each place has room for."""
    panels = inquiry.evidence.panels[0]
    groups, rounds = np.nonzero(panels > duplicates)
    columns = (panels.cumsum(axis=1) - panels)[groups, rounds]
    return (groups, columns), inquiry.evidence.frequencies[0, groups, columns] // (1 + duplicates)


def _corrected(inquiry: Inquiry, count: int, duplicates: bool) -> Inquiry:
    evidence, ((groups, columns), room) = inquiry.evidence, _room(inquiry, duplicates)
    taken = room.cumsum() * min(count, room.sum()) // max(room.sum(), 1)
    taken[1:] -= taken[:-1].copy()
    frequencies, squares = evidence.frequencies.copy(), evidence.squares
    frequencies[0, groups, columns] -= taken * (1 + duplicates)
    if duplicates:
        frequencies[0, groups, columns + 1] += taken
    else:
        first = evidence.frequencies[0, :, : evidence.panels[0, :, 0].max()]
        finds = (first @ np.arange(1, first.shape[1] + 1)).sum()
        squares = squares * (1 - taken[columns == 0].sum() / max(finds, 1)) ** 2
    corrected = copy(inquiry)
    corrected.evidence = evidence._replace(frequencies=frequencies, squares=squares)
    corrected.found = inquiry.found - taken.sum()
    corrected.alternatives = [_corrected(each, count, duplicates) for each in inquiry.alternatives]
    return corrected
