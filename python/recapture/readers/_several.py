"""Several files, one for each reviewer, as one table of findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._finders import is_escape
from recapture.readers._formats import file_name, grids
from recapture.readers._headings import Role, role
from recapture.readers._layout.columns import assign_roles, choose_key
from recapture.readers._layout.header import counts_up, find_table
from recapture.readers._prose import refuse_raw
from recapture.readers._reading import (
    COLLATE,
    EmptyError,
    Reading,
    ReadOptions,
    folded,
    listing,
    quote,
)
from recapture.readers._reviews import read_table
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import DASH, fold

_KEY, _FINDER, _OUTCOME = "defect", "reviewer", "found"  # The headings that the files share.


def read_several(sources: Sequence[Any], options: ReadOptions) -> list[Reading]:
    names = reviewer_names(sources)
    tables = {}
    for source, name in zip(sources, names, strict=True):
        try:
            if table := _findings(source, name, options):
                tables[name] = table
        except EmptyError:
            continue
        except ValueError as error:
            raise ValueError(f"in {quote(file_name(source) or name)}, {error}") from None
    if not tables:
        raise ValueError("none of them holds a finding; check that they were saved")
    keys = [table.with_role(Role.KEY)[0] for table in tables.values()]
    if options.defect_column is None and len(tables) > 1:
        _check_keys(keys)
    heading, whole = keys[0].heading, _stacked(tables)
    key = whole.named(_KEY, "defect_column")
    as_headed = [Column.headed(heading, key.number, key.cells), *whole.without([key])]
    refuse_raw(replace(whole, columns=as_headed), options)
    silent = [name for name in names if name not in tables and not is_escape(name, options)]
    if silent and options.roster is None and not options.reviewers:
        whole.notes.append(f"These files list no finds, and count as reviewers: {listing(silent)}.")
        finders = whole.named(_FINDER, "reviewer_column").cells.names
        options = replace(
            options, roster=[n for n in [*finders, *silent] if not is_escape(n, options)]
        )
    settled = replace(options, defect_column=_KEY, reviewer_column=_FINDER, outcome_column=None)
    return read_table(whole, replace(settled, layout="long"))


def reviewer_names(sources: Sequence[Any]) -> list[str]:
    """Name each reviewer after their file or, if the files share a name, after its folder."""
    paths = [PurePath(file_name(source)) for source in sources]
    for parts in [path.stem for path in paths], [path.parent.name for path in paths]:
        names = [part or f"R{j + 1}" for j, part in enumerate(parts)]
        if len(folded(names)) == len(names):
            return names
    raise ValueError("two of them have the same name; name each file after its reviewer")


def _findings(source: Any, name: str, options: ReadOptions) -> Sheet:
    """Return one reviewer's table, with a key, a column of finders and perhaps an outcome."""
    sheets = [cells for cells in grids(source, options, last_separator=",") if cells.columns]
    if len(sheets) > 1:
        raise ValueError("there are several tables; choose one with the sheet option")
    if not sheets:
        raise EmptyError("it is empty")
    table = find_table(_with_header(sheets[0], options), options)
    assign_roles(table, replace(options, reviewers=None, roster=None))
    refuse_raw(table, options)
    if (key := choose_key(table)) is None:
        raise ValueError(
            f"no column identifies the defects; name it with the defect_column option, or {COLLATE}"
        )
    if role(key.heading) is not Role.DEFECT and options.defect_column is None:
        table.notes.append(f"Findings were matched across the files by {quote(key.name)}.")
    finder = table.first(Role.FINDER) or Column("", 0, Texts.of([name] * len(table)))
    marks = [c for c in table.with_role(None) if c.is_marks and any(c.cells.tally[:DASH])]
    if len(marks) > 1 or len(finder.cells.names) > 1:
        raise ValueError(
            "there seem to be several reviewers; read such a file on its own, or leave out what "
            "is not a reviewer with the ignore option"
        )
    if options.outcome_column is not None:
        table.with_role(Role.OUTCOME)[0].heading = _OUTCOME
    elif marks and fold(marks[0].heading) == fold(name):
        marks[0].heading = _OUTCOME
    finder.heading = _FINDER
    table.columns = [*table.without([finder]), finder]
    return table


def _with_header(cells: Cells, options: ReadOptions) -> Cells:
    """A bare list of defects has no heading."""
    first = cells.columns[0][0]
    given = folded(filter(None, [options.defect_column]))
    if cells.headed or cells.columns[1:] or role(first) or fold(first) in given:
        return cells
    listed = Cells.from_columns([(options.defect_column or _KEY, cells.columns[0])])
    note = "A file of one column with no known heading was read as a list of defects."
    return replace(listed, numbers=np.insert(cells.numbers, 0, 0), notes=[note])


def _check_keys(keys: list[Column]) -> None:
    """Refuse what would be taken for a defect that everybody found."""
    remedy = "name the columns that identify a defect with the defect_column option"
    if all(counts_up(key.cells) for key in keys):
        raise ValueError(
            f"each numbers its own rows in {quote(keys[0].name)}; {remedy}, or {COLLATE}"
        )
    first, *others = (key.cells[0] for key in keys)
    if set(others) == {first} and first.isalpha() and not all(map(str.isalpha, keys[0].cells)):
        raise ValueError(f"each starts with {quote(first)}, which may be a heading; {remedy}")


def _stacked(tables: dict[str, Sheet]) -> Sheet:
    """Put the tables below each other, matching their columns by heading."""
    parts = list(tables.values())
    for table in parts:
        for column in table.columns:
            if column.role is Role.KEY:
                column.heading = _KEY
            elif fold(column.heading) == _KEY:
                column.heading = "description"
    headed = [{fold(column.name): column for column in table.columns} for table in parts]
    headings = {name: column.name for own in headed for name, column in own.items()}
    columns = []
    for number, (name, heading) in enumerate(headings.items(), 1):
        missing = "1" if name == _OUTCOME else ""
        cells: list[str] = []
        for table, own in zip(parts, headed, strict=True):
            cells += own[name].cells if name in own else [missing] * len(table)
        columns.append(Column.headed(heading, number, Texts.of(cells)))
    rows = np.concatenate([table.rows for table in parts])
    return Sheet(
        columns,
        rows,
        Cells([], rows),
        ignored_columns=list(dict.fromkeys(name for t in parts for name in t.ignored_columns)),
        notes=[note for table in parts for note in table.notes],
        files=Texts.of([name for name, table in tables.items() for _ in range(len(table))]),
    )
