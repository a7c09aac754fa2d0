"""Tables of marks: defects by reviewers, or the other way round."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from recapture._base.checks import check_reviewers
from recapture._model.review import Review
from recapture.readers import _words as words
from recapture.readers._columns import label_column, recognise_people, reviewer_columns
from recapture.readers._marks import assemble, group_labels, read_marks
from recapture.readers._names import first_repeat
from recapture.readers._reading import NoReviewError, ReadOptions, listing
from recapture.readers._sheet import Column, Sheet, check_last_row, summary_rows, unmarked
from recapture.readers._words import BLANK, FOUND, MISSED, OTHER, Role


class Wide:
    """The columns of a wide table. They are chosen once, then read for each review in it."""

    def __init__(self, table: Sheet, options: ReadOptions) -> None:
        self.options = options
        self.label = label_column(table, options)
        self.group = table.pick(options.group, "group", Role.GROUP)
        self.reviewers = reviewer_columns(table, options, [self.label, self.group])
        self.used = [self.label, self.group, *self.reviewers]
        table.ignore(self._remarks(table))
        check_last_row(table, self.reviewers[-1])
        table.ignore(self._totals(table))
        if not self.reviewers[0].heading:
            table.notes.append("There is no header, so the reviewers were numbered.")

    def _remarks(self, table: Sheet) -> list[int]:
        """Find the rows that hold no mark and no defect's name, such as headings and footnotes."""
        if self.label is None:
            return []
        names = self.label.cells
        blank = unmarked(self.reviewers)
        if not all(names):
            missed = np.logical_and.reduce(
                [np.isin(c.marks, (MISSED, BLANK)) for c in self.reviewers]
            )
            blank |= missed & np.array([not name for name in names])
        marked = np.flatnonzero(~blank)[:100].tolist()
        longest = max((len(names[i].split()) for i in marked), default=10**9)
        rows = np.flatnonzero(blank).tolist()
        return [i for i in rows if not 0 < len(names[i].split()) <= longest]

    def _totals(self, table: Sheet) -> list[int]:
        """Find a last row that adds up the others, whatever its label."""
        if len(table) < 2:
            return []
        unlabelled = self.label is not None and not self.label.cells[-1].strip()
        if not unlabelled and all(column.marks[-1] != OTHER for column in self.reviewers):
            return []
        sums = ((c.cells[-1], np.count_nonzero(c.marks[:-1] == FOUND)) for c in self.reviewers)
        return [len(table) - 1] if all(words.number(cell or "0") == n for cell, n in sums) else []

    def read(self, table: Sheet) -> Review:
        columns = [table.same(column) for column in self.reviewers]
        found, absent = read_marks(table, columns, self.options)
        if blank := [column.name for column in columns if len(table) and column.is_blank]:
            table.notes.append(
                f"No marks at all from {listing(blank)}. Leave out anyone who did not take part."
            )
        names = [column.heading or f"R{j + 1}" for j, column in enumerate(columns)]
        defects = self._defects(table, table.same(self.label)) if self.label else None
        groups = group_labels(table.same(self.group)) if self.group else None
        return assemble(table, self.options, found, names, np.any(absent, 0), defects, groups)

    def _defects(self, table: Sheet, label: Column) -> list[str]:
        names = list(map(str.strip, label.cells))
        if not all(names):
            names = [name or table.place(row) for row, name in enumerate(names)]
        if repeat := first_repeat(names):
            remedy = (
                f"so is {table.place(repeat[0])}, and a defect may appear only once: "
                "merge or rename them, or set the defect_column option or the review_column option"
            )
            raise table.error(label, repeat[1], remedy)
        return names


def is_transposed(table: Sheet, options: ReadOptions) -> bool:
    """Weigh the corner's heading, the row labels and the column headings."""
    label = _corner(table, options)
    marked = [c for c in table.columns if c is not label and c.is_marked and c.role is None]
    if len(marked) < 2:
        return False

    def leaning(names: list[str]) -> int:
        """Return 1 if these are mostly reviewers' names, and -1 if defects'."""
        votes = sum(words.names_a_reviewer(n) - words.names_a_defect(n) for n in names[:20])
        return int(np.sign(votes)) if 2 * abs(votes) > len(names[:20]) else 0

    rows = leaning(label.cells) if label else 0
    corner = {Role.REVIEWER: 1, Role.DEFECT: -1, Role.FINDING: -1, Role.TITLE: -1, None: 0}
    evidence = (
        rows - leaning([c.heading for c in marked]) + corner.get(label.role if label else None, 0)
    )
    if evidence or len(table) >= len(marked) or (label is None and marked[0].heading):
        return evidence > 0
    raise ValueError(
        f"it is unclear whether the {len(table)} rows or the {len(marked)} columns are the "
        "reviewers; set the layout option to 'transposed' for rows, or to 'wide' for columns"
    )


def _corner(table: Sheet, options: ReadOptions) -> Column | None:
    people = table.pick(options.reviewer_column, "reviewer_column", Role.REVIEWER)
    if options.reviewer_column is None and table.with_role(Role.DEFECT, Role.FINDING):
        people = None
    return people or label_column(table, options)


def transpose(table: Sheet, options: ReadOptions) -> Sheet:
    label = _corner(table, options)
    defects = [
        column
        for column in table.columns
        if column is not label
        and not (column.role is not None and re.fullmatch(r"\S+", column.heading))
        and (column.is_marked or column.is_blank or _is_partly_marked(column))
    ]
    if not defects:
        raise NoReviewError("it has no columns of marks; check the layout option")
    check_last_row(table, defects[-1])
    check_reviewers("the table", max(1, len(table) - 10))
    headings = [cell.strip() for cell in label.cells] if label else [""] * len(table)
    cells = zip(*(column.cells for column in defects), strict=True)
    rows = zip(headings, table.rows.tolist(), cells, strict=True)
    columns = [Column.headed("defect", 0, [column.heading for column in defects])]
    columns += [Column.headed(heading, number, list(row)) for heading, number, row in rows]
    turned = replace(
        table, columns=columns, rows=np.array([c.number for c in defects]), transposed=True
    )
    if unused := sorted({*table.columns} - {*defects, label}, key=lambda column: column.number):
        turned.notes.append(f"Columns that were ignored: {listing(c.name for c in unused)}.")
    recognise_people(turned)
    turned.ignore(summary_rows(turned))
    return turned


def _is_partly_marked(column: Column) -> bool:
    """Whether a column could be a defect's, with a mistake in it."""
    short = all(len(cell.strip()) <= 3 for cell in column.distinct)
    return words.names_a_defect(column.heading) or (short and not column.is_text)
