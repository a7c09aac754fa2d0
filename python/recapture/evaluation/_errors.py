"""The relative errors of many estimates, kept as distinct values with counts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture._simulation.summary import RESOLUTION

LEVELS = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
SPREAD = tuple(f"{name}_relative_error" for name in (*LEVELS, "iqr"))
TIE = 1e-9  # Errors that differ by less than this differ by rounding alone.


@dataclass(frozen=True, eq=False)
class Errors:
    """`values` rise. Every figure of an empty sample is `nan`."""

    values: Floats
    counts: Integers

    @staticmethod
    def of(errors: Floats, exact: bool = True) -> Errors:
        """Leave out the failures and, unless `exact`, round to the resolution of a summary."""
        errors.sort()  # In place, since copies take as long as the sort. Failures come last.
        finite = errors[: errors.searchsorted(math.inf)]
        if not exact:
            fraction, exponent = np.frexp(finite)
            finite = np.ldexp(np.rint(fraction / RESOLUTION) * RESOLUTION, exponent)
        changes = np.ones(len(finite) + 1, np.bool_)
        np.not_equal(finite[1:], finite[:-1], out=changes[1:-1])
        starts = np.flatnonzero(changes)
        return Errors(finite[starts[:-1]], np.diff(starts))

    @staticmethod
    def pool(parts: Sequence[Errors]) -> Errors:
        if len(parts) == 1:
            return parts[0]
        values, places = np.unique(np.concatenate([p.values for p in parts]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([p.counts for p in parts]))
        return Errors(values, counts.astype(np.int64))

    def without(self, part: Errors) -> Errors:
        """Take out one of the parts that were pooled."""
        counts = self.counts.copy()
        counts[self.values.searchsorted(part.values)] -= part.counts
        return Errors(self.values[counts > 0], counts[counts > 0])

    def scaled(self, factor: float) -> Errors:
        """The errors once each estimated total is multiplied by `factor`."""
        if math.isnan(factor):
            return Errors(self.values[:0], self.counts[:0])
        return Errors(factor * (1 + self.values) - 1, self.counts)

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    def quantiles(self, *levels: float) -> list[float]:
        """Interpolated between order statistics, as NumPy does by default."""
        if not self.size:
            return [math.nan] * len(levels)
        ranks = np.array(levels) * (self.size - 1)
        places = self.counts.cumsum().searchsorted([np.floor(ranks), np.ceil(ranks)], "right")
        low, high = self.values[places]
        return [float(value) for value in low + ranks % 1 * (high - low)]

    @cached_property
    def median(self) -> float:
        return self.quantiles(0.5)[0]

    def mean(self, of: Floats) -> float:
        """The mean of a quantity that has been worked out for each of `values`."""
        return float((of * self.counts).sum() / self.size) if self.size else math.nan

    @property
    def variance(self) -> float:
        """About the mean, divided by the count: the inspections are a whole population."""
        if self.size and self.values[-1] - self.values[0] < TIE:
            return 0.0
        with np.errstate(over="ignore"):
            return self.mean((self.values - self.mean(self.values)) ** 2)

    def count_outside(self, low: float, high: float) -> int:
        start, stop = self.values.searchsorted([low - TIE, high + TIE])
        return self.size - int(self.counts[start:stop].sum())

    def spread(self) -> dict[str, float]:
        """The columns of `SPREAD`."""
        quantiles = self.quantiles(*LEVELS.values())
        _, low, _, high, _ = quantiles
        return dict(zip(SPREAD, [*quantiles, high - low if self.size else math.nan], strict=True))

    def figures(self) -> dict[str, float]:
        """An extreme outlier lies more than three interquartile ranges outside the quartiles."""
        spread = self.spread()
        _, low, _, high, _, iqr = spread.values()
        outliers = self.count_outside(low - 3 * iqr, high + 3 * iqr)
        least, most = self.values[[0, -1]].tolist() if self.size else [math.nan] * 2
        return spread | {
            "min_relative_error": least,
            "max_relative_error": most,
            "mean_relative_error": self.mean(self.values),
            "extreme_outliers": outliers,
            "extreme_outlier_rate": ratio(outliers, self.size),
        }


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else math.nan
