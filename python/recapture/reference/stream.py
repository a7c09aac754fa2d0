"""One replicate's random stream, as docs/reference/random-stream.md specifies it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from recapture.reference.precise import digits, ln, log_gamma

WORD = 2**64 - 1


def split_mix(x: int) -> int:
    x &= WORD
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB & WORD
    return x ^ x >> 31


def _words(state: list[int]) -> Iterator[int]:
    """From NumPy's SFC64, so the kernels' own is checked against an independent one."""
    generator = np.random.SFC64(0)
    generator.state = generator.state | {"state": {"state": np.array(state, np.uint64)}}
    while True:
        yield from generator.random_raw(256).tolist()


class Stream:
    def __init__(self, key: tuple[int, ...], replicate: int) -> None:
        offset = (replicate + 1) * 0x9E3779B97F4A7C15
        self.word = _words([*(split_mix(part + offset) for part in key), 1]).__next__

    def uniform(self) -> float:
        return ((self.word() >> 12) + 0.5) / 2**52

    def normal(self) -> float:
        radius = math.sqrt(-2 * math.log(self.uniform()))
        return radius * math.sin(math.pi * (self.uniform() - 0.5))

    def bernoulli(self, p: float, trials: int) -> int:
        """The successes among the trials whose bits are set."""
        if p in (0, 1):
            return trials if p else 0
        head, tail = divmod(int(p * 2**72), 2**64)
        hits, undecided = 0, trials
        for digit in f"{head:08b}":
            word = self.word()
            if digit == "1":
                hits |= undecided & ~word
            undecided &= word
        while undecided:
            lowest = undecided & -undecided
            if self.word() < tail:
                hits |= lowest
            undecided ^= lowest
        return hits

    def poisson(self, mean: float) -> int:
        return self.binomial(2**100, mean / 2**100)

    def binomial(self, n: int, p: float) -> int:
        if p > 0.5:
            return n - self.binomial(n, 1 - p)
        if n * p == 0:
            return 0
        return self._search(n, p) if n * p < 10 else self._reject(n, p)

    def _search(self, n: int, p: float) -> int:
        u, mass, k = self.uniform(), math.exp(n * math.log1p(-p)), 0
        while u > mass and k < min(n, 100):
            u, k = u - mass, k + 1
            mass *= (n - k + 1) / k * p / (1 - p)
        return k

    def _reject(self, n: int, p: float) -> int:
        """Hormann's BTRS."""
        spread, mode = math.sqrt(n * p * (1 - p)), math.floor((n + 1) * p)
        b = 1.15 + 2.53 * spread
        a = -0.0873 + 0.0248 * b + 0.01 * p
        while True:
            u, v = self.uniform() - 0.5, self.uniform()
            edge = 0.5 - abs(u)
            k = math.floor((2 * a / edge + b) * u + (n * p + 0.5))
            if not 0 <= k <= n:
                continue
            if edge >= 0.07 and v <= 0.92 - 4.2 / b:
                return k
            height = v * (2.83 + 5.1 / b) * spread / (a / edge**2 + b)
            if math.log(height) <= _log_mass_ratio(n, p, k, mode):
                return k


def _log_mass_ratio(n: int, p: float, k: int, m: int) -> float:
    """ln(P(k) / P(m)) under the binomial distribution."""
    with digits(60):
        ways = [log_gamma(Decimal(i + 1)) + log_gamma(Decimal(n - i + 1)) for i in (m, k)]
        return float(ways[0] - ways[1] + (k - m) * ln(Decimal(p) / (1 - Decimal(p))))
