"""Cells as text, before anything is known of their meaning."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from recapture._base.checks import MAX_DEFECTS_READ
from recapture.readers._reading import RefusalError
from recapture.readers._texts import Codes, TextCollector, Texts

MAX_ROWS = MAX_DEFECTS_READ + 1_000  # Leaves room for titles and totals.
MAX_SPARSE_CELLS = 2 * 10**7
_BLOCK_ROWS, _BLOCK_CELLS = 2048, 2**20

Rows: TypeAlias = dict[int, list[str]]  # A sheet's rows that hold anything, by their numbers.
Merge: TypeAlias = tuple[range, range]  # A merged cell's row numbers, and its columns' places.


@dataclass
class Cells:
    """Columns of equal length, and the number that each row has in the source.

    A sheet has a `name`. A source that names its own columns is `headed`. A text file has the
    `lengths` of its rows.
    """

    columns: list[Texts]
    numbers: Codes
    name: str | None = None
    headed: bool = False
    lengths: Codes | None = None
    ends_abruptly: bool = False
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[str]]) -> Cells:
        """Short rows are padded. Only a block of rows is held at once."""
        collectors: list[TextCollector] = []
        lengths, filled = array("i"), 0
        for cells, sizes in _blocks(iter(rows)):
            width, height = max(len(collectors), int(sizes.max())), len(lengths) + len(sizes)
            filled += len(cells)
            check_rows(height)
            check_padding(width * height - filled)
            while len(collectors) < width:
                collectors.append(TextCollector())
                collectors[-1].add([""] * len(lengths))
            if len(cells) < width * len(sizes):
                padded = np.full((len(sizes), width), "", object)
                padded[np.arange(width) < sizes[:, None]] = cells
                cells = padded.ravel().tolist()
            for j, collector in enumerate(collectors):
                collector.add(cells[j::width])
            lengths.frombytes(sizes.tobytes())
        numbers = np.arange(1, len(lengths) + 1, dtype=np.int32)
        return cls([c.finish() for c in collectors], numbers, lengths=np.asarray(lengths))

    @classmethod
    def from_columns(cls, columns: Iterable[tuple[object, Iterable[object]]]) -> Cells:
        """Take pairs of a heading and its values."""
        texts = [Texts.of(map(cell_text, chain([name], values))) for name, values in columns]
        if len(heights := set(map(len, texts))) > 1:
            raise ValueError("its columns differ in length; give each the same number of entries")
        return cls(texts, np.arange(1, max(heights, default=0) + 1), headed=True)


def _blocks(rows: Iterator[Sequence[str]]) -> Iterator[tuple[list[str], Codes]]:
    """Yield the cells of some rows end to end, and each row's length. Keeping rows is slower."""
    height = 16
    while True:
        cells: list[str] = []
        ends = [0]
        for row in islice(rows, height):
            cells += row
            ends.append(len(cells))
        if len(ends) == 1:
            return
        yield cells, np.diff(np.fromiter(ends, np.intc)).astype(np.intc)
        height = min(_BLOCK_ROWS, 16 + _BLOCK_CELLS * height // (len(cells) + 1))


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise RefusalError(
            f"it has {count:,} rows and the limit is {MAX_DEFECTS_READ:,}; give tallies instead"
        )


def check_padding(missing: int) -> None:
    if missing > MAX_SPARSE_CELLS:
        raise RefusalError(
            f"its rows differ in length by {missing:,} cells; give each the same columns"
        )


def check_extent(cells: int) -> None:
    if cells > MAX_SPARSE_CELLS:
        raise RefusalError(
            f"its sheets span {cells:,} cells and the limit is {MAX_SPARSE_CELLS:,}; delete stray "
            "cells far to the right of the table, or save the review's sheet as CSV"
        )


def cell_text(value: object) -> str:
    """Write a typed value as a person would have typed it, and a collection as a Python list."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        items = list(filter(None, map(cell_text, value)))
        return repr(sorted(items) if isinstance(value, set | frozenset) else items)
    return "" if value is None or str(value) in ("<NA>", "NaT") else str(value)
