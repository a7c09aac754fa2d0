"""The evenly spaced levels on which the model is computed, and normal distributions on them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from recapture._base.arrays import Floats
from recapture._model.declarations import MOST_DIFFICULTY_SD, Belief

STEP = 0.2
EASES = -12.2 + STEP * np.arange(96.0)  # The mean log odds of a find.
SPREADS = -3 + 0.4 * np.arange(14.0)  # logit(difficulty's SD / 4).
DIFFICULTY_SDS = MOST_DIFFICULTY_SD * special.expit(SPREADS)
LOG_ODDS = -20 + STEP * np.arange(176.0)  # Of being missed.
ODDS = np.exp(LOG_ODDS)
BLIND_LOG_ODDS = LOG_ODDS[:136]


def of_kinds(belief: Belief, field: str) -> Floats:
    return np.array([getattr(kind, field) for kind in belief.kinds])


def logit(p: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(p, 1e-30) / (1 - p)))


class Rounded(NamedTuple):
    """A normal distribution for each kind (row), rounded to the nearest level (column).

    `slope` and `bend` are the first kind's derivatives of the mass by the centre.
    """

    mass: Floats
    slope: Floats
    bend: Floats

    @staticmethod
    def of(levels: Floats, centres: Floats, sds: Floats) -> Rounded:
        edges = np.r_[-np.inf, (levels[1:] + levels[:-1]) / 2, np.inf]
        z = np.clip((edges - centres[:, None]) / sds[:, None], -30, 30)
        mass = np.where(z[:, :-1] > 0, -np.diff(special.ndtr(-z)), np.diff(special.ndtr(z)))
        density = stats.norm.pdf(z[0])
        return Rounded(mass, -np.diff(density) / sds[0], -np.diff(z[0] * density) / sds[0] ** 2)


def bell(sd_in_steps: float, reach: float) -> Floats:
    """The weights of a normal distribution at whole steps from its centre, out to `reach` SDs."""
    side = int(reach * sd_in_steps)
    weights = np.exp(-((np.arange(-side, side + 1) / max(sd_in_steps, 1e-9)) ** 2) / 2)
    return np.asarray(weights / weights.sum())


def _place(log_odds: Any) -> tuple[Any, Any]:
    position = np.clip((log_odds - LOG_ODDS[0]) / STEP, 0, len(LOG_ODDS) - 1.000001)
    return position.astype(int), position % 1


def spread_out(log_odds: Any, weights: Any) -> Floats:
    """Share each weight between the two nearest levels of the odds."""
    level, share = _place(log_odds)
    below = np.bincount(level.ravel(), np.ravel(weights * (1 - share)), len(ODDS))
    above = np.bincount(level.ravel() + 1, np.ravel(weights * share), len(ODDS))
    return np.add(below, above, dtype=np.float64)


def read(values: Floats, log_odds: Any) -> Any:
    """Interpolate along the last axis, which has the levels of the odds."""
    level, share = _place(log_odds)
    return values[..., level] * (1 - share) + values[..., level + 1] * share
