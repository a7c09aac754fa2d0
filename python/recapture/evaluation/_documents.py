"""Reviews with known totals, and the virtual inspections that each can give."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recapture._base.checks import MAX_DEFECTS, check_memory, suggestion, whole_number
from recapture._model.collection import Reviews, named_reviews
from recapture._model.declarations import Panels
from recapture._model.review import Review
from recapture._model.rounds import is_whole

Totals: TypeAlias = "int | Iterable[int | None] | Mapping[Any, int] | None"
Words: TypeAlias = NDArray[np.uint64]

_MEMBERS_AT_ONCE = 2**21


class Document:
    """One review's finds as bits. Defects that nobody found count towards `total` alone."""

    def __init__(self, name: str, review: Review, total: int | None, grouped: bool) -> None:
        self.name, self.total = name, len(review.matrix)
        if total is not None:
            self.total = whole_number(f"the total of {name!r}", total, self.total, MAX_DEFECTS)
        found = np.flatnonzero(review.matrix.any(axis=1))
        self.found, self.pool = len(found), len(review.reviewers)
        self.columns = _pack(review.matrix[found].T)
        self.everything = self.groups = _pack(np.ones((1, self.found), np.bool_))
        self.has_groups = review.groups is not None
        if grouped and review.groups is not None and self.found:
            codes: dict[object, int] = {}
            kinds = np.array([codes.setdefault(review.groups[i], len(codes)) for i in found])
            check_memory(f"the groups of {name!r}", len(codes) * self.found // 4, "use fewer")
            self.groups = np.vstack([_pack(kinds[None] == code) for code in codes.values()])

    def subsets(self, size: int | None, count: int, seed: int) -> Words:
        """Sets of `size` defects, each drawn without replacement. None is the whole document."""
        if size is None:
            return self.everything
        check_memory(f"{count:,} subsets", count * self.everything.nbytes, "give fewer subsets")
        rng = self._rng(seed, 0, size)
        subsets = np.empty((count, self.everything.shape[1]), np.uint64)
        for subset in subsets:
            known = self.found and rng.hypergeometric(self.found, self.total - self.found, size)
            subset[:] = _pack(rng.permutation(self.found)[None] < known)
        return subsets

    def inspections(
        self, reviewers: int, panels: int, size: int | None, subsets: int, seed: int
    ) -> Iterator[Panels]:
        """Cross `panels` panels, a sample unless that is all of them, with the defect subsets."""
        chosen, total = self.subsets(size, subsets, seed), size or self.total
        source = Panels(self.columns, chosen, None, panels, reviewers, total, self.groups)
        if panels == math.comb(self.pool, reviewers):
            yield source
            return
        sample = sample_panels(self.pool, reviewers, panels, self._rng(seed, 1, reviewers))
        step = _MEMBERS_AT_ONCE // self.pool
        for start in range(0, panels, step):
            seats = np.unpackbits(sample[start : start + step], axis=1, bitorder="little")
            members = (np.flatnonzero(seats) % seats.shape[1]).reshape(-1, reviewers)
            yield source._replace(members=members.astype(np.int64), panels=len(members))

    def _rng(self, seed: int, purpose: int, size: int) -> np.random.Generator:
        """Keyed by content, so that no draw depends on the other documents or settings."""
        key = zlib.crc32(self.columns.tobytes()), purpose, size
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def _pack(marks: NDArray[np.bool_]) -> Words:
    packed = np.packbits(marks, axis=1, bitorder="little")
    words = np.zeros((len(marks), max(1, -(-marks.shape[1] // 64))), np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


def sample_panels(pool: int, size: int, count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Distinct panels, each as likely as any other, with a bit for each reviewer."""
    width = -(-pool // 8)
    check_memory(f"a sample of {count:,} panels", count * (8 * width + 80), "lower max_inspections")
    sample, rows = np.empty((0, width), np.uint8), np.arange(count) * width
    while len(sample) < count:
        # Floyd's algorithm: a reviewer who is drawn again gives way to the newest candidate.
        drawn = np.zeros(count * width, np.uint8)
        for newest in range(pool - size, pool):
            pick = rng.integers(newest + 1, size=count, dtype=np.uint16)
            pick = np.where(drawn[rows + (pick >> 3)] >> (pick & 7) & 1, np.uint16(newest), pick)
            drawn[rows + (pick >> 3)] |= (1 << (pick & 7)).astype(np.uint8)
        sample = np.vstack([sample, drawn.reshape(count, width)])
        _, first = np.unique(sample.view(f"V{width}").ravel(), return_index=True)
        sample = sample[np.sort(first)[:count]]
    return sample


def as_documents(reviews: Reviews, totals: Totals, grouped: bool) -> list[Document]:
    named = named_reviews(reviews)
    if not named:
        raise ValueError("reviews is empty; give at least one review with a known total")
    for name, review in named.items():
        if not is_whole(review):
            raise ValueError(f"{name!r} was read in parts or rounds; panels need a plain review")
    known = _totals(totals, list(named))
    return [
        Document(name, review, total, grouped)
        for (name, review), total in zip(named.items(), known, strict=True)
    ]


def _totals(totals: Any, names: list[str]) -> list[Any]:
    if totals is None:
        return [None] * len(names)
    if isinstance(totals, Mapping):
        given = {str(name): total for name, total in totals.items()}
        if stray := given.keys() - names:
            raise ValueError(f"totals names {min(stray)!r}; {suggestion(min(stray), names)}")
        return [given.get(name) for name in names]
    listed = list(totals) if isinstance(totals, Iterable) else [totals]
    if len(listed) != len(names):
        raise ValueError(
            f"totals has {len(listed)} entries; give {len(names)}, one for each review"
        )
    return listed
