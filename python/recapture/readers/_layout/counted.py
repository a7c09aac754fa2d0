"""Tables that count defects: by their number of finders, or by their pattern of finders."""

from __future__ import annotations

import re

import numpy as np

from recapture.readers._headings import Role
from recapture.readers._layout.columns import adds_up, choose_reviewers
from recapture.readers._layout.header import counts_up
from recapture.readers._reading import NoReviewError, ReadOptions, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._tallies import across, down
from recapture.readers._wide import spread
from recapture.readers._words import BLANK, number, phrase

_HISTORY = re.compile("ch|(capture |encounter )?history|pattern")
_COUNT = re.compile(r"n|(n |num )?(defects|bugs|faults|issues)|number of .*")
_MAY_COUNT = re.compile(r"size|len|weight|cases|0")  # pandas heads a count "size" or 0.
_NO_COUNT = re.compile(r"(sev(erity)?|prio(rity)?|line|page)( \w+)?")
_NAMES = Role.KEY, Role.DEFECT, Role.FINDING, Role.TITLE, Role.FINDER, Role.FILE


def holds_tallies(table: Sheet) -> bool:
    if first := across(table, "f").get(1):
        others = table.without([*across(table, "f").values(), *across(table, "n").values()])
        wide = any(c.role in _NAMES or (c.role is None and c.is_marks) for c in others)
        return not wide and (len(table) == 1 or not first.is_marks)
    finders, counts, _ = down(table)
    marks = [c for c in table.with_role(None) if c.is_marks and c not in (finders, counts)]
    if counts is None or table.first(Role.ID) or len(marks) > 1:
        return False
    if finders is None:
        return phrase(counts.heading) == "frequencies"
    letter = len(phrase(finders.heading)) == 1
    called_k = letter and finders.is_marks and len(table) + len(marks) > 1
    return not called_k and None not in map(number, [*finders.cells[:1], *counts.cells[:1]])


def history_column(table: Sheet) -> Column | None:
    first = table.columns[0]
    bare = len(table.columns) < 3 and not any(column.heading for column in table.columns)
    if bare and table and all(re.fullmatch("[01.]{2,}", cell) for cell in first.cells[:20]):
        return first
    headed = (c for c in table.columns if _HISTORY.fullmatch(phrase(c.heading)))
    return next((c for c in headed if re.fullmatch(r"[\d.]+", "".join(c.cells[:20]))), None)


def count_column(table: Sheet, options: ReadOptions) -> Column | None:
    """Find the whole numbers that stand beside patterns. Named defects have no count."""
    if options.count_column is not None:
        return table.first(Role.COUNT)
    said = [column for column in table.columns if _says_count(table, column)]
    marks = [c for c in table.with_role(None) if c.is_marks and c not in said]
    keys = [history := history_column(table), *marks, *table.with_role(Role.GROUP, Role.REVIEW)]
    rest = table.without([*keys, *said])
    column = min(said, key=lambda c: c.is_marks) if said else next(filter(_could_count, rest), None)
    if column is None or history or options.layout == "histories":
        return column
    if len(marks) < 2 or any(c.role in _NAMES for c in rest):
        return None
    others = (c for c in rest if c is not column and (c.heading or not counts_up(c.cells)))
    labelled = any(c.role in (None, Role.ID) for c in others)
    doubtful = labelled or adds_up(column, marks)  # It may count each row's finders instead.
    likely = said or _MAY_COUNT.fullmatch(phrase(column.heading))
    if said and not doubtful:
        return column
    explained = column.is_marks or (not likely and (column.role or adds_up(column, marks)))
    if (doubtful and explained) or not _are_distinct(list(filter(None, keys))):
        return None
    if not doubtful and (likely or (column.role is None and column.cells.first_repeat())):
        return column
    raise ValueError(
        f"no two rows have the same marks, so {quote(column.name)} may count the defects with each "
        "pattern; name it with the count_column option if so, or else with the ignore option"
    )


def _says_count(table: Sheet, column: Column) -> bool:
    """Over marks, "n" is a reviewer's name, unless it is all ones and nothing else counts."""
    if column.role is Role.COUNT or not _COUNT.fullmatch(phrase(column.name)):
        return column.role is Role.COUNT
    return not column.is_marks or (column.cells.sample == ["1"] and not table.first(Role.COUNT))


def _could_count(column: Column) -> bool:
    """Numbers that rise down the first column name the rows."""
    heading, cells = phrase(column.heading), column.cells
    if _MAY_COUNT.fullmatch(heading):
        return any(map(str.isdigit, cells.sample))
    if column.role is Role.ID or _NO_COUNT.fullmatch(heading) or not column.is_whole:
        return False
    rising = column.number == 1 and (np.diff([number(cell) or 0 for cell in cells[:50]]) > 0).all()
    return not (column.is_marks or cells.tally[BLANK] or rising)


def _are_distinct(columns: list[Column]) -> bool:
    rows = np.stack([column.cells[:10_000].identified[1] for column in columns], axis=1)
    return 0 < len(rows) == len(np.unique(rows, axis=0))


def prepare_histories(table: Sheet, options: ReadOptions) -> list[Column]:
    history, counts = history_column(table), count_column(table, options)
    if counts and counts.role is not Role.COUNT:
        table.notes.append(f"{quote(counts.name)} was read as the count of each pattern.")
    table.appoint(counts, Role.COUNT)
    if history:
        spread(table, history)
    if not (reviewers := choose_reviewers(table, options)):
        raise NoReviewError("it holds no histories; write each as in '0101'")
    return list(filter(None, [counts, table.first(Role.GROUP), *reviewers]))
