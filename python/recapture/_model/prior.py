"""What the method "bayes" assumes before it sees a review."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from recapture._base.checks import number

_LIMITS = {
    "detection": (0.001, 0.999),
    "detection_sd": (0.01, 3.0),
    "reviewer_sd": (0.01, 1.5),
    "difficulty_sd": (0.01, 3.9),
    "difficulty_sd_spread": (0.01, 2.0),
    "misfit": (0.1, 1.0),
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Prior:
    """The prior of the method "bayes". Standard deviations are on the logit scale.

    - `detection`: the chance that a typical reviewer finds a defect of average difficulty.
    - `detection_sd`: how unsure that chance is.
    - `reviewer_sd`: how much reviewers differ in skill.
    - `difficulty_sd`: how much defects differ in difficulty, at the median. It is never above 4.
    - `difficulty_sd_spread`: how unsure that is; the standard deviation of logit(its value / 4).
    - `misfit`: the relative error in the remainder that no amount of data removes.

    >>> Prior(detection=0.1).detection
    0.1
    """

    detection: float = 0.35
    detection_sd: float = 0.9
    reviewer_sd: float = 0.8
    difficulty_sd: float = 1.5
    difficulty_sd_spread: float = 1.0
    misfit: float = 0.3

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            object.__setattr__(self, name, number(name, getattr(self, name), *limits))

    def to_dict(self) -> dict[str, float]:
        """The constants by name, in the order above."""
        return asdict(self)
