"""The five figures of Vander Wiel & Votta (1993), drawn from our own simulation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from recapture._base.table import Table
from recapture._simulation import vander_wiel_votta as paper
from recapture._simulation.replicates import Replicates
from recapture.plots._figure import new_figure
from recapture.plots.sweeps import add_legend, draw_boxes, estimated_against_true

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COUNT = 5
_POINTS = 1000  # Of each scenario, as in the paper.


def figures(results: Table, simulate: Callable[..., Replicates]) -> Iterator[Figure]:
    """The scatter plots show the first replicates of `results`."""

    def batch(case: int, mix: tuple[int, int]) -> Replicates:
        points = min(_POINTS, results.study["replicates"])
        return simulate(paper.scenario(case, mix), points, rng=results.seed)

    pooled, grouped = [paper.MLE, paper.JACKKNIFE], [paper.GROUPED_MLE, paper.GROUPED_JACKKNIFE]
    single = [batch(case, mix) for case in paper.CASES for mix in paper.MIXES if 0 in mix]
    mixed = batch(2, (75, 25))
    for title, figure in [
        ("1: one type (case 4, type B)", estimated_against_true(batch(4, (0, 100)), pooled)),
        ("2: every point with one type", estimated_against_true(single, paper.MLE)),
        ("3: two types, pooled (case 2, 75 + 25)", estimated_against_true(mixed, pooled)),
        ("4: two types, grouped (case 2, 75 + 25)", estimated_against_true(mixed, grouped)),
    ]:
        figure.suptitle(f"Figure {title}")
        yield figure
    yield _boxes(results)


def _boxes(results: Table) -> Figure:
    figure = new_figure(9, 10)
    grid = figure.subplots(len(paper.CASES), 2, sharex=True, sharey=True)
    mixes = [paper.mix_name(mix) for mix in paper.MIXES]
    for case, pair in zip(paper.CASES, grid, strict=True):
        for axes, name, table in zip(pair, ["MLE", "jackknife"], [3, 4], strict=True):
            rows = [
                row | {"types": line}
                for line, method in paper.TABLES[table].lines.items()
                for row in results
                if row["case"] == case and row["mix"] in mixes and row["method"] == method.name
            ]
            draw_boxes(axes, rows, "mix", series="types", limit=50)
            axes.set_title(f"Case {case}, {name}", fontsize="medium")
    figure.supxlabel("Defects of types A and B", fontsize="medium")
    figure.supylabel("Estimated minus true remainder", fontsize="medium")
    add_legend(figure, grid[0, 0], "Figure 5: errors at all 20 points")
    return figure
