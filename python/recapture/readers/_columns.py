"""Which columns of a wide table are reviewers. When in doubt, this asks."""

from __future__ import annotations

import re

import numpy as np

from recapture._base.checks import check_reviewers
from recapture.readers import _words as words
from recapture.readers._names import first_repeat
from recapture.readers._reading import NoReviewError, ReadOptions, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._words import BLANK, FOUND, MISSED, OTHER, Role, fold

IDENTIFIERS = Role.DEFECT, Role.FINDING, Role.ID, Role.TITLE


def recognise_people(table: Sheet) -> None:
    """Where "Tester" or "PR" heads one of several columns of marks, it is a reviewer's name."""
    people = [c for c in table.columns if c.role and words.could_be_someone(c.heading)]
    people = [c for c in people if c.is_marked and (c.tally[MISSED] or c.tally[BLANK])]
    people = [c for c in people if 5 * c.tally[OTHER] <= len(table)]
    if people and len(people) + len(marked_columns(table, [])) > 1:
        for column in people:
            column.role = None


def label_column(table: Sheet, options: ReadOptions) -> Column | None:
    """Return the column that names the rows."""
    if options.defect_column is not None:
        return table.named(options.defect_column, "defect_column")
    named = [c for c in table.with_role(*IDENTIFIERS) if len(table) < 5 or not c.is_marked]
    if named := [c for c in named if not (len(table) and c.is_blank)]:
        # Beside an "id", a "defect" in words is a description, which two defects may share.
        ids = [column for column in named if column.role is Role.ID]
        worded = ids and not any(re.fullmatch(r"\S*\s?\d+", c.strip()) for c in named[0].cells[:20])
        return ids[0] if worded and first_repeat(named[0].cells) else named[0]
    first = table.columns[0]
    if not first.heading and len(table) > 1 and _counts_rows(first):
        return first
    unmarked = (c for c in table.columns if c.role is None and not c.is_marked and not c.is_blank)
    return next((c for c in unmarked if c is first or c.is_text), None)


def _counts_rows(column: Column) -> bool:
    start = 0 if column.cells[0] == "0" else 1
    serial = all(cell == str(i) for i, cell in enumerate(column.cells, start))
    return serial and len(column.cells) > 2 - start


def marked_columns(table: Sheet, taken: list[Column | None]) -> list[Column]:
    """Return the columns that hold marks and whose headings do not say that they are not people."""
    free = [column for column in table.columns if column not in taken and column.role is None]
    return [column for column in free if column.is_marked or (column.heading and not table)]


def reviewer_columns(
    table: Sheet, options: ReadOptions, taken: list[Column | None]
) -> list[Column]:
    if options.reviewers:
        return _distinct([table.named(name, "reviewers") for name in options.reviewers])
    marked = marked_columns(table, taken)
    blank = [c for c in table.columns if c.role is None and c.heading and c.is_blank]
    # One column of marks, or headings alone, could be any table at all.
    identified = table.with_role(Role.DEFECT, Role.FINDING) or options.layout
    enough = len(marked) > 1 and (table or table.with_role(Role.ID))
    if not enough and not (identified and (marked or len(blank) > 1)):
        raise NoReviewError(
            "it has no columns of marks (1 and 0, or x and blank), and none headed 'defect' and "
            "'reviewer' or, for tallies, 'finders' and 'defects'; name the columns with the "
            "reviewers option, or with the defect_column option and the reviewer_column option"
        )
    check_reviewers("the table", max(len(marked), len(blank), 1))
    marked = [column for column in marked if not _adds_up(column, marked)]
    if not marked:
        return _distinct(blank)
    others = (c for c in table.columns if c not in taken and c not in marked)
    chosen = [*marked, *(c for c in others if _belongs(table, c, marked))]
    chosen.sort(key=lambda column: column.number)
    roster = set(map(fold, options.roster or ()))
    for column in _distinct(chosen):
        if fold(column.heading) not in roster and (doubt := _doubt(table, column, chosen)):
            raise ValueError(
                f"{quote(column.name)} may not be a reviewer, as {doubt}; list the reviewers with "
                "the reviewers option, or leave it out with the ignore option"
            )
    return chosen


