"""From a column of marks for each reviewer to a review."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from recapture._base.checks import MAX_DEFECTS_READ, check_memory, check_reviewers
from recapture._model.review import Review
from recapture.readers._headings import Role
from recapture.readers._marks import assemble, group_labels, read_marks, whole_numbers
from recapture.readers._reading import ReadOptions, listing
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Codes, Texts
from recapture.readers._triage import note_rejected, triage


def read_wide(table: Sheet, options: ReadOptions) -> Review:
    """A row is one defect or, in a table of histories, as many as its count says."""
    counted = table.layout == "histories"
    key, group = None if counted else table.first(Role.KEY), table.first(Role.GROUP)
    columns = table.with_role(Role.REVIEWER)
    rejected, originals = triage(table, key)
    found, unknown = read_marks(table, columns, options, ~rejected)
    defects = _defects(table, key) if key else None
    if blank := [column.name for column in columns if len(table) and column.is_blank]:
        table.notes.append(
            f"No marks at all from {listing(blank)} were taken to mean no finds. "
            "Leave out anyone who did not take part."
        )
    copies = _counts(table) if counted else np.ones(len(table), np.int8)
    note_rejected(table, int(copies[rejected].sum()))
    copies[rejected] = 0
    if originals is not None:
        np.logical_or.at(found, originals, found.copy())
        np.logical_and.at(unknown, originals, unknown.copy())
        copies[originals != np.arange(len(table))] = 0
    rows = slice(None) if (copies == 1).all() else np.repeat(np.arange(len(table)), copies)
    names = [column.heading or f"R{j + 1}" for j, column in enumerate(columns)]
    groups = group_labels(group.cells[rows]) if group else None
    return assemble(
        table, options, found[rows], unknown[rows], names, defects and defects[rows], groups
    )


def _counts(table: Sheet) -> Codes:
    column = table.first(Role.COUNT)
    counts = np.array(whole_numbers(table, column) if column else [1] * len(table), np.int64)
    if (total := int(counts.sum())) > MAX_DEFECTS_READ:
        raise ValueError(
            f"it counts {total:,} defects and the limit is {MAX_DEFECTS_READ:,}; "
            "give tallies instead"
        )
    check_memory("the review", 4 * total * len(table.columns), "give tallies instead")
    return counts


def _defects(table: Sheet, key: Column) -> Texts:
    names = key.cells
    if names.blank.any():
        names = Texts.of([name or table.place(row) for row, name in enumerate(names)])
    if repeat := names.first_repeat():
        remedy = (
            f"so is {table.place(repeat[0])}, and a defect may appear only once: "
            "merge or rename them, or set the defect_column option or the review_column option"
        )
        raise table.error(key, repeat[1], remedy)
    return names


def spread(table: Sheet, history: Column) -> None:
    """Give each reviewer a column. Program MARK writes "." for one who was not looking."""
    length = len(history.cells[0])
    faulty = history.cells.where(lambda c: len(c) != length or not re.fullmatch("[01.]{1,1000}", c))
    remedy = "write a 0 or 1 for every reviewer (up to 1,000), and keep leading zeros"
    table.refuse(history, faulty, remedy)
    table.columns.remove(history)
    for column in table.with_role(None):
        column.role = Role.DETAIL  # The history names every reviewer.
    for j, marks in enumerate(zip(*history.cells.names, strict=True)):
        cells = Texts.of([mark.replace(".", "NA") for mark in marks])
        table.columns.append(Column(f"R{j + 1}", j + 1, cells[history.cells.identified[1]]))


def turn(table: Sheet, label: Column | None, defects: list[Column]) -> Sheet:
    """Turn a table that has a row for each reviewer into one that has a column for each."""
    table.check_whole(defects)
    check_reviewers("the table", max(1, len(table) - 10))  # Some rows may be totals or flags.
    headings = label.cells if label else [""] * len(table)
    if label:
        table.check_errors(label)
    rows = zip(*(column.cells for column in defects), strict=True)
    columns = [Column("defect", 0, Texts.of([column.heading for column in defects]), Role.KEY)]
    columns += map(Column.headed, headings, table.rows.tolist(), map(Texts.of, rows))
    numbers = np.array([column.number for column in defects])
    turned = replace(
        table,
        columns=columns,
        rows=numbers,
        transposed=True,
        ignored_columns=[*table.ignored_columns],
    )
    turned.set_aside(table.without([label, *defects, *table.with_role(Role.REVIEW)]))
    return turned
