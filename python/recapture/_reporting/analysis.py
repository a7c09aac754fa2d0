"""Everything that is said about one review, as data."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recapture._base.strict_json import json_ready
from recapture._inference.decide import Decision, decide, decide_with
from recapture._inference.estimate import estimate
from recapture._inference.forecast import Forecast
from recapture._inference.inquiry import Inquiry
from recapture._inference.result import Estimate
from recapture._inference.target import Target
from recapture._inference.tipping import Tipping, tipping
from recapture._model.counts import Counts
from recapture._model.engine import kernels
from recapture._model.kinds import FITTED
from recapture._model.methods import DEFAULT, Method
from recapture._model.prior import Prior
from recapture._model.review import Review
from recapture._model.tallying import as_counts
from recapture._planning.plan import COLUMNS, from_review
from recapture.readers import Reading

_ACCOUNT = ("layout", "ignored_rows", "ignored_columns", "notes", "rejected")
_COSTS = "reinspection_cost", "escape_cost", "extra_reviewers"
MOST_PLANNED = 10


@dataclass(frozen=True, repr=False)
class Analysis:
    """The default estimate of one review, what follows from it, and the classical estimates."""

    data: Review | Counts
    estimate: Estimate[float, int, str]
    classical: tuple[Estimate[float, int, str], ...]
    decision: Decision[float, str]
    forecast: Forecast[float, str]
    groups: dict[Hashable, Estimate[float, int, str]]
    reading: Reading | None
    targets: dict[str, Any]  # The arguments of `decide`.

    @property
    def reviewers(self) -> tuple[str, ...]:
        """Their names. Tallies have none, so their reviewers are numbered."""
        if isinstance(self.data, Review):
            return self.data.reviewers
        return tuple(f"R{j + 1}" for j in range(len(self.data.frequencies)))

    @cached_property
    def known(self) -> tuple[str, ...]:
        """The listed defects that no reviewer found."""
        if isinstance(self.data, Counts):
            return ()
        return tuple(self.data.defects[row] for row in np.flatnonzero(~self.data.matrix.any(1)))

    @property
    def prior(self) -> Prior:
        prior: Prior = self.estimate.method.prior
        return prior

    @property
    def unique_finds(self) -> list[int] | None:
        """How many defects each reviewer found that nobody else did, where the data says."""
        alone = as_counts(kernels, self.data, needs=("alone",)).alone
        return None if alone is None else alone.tolist()

    @cached_property
    def by_kind(self) -> dict[str, tuple[Estimate[Any], Decision]]:
        """Under the default prior, the estimate and decision that each named one would give."""
        if self.prior.name != "default" or self.estimate.status != "ok":
            return {}
        level, targets = self.estimate.confidence_level, self.targets
        return {
            kind: (
                estimate(self.data, prior=kind, confidence_level=level),
                decide(self.data, prior=kind, **targets),
            )
            for kind in FITTED
        }

    @cached_property
    def unsettled(self) -> dict[str, tuple[Estimate[Any], Decision]]:
        """If pairs are unsettled, the estimate and decision with all "apart" and all "merged"."""
        reviews = self.data.alternatives if isinstance(self.data, Review) else ()
        return {
            name: (
                estimate(review, self.estimate.method),
                decide(review, prior=self.prior, **self.targets),
            )
            for name, review in zip(("apart", "merged"), reviews, strict=False)
        }

    @property
    def hangs_on_pairs(self) -> bool:
        """Whether settling the unsettled pairs could give a verdict."""
        return any(decision.verdict != "undecided" for _, decision in self.unsettled.values())

    @cached_property
    def tipping(self) -> Tipping:
        """How many duplicates or false alarms among the single finds would change the verdict."""
        costs = [self.targets[name] for name in _COSTS]
        target = self._target
        return tipping(self._inquiry, lambda each: decide_with(each, target, *costs).verdict)

    @property
    def _target(self) -> Target:
        return Target.of(self.decision.effectiveness, self.decision.max_remaining)

    @property
    def _inquiry(self) -> Inquiry:
        method = Method(DEFAULT, prior=self.prior, confidence_level=self.decision.confidence_level)
        return Inquiry(kernels, self.data, method)

    @cached_property
    def next_step(self) -> dict[str, Any] | None:
        """If undecided, the first row of a plan that would more likely than not give a verdict."""
        decision, target = self.decision, self._target
        if decision.verdict != "undecided" or decision.status != "ok" or target.most_by_type:
            return None
        if self.hangs_on_pairs:
            return None
        extras = sorted({*range(1, MOST_PLANNED + 1), len(self.reviewers)})
        rows = from_review(self._inquiry, target, extras, seed=1, count=400)
        steps = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
        return next(
            (s for s in steps if s["pass_probability"] + s["reinspect_probability"] > 0.5), None
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, with None for what is not finite. docs/reference/report.md describes it."""
        reading, per_reviewer = self.reading, self.data.per_reviewer
        content = {
            "name": reading and reading.name,
            "reviewers": self.reviewers,
            "found": self.data.found,
            "frequencies": self.data.frequencies.tolist(),
            "per_reviewer": None if per_reviewer is None else per_reviewer.tolist(),
            "unique_finds": self.unique_finds,
            "known_unfound": self.known,
            "prior": {"name": self.prior.name, **self.prior.to_dict()},
            "estimates": [
                result.to_dict() | {"interval": result._one_sided}
                for result in (self.estimate, *self.classical)
            ],
            "decision": self.decision.to_dict(),
            "by_kind": [
                {"prior": kind, **result.to_dict(), "verdict": decision.verdict}
                for kind, (result, decision) in self.by_kind.items()
            ],
            "unsettled": [
                {"pairs": name, **result.to_dict(), "verdict": decision.verdict}
                for name, (result, decision) in self.unsettled.items()
            ],
            "tipping": self.tipping._asdict(),
            "next_step": self.next_step,
            "forecast": self.forecast.to_dict(),
            "diagnostics": [check.to_dict() for check in self.estimate.diagnostics],
            "groups": [{"group": str(g), **result.to_dict()} for g, result in self.groups.items()],
            "input": reading and {name: getattr(reading, name) for name in _ACCOUNT},
        }
        return dict(json_ready(content, spell_infinity=False))
