"""The posterior distribution of the remainder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.arrays import Floats, unwrap
from recapture._base.checks import numeric_array, require


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """How likely each number of remaining defects is. Its methods take a number or an array.

    `chances[i]` is the probability that at most `counts[i]` remain. The counts start just below the
    known misses, take 128 steps of 1 and then steps of up to 3%, with straight lines between.

    >>> from recapture import Counts, estimate
    >>> posterior = estimate(Counts([25, 22, 13, 5, 1, 2])).posterior
    >>> bool(posterior.cdf(posterior.quantile(0.95)) >= 0.95)
    True
    """

    counts: Floats
    chances: Floats

    def cdf(self, remaining: ArrayLike) -> Any:
        """The probability that at most this many defects remain."""
        return unwrap(np.interp(np.floor(_numbers(remaining)), self.counts, self.chances))

    def pmf(self, remaining: ArrayLike) -> Any:
        """The probability that exactly this many defects remain."""
        values = _numbers(remaining)
        masses = np.r_[0, np.diff(self.chances) / np.diff(self.counts), 0]
        return unwrap(masses[np.searchsorted(self.counts, values)] * (values == np.floor(values)))

    def quantile(self, q: ArrayLike) -> Any:
        """The smallest remainder whose `cdf` is at least `q`."""
        levels = numeric_array("q", q).astype(np.float64)
        require((levels >= 0) & (levels <= 1), "q", levels, "give probabilities from 0 to 1")
        levels = np.maximum(levels, np.finfo(np.float64).tiny)
        cell = np.searchsorted(self.chances, levels) - 1
        part = (levels - self.chances[cell]) / np.diff(self.chances)[cell]
        steps = np.ceil(part * np.diff(self.counts)[cell] - 1e-6)  # Forgives rounding in cdf().
        return unwrap(self.counts[cell] + np.maximum(steps, 1))

    def to_dict(self) -> dict[str, list[float]]:
        """The table, as lists."""
        return {"counts": self.counts.tolist(), "chances": self.chances.tolist()}

    def __repr__(self) -> str:
        low, median, high = self.quantile([0.05, 0.5, 0.95])
        return f"<Posterior: {median:.0f} remaining, 90% interval {low:.0f} to {high:.0f}>"


def _numbers(remaining: ArrayLike) -> Floats:
    values = numeric_array("remaining", remaining).astype(np.float64)
    require(~np.isnan(values), "remaining", values, "give numbers of defects")
    return values
