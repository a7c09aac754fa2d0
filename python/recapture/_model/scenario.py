"""What to simulate."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.arrays import Floats
from recapture._base.checks import (
    MAX_DEFECTS,
    MAX_REVIEWERS,
    check_reviewers,
    flag,
    number,
    numeric_array,
    require,
    whole_number,
)
from recapture._model.declarations import DefectType, Difficulty, Simulation


@dataclass(frozen=True)
class Beta:
    """Each defect has an ease h ~ Beta(a, b), and reviewer j finds it with probability h p_j."""

    a: float
    b: float

    def __post_init__(self) -> None:
        for name in "ab":
            vars(self)[name] = number(name, getattr(self, name), 0, 1e12, strict=True)


@dataclass(frozen=True)
class LogitNormal:
    """Each defect has a shift d ~ normal(0, sd), which is added to every logit(p_j)."""

    sd: float

    def __post_init__(self) -> None:
        vars(self)["sd"] = number("sd", self.sd, 0, 50)


class Extras(TypedDict, total=False):
    """The keyword options of `Scenario` that combine with any model."""

    random_count: bool
    dependence: float
    undetectable: float
    false_alarms: float
    every_trial: bool
    name: str
    parameters: Mapping[str, Any] | None


@dataclass(frozen=True, eq=False)
class Scenario:
    """A kind of review: how many defects of each type, and how likely each reviewer finds one.

    `defects` and `probabilities` have an entry for each type; with one type, the outer tuples may
    be left out. A type's probabilities are one for each reviewer, or a row of them for each defect.

    - `difficulty`: a `Beta` or `LogitNormal`, by which defects differ within a type.
    - `random_count`: each type's size is Poisson, with `defects` as its mean.
    - `dependence`: the chance that a reviewer's outcome on a defect copies the previous reviewer's.
    - `undetectable`: the chance that a defect is one that nobody can find.
    - `false_alarms`: the Poisson mean of each reviewer's reports that are no defect. Nobody else
      makes the same one, and estimators cannot tell them from defects.
    - `every_trial`: draw each trial even for a large type, whose tallies are otherwise drawn
      directly. Whole matrices need this.
    - `name` labels the scenario in results, and `parameters` adds columns to them.

    >>> Scenario(defects=(75, 25), probabilities=([0.4] * 5, [0.9] * 5)).label
    '75 at 0.4 + 25 at 0.9, 5 reviewers'
    """

    defects: Any
    probabilities: Any
    _: KW_ONLY
    difficulty: Beta | LogitNormal | None = None
    random_count: bool = False
    dependence: float = 0.0
    undetectable: float = 0.0
    false_alarms: float = 0.0
    every_trial: bool = False
    name: str = ""
    parameters: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        defects, probabilities = _types(self.defects, self.probabilities)
        if not isinstance(self.difficulty, Beta | LogitNormal | None):
            raise TypeError(f"difficulty is {self.difficulty!r}; give a Beta or a LogitNormal")
        vars(self).update(
            defects=defects,
            probabilities=probabilities,
            random_count=flag("random_count", self.random_count),
            dependence=number("dependence", self.dependence, 0, 1),
            undetectable=number("undetectable", self.undetectable, 0, 1),
            false_alarms=number("false_alarms", self.false_alarms, 0, 1e6),
            every_trial=flag("every_trial", self.every_trial),
            parameters=dict(self.parameters or {}),
        )
        if any(p.ndim == 2 for p in probabilities) and (self.difficulty or self.random_count):
            raise ValueError(
                "probabilities has a row for each defect, which fixes their number and difficulty; "
                "leave out difficulty and random_count"
            )
        # Now rather than in the sweep's loop, where they would cost as much as a short run.
        _ = self._fingerprint, self.label

    @classmethod
    def m0(cls, defects: int, reviewers: int, probability: float, **extras: Unpack[Extras]) -> Self:
        """Equal reviewers and equal defects."""
        return cls(defects, equal_reviewers(reviewers, probability), **extras)

    @classmethod
    def mt(cls, defects: int, probabilities: ArrayLike, **extras: Unpack[Extras]) -> Self:
        """Reviewers differ, and defects are equal."""
        return cls(defects, probabilities, **extras)

    @classmethod
    def mh(
        cls,
        defects: int,
        reviewers: int,
        difficulty: Beta | LogitNormal,
        probability: float | None = None,
        **extras: Unpack[Extras],
    ) -> Self:
        """Defects differ, and reviewers are equal. `probability` is 1 for `Beta`, or else 0.5."""
        if probability is None:
            probability = 1 if isinstance(difficulty, Beta) else 0.5
        return cls(
            defects, equal_reviewers(reviewers, probability), difficulty=difficulty, **extras
        )

    @classmethod
    def mth(
        cls,
        defects: int,
        probabilities: ArrayLike,
        difficulty: Beta | LogitNormal,
        **extras: Unpack[Extras],
    ) -> Self:
        """Both differ: as a product with `Beta`, and on the logit scale with `LogitNormal`."""
        return cls(defects, probabilities, difficulty=difficulty, **extras)

    @classmethod
    def from_matrix(cls, probabilities: ArrayLike, **extras: Unpack[Extras]) -> Self:
        """Any probability for each defect (row) and reviewer (column)."""
        matrix = numeric_array("probabilities", probabilities)
        if matrix.ndim != 2:
            raise ValueError(f"probabilities has shape {matrix.shape}; give defects by reviewers")
        return cls((len(matrix),), (matrix,), **extras)

    @property
    def reviewers(self) -> int:
        return int(self.probabilities[0].shape[-1])

    @cached_property
    def label(self) -> str:
        """The name, or else a description."""
        if self.name:
            return str(self.name)
        types = " + ".join(map(_describe, self.defects, self.probabilities))
        shown = "difficulty", "random_count", "dependence", "undetectable", "false_alarms"
        extras = [f"{name}={value}" for name in shown if (value := getattr(self, name))]
        return ", ".join([types, f"{self.reviewers} reviewers", *extras])

    def to_dict(self) -> dict[str, Any]:
        """The arguments that make this scenario, as plain data."""
        arguments = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return arguments | {
            "defects": list(self.defects),
            "probabilities": [p.tolist() for p in self.probabilities],
            "difficulty": self.difficulty and dict(vars(self.difficulty)),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self._fingerprint)

    @cached_property
    def _model(self) -> Simulation:
        kind, shape = Difficulty.EQUAL, (0.0, 0.0)
        if isinstance(self.difficulty, Beta):
            kind, shape = Difficulty.BETA, (self.difficulty.a, self.difficulty.b)
        elif self.difficulty:
            kind, shape = Difficulty.LOGIT_NORMAL, (self.difficulty.sd, 0.0)
        independent = not (self.every_trial or self.difficulty or self.dependence)
        large, total = max(4096, 256 * self.reviewers), sum(self.defects)
        types = tuple(
            DefectType(
                size,
                p,
                direct=independent and p.ndim == 1 and size > large,
                false_alarms=self.false_alarms * (size / total if total else 1 / len(self.defects)),
            )
            for size, p in zip(self.defects, self.probabilities, strict=True)
        )
        rest = self.random_count, self.dependence, self.undetectable
        return Simulation((), self.reviewers, types, kind, shape, *rest)

    @cached_property
    def _fingerprint(self) -> bytes:
        """A digest of all that decides the draws. docs/reference/random-stream.md specifies it."""
        _, reviewers, types, kind, shape, *rest = self._model
        digest = blake2b(struct.pack("<7d", reviewers, kind, *shape, *rest), digest_size=32)
        for size, p, direct, false_alarms in types:
            digest.update(struct.pack("<4d", size, p.ndim, direct, false_alarms))
            digest.update(p.astype("<f8").tobytes())
        return digest.digest()

    def _simulation(self, seed: int) -> Simulation:
        """The key depends on the scenario's content, not on its place in a study."""
        digest = blake2b(self._fingerprint + b"%d" % seed, digest_size=24).digest()
        return Simulation(struct.unpack("<3Q", digest), *self._model[1:])


