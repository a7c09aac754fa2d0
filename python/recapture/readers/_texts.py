"""A column of text, stored in about the room that it took in the file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from operator import itemgetter
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from recapture.readers._words import BLANK, ERROR, OTHER, fold, kind

Codes: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

_BLOCK = 8192  # How many spellings are Python objects at once.
_SAMPLE = 500


def _places() -> defaultdict[Any, int]:
    """A table that numbers its keys as it meets them."""
    return defaultdict(count().__next__)


def encode(items: Iterable[Hashable]) -> Codes:
    """Give equal items the same number, counting from 0 in order of first appearance."""
    return np.fromiter(map(_places().__getitem__, items), np.int32)


def _pack(cells: Sequence[str]) -> bytes:
    return "\0".join([*map(str.strip, cells), ""]).encode(errors="replace")


class Spellings:
    """Stripped texts in one buffer, each ended by a NUL. A `str` each would take 60 bytes more."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = data
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        self.starts = np.zeros(len(ends) + 1, np.min_scalar_type(len(data)))
        self.starts[1:] = ends + 1

    def __len__(self) -> int:
        return len(self.starts) - 1

    def pick(self, codes: Codes) -> list[str]:
        spans = zip(self.starts[codes].tolist(), self.starts[1:][codes].tolist(), strict=True)
        return [self.data[start : end - 1].decode() for start, end in spans]

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """The kind of each spelling. A column that starts with many words is not read further."""
        kinds = np.where(np.diff(self.starts) == 1, np.uint8(BLANK), np.uint8(OTHER))
        filled = np.flatnonzero(kinds == OTHER)
        sample, rest = filled[:_SAMPLE], filled[_SAMPLE:]
        kinds[sample] = list(map(kind, self.pick(sample)))
        if 2 * np.count_nonzero(kinds[sample] == OTHER) > len(sample):
            rest = rest[np.frombuffer(self.data, np.uint8)[self.starts[rest]] == ord("#")]
        kinds[rest] = list(map(kind, self.pick(rest)))  # An error value starts with "#".
        return kinds

    @cached_property
    def identities(self) -> Codes:
        """A number for each name, which its spellings share whatever their case and spacing."""
        # A table of a million names is slow, and needless where their hashes show no repeat.
        first = self._folded(0)
        if len(set(first)) == len(first):
            hashes = np.sort(np.fromiter(map(hash, self._names()), np.int64, len(self)))
            if not (hashes[1:] == hashes[:-1]).any():
                return np.arange(len(self), dtype=np.min_scalar_type(len(self)))
        return encode(self._names()).astype(np.min_scalar_type(len(self)))

    @cached_property
    def in_one_style(self) -> bool:
        """Whether no two of the spellings could differ only in case or spacing."""
        return _is_plain(self.data) and self.data in (self.data.upper(), self.data.lower())

    def _names(self) -> Iterator[bytes]:
        return chain.from_iterable(map(self._folded, range(0, len(self), _BLOCK)))

    def _folded(self, start: int) -> list[bytes]:
        block = bytes(self.data[self.starts[start] : self.starts[min(start + _BLOCK, len(self))]])
        if _is_plain(block):
            return block.lower().split(b"\0")[:-1]
        return [fold(text).encode() for text in block.decode().split("\0")[:-1]]


def _is_plain(data: bytes | bytearray) -> bool:
    """Whether `fold` would do no more to these texts than lower their case."""
    spaces = (b"\t", b"\n", b"\r", b"  ") if b" " in data else (b"\t", b"\n", b"\r")
    return data.isascii() and not any(space in data for space in spaces)


