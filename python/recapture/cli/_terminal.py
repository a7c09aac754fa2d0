"""Writing to the terminal. Pass users' text through `recapture._base.text.printable` first."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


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
