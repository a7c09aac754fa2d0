"""Finding the table among the cells: its header, and the totals and remarks that are not data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._headings import IDENTIFIERS, Role, names_a_total, role
from recapture.readers._reading import NoReviewError, ReadOptions, folded
from recapture.readers._sheet import Column, Sheet, blank_rows, first_filled
from recapture.readers._texts import Codes
from recapture.readers._words import (
    BLANK,
    CIRCLE,
    CROSS,
    ERROR,
    FOUND,
    NA,
    OTHER,
    TICK,
    kind,
    number,
)

_EDGE = 50  # How many rows at each end are searched for the header and the totals.
_KEYS = {*IDENTIFIERS, Role.FINDER, Role.COUNT, Role.FILE, Role.LINE}


def find_table(source: Cells, options: ReadOptions) -> Sheet:
    columns = [Column("", j + 1, cells) for j, cells in enumerate(source.columns)]
    table = Sheet(columns, source.numbers, source, notes=[*source.notes])
    blank = blank_rows(source.columns, len(table))
    table.drop(blank[blank > 0] if source.headed else blank)
    top = [list(row) for row in zip(*(c.cells[:_EDGE] for c in columns), strict=True)]
    if not top:
        raise NoReviewError("it holds no table; save the review again")
    header, start = (0, 1) if source.headed else _find_header(top, options)
    headings = [""] * len(columns) if header is None else top[header]
    if header is not None and _leaves_out_row_names(table, headings, header):
        headings = ["", *headings[:-1]]
    table.ignored_rows = [int(table.rows[i]) for i in range(start) if i != header]
    table.rows = table.rows[start:]
    columns = [
        Column.headed(h, c.number, c.cells[start:]) for h, c in zip(headings, columns, strict=True)
    ]
    table.columns = [column for column in columns if column.heading or not column.is_blank]
    drop_totals(table)
    return table


def _find_header(top: list[list[str]], options: ReadOptions) -> tuple[int | None, int]:
    """Return the header's row, if there is one, and the first row of data.

    The header is the row with the most names above marks, and headings such as "defect".
    """
    kinds = np.array([[kind(cell) for cell in row] for row in top])
    marks = (kinds < BLANK).sum(0)
    marked = np.flatnonzero((marks > 0) & ((kinds == OTHER).sum(0) <= marks + 2)).tolist()
    spellings = Counter(cell.casefold() for row in top for cell in row)
    given = folded(filter(None, [options.defect_column, options.reviewer_column]))

    def score(i: int) -> tuple[int, int, int]:
        row = top[i]
        if i > 0 and names_a_total(first_filled(row), loosely=True) and _are_figures(row):
            return -1, 0, 0
        if _counts_up([row[j] for j in marked]) and (len(marked) > 2 or not row[0]):
            return len(marked), 0, len(row)
        if all(number(cell) is not None for cell in row if cell):
            return 0, 0, 0
        # "F" and "N" are names where nobody uses them as marks.
        once = (c for c in row if c.isalpha() and spellings[c.casefold()] == 1 < len(top))
        labels = {*once, *(cell for cell in row if kind(cell) == OTHER)}
        roles = {role(cell) for cell in labels if not cell.endswith(":")}
        keys = len(roles & _KEYS) + len(given and given & folded(labels))
        return len(labels.intersection(row[j] for j in marked)) + keys, keys, len(labels)

    scores = list(map(score, range(len(top))))
    header = scores.index(max(scores))
    points, keys, labels = scores[header]
    data = np.flatnonzero((kinds[:, marked] < BLANK).any(1)).tolist() or [0]
    if not labels or (len(marked) > 1 and not keys and 2 * points <= len(marked)):
        return None, data[0] if labels else 0
    # A header further down may head a second table, and must not hide the first.
    if len(marked) > 1 and sum(i < header for i in data) > 2:
        header = max(range(max(data[0], 1)), key=scores.__getitem__)
    return header, header + 1


def _counts_up(cells: Sequence[str]) -> bool:
    start = 0 if cells and cells[0] == "0" else 1
    return len(cells) > 1 and all(cell == str(i) for i, cell in enumerate(cells, start))


def numbers_the_rows(column: Column) -> bool:
    return _counts_up(column.cells[: 4 * _EDGE])


def _leaves_out_row_names(table: Sheet, headings: list[str], header: int) -> bool:
    """R's write.table gives the column of row names no heading, not even an empty one."""
    if table.source.lengths is None or len(table) <= header + 1:
        return False
    lengths = table.source.lengths[table.rows[header:] - 1]
    if lengths[0] + 1 != len(headings) or (lengths[1:] < len(headings)).any():
        return False
    first, last = (Column("", 0, table.columns[j].cells[header + 1 :]) for j in (0, -1))
    names = role(headings[0]) is None and not first.is_marks
    numbers = all(map(str.isdigit, first.cells.sample)) and not first.is_marks
    second_is_marks = Column("", 0, table.columns[1].cells[header + 1 :]).is_marks
    return not last.is_blank and (names or (numbers and not second_is_marks))


