"""The plot of a comparison of log-linear models."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from recapture._base.checks import number
from recapture._base.table import Table
from recapture.plots._figure import label
from recapture.plots._one_review import BLUE, GREY, ORANGE, PALE, _axes, _figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CLOSE = 2  # In AIC. The data hardly tell such models apart.


def models(table: Table, *, within: float = 10, ax: Axes | None = None) -> Figure:
    """Each model's total against its AIC, for those of `compare_models` that are `within` the best.

    Where the models near the best AIC give very different totals, none of them can be trusted.
    """
    if not isinstance(table, Table) or "aic" not in table.columns:
        raise TypeError("table is not a comparison of models; give what compare_models() returns")
    if "review" in table.columns and len(set(table["review"])) > 1:
        raise ValueError("table has several reviews; compare the models of one")
    within = number("within", within, 0, 1e100)
    ax = _axes(ax, "Totals of the models that fit best", "AIC")
    ax.set_ylabel("Estimated total")
    rows = [row for row in table if math.isfinite(row["aic"])]
    if not rows:
        ax.text(
            0.5, 0.5, "No model has an estimate", ha="center", color=GREY, transform=ax.transAxes
        )
        return _figure(ax)
    best = min(rows, key=lambda row: row["aic"])
    near = [row for row in rows if row["aic"] <= best["aic"] + within]
    ax.axvspan(best["aic"], best["aic"] + _CLOSE, color=PALE, alpha=0.4, linewidth=0)
    for linked, colour, name in (True, BLUE, "With interactions"), (False, ORANGE, "Without"):
        if chosen := [row for row in near if (" + " in row["model"]) == linked]:
            ax.plot(
                *zip(*((row["aic"], row["total"]) for row in chosen), strict=True),
                "o",
                color=colour,
                markersize=4,
                label=name,
            )
    for row in near:
        if row is best or " + " not in row["model"]:
            place = row["aic"], row["total"]
            ax.annotate(label(row["model"]), place, (4, 4), textcoords="offset points", size=8)
    totals = [row["total"] for row in near]
    ax.set_yscale("log" if max(totals) > 10 * min(totals) else "linear")
    ax.legend(fontsize=8)
    return _figure(ax)
