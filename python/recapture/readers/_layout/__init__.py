"""Telling the layouts apart, and choosing the columns that each one needs."""

from __future__ import annotations

from recapture.readers._headings import IDENTIFIERS, Role
from recapture.readers._layout.columns import marked_columns
from recapture.readers._layout.counted import count_column, history_column, holds_tallies
from recapture.readers._layout.marked import is_transposed
from recapture.readers._reading import ReadOptions, folded
from recapture.readers._sheet import Sheet


def detect(table: Sheet, options: ReadOptions) -> str:
    if holds_tallies(table):
        return "tallies"
    if history_column(table) or count_column(table, options):
        return "histories"
    finder, marked = table.first(Role.FINDER), [c.heading for c in marked_columns(table)]
    if finder and (key := table.first(Role.KEY, *IDENTIFIERS, Role.FILE)):
        # Beside columns of marks, a column of names may repeat them, or may be the real record.
        echoes = folded(finder.cells.sample) & folded(marked)
        if len(marked) < 2 or options.outcome_column or (not echoes and key.cells.first_repeat()):
            return "long"
    return "transposed" if is_transposed(table) else "wide"
