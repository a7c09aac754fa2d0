"""Tables of marks with a column for each reviewer."""

from __future__ import annotations

import numpy as np

from recapture._base.checks import check_reviewers
from recapture._model.review import Review
from recapture.readers._columns import (
    NOT_A_MARK,
    choose_key,
    choose_label,
    choose_reviewers,
    is_partly_marks,
    marked_columns,
)
from recapture.readers._header import drop_remarks
from recapture.readers._headings import Role, role
from recapture.readers._marks import adds_up, assemble, group_labels, read_marks, repeat_rows
from recapture.readers._reading import NoReviewError, ReadOptions, listing
from recapture.readers._sheet import Column, Sheet, blank_rows
from recapture.readers._texts import Texts
from recapture.readers._triage import note_rejected, triage
from recapture.readers._words import DASH, MISSED, OTHER, fold


def prepare_wide(table: Sheet, options: ReadOptions) -> list[Column]:
    identified = table.first(Role.KEY, Role.DEFECT, Role.FINDING) or options.layout
    key = choose_key(table) or choose_label(table)
    if key:
        key.role = Role.KEY
    _set_totals_aside(table)
    reviewers = choose_reviewers(table, options)
    # One column of marks, or headings alone, could be any table at all.
    filled = [c for c in reviewers if c.is_marks or any(c.cells.tally[:DASH])]
    least = 1 if identified or options.reviewers else 2
    if len(filled) < least and not ((identified or (key and not table)) and len(reviewers) > 1):
        raise NoReviewError(
            "it has no columns of marks (1 and 0, or x and blank), and none headed 'defect' and "
            "'reviewer' or, for tallies, 'finders' and 'defects'; name the columns with the "
            "reviewers option, or with the defect_column option and the reviewer_column option"
        )
    check_reviewers("the table", len(reviewers))
    if key:
        empty = blank_rows((column.cells for column in reviewers), len(table))
        nameless = np.flatnonzero(key.cells.blank)
        for column in reviewers:
            kinds = column.cells[nameless].kinds
            nameless = nameless[np.isin(kinds, (MISSED, DASH)) | column.cells[nameless].blank]
        drop_remarks(table, key, np.append(empty, nameless[~np.isin(nameless, empty)]))
    table.check_whole(max(reviewers, key=lambda column: column.number))
    if not options.reviewers:
        _check_the_rest(table, options, reviewers)
    return list(filter(None, [key, table.first(Role.GROUP), *reviewers]))


def _set_totals_aside(table: Sheet) -> None:
    """A column that counts each row's finders is no reviewer, whatever its heading."""
    marked = marked_columns(table)
    for column in marked:
        if not column.is_marks and adds_up(column, marked):
            column.role = Role.DETAIL


def _check_the_rest(table: Sheet, options: ReadOptions, reviewers: list[Column]) -> None:
    for column in table.columns:
        if column.role not in (Role.REVIEWER, Role.KEY) and is_partly_marks(table, column):
            if fold(column.name) not in map(
                fold, [options.group or "", options.review_column or ""]
            ):
                table.refuse(column, column.cells.kinds >= OTHER, NOT_A_MARK)
    if not reviewers[0].heading:
        table.notes.append("There is no header, so the reviewers were numbered.")
    unusual = [c.name for c in reviewers if role(c.heading) not in (None, Role.FINDER)]
    if unusual and not options.roster:
        table.notes.append(f"These hold marks, so were read as reviewers: {listing(unusual)}.")


def read_wide(table: Sheet, options: ReadOptions) -> Review:
    key, group = table.first(Role.KEY), table.first(Role.GROUP)
    columns = table.with_role(Role.REVIEWER)
    rejected, originals = triage(table, key)
    found, unknown = read_marks(table, columns, options, ~rejected)
    defects = _defects(table, key) if key else None
    if blank := [column.name for column in columns if len(table) and column.is_blank]:
        table.notes.append(
            f"There are no marks at all from {listing(blank)}, who were taken to have found "
            "nothing. Leave out anyone who did not take part."
        )
    kept = ~rejected
    if originals is not None:
        np.logical_or.at(found, originals, found.copy())
        np.logical_and.at(unknown, originals, unknown.copy())
        kept &= originals == np.arange(len(table))
    rows = slice(None) if kept.all() else np.flatnonzero(kept)
    if table.layout == "histories":
        rows, rejected = repeat_rows(table, kept), repeat_rows(table, rejected)
        note_rejected(table, len(rejected))
    else:
        note_rejected(table, int(rejected.sum()))
    names = [column.heading or f"R{j + 1}" for j, column in enumerate(columns)]
    groups = group_labels(group.cells[rows]) if group else None
    defects = None if defects is None else defects[rows]
    return assemble(table, options, found[rows], unknown[rows], names, defects, groups)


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
