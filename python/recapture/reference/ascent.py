"""Newton's method for a maximum that may lie at infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.threads import check_cancelled


class Summit(NamedTuple):
    point: Floats
    value: float
    information: Floats  # Minus the second derivatives.
    step: Floats  # The next one, which stays long where a parameter runs off.


def solve(information: Floats, vector: Floats) -> Floats:
    """By L D L', with negative pivots mirrored, so that a step always leads uphill."""
    rest, size = information.copy(), len(vector)
    lower, pivots = np.eye(size), np.empty(size)
    for i in range(size):
        pivots[i] = max(abs(rest[i, i]), 1e-100)
        lower[i + 1 :, i] = column = rest[i + 1 :, i] / pivots[i]
        rest[i + 1 :, i + 1 :] -= column[:, None] * rest[i + 1 :, i]
    solution = vector.copy()
    for i in range(size):
        solution[i + 1 :] -= lower[i + 1 :, i] * solution[i]
    solution /= pivots
    for i in reversed(range(size)):
        solution[:i] -= lower[i, :i] * solution[i]
    return solution


def climb(
    function: Callable[[Floats], Any], start: Floats, tolerance: float, times: int = 2
) -> Summit | None:
    """`function` gives the value, gradient and information. Steps shrink until they lead uphill."""
    base, direction = start, np.zeros_like(start)
    best, share, reach, close = -math.inf, 1.0, 2.0, 0
    for _ in range(500):
        check_cancelled()
        point = base + share * direction
        with np.errstate(all="ignore"):
            value, gradient, information = function(point)
            step = solve(information, gradient)
            gain = gradient @ step
        if not (value >= best - tolerance and math.isfinite(value + gain)):
            share /= 4
            continue
        close += gain <= tolerance
        if close == times:
            return Summit(point, value, information, step)
        reach = max(2, 2 * share * abs(direction).max())
        share = min(
            reach / max(abs(step).max(), 1e-300), 1 if gain <= tolerance else min(8 * share, 1)
        )
        base, direction, best = point, step, value
    return None
