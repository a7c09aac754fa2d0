"""What Python and the kernels both need to name, declared once.

The build turns this file into a C++ header (cpp/declare.py), so it imports only the standard
library. The named tuples are the plain data that an engine takes.
"""

from __future__ import annotations

from enum import IntEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from recapture._base.arrays import Floats, Integers

BOUNDS = "wald", "log-normal", "likelihood-ratio", "posterior"
_BY_LIKELIHOOD = "likelihood-ratio", "wald", "log-normal"
_BY_LOG_NORMAL = "log-normal", "wald"
SELECTED_ORDER, INTERPOLATED_ORDER = 0, -1


class Traits(NamedTuple):
    """What an estimator offers, with each default first, and what it takes."""

    bounds: tuple[str, ...]
    needs: tuple[str, ...] = ()  # The fields of `Counts` that it reads, beyond the frequencies.
    required: tuple[str, ...] = ()  # Those without which it has no estimate.
    orders: tuple[str | int, ...] = ()
    variants: tuple[int, ...] = ()
    has_prior: bool = False
    has_terms: bool = False  # Those of a log-linear model, on which its needs and cost depend.
    cost: int = 2  # Of one review, in rough nanoseconds.
    revision: int = 1  # It rises when the answers change, so that checkpoints are never blended.


_FINDS, _ALONE = ("per_reviewer",), ("alone",)
ESTIMATORS = {
    "m0-mle": Traits(_BY_LIKELIHOOD),
    "mt-mle": Traits(_BY_LIKELIHOOD, _FINDS, _FINDS),
    "mh-jackknife": Traits(
        ("wald", "log-normal"), orders=("selected", "interpolated", 1, 2, 3, 4, 5)
    ),
    "mt-chao": Traits(_BY_LOG_NORMAL, _ALONE, _ALONE),
    "mh-chao": Traits(_BY_LOG_NORMAL),
    "mh-chao2": Traits(_BY_LOG_NORMAL),
    "mh-chao2-corrected": Traits(_BY_LOG_NORMAL),
    "mth-chao": Traits(_BY_LOG_NORMAL, (*_FINDS, "overlap"), _FINDS, variants=(3, 1, 2)),
    "lincoln-petersen": Traits(_BY_LOG_NORMAL, _FINDS, _FINDS),
    "chapman": Traits(_BY_LOG_NORMAL, _FINDS, _FINDS),
    "dpm": Traits(_BY_LOG_NORMAL),
    "mh-ichao": Traits(_BY_LOG_NORMAL),
    "mh-ice": Traits(_BY_LOG_NORMAL),
    "mh-mixture": Traits(_BY_LOG_NORMAL, cost=5_000),
    "loglinear": Traits(_BY_LIKELIHOOD, _FINDS, _FINDS, has_terms=True),
    "bayes": Traits(("posterior",), ("distinct",), has_prior=True, cost=5_000, revision=2),
}

# Of several groups' statuses, the later is reported. Stored summaries count them in this order.
STATUSES = (
    "ok",
    "below-found",
    "zero-variance",
    "needs-matrix",
    "flat-profile",
    "none-found-twice",
    "no-overlap",
    "needs-per-reviewer",
    "nothing-found",
    "too-few-reviewers",
    "too-many-reviewers",
    "failed",
    "no-estimate",
)
# A summary's keys: its counters, and then each measure's bins. See docs/reference/stored-data.md.
COUNTERS = (*STATUSES[:12], "covered", "decided-rightly", "target-met", *STATUSES[12:])
BIN_BITS = 18


class Measure(IntEnum):
    ERRORS = 1
    RELATIVE_ERRORS = 2
    WIDTHS = 3
    INTERVAL_WIDTHS = 4
    # From a baseline's.
    ERROR_DIFFERENCES = 5
    ABSOLUTE_DIFFERENCES = 6
    SQUARED_DIFFERENCES = 7
    WIDTH_DIFFERENCES = 8


MEASURE_COUNT = len(Measure)
FIRST_RATE_KEY = 64
COUNTER_KEYS = 128
VERDICT_LEVEL = 0.8  # The chance that `decide` asks for by default.


class Rate(IntEnum):
    """The means of scores of -1, 0 or 1, named as their columns. Each has a key for each score."""

    LOWER_COVERAGE = 0
    INTERVAL_COVERAGE = 1
    PASS_RATE = 2
    RIGHT_PASS_RATE = 3
    WRONG_PASS_RATE = 4
    REINSPECT_RATE = 5
    RIGHT_REINSPECT_RATE = 6
    WRONG_REINSPECT_RATE = 7
    UNDECIDED_RATE = 8
    FAILURE_RATE_DIFFERENCE = 9
    COVERAGE_DIFFERENCE = 10
    LOWER_COVERAGE_DIFFERENCE = 11
    INTERVAL_COVERAGE_DIFFERENCE = 12
    DECISION_ACCURACY_DIFFERENCE = 13


class Heterogeneity(IntEnum):
    NONE = 0
    DARROCH = 1
    POISSON = 2
    GAMMA = 3


