"""Cells as text, before anything is known of their meaning."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from recapture._base.checks import MAX_DEFECTS_READ

MAX_ROWS = MAX_DEFECTS_READ + 1_000  # Leaves room for titles and totals.
MAX_SPARSE_CELLS = 2 * 10**7


@dataclass
class Cells:
    """Columns of equal length. A sheet has a `name`; a text file has the `lengths` of its rows."""

    columns: list[list[str]]
    name: str | None = None
    headed: bool = False
    lengths: NDArray[np.int64] | None = None
    ends_abruptly: bool = False
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[str]]) -> Cells:
        """Short rows are padded."""
        cells: list[str] = []  # A list for each row would be three times slower.
        ends = array("q")
        for row in rows:
            cells += row
            ends.append(len(cells))
        lengths = np.diff(ends, prepend=0)
        check_rows(len(lengths))
        width = int(lengths.max(initial=0))
        check_padding(width * len(lengths) - len(cells))
        padded = cells
        if (short := np.flatnonzero(lengths < width)).size:
            padded, start = [], 0
            for end, length in zip(
                np.take(ends, short).tolist(), lengths[short].tolist(), strict=True
            ):
                padded += cells[start:end]
                padded += [""] * (width - length)
                start = end
            padded += cells[start:]
        return cls([padded[j::width] for j in range(width)], lengths=lengths)


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise ValueError(
            f"it has {count:,} rows and the limit is {MAX_DEFECTS_READ:,}; give tallies instead"
        )


def check_padding(missing: int) -> None:
    if missing > MAX_SPARSE_CELLS:
        raise ValueError(
            f"its rows differ in length by {missing:,} cells; give each the same columns"
        )


def cell_text(value: object) -> str:
    """Write a typed value as a person would have typed it."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple | set | np.ndarray):
        return "".join(f"{item};" for item in value)
    return "" if value is None else str(value)
