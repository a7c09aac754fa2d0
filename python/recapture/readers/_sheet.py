"""The table inside a grid: its header and its rows, less titles, gaps and totals."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from recapture.readers import _words as words
from recapture.readers._cells import Cells
from recapture.readers._reading import NoReviewError, listing, quote
from recapture.readers._words import BLANK, FOUND, MISSED, OTHER, Role, fold

Mask = NDArray[np.bool_]
EDGE = 200  # How many rows at each end of a table are searched for titles and totals.


class _Kinds(dict[str, int]):
    """Works out what each spelling means the first time that it is met."""

    def __missing__(self, cell: str) -> int:
        return self.setdefault(cell, words.mark(cell))


@dataclass(eq=False)
class Column:
    """A heading, which may be empty, and the cells below it. `number` counts from 1."""

    heading: str
    number: int
    cells: list[str]
    role: Role | None = None

    @classmethod
    def headed(cls, heading: str, number: int, cells: list[str]) -> Column:
        heading = re.sub(r"^Unnamed: \d+$", "", heading.strip())
        return cls(heading, number, cells, words.role(heading))

    def keep_rows(self, wanted: list[bool]) -> None:
        self.cells = list(compress(self.cells, wanted))
        for cached in "distinct", "is_text", "_read", "tally", "is_marked":
            vars(self).pop(cached, None)

    @property
    def name(self) -> str:
        return self.heading or f"column {self.number}"

    @cached_property
    def distinct(self) -> set[str]:
        return set(self._read[1])

    @cached_property
    def is_text(self) -> bool:
        """Whether the first cells are all words or numbers: a cheap way to pass over a column."""
        return bool(self.cells) and all(words.mark(cell) == OTHER for cell in self.cells[:EDGE])

    @property
    def marks(self) -> NDArray[np.uint8]:
        return self._read[0]

    @cached_property
    def _read(self) -> tuple[NDArray[np.uint8], _Kinds]:
        kinds = _Kinds()
        return np.frombuffer(bytes(map(kinds.__getitem__, self.cells)), np.uint8), kinds

    @cached_property
    def tally(self) -> list[int]:
        """How many cells there are of each kind of mark."""
        return [int(np.count_nonzero(self.marks == kind)) for kind in range(OTHER + 1)]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @cached_property
    def is_marked(self) -> bool:
        """Whether at least half of the filled cells are marks or NA."""
        if self.is_text or self.is_blank:
            return False
        if self.tally[OTHER] > 1 and self.tally[OTHER] + self.tally[FOUND] == len(self.cells):
            return False  # A scale that starts at 1.
        return 2 * self.tally[OTHER] <= len(self.cells) - self.tally[BLANK]


@dataclass
class Sheet:
    """Columns, the number that each row has in the file, and an account of what was left out."""

    columns: list[Column]
    rows: NDArray[np.int64]
    grid: Cells
    transposed: bool = False
    ignored_rows: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def with_role(self, *roles: Role) -> list[Column]:
        return [column for role in roles for column in self.columns if column.role is role]

    def named(self, name: str, option: str) -> Column:
        found = [column for column in self.columns if fold(column.name) == fold(name)]
        if len(found) > 1:
            raise ValueError(f"two columns are headed {quote(name)}; give each its own heading")
        if not found:
            known = listing(column.name for column in self.columns)
            raise NoReviewError(f"the {option} option names {quote(name)}; give one of {known}")
        return found[0]

    def pick(self, name: str | None, option: str, *roles: Role) -> Column | None:
        """Return the column that an option names, or else the first with one of the roles."""
        return (
            next(iter(self.with_role(*roles)), None) if name is None else self.named(name, option)
        )

    def same(self, column: Column) -> Column:
        """Return this table's part of a column of the table that it was taken from."""
        return next(mine for mine in self.columns if mine.number == column.number)

    def original(self, column: Column) -> Column:
        """Return what the grid holds in a column, on the rows that are still in the table."""
        cells = self.grid.columns[column.number - 1]
        return replace(column, cells=[cells[row - 1] for row in self.rows.tolist()])

    def place(self, row: int) -> str:
        return f"{'column' if self.transposed else 'row'} {self.rows[row]}"

    def error(self, column: Column, row: int, remedy: str) -> ValueError:
        cell = column.cells[row].strip()
        across = "row" if self.transposed else "column"
        name = quote(column.heading) if column.heading else column.number
        value = quote(cell) if cell else "blank"
        return ValueError(f"{self.place(row)}, {across} {name} is {value}; {remedy}")

    def take(self, rows: Sequence[int] | NDArray[np.intp]) -> Sheet:
        chosen = np.asarray(rows, np.intp).tolist()
        columns = [replace(c, cells=[c.cells[i] for i in chosen]) for c in self.columns]
        return replace(self, columns=columns, rows=self.rows[chosen], notes=[*self.notes])

    def drop(self, rows: Iterable[int]) -> None:
        if rows := list(rows):
            keep = np.ones(len(self), np.bool_)
            keep[rows] = False
            for column in self.columns:
                column.keep_rows(keep.tolist())
            self.rows = self.rows[keep]

    def ignore(self, rows: Iterable[int]) -> None:
        rows = list(rows)
        if self.transposed:
            self.notes += [f"The summary in {self.place(row)} was ignored." for row in rows]
        else:
            self.ignored_rows = sorted([*self.ignored_rows, *self.rows[rows].tolist()])
        self.drop(rows)


