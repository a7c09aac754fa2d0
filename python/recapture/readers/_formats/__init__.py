"""From a path, a stream or a data frame to grids of text."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from importlib import import_module
from typing import IO, Any

from recapture._base.checks import MAX_FILE_BYTES
from recapture.readers._cells import Cells, check_rows
from recapture.readers._formats.frames import frame_cells
from recapture.readers._formats.inp import INP_START, inp_cells
from recapture.readers._formats.markdown import TABLE_RULE, markdown_cells
from recapture.readers._formats.records import JSON_START, json_cells
from recapture.readers._formats.workbook import workbook_cells
from recapture.readers._reading import EmptyError, ReadOptions, damage_reported

# What spreadsheets save. Offered every encoding, chardet reads "François" as Big5.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 932, 949)),
    "gb18030",
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKERS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma"}
_SEPARATORS = "\t;,|"  # In a tie, the one that is rarer within cells wins.
_HEAD, _SAMPLE = 100_000, 8_000  # The characters that show the format, and the separator.
_BINARY = "it is binary, not text or a workbook; save the review as CSV, xlsx or ods"


def file_name(source: Any) -> str:
    """Return the name of a path or an open file, less any ".gz" or ".xz"."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
    path = os.fspath(name) if isinstance(name, str | os.PathLike) else ""
    return re.sub(r"(?i)\.(gz|xz)$", "", path)


def grids(source: Any, options: ReadOptions, last_separator: str = " ") -> list[Cells]:
    """Return a source's tables. `last_separator` is for text that holds none of the usual ones."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return grids(file, options, last_separator)
    if not callable(getattr(source, "read", None)):
        return [frame_cells(source)]
    encoding = "utf-8" if isinstance(source.read(0), str) else options.encoding
    content = _unpacked(_content(source))
    if content.startswith(_WORKBOOKS):
        return workbook_cells(content, options.sheet)
    suffix = os.path.splitext(file_name(source))[1].lower()
    try:
        return _text_grids(content, encoding or _encoding(content), suffix, options, last_separator)
    except UnicodeError as error:
        raise ValueError(f"{error}; save it again as UTF-8, or set the encoding option") from None


def _content(file: IO[Any]) -> bytes:
    """Read in pieces, so that an endless stream stops at the limit."""
    pieces = []
    while piece := file.read(1 << 22):
        pieces.append(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        _check_size(sum(map(len, pieces)))
    return b"".join(pieces)


def _unpacked(content: bytes) -> bytes:
    for magic, module in _PACKERS.items():
        if content.startswith(magic):
            with (
                damage_reported("a packed file"),
                import_module(module).open(io.BytesIO(content)) as file,
            ):
                content = file.read(MAX_FILE_BYTES + 1)
            _check_size(len(content))
    return content


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB; give tallies instead"
        )


def _encoding(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise ValueError(_BINARY)
    return found["encoding"]


def _lines(content: bytes, encoding: str) -> IO[str]:
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    except LookupError as error:
        raise ValueError(f"{error}; set the encoding option to one such as 'cp1252'") from None
    if lines.read(1) != "\ufeff":
        lines.seek(0)
    return lines


def _text_grids(
    content: bytes, encoding: str, suffix: str, options: ReadOptions, last_separator: str
) -> list[Cells]:
    head, lines = _lines(content, encoding).read(_HEAD), _lines(content, encoding)
    if not head.strip():
        raise EmptyError("it is empty; save the review again")
    if "\0" in head:
        raise ValueError(_BINARY)
    check_rows(content.count(b"\n"))
    if suffix in (".json", ".jsonl", ".ndjson", ".sarif") or JSON_START.match(head):
        return [json_cells(lines.read(), suffix)]
    if suffix == ".inp" or INP_START.match(head):
        return [inp_cells(lines.read(), options)]
    if suffix not in (".csv", ".tsv") and not options.separator:
        marked_down = suffix in (".md", ".markdown") or TABLE_RULE.search(head)
        if marked_down and (tables := markdown_cells(_lines(content, encoding).read(), options)):
            return tables
    cells = _delimited(lines, options.separator or _separator(head[:_SAMPLE], last_separator))
    cells.ends_abruptly = not content[-4:].rstrip(b"\0").endswith((b"\r", b"\n"))
    return [cells]


def _delimited(lines: IO[str], separator: str) -> Cells:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return Cells.from_rows(rows)
    except csv.Error as error:
        raise ValueError(
            f"line {rows.line_num}: {error}; check that the file is whole and its quotes are paired"
        ) from None


def _separator(sample: str, last: str) -> str:
    """The one that splits most lines alike. clevercsv would turn the GIL back on."""
    # The sample may end within a long quoted text, whose lines are not rows.
    quoted = '"[^"]*"' + r'|(?<=[\t;,|\n])"[^"]*\Z' * (len(sample) == _SAMPLE)
    lines = re.sub(quoted, "", sample).splitlines()
    lines = lines[:-1] if len(sample) == _SAMPLE and lines[1:] else lines  # It may be cut short.
    present = [character for character in _SEPARATORS if any(character in line for line in lines)]
    candidates = [c for c in present if all(c in line for line in lines)] or present or [last]

    def cells_in_agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max((rows * count / (count + 1) for count, rows in counts.items()), default=0)

    return max(candidates, key=cells_in_agreement)
