"""Everything that is said about one review, as data."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recapture._base.strict_json import json_ready
from recapture._inference.decide import Decision
from recapture._inference.forecast import Forecast
from recapture._inference.result import Estimate
from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers import Reading

_ACCOUNT = ("layout", "ignored_rows", "ignored_columns", "notes")


@dataclass(frozen=True, repr=False)
class Analysis:
    """The default estimate of one review, what follows from it, and the classical estimates."""

    data: Review | Counts
    estimate: Estimate[Any]
    classical: tuple[Estimate[Any], ...]
    decision: Decision
    forecast: Forecast
    groups: dict[Hashable, Estimate[Any]]
    reading: Reading | None = None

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
    def _known_to_fall_short(self) -> bool:
        return proves_a_miss(self.data, self.decision.effectiveness)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, with None for what is not finite. docs/report.md describes it."""
        reading, per_reviewer = self.reading, self.data.per_reviewer
        content = {
            "name": reading and reading.name,
            "reviewers": self.reviewers,
            "found": self.data.found,
            "frequencies": self.data.frequencies.tolist(),
            "per_reviewer": None if per_reviewer is None else per_reviewer.tolist(),
            "known_unfound": self.known,
            "estimates": [result.to_dict() for result in (self.estimate, *self.classical)],
            "decision": self.decision.to_dict(),
            "forecast": self.forecast.to_dict(),
            "diagnostics": [check.to_dict() for check in self.estimate.diagnostics],
            "groups": [{"group": str(g), **result.to_dict()} for g, result in self.groups.items()],
            "input": reading and {name: getattr(reading, name) for name in _ACCOUNT},
        }
        return dict(json_ready(content, spell_infinity=False))


def proves_a_miss(review: Review | Counts, effectiveness: float) -> bool:
    """Listed defects that no reviewer found can prove that the target was missed."""
    listed = len(review.matrix) if isinstance(review, Review) else 0
    return bool(review.found < effectiveness * listed * (1 - 1e-12))
