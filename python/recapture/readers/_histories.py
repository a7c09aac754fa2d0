"""Patterns of finders, as "0101" or as columns of marks, and how many defects show each."""

from __future__ import annotations

import re

import numpy as np

from recapture.readers._columns import choose_reviewers
from recapture.readers._header import numbers_the_rows
from recapture.readers._headings import Role, names_a_total
from recapture.readers._marks import adds_up
from recapture.readers._reading import NoReviewError, ReadOptions, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import BLANK, is_whole, phrase

_HISTORY = "|ch|(capture |encounter )?history|pattern"
_COUNT = r"n|size|len|weight|cases|totals?|(n |num )?(defects|bugs|faults|issues)|number of .*|0"


def _history_column(table: Sheet) -> Column | None:
    for column in table.columns:
        cells = column.cells[:20].sample if re.fullmatch(_HISTORY, phrase(column.heading)) else []
        # Without a heading, the first column could be numbered defects.
        bare = column is table.columns[0] and len(table.columns) < 3 and not column.is_marks
        pattern = r"[\d.]+" if phrase(column.heading) else "[01.]{2,}" if bare else "(?!)"
        if cells and all(re.fullmatch(pattern, cell) for cell in cells):
            return column
    return None


def _count_column(table: Sheet, options: ReadOptions) -> Column | None:
    """Find the column of whole numbers that stands beside patterns, and say so if in doubt."""
    if options.count_column is not None:
        return table.first(Role.COUNT)
    marks = [column for column in table.with_role(None) if column.is_marks]
    history = _history_column(table)
    numbers = [
        column
        for column in table.columns
        if column.role not in (Role.KEY, Role.ID, Role.REVIEW, Role.GROUP) and column is not history
        if column.role is Role.COUNT or not (column.is_marks or column.cells.tally[BLANK])
        if is_whole("".join(column.cells[:1])) or column.role is Role.COUNT
    ]
    headed = [c for c in numbers if c.role is Role.COUNT or re.fullmatch(_COUNT, phrase(c.heading))]
    if history or options.layout == "histories":
        return next(iter(headed or numbers), None)
    numbers = [c for c in headed or numbers if c in headed or not numbers_the_rows(c)]
    named = table.with_role(Role.KEY, Role.DEFECT, Role.FINDING, Role.TITLE, Role.FINDER, Role.FILE)
    if len(marks) < 2 or not numbers or {*named} - {*numbers}:
        return None
    column = numbers[0]
    if not headed and not all(map(is_whole, column.cells.sample)):
        return None
    distinct = _are_distinct([*marks, *table.with_role(Role.GROUP, Role.REVIEW)])
    others = (c for c in table.with_role(None, Role.ID) if c not in marks and c is not column)
    labelled = any(c.heading or not numbers_the_rows(c) for c in others)
    if adds_up(column, marks):
        if not distinct or not headed or labelled or names_a_total(column.heading):
            return None
    elif headed and not labelled and (distinct or phrase(column.heading) not in ("size", "weight")):
        return column
    elif not distinct or (labelled and not headed and column.role is not None):
        return None
    elif len(numbers) == 1 and column.role is None and not labelled and column.cells.first_repeat():
        table.notes.append(f"{quote(column.name)} was read as the count of each pattern.")
        return column
    raise ValueError(
        f"no two rows have the same marks, so {quote(column.name)} may count the defects with each "
        "pattern; name it with the count_column option if so, or else with the ignore option"
    )


def _are_distinct(columns: list[Column]) -> bool:
    rows = np.stack([column.cells.identified[1][:10_000] for column in columns], axis=1)
    return 1 < len(rows) == len(np.unique(rows, axis=0))


def holds_histories(table: Sheet, options: ReadOptions) -> bool:
    return bool(_history_column(table) or _count_column(table, options))


def prepare_histories(table: Sheet, options: ReadOptions) -> list[Column]:
    history, counts = _history_column(table), _count_column(table, options)
    for column in table.with_role(Role.COUNT, Role.KEY):
        column.role = Role.DETAIL
    if counts:
        counts.role = Role.COUNT
    if history:
        _spread(table, history)
    table.layout = "histories"
    if not (reviewers := choose_reviewers(table, options)):
        raise NoReviewError("it holds no histories; write each as in '0101'")
    return list(filter(None, [counts, table.first(Role.GROUP), *reviewers]))


def _spread(table: Sheet, history: Column) -> None:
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
