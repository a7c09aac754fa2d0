"""The one module that imports matplotlib as it loads."""

from __future__ import annotations

import io
import warnings
from typing import BinaryIO

from matplotlib.figure import Figure
from matplotlib.text import Text


class NotebookFigure(Figure):
    """A figure that a notebook can show although pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        write(self, image, "png", dpi=100)
        return image.getvalue()


def write(figure: Figure, file: BinaryIO, kind: str, dpi: int) -> None:
    for text in figure.findobj(Text):  # LaTeX would take users' names for commands.
        text.set_usetex(False)
    with warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes, which says as much.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=kind, dpi=dpi)