def find_table(grid: Cells) -> Sheet:
    height = len(grid.columns[0]) if grid.columns else 0
    top = [list(row) for row in zip(*(cells[:EDGE] for cells in grid.columns), strict=True)]
    header, start = (0, 1) if grid.headed and top else _find_header(top)
    headings = [""] * len(grid.columns) if header is None else top[header]
    columns = [
        Column.headed(heading, number + 1, cells[start:])
        for number, (heading, cells) in enumerate(zip(headings, grid.columns, strict=True))
    ]
    columns = [column for column in columns if column.heading or not column.is_blank]
    titles = [i + 1 for i, row in enumerate(top[:start]) if i != header and "".join(row).strip()]
    table = Sheet(columns, np.arange(start + 1, height + 1), grid, False, titles, [*grid.notes])
    table.drop(_blank_rows(columns, len(table)))
    table.ignore(summary_rows(table))
    return table


def _find_header(top: list[list[str]]) -> tuple[int | None, int]:
    """Return the header's row, if there is one, and the first row of data.

    The header is the row that has the most labels above marks and headings such as "defect".
    """
    kinds = _Kinds()
    marked = [
        j
        for j, cells in enumerate(zip(*top, strict=True))
        if (marks := sum(kinds[cell] in (FOUND, MISSED) for cell in cells))
        and sum(kinds[cell] == OTHER for cell in cells) <= marks + 2
    ]

    def score(i: int) -> tuple[int, int, int]:
        row = top[i]
        if not (first := _first_filled(row)) or (i > 0 and _is_summary(row, first)):
            return -1, 0, 0
        if all(words.number(cell) is not None for cell in row):
            return 0, 0, 0
        labels = {cell for cell in row if kinds[cell] == OTHER}
        roles = {words.role(cell) for cell in labels if not cell.rstrip().endswith(":")}
        keys = roles & {Role.DEFECT, Role.FINDING, Role.ID, Role.REVIEWER, Role.COUNT}
        tallies = len(row) == 2 and bool(re.fullmatch(words.FINDER_COUNT, words.phrase(first)))
        above_marks = labels.intersection(row[j] for j in marked)
        return len(above_marks) + len(keys) + tallies, len(keys) + tallies, len(labels)

    scores = [score(i) for i in range(min(len(top), EDGE // 4))]
    if max(scores, default=(-1,))[0] < 0:
        raise NoReviewError("it holds no table; save the review again")
    header = scores.index(max(scores))
    labels, keys, _ = scores[header]
    data = [i for i, row in enumerate(top) if any(kinds[row[j]] in (FOUND, MISSED) for j in marked)]
    if marked and not keys and 2 * labels <= len(marked):
        return None, data[0]
    # A header further down may head a second table, and must not hide the first.
    if len(marked) > 1 and sum(i < header for i in data) > 2:
        header = max(range(max(data[0], 1)), key=scores.__getitem__)
    return header, header + 1


def _first_filled(row: Iterable[str]) -> str:
    return next(filter(str.strip, row), "")


def _is_summary(row: Sequence[str], first: str) -> bool:
    """Whether a row holds totals, or rules off a Markdown table."""
    if re.fullmatch(r"\s*(:?-{3,}:?|```\w*)\s*", first):
        return True
    figures = (words.mark(cell) != OTHER or re.search(r"\d", cell) for cell in row if cell != first)
    return words.names_a_summary(first) and all(figures)


def summary_rows(table: Sheet) -> list[int]:
    edges = sorted({*range(len(table))[:EDGE], *range(len(table))[-EDGE:]})
    rows = ((i, [column.cells[i] for column in table.columns]) for i in edges)
    return [i for i, row in rows if _is_summary(row, _first_filled(row))]


def unmarked(columns: Sequence[Column]) -> Mask:
    """Return which rows are blank in every one of these columns of marks."""
    return np.asarray(np.logical_and.reduce([column.marks == BLANK for column in columns]))


def _blank_rows(columns: Sequence[Column], height: int) -> Sequence[int]:
    if columns and all(map(str.strip, columns[0].cells)):
        return []
    rows: Sequence[int] = range(height)
    for cells in (column.cells for column in columns):
        rows = [i for i in rows if not cells[i].strip()]
    return rows


def check_last_row(table: Sheet, last: Column) -> None:
    """Refuse a last row that stops before the column `last`, when no other row does."""
    if table.grid.lengths is None or table.transposed or len(table) < 2:
        return
    lengths = table.grid.lengths[table.rows - 1]
    if lengths[-1] < last.number <= lengths[:-1].min():
        raise ValueError(
            f"{table.place(-1)} stops after {lengths[-1]} of {lengths[-2]} cells, so the file may "
            "be cut short; complete the row or delete it"
        )
