"""What a review should achieve, and the chance that it did."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from recapture._base.arrays import unwrap
from recapture._base.checks import MAX_DEFECTS, number, whole_number
from recapture._base.text import plural
from recapture._inference.inquiry import Inquiry
from recapture._model.declarations import Question
from recapture._model.review import Review

Limit: TypeAlias = int | Mapping[str, int] | None
EVERY_TYPE = "all"


@dataclass(frozen=True)
class Target:
    """A share of the defects to find, and the most that may remain, in all or of some types."""

    effectiveness: float | None
    most: int | None
    most_by_type: dict[str, int]

    @staticmethod
    def of(effectiveness: float | None, max_remaining: Limit) -> Target:
        given = max_remaining if isinstance(max_remaining, Mapping) else {EVERY_TYPE: max_remaining}
        limits = {
            str(name): whole_number("max_remaining", most, 0, MAX_DEFECTS)
            for name, most in given.items()
            if most is not None
        }
        if effectiveness is not None or not limits:
            share = 0.7 if effectiveness is None else effectiveness
            effectiveness = number("effectiveness", share, 0, 1, strict=True)
        return Target(effectiveness, limits.pop(EVERY_TYPE, None), limits)

    @property
    def max_remaining(self) -> Limit:
        overall = {} if self.most is None else {EVERY_TYPE: self.most}
        return overall | self.most_by_type if self.most_by_type else self.most

    def allowed(self, found: Any) -> Any:
        """How many may remain in all. 7 of 10 is 70%, however the division rounds."""
        most = np.full(np.shape(found), np.inf if self.most is None else self.most)
        if self.effectiveness is None:
            return most
        by_share = np.floor(found / max(self.effectiveness, 1e-200) * (1 + 1e-14)) - found
        return np.minimum(most, by_share)

    def chance(self, inquiry: Inquiry) -> Any:
        """That of its least likely part. Known misses can settle it where nothing else can."""
        allowed = self.allowed(inquiry.found)
        chance = np.where(inquiry.known > allowed, 0, inquiry.ask(Question.CHANCE, allowed)[0])
        for name, most in self.most_by_type.items():
            part = _chance_for_type(inquiry, name, most)
            chance = np.where((part == 0) | (chance == 0), 0, np.minimum(chance, part))
        return unwrap(chance)

    def __str__(self) -> str:
        parts = [f"at most {n:,} of type {name!r} remain" for name, n in self.most_by_type.items()]
        if self.most is not None:
            parts.insert(0, f"at most {plural(self.most, 'defect')} remain{'s' * (self.most == 1)}")
        if self.effectiveness is not None:
            parts.insert(0, f"at least {100 * self.effectiveness:g}% of the defects were found")
        return " and that ".join(parts) + " (whichever is least likely)" * (len(parts) > 1)


def _chance_for_type(inquiry: Inquiry, name: str, most: int) -> float:
    """Missed defects are most like those found just once, which so give the type's share."""
    from scipy.stats import betabinom

    members, finders = _members(inquiry.data, name)
    room = most - int(np.sum(members & (finders == 0)))
    if room < 0 or inquiry.status != "ok":
        return 0.0 if room < 0 else np.nan
    share = (np.sum(members & (finders > 0)) + 0.5) / (inquiry.found + 1)
    singles = members[finders == 1]
    shape = singles.sum() + 2 * share, (~singles).sum() + 2 * (1 - share)
    posterior = inquiry.posterior()
    unknown = np.round((posterior.counts[:-1] + 1 + posterior.counts[1:]) / 2) - inquiry.known
    if room < 1000:
        within = betabinom.cdf(room, unknown, *shape)
    else:  # That would add up `room` terms for each count.
        from scipy.special import betainc

        within = betainc(*shape, np.minimum(room / np.maximum(unknown, 1), 1))
    return min(float(np.diff(posterior.chances) @ within), 1.0)


def _members(review: object, name: str) -> tuple[Any, Any]:
    """Which defects are of the type, and each defect's number of finders."""
    from difflib import get_close_matches

    if not isinstance(review, Review) or (review.groups is None and len(review.matrix)):
        raise ValueError(
            f"max_remaining names the type {name!r}, but the review has no groups; name their "
            "column with the group option"
        )
    types = [str(group).casefold() for group in review.groups or ()]
    if name.casefold() not in types and (
        near := get_close_matches(name.casefold(), set(types), 1, 0.75)
    ):
        raise ValueError(f"max_remaining names the type {name!r}; did you mean {near[0]!r}?")
    return np.array([each == name.casefold() for each in types], np.bool_), review.matrix.sum(
        axis=1
    )