class Texts(Sequence[str]):
    """A column's cells, as codes into spellings that every part of the column shares."""

    def __init__(self, spellings: Spellings, codes: Codes) -> None:
        self.spellings, self.codes = spellings, codes

    @staticmethod
    def of(cells: Sequence[str]) -> Texts:
        collector = TextCollector()
        collector.add(cells)
        return collector.finish()

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Codes | Mask) -> Texts: ...
    def __getitem__(self, rows: int | slice | Codes | Mask) -> str | Texts:
        if isinstance(rows, slice | np.ndarray):
            return Texts(self.spellings, self.codes[rows])
        return self.spellings.pick(self.codes[[rows]])[0]

    def __iter__(self) -> Iterator[str]:
        blocks = (self.codes[i : i + _BLOCK] for i in range(0, len(self), _BLOCK))
        return chain.from_iterable(map(self.spellings.pick, blocks))

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return self.spellings.kinds.take(self.codes)

    @property
    def blank(self) -> Mask:
        return np.asarray(self.kinds == BLANK)

    def among(self, wanted: Mask) -> Mask:
        """Return which cells are of the kinds that are `wanted`."""
        return wanted[self.spellings.kinds].take(self.codes)

    @cached_property
    def tally(self) -> list[int]:
        """How many cells there are of each kind."""
        return list(np.bincount(self.kinds, minlength=ERROR + 1).tolist())

    @cached_property
    def sample(self) -> list[str]:
        """The first few hundred spellings that are in use and not blank."""
        codes = self.codes if len(self.spellings) <= _SAMPLE else self.codes[~self.blank][:_SAMPLE]
        return list(filter(None, self.spellings.pick(np.flatnonzero(np.bincount(codes)))))

    @cached_property
    def identified(self) -> tuple[Codes, Codes]:
        """The row in which each name first appears, and each row's place among those names."""
        names = self.spellings.identities.take(self.codes)
        if (names[1:] > names[:-1]).all():
            return (rows := np.arange(len(self), dtype=np.int32)), rows
        _, first, places = np.unique(names, return_index=True, return_inverse=True)
        order = first.argsort(kind="stable")
        return first[order], order.argsort(kind="stable").astype(np.int32)[places]

    @property
    def names(self) -> Texts:
        """Each name once, as it was first spelt."""
        return self[self.identified[0]]

    def first_repeat(self) -> tuple[int, int] | None:
        """Return the row in which a name first appears, and that in which it appears again."""
        first, places = self.identified
        if len(first) == len(self):
            return None
        row = int(np.argmax(places != np.arange(len(self))))
        return int(first[places[row]]), row

    def respelt(self) -> list[str]:
        """Return the spellings that were matched to an earlier one."""
        first, places = self.identified
        if len(first) == len(self) or self.spellings.in_one_style:
            return []
        rows = np.flatnonzero(self.codes != self.codes[first][places])[:_BLOCK]
        pairs = zip(self[rows], self[first[places[rows]]], strict=True)
        return list(dict.fromkeys(cell for cell, name in pairs if cell != name))

    def where(self, test: Callable[[str], object]) -> Mask:
        """Return which cells pass a test, which is run once for each name."""
        return np.array([bool(test(name)) for name in self.names], np.bool_)[self.identified[1]]


class TextCollector:
    """Takes a column a block at a time. Up to 256 spellings are stored once, and others as met."""

    def __init__(self) -> None:
        self.places, self.codes, self.rest = _places(), bytearray(), bytearray()
        self.height = 0

    def add(self, cells: Sequence[str]) -> None:
        self.height += len(cells)
        if not self.rest:
            try:
                self.codes += (
                    bytes(itemgetter(*cells)(self.places))
                    if cells[1:2]
                    else bytes(map(self.places.__getitem__, cells))
                )
                return
            except ValueError:  # A code does not fit in a byte.
                pass
        self.rest += _pack(cells)

    def finish(self) -> Texts:
        codes: Codes = np.frombuffer(self.codes, np.uint8)
        coded = int(codes.max()) + 1 if len(codes) else 0
        self.rest[:0] = _pack(list(self.places)[:coded])
        spellings = Spellings(self.rest)
        if len(spellings) - coded != self.height - len(codes):
            raise ValueError("a cell holds a NUL character; save the review again as text")
        if len(spellings) > coded:
            codes = np.concatenate([codes, np.arange(coded, len(spellings), dtype=np.int32)])
        return Texts(spellings, codes)
