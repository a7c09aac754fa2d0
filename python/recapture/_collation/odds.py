"""What the signs and the answers so far say about each pair, as log odds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from recapture._base.arrays import Floats, Integers
from recapture._collation.answers import Answer, reconciled
from recapture._collation.fitted import WEIGHTS
from recapture._collation.pairs import Pairs, pair_keys
from recapture._collation.sampler import Field

NEVER = -1e9
_DOUBT = 0.5  # The spread of the weight of joining among reviews.
# These were set by hand. Two findings at one line are a doubtful pair, whatever they say.
_SAME_LINE, _LIKENESS, _DOUBLED_GAP, _ELSEWHERE = -2.0, 14.0, -2.0, -14.0
_LESSON = 2.0  # What an answer adds to every other pair of the same two stock messages.


class Known(NamedTuple):
    """Each finding's block of those known to be the same, and pairs that are known to differ."""

    blocks: Integers
    first: Integers
    second: Integers

    @classmethod
    def of(cls, keys: Sequence[str], answers: Sequence[Answer]) -> Known:
        """Answers about findings that are not here still link those that are."""
        sets, noes = reconciled(answers)
        least: dict[str, int] = {}
        blocks = np.array([least.setdefault(sets.root(key), i) for i, key in enumerate(keys)])
        ends = [[least.get(sets.root(key), -1) for key in answer[:2]] for answer in noes]
        pairs = np.array(ends, np.int64).reshape(-1, 2)
        return cls(blocks, *pairs[pairs.min(axis=1) >= 0].T)

    def about(self, pairs: Pairs) -> Integers:
        """1 for each pair that is the same, -1 if it differs, and 0 if that is not known."""
        a, b, count = self.blocks[pairs.first], self.blocks[pairs.second], len(self.blocks)
        differ = np.isin(pair_keys(a, b, count), pair_keys(self.first, self.second, count))
        return np.asarray(1 * (a == b) - differ)


def field_of(pairs: Pairs, known: Known, chains: int) -> Field:
    weights = {
        name: title + pairs.prose * (prose - title) for name, (title, prose) in WEIGHTS.items()
    }
    joining = weights["joining"]
    lessons = np.bincount(pairs.kind, known.about(pairs))[pairs.kind] * (pairs.kind > 0)
    odds = _odds(pairs, weights) + _LESSON * lessons
    penalty = pairs.own * np.where(pairs.kind > 0, NEVER, weights["own"])
    noes: Floats = np.ones(len(known.first))
    return Field(
        np.r_[pairs.first, known.first],
        np.r_[pairs.second, known.second],
        np.r_[np.maximum(odds - joining, 0), 0 * noes],
        np.r_[penalty, NEVER * noes],
        joining + _DOUBT * ndtri((np.arange(chains) + 0.5) / chains),
        weights["popularity"],
    )


def _odds(pairs: Pairs, weights: dict[str, float]) -> Any:
    by_words = weights["joining"] + sum(weights[name] * sign for name, sign in pairs.signs.items())
    distance = np.maximum(_DOUBLED_GAP * np.log2(1 + pairs.gap), _ELSEWHERE)
    by_place = np.nan_to_num(_SAME_LINE + _LIKENESS * pairs.signs["terms"] + distance)
    odds = np.fmax(by_words + pairs.placed * (by_place - by_words), _SAME_LINE + distance)
    # Pasted words may be a template for a kind of fault, so they leave a doubt.
    return np.where(pairs.pasted, np.minimum(odds, 0), odds)
