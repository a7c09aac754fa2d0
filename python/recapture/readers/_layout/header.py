"""Finding the table among the cells: its header, and the totals and remarks that are not data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._headings import IDENTIFIERS, Role, names_a_total, role
from recapture.readers._reading import NoReviewError, ReadOptions, folded
from recapture.readers._sheet import Column, Sheet, blank_rows
from recapture.readers._texts import Codes, Texts
from recapture.readers._words import BLANK, CIRCLE, CROSS, FOUND, NA, OTHER, TICK, kind, number

_EDGE = 50  # How many rows at each end are searched for the header and the totals.
_KEYS = {*IDENTIFIERS, Role.FINDER, Role.COUNT, Role.FILE, Role.LINE}


def find_table(source: Cells, options: ReadOptions, *, totals: bool = True) -> Sheet:
    """`totals` says that some rows may be totals, which are left out."""
    table = Sheet.of(source)
    top = [list(row) for row in zip(*(c.cells[:_EDGE] for c in table.columns), strict=True)]
    if not top:
        raise NoReviewError("it holds no table; save the review again")
    header, start = (0, 1) if source.headed else _find_header(top, options)
    headings = [""] * len(top[0]) if header is None else top[header]
    if header is not None and _leaves_out_row_names(table, top[header:], header):
        headings = ["", *headings[:-1]]
    table.head(headings, header, start)
    if totals:
        drop_totals(table)
    return table


def _find_header(top: list[list[str]], options: ReadOptions) -> tuple[int | None, int]:
    """Return the row with the most names above marks and known headings, and the first of data."""
    kinds = np.array([[kind(cell) for cell in row] for row in top])
    marks = (kinds < BLANK).sum(0)
    marked = np.flatnonzero((marks > 0) & ((kinds == OTHER).sum(0) <= marks + 2)).tolist()
    uses = Counter(cell for row in top for cell in row)
    given = folded(filter(None, [options.defect_column, options.reviewer_column]))

    def score(row: list[str]) -> tuple[int, int, int]:
        if counts_up([row[j] for j in marked]) and (len(marked) > 2 or not row[0]):
            return len(marked), 0, len(row)
        if (row[0] and None not in map(number, filter(None, row))) or _is_labelled_total(row):
            return 0, 0, 0
        # "F" and "N" are names where nobody uses them as marks.
        labels = {c for c in row if kind(c) == OTHER or (c.isalpha() and uses[c] < 2)}
        roles = {role(cell) for cell in labels if not cell.endswith(":")}
        keys = len(roles & _KEYS) + len(given and given & folded(labels))
        return len(labels.intersection(row[j] for j in marked)) + keys, keys, len(labels)

    scores = list(map(score, top))
    header = scores.index(max(scores))
    points, keys, labels = scores[header]
    data = np.flatnonzero((kinds[:, marked] < BLANK).any(1)).tolist() or [0]
    if not labels or (len(marked) > 1 and not keys and 2 * points <= len(marked)):
        return None, data[0] if labels else 0
    # A header further down may head a second table, and must not hide the first.
    if len(marked) > 1 and sum(i < header for i in data) > 2:
        header = max(range(max(data[0], 1)), key=scores.__getitem__)
    return header, header + 1


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells start 1, 2, 3 or 0, 1, 2, and so only number the rows or the columns."""
    first = list(cells[: 4 * _EDGE])
    return len(first) > 1 and first in ([str(i + k) for i in range(len(first))] for k in (0, 1))


def _leaves_out_row_names(table: Sheet, rows: list[list[str]], header: int) -> bool:
    """R's write.table gives the column of row names no heading, not even an empty one."""
    lengths, filled = table.source.lengths, rows[1:] and all(row[-1] for row in rows[1:])
    if lengths is None or rows[0][-1] or not filled:
        return False
    short = lengths[table.rows[header] - 1] == len(rows[0]) - 1
    # A known heading, such as "defect", shows that it is the last heading that is missing.
    known = role(rows[0][0]) and not (rows[1][0].isdigit() and kind(rows[1][1]) == OTHER)
    return bool(short and not known and any(kind(row[0]) == OTHER for row in rows[1:]))


def _is_labelled_total(row: Sequence[str], loosely: bool = True) -> bool:
    label, *after = list(filter(None, row)) or [""]
    figures = (kind(cell) != OTHER or re.match(r"[~\d.=-]", cell) for cell in after)
    return names_a_total(label, loosely=loosely) and all(figures)


def drop_totals(table: Sheet) -> None:
    """Leave out the rows that are labelled as totals, or that add up the columns of marks."""
    edges = np.array(sorted({*range(len(table))[:_EDGE], *range(len(table))[-_EDGE:]}), np.intp)
    tallies = {j: c.cells.tally for j, c in enumerate(table.columns) if c.role is None}
    marked = [j for j, t in tallies.items() if sum(t[:BLANK]) and sum(t[OTHER:]) <= sum(t[:NA])]
    totals: dict[int, bool] = {}  # Whether each could not have been a defect's row.
    for i, *row in zip(edges.tolist(), *(c.cells[edges] for c in table.columns), strict=False):
        figures = any(kind(row[j]) >= OTHER for j in marked)
        unlabelled = not row[0] and 0 not in marked and i == edges[-1]
        if all(re.fullmatch(r"```\w*|:?-{2,}:?|", cell) for cell in row):  # Left from Markdown.
            totals[i] = True
        elif _is_labelled_total(row, figures or not marked):
            totals[i] = figures
        elif len(marked) > 1 and (figures or unlabelled):
            summed = (table.columns[j] for j in marked if table.columns[j].name != row[0])
            totals |= {i: True} if all(_adds_up(column.cells, i) for column in summed) else {}
    table.ignore(list(totals), None if all(totals.values()) else "totals")


def _adds_up(cells: Texts, row: int) -> bool:
    """Whether a cell gives its column's finds, as "3", "3/5" or "60%"."""
    figure = re.fullmatch(r"(\d*\.?\d+) ?(%|/ ?\d+.*|of \d+.*|\(.*\))?", cells[row] or "0")
    tally = np.subtract(cells.tally, np.arange(len(cells.tally)) == kind(cells[row]))
    finds = np.array([tally[[FOUND, TICK, CIRCLE]].sum(), tally[[FOUND, CROSS]].sum()])
    scale = tally[:NA].sum() / 100 if figure and figure[2] == "%" else 1
    return bool(figure and (abs(float(figure[1]) * scale - finds) < 0.1).any())


def drop_remarks(table: Sheet, key: Column, empty: Codes) -> None:
    """Leave out the `empty` rows that have no name, or only one wordier than any found defect's."""
    found = np.delete(np.arange(len(table)), empty)[:100]
    longest = max((len(name.split()) for name in key.cells[found]), default=10**9)
    rows = empty[key.cells[empty].blank]
    if b" " in key.cells.spellings.data:
        alone = np.intersect1d(empty, blank_rows(table.without([key]), len(table)))
        rows = np.union1d(rows, alone[[len(name.split()) > longest for name in key.cells[alone]]])
    table.ignore(rows.tolist(), "headings or footnotes, not defects,")
