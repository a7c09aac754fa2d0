"""Text for people: users' names made safe to show, columns and plurals."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence

# Controls, bidirectional overrides, lone surrogates and line separators.
_UNSAFE = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # Ordinary in Persian, in Indic scripts and in emoji.


def printable(text: object) -> str:
    r"""Spell out the characters that would move a terminal's cursor or break a line.

    >>> printable("R1\x1b[2J")
    'R1\\x1b[2J'
    """
    if (text := str(text)).isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNSAFE and c not in _JOINERS else c
        for c in text
    )


def inert(text: object) -> str:
    """For a cell of a CSV file: what a spreadsheet could take for a formula gets an apostrophe."""
    cell = printable(text)
    return f"'{cell}" if _is_formula(cell) else cell


def restored(cell: str) -> str:
    """Without the apostrophe that `inert` gave it."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(cell: str) -> bool:
    return cell.lstrip().startswith(("=", "+", "-", "@"))


def align(lines: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> list[str]:
    """Lay cells out in columns, flush right but for those at the places in `left`."""
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    layout = "  ".join(
        f"{{:{'<' if i in left else '>'}{width or ''}}}" for i, width in enumerate(widths)
    )
    return [layout.format(*line).rstrip() for line in cells]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float, decimals: int = 0) -> str:
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "no limit"
    return f"{value:,.{decimals}f}" if value < 1e12 else f"{value:.1e}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.10g}%"


def some(names: Iterable[object], most: int = 12) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name)[:60] for name in names[:most]) + rest
