"""The tables of a Markdown document, as GitHub shows them."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from recapture.readers._cells import Cells
from recapture.readers._reading import ReadOptions, chosen_sheets

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_RULE = r"[ >]*(?=.*\|)\|? *:?-+:? *(\| *:?-+:? *)*\|? *\r?$"
TABLE_RULE = re.compile(f"^{_RULE}", re.MULTILINE)
_ROW = re.compile(r"^\|.*\|", re.MULTILINE)
# A blank line ends a table, but people leave one between rows of the same table.
_GAP = re.compile(rf"(?<=\|)(\n *)+(?=\n\|.*$(?!\n{_RULE}))", re.MULTILINE)


def markdown_cells(text: str, options: ReadOptions) -> list[Cells]:
    """Return each table. Where there are several, each is named after the heading above it."""
    from markdown_it import MarkdownIt

    text = _GAP.sub(lambda gap: "\n|" * gap[0].count("\n"), re.sub("\r\n?", "\n", text))
    parser = MarkdownIt().enable(["table", "strikethrough"])
    # A table that was pasted from a chat may be all inside a code fence.
    tables = _tables(parser, text) or _tables(parser, re.sub("(?m)^ *```.*", "", text))
    if len(tables) < 2:
        return [replace(table, name=None) for table in tables]
    names = [table.name for table in tables]
    for i, table in enumerate(tables):
        if not table.name or names.count(table.name) > 1:
            table.name = f"{table.name or 'table'} {i + 1}"
    wanted = chosen_sheets([table.name or "" for table in tables], options.sheet)
    return [table for table in tables if table.name in wanted]


def _tables(parser: MarkdownIt, text: str) -> list[Cells]:
    from markdown_it.token import Token

    tokens: list[Token] = []
    parser.block.parse(text, parser, {}, tokens)
    plain = cache(lambda source: _plain(parser, source))
    lines = text.split("\n")
    tables: list[Cells] = []
    rows: dict[int, list[str]] = {}
    heading, before = "", ""
    for token in tokens:
        line = token.map[0] if token.map else 0
        if before == "heading_open":
            heading = plain(token.content)
        elif before in ("th_open", "td_open"):
            rows.setdefault(line + 1, []).append(plain(token.content))
        elif before == "paragraph_open" and tables and (stray := _ROW.search(token.content)):
            line += token.content.count("\n", 0, stray.start())
            raise ValueError(f"line {line + 1} is a row outside any table; join it to its table")
        elif token.type == "table_close":
            _check_widths(rows, lines)
            cells = Cells.from_rows(rows.values())
            tables.append(replace(cells, numbers=np.array([*rows]), name=heading, lengths=None))
            rows = {}
        before = token.type
    return tables


def _check_widths(rows: dict[int, list[str]], lines: list[str]) -> None:
    """Markdown drops the cells past the header's, which hides that the others have shifted."""
    for number, cells in rows.items():
        line = lines[number - 1].lstrip("> ").removeprefix("|").rstrip("| \t")
        if line.count("|") - line.count("\\|") >= len(cells):
            raise ValueError(
                f"line {number} has more cells than its header; write a bar inside a cell as \\|"
            )


def _plain(parser: MarkdownIt, source: str) -> str:
    """Return the text that a cell shows. Struck-out text is kept, and says so."""
    if not re.search(r"[*_`~\[<&\\]", source):
        return source
    pieces = []
    for token in parser.parseInline(source)[0].children or ():
        if token.type in ("s_open", "s_close"):
            pieces.append("~~")
        elif token.type != "html_inline":
            pieces.append(token.content)
        elif re.match(r"(?i)<br\b", token.content):
            pieces.append("\n")
        elif not re.match(r"(?i)<!--|</?(a|b|i|u|em|strong|code|span|su[bp])\b", token.content):
            pieces.append(token.content)  # More likely a type, as in List<int>, than HTML.
    return "".join(pieces)
