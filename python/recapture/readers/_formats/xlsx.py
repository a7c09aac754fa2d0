"""What calamine needs done to an xlsx file before it reads it.

It reads a formula with no saved result as a blank, and it allocates every cell from the first in
use to the last.
"""

from __future__ import annotations

import io
import re
from zipfile import ZipFile

from recapture.readers._cells import check_extent
from recapture.readers._words import UNSAVED

_ROW = re.compile(rb'row\b[^<>]*? r="(\d{1,9})"[^<>]*(?<!/)>')
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d+"[^<>]*(?<!/)>')
_PLACE = re.compile(rb'( r="[A-Z]{0,3})(\d{1,9})(?=")')
# A cell's tag and attributes, its formula, and its saved result.
_FORMULA = re.compile(
    rb"<((?:\w+:)?c)\b([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*"
    rb"(?:<(?:\w+:)?v\b[^<>]*(?:/>|>([^<]*)</[\w:]+>))?\s*</\1>"
)
_SPARSE = 200_000  # So many empty cells are worth leaving out.


def prepared(archive: ZipFile, content: bytes) -> tuple[bytes, list[int] | None]:
    """Return the workbook to read and, if its empty rows were left out, the others' numbers."""
    # A member that is larger than it claims fails its checksum here.
    members = {m.filename: archive.open(m).read(m.file_size + 1) for m in archive.infolist()}
    sheets = {name: xml for name, xml in members.items() if b"sheetData" in xml}
    stale = b'fullCalcOnLoad="1"' in members.get("xl/workbook.xml", b"")
    edited = {name: _flag_unsaved(xml, stale) for name, xml in sheets.items()}

    used = [set(map(int, _ROW.findall(xml))) for xml in sheets.values()]
    extents = [
        (_width(xml), max(rows, default=0)) for xml, rows in zip(sheets.values(), used, strict=True)
    ]
    numbers = sorted(set().union(*used))
    places = {number: place for place, number in enumerate(numbers, 1)}
    cells = sum(width * places.get(last, 0) for width, last in extents)
    check_extent(cells)
    sparse = sum(width * last for width, last in extents) > cells + _SPARSE
    if sparse:
        edited = {name: _renumbered(xml, places) for name, xml in edited.items()}
    if edited == sheets:
        return content, None
    with ZipFile(file := io.BytesIO(), "w") as copy:
        for name, xml in (members | edited).items():
            copy.writestr(name, xml)
    return file.getvalue(), numbers if sparse else None


def _flag_unsaved(xml: bytes, stale: bool) -> bytes:
    """XlsxWriter saves 0 as the result of every formula, and marks the workbook as stale."""
    if not re.search(rb"f[ />]", xml):
        return xml
    zeros = stale and all(match[3] == b"0" for match in _FORMULA.finditer(xml))

    def flagged(cell: re.Match[bytes]) -> bytes:
        tag, attributes, result = cell.groups()
        empty_text = b't="str"' in attributes and re.search(rb"[<:]v\b", cell[0])
        if (result or empty_text) and not zeros:
            return cell[0]
        place = b"".join(re.findall(rb' r="\w+"', attributes))
        return b'<%b%b t="str"><v>%b</v></%b>' % (tag, place, UNSAVED.encode(), tag)

    return _FORMULA.sub(flagged, xml)


def _width(xml: bytes) -> int:
    name = max(set(_COLUMN.findall(xml)), key=lambda name: (len(name), name), default=b"")
    return int(sum((letter - 64) * 26**i for i, letter in enumerate(reversed(name))))


def _renumbered(xml: bytes, places: dict[int, int]) -> bytes:
    """A row that is not in use holds no cells, so it may take any number."""
    return _PLACE.sub(lambda match: b"%b%d" % (match[1], places.get(int(match[2]), 1)), xml)
