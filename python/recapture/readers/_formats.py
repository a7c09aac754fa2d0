"""From a path, a stream or a data frame to grids of text."""

from __future__ import annotations

import csv
import io
import os
import re
from pathlib import PurePath
from typing import IO, Any, AnyStr

from recapture._base.checks import MAX_FILE_BYTES
from recapture.readers._cells import Cells, check_rows
from recapture.readers._reading import ReadOptions
from recapture.readers._records import frame_grid, inp_grid, json_grid
from recapture.readers._workbook import workbook_grids

# What spreadsheets save. Offered every encoding, chardet reads "François" as Big5.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 932, 949)),
    "gb18030",
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_SAMPLE = 8_000
_BINARY = "it is binary, not text or a workbook; save the review as CSV, xlsx or ods"


def grids(source: Any, options: ReadOptions) -> list[Cells]:
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return _file_grids(_content(file), PurePath(source).suffix, options)
    if callable(getattr(source, "read", None)):
        return _file_grids(_content(source), "", options)
    return [frame_grid(source)]


def _content(file: IO[AnyStr]) -> AnyStr:
    """Read in pieces, so that an endless stream stops at the limit."""
    pieces: list[AnyStr] = []
    while piece := file.read(1 << 20):
        pieces.append(piece)
        _check_size(sum(map(len, pieces)))
    return piece.join(pieces)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB; give tallies instead"
        )


def _file_grids(content: bytes | str, suffix: str, options: ReadOptions) -> list[Cells]:
    if isinstance(content, bytes) and content.startswith(_WORKBOOKS):
        return workbook_grids(content, options.sheet)
    text = content if isinstance(content, str) else _decode(content, options.encoding)
    text, suffix = text.removeprefix("\ufeff"), suffix.lower()
    if not text or text.isspace():
        raise ValueError("it is empty; save the review again")
    if "\0" in text:
        raise ValueError(_BINARY)
    check_rows(text.count("\n"))
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*[\[{]|\{\s*")', text):
        return [json_grid(text)]
    if suffix == ".inp" or re.match(r"\s*(/\*|[01.]{2,}( +\d+)+ *;)", text):
        return [inp_grid(text)]
    return [_delimited_grid(text, options.separator or _separator(text))]


def _decode(content: bytes, encoding: str | None) -> str:
    import chardet

    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    if encoding is None:
        raise ValueError(_BINARY)
    try:
        return content.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{error}; save it again as UTF-8, or set the encoding option") from None


def _delimited_grid(text: str, separator: str) -> Cells:
    grid = _parse(text, separator)
    grid.ends_abruptly = text[-1] not in "\r\n"
    return grid


def _parse(text: str, separator: str) -> Cells:
    # A StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return Cells.from_rows(rows)
    except csv.Error as error:
        raise ValueError(
            f"line {rows.line_num}: {error}; check that the file is whole and its quotes are paired"
        ) from None


def _separator(text: str) -> str:
    sample = text[:_SAMPLE]
    # Spaces separate cells only where nothing else could.
    candidates = [character for character in _SEPARATORS if character in sample] or [" "]
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv  # It takes longer to load than NumPy.

    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]
