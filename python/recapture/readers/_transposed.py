"""Tables of marks with a row for each reviewer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recapture._base.checks import check_reviewers
from recapture.readers._columns import assign_roles, choose_label, marked_columns
from recapture.readers._header import drop_totals
from recapture.readers._headings import Role, names_a_defect, names_a_reviewer
from recapture.readers._reading import NoReviewError, ReadOptions, listing
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import BLANK


def _corner(table: Sheet) -> Column | None:
    roles = Role.KEY, Role.DEFECT, Role.FINDING, Role.FINDER, Role.ID, Role.TITLE
    return table.first(*roles) or choose_label(table)


def _leaning(labels: Iterable[str]) -> int:
    """Return 1 if these are mostly reviewers' names, and -1 if they are defects'."""
    votes = [names_a_reviewer(label) - names_a_defect(label) for label in labels]
    return int(np.sign(sum(votes))) if 2 * abs(sum(votes)) > len(votes) else 0


def is_transposed(table: Sheet) -> bool:
    """The corner's heading decides, unless the labels of both rows and columns contradict it."""
    corner = _corner(table)
    marked = [column for column in marked_columns(table) if column is not corner]
    evidence = _leaning(corner.cells[:20] if corner else ()) - _leaning(
        c.heading for c in marked[:20]
    )
    if len(marked) < 2:
        return evidence > 0 and names_a_defect(marked[0].heading) if marked else False
    if corner and corner.role not in (None, Role.ID):
        return evidence > -2 if corner.role is Role.FINDER else evidence == 2
    if evidence or len(table) >= len(marked) or (corner is None and marked[0].heading):
        return evidence > 0
    raise ValueError(
        f"it is unclear whether the {len(table)} rows or the {len(marked)} columns are the "
        "reviewers; set the layout option to 'transposed' for rows, or to 'wide' for columns"
    )


def _could_be_a_defect(column: Column) -> bool:
    """A row of severities or totals may have put other things among a defect's marks."""
    if column.role is None or " " in column.heading and column.role is not Role.REVIEW:
        has_marks = any(column.cells.tally[:BLANK])
        return has_marks or column.is_blank or names_a_defect(column.heading)
    return False


def transpose(table: Sheet, options: ReadOptions) -> Sheet:
    label = table.first(Role.FINDER) or _corner(table)
    defects = [c for c in table.columns if c is not label and _could_be_a_defect(c)]
    if not defects:
        raise NoReviewError("it has no columns of marks; check the layout option")
    table.check_whole(defects[-1])
    check_reviewers("the table", max(1, len(table) - 10))
    headings = label.cells if label else [""] * len(table)
    rows = zip(*(column.cells for column in defects), strict=True)
    columns = [Column("defect", 0, Texts.of([column.heading for column in defects]), Role.KEY)]
    columns += map(Column.headed, headings, table.rows.tolist(), map(Texts.of, rows))
    numbers = np.array([column.number for column in defects])
    turned = replace(table, columns=columns, rows=numbers, transposed=True)
    unused = {*table.columns} - {*defects, label, *table.with_role(Role.REVIEW)}
    if names := [column.name for column in table.columns if column in unused]:
        turned.notes.append(f"These columns were left out: {listing(names)}.")
    turned.ignored_columns = [*table.ignored_columns, *names]
    drop_totals(turned)
    assign_roles(turned, replace(options, reviewer_column=None, review_column=None))
    return turned
