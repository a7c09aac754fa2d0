"""The flags --output and --plot, which the long-running subcommands check before they start."""

from __future__ import annotations

from recapture._base.files import check_writable
from recapture._base.table import check_suffix


def check_results(output: str | None, plot: str | None) -> None:
    if output is not None:
        check_suffix(output)
        check_writable(output)
    if plot is not None:
        from recapture.plots._figure import file_format, new_figure

        file_format(plot)
        check_writable(plot)
        new_figure()  # Fails without matplotlib.
