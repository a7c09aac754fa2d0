"""Telling the layouts apart, and splitting a table into its reviews."""

from __future__ import annotations

from collections.abc import Iterator

from recapture.readers._cells import Cells
from recapture.readers._columns import IDENTIFIERS, marked_columns, recognise_people
from recapture.readers._findings import Findings
from recapture.readers._marks import group_labels
from recapture.readers._names import first_repeat, split_lists
from recapture.readers._reading import NoReviewError, Reading, ReadOptions, listing
from recapture.readers._sheet import Column, Sheet, find_table
from recapture.readers._tallies import Histories, TallyTable, holds_histories, holds_tallies
from recapture.readers._wide import Wide, is_transposed, transpose
from recapture.readers._words import Role, fold

_READERS: dict[str, type[Wide | Findings | Histories | TallyTable]] = {
    "wide": Wide,
    "transposed": Wide,
    "long": Findings,
    "lists": Findings,
    "histories": Histories,
    "tallies": TallyTable,
}


def read_grid(grid: Cells, options: ReadOptions) -> list[Reading]:
    table = find_table(grid)
    ignore = set(map(fold, options.ignore or ()))
    ignored = _leave_out(table, ignore)
    recognise_people(table)
    keys = _review_columns(table, options)
    table.columns = [column for column in table.columns if column not in keys]
    if not table.columns:
        raise NoReviewError("it holds no table; save the review again")
    layout = options.layout or _detect(table, options)
    parts: list[tuple[str | None, Sheet]] = [(None, table)]
    if layout == "transposed":
        parts = [(name, transpose(part, options)) for name, part in _split(table, keys)]
        keys = []
    readings = []
    for outer, whole in parts:
        left_out = ignored + (_leave_out(whole, ignore) if whole.transposed else [])
        reader = _READERS[layout](whole, options)
        unused = [c.name for c in whole.columns if c not in reader.used]
        for inner, part in _split(whole, keys):
            data = reader.read(part)
            name = ", ".join(filter(None, [grid.name, outer, inner])) or None
            rows, notes = tuple(part.ignored_rows), tuple(dict.fromkeys(part.notes))
            seen = reader.layout if isinstance(reader, Findings) else layout
            readings.append(Reading(data, seen, name, rows, (*left_out, *unused), notes))
    return readings


def _leave_out(table: Sheet, ignore: set[str]) -> list[str]:
    names = [column.name for column in table.columns if fold(column.name) in ignore]
    table.columns = [column for column in table.columns if column.name not in names]
    if names and not table.columns:
        raise NoReviewError("every column is ignored; name fewer with the ignore option")
    return names


def _review_columns(table: Sheet, options: ReadOptions) -> list[Column]:
    if options.review_column is not None:
        return [table.named(options.review_column, "review_column")]
    chosen = options.group, options.defect_column, options.reviewer_column
    taken = {fold(name) for name in (*chosen, *(options.reviewers or ())) if name}
    return [c for c in table.with_role(Role.REVIEW) if fold(c.name) not in taken and not c.is_blank]


def _split(table: Sheet, keys: list[Column]) -> Iterator[tuple[str | None, Sheet]]:
    if not keys or not len(table):
        yield None, table
        return
    # Rows may have been dropped from the table since its review columns were set aside.
    labels = [group_labels(table.original(key)) for key in keys]
    members: dict[str, list[int]] = {}
    for row, parts in enumerate(zip(*labels, strict=True)):
        if "(none)" in parts:
            remedy = "say which review each row belongs to, or pool them with the ignore option"
            raise table.error(table.original(keys[parts.index("(none)")]), row, remedy)
        members.setdefault(", ".join(parts), []).append(row)
    for name, rows in members.items():
        part = table.take(rows)
        if len(members) > 1:
            part.notes.append(
                f"The file was split into reviews by {listing(k.name for k in keys)}."
            )
        yield name, part


def _detect(table: Sheet, options: ReadOptions) -> str:
    if holds_tallies(table):
        return "tallies"
    if holds_histories(table):
        return "histories"
    finder = table.pick(options.reviewer_column, "reviewer_column", Role.REVIEWER)
    defect = table.pick(options.defect_column, "defect_column", *IDENTIFIERS)
    if finder and defect:
        marked = marked_columns(table, [defect, finder])
        if len(marked) < 2 or options.outcome_column:
            return "long"
        # Beside columns of marks, a column of names may repeat them, or may be the real record.
        names = {fold(n) for ns in split_lists([*set(finder.cells)], set(), True) for n in ns}
        if not names & {fold(c.heading) for c in marked} and first_repeat(defect.cells):
            return "long"
    return "transposed" if is_transposed(table, options) else "wide"
