"""The rule that gives each column its role: a column of marks is a reviewer, unless it is a flag."""

from __future__ import annotations

from recapture.readers._header import numbers_the_rows
from recapture.readers._headings import IDENTIFIERS, Role, mentions_a_detail, names_a_reviewer
from recapture.readers._reading import NoReviewError, ReadOptions, folded, listing, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import BLANK, DASH, ERROR, FOUND, MISSED, OTHER, fold, is_whole

FLAGGED = Role.FLAG, Role.STATUS, Role.LINK, Role.ESCAPE, Role.OUTCOME, Role.COUNT
NOT_A_MARK = (
    "mark a defect 1 or x if found, and 0 or blank if missed, "
    "or leave out what is not a reviewer with the ignore option"
)
_OPTIONS = {
    "reviewer_column": Role.FINDER,
    "outcome_column": Role.OUTCOME,
    "review_column": Role.REVIEW,
    "count_column": Role.COUNT,
    "group": Role.GROUP,
}


def assign_roles(table: Sheet, options: ReadOptions) -> None:
    """Marks overrule what a heading suggests, and the options overrule both."""
    ignore = folded(options.ignore)
    table.ignored_columns += [c.name for c in table.columns if fold(c.name) in ignore]
    table.columns = [c for c in table.columns if fold(c.name) not in ignore]
    if not table.columns:
        raise NoReviewError("it holds no columns to read; name fewer with the ignore option")
    _free_the_marks(table)
    people, escapes = folded(options.reviewers, options.roster), folded(options.escaped)
    for column in table.columns:
        if fold(column.name) in escapes:
            column.role = Role.ESCAPE
        elif fold(column.name) in people and (column.is_marks or column.is_blank):
            column.role = None
    for option, role in _OPTIONS.items():
        name = getattr(options, option)
        # In a transposed table, the group is a row.
        if name is not None and (table.has(name) or role is not Role.GROUP):
            for rival in table.with_role(role):
                rival.role = Role.DETAIL
            table.named(name, option).role = role
    if (name := options.defect_column) is not None and not table.transposed:
        parts = [name] if table.has(name) else name.split(",")
        _join(table, [table.named(part, "defect_column") for part in parts])


def _free_the_marks(table: Sheet) -> None:
    """Take "Page" or "PR" for a reviewer's name where it heads marks."""
    marks = [column for column in table.columns if column.is_marks]
    for column in marks:
        ones = column.cells.sample == ["1"] and not column.cells.tally[BLANK]
        if column.role in (*FLAGGED, None) or (ones and column.role is not Role.FINDER):
            continue  # Round 1 or page 1 in every row is a number.
        if column.role in IDENTIFIERS and column is table.first(*IDENTIFIERS):
            if not column.cells.first_repeat() or table.first(Role.FINDER) not in (None, *marks):
                continue
        elif column.role is Role.FINDER and not {*marks} - {column, *table.with_role(*FLAGGED)}:
            continue  # With no other marks, these are finders called X and Y, or 0 and 1.
        column.role = Role.FLAG if column.role in (Role.DEFECT, Role.FINDING) else None


def marked_columns(table: Sheet) -> list[Column]:
    """Return the columns that the rule makes reviewers, even if some cells are not marks."""
    return [c for c in table.with_role(None) if c.is_marks or is_partly_marks(table, c)]


def is_partly_marks(table: Sheet, column: Column) -> bool:
    """Whether some cells are marks and some are not. A scale that starts at 1 has no marks."""
    tally, cells = column.cells.tally, column.cells.sample
    marks = sum(tally[:DASH])
    if column.role in FLAGGED or not any(tally[OTHER:]):
        return False
    if column.role is not None:  # The heading is believed, unless the cells are mostly marks.
        return marks > tally[OTHER] and not all(map(is_whole, cells))
    if all(map(is_whole, cells)):
        scale = tally[OTHER] > 1 and tally[OTHER] + tally[FOUND] == len(table)
        if scale or numbers_the_rows(column):
            return False
    gaps = tally[DASH] or (tally[BLANK] and not spells_out_misses(table))
    return bool(marks or (tally[ERROR] and not tally[OTHER]) or (gaps and max(map(len, cells)) < 4))


def spells_out_misses(table: Sheet) -> bool:
    return any(c.cells.tally[MISSED] and c.is_marks for c in table.with_role(None, Role.REVIEWER))


def choose_key(table: Sheet) -> Column | None:
    """Choose the column that identifies a defect."""
    if key := table.first(Role.KEY):
        return key
    named = [c for c in table.with_role(*IDENTIFIERS) if not (len(table) and c.is_blank)]
    place = [table.first(Role.FILE), table.first(Role.LINE)]
    if named:
        # Beside an "id", a "defect" in words is a description, which two defects may share.
        worded = not any(cell[-1].isdigit() for cell in named[0].cells.sample)
        ids = [c for c in named if c.role is Role.ID and not table.first(Role.FINDER)]
        return _join(
            table, ids[:1] if ids and worded and named[0].cells.first_repeat() else named[:1]
        )
    if all(place):
        return _join(table, list(filter(None, place)))
    return None


def choose_label(table: Sheet) -> Column | None:
    """A table of marks may be labelled by any column of names."""
    marked = marked_columns(table)
    for column in table.with_role(None):
        index = column is table.columns[0] and not column.heading and numbers_the_rows(column)
        numbers = column is not table.columns[0] and all(map(is_whole, column.cells.sample))
        if index or not (column in marked or column.is_blank or numbers):
            return column
    return None


def _join(table: Sheet, columns: list[Column]) -> Column:
    """Make these columns the key, as one."""
    key, *others = columns
    if others:
        for column in columns:
            table.check_errors(column)
        rows = zip(*(column.cells for column in columns), strict=True)
        key.cells = Texts.of([":".join(row) if any(row) else "" for row in rows])
        key.heading = ",".join(column.name for column in columns)
        table.columns = [column for column in table.columns if column not in others]
    key.role = Role.KEY
    return key


def choose_reviewers(table: Sheet, options: ReadOptions) -> list[Column]:
    if options.reviewers:
        chosen = [table.named(name, "reviewers") for name in options.reviewers]
        table.columns = [*(c for c in table.columns if c not in chosen), *dict.fromkeys(chosen)]
    else:
        chosen = _by_the_rule(table, options)
    if repeat := Texts.of([column.name for column in chosen]).first_repeat():
        name = quote(chosen[repeat[1]].name)
        raise ValueError(f"the reviewer {name} appears twice; merge the two, or rename one")
    for column in chosen:
        column.role = Role.REVIEWER
    return chosen


def _by_the_rule(table: Sheet, options: ReadOptions) -> list[Column]:
    marked = marked_columns(table)
    free = [c for c in table.with_role(None) if c.heading and not mentions_a_detail(c.heading)]
    chosen = {*marked, *(column for column in free if names_a_reviewer(column.heading))}
    # Where a blank is a miss, a blank column is a column of marks.
    all_named = marked and all(names_a_reviewer(column.heading) for column in marked)
    if (options.na == "missed" or not spells_out_misses(table)) and not all_named:
        chosen |= {column for column in free if column.is_blank}
    if any(c.heading for c in chosen) and (nameless := [c.name for c in marked if not c.heading]):
        raise ValueError(
            f"{listing(nameless)} holds marks but has no heading; give it one, or leave it out "
            "with the ignore option"
        )
    return sorted(chosen, key=lambda column: column.number)
