"""Plots of simulation studies."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.checks import number, suggestion
from recapture._base.table import format_cell
from recapture._inference.estimate import estimate
from recapture._model.methods import MethodLike, resolve_all
from recapture._simulation.replicates import Replicates
from recapture.plots._figure import label, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Row: TypeAlias = Mapping[str, Any]
MOST_BOXES, MOST_PANELS = 400, 24
_QUANTILES = "p05", "p25", "median", "p75", "p95"


def error_boxes(
    table: Iterable[Row], *, relative: bool = False, limit: float | None = None
) -> Figure:
    """Box plots of each method's errors in each scenario, from a sweep's table or some of its rows.

    Errors are of the remainder or, with `relative`, of the total as a share of it. A box spans
    the quartiles and its whiskers the 5th and 95th percentiles. An arrow marks one that is
    infinite, or further from 0 than `limit`.
    """
    rows = _rows(table)
    check_boxes(len(rows))
    figure = new_figure(8, 1.6 + 0.17 * len(rows) + 0.12 * len({row["scenario"] for row in rows}))
    axes = figure.add_subplot()
    draw_boxes(axes, rows, "scenario", relative=relative, limit=limit, horizontal=True)
    axes.set_xlabel("Relative error of the total" if relative else "Estimated minus true remainder")
    add_legend(figure, axes)
    return figure


def check_boxes(count: int) -> None:
    if count > MOST_BOXES:
        raise ValueError(f"the plot would have {count:,} boxes; plot at most {MOST_BOXES} rows")


def draw_boxes(
    axes: Axes,
    rows: Sequence[Row],
    by: str,
    *,
    series: str = "method",
    relative: bool = False,
    limit: float | None = None,
    horizontal: bool = False,
) -> None:
    """Draw a box for each row, clustered by the column `by` and coloured by the column `series`."""
    error = "relative_error" if relative else "error"
    values = np.array([[row[f"{q}_{error}"] for q in _QUANTILES] for row in rows], float)
    low, high = _span(values, limit)
    clusters = _numbered((row[by], row[series]) for row in rows)
    places = list(dict.fromkeys((cluster, repeat) for (cluster, _), repeat in clusters))
    names = list(dict.fromkeys(row[series] for row in rows))
    width = 0.8 / len(names)

    def point(place: Any, value: Any) -> tuple[Any, Any]:
        return (value, place) if horizontal else (place, value)

    for ((cluster, name), repeat), box in zip(clusters, values, strict=True):
        colour = f"C{names.index(name)}"
        place = places.index((cluster, repeat)) + (names.index(name) + 0.5) * width - 0.4
        first, lower, median, upper, last = np.clip(box, low, high)
        sides = place - 0.4 * width, place + 0.4 * width
        axes.plot(*point([place, place], [first, last]), color=colour, linewidth=1)
        axes.fill(*point(np.repeat(sides, 2), [lower, upper, upper, lower]), color=colour, lw=0)
        if median == box[2]:
            axes.plot(*point(sides, [median, median]), color="black", solid_capstyle="butt")
        for edge, cut, arrows in (low, box[0] < low, "v<"), (high, box[-1] > high, "^>"):
            if cut:
                axes.plot(*point(place, edge), arrows[horizontal], color=colour, markersize=5)
    for index, name in enumerate(names):
        axes.plot([], [], "s", color=f"C{index}", label=label(name, 60))
    across, along = (axes.yaxis, axes.xaxis) if horizontal else (axes.xaxis, axes.yaxis)
    across.set_ticks(range(len(places)), [label(format_cell(name), 60) for name, _ in places])
    along.grid(alpha=0.3)
    if relative:
        along.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    ends = (len(places) - 0.5, -0.5) if horizontal else (-0.5, len(places) - 0.5)
    x, y = point(ends, (low - 0.04 * (high - low), high + 0.04 * (high - low)))
    axes.set(xlim=x, ylim=y, axisbelow=True)
    axes.plot(*point(ends, [0, 0]), color="grey", linewidth=0.8, zorder=0.9)


def add_legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    """Put the axes' legend above the whole figure, in as many columns as fit."""
    handles, names = axes.get_legend_handles_labels()
    columns = max(1, int(12 * figure.get_figwidth() / (max(map(len, names)) + 8)))
    figure.legend(
        handles, names, loc="outside upper center", ncols=columns, frameon=False, title=title
    )


def coverage(table: Iterable[Row], parameter: str, *, confidence_level: float = 0.95) -> Figure:
    """How often each method's upper bound held, against one parameter of a grid.

    Each setting of the other parameters has a panel. Bars span two Monte Carlo errors either way,
    and the dashed line is `confidence_level`.
    """
    rows = _rows(table)
    panels = coverage_panels(rows, parameter)
    methods = list(dict.fromkeys(row["method"] for row in rows))
    figure, grid = _panels(len(panels))
    for axes, (title, chosen) in zip(grid, panels, strict=True):
        for method in methods:
            line = [row for row in chosen if row["method"] == method]
            if any(isinstance(row[parameter], str) for row in rows):
                x = [label(format_cell(row[parameter])) for row in line]
            else:
                line.sort(key=lambda row: row[parameter])
                x = [row[parameter] for row in line]
            y, error = ([row[name] for row in line] for name in ("coverage", "coverage_se"))
            axes.errorbar(x, y, 2 * np.array(error), marker=".", label=label(method, 60))
        axes.axhline(confidence_level, color="grey", linestyle="--", linewidth=1)
        axes.set_title(label(title), fontsize="medium")
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    figure.supxlabel(label(parameter), fontsize="medium")
    figure.supylabel("Coverage of the upper bound", fontsize="medium")
    add_legend(figure, grid[0])
    return figure


