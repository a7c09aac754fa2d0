"""Spreadsheet files, which are measured before they are unpacked."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from recapture._base.checks import MAX_FILE_BYTES
from recapture.readers._cells import Cells, Merge, Rows, cell_text
from recapture.readers._reading import chosen_sheets, damage_reported
from recapture.readers._words import BLANK, kind

if TYPE_CHECKING:
    from zipfile import ZipFile


def workbook_cells(content: bytes, sheet: str | None) -> list[Cells]:
    """Return the chosen sheet, or else every visible one."""
    from recapture.readers._formats.ods import ods_sheets
    from recapture.readers._formats.xlsx import prepared

    numbers = None
    if content.startswith(b"PK"):
        archive = _archive(content)
        with damage_reported("a workbook"):
            if "content.xml" in archive.namelist():
                return [_cells(*found) for found in ods_sheets(archive, sheet)]
            content, numbers = prepared(archive, content)
    with damage_reported("a workbook"):
        return _excel_cells(content, sheet, numbers)


def _archive(content: bytes) -> ZipFile:
    from zipfile import ZipFile

    with damage_reported("a workbook"):
        archive = ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"it unpacks to {size // 10**6:,} MB and the limit is {MAX_FILE_BYTES // 10**6} MB; "
            "save the review's sheet as CSV"
        )
    return archive


def _excel_cells(content: bytes, sheet: str | None, numbers: list[int] | None) -> list[Cells]:
    """`numbers` are those that the rows had, if the gaps between them have been closed."""
    import python_calamine as calamine

    def cells(name: str) -> Cells:
        found = workbook.get_sheet_by_name(name, load_merged_cells=True)
        values: list[list[Any]] = found.to_python(skip_empty_area=False, preserve_errors=True)
        places = numbers or list(range(1, len(values) + 1))
        rows = {
            number: list(map(cell_text, row))
            for number, row in zip(places, values, strict=False)
            if row.count("") < len(row)
        }
        merges = [
            (range(top + 1, bottom + 2), range(left, right + 1))
            for (top, left), (bottom, right) in found.merged_cell_ranges
        ]
        return _cells(name, rows, merges)

    workbook = calamine.load_workbook(io.BytesIO(content))
    visible = calamine.SheetVisibleEnum.Visible
    sheets = [s for s in workbook.sheets_metadata if sheet is not None or s.visible == visible]
    return list(map(cells, chosen_sheets([s.name for s in sheets], sheet)))


def _cells(name: str, rows: Rows, merges: Iterable[Merge]) -> Cells:
    """A merged cell fills its rows. Only a mark fills its columns too, as a title would not."""
    numbers = np.array(list(rows), np.int64)
    width = max(map(len, rows.values()), default=0)
    for down, across in merges:
        if value := "".join(rows.get(down.start, [])[across.start : across.start + 1]):
            first, last = numbers.searchsorted([down.start, down.stop])
            for row in map(rows.__getitem__, numbers[first:last].tolist()):
                stop = max(min(across.stop, width) if kind(value) < BLANK else 0, across.start + 1)
                row += [""] * (stop - len(row))
                row[across.start : stop] = [value] * (stop - across.start)
    return replace(Cells.from_rows(rows.values()), numbers=numbers, name=name, lengths=None)
