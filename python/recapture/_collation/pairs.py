"""The pairs of findings that could be one defect, and the signs that each is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats, Integers
from recapture._collation.places import Places
from recapture._collation.wording import Wording, cosines, nearest
from recapture.readers._raw.finding import Finding
from recapture.readers._texts import encode
from recapture.readers._words import fold

NEIGHBOURS = 30  # By wording, and as many again by place.
_REACH = 10  # The most lines between a stock message and a finding of the same defect.
_UNSAID = 6  # Each text is taken to have this many more words, so one in common says little.
_TITLE, _PROSE = 15, 80  # Words.
_VERBATIM = 0.9  # A cosine. People who write apart do not reach it.
_BRIEF = 10  # With fewer words than this, a finding's place begins to outweigh them.


class Pairs(NamedTuple):
    """`first` and `second` number two findings. `gap` is as `Places.gaps` gives it.

    `placed` is the share of the judgement that rests on place. It is 1 for a stock message, which
    is an analyser's or one that a reviewer repeats elsewhere, and so only names a kind of fault.
    `own` says that one reviewer made both, and `pasted` that they say the same of different files.
    `kind` numbers the pairs of stock messages from 1.
    `prose` runs from 0 if the texts are only titles to 1 if they are paragraphs.
    """

    first: Integers
    second: Integers
    signs: dict[str, Floats]
    gap: Floats
    placed: Floats
    own: NDArray[np.bool_]
    pasted: NDArray[np.bool_]
    kind: Integers
    prose: float


def find_pairs(findings: Sequence[Finding], places: Places) -> Pairs:
    """Of distinct findings, of which there must be some."""
    count = len(findings)
    reviews = encode(fold(f.review) for f in findings)
    reviewers = encode(fold(f.reviewer) for f in findings)
    messages = encode((fold(f.reviewer), f.rule or f.text) for f in findings).astype(np.int64)
    uses = encode(zip(reviews.tolist(), messages.tolist(), strict=True))
    stock = places.known & ((np.bincount(uses)[uses] > 1) | [bool(f.rule) for f in findings])
    # A text that is repeated a thousand times should not make its words look common.
    texts = encode(f.text for f in findings).astype(np.int64)
    wording = Wording.of(list(dict.fromkeys(f.text for f in findings)))
    words = wording.words[texts]

    alike = _alike(wording.terms[texts], reviews, stock)
    a, b = np.concatenate([*alike, *places.nearby(NEIGHBOURS // 2)], axis=1)
    a, b = np.divmod(np.unique(pair_keys(a, b, count)[a != b]), count)
    gap, own = places.gaps(a, b), reviewers[a] == reviewers[b]
    bound = (stock[a] | stock[b]) & ~np.isnan(gap)
    rivals = own & (gap <= 2 * _REACH)  # They could both be drawn to a third.
    kept = ~bound | rivals | ((gap <= _REACH) & _is_closest(a, b, gap, messages))
    a, b, gap, own, bound = (column[kept] for column in (a, b, gap, own, bound))

    length = np.log(np.maximum(words, _TITLE))
    weight = np.sqrt(words / (words + _UNSAID))
    shared = [cosines(rows, texts[a], texts[b]) for rows in (wording.terms, wording.grams)]
    terms, grams = (np.sqrt(each * weight[a] * weight[b]) for each in shared)
    pasted = (shared[0] > _VERBATIM) & np.isinf(gap)
    signs = {
        "terms": terms,
        "grams": grams,
        "length": length[a] + length[b] - 2 * length.mean(),  # Long texts share words by chance.
        "nearness": np.nan_to_num(1 / (1 + gap / _REACH)),
    }
    brevity = np.maximum(1 - np.minimum(words[a], words[b]) / _BRIEF, 0) * ~np.isnan(gap)
    kinds = np.unique(pair_keys(messages[a], messages[b], count), return_inverse=True)[1]
    prose = float(np.interp(np.median(words), [_TITLE, _PROSE], [0, 1]))
    return Pairs(
        a, b, signs, gap, np.maximum(brevity, bound), own, pasted, (kinds + 1) * bound, prose
    )


def pair_keys(a: Integers, b: Integers, count: int) -> Integers:
    """One number for each pair of numbers below `count`, in either order."""
    return np.asarray(np.minimum(a, b) * count + np.maximum(a, b))


def _alike(terms: Any, reviews: Any, stock: Any) -> Iterator[tuple[Integers, Integers]]:
    for rows in np.split(reviews.argsort(kind="stable"), np.bincount(reviews).cumsum()[:-1]):
        if len(rows) <= NEIGHBOURS + 1:
            a, b = np.triu_indices(len(rows), 1)
            yield rows[a], rows[b]
        elif not stock[rows].all():
            yield from ((rows[a], rows[b]) for a, b in nearest(terms[rows], NEIGHBOURS))


def _is_closest(a: Integers, b: Integers, gap: Floats, messages: Any) -> NDArray[np.bool_]:
    """Of all the places at which a reviewer gave one message, only the closest can be meant."""
    keys = np.r_[a, b] * len(messages) + messages[np.r_[b, a]]
    groups = np.unique(keys, return_inverse=True)[1]
    least = np.full(len(keys), np.inf)
    np.fmin.at(least, groups, np.tile(gap, 2))
    return np.asarray((gap <= least[groups].reshape(2, -1)).all(axis=0))
