"""A table with headings, and the account of what was left out of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._headings import Role, role
from recapture.readers._reading import NoReviewError, listing, quote
from recapture.readers._texts import Codes, Mask, Texts
from recapture.readers._words import BLANK, ERROR, OTHER, UNSAVED, fold


@dataclass(eq=False)
class Column:
    """A heading, which may be empty, and the cells below it. `number` counts from 1."""

    heading: str
    number: int
    cells: Texts
    role: Role | None = None

    @classmethod
    def headed(cls, heading: str, number: int, cells: Texts) -> Column:
        heading = re.sub(r"^Unnamed: \d+$", "", heading)
        return cls(heading, number, cells, role(heading))

    @property
    def name(self) -> str:
        return self.heading or f"column {self.number}"

    @property
    def is_blank(self) -> bool:
        return self.cells.tally[BLANK] == len(self.cells)

    @property
    def is_marks(self) -> bool:
        """Whether it holds something, and nothing but marks, NA and blanks."""
        return not (any(self.cells.tally[OTHER:]) or self.is_blank)


@dataclass
class Sheet:
    """Columns, and the number that each row has in the source.

    `rejected` counts the findings that triage left out. Where the rows come from several files,
    `files` names each row's.
    """

    columns: list[Column]
    rows: Codes
    source: Cells
    transposed: bool = False
    ignored_rows: list[int] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rejected: int = 0
    layout: str | None = None
    files: Texts | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def with_role(self, *roles: Role | None) -> list[Column]:
        return [column for role in roles for column in self.columns if column.role is role]

    def first(self, *roles: Role) -> Column | None:
        return next(iter(self.with_role(*roles)), None)

    def has(self, name: str) -> bool:
        return any(fold(column.name) == fold(name) for column in self.columns)

    def named(self, name: str, option: str) -> Column:
        found = [column for column in self.columns if fold(column.name) == fold(name)]
        if len(found) > 1:
            raise ValueError(f"two columns are headed {quote(name)}; give each its own heading")
        if not found:
            known = listing(column.name for column in self.columns)
            raise NoReviewError(f"the {option} option names {quote(name)}; give one of {known}")
        return found[0]

    def place(self, row: int) -> str:
        file = "" if self.files is None else f" of {quote(self.files[row])}"
        return f"{'column' if self.transposed else 'row'} {self.rows[row]}{file}"

    def error(self, column: Column, row: int, remedy: str) -> ValueError:
        cell = column.cells[row]
        value = quote(cell) if cell else "blank"
        if cell == UNSAVED:
            value = "a formula with no saved result"
            remedy = "recalculate the workbook in a spreadsheet program, and save it"
        across = "row" if self.transposed else "column"
        name = quote(column.heading) if column.heading else column.number
        return ValueError(f"{self.place(row)}, {across} {name} is {value}; {remedy}")

    def refuse(self, column: Column, faulty: Mask, remedy: str) -> None:
        """Name the first faulty cell of a column, if there is one."""
        if faulty.any():
            raise self.error(column, int(faulty.argmax()), remedy)

    def check_errors(self, column: Column) -> None:
        if column.cells.tally[ERROR]:
            self.refuse(column, column.cells.kinds == ERROR, "mend the formula that gave it")

    def take(self, rows: Codes | Mask) -> Sheet:
        """Return some of the rows, with an account of their own."""
        return replace(
            self,
            columns=[replace(column, cells=column.cells[rows]) for column in self.columns],
            rows=self.rows[rows],
            notes=[*self.notes],
            files=None if self.files is None else self.files[rows],
        )

    def drop(self, rows: Sequence[int] | Codes) -> None:
        if len(rows):
            keep = np.ones(len(self), np.bool_)
            keep[rows] = False
            for column in self.columns:
                column.cells = column.cells[keep]
            self.rows, self.files = self.rows[keep], self.files and self.files[keep]

    def ignore(self, rows: Sequence[int], what: str | None = None) -> None:
        """Leave out rows, with a note if `what` says what they were taken for."""
        if what and rows:
            labels = (first_filled(column.cells[row] for column in self.columns) for row in rows)
            self.notes.append(f"These were taken for {what} and left out: {listing(labels)}.")
        if self.transposed:
            self.ignored_columns += [self.columns[0].cells[row] for row in rows]
        else:
            self.ignored_rows = sorted([*self.ignored_rows, *self.rows[list(rows)].tolist()])
        self.drop(rows)

    def check_whole(self, last: Column) -> None:
        """Refuse a last row that stops before the column `last`, when no other row does."""
        if self.source.lengths is None or self.transposed or len(self) < 2:
            return
        lengths = self.source.lengths[self.rows - 1]
        if lengths[-1] < last.number <= lengths[:-1].min():
            raise ValueError(
                f"{self.place(-1)} stops after {lengths[-1]} of {lengths[-2]} cells, so the file "
                "may be cut short; complete the row or delete it"
            )


def first_filled(row: Iterable[str]) -> str:
    return next(filter(None, row), "")


def blank_rows(columns: Iterable[Texts], height: int) -> Codes:
    """Return the rows in which all of these columns are blank."""
    rows = np.arange(height, dtype=np.int32)
    for cells in columns:
        rows = rows[(cells if len(rows) == height else cells[rows]).blank] if len(rows) else rows
    return rows
