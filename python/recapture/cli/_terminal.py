"""Writing to the terminal. Pass users' text through `recapture._base.text.printable` first."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING

from recapture._base.sections import Section, as_text
from recapture._base.text import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_COLOURS = {"reinspect": "red", "undecided": "yellow", "pass": "green"}


def console(*, stderr: bool = False) -> Console:
    """Return a console that takes no string for markup, and leaves a closed pipe to `main`."""
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False)


def table_cell(value: object, form: str) -> str:
    """None is a size that was not limited."""
    if value is None:
        return "all"
    return "-" if isinstance(value, float) and math.isnan(value) else format(value, form)


def show(sections: list[Section]) -> None:
    """As plain text or, on a terminal, wrapped to its width and in colour."""
    if not sys.stdout.isatty():
        print(as_text(sections))
        return
    screen = console()
    for number, section in enumerate(sections):
        if number:
            screen.line()
        if section.title:
            screen.print(printable(section.title), style="bold")
        if section.rows:
            screen.print(_table(section))
        for note in section.notes:
            screen.print(printable(note))


def _table(section: Section) -> RenderableType:
    from rich.table import Table

    table = Table(box=None, show_header=bool(section.columns), header_style="dim", pad_edge=False)
    for j, heading in enumerate(section.columns or ("", "")):
        table.add_column(
            printable(heading), justify="right" if j in section.numeric else "left", overflow="fold"
        )
    for row in section.rows:
        is_verdict = row[0] == "Verdict" and not section.columns
        colour = _COLOURS[row[1].split(":")[0].lower()] if is_verdict else None
        table.add_row(*map(printable, row), style=colour and f"bold {colour}")
    return table
