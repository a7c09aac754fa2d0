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
from recapture.readers._words import BLANK, DASH, ERROR, MISSED, OTHER, UNSAVED, fold, number

_MAY_MATTER = None, Role.FINDER, Role.ESCAPE, Role.COUNT


@dataclass(eq=False)
class Column:
    """A heading, which may be empty, and the cells below it. `number` counts from 1.

    The role comes from the heading, unless the column was `appointed` to it.
    """

    heading: str
    number: int
    cells: Texts
    role: Role | None = None
    appointed: bool = False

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

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers, judging by its first cells."""
        values = map(number, self.cells.sample)
        return not self.is_blank and all(v is not None and v.is_integer() for v in values)


@dataclass
class Sheet:
    """Columns, and the number that each row has in the source.

    `rejected` counts the findings that triage left out. Where the rows come from several files,
    `files` names each row's. `layout` is a key of `LAYOUTS`.
    """

    columns: list[Column]
    rows: Codes
    source: Cells
    transposed: bool = False
    ignored_rows: list[int] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rejected: int = 0
    layout: str = ""
    files: Texts | None = None

    @classmethod
    def of(cls, source: Cells) -> Sheet:
        """Return all the cells, with no headings and no blank rows."""
        columns = [Column("", j + 1, cells) for j, cells in enumerate(source.columns)]
        columns = [column for column in columns if not column.is_blank] if source.name else columns
        table = cls(columns, source.numbers, source, notes=[*source.notes])
        blank = blank_rows(columns, len(table))
        table.drop(blank[blank > 0] if source.headed else blank)
        return table

    def head(self, headings: list[str], header: int | None, start: int) -> None:
        """Give the columns the headings from the row `header`, and keep the rows from `start`."""
        self.ignored_rows = [int(self.rows[i]) for i in range(start) if i != header]
        self.rows = self.rows[start:]
        pairs = zip(headings, self.columns, strict=True)
        columns = (Column.headed(heading, c.number, c.cells[start:]) for heading, c in pairs)
        self.columns = [column for column in columns if column.heading or not column.is_blank]

    def __len__(self) -> int:
        return len(self.rows)

    def with_role(self, *roles: Role | None) -> list[Column]:
        return [column for role in roles for column in self.columns if column.role is role]

    def first(self, *roles: Role) -> Column | None:
        return next(iter(self.with_role(*roles)), None)

    def without(self, columns: Iterable[Column | None]) -> list[Column]:
        taken = set(columns)
        return [column for column in self.columns if column not in taken]

    def leave_out(self, names: set[str]) -> None:
        ignored = [column for column in self.columns if fold(column.name) in names]
        self.ignored_columns += [column.name for column in ignored]
        self.columns = self.without(ignored)
        if not self.columns:
            raise NoReviewError("it holds no columns to read; name fewer with the ignore option")

    def set_aside(self, unused: list[Column], *, asked: bool = False) -> None:
        """Record the columns that are not read. A description or a severity needs no note."""
        self.ignored_columns += [column.name for column in unused]
        named = (column for column in unused if column.heading or not column.is_whole)
        doubtful = (c for c in named if c.role in _MAY_MATTER or c.is_marks)
        if (names := [column.name for column in doubtful]) and not asked:
            self.notes.append(f"These columns were left out: {listing(names, len(names))}.")

    def appoint(self, column: Column | None, role: Role, others: Role = Role.DETAIL) -> None:
        """Give a role to this column alone."""
        for rival in self.with_role(role):
            rival.role = others
        if column:
            column.role, column.appointed = role, True

    def join(self, columns: list[Column]) -> Column:
        """Make these columns the key, as one."""
        key, *others = dict.fromkeys(columns)
        if others:
            for column in columns:
                self.check_errors(column)
            rows = zip(*(column.cells for column in columns), strict=True)
            key.cells = Texts.of(":".join(row) if any(row) else "" for row in rows)
            key.heading = ",".join(column.name for column in columns)
            self.columns = self.without(others)
        key.role = Role.KEY
        return key

    def unmarked(self, key: Column, reviewers: list[Column]) -> Codes:
        """Return the rows that are blank for every reviewer, or have neither a name nor a find."""
        nameless = np.flatnonzero(key.cells.blank)
        for column in reviewers:
            nameless = nameless[np.isin(column.cells[nameless].kinds, (MISSED, DASH, BLANK))]
        blank = blank_rows(reviewers, len(self))
        return np.append(blank, nameless[~np.isin(nameless, blank)])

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
            labels = (next(filter(None, (c.cells[i] for c in self.columns))) for i in rows)
            self.notes.append(f"These were taken for {what} and left out: {listing(labels)}.")
        if self.transposed:
            self.ignored_columns += [self.columns[0].cells[row] for row in rows]
        else:
            self.ignored_rows = sorted([*self.ignored_rows, *self.rows[list(rows)].tolist()])
        self.drop(rows)

    def check_whole(self, needed: list[Column]) -> None:
        """Refuse a last row that stops before a column that is needed, when no other row does."""
        if self.source.lengths is None or self.transposed or len(self) < 2:
            return
        lengths = self.source.lengths[self.rows - 1]
        if lengths[-1] < max(column.number for column in needed) <= lengths[:-1].min():
            raise ValueError(
                f"{self.place(-1)} stops after {lengths[-1]} of {lengths[-2]} cells, so the file "
                "may be cut short; complete the row or delete it"
            )


def blank_rows(columns: Iterable[Column], height: int) -> Codes:
    """Return the rows in which all of these columns are blank."""
    blank = np.ones(height, np.bool_)
    for column in columns:
        if not blank.any():
            break
        blank &= column.cells.blank
    return np.flatnonzero(blank)
