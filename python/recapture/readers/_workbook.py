"""Spreadsheet files, which are measured before they are unpacked."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from recapture._base.checks import MAX_FILE_BYTES
from recapture.readers._cells import MAX_SPARSE_CELLS, Cells, cell_text
from recapture.readers._reading import listing, quote
from recapture.readers._words import fold


def workbook_grids(content: bytes, sheet: str | None) -> list[Cells]:
    """Return the chosen sheet, or else every visible one."""
    import python_calamine as calamine

    if content.startswith(b"PK"):
        _check_unpacked_size(content)
    with _damage_reported():
        workbook = calamine.load_workbook(io.BytesIO(content))
    visible = calamine.SheetVisibleEnum.Visible
    names = [entry.name for entry in workbook.sheets_metadata if entry.visible == visible]
    if sheet is not None:
        names = [name for name in workbook.sheet_names if fold(name) == fold(sheet)]
        if not names:
            raise ValueError(
                f"sheet is {quote(sheet)}; give one of {listing(workbook.sheet_names)}"
            )

    def text(value: object) -> str:
        return value.value if isinstance(value, calamine.CellError) else cell_text(value)

    def grid(name: str) -> Cells:
        with _damage_reported():
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
        return Cells([list(map(text, column)) for column in zip(*rows, strict=True)], name)

    return list(map(grid, names))


@contextmanager
def _damage_reported() -> Iterator[None]:
    """The archive and workbook parsers raise a dozen kinds of error for a damaged file."""
    try:
        yield
    except Exception as error:
        raise ValueError(
            f"it is damaged, cut short or not a workbook ({error}); save it again as xlsx or CSV"
        ) from None


def _check_unpacked_size(content: bytes) -> None:
    import zipfile

    with _damage_reported():
        archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"it unpacks to {size // 10**6:,} MB and the limit is {MAX_FILE_BYTES // 10**6} MB; "
            "save the review's sheet as CSV"
        )
    cells = 0
    for member in archive.infolist():
        # A member that is larger than it claims fails its checksum here.
        with _damage_reported():
            xml = archive.open(member).read(member.file_size + 1)
        cells += _ods_extent(xml) if member.filename == "content.xml" else _xlsx_extent(xml)
    if cells > MAX_SPARSE_CELLS:
        raise ValueError(
            f"its sheets span {cells:,} cells and the limit is {MAX_SPARSE_CELLS:,}; delete stray "
            "cells far from the table, or save the review's sheet as CSV"
        )


def _xlsx_extent(xml: bytes) -> int:
    """Count the cells from A1 to the last one in use, all of which the parser would allocate."""
    used = {*re.findall(rb' r="([A-Z]{1,3})\d+"[^>]*(?<!/)>', xml)}
    rows = re.findall(rb'row r="(\d{1,9})"[^>]*(?<!/)>', xml)
    columns = (sum((c - 64) * 26**i for i, c in enumerate(reversed(name))) for name in used)
    return int(max(columns, default=0) * max(map(int, rows), default=0))


def _ods_extent(xml: bytes) -> int:
    """The same for OpenDocument, where one cell can stand for a billion copies of itself."""
    total = row = column = height = width = 0
    tags = rb"<table:(?:covered-)?table(-row|-cell|)([ />][^<]*)"
    for kind, attributes in map(re.Match.groups, re.finditer(tags, xml)):
        repeated = re.search(rb'-repeated="(\d{1,18})"', attributes)
        copies = int(repeated[1]) if repeated else 1
        if kind == b"-cell":
            column += copies
            if b"value-type" in attributes:
                height, width = row, max(width, column)
        elif kind == b"-row":
            row, column = row + copies, 0
        else:
            total += height * width
            row = height = width = 0
    return total + height * width
