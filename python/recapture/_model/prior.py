"""What the method "bayes" assumes before it sees a review."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

from recapture._base.checks import number, suggestion, whole_number
from recapture._base.files import atomic_write
from recapture._base.strict_json import json_text
from recapture._model.declarations import Belief, Kind
from recapture._model.kinds import FITTED
from recapture._version import __version__

FORMAT, FORMAT_VERSION = "recapture-prior", 1
LIMITS = {
    "detection": (0.001, 0.999),
    "detection_sd": (0.01, 3.0),
    "reviewer_sd": (0.01, 1.5),
    "difficulty_sd": (0.01, 3.9),
    "difficulty_sd_spread": (0.01, 2.0),
    "misfit": (0.1, 1.0),
    "blind_share": (0.0, 0.99),
    "blind_share_spread": (0.01, 3.0),
    "doubt": (0.0, 1.0),
    "defects": (0.01, 1e9),
    "defects_spread": (0.3, 2.0),
}
# What `doubt` allows for, each with its chance: the other named kinds, keen reviewers, and the
# textbook's case, in which all defects are alike.
_OTHERS = {"contest": 0.23, "llm": 0.26, "tool": 0.01}
_SIMPLE = Kind(0.19, 0.62, 0.6, 0.9, 0.6, 0.003, 1.5), Kind(0.31, 0.3, 1.5, 0.15, 0.5, 3e-4, 2.5)
# Every prior allows a little for reviewers of any skill at all, and for ones who echo each other.
_GUARDS = Kind(0.005, 0.27, 2.5, 1.5, 1.5, 0.02, 2.5), Kind(0.003, 0.982, 1.2, 1.5, 1.5, 0.6, 1.5)
DEFAULT_DOUBT = 0.52
_PEOPLE = FITTED["inspection"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Prior:
    """The prior of the method "bayes". `Prior()` is the default, and `Prior.named` gives a kind's.

    - `detection`: the chance that a typical reviewer finds a defect of average difficulty.
    - `reviewer_sd`: how much reviewers differ in skill, as an SD of the log odds of a find.
    - `difficulty_sd`: how much defects differ in difficulty, likewise. It is never above 4.
    - `blind_share`: the share of the defects that such reviewers cannot see at all.
    - `detection_sd`, `difficulty_sd_spread`, `blind_share_spread`: how unsure each of those is, as
      the SD of its logit. For difficulty that is logit(`difficulty_sd` / 4).
    - `misfit`: the relative error in the remainder that no amount of data removes.
    - `doubt`: the chance that the reviewers are of some other kind than the fields above describe.
      It is 0 if you change any that describes them, and otherwise 0.52.
    - `defects`: how many a review usually holds, if known, and `defects_spread` the relative SD.
    - `learned_from`: the number of past reviews that `learn` fitted it to.

    >>> Prior(detection=0.1).detection, Prior.named("llm").name
    (0.1, 'llm')
    """

    detection: float = _PEOPLE["detection"]
    detection_sd: float = _PEOPLE["detection_sd"]
    reviewer_sd: float = _PEOPLE["reviewer_sd"]
    difficulty_sd: float = _PEOPLE["difficulty_sd"]
    difficulty_sd_spread: float = _PEOPLE["difficulty_sd_spread"]
    misfit: float = 0.15
    blind_share: float = _PEOPLE["blind_share"]
    blind_share_spread: float = _PEOPLE["blind_share_spread"]
    doubt: Any = None
    defects: float | None = None
    defects_spread: float = 1.0
    learned_from: int = 0

    _fitted: ClassVar[Mapping[str, Mapping[str, float]]] = FITTED  # Validation swaps these.

    def __post_init__(self) -> None:
        if self.doubt is None:
            usual = all(getattr(self, name) == value for name, value in _PEOPLE.items())
            object.__setattr__(self, "doubt", DEFAULT_DOUBT * usual)
        for name, limits in LIMITS.items():
            if name != "defects" or self.defects is not None:
                object.__setattr__(self, name, number(name, getattr(self, name), *limits))
        count = whole_number("learned_from", self.learned_from, 0, 10**9)
        object.__setattr__(self, "learned_from", count)

    @classmethod
    def named(cls, name: str) -> Self:
        """The prior of "inspection", "contest", "llm" or "tool" reviewers, or the "default"."""
        if name == "default":
            return cls()
        if name not in cls._fitted:
            remedy = suggestion(name, ["default", *cls._fitted])
            raise ValueError(f"prior is {name!r}; {remedy}, or give Prior.load(path)")
        constants: Any = cls._fitted[name]
        return cls(**constants, doubt=0)

    @property
    def name(self) -> str:
        """Its name for `named`, or else "learned" or "custom"."""
        return _NAMES.get(self) or ("learned" if self.learned_from else "custom")

    def to_dict(self) -> dict[str, Any]:
        """The fields by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, atomically."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__}
        with atomic_write(path) as file:
            file.write(f"{json_text(header | {'prior': self}, indent=2)}\n".encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Prior:
        """Read a file that `save` or `recapture learn` wrote."""
        import json

        with Path(path).open("rb") as file:
            text = file.read(10**6)
        try:
            return _from_json(json.loads(text))
        except (json.JSONDecodeError, UnicodeError, RecursionError):
            reason = "it is damaged, or is not JSON; learn the prior again"
        except (ValueError, TypeError) as error:
            reason = str(error)
        raise ValueError(f"cannot load the prior {os.fspath(path)}: {reason}")

    def _belief(self) -> Belief:
        def kind(weight: float, constants: Mapping[str, Any]) -> Kind:
            return Kind(weight, *(constants[name] for name in Kind._fields[1:]))

        others = [*(kind(weight, self._fitted[name]) for name, weight in _OTHERS.items()), *_SIMPLE]
        usual = 1 - sum(guard.weight for guard in _GUARDS)
        kinds = (
            kind(usual * (1 - self.doubt), self.to_dict()),
            *(other._replace(weight=usual * self.doubt * other.weight) for other in others),
            *_GUARDS,
        )
        return Belief(kinds, self.reviewer_sd, self.misfit, self.defects or 0, self.defects_spread)


_NAMES = {Prior.named(name): name for name in ("default", *FITTED)}


def find_prior(name_or_file: str, folder: Path = Path()) -> Prior:
    """For a command's flag or a study's key. A name wins over a file of that name."""
    if name_or_file in _NAMES.values():
        return Prior.named(name_or_file)
    path = folder / name_or_file
    if path.is_dir() or not path.exists():
        remedy = suggestion(name_or_file, _NAMES.values())
        raise ValueError(f"prior is {name_or_file!r}, which is no file; {remedy}")
    return Prior.load(path)


def _from_json(content: Any) -> Prior:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("it is not a saved prior; give a file that 'recapture learn' wrote")
    if (version := content.get("format_version")) != FORMAT_VERSION:
        raise ValueError(f"it has format {version!r}, which needs a newer recapture; upgrade")
    values = content.get("prior")
    if odd := set(values if isinstance(values, dict) else ()) ^ set(Prior().to_dict()):
        raise ValueError(f"it is damaged, with {min(odd)!r} missing or unknown; learn it again")
    return Prior(**content["prior"])
