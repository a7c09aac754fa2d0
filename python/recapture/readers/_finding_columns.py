"""Which columns of a table of findings hold the defect, the finders and the outcome."""

from __future__ import annotations

import re

import numpy as np

from recapture.readers._columns import IDENTIFIERS, marked_columns
from recapture.readers._names import encode
from recapture.readers._reading import NoReviewError, ReadOptions, quote
from recapture.readers._sheet import EDGE, Column, Sheet
from recapture.readers._words import Role, fold, phrase


def finding_columns(table: Sheet, options: ReadOptions) -> tuple[Column, Column, Column | None]:
    defect = table.pick(options.defect_column, "defect_column", *IDENTIFIERS)
    finder = _finder(table, options)
    if defect is None or finder is None:
        raise NoReviewError(
            "it has no columns headed 'defect' and 'reviewer'; name them with the "
            "defect_column option and the reviewer_column option"
        )
    _check_others(table, finder)
    return defect, finder, _outcome(table, options, [defect, finder])


def _finder(table: Sheet, options: ReadOptions) -> Column | None:
    if options.reviewer_column is not None:
        return table.named(options.reviewer_column, "reviewer_column")
    named = [c for c in table.with_role(Role.REVIEWER) if not c.is_blank or not table]
    for rival in named[1:]:
        if not np.array_equal(encode(named[0].cells)[1], encode(rival.cells)[1]):
            raise ValueError(
                f"either {quote(named[0].name)} or {quote(rival.name)} could name the finders; "
                "choose one with the reviewer_column option"
            )
    return named[0] if named else None


def _outcome(table: Sheet, options: ReadOptions, taken: list[Column | None]) -> Column | None:
    if options.outcome_column is not None:
        return table.named(options.outcome_column, "outcome_column")
    for column in table.with_role(Role.OUTCOME):
        if not column.is_text and not column.is_blank:
            return column
    for column in table.columns:
        if column not in taken and {"missed", "not found"} & set(map(fold, column.cells[:EDGE])):
            return column
    group = table.pick(options.group, "group")
    if table and (unexplained := marked_columns(table, [*taken, group])):
        raise ValueError(
            f"{quote(unexplained[0].name)} may say whether the reviewer found the defect; set "
            "the outcome_column option if so, or leave it out with the ignore option"
        )
    return None


def _check_others(table: Sheet, finder: Column) -> None:
    """Refuse a column that holds some of the overlap, which ignoring it would lose."""
    for column in table.columns:
        heading = phrase(column.heading)
        if not column.heading and column.number == finder.number + 1:
            remedy = "it has no heading, so put a list of finders in one cell, in quotes"
        elif re.fullmatch(r"also \w+ by|(other|second) (finder|reviewer)s?", heading):
            remedy = "list all of a defect's finders in one column"
        elif re.fullmatch("(duplicate|dup|dupe) of|same as", heading):
            remedy = "give duplicates the same defect name, then use the ignore option on it"
        else:
            continue
        if not column.is_blank:
            filled = next(row for row, cell in enumerate(column.cells) if cell.strip())
            raise table.error(column, filled, remedy)
