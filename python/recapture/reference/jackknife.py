"""The jackknife of Burnham & Overton (1978), for model Mh.

It allows defects to differ but assumes equal reviewers, and overestimates when one stands out.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from math import comb, factorial

from scipy.special import ndtr

from recapture._model.declarations import SELECTED_ORDER
from recapture.reference.tallies import Point, Tallies, failure

CRITICAL = 3.84


@cache
def coefficient(t: int, k: int, i: int) -> Fraction:
    """a_ki, the weight of f_i in the estimate of order k."""
    terms = ((-1) ** (j + 1) * comb(k, j) * comb(j, i) * (t - j) ** k for j in range(i, k + 1))
    return 1 + Fraction(sum(terms), factorial(k) * comb(t, i))


def _classes(counts: Tallies) -> list[tuple[int, int]]:
    return [(i, f) for i, f in enumerate(counts.frequencies, 1) if f]


def fixed(counts: Tallies, k: int) -> Point:
    total = sum(coefficient(counts.t, k, i) * f for i, f in _classes(counts))
    squares = sum(coefficient(counts.t, k, i) ** 2 * f for i, f in _classes(counts))
    return Point(total - counts.n, squares - total)


def statistic(counts: Tallies, k: int) -> float:
    """T_k, which tests order k against order k + 1."""
    t, n = counts.t, counts.n
    b = [(coefficient(t, k + 1, i) - coefficient(t, k, i), f) for i, f in _classes(counts)]
    d = sum(b_i * f for b_i, f in b)
    spread = sum(b_i**2 * f for b_i, f in b) - d**2 / n
    if d == 0:
        return 0.0
    return float(d**2 / (Fraction(n, n - 1) * spread)) if spread else math.inf


def mh_jackknife(counts: Tallies, order: int) -> Point:
    """N_k = sum_i a_ki f_i. With no overlap, an order cannot be selected.

    >>> float(mh_jackknife(Tallies([25, 22, 13, 5, 1, 2], [], [], []), 1).remaining)
    20.833333333333332
    """
    last = min(5, counts.t)
    if order > last:
        return failure("too-few-reviewers", math.nan)
    if order > 0:
        return fixed(counts, order)
    if counts.s == counts.n and last > 2:
        return failure("no-overlap", math.nan)
    orders = range(1, last + 1)
    points = {k: fixed(counts, k) for k in orders}
    tests = {k: statistic(counts, k) if k < last else 0.0 for k in orders}
    m = next(k for k in orders if tests[k] < CRITICAL)
    if order == SELECTED_ORDER:
        return points[m]
    return Point(_interpolate(counts, points, tests, m), _variance_with_selection(points, tests))


def _interpolate(
    counts: Tallies, points: dict[int, Point], tests: dict[int, float], m: int
) -> float:
    first = float(points[1].remaining)
    if m > 1:
        earlier, earlier_test = float(points[m - 1].remaining), tests[m - 1]
    else:
        total = counts.n + first
        earlier, earlier_test = 0.0, counts.f(1) * total / (total - counts.f(1))
        if earlier_test <= CRITICAL:
            return first
    w = 1 - (CRITICAL - tests[m]) / (earlier_test - tests[m])
    blend: float = w * points[m].remaining + (1 - w) * earlier
    return blend if blend >= -1e-9 else first


def _variance_with_selection(points: dict[int, Point], tests: dict[int, float]) -> float:
    chances, left = {}, 1.0
    for k, test in tests.items():
        # The chance that a noncentral chi-square(1) variable is at most 3.8415.
        limit, shift = math.sqrt(3.8415), math.sqrt(max(test - 1, 0))
        accept = 1 if k == max(tests) else ndtr(limit - shift) - ndtr(-limit - shift)
        chances[k], left = left * accept, left * (1 - accept)
    mean = sum(chances[k] * float(point.remaining) for k, point in points.items())
    spreads = {k: point.variance + (point.remaining - mean) ** 2 for k, point in points.items()}
    return float(sum(chances[k] * spreads[k] for k in points))
