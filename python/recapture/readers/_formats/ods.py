"""OpenDocument spreadsheets, in which calamine does not report merged cells or errors."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from recapture.readers._cells import Merge, Rows, check_extent
from recapture.readers._reading import chosen_sheets
from recapture.readers._words import UNSAVED

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "text", "style")
)
_COPIES_DOWN, _COPIES_ACROSS, _SPAN_DOWN, _SPAN_ACROSS = (
    f"{_TABLE}number-{way}-{how}" for how in ("repeated", "spanned") for way in ("rows", "columns")
)
_VALUES = [_OFFICE + name for name in ("value", "boolean-value", "date-value")]
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}


def ods_sheets(archive: ZipFile, sheet: str | None) -> list[tuple[str, Rows, list[Merge]]]:
    """Return the chosen sheet, or else every visible one."""
    sheets = {name: rest for name, shown, *rest in _sheets(archive) if shown or sheet is not None}
    return [(name, *sheets[name]) for name in chosen_sheets(list(sheets), sheet)]  # type: ignore[misc]


def _sheets(archive: ZipFile) -> Iterator[tuple[str, bool, Rows, list[Merge]]]:
    hidden_styles = set()
    rows: Rows = {}
    merges: list[Merge] = []
    number, size = 1, 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            copies = int(element.get(_COPIES_DOWN, 1))
            if cells := _row(element, number, merges):
                check_extent(size := size + copies * len(cells))
                rows.update((number + i, [*cells]) for i in range(copies))
            number += copies
            element.clear()
        elif element.tag == f"{_TABLE}table":
            shown = element.get(f"{_TABLE}style-name") not in hidden_styles
            yield element.get(f"{_TABLE}name", ""), shown, rows, merges
            rows, merges, number = {}, [], 1
        elif (
            element.tag == f"{_STYLE}style"
            and element.find(f"*[@{_TABLE}display='false']") is not None
        ):
            hidden_styles.add(element.get(f"{_STYLE}name"))


def _row(row: Element, number: int, merges: list[Merge]) -> list[str]:
    """Return the cells up to the last that is filled. One element may stand for a billion."""
    cells: list[str] = []
    place = 0
    for cell in row:
        copies = int(cell.get(_COPIES_ACROSS, 1))
        if text := _value(cell):
            if copies > 1 or place > len(cells):
                check_extent(place + copies)
                cells += [""] * (place - len(cells)) + [text] * (copies - 1)
            cells.append(text)
            if _SPAN_DOWN in cell.attrib or _SPAN_ACROSS in cell.attrib:
                down, across = int(cell.get(_SPAN_DOWN, 1)), int(cell.get(_SPAN_ACROSS, 1))
                merges.append((range(number, number + down), range(place, place + across)))
        place += copies
    return cells


def _value(cell: Element) -> str:
    for name in _VALUES:
        if (value := cell.get(name)) is not None:
            return value.removesuffix(".0")
    paragraphs = cell.findall(f"{_TEXT}p")
    if not paragraphs and cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type"):
        return UNSAVED
    return "\n".join(map(_text, paragraphs)) or cell.get(f"{_OFFICE}string-value", "")


def _text(element: Element) -> str:
    inner = "".join(_text(child) + (child.tail or "") for child in element)
    return _SPACES.get(element.tag, element.text or "") + inner