def equal_reviewers(reviewers: int, probability: float) -> list[float]:
    count = whole_number("reviewers", reviewers, 1, MAX_REVIEWERS)
    return [number("probability", probability, 0, 1)] * count


def _types(defects: Any, probabilities: Any) -> tuple[tuple[int, ...], tuple[Floats, ...]]:
    if not isinstance(defects, Iterable) or isinstance(defects, str):
        defects, probabilities = [defects], [probabilities]
    sizes = tuple(whole_number("defects", size, 0, MAX_DEFECTS) for size in defects)
    if sum(sizes) > MAX_DEFECTS:
        raise ValueError(f"defects adds up to {sum(sizes):,}; give at most {MAX_DEFECTS:,}")
    entries = list(probabilities) if isinstance(probabilities, Iterable) else [probabilities]
    if not sizes or len(entries) != len(sizes):
        raise ValueError(
            f"defects has {len(sizes)} types and probabilities has {len(entries)}; give at least "
            "one type, and a list of the reviewers' probabilities for each"
        )
    arrays = tuple(map(_probabilities, sizes, entries))
    if len(counts := {p.shape[-1] for p in arrays}) > 1:
        raise ValueError(
            f"probabilities has types with {min(counts)} and {max(counts)} reviewers; "
            "give every type the same reviewers"
        )
    return sizes, arrays


def _probabilities(size: int, values: object) -> Floats:
    p = np.array(numeric_array("probabilities", values) + 0.0, np.float64, order="C")
    if p.ndim == 2 and len(p) == 1:
        p = p[0]
    if not (p.ndim == 1 or (p.ndim == 2 and len(p) == size)):
        raise ValueError(
            f"probabilities has an entry of shape {p.shape}; give a list with one for each "
            f"reviewer, or {size} such rows, one for each defect"
        )
    check_reviewers("probabilities", p.shape[-1])
    require((p >= 0) & (p <= 1), "probabilities", p, "give probabilities from 0 to 1")
    p.flags.writeable = False
    return p


def _describe(size: int, p: Floats) -> str:
    if p.ndim == 2:
        return f"{size} with their own probabilities"
    values = p.tolist()
    if len(set(values)) == 1:
        return f"{size} at {values[0]:g}"
    if len(values) > 8:
        return f"{size} at {min(values):g} to {max(values):g}"
    return f"{size} at " + "/".join(f"{value:g}" for value in values)
