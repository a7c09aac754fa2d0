"""Telling the layouts apart, and splitting a table into its reviews."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers._columns import assign_roles, marked_columns
from recapture.readers._finding_columns import prepare_findings
from recapture.readers._findings import read_findings
from recapture.readers._headings import IDENTIFIERS, Role
from recapture.readers._histories import holds_histories, prepare_histories
from recapture.readers._reading import Reading, ReadOptions, folded, listing
from recapture.readers._sheet import Column, Sheet
from recapture.readers._tallies import holds_tallies, prepare_tallies, read_tallies
from recapture.readers._texts import encode
from recapture.readers._transposed import is_transposed, transpose
from recapture.readers._triage import triage_columns
from recapture.readers._wide import prepare_wide, read_wide
from recapture.readers._words import fold

# The first function chooses the columns once for a table. The second reads each review in it.
_Prepare = Callable[[Sheet, ReadOptions], list[Column]]
_Read = Callable[[Sheet, ReadOptions], Review | Counts]
_READERS: dict[str, tuple[_Prepare, _Read]] = {
    "wide": (prepare_wide, read_wide),
    "transposed": (prepare_wide, read_wide),
    "long": (prepare_findings, read_findings),
    "lists": (prepare_findings, read_findings),
    "histories": (prepare_histories, read_wide),
    "tallies": (prepare_tallies, read_tallies),
}


def read_table(table: Sheet, options: ReadOptions) -> list[Reading]:
    assign_roles(table, options)
    layout = options.layout or _detect(table, options)
    parts = [(table.source.name, table)]
    if layout == "transposed":
        parts = [
            (name, transpose(part, options)) for name, part in _split(table, options, parts[0][0])
        ]
    return [each for name, part in parts for each in _read(part, options, layout, name)]


def _detect(table: Sheet, options: ReadOptions) -> str:
    if holds_tallies(table):
        return "tallies"
    if holds_histories(table, options):
        return "histories"
    finder, marked = table.first(Role.FINDER), marked_columns(table)
    if finder and (key := table.first(Role.KEY, *IDENTIFIERS, Role.FILE)):
        if len(marked) < 2 or options.outcome_column:
            return "long"
        # Beside columns of marks, a column of names may repeat them, or may be the real record.
        repeats_them = folded(finder.cells.sample) & {fold(column.heading) for column in marked}
        if not repeats_them and key.cells.first_repeat():
            return "long"
    return "transposed" if is_transposed(table) else "wide"


def _read(table: Sheet, options: ReadOptions, layout: str, name: str | None) -> Iterator[Reading]:
    prepare, read = _READERS[layout]
    if options.group is not None:
        table.named(options.group, "group")
    used = [*prepare(table, options), *_review_columns(table), *triage_columns(table)]
    for column in used:
        table.check_errors(column)
    unused = [column for column in table.columns if column not in used]
    # Nobody needs telling that a description or a severity was left out.
    doubtful = [c.name for c in unused if c.role in (None, Role.FINDER) or c.is_marks]
    if doubtful and not options.reviewers:
        table.notes.append(f"These columns were left out: {listing(doubtful, len(doubtful))}.")
    ignored = (*table.ignored_columns, *(column.name for column in unused))
    for inner, part in _split(table, options, name):
        data = read(part, options)
        notes, rows = tuple(dict.fromkeys(part.notes)), tuple(part.ignored_rows)
        shown = part.layout or layout
        yield Reading(data, shown, inner, rows, ignored, notes, part.rejected)


def _review_columns(table: Sheet) -> list[Column]:
    return [column for column in table.with_role(Role.REVIEW) if not column.is_blank]


def _split(
    table: Sheet, options: ReadOptions, name: str | None
) -> Iterator[tuple[str | None, Sheet]]:
    if not (keys := _review_columns(table)):
        yield name, table
        return
    reviews = np.zeros(len(table), np.int64)
    for key in keys:
        remedy = "say which review each row belongs to, or pool them with the ignore option"
        table.refuse(key, key.cells.blank, remedy)
        places = key.cells.identified[1]
        reviews = encode((reviews * len(table) + places).tolist()).astype(np.int64)
    parts = np.split(reviews.argsort(kind="stable"), np.bincount(reviews).cumsum()[:-1])
    if len(parts) > 1 and options.review is None and options.review_column is None:
        table.notes.append(f"The file was split into reviews by {listing(k.name for k in keys)}.")
    for rows in parts:
        labels = [name, *(key.cells[int(rows[0])] for key in keys)]
        yield ", ".join(filter(None, labels)), table.take(rows)