def _distinct(columns: list[Column]) -> list[Column]:
    if repeat := first_repeat([column.name for column in columns]):
        name = quote(columns[repeat[1]].name)
        raise ValueError(f"the reviewer {name} appears twice; merge the two, or rename one")
    return columns


def _adds_up(column: Column, marked: list[Column]) -> bool:
    """Whether a column holds the number of finders, whatever its heading."""
    if not column.tally[OTHER] or all(other.tally[OTHER] for other in marked):
        return False
    figures = {cell: words.number(cell) or 0 for cell in column.distinct}
    finders = sum(other.marks == FOUND for other in marked if other is not column)
    return np.array_equal([figures[cell] for cell in column.cells], finders)


def _stem(column: Column) -> str:
    return re.sub(r" \w+$|^\w+$", "", words.phrase(column.heading))


def _belongs(table: Sheet, column: Column, marked: list[Column]) -> bool:
    """Whether a column that is blank, mistyped or oddly headed is a reviewer's all the same."""
    inside = marked[0].number < column.number < marked[-1].number
    if column.role is not None:
        # Someone called Major or Gold: `_doubt` will ask.
        flags = column.role is Role.ATTRIBUTE and inside and column.is_marked
        return flags and not column.tally[OTHER] and len(column.heading.split()) == 1
    if words.names_a_reviewer(column.heading) and not words.hints_at_attribute(column.heading):
        return True
    if not column.heading or words.hints_at_attribute(column.heading):
        return False
    if inside or _stem(column) in set(map(_stem, marked)) - {""}:
        return all(len(cell.strip()) <= 8 for cell in column.distinct)
    if column.is_text or _adds_up(column, marked):
        return False
    low, high = sorted(
        (column.number, marked[0 if column.number < marked[0].number else -1].number)
    )
    if not all(c.is_blank and not c.role for c in table.columns if low < c.number < high):
        return False
    if any(other.tally[MISSED] for other in marked):
        return column.tally[MISSED] * 4 >= len(table)
    if column.is_blank:
        return not all(words.names_a_reviewer(other.heading) for other in marked)
    return column.tally[BLANK] > 0 and all(len(cell.strip()) <= 3 for cell in column.distinct)


def _style(column: Column) -> frozenset[str]:
    found = (cell for cell in column.distinct if words.mark(cell) == FOUND)
    return frozenset("1" if words.number(cell) else fold(cell)[0] for cell in found)


def _doubt(table: Sheet, column: Column, chosen: list[Column]) -> str | None:
    """Say why a column of marks might record something about the defects instead."""
    if not column.heading:
        return "it has no heading" if any(other.heading for other in chosen) else None
    if words.names_a_reviewer(column.heading):
        return None
    if words.hints_at_attribute(column.heading):
        return "its heading could describe the defects"
    others = [other for other in chosen if other is not column]
    if (
        len(others) < 2
        or column.tally[OTHER]
        or (_stem(column) and _stem(column) in map(_stem, others))
    ):
        return None
    capitals = sum(other.heading[:1].isupper() for other in others)
    if capitals > 1 and re.fullmatch("[a-z_ -]{3,}", column.heading):
        return "it is headed in lower case, unlike the others"
    if 2 * sum(words.names_a_reviewer(other.heading) for other in others) > len(others):
        table.notes.append(f"{quote(column.name)} is headed unlike the rest. Is it a reviewer?")
    return _oddity(table, column, others) if column in (chosen[0], chosen[-1]) else None


def _oddity(table: Sheet, column: Column, others: list[Column]) -> str | None:
    """Compare the first or last column of marks with the rest."""
    first, *_, last = sorted(c.number for c in (column, *others))
    span = others[-1].number - others[0].number + 1
    if span == len(others) < sum(first < c.number < last for c in table.columns) + 1:
        return "it stands apart from the other columns of marks"
    styles = set(map(_style, others)) - {frozenset()}
    if len(styles) == 1 and _style(column) and _style(column).isdisjoint(*styles):
        return "its marks differ from everyone else's"
    anyone = np.logical_or.reduce([other.marks == FOUND for other in others])
    if len(table) >= 10 and np.array_equal(column.marks == FOUND, anyone):
        table.notes.append(f"{quote(column.name)} has all the others' finds. Is it a reviewer?")
    return None
