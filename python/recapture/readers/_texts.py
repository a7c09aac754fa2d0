"""A column of text, stored in about the room that it took in the file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count, islice
from operator import itemgetter
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from recapture.readers._words import BLANK, ERROR, OTHER, fold, kind

Codes: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

_BLOCK = 8192  # How many spellings are Python objects at once.
_SAMPLE, _MANY = 500, 2 * 10**6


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
    def kinds_in_use(self) -> list[int]:
        return list(filter(self.kinds.tobytes().__contains__, range(ERROR + 1)))

    @cached_property
    def identities(self) -> Codes:
        """A number for each name, which its spellings share whatever their case and spacing."""
        dtype = np.min_scalar_type(2 * len(self))
        first = self._folded(0)
        if len(set(first)) < len(first) and len(self) < _MANY:
            return encode(self._names()).astype(dtype)
        # A table of millions of names is slow and large, and only those that may repeat need it.
        identities = np.arange(len(self), dtype=dtype)
        repeats = _repeats(np.fromiter(map(hash, self._names()), np.int64, len(self)))
        if repeats.any():
            identities[repeats] = len(self) + encode(compress(self._names(), repeats))
        return identities

    @cached_property
    def in_one_style(self) -> bool:
        """Whether no two of the spellings could differ only in case or spacing."""
        return _is_plain(self.data) and (self.data.isupper() or self.data.islower())

    def _names(self) -> Iterator[bytes]:
        return chain.from_iterable(map(self._folded, range(0, len(self), _BLOCK)))

    def _folded(self, start: int) -> list[bytes]:
        block = bytes(self.data[self.starts[start] : self.starts[min(start + _BLOCK, len(self))]])
        if _is_plain(block):
            return block.lower().split(b"\0")[:-1]
        return [fold(text).encode() for text in block.decode().split("\0")[:-1]]


def _repeats(numbers: Codes) -> Mask:
    """Return which numbers occur more than once."""
    ordered = np.sort(numbers)
    repeats, same = np.zeros(len(numbers), np.bool_), ordered[1:] == ordered[:-1]
    if same.any():
        order = numbers.argsort()
        repeats[order[1:][same]] = repeats[order[:-1][same]] = True
    return repeats


def _is_plain(data: bytes | bytearray) -> bool:
    """Whether `fold` would do no more to these texts than lower their case."""
    spaces = (b"\t", b"\n", b"\r", b"  ") if b" " in data else (b"\t", b"\n", b"\r")
    return data.isascii() and not any(space in data for space in spaces)


class Texts(Sequence[str]):
    """A column's cells, as codes into spellings that every part of the column shares."""

    def __init__(self, spellings: Spellings, codes: Codes) -> None:
        self.spellings, self.codes = spellings, codes

    @staticmethod
    def of(cells: Iterable[str]) -> Texts:
        collector, stream = TextCollector(), iter(cells)
        while block := list(islice(stream, _BLOCK)):
            collector.add(block)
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
        if len(self) <= _BLOCK:
            return iter(self.spellings.pick(self.codes))
        blocks = (self.codes[i : i + _BLOCK] for i in range(0, len(self), _BLOCK))
        return chain.from_iterable(map(self.spellings.pick, blocks))

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return self._looked_up(self.spellings.kinds)

    @property
    def blank(self) -> Mask:
        return np.asarray(self.kinds == BLANK)

    def among(self, wanted: Mask) -> Mask:
        """Return which cells are of the kinds that are `wanted`."""
        return self._looked_up(wanted[self.spellings.kinds].view(np.uint8)).view(np.bool_)

    def _looked_up(self, table: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self.codes.itemsize > 1:
            return table.take(self.codes)
        # Several times faster than NumPy, which would first widen the codes.
        return np.frombuffer(self.codes.tobytes().translate(table.tobytes().ljust(256)), np.uint8)

    @cached_property
    def tally(self) -> list[int]:
        """How many cells there are of each kind."""
        kinds, tally = self.kinds, [0] * (ERROR + 1)
        for each in self.spellings.kinds_in_use:
            tally[each] = int(np.count_nonzero(kinds == each))
        return tally

    @cached_property
    def sample(self) -> list[str]:
        """The first few hundred spellings that are in use and not blank."""
        codes = self.codes if len(self.spellings) <= _SAMPLE else self.codes[~self.blank][:_SAMPLE]
        return list(filter(None, self.spellings.pick(np.flatnonzero(np.bincount(codes)))))

    @cached_property
    def identified(self) -> tuple[Codes, Codes]:
        """The row in which each name first appears, and each row's place among those names."""
        names = self.spellings.identities.take(self.codes)
        peaks = np.maximum.accumulate(names)
        firsts = np.flatnonzero(peaks[1:] != peaks[:-1]) + 1
        # Most often the names are numbered in order already, and need no sorting.
        if len(names) and names.min() == names[0] and peaks[-1] - names[0] == len(firsts):
            return np.insert(firsts, 0, 0), names - names[0]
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
        if not cells:
            return
        self.height += len(cells)
        if not self.rest:
            codes = itemgetter(*cells)(self.places)  # Faster than a loop.
            try:
                self.codes += bytes(codes) if len(cells) > 1 else bytes([codes])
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
