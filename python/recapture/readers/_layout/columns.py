"""The rule that gives each column its role: marks are a reviewer's, unless they are a flag."""

from __future__ import annotations

import numpy as np

from recapture.readers._headings import IDENTIFIERS, Role, mentions_a_detail, names_a_reviewer
from recapture.readers._layout.header import counts_up
from recapture.readers._marks import meanings
from recapture.readers._reading import ReadOptions, folded, quote
from recapture.readers._sheet import Column, Sheet, blank_rows
from recapture.readers._texts import Texts
from recapture.readers._words import BLANK, DASH, ERROR, FOUND, MISSED, OTHER, fold, number

_FLAGGED = Role.FLAG, Role.STATUS, Role.LINK, Role.ESCAPE, Role.OUTCOME, Role.COUNT
_OPTIONS = {
    "reviewer_column": Role.FINDER,
    "outcome_column": Role.OUTCOME,
    "review_column": Role.REVIEW,
    "count_column": Role.COUNT,
    "group": Role.GROUP,
}


def assign_roles(table: Sheet, options: ReadOptions) -> None:
    """Marks overrule what a heading suggests, and the options overrule both."""
    table.leave_out(folded(options.ignore))
    people, escapes = folded(options.reviewers, options.roster), folded(options.escaped)
    for column in table.columns:
        if fold(column.name) in escapes:
            column.role = Role.ESCAPE
        elif fold(column.name) in people and (column.is_marks or column.is_blank):
            column.role = None
        elif column.role and column.is_marks and not _keeps_its_role(table, column, options):
            # "Round" or "page" over nothing but ones is a number, and "bug" is a flag.
            ones = column.cells.sample == ["1"] and not column.cells.tally[BLANK]
            flag = column.role in IDENTIFIERS[:2] or (ones and column.role is not Role.FINDER)
            column.role = Role.FLAG if flag else None
    for option, role in _OPTIONS.items():
        name = getattr(options, option)
        if name is not None and (table.has(name) or option != "group"):  # It may be a row.
            table.appoint(table.named(name, option), role)
    if (name := options.defect_column) is not None and not table.transposed:
        parts = [name] if table.has(name) else name.split(",")
        table.join([table.named(part, "defect_column") for part in parts])


def _keeps_its_role(table: Sheet, column: Column, options: ReadOptions) -> bool:
    """Whether cells that look like marks are a flag, or names or numbers such as 0 and 1."""
    others = [c for c in table.columns if c is not column and c.role not in _FLAGGED]
    if column.role is Role.FINDER:
        return not any(c.is_marks and c.role not in IDENTIFIERS for c in others)
    finders = any(c.role is Role.FINDER for c in others)
    names = column is table.first(*IDENTIFIERS) and (finders or not column.cells.first_repeat())
    asked = column.role is Role.REVIEW and options.review is not None
    return column.role in _FLAGGED or names or asked or column in place_columns(table)[1:]


def marked_columns(table: Sheet) -> list[Column]:
    """Return the columns that the rule makes reviewers, even if some cells are not marks."""
    return [c for c in table.with_role(None) if c.is_marks or is_partly_marks(table, c)]


def is_partly_marks(table: Sheet, column: Column) -> bool:
    """Whether some cells are marks and some are not. A scale that starts at 1 has no marks."""
    tally, marks = column.cells.tally, sum(column.cells.tally[:DASH])
    if column.role in _FLAGGED or not any(tally[OTHER:]):
        return False
    if column.role is not None:  # The heading is believed, unless the cells are mostly marks.
        return marks > tally[OTHER] and not column.is_whole
    # A footnote or a section's heading leaves a blank in every column but the first.
    blanks = tally[BLANK] and tally[BLANK] - len(blank_rows(table.columns[1:], len(table)))
    scale = column.is_whole and tally[OTHER] > 1 and marks == tally[FOUND] and not blanks
    if scale or (counts_up(column.cells[:3]) and not column.cells.first_repeat()):
        return False
    gaps = tally[DASH] or (blanks and not _spells_out_misses(table))
    short = max(map(len, column.cells.sample)) <= (1 if column.is_whole else 3)
    return bool(marks or (gaps and short) or tally[ERROR] > tally[OTHER])


def _spells_out_misses(table: Sheet) -> bool:
    return any(c.cells.tally[MISSED] and c.is_marks for c in table.with_role(None, Role.REVIEWER))


def adds_up(column: Column, marked: list[Column]) -> bool:
    """Whether a column holds the number of finders in each row."""
    if column.is_marks or not column.is_whole or not (others := [c for c in marked if c.is_marks]):
        return False
    finds = meanings(others) == FOUND
    figures = np.array([number(name) or 0 for name in column.cells.names])
    finders = sum(other.cells.among(finds).astype(np.int16) for other in others)
    return bool((figures[column.cells.identified[1]] == finders).all())


def choose_key(table: Sheet) -> Column | None:
    """Choose the column that identifies a defect: a known heading, or else a file and a line."""
    named = [c for c in table.with_role(Role.KEY, *IDENTIFIERS) if not (table and c.is_blank)]
    ids = [c for c in named[1:] if c.role is Role.ID and not table.first(Role.FINDER)]
    # Beside an "id", a "defect" in words is a description, which two defects may share.
    if ids and named[0].role is not Role.KEY and named[0].cells.first_repeat():
        named = named if any(cell[-1].isdigit() for cell in named[0].cells.sample) else ids
    columns = named[:1] or place_columns(table)
    return table.join(columns) if columns else None


def place_columns(table: Sheet) -> list[Column]:
    file, line = table.first(Role.FILE), table.first(Role.LINE)
    return [file, line] if file and line else []


def choose_reviewers(table: Sheet, options: ReadOptions) -> list[Column]:
    chosen = [table.named(name, "reviewers") for name in options.reviewers or ()]
    chosen = chosen or _by_the_rule(table, options)
    if repeat := Texts.of([column.name for column in chosen]).first_repeat():
        name = quote(chosen[repeat[1]].name)
        raise ValueError(f"the reviewer {name} appears twice; merge the two, or rename one")
    table.columns = table.without(chosen) + chosen
    for column in chosen:
        column.role = Role.REVIEWER
    return chosen


def _by_the_rule(table: Sheet, options: ReadOptions) -> list[Column]:
    marked = marked_columns(table)
    free = [c for c in table.with_role(None) if c.heading and not mentions_a_detail(c.heading)]
    named = (c for c in marked if c.heading or c.cells.tally[DASH] < len(table) or not free)
    chosen = {column for column in named if not adds_up(column, marked)}
    chosen |= {column for column in free if names_a_reviewer(column.heading)}
    # Where a blank is a miss, a blank column is a column of marks.
    all_named = marked and all(names_a_reviewer(column.heading) for column in marked)
    if (options.na == "missed" or not _spells_out_misses(table)) and not all_named:
        chosen |= {column for column in free if column.is_blank}
    return sorted(chosen, key=lambda column: column.number)
