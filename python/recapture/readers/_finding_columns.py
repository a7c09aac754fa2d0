"""Which columns of a table of findings hold the defect, the finders and the outcome."""

from __future__ import annotations

import re

import numpy as np

from recapture.readers._columns import choose_key
from recapture.readers._header import drop_remarks
from recapture.readers._headings import IDENTIFIERS, Role, role
from recapture.readers._reading import NoReviewError, ReadOptions, folded, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._triage import triage_columns
from recapture.readers._words import DASH, ERROR, OTHER, phrase


def prepare_findings(table: Sheet, options: ReadOptions) -> list[Column]:
    key, finder = choose_key(table), _finder(table)
    if key is None or finder is None:
        raise NoReviewError(
            "it has no columns headed 'defect' and 'reviewer'; name them with the "
            "defect_column option and the reviewer_column option"
        )
    drop_remarks(table, key, np.flatnonzero(finder.cells.blank))
    outcome = choose_outcome(table, options)
    used = list(filter(None, [key, finder, outcome]))
    table.check_whole(max(used, key=lambda column: column.number))
    _check_others(table, finder)
    if outcome is None and options.defect_column is None:
        _check_key(table, key, finder, options)
    return list(filter(None, [*used, table.first(Role.GROUP)]))


def _finder(table: Sheet) -> Column | None:
    named = [c for c in table.with_role(Role.FINDER) if not c.is_blank or not table]
    for rival in named[1:]:
        if not np.array_equal(named[0].cells.identified[1], rival.cells.identified[1]):
            raise ValueError(
                f"either {quote(named[0].name)} or {quote(rival.name)} could name the finders; "
                "choose one with the reviewer_column option"
            )
    for column in table.with_role(Role.FINDER):
        column.role = Role.FINDER if column in named[:1] else Role.DETAIL
    return table.first(Role.FINDER)


def choose_outcome(table: Sheet, options: ReadOptions) -> Column | None:
    """Choose the column that says whether the row's reviewer found the row's defect."""
    if options.outcome_column is not None:
        return table.first(Role.OUTCOME)
    headed = table.with_role(Role.OUTCOME)
    chosen = [c for c in headed if c.is_marks or any(c.cells.tally[:DASH]) or c.cells.tally[ERROR]]
    for column in table.with_role(None, Role.STATUS):
        if {"missed", "not found"} & folded(column.cells.sample):
            chosen.append(column)
    for column in headed:
        column.role = Role.DETAIL if not column.cells.tally[OTHER] else Role.STATUS
    if chosen:
        chosen[0].role = Role.OUTCOME
        return chosen[0]
    for column in table.with_role(None):
        if column.is_marks and any(column.cells.tally[:DASH]) and role(column.heading) is None:
            raise ValueError(
                f"{quote(column.name)} may say whether the reviewer found the defect; set the "
                "outcome_column option if so, or leave it out with the ignore option"
            )
    return None


def _check_others(table: Sheet, finder: Column) -> None:
    """Refuse a column that holds some of the overlap, which ignoring it would lose."""
    for column in table.with_role(None):
        if not column.heading and column.number == finder.number + 1:
            remedy = "it has no heading, so put a list of finders in one cell, in quotes"
            table.refuse(column, ~column.cells.blank, remedy)
        elif re.fullmatch(
            r"also \w+ by|(other|second) (finder|reviewer)s?", phrase(column.heading)
        ):
            table.refuse(
                column, ~column.cells.blank, "list all of a defect's finders in one column"
            )


def _check_key(table: Sheet, key: Column, finder: Column, options: ReadOptions) -> None:
    """Refuse the tables in which every finding would wrongly look unique."""
    if len(table) < 2 or any(re.search(r"[;,|\n\[]", cell) for cell in finder.cells.sample):
        return
    plural = phrase(key.heading).endswith("s")
    if not finder.cells.first_repeat() and (plural or re.search("[;,]", "".join(key.cells.sample))):
        raise NoReviewError(
            f"{quote(key.name)} seems to list or count each reviewer's defects; "
            "give each finding its own row"
        )
    if key.cells.first_repeat() or any(c.role is Role.LINK for c in triage_columns(table)):
        return
    if options.layout is None and all(map(str.isdigit, finder.cells.sample)):
        raise ValueError(
            f"{quote(finder.name)} may count the finders instead of naming them; give "
            "tallies if so, or else set the layout option to 'long'"
        )
    rivals = [[column] for column in table.with_role(*IDENTIFIERS)]
    if table.first(Role.FILE) and table.first(Role.LINE):
        rivals.append(table.with_role(Role.FILE, Role.LINE))
    for columns in rivals:
        rows = [row for row in zip(*(c.cells for c in columns), strict=True) if all(row)]
        if len(set(rows)) < len(rows):
            raise ValueError(
                f"{quote(key.name)} differs on every row but {quote(','.join(c.name for c in columns))} "
                "repeats; say which identifies a defect with the defect_column option"
            )
