"""Logarithm, log-gamma and digamma, for floats and for decimals.

The papers' formulas subtract nearly equal terms. Rather than rearrange them, as the kernels do,
the reference evaluates them as written, with more digits where floats would not be enough.
"""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext
from typing import Any

from scipy.special import psi, zeta

# B_2, B_4, ..., B_14
_BERNOULLI = (1, 6), (-1, 30), (1, 42), (-1, 30), (5, 66), (-691, 2730), (7, 6)
_ASYMPTOTIC = 40  # From here on, the series below are good to 1e-25.


def digits(count: int = 45) -> AbstractContextManager[Context]:
    return localcontext(Context(prec=count))


def ln(x: Any) -> Any:
    return x.ln() if isinstance(x, Decimal) else math.log(x)


def log_gamma(x: Any) -> Any:
    if not isinstance(x, Decimal):
        return math.lgamma(x)
    shift = max(0, _ASYMPTOTIC - int(x))
    z = x + shift
    series = sum(
        a / (b * 2 * i * (2 * i - 1) * z ** (2 * i - 1)) for i, (a, b) in enumerate(_BERNOULLI, 1)
    )
    stirling = (z - Decimal("0.5")) * z.ln() - z + Decimal(math.log(math.tau) / 2) + series
    return stirling - Decimal(math.prod(x + i for i in range(shift))).ln()


def digamma(x: Any) -> Any:
    if not isinstance(x, Decimal):
        return float(psi(x))
    shift = max(0, _ASYMPTOTIC - int(x))
    z = x + shift
    series = sum(a / (b * 2 * i * z ** (2 * i)) for i, (a, b) in enumerate(_BERNOULLI, 1))
    return z.ln() - 1 / (2 * z) - series - sum(1 / (x + i) for i in range(shift))


def arrangements(n: int, x: float) -> tuple[float, float]:
    """ln((n + x)! / x!) and its derivative by x, in floats that do not cancel."""
    z = x + 1
    growth = math.log1p(n / z)
    (e_all, d_all), (e, d) = _stirling_error(z + n), _stirling_error(z)
    value = (z - 0.5) * growth + n * math.log(z + n) - n + e_all - e
    return value, growth + n / z / (2 * (z + n)) + d_all - d


def _stirling_error(z: float) -> tuple[float, float]:
    if z < _ASYMPTOTIC:
        stirling = (z - 0.5) * math.log(z) - z + math.log(math.tau) / 2
        return math.lgamma(z) - stirling, float(psi(z)) - math.log(z) + 0.5 / z
    v = 1 / z
    return v / 12 - v**3 / 360 + v**5 / 1260, -(v**2) / 12 + v**4 / 120 - v**6 / 252


def digamma_excess(x: float) -> tuple[float, float]:
    """exp(digamma(x + 1)) - (x + 1/2), and its derivative."""
    if x < _ASYMPTOTIC:
        g = math.exp(psi(x + 1))
        return g - x - 0.5, g * float(zeta(2, x + 1)) - 1
    v = 1 / (x + 0.5)
    value = v / 24 - 37 * v**3 / 5760 + 10313 * v**5 / 2903040
    return value, -(v**2) / 24 + 37 * v**4 / 1920 - 10313 * v**6 / 580608
