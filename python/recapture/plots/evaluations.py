"""The plots of Briand et al., from an evaluation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from recapture._base.checks import number
from recapture.evaluation import Evaluation
from recapture.plots._figure import label, new_figure
from recapture.plots.sweeps import MOST_PANELS, Row, add_legend, check_boxes, draw_boxes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_QUANTILES = tuple(f"{q}_relative_error" for q in ("p05", "p25", "median", "p75", "p95"))
_MARKERS = "osD^vP*"


def panel_boxes(table: Iterable[Row], by: str = "reviewers", *, limit: float = 1.0) -> Figure:
    """Box plots of each method's relative errors, by the number of "reviewers" or of "defects".

    `table` is an evaluation, its `by_document`, or some of their rows. A box spans the quartiles
    and its whiskers the 5th and 95th percentiles. An arrow marks one that goes past `limit`.
    """
    facets = _facets(table, by)
    figure = _boxes(facets, by, "method", limit)
    figure.supxlabel(by.capitalize(), fontsize="medium")
    return figure


def bias(table: Iterable[Row], by: str = "reviewers", *, tolerance: float = 0.2) -> Figure:
    """Each method's median relative error against the number of "reviewers" or of "defects".

    The band marks a bias within `tolerance`.
    """
    tolerance = number("tolerance", tolerance, 0, np.inf)
    facets = _facets(table, by)
    methods = list(dict.fromkeys(row["method"] for rows in facets.values() for row in rows))
    figure, grid = _grid(facets, 6.4 if len(facets) == 1 else 4.2)
    for axes, rows in zip(grid, facets.values(), strict=True):
        for place, method in enumerate(methods):
            line = sorted(
                (r[by], r["median_relative_error"]) for r in rows if r["method"] == method
            )
            style = f"C{place % 10}{_MARKERS[place % len(_MARKERS)]}-"
            axes.plot(*np.reshape(line, (-1, 2)).T, style, markersize=4, label=label(method, 60))
        axes.axhspan(-tolerance, tolerance, color="grey", alpha=0.12, linewidth=0)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set_xticks(sorted({row[by] for row in rows}))
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    figure.supxlabel(by.capitalize(), fontsize="medium")
    figure.supylabel("Median relative error", fontsize="medium")
    add_legend(figure, grid[0])
    return figure


def calibration(table: Iterable[Row], *, limit: float = 1.0) -> Figure:
    """Box plots of the relative errors before and after cross-validated calibration.

    `table` is an evaluation or what its `calibrate()` returns. Give the `by_document` of that, or
    some of those rows, to see each document.
    """
    rows = _rows(table.calibrate() if isinstance(table, Evaluation) else table, "factor")
    by = "document" if "document" in rows[0] else "method"
    facets = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["defects"] or 0, row["reviewers"])):
        title = _title(row, "reviewers", "defects", *["method"] * (by == "document"))
        for stage, prefix in ("Before", ""), ("After calibration", "calibrated_"):
            box = {name: row[prefix + name] for name in _QUANTILES}
            facets[title].append({by: row[by], "stage": stage, **box})
    figure = _boxes(facets, by, "stage", limit)
    for axes in figure.axes:
        ticks, names = axes.get_xticks(), [text.get_text() for text in axes.get_xticklabels()]
        axes.set_xticks(ticks, names, rotation=30, ha="right", rotation_mode="anchor")
    return figure


def _boxes(facets: Mapping[str, Sequence[Row]], by: str, series: str, limit: float) -> Figure:
    limit = number("limit", limit, 0, np.inf, strict=True)
    most = max(map(len, facets.values()))
    check_boxes(most)
    sizes = np.abs([row[q] for rows in facets.values() for row in rows for q in _QUANTILES])
    limit = min(limit, float(np.nanmax(sizes, initial=0.25)))
    figure, grid = _grid(facets, min(max(6.4 if len(facets) == 1 else 4.2, 0.2 * most), 16))
    for axes, rows in zip(grid, facets.values(), strict=True):
        draw_boxes(axes, rows, by, series=series, relative=True, limit=limit)
    figure.supylabel("Relative error of the total", fontsize="medium")
    add_legend(figure, grid[0])
    return figure


def _rows(table: Iterable[Row], column: str) -> list[Row]:
    rows = list(table)
    needed = {"reviewers", "defects", column}
    if not rows or not all(isinstance(row, Mapping) and needed <= row.keys() for row in rows):
        source = "calibrate()" if column == "factor" else "evaluate()"
        raise ValueError(f"table has no rows to plot; give what {source} returns, or its rows")
    return rows


def _facets(table: Iterable[Row], by: str) -> dict[str, list[Row]]:
    """The rows of each part of the figure, under its title."""
    if by not in ("reviewers", "defects"):
        raise ValueError(f"by is {by!r}; choose 'reviewers' or 'defects'")
    rows = _rows(table, "median_relative_error")
    whole, subsets = ([r for r in rows if (r["defects"] is None) == kind] for kind in (True, False))
    if by == "defects" and not subsets:
        raise ValueError("there are no subsets of the defects to plot; evaluate at some sizes")
    facets = defaultdict(list)
    for row in subsets if by == "defects" else whole or subsets:
        facets[_title(row, "document", "defects" if by == "reviewers" else "reviewers")].append(row)
    return facets


def _title(row: Row, *columns: str) -> str:
    known = ((name, row[name]) for name in columns if row.get(name) is not None)
    return ", ".join(
        value if isinstance(value, str) else f"{value} {name}" for name, value in known
    )


def _grid(titles: Mapping[str, object], width: float) -> tuple[Figure, list[Axes]]:
    if len(titles) > MOST_PANELS:
        raise ValueError(f"the plot would have {len(titles):,} parts; plot at most {MOST_PANELS}")
    columns = max(1, min(len(titles), int(13 / width)))
    lines = -(-len(titles) // columns)
    figure = new_figure(0.6 + width * columns, 1 + 3.2 * lines)
    grid: list[Axes] = []
    for place, title in enumerate(titles, 1):
        grid.append(figure.add_subplot(lines, columns, place, sharey=grid[0] if grid else None))
        grid[-1].set_title(label(title, 60), fontsize="medium")
    return figure, grid
