"""The tests between methods at one panel size, and the choice that follows from them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from recapture._base.checks import number, suggestion
from recapture.evaluation._costs import Costs
from recapture.evaluation._errors import TIE
from recapture.evaluation._paired import TESTS, leans_positive, paired_test
from recapture.evaluation._rows import Row, Samples, Setting

HYPOTHESES = ("M0", "Mh", "Mth"), ("M0", "Mt", "Mth")
_SIMILAR_RISK = 0.02


@dataclass(frozen=True)
class Rules:
    tolerance: float
    alpha: float
    test: str
    costs: Costs
    coverage: float

    def __post_init__(self) -> None:
        number("tolerance", self.tolerance, 0, math.inf)
        number("coverage", self.coverage, 0, 1)
        number("alpha", self.alpha, 0, 1, strict=True)
        if self.test not in TESTS:
            raise ValueError(f"test is {self.test!r}; {suggestion(str(self.test), TESTS)}")

    def usable(self, bias: float) -> bool:
        return abs(bias) <= self.tolerance + TIE

    @property
    def limit(self) -> str:
        return f"{100 * self.tolerance:g}%"


class MethodComparison:
    """The comparisons at one panel size. A method's loss on a document is its weighted bias."""

    def __init__(
        self, rows: list[Row], samples: Samples, models: Mapping[str, Any], rules: Rules
    ) -> None:
        self.rows = {row["method"]: row for row in rows}
        self.reviewers, self.documents = rows[0]["reviewers"], rows[0]["documents"]
        self.rules = rules
        self.tests: list[Row] = []
        self.biases = {
            name: [
                errors.median for errors in samples[Setting(name, self.reviewers, None)].values()
            ]
            for name, row in self.rows.items()
            if row["failure_rate"] < 1
        }
        self.losses = {name: rules.costs(biases) for name, biases in self.biases.items()}
        self._test_models(models)
        usable = [m for m in self.losses if rules.usable(self.rows[m]["median_relative_error"])]
        self._test_others(usable, models)
        self.winner = self._choose(usable)
        sound = [name for name in self.losses if self.held(name) >= rules.coverage]
        self.recommended = self.winner
        if self.winner is None or self.held(self.winner) < rules.coverage:
            self.recommended = min(sound, key=self._loss, default=None)

    def held(self, method: Any) -> float:
        """The share of inspections with a finite bound that covered, or nan if it gives none."""
        return float(self.rows[method]["coverage"] * (1 - self.rows[method]["failure_rate"]))

    def _test_models(self, models: Mapping[str, Any]) -> None:
        kept = {
            model: self._keep_best([m for m in self.losses if models[m] == model], model)
            for model in ("M0", "Mt", "Mh", "Mth")
        }
        for hypothesis in HYPOTHESES:
            pairs = [p for a, b in pairwise(hypothesis) for p in product(kept[a], kept[b])]
            for pair in pairs:  # The Dunn-Bonferroni correction.
                self._compare(" < ".join(hypothesis), *pair, self.rules.alpha / len(pairs), True)

    def _test_others(self, usable: list[str], models: Mapping[str, Any]) -> None:
        """The paper's tests leave out the methods that fit none of its models."""
        leader = min(usable, key=self._loss, default="")
        for name in usable:
            if name != leader and None in (models[name], models[leader]):
                self._compare("other methods", name, leader, self.rules.alpha)

    def _loss(self, method: str) -> float:
        return float(np.nanmean(self.losses[method]))

    def _keep_best(self, methods: list[str], model: str) -> list[str]:
        """A model's least biased estimator, and those that are not significantly worse."""
        best = min(methods, key=self._loss, default="")
        question, alpha = f"estimators of {model}", self.rules.alpha
        return [m for m in methods if m == best or self._compare(question, m, best, alpha) != best]

    def _compare(
        self, question: str, first: str, second: str, alpha: float, one_tailed: bool = False
    ) -> str | None:
        """Record a test, and return the better method if the difference is significant."""
        both = np.array([self.losses[first], self.losses[second]])
        both = both[:, np.isfinite(both).all(axis=0)]
        gains = both[0] - both[1]
        outcome = paired_test(gains, self.rules.test, alpha, one_tailed)
        better = None
        if outcome.p_value <= alpha:
            better = second if one_tailed or leans_positive(gains, outcome.test) else first
        losses = both.mean(axis=1).tolist() if both.size else [math.nan] * 2
        self.tests.append(
            {"reviewers": self.reviewers, "question": question, "first": first, "second": second}
            | {"first_loss": losses[0], "second_loss": losses[1], "documents": len(gains)}
            | {"tails": 2 - one_tailed, **outcome._asdict(), "alpha": alpha, "better": better}
        )
        return better

    def _choose(self, usable: list[str]) -> str | None:
        """Of those that no usable method beat: the safest, and of those the least biased."""
        beaten = {loser(test) for test in self.tests if test["better"] in usable}
        risks = {
            name: self.rows[name]["failure_rate"] + self.rows[name]["extreme_outlier_rate"]
            for name in [name for name in usable if name not in beaten] or usable
        }
        safest = [m for m, risk in risks.items() if risk <= min(risks.values()) + _SIMILAR_RISK]
        return min(safest, key=self._loss, default=None)


def loser(test: Row) -> Any:
    return test["first"] if test["better"] == test["second"] else test["second"]
