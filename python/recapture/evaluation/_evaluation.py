"""What `evaluate` returns, and the analyses that start from it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from recapture._base.checks import number
from recapture.evaluation._calibration import calibrate
from recapture.evaluation._comparison import Rules
from recapture.evaluation._costs import Costs, compare_costs
from recapture.evaluation._rows import DocumentTable, Row, Samples
from recapture.evaluation._selection import Selection, select

_SHOWN = (
    "inspections",
    "median_relative_error",
    "iqr_relative_error",
    "extreme_outlier_rate",
    "failure_rate",
    "coverage",
    "decision_accuracy",
    "always_pass_accuracy",
)


class Evaluation(DocumentTable):
    """How each method did over all documents. `by_document` has the same rows for each one.

    `notes` name the reviews that were left out or sampled.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        by_document: Sequence[Row],
        samples: Samples,
        notes: Sequence[str],
        seed: int,
        study: Mapping[str, Any],
    ) -> None:
        super().__init__(rows, by_document, _SHOWN, notes, seed, study)
        self._samples = samples

    def select(
        self,
        *,
        tolerance: float = 0.2,
        alpha: float = 0.1,
        test: str = "auto",
        over: float = 1.0,
        under: float = 1.0,
        coverage: float = 0.9,
    ) -> Selection:
        """Choose a method for each panel size, as in section 3.4 of Briand et al.

        Where the bound of their choice fails, it is the least biased method whose bound holds.

        - `coverage`: the share of inspections on which a bound must hold.
        - `tolerance`: the largest usable median relative error, either way.
        - `alpha`: the significance level, which each ordered hypothesis shares among its tests.
        - `test`: "t", "wilcoxon", or "auto" for the paper's rule.
        - `over` and `under`: the costs that weight each document's bias, by its sign.
        """
        rules = Rules(tolerance, alpha, test, Costs(over, under), coverage)
        return select(self, self._samples, rules)

    def calibrate(self, *, tolerance: float = 0.2) -> DocumentTable:
        """Scale each document's estimates by the bias of the others, as in section 4.4."""
        return calibrate(self, self._samples, number("tolerance", tolerance, 0, math.inf))

    def costs(
        self, *, over: float = 1.0, under: float = 1.0, failure: float | None = None
    ) -> DocumentTable:
        """Rank the methods by the mean cost of an inspection's estimate.

        `over` and `under` are the costs of a relative error of +1 and of -1. `failure` is the
        cost of having no estimate: by default `under`, as for an estimate of no defects at all.
        """
        costs = Costs(over, under)
        failure = under if failure is None else number("failure", failure, 0, math.inf)
        return compare_costs(self, self._samples, costs, failure)
