"""The sheet that `collate` writes: a table of findings with two columns of doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recapture._base.disjoint import DisjointSets
from recapture._base.text import printable, restored
from recapture._model.review import Review, unsettled
from recapture.readers._finders import whole_names
from recapture.readers._findings import read_findings
from recapture.readers._headings import Role
from recapture.readers._layout.header import drop_remarks
from recapture.readers._reading import ReadOptions, folded
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import digest, fold

SAME, APART, STAMP = "may be same as", "may be apart", "collate 1"  # The last has the version.
SILENT = "found nothing"  # The stamp of a row that only names a reviewer.
# Not among a stamp's `rest`. A spreadsheet may rewrite a review or location as a number or a time.
UNSTAMPED = frozenset({"defect", SAME, APART, STAMP, "review", "location"})


class Stamp(NamedTuple):
    """A finding's key, and digests of the cells as `collate` wrote them. They show any change."""

    key: str
    defect: str
    same: str
    apart: str
    rest: str

    @classmethod
    def of(cls, key: str, cells: Mapping[str, str]) -> Stamp:
        rest = " ".join(sorted(printable(cells[name]) for name in cells.keys() - UNSTAMPED))
        return cls(key, *map(mark, (cells["defect"], cells[SAME], cells[APART], rest)))

    @classmethod
    def parse(cls, cell: str) -> Stamp | None:
        parts = cell.split(".")
        return cls(*parts) if len(parts) == len(cls._fields) and parts[0] else None

    def __str__(self) -> str:
        return ".".join(self)


def mark(cell: str) -> str:
    return cell and digest(fold(cell), length=8)


def is_collated(table: Sheet) -> bool:
    for column in table.columns:
        if re.fullmatch(r"collate \d+", heading := fold(column.heading)) and heading != STAMP:
            raise ValueError(f"a later version wrote this sheet, as {heading!r}; upgrade recapture")
    return table.has("defect") and any(map(table.has, (SAME, APART, STAMP)))


def settle_columns(table: Sheet, options: ReadOptions) -> ReadOptions:
    """Nothing in the findings' words may be taken for a mark, a status or a name."""
    table.leave_out({"location", "text"})
    for column in table.columns:
        if fold(column.heading) in (SAME, APART, STAMP, "rule"):
            column.role = Role.DETAIL
        if b"'" in column.cells.spellings.data:
            column.cells = Texts.of(map(restored, column.cells))
    settled: dict[str, Any] = {
        "layout": "long",
        "defect_column": "defect",
        "reviewer_column": "reviewer",
    }
    if table.has("review") and "review" not in folded(options.ignore):
        settled["review_column"] = "review"
    open_options = {name: value for name, value in settled.items() if not getattr(options, name)}
    return replace(options, **open_options)


def prepare_collated(table: Sheet, options: ReadOptions) -> list[Column]:
    ours = [column for column in table.columns if fold(column.heading) in (SAME, APART, STAMP)]
    needed = table.with_role(Role.KEY, Role.FINDER)
    drop_remarks(table, needed[0], np.flatnonzero(needed[1].cells.blank))
    table.check_whole(needed)
    return [*needed, *ours, *table.with_role(Role.GROUP)[:1]]


def read_collated(table: Sheet, options: ReadOptions) -> Review:
    """Read it as it stands, and then with every doubt taken each way."""
    key, finder = table.with_role(Role.KEY, Role.FINDER)
    if options.roster is None and options.reviewers is None:  # Whatever the names look like.
        options = replace(options, roster=whole_names(list(finder.cells.names), options))
    table.drop(np.flatnonzero(key.cells.blank & (np.array(_cells(table, STAMP), object) == SILENT)))
    review = _read(table, options)
    defects, same, apart = list(key.cells), _cells(table, SAME), _cells(table, APART)
    if not any(same + apart):
        return review
    stamps = list(map(Stamp.parse, _cells(table, STAMP)))
    for row, (stamp, defect) in enumerate(zip(stamps, defects, strict=True)):
        if stamp and stamp.defect != mark(defect):  # A person moved it, which settles it.
            same[row] = apart[row] = ""
    split = (f"{defect} {part}".strip() for defect, part in zip(defects, apart, strict=True))
    merged = _merged(defects, same, stamps)
    return unsettled(review, [_read_as(table, names, options) for names in (split, merged)])


def _cells(table: Sheet, heading: str) -> list[str]:
    return list(table.named(heading, "").cells) if table.has(heading) else [""] * len(table)


def _merged(defects: list[str], same: list[str], stamps: list[Stamp | None]) -> list[str]:
    """A link follows a defect that was renamed, and lapses with one that was deleted."""
    names = {stamp.defect: name for stamp, name in zip(stamps, defects, strict=True) if stamp}
    names |= {mark(name): name for name in defects}
    sets = DisjointSets[str]()
    for name, other in zip(defects, same, strict=True):
        sets.join(fold(name), fold(names.get(mark(other), name)))
    return [sets.root(fold(name)) for name in defects]


def _read_as(table: Sheet, defects: Iterable[str], options: ReadOptions) -> Review:
    other = table.take(np.arange(len(table)))
    other.with_role(Role.KEY)[0].cells = Texts.of(defects)
    return _read(other, options)


def _read(table: Sheet, options: ReadOptions) -> Review:
    review = read_findings(table, options)
    vars(review).update(_numbered=True)
    return review