def coverage_panels(rows: Sequence[Row], parameter: str) -> list[tuple[str, list[Row]]]:
    """The rows that share each setting of the other parameters, under a title."""
    names = list(takewhile(lambda name: name != "method", rows[0]))[1:]
    if parameter not in names:
        remedy = suggestion(parameter, names) if names else "make the scenarios with a grid"
        raise ValueError(f"parameter is {parameter!r}; {remedy}")
    rows = [row for row in rows if row[parameter] is not None]
    others = [n for n in names if n != parameter and len({row[n] for row in rows}) > 1]
    titles = (
        ", ".join(f"{n}={format_cell(row[n])}" for n in others if row[n] is not None)
        for row in rows
    )
    points = _numbered((t, r[parameter], r["method"]) for t, r in zip(titles, rows, strict=True))
    panels = defaultdict(list)
    for row, ((title, _, _), repeat) in zip(rows, points, strict=True):
        panels[title, repeat].append(row)
    if not 0 < len(panels) <= MOST_PANELS:
        raise ValueError(f"the plot would have {len(panels):,} panels; plot 1 to {MOST_PANELS}")
    return [(title, chosen) for (title, _), chosen in panels.items()]


def estimated_against_true(
    batches: Replicates | Iterable[Replicates], methods: MethodLike | Iterable[MethodLike]
) -> Figure:
    """Each replicate's estimated remainder against its true one, in a panel for each method.

    `batches` come from `simulate`. The axes are on a log(1 + x) scale, and an infinite estimate
    is an arrow at the top.
    """
    listed = [batches] if isinstance(batches, Replicates) else list(batches)
    if not listed or not all(isinstance(batch, Replicates) for batch in listed):
        raise TypeError(f"batches is {batches!r}; give what simulate() returns, or a list of them")
    chosen = resolve_all(methods)
    true = np.concatenate([batch.missed for batch in listed])
    estimates = np.array(
        [np.concatenate([estimate(b, m).remaining for b in listed]) for m in chosen]
    )
    top = 1.2 * max(true.max(initial=1), estimates[np.isfinite(estimates)].max(initial=1))
    ticks = [0, *(step * 10**power for power in range(16) for step in (1, 3))]
    ticks = [tick for tick in ticks if tick <= top and (top < 1000 or tick % 3 or not tick)]
    figure, grid = _panels(len(chosen), height=3.8)
    for axes, method, estimated in zip(grid, chosen, estimates, strict=True):
        infinite = np.isinf(estimated)
        style: dict[str, Any] = {"color": "C0", "markersize": 4, "mew": 0, "rasterized": True}
        alpha = min(0.6, max(0.03, 10 / math.sqrt(len(true) + 1)))
        axes.plot(np.log1p(true), np.log1p(estimated), "o", alpha=alpha, **style)
        axes.plot(np.log1p(true[infinite]), np.full(infinite.sum(), math.log1p(top)), "^", **style)
        axes.plot(*[[0, math.log1p(top)]] * 2, color="grey", linewidth=0.8)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks(np.log1p(ticks), [f"{tick:g}" for tick in ticks])
        axes.set_title(label(method.name), fontsize="medium")
    figure.supxlabel("True remainder", fontsize="medium")
    figure.supylabel("Estimated remainder", fontsize="medium")
    return figure


def _rows(table: Iterable[Row]) -> list[Row]:
    rows = list(table)
    if not rows or not all(isinstance(row, Mapping) and "scenario" in row for row in rows):
        raise ValueError("table has no rows of a sweep; give what sweep() returns, or its rows")
    return rows


def _numbered(keys: Iterable[tuple[Any, ...]]) -> list[tuple[tuple[Any, ...], int]]:
    """Count the repeats of each key, so that scenarios of one name are not drawn as one."""
    seen: Counter[tuple[Any, ...]] = Counter()
    numbered = []
    for key in keys:
        numbered.append((key, seen[key]))
        seen[key] += 1
    return numbered


def _span(values: Floats, limit: float | None) -> tuple[float, float]:
    if limit is not None:
        return -number("limit", limit, 0, math.inf, strict=True), limit
    finite = values[np.isfinite(values)]
    low, high = finite.min(initial=0), finite.max(initial=0)
    return (low, high) if low < high else (-1, 1)


def _panels(count: int, height: float = 3.0) -> tuple[Figure, list[Axes]]:
    columns = count if count <= 3 else min(4, math.ceil(math.sqrt(count)))
    lines = math.ceil(count / columns)
    figure = new_figure(max(5.5, 0.6 + 3.4 * columns), 0.6 + height * lines)
    grid = [figure.add_subplot(lines, columns, 1)]
    for place in range(2, count + 1):
        grid.append(figure.add_subplot(lines, columns, place, sharex=grid[0], sharey=grid[0]))
    return figure, grid