def _are_figures(row: Sequence[str]) -> bool:
    """Whether all that follows a row's label is marks and numbers."""
    after = list(filter(None, row))[1:]
    return all(kind(cell) != OTHER or re.match(r"[~\d.=-]", cell) for cell in after)


def drop_totals(table: Sheet) -> None:
    """Leave out the rows that are labelled as totals, or that add up the columns of marks."""
    edges = np.unique(np.r_[: min(_EDGE, len(table)), max(len(table) - _EDGE, 0) : len(table)])
    rows = dict(
        zip(
            edges.tolist(), zip(*(c.cells[edges] for c in table.columns), strict=True), strict=False
        )
    )
    tallies = [column.cells.tally for column in table.columns]
    marked = [j for j, t in enumerate(tallies) if sum(t[OTHER:]) <= min(sum(t[:NA]), 4)]
    marked = [j for j in marked if table.columns[j].role is None and sum(tallies[j][:BLANK])]
    plain, doubtful = [], []
    for i, row in rows.items():
        label, figures = first_filled(row), any(kind(row[j]) >= OTHER for j in marked)
        if re.fullmatch(r":?-{2,}:?|```\w*", label):  # A rule, or a code fence.
            plain.append(i)
        elif names_a_total(label, loosely=figures or not marked) and _are_figures(row):
            (plain if figures or not marked else doubtful).append(i)
        elif len(marked) > 1 and (figures or (not row[0] and 0 not in marked and i == edges[-1])):
            plain += [i] * _adds_up(table, i, marked)
    table.ignore(sorted(plain + doubtful), "totals" if doubtful else None)


def _adds_up(table: Sheet, row: int, marked: list[int]) -> bool:
    """Whether a row gives each column's finds, as "3", "3/5" or "60%"."""
    for cells in (table.columns[j].cells for j in marked):
        figure = re.fullmatch(r"(\d*\.?\d+) ?(%|/ ?\d+.*|of \d+.*|\(.*\))?", cells[row] or "0")
        tally = np.subtract(cells.tally, np.arange(ERROR + 1) == kind(cells[row]))
        finds = tally[[FOUND, TICK, CIRCLE]].sum(), tally[[FOUND, CROSS]].sum()
        scale = tally[:NA].sum() / 100 if figure and figure[2] == "%" else 1
        if not figure or all(abs(float(figure[1]) * scale - n) >= 0.5 for n in finds):
            return False
    return True


def drop_remarks(table: Sheet, key: Column, empty: Codes) -> None:
    """Among the `empty` rows, in which nobody is marked, leave out headings and footnotes.

    Such a row has no name, or holds only a name that has more words than any found defect's.
    """
    found = np.delete(np.arange(len(table)), empty)[:100]
    longest = max((len(name.split()) for name in key.cells[found]), default=10**9)
    rows = empty[key.cells[empty].blank]
    if b" " in key.cells.spellings.data:
        others = (column.cells[empty] for column in table.columns if column is not key)
        alone = empty[blank_rows(others, len(empty))]
        rows = np.union1d(rows, alone[[len(name.split()) > longest for name in key.cells[alone]]])
    table.ignore(rows.tolist(), "headings or footnotes, not defects,")
