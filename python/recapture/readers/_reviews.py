"""From a table to its reviews: each step in order, and the split into several."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers._collated import is_collated, prepare_collated, read_collated, settle_columns
from recapture.readers._findings import read_findings
from recapture.readers._headings import Role
from recapture.readers._layout import detect
from recapture.readers._layout.columns import assign_roles
from recapture.readers._layout.counted import prepare_histories
from recapture.readers._layout.header import drop_totals
from recapture.readers._layout.long import prepare_findings
from recapture.readers._layout.marked import prepare_wide, transposed_columns
from recapture.readers._prose import refuse_raw
from recapture.readers._reading import Reading, ReadOptions, listing
from recapture.readers._sheet import Column, Sheet
from recapture.readers._tallies import prepare_tallies, read_tallies
from recapture.readers._texts import encode
from recapture.readers._triage import triage_columns
from recapture.readers._wide import read_wide, turn

# The first function chooses the columns once for a table. The second reads each review in it.
_Reader = tuple[Callable[..., list[Column]], Callable[..., Review | Counts]]
_READERS: dict[str, _Reader] = {
    "wide": (prepare_wide, read_wide),
    "transposed": (prepare_wide, read_wide),
    "long": (prepare_findings, read_findings),
    "lists": (prepare_findings, read_findings),
    "histories": (prepare_histories, read_wide),
    "tallies": (prepare_tallies, read_tallies),
}


def read_table(table: Sheet, options: ReadOptions) -> list[Reading]:
    if is_collated(table):
        options, table.layout = settle_columns(table, options), "long"
        assign_roles(table, options)
        return list(_read(table, options, table.source.name, (prepare_collated, read_collated)))
    assign_roles(table, options)
    table.layout = options.layout or detect(table, options)
    if table.layout not in ("tallies", "histories"):
        refuse_raw(table, options)
    if table.layout != "transposed":
        return list(_read(table, options, table.source.name))
    readings: list[Reading] = []
    for name, part in _split(table, options, table.source.name):
        drop_totals(turned := turn(part, *transposed_columns(part)))
        assign_roles(turned, replace(options, reviewer_column=None, review_column=None))
        readings += _read(turned, options, name)
    return readings


def _read(
    table: Sheet, options: ReadOptions, outer: str | None, reader: _Reader | None = None
) -> Iterator[Reading]:
    prepare, read = reader or _READERS[table.layout]
    if options.group is not None:
        table.named(options.group, "group")
    used = [*prepare(table, options), *_review_columns(table), *triage_columns(table)]
    for column in used:
        table.check_errors(column)
    table.set_aside(table.without(used), asked=bool(options.reviewers))
    for name, part in _split(table, options, outer):
        data = read(part, options)
        ignored = tuple(part.ignored_rows), tuple(part.ignored_columns)
        yield Reading(
            data, part.layout, name, *ignored, tuple(dict.fromkeys(part.notes)), part.rejected
        )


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
