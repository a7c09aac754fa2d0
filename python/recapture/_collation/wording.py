"""Texts as TF-IDF vectors, and each one's nearest neighbours."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer

from recapture._base.arrays import Floats, Integers

_MOST_READ = 2_000  # Characters of a text.
_FADING = 30  # A finding opens with its point, so the word in this place counts half as much.
_STEM, _GRAM = 5, 4
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese.
_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_JOINT = re.compile(r"[_\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Wording(NamedTuple):
    """A sparse unit row for each text, by its stems and by its runs of letters, and its length."""

    terms: Any
    grams: Any
    words: Integers

    @classmethod
    def of(cls, texts: Sequence[str]) -> Wording:
        places: dict[str, int] = {}
        rows = [[places.setdefault(word, len(places)) for word in _words(text)] for text in texts]
        lengths = np.array(list(map(len, rows)))
        starts = np.r_[0, lengths.cumsum()]
        weights = (1 + (np.arange(starts[-1]) - starts[:-1].repeat(lengths)) / _FADING) ** -2
        columns = np.fromiter(chain.from_iterable(rows), np.int32)
        counts = csr_array((weights.astype(np.float32), columns, starts.astype(np.int32)))

        def weighted(analyzer: Callable[[str], list[str]]) -> Any:
            # Each distinct word is taken apart once. With the blank, there is always a part.
            parts = CountVectorizer(analyzer=analyzer, dtype=np.float32).fit_transform(
                [*places, ""]
            )
            return csr_array(TfidfTransformer().fit_transform((counts @ parts[:-1]).sqrt()))

        return cls(weighted(_terms), weighted(_grams), lengths)


def _words(text: str) -> list[str]:
    """In a script that has no spaces, each two characters in a row stand for a word."""
    text = unicodedata.normalize("NFKC", text[:_MOST_READ])
    return _WORD.findall(text) + ([] if text.isascii() else _PAIR.findall(text)) or [text]


def _terms(word: str) -> list[str]:
    """The stems in a word, and an identifier or a number as a whole too.

    >>> _terms("withdrawFees")
    ['withd', 'fees', 'withdrawfees']
    """
    parts = [part.casefold() for part in _JOINT.split(word) if part]
    stems = [part[:_STEM] for part in parts if len(part) > 1 and part not in ENGLISH_STOP_WORDS]
    return stems + [word.casefold()] * (parts != [word.casefold()])


def _grams(word: str) -> list[str]:
    padded = f" {word.casefold()} "
    return [padded[i : i + _GRAM] for i in range(max(1, len(padded) - _GRAM + 1))]


def nearest(rows: Any, count: int) -> Iterator[tuple[Integers, Integers]]:
    """Each row paired with itself and the `count` that are most like it, a block at a time."""
    size = rows.shape[0]
    rows = rows[:, np.flatnonzero(np.bincount(rows.indices) > 1)]  # The terms that two share.
    step = int(np.clip(2**22 // (rows.shape[1] + 1), 8, 64))
    for start in range(0, size, step):
        unlike = np.ascontiguousarray((rows @ -rows[start : start + step].toarray("F").T).T)
        best = np.argpartition(unlike, count, axis=1)[:, : count + 1]
        yield np.arange(start, start + len(best)).repeat(count + 1), best.ravel()


def cosines(rows: Any, first: Integers, second: Integers) -> Floats:
    """Of each pair of unit rows."""
    result = np.empty(len(first))
    step = 1 + 2**20 * rows.shape[0] // (rows.nnz + 1)
    for start in range(0, len(first), step):
        part = slice(start, start + step)
        result[part] = (rows[first[part]] * rows[second[part]]).sum(axis=1)
    return result
