"""The posterior of the defects' ease, as weighted quadrature nodes.

A defect's ease is x = mean + sd * z, with z drawn from one of three shapes. Reviewer j finds it
with log odds x + c_j. For each shape, an evenly spaced grid in logit(sd / 4) moves until it frames
the posterior, and at each of its points a second grid is laid over the posterior of the mean.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.prior import Prior
from recapture.reference.bayes.panel import Panel

# Two normal kinds of defect: the share of the easier kind, and the SD within a kind.
SHAPES = ((0.5, 1.0), (0.75, 0.4), (0.25, 0.6))
MAX_SD = 4.0
MAX_EASE = 45.0
SD_POINTS = 16
MEAN_OFFSETS = 1.2 * (np.arange(8) - 3.75)  # In SDs from the mode. The lower tail is the longer.


class Shape(NamedTuple):
    """A distribution with mean 0 and SD 1, on levels closer than t reviewers can tell apart."""

    levels: Floats
    weights: Floats


class Row(NamedTuple):
    """A node at each point of the grid. `odds` are those of a defect escaping every reviewer."""

    shape: Shape
    log_gamma: Floats
    mean: Floats
    sd: Floats
    odds: Floats
    log_weight: Floats


def integrate(frequencies: Floats, panel: Panel, prior: Prior) -> Iterator[Row]:
    centre, variance = mean_prior(prior, len(frequencies))
    middle, spread = _logit(prior.difficulty_sd / MAX_SD), prior.difficulty_sd_spread

    def evaluate(shape: Shape, log_gamma: Floats, sd: Floats, mean: Floats) -> Row:
        chances = shape.weights @ finder_chances(log_gamma, ease(shape, mean, sd)) + 1e-80
        found = chances[:, 1:].sum(axis=1)
        height = _log_likelihood(frequencies, chances[:, 1:] / found[:, None])
        height -= (mean - centre) ** 2 / (2 * variance)
        return Row(shape, log_gamma, mean, sd, chances[:, 0] / found, height)

    for easier, within in SHAPES:
        shape = _make_shape(easier, within, len(frequencies))
        grid = middle + spread * np.linspace(-3.75, 3.75, SD_POINTS)
        mode = _typical_ease(frequencies, panel.log_gammas[0]) - 0.5 * _sd(grid)
        for log_gamma in panel.log_gammas:
            for rounds_left in reversed(range(40)):
                row_at = partial(evaluate, shape, log_gamma, _sd(grid))
                mode, width, peak = _climb(row_at, mode, variance)
                log_cell = np.log(width * (grid[1] - grid[0])) - ((grid - middle) / spread) ** 2 / 2
                better = _reframe(grid, peak + log_cell)
                if better is None or not rounds_left:
                    break
                grid, mode = better, np.interp(better, grid, mode)
            for offset in MEAN_OFFSETS:
                row = row_at(mode + offset * width)
                yield row._replace(log_weight=row.log_weight + log_cell)


def mean_prior(prior: Prior, reviewers: int) -> tuple[float, float]:
    """The centre and variance of the prior on the mean ease, for a panel of this size."""
    return _logit(prior.detection), prior.detection_sd**2 + prior.reviewer_sd**2 / reviewers


def ease(shape: Shape, mean: Floats, sd: Floats) -> Floats:
    """The ease at each node and level."""
    return np.clip(mean[:, None] + sd[:, None] * shape.levels, -MAX_EASE, MAX_EASE)


def finder_chances(log_gamma: Floats, x: Floats) -> Floats:
    """The chance that k reviewers find a defect of ease x, with k = 0..t on a new last axis."""
    logs = log_gamma + x[..., None] * np.arange(len(log_gamma))
    terms = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -600))
    return np.asarray(terms / terms.sum(axis=-1, keepdims=True))


def _make_shape(easier: float, within: float, reviewers: int) -> Shape:
    spacing = min(0.45, 1 / math.sqrt(reviewers))
    reach = int(4.2 / spacing)
    z = spacing * np.arange(-reach, reach + 1, dtype=np.float64)
    gap = math.sqrt((1 - within**2) / (easier * (1 - easier)))
    density = easier * np.exp(-(((z - gap * (1 - easier)) / within) ** 2) / 2)
    density += (1 - easier) * np.exp(-(((z + gap * easier) / within) ** 2) / 2)
    kept = density > 2e-4
    return Shape(z[kept], density[kept] / density[kept].sum())


def _log_likelihood(frequencies: Floats, shares: Floats) -> Floats:
    """The multinomial's, written as a deviance: that stays precise with 10^9 defects."""
    expected, seen = frequencies.sum() * shares, frequencies > 0
    ratio = expected[:, seen] / frequencies[seen]
    deviance = (ratio - 1 - np.log(ratio)) @ frequencies[seen] + expected[:, ~seen].sum(axis=1)
    return np.asarray(-deviance)


def _typical_ease(frequencies: Floats, log_gamma: Floats) -> float:
    """Average, over the defects, the ease at which k finders are as likely as k - 1."""
    return float(-frequencies @ np.diff(log_gamma) / frequencies.sum())


def _climb(
    row_at: Callable[[Floats], Row], mean: Floats, prior_variance: float
) -> tuple[Floats, Floats, Floats]:
    """The mode, width and height of the mean's posterior at each SD, by bracketed Newton steps."""
    low, high = np.full_like(mean, -2 * MAX_EASE), np.full_like(mean, 2 * MAX_EASE)
    h = 3e-3
    for _ in range(100):
        left, here, right = (row_at(mean + shift).log_weight for shift in (-h, 0, h))
        slope = (right - left) / (2 * h)
        curvature = np.maximum((2 * here - left - right) / h**2, 1 / prior_variance)
        step = slope / curvature
        moving = slope * step > 0.5
        if not moving.any():
            break
        low, high = np.where(slope > 0, mean, low), np.where(slope > 0, high, mean)
        target = mean + np.clip(step, -2, 2)
        target = np.where((low < target) & (target < high), target, (low + high) / 2)
        mean = np.where(moving, target, mean)
    step = np.where(moving, 0, step)
    return mean + step, curvature**-0.5, here + slope * step / 2


def _reframe(grid: Floats, heights: Floats) -> Floats | None:
    """A grid that is wider where the posterior runs off this one, or finer if it is too sharp."""
    top = heights.max()
    below, above = heights[0] > top - 5, heights[-1] > top - 5
    first, last = np.flatnonzero(heights > top - 8)[[0, -1]]
    if not (below or above) and last - first >= 3:
        return None
    spacing = grid[1] - grid[0]
    low = grid[first] - spacing * (8 if below else 1)
    high = grid[last] + spacing * (8 if above else 1)
    return np.linspace(low, high, SD_POINTS)


def _sd(grid: Floats) -> Floats:
    return np.asarray(MAX_SD / (1 + np.exp(-grid)))


def _logit(p: float) -> float:
    return math.log(p / (1 - p))
