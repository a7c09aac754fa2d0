"""Plots of one review. Each draws on `ax` if given one, and returns the figure."""

from __future__ import annotations

import math
from collections.abc import Callable
from inspect import signature
from textwrap import fill
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from recapture._base.text import amount, percent
from recapture._inference.estimate import estimate, profile_likelihood
from recapture._inference.forecast import forecast
from recapture._model.counts import Counts
from recapture._model.prior import Prior
from recapture._model.review import Review
from recapture._model.rounds import is_whole
from recapture._model.tallying import Data
from recapture._reporting.report import Report, one_review, report, side_by_side
from recapture.plots._figure import label, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, PALE, ORANGE, GREY = "#1f5fa8", "#b9d0ea", "#d9700f", "#666666"
VERDICT_COLOURS = {"pass": "#1a7f37", "undecided": "#9a6700", "reinspect": "#cf222e"}
_MOST_LABELS = 40
_MOST_MARKS = 400


def overview(
    data: Data | Report, *, confidence_level: float = 0.95, prior: Prior | str | None = None
) -> Figure:
    """The verdict, over all five plots. Tallies do not say who found what, so they get four.

    Give a `Report` to show its verdict, prior and level.
    """
    whole = (
        data
        if isinstance(data, Report)
        else report(data, confidence_level=confidence_level, prior=prior)
    )
    review, decision = whole.data, whole.decision
    rows: list[list[Any]] = [[posterior, discovery], [estimates, likelihood]]
    figure = new_figure(10, 9.5 if isinstance(review, Review) else 7.1)
    verdict = fill(label(f"{decision.verdict.upper()}: {decision.reason}", 300), 105)
    figure.suptitle(
        verdict, x=0.01, ha="left", size=11, weight="bold", color=VERDICT_COLOURS[decision.verdict]
    )
    top = int(isinstance(review, Review))
    grid = figure.add_gridspec(2 + top, 2, height_ratios=[0.7] * top + [1, 1])
    if top:
        overlap(review, ax=figure.add_subplot(grid[0, :]))
    for i, row in enumerate(rows):
        for j, plot in enumerate(row):
            draw(plot, whole, figure.add_subplot(grid[top + i, j]))
    return figure


def draw(plot: Callable[..., Figure], whole: Report, ax: Axes | None = None) -> Figure:
    """One of the plots below, with those of a report's settings that it takes."""
    settings = {"confidence_level": whole.estimate.confidence_level, "prior": whole.prior, "ax": ax}
    return plot(whole, **{k: v for k, v in settings.items() if k in signature(plot).parameters})


def overlap(data: Data, *, ax: Axes | None = None) -> Figure:
    """Who found what, with the most often found defects on the left."""
    review = one_review(data)
    if isinstance(review, Counts):
        raise ValueError("tallies do not say who found what; choose another plot")
    ax = _axes(ax, "Who found what", "Defects, most often found first", size=(8, 3.2))
    if not len(review.matrix):
        return _explain(ax, "No defects are listed")
    order = np.lexsort([*~review.matrix.T[::-1], -review.matrix.sum(1)])
    shown = order[
        np.linspace(0, len(order) - 1, min(len(order), 5 * _MOST_MARKS)).round().astype(int)
    ]
    cells = review.matrix[shown].T
    edges = np.linspace(0, len(order), len(shown) + 1), np.arange(len(cells) + 1) - 0.5
    small = len(order) <= 100 and len(cells) <= _MOST_LABELS
    lines = {"edgecolors": "white", "linewidth": 0.8} if small else {"rasterized": True}
    ax.pcolormesh(*edges, cells, cmap="Blues", vmin=-0.1, vmax=1.25, **cast(Any, lines))
    ax.invert_yaxis()
    if len(cells) <= _MOST_LABELS // 2:
        ax.set_yticks(range(len(cells)), [label(name, 24) for name in review.reviewers], size=8)
    else:
        ax.set_ylabel("Reviewers")
    if len(order) <= _MOST_LABELS:
        names = [label(review.defects[row], 12) for row in order]
        ax.set_xticks(np.arange(len(order)) + 0.5, names, rotation=90, size=8)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return _figure(ax)