MOST_LINKED = 16  # Reviewers in a model's interactions, whose 2^m patterns are all listed.
MOST_MODELLED = 256  # Reviewers under a model with interactions or heterogeneity.
MOST_FOR_POISSON = 24  # Beyond it, rounding in the one cell of 2^t would decide that term's fit.


class Difficulty(IntEnum):
    """The numbers are part of a scenario's fingerprint."""

    EQUAL = 0
    BETA = 1
    LOGIT_NORMAL = 2


class Question(IntEnum):
    """What the method "bayes" can be asked: each with its argument, and then its answer."""

    REMAINING = auto()  # As `CHANCE`: the remainder's median, standard error and bounds, and that.
    GAIN = auto()  # More reviewers: the mean and bounds of the new defects that they find.
    CHANCE = auto()  # A whole number: the probability that no more defects than that remain.
    REVIEWERS = auto()  # A share of the total: how many more reviewers would reach it.
    PRIOR_WEIGHT = auto()  # None: how far the fit follows the prior; the chance of a filter.
    # The share of misses that surface: the slope and the downward curvature of the review's
    # log-likelihood in the prior's centres of detection, difficulty and the blind share.
    LESSON = auto()


ANSWER_SIZE = 6
MOST_KINDS = 8
SMALL_REVIEW = 10  # With fewer defects found, overlap says little.
MOST_DIFFICULTY_SD = 4.0
DIFFICULTY_REACH = 4.5  # In SDs.
UNUSUAL_SIZE_CHANCE = 0.1
MOST_EXTRA_REVIEWERS = 1e12


class Kind(NamedTuple):
    """One kind of reviewer, with its chance. `Prior` defines the other fields."""

    weight: float
    detection: float
    detection_sd: float
    difficulty_sd: float
    difficulty_sd_spread: float
    blind_share: float
    blind_share_spread: float


class Belief(NamedTuple):
    """A prior, as a mixture of kinds. `defects` is 0 where there is no usual size."""

    kinds: tuple[Kind, ...]
    reviewer_sd: float
    misfit: float
    defects: float
    defects_spread: float


class Spec(NamedTuple):
    """A method, as numbers."""

    estimator: int  # Its place in ESTIMATORS.
    bound: int  # Its place in BOUNDS.
    option: int  # The variant, the jackknife's order, or a `Heterogeneity`.
    grouped: bool
    z: float  # The normal quantile at the confidence level.
    radius: float  # The square root of the chi-square(1) quantile at that level.
    level: float
    prior: Belief | None
    every_column_below: int  # With fewer defects found, empty and copied columns count too.
    equal_reviewers: bool = False
    interactions: tuple[tuple[int, int], ...] = ()


class CountArrays(NamedTuple):
    """The fields of `Counts`, each of shape (reviews, groups, ...)."""

    frequencies: Integers
    per_reviewer: Integers | None
    alone: Integers | None
    overlap: Floats | None
    distinct: Integers | None
    pairs: Integers | None


# An item's key is its reviewers times this, plus a class of its rows. In the order of the keys,
# reviews of a like size share a vector, and take the same branches.
SIZE_CLASSES = 64


class Listed(NamedTuple):
    """The reviews at some places of a list, which all have as many reviewers."""

    matrices: tuple[Any, ...]  # Of every item.
    places: Integers
    reviewers: int
    rows: NDArray[np.int32]  # Of every item, but 0 for a bare array, whose zeros may be padding.


class Evidence(NamedTuple):
    """What a method that reads `distinct` makes its fit from."""

    panels: Integers  # (reviews, groups, rounds): how many reviewers count in each round.
    frequencies: Integers  # (reviews, groups, columns): each round's in turn, then zeros.
    squares: Floats  # (reviews,): the first round's finds by reviewer, squared and summed, or 0.
    known: Integers  # (reviews,): the defects that are known to have been missed.
    reviewers: Integers  # (reviews,): the most who looked at any defect.


class DefectType(NamedTuple):
    size: int
    probabilities: Floats  # One for each reviewer, or a row of them for each defect.
    direct: bool  # Draw the tallies without the trials.
    false_alarms: float


class Simulation(NamedTuple):
    """A scenario with the key of its random stream."""

    key: tuple[int, ...]
    reviewers: int
    types: tuple[DefectType, ...]
    difficulty: Difficulty
    shape: tuple[float, float]
    random_count: bool
    dependence: float
    undetectable: float


class Panels(NamedTuple):
    """Virtual inspections of a document: review i is panel i % panels on subset i // panels.

    Defect i is bit i % 64 of word i // 64. A `cut` other than 0 splits each group in two: the
    defects that at most so many of the panel found, and the rest.
    """

    columns: NDArray[np.uint64]  # (all reviewers, words)
    subsets: NDArray[np.uint64]  # (subsets, words)
    members: Integers | None  # (panels, reviewers), or None for all, as itertools orders them.
    panels: int
    reviewers: int
    total: int  # The defects in each subset. Those that nobody found need no bit.
    groups: NDArray[np.uint64]  # (groups, words)
    cut: int = 0


class Part(NamedTuple):
    """Some reviews whose truth is known. `relative` bins their relative errors too."""

    source: Simulation | Panels
    span: range
    relative: bool
