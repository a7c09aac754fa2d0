"""Several files, one for each reviewer, as one table of findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._columns import assign_roles, choose_key
from recapture.readers._finders import is_escape
from recapture.readers._formats import file_name, grids
from recapture.readers._header import find_table, numbers_the_rows
from recapture.readers._headings import Role, role
from recapture.readers._layout import read_table
from recapture.readers._reading import EmptyError, Reading, ReadOptions, folded, listing, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import fold


def read_several(sources: Sequence[Any], options: ReadOptions) -> list[Reading]:
    names = _reviewer_names(sources)
    tables = {}
    for source, name in zip(sources, names, strict=True):
        try:
            tables[name] = _findings(source, name, options)
        except EmptyError:
            continue
        except ValueError as error:
            raise ValueError(f"in {quote(file_name(source) or name)}, {error}") from None
    filled = {name: table for name, table in tables.items() if len(table)}
    if not filled:
        raise ValueError("none of them holds a finding; check that they were saved")
    _check_keys(list(filled.values()), options)
    whole = _stacked(filled)
    silent = [name for name in names if name not in filled and not is_escape(name, options)]
    if silent and options.roster is None and not options.reviewers:
        whole.notes.append(
            f"These files list no findings, and count as reviewers: {listing(silent)}."
        )
    roster = options.roster
    if roster is None and not options.reviewers:
        finders = [name for name in whole.with_role(Role.FINDER)[0].cells.names if name]
        roster = [name for name in [*finders, *silent] if not is_escape(name, options)]
    settled = replace(options, layout="long", roster=roster, defect_column=whole.columns[0].heading)
    return read_table(whole, replace(settled, reviewer_column=None, outcome_column=None))


def _reviewer_names(sources: Sequence[Any]) -> list[str]:
    """Name each reviewer after their file or, if the files share a name, after its folder."""
    paths = [PurePath(file_name(source)) for source in sources]
    for parts in [path.stem for path in paths], [path.parent.name for path in paths]:
        names = [part or f"R{j + 1}" for j, part in enumerate(parts)]
        if len(folded(names)) == len(names):
            return names
    raise ValueError("two of them have the same name; name each file after its reviewer")


def _findings(source: Any, name: str, options: ReadOptions) -> Sheet:
    """Return one reviewer's table, with the same headings as the others' for what matters."""
    sheets = [cells for cells in grids(source, options, last_separator=",") if cells.columns]
    if len(sheets) > 1:
        raise ValueError("there are several tables; choose one with the sheet option")
    if not sheets:
        raise EmptyError("it is empty")
    table = find_table(_with_header(sheets[0], options), options)
    assign_roles(table, replace(options, reviewers=None, roster=None))
    if (key := choose_key(table)) is None:
        raise ValueError("no column identifies the defects; name it with the defect_column option")
    finder = table.first(Role.FINDER)
    if finder is None:
        table.columns.append(finder := Column("", 0, Texts.of([name] * len(table))))
    table.columns = [key, *(column for column in table.columns if column is not key)]
    finder.heading = "reviewer"
    if options.outcome_column is not None:
        table.named(options.outcome_column, "outcome_column").heading = "found"
    return table


def _with_header(cells: Cells, options: ReadOptions) -> Cells:
    """A bare list of defects has no heading."""
    first = cells.columns[0][0]
    if (
        cells.headed
        or cells.columns[1:]
        or role(first)
        or fold(first) == fold(options.defect_column or "\0")
    ):
        return cells
    listed = Cells.from_columns([(options.defect_column or "defect", cells.columns[0])])
    note = "A file of one column with no known heading was read as a list of defects."
    return replace(listed, numbers=np.append(0, cells.numbers), notes=[note])


def _check_keys(tables: list[Sheet], options: ReadOptions) -> None:
    keys = [table.columns[0] for table in tables]
    if options.defect_column is None and keys[1:] and all(map(numbers_the_rows, keys)):
        raise ValueError(
            f"each numbers its own rows in {quote(keys[0].name)}, which cannot match findings; "
            "name the columns that identify a defect with the defect_column option"
        )


def _stacked(tables: dict[str, Sheet]) -> Sheet:
    """Put the tables below each other. The first column of each is its key."""
    parts = list(tables.values())
    key = parts[0].columns[0].name
    headed = [{fold(c.name): c for c in t.columns[1:]} | {fold(key): t.columns[0]} for t in parts]
    headings = {fold(key): key} | {fold(c.name): c.name for t in parts for c in t.columns[1:]}
    columns = []
    for number, (name, heading) in enumerate(headings.items(), 1):
        missing = "1" if heading == "found" else ""
        cells: list[str] = []
        for table, own in zip(parts, headed, strict=True):
            cells += own[name].cells if name in own else [missing] * len(table)
        columns.append(Column.headed(heading, number, Texts.of(cells)))
    rows = np.concatenate([table.rows for table in parts])
    notes = [f"Each file is one reviewer's, and findings were matched by {quote(key)}."]
    return Sheet(
        columns,
        rows,
        Cells([], rows),
        ignored_columns=list(dict.fromkeys(name for t in parts for name in t.ignored_columns)),
        notes=notes * (role(key) is not Role.DEFECT) + [note for t in parts for note in t.notes],
        files=Texts.of([name for name, table in tables.items() for _ in range(len(table))]),
    )
