"""iChao2, ICE and rarefaction. Like Chao's estimators, they lean on the rarest defects."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from recapture.reference.tallies import Point, Tallies

_NUDGE = Fraction(1, 10**60)


def _by_delta_method(counts: Tallies, last: int, remainder: Callable[[list[Any]], Any]) -> Point:
    """`remainder(f)` reads f[1] to f[last]. In exact fractions, a tiny step gives its slope."""
    f = [Fraction(0), *(Fraction(counts.f(k)) for k in range(1, last + 1))]
    f0, total, squares = remainder(f), Fraction(counts.n), Fraction(counts.n)
    for k in filter(f.__getitem__, range(1, last + 1)):
        slope = (remainder([*f[:k], f[k] + _NUDGE, *f[k + 1 :]]) - f0) / _NUDGE
        total += f[k] * slope
        squares += f[k] * slope * (2 + slope)
    return Point(f0, squares - total**2 / (counts.n + f0))


def _chao2(t: int, f1: Any, f2: Any) -> Any:
    return Fraction(t - 1, 2 * t) * f1 * (Fraction(f1) / f2 if f2 else max(f1 - 1, 0))


def _shrinkage(t: int, f1: Any, f2: Any) -> Any:
    """B, the factor by which each further reviewer shrinks the remainder."""
    unseen = t * _chao2(t, f1, f2)
    return unseen / (unseen + f1) if f1 else 0


def mh_ichao(counts: Tallies, _: int) -> Point:
    """Chiu et al. (2014): `mh_chao2` with a second term, in which an f_4 of 0 counts as 1.

    >>> round(float(mh_ichao(Tallies([25, 22, 13, 5, 1, 2], [], [], []), 0).remaining), 3)
    14.385
    """
    t = counts.t

    def remainder(f: list[Any]) -> Any:
        ratio = (t - 3) * f[3] / (f[4] or 1)
        beyond = f[1] - ratio * f[2] / (2 * (t - 1))
        return _chao2(t, f[1], f[2]) + (ratio * beyond / (4 * t) if beyond > 1e-12 * f[1] else 0)

    return _by_delta_method(counts, 4, remainder)


def mh_ice(counts: Tallies, _: int) -> Point:
    """Lee & Chao (1994): from the sample coverage of the defects with at most ten finders.

    >>> round(float(mh_ice(Tallies([25, 22, 13, 5, 1, 2], [], [], []), 0).remaining), 3)
    14.913
    """
    t = counts.t

    def remainder(f: list[Any]) -> Any:
        if not f[1]:
            return 0
        rare, u = sum(f), sum(k * f_k for k, f_k in enumerate(f))
        v = sum(k * (k - 1) * f_k for k, f_k in enumerate(f))
        c = 1 - _shrinkage(t, f[1], f[2]) * f[1] / u
        g = rare / c * Fraction(t, t - 1) * v / (u * (u - 1)) - 1 if v else 0
        return (rare + f[1] * (g if g > 1e-12 else 0)) / c - rare

    return _by_delta_method(counts, 10, remainder)


def rarefied(counts: Tallies, m: int) -> tuple[float, float]:
    """The defects that m reviewers would find, and their sample coverage (Chao & Jost 2012)."""
    t, n, s, f1 = counts.t, counts.n, counts.s or math.nan, counts.f(1)
    if m >= t:
        b = _shrinkage(t, f1, counts.f(2))
        gained = -math.expm1((m - t) * math.log1p(b - 1)) if b else 0
        return n + _chao2(t, f1, counts.f(2)) * gained, 1 - f1 / s * b * (1 - gained)
    missing = [(k, f * math.comb(t - k, m)) for k, f in enumerate(counts.frequencies, 1) if f]
    found = n - Fraction(sum(ways for _, ways in missing), math.comb(t, m))
    return float(found), 1 - Fraction(sum(k * ways for k, ways in missing), math.comb(t - 1, m)) / s