def estimates(
    data: Data,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each method's remainder between its bounds. An arrow runs on beyond the plot."""
    results = side_by_side(one_review(data), confidence_level, prior)
    ax = _axes(
        ax, f"Each method, with one-sided {percent(confidence_level)} bounds", "Defects remaining"
    )
    limits = [upper for r in results if math.isfinite(upper := r._one_sided.upper)] or [1]
    edge = 1.08 * max(1, limits[0], min(max(limits), 4 * float(np.median(limits))))
    for y, result in enumerate(results):
        colour = GREY if y else BLUE
        if not math.isfinite(result.remaining):
            ax.text(0.01 * edge, y, result.status, va="center", color=GREY, style="italic", size=8)
            continue
        lower, upper = result._one_sided
        ax.plot([min(lower, edge), min(upper, edge)], [y, y], color=colour)
        if result.remaining < edge:
            ax.plot(result.remaining, y, "o", color=colour, clip_on=False)
        if upper > edge:
            ax.plot(edge, y, ">", color=colour, clip_on=False)
    ax.set_yticks(range(len(results)), [result.method.name for result in results], size=8)
    ax.set(xlim=(0, edge), ylim=(len(results) - 0.4, -0.6))
    return _figure(ax)


def posterior(
    data: Data,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The probability of each remainder, by the default method."""
    result = estimate(one_review(data), confidence_level=confidence_level, prior=prior)
    ax = _axes(ax, "How many remain", "Defects remaining", "Probability")
    if not math.isfinite(result.upper):
        return _explain(ax, f"No estimate: {result.status}")
    last = math.ceil(max(5, 1.3 * result.upper + 1))
    # Each step spans whole numbers, and its height is their mean probability.
    edges = np.unique(np.linspace(-1, last, _MOST_MARKS).round())
    below = np.concatenate([[0], result.posterior.cdf(edges[1:])])
    heights = np.diff(below) / np.diff(edges)
    within = edges[1:] <= result.upper
    ax.stairs(heights, edges + 0.5, fill=True, color="#dddddd")
    ax.stairs(heights * within, edges + 0.5, fill=True, color=PALE)
    ax.axvline(result.remaining, color=BLUE, label=f"Probably {amount(result.remaining)}")
    bound = f"At most {amount(result.upper)} ({percent(confidence_level)})"
    ax.axvline(result.upper, ymax=0.75, color=ORANGE, linestyle="--", label=bound)
    ax.set_xlim(-0.5, last + 0.5)
    ax.legend(loc="upper right", framealpha=1, edgecolor="white")
    return _figure(ax)


def likelihood(data: Data, *, confidence_level: float = 0.95, ax: Axes | None = None) -> Figure:
    """The profile likelihood of model Mt or, for bare frequencies, M0."""
    review = one_review(data)
    method = "m0-mle" if review.per_reviewer is None else "mt-mle"
    result = estimate(review, method, confidence_level=confidence_level)
    title = f"Profile likelihood ({method})"
    ax = _axes(ax, title, "Defects remaining", "Log-likelihood, less its maximum")
    if not is_whole(review):
        return _explain(ax, "Reviewers saw different defects")
    if not math.isfinite(result.remaining):
        return _explain(ax, f"No maximum: {result.status}")
    reach = min(1.3 * result.upper, 20 * result.remaining + 20)
    remaining = np.linspace(0, max(reach, 3), _MOST_MARKS)
    ax.plot(remaining, profile_likelihood(review, remaining, method), color=BLUE)
    ax.plot(result.remaining, 0, "o", color=BLUE, clip_on=False)
    if math.isfinite(result.upper):
        [cut] = profile_likelihood(review, [result.upper], method)
        span = f"{amount(result.lower, 1)} to {amount(result.upper, 1)}"
        ax.axhline(cut, color=ORANGE, linestyle="--", label=f"Bounds: {span}")
        ax.set_ylim(min(2 * cut, -1), 0.3)
        ax.legend(loc="best", framealpha=1, edgecolor="white")
    ax.set_xlim(0, remaining[-1])
    return _figure(ax)


def discovery(
    data: Data,
    *,
    confidence_level: float = 0.95,
    prior: Prior | str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Defects found against reviewers: the mean over smaller panels, then the forecast."""
    review = one_review(data)
    ax = _axes(ax, "What more reviewers would add", "Reviewers", "Defects found")
    panel = len(review.frequencies)
    marker = "o" if panel <= 20 else ""
    observed = _mean_found(review.frequencies)
    ax.plot(observed, marker=marker, color=BLUE, label="Observed", clip_on=False)
    extra = np.unique(np.linspace(1, max(3, panel), 6).round().astype(int)).tolist()
    ahead = [forecast(review, k, confidence_level=confidence_level, prior=prior) for k in extra]
    if math.isfinite(ahead[0].expected):
        x = panel + np.array([0, *extra])
        gains = [(0, 0, 0), *((f.expected, f.lower, f.upper) for f in ahead)]
        expected, lower, upper = review.found + np.array(gains).T
        ax.plot(x, expected, "--", color=ORANGE, label="Forecast")
        ax.fill_between(x, lower, upper, color=ORANGE, alpha=0.15, linewidth=0)
    ax.set(xlim=(0, None), ylim=(0, None))
    ax.locator_params(axis="y", integer=True)
    ax.legend(loc="lower right", frameon=False)
    return _figure(ax)


def _mean_found(frequencies: Any) -> Any:
    """What 0, 1, 2... of the reviewers found, averaged over all the ways to choose them."""
    panel = len(frequencies)
    finders, left = np.arange(1, panel + 1), np.arange(panel, 0, -1)[:, None]
    missed = np.cumprod(np.maximum(1 - finders / left, 0), axis=0)
    return np.concatenate([[0], (1 - missed) @ frequencies])


def _axes(ax: Axes | None, title: str, x: str, y: str = "", size: tuple[float, ...] = ()) -> Axes:
    ax = new_figure(*size).add_subplot() if ax is None else ax
    ax.set_title(title, loc="left", size=11, weight="bold")
    ax.set(xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)
    ax.locator_params(axis="x", integer=True, nbins=7)
    return ax


def _explain(ax: Axes, reason: str) -> Figure:
    ax.text(0.5, 0.5, reason, ha="center", transform=ax.transAxes, color=GREY)
    ax.set(xticks=[], yticks=[])
    return _figure(ax)


def _figure(ax: Axes) -> Figure:
    return cast("Figure", ax.figure)
