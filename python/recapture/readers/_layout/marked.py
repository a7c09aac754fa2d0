"""Tables of marks: which way round they are, and which columns to read."""

from __future__ import annotations

from collections.abc import Iterable

from recapture._base.checks import check_reviewers
from recapture.readers._headings import Role, names_a_defect, names_a_reviewer, role
from recapture.readers._layout import columns
from recapture.readers._layout.header import counts_up, drop_remarks
from recapture.readers._marks import NOT_A_MARK
from recapture.readers._reading import NoReviewError, ReadOptions, listing, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._words import BLANK, DASH, OTHER

_CORNERS = Role.KEY, Role.DEFECT, Role.FINDING, Role.FINDER, Role.ID, Role.TITLE


def _label(table: Sheet) -> Column | None:
    """Failing a known heading, any names label the rows, and so do numbers at the left."""
    first, marked = table.columns[0], columns.marked_columns(table)
    if not first.heading and counts_up(first.cells):
        return first
    free = (c for c in table.with_role(None) if c not in marked and not c.is_blank)
    return next((c for c in free if c is first or (all(c.cells[:20]) and not c.is_whole)), None)


def prepare_wide(table: Sheet, options: ReadOptions) -> list[Column]:
    identified = table.first(Role.KEY, Role.DEFECT, Role.FINDING) or options.layout
    identified = identified or (None if table else table.first(Role.ID))
    if key := columns.choose_key(table) or _label(table):
        key.role = Role.KEY
    reviewers = columns.choose_reviewers(table, options)
    # One column of marks, or headings alone, could be any table at all.
    filled = sum(c.is_marks or any(c.cells.tally[:DASH]) for c in reviewers)
    if filled < 2 and not options.reviewers and not (identified and (filled or reviewers[1:])):
        raise NoReviewError(
            "it has no columns of marks (1 and 0, or x and blank), and none headed 'defect' and "
            "'reviewer' or, for tallies, 'finders' and 'defects'; name the columns with the "
            "reviewers option, or with the defect_column option and the reviewer_column option"
        )
    check_reviewers("the table", len(reviewers))
    if key:
        drop_remarks(table, key, table.unmarked(key, reviewers))
    table.check_whole(reviewers)
    if not options.reviewers:
        _check_headings(table, reviewers)
    return list(filter(None, [key, table.first(Role.GROUP), *reviewers]))


def _check_headings(table: Sheet, reviewers: list[Column]) -> None:
    for column in table.columns:
        if column in reviewers and not column.heading and any(c.heading for c in reviewers):
            remedy = "give it one, or leave it out with the ignore option"
            raise ValueError(f"{quote(column.name)} holds marks but has no heading; {remedy}")
        believed = column.role in (None, Role.REVIEWER, Role.KEY) or column.appointed
        if not believed and columns.is_partly_marks(table, column):
            table.refuse(column, column.cells.kinds >= OTHER, NOT_A_MARK)
    if not reviewers[0].heading:
        table.notes.append("There is no header, so the reviewers were numbered.")
    people = (c for c in reviewers if role(c.heading) is not Role.FINDER or c.number == 1)
    if unusual := [column.name for column in people if role(column.heading)]:
        table.notes.append(f"These hold marks, so were read as reviewers: {listing(unusual)}.")


def _leaning(labels: Iterable[str]) -> int:
    """Return 1 if these are mostly reviewers' names, and -1 if they are defects'."""
    votes = [names_a_reviewer(label) - names_a_defect(label) for label in labels]
    return (2 * sum(votes) > len(votes)) - (2 * sum(votes) < -len(votes))


def is_transposed(table: Sheet) -> bool:
    """The corner's heading decides, unless the labels of both rows and columns contradict it."""
    corner = table.first(*_CORNERS) or _label(table)
    headings = [c.heading for c in columns.marked_columns(table) if c is not corner]
    blank = sum(column.is_blank for column in table.with_role(None))
    evidence = _leaning(corner.cells[:20] if corner else ()) - _leaning(headings[:20])
    evidence += bool(corner and not corner.role and names_a_reviewer(f"{corner.heading} 1"))
    if len(headings) < 2 and _leaning(headings) >= 0:
        return False
    if corner and corner.role not in (None, Role.ID):
        return evidence > -2 if corner.role is Role.FINDER else evidence == 2
    if evidence or (corner is None and headings[0]):
        return evidence > 0
    unexplained = bool(corner and not corner.role)
    if len(table) >= len(headings) + blank * unexplained:
        if corner and unexplained and not corner.is_whole:
            table.notes.append("No heading says so, but the columns were taken for the reviewers.")
        return False
    raise ValueError(
        f"it is unclear whether the {len(table)} rows or the {len(headings)} columns are the "
        "reviewers; set the layout option to 'transposed' for rows, or to 'wide' for columns"
    )


def transposed_columns(table: Sheet) -> tuple[Column | None, list[Column]]:
    """Return the column that names the reviewers, and the defects', which may hold totals too."""
    label = table.first(Role.FINDER, *_CORNERS) or _label(table)
    free = (c for c in table.columns if c is not label and (not c.role or " " in c.heading))
    marked = [c for c in free if any(c.cells.tally[:BLANK]) or c.is_blank or names_a_defect(c.name)]
    if not (defects := [c for c in marked if c.role is not Role.REVIEW]):
        raise NoReviewError("it has no columns of marks; check the layout option")
    return label, defects
