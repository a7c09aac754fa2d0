"""What every plot shares: a figure with no global state, safe labels, and atomic saving."""

from __future__ import annotations

import io
import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from recapture._base.files import atomic_write
from recapture._base.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


def new_figure(width: float = 6.4, height: float = 4.0) -> Figure:
    """Return an empty figure, sized in inches, that pyplot knows nothing of."""
    figure: Figure = _matplotlib().NotebookFigure(figsize=(width, height), layout="constrained")
    return figure


def _matplotlib() -> ModuleType:
    try:
        return import_module("recapture.plots._canvas")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "plots need matplotlib; run 'pip install \".[plot]\"' in the project's folder",
            name=error.name,
        ) from None


def label(text: object, most: int = 40) -> str:
    """Shorten users' text, and keep matplotlib from taking it for a formula or a hidden entry."""
    shown = printable(text)
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return (" " if shown.startswith("_") else "") + shown.replace("$", r"\$")


def file_format(path: str | os.PathLike[str]) -> str:
    """Return the format that a path asks for. Call it before slow work, to fail early."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise ValueError(f"the plot's path is {os.fspath(path)!r}; end it in .png, .svg or .pdf")
    return suffix


def save(figure: Figure, path: str | os.PathLike[str], *, dpi: int = 120) -> None:
    """Write a figure as PNG, SVG or PDF, replacing the file only once it is complete."""
    kind = file_format(path)
    with atomic_write(path) as file:
        _matplotlib().write(figure, file, kind, dpi)


def as_bytes(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    _matplotlib().write(figure, file, kind, 120)
    return file.getvalue()
