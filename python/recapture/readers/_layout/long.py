"""Which columns of a table of findings hold the defect, the finders and the outcome."""

from __future__ import annotations

import re

import numpy as np

from recapture.readers._headings import IDENTIFIERS, Role, role
from recapture.readers._layout.columns import choose_key, place_columns
from recapture.readers._layout.header import drop_remarks
from recapture.readers._reading import NoReviewError, ReadOptions, folded, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._triage import links
from recapture.readers._words import BLANK, DASH, ERROR, phrase

_UNCLEAR = None, Role.REVIEW
_MORE_FINDERS = re.compile(r"also \w+ by|(other|second) (finder|reviewer)s?")


def prepare_findings(table: Sheet, options: ReadOptions) -> list[Column]:
    key, finders = choose_key(table), [c for c in table.with_role(Role.FINDER) if not c.is_blank]
    if key is None or (finder := next(iter(finders), table.first(Role.FINDER))) is None:
        raise NoReviewError(
            "it has no columns headed 'defect' and 'reviewer'; name them with the "
            "defect_column option and the reviewer_column option"
        )
    _check_rivals(table, finder)
    table.appoint(finder, Role.FINDER)
    drop_remarks(table, key, np.flatnonzero(finder.cells.blank))
    outcome = _outcome(table) if options.outcome_column is None else table.first(Role.OUTCOME)
    table.appoint(outcome, Role.OUTCOME, others=Role.STATUS)
    table.check_whole(used := list(filter(None, [key, finder, outcome])))
    listed = any(re.search(r"[;,|\n\[]", cell) for cell in finder.cells.sample)
    if not (outcome or options.defect_column or listed or len(table) < 2):
        _check_key(table, key, finder, options)
    return list(filter(None, [*used, table.first(Role.GROUP)]))


def _check_rivals(table: Sheet, finder: Column) -> None:
    """Refuse another column that holds some of the overlap, which ignoring it would lose."""
    for column in (c for c in table.columns if not c.is_blank):
        rival = column.role is Role.FINDER
        if rival and not np.array_equal(finder.cells.identified[1], column.cells.identified[1]):
            raise ValueError(
                f"either {quote(finder.name)} or {quote(column.name)} could name the finders; "
                "choose one with the reviewer_column option"
            )
        if not column.heading and column.number == finder.number + 1:
            table.refuse(column, ~column.cells.blank, "it has no heading, so quote each list")
        if _MORE_FINDERS.fullmatch(phrase(column.heading)):
            table.refuse(column, ~column.cells.blank, "list a defect's finders in one column")


def _outcome(table: Sheet) -> Column | None:
    """Choose the column that says whether the row's reviewer found the row's defect."""
    for c in table.with_role(Role.OUTCOME, None, Role.STATUS):
        marks = c.is_marks or any(c.cells.tally[:DASH]) or c.cells.tally[ERROR]
        if marks and (c.role is Role.OUTCOME or {"missed", "not found"} & folded(c.cells.sample)):
            return c
    for column in table.with_role(None):
        if column.is_marks and any(column.cells.tally[:DASH]) and role(column.heading) in _UNCLEAR:
            raise ValueError(
                f"{quote(column.name)} holds marks; name it with the outcome_column option if it "
                "says whether the reviewer found the defect, with the review_column option if it "
                "tells reviews apart, or else with the ignore option"
            )
    return None


def _check_key(table: Sheet, key: Column, finder: Column, options: ReadOptions) -> None:
    """Refuse the tables in which every finding would wrongly look unique."""
    several = phrase(key.heading).endswith("s") or re.search("[;,]", "".join(key.cells.sample))
    if several and not finder.cells.first_repeat():
        fault = f"{quote(key.name)} seems to list or count each reviewer's defects"
        raise NoReviewError(f"{fault}; give each finding its own row")
    if key.cells.first_repeat() or any(map(links, table.columns)):
        return
    if options.layout is None and finder.is_whole and not finder.cells.tally[BLANK]:
        fault = f"{quote(finder.name)} may count the finders instead of naming them"
        raise ValueError(f"{fault}; give tallies if so, or else set the layout option to 'long'")
    for rival in [*([column] for column in table.with_role(*IDENTIFIERS)), place_columns(table)]:
        rows = list(filter(all, zip(*(column.cells for column in rival), strict=True)))
        if len(set(rows)) < len(rows):
            name = ",".join(column.name for column in rival)
            raise ValueError(
                f"{quote(key.name)} differs on every row but {quote(name)} repeats; say which "
                "identifies a defect with the defect_column option"
            )
