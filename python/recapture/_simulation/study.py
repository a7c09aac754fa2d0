"""Study files: a sweep, described in TOML. docs/reference/sweeps.md lists the keys."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from recapture._base.checks import (
    MAX_FILE_BYTES,
    MAX_REPLICATES,
    flag,
    number,
    suggestion,
    whole_number,
)
from recapture._base.table import Table
from recapture._model.grid import as_cell
from recapture._model.methods import Method
from recapture._model.prior import Prior, find_prior
from recapture._model.scenario import Beta, LogitNormal, Scenario, equal_reviewers
from recapture._simulation.lazy_scenarios import Grid, sample_of, scenarios_of
from recapture._simulation.study_functions import import_function
from recapture._simulation.sweep import parameter_names, sweep

FORMAT_VERSION = 1
MOST_SCENARIOS = 10**6


def _arguments(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.init]


_STUDY_KEYS = (
    "scenarios",
    "methods",
    "replicates",
    "seed",
    "effectiveness",
    "detailed",
    "baseline",
    "format",
)
_SCENARIO_KEYS = *_arguments(Scenario), "reviewers", "probability", "grid"
_AXES = [key for key in _SCENARIO_KEYS if key not in ("name", "parameters", "grid")]
_SHAPES = *_arguments(Beta), *_arguments(LogitNormal)


@dataclass(frozen=True)
class Study:
    """The arguments of `sweep` that decide its table."""

    scenarios: Sequence[Scenario]  # A list, unless they are very many.
    methods: list[Method]
    replicates: int
    seed: int | None = None
    effectiveness: float = 0.7
    detailed: bool = False
    baseline: Method | None = None
    prior_files: tuple[Path, ...] = field(default=(), compare=False)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Study:
        """Read a study file. If it names a "module:function", that module's code is run."""
        import tomllib

        file = Path(path)
        with _within(os.fspath(path)):
            if file.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is too large; give at most {MAX_FILE_BYTES:,} bytes")
            try:
                content = tomllib.loads(file.read_text("utf-8-sig"))
            except UnicodeDecodeError:
                raise ValueError("it is not UTF-8 text, which TOML is; save it as UTF-8") from None
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise ValueError(f"it is not valid TOML: {error}") from None
            return _study(content, file.parent)

    def run(self, **options: Any) -> Table:
        """Run the sweep, with any other options of `sweep`, such as `workers` or `device`."""
        study = self.scenarios, self.methods, self.replicates
        options = {"detailed": self.detailed, "baseline": self.baseline} | options
        return sweep(*study, rng=self.seed, effectiveness=self.effectiveness, **options)


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Say where in the file a fault lies."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{place}: {error}") from error.__cause__


def _study(content: dict[str, Any], folder: Path) -> Study:
    if (version := content.get("format", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ValueError(f"format is {version!r}; give {FORMAT_VERSION}, or upgrade recapture")
    _check_keys(content, _STUDY_KEYS, required=_STUDY_KEYS[:3])
    replicates = whole_number("replicates", content["replicates"], 1, MAX_REPLICATES)
    seed = whole_number("seed", content["seed"], 0, 2**63 - 1) if "seed" in content else None
    effectiveness = number("effectiveness", content.get("effectiveness", Study.effectiveness), 0, 1)
    grids, room = [], MOST_SCENARIOS
    for count, entry in enumerate(_entries("scenarios", content), 1):
        with _within(place := f"scenario {count}"):
            grids.append(_grid(entry, room, place))
        room -= math.prod(grids[-1].shape)
    parameter_names(sample_of(scenarios := scenarios_of(grids)))
    methods = []
    for count, entry in enumerate(_entries("methods", content), 1):
        with _within(f"method {count}"):
            methods.append(_method(entry, folder))
    baseline = content.get("baseline")
    if baseline is not None:
        with _within("baseline"):
            baseline = next((m for m in methods if m.name == baseline), None) or _method(
                baseline, folder
            )
    detailed = flag("detailed", content.get("detailed", False))
    tables = (
        e for e in (*_entries("methods", content), content.get("baseline")) if type(e) is dict
    )
    files = tuple(folder / table["prior"] for table in tables if type(table.get("prior")) is str)
    return Study(scenarios, methods, replicates, seed, effectiveness, detailed, baseline, files)


def _entries(key: str, content: Mapping[str, Any]) -> list[Any]:
    entries = content[key]
    if entries == []:
        raise ValueError(f"{key} is empty; give at least one")
    return entries if isinstance(entries, list) else [entries]


def _check_keys(table: object, known: Collection[str], required: Collection[str] = ()) -> None:
    if not isinstance(table, dict):
        raise TypeError(f"{table!r} is not a table; give one with keys from {', '.join(known)}")
    for key in table:
        if key in _STUDY_KEYS and key not in known:
            raise ValueError(f"{key} belongs to the whole study; move it above the first [heading]")
        if key not in known:
            raise ValueError(f"unknown key {key!r}; {suggestion(key, known)}")
    for key in required:
        if key not in table:
            where = " above the first [heading]" * (key in ("methods", "replicates"))
            raise ValueError(f"{key} is missing; add it{where}")


def _method(entry: Any, folder: Path) -> Method:
    options: Any = {"estimator": entry} if isinstance(entry, str) else entry
    _check_keys(options, _arguments(Method), required=["estimator"])
    if isinstance(estimator := options["estimator"], str) and ":" in estimator:
        options = {"name": estimator} | options | {"estimator": import_function(estimator, folder)}
    if isinstance(options.get("prior"), str):
        options = options | {"prior": find_prior(options["prior"], folder)}
    elif "prior" in options:
        with _within("prior"):
            _check_keys(options["prior"], _arguments(Prior))
            options = options | {"prior": Prior(**options["prior"])}
    return Method(**options)


def _grid(entry: Any, room: int, place: str) -> Grid:
    _check_keys(entry, _SCENARIO_KEYS)
    fixed = _flatten({key: value for key, value in entry.items() if key != "grid"})
    with _within("grid"):
        _check_keys(entry.get("grid", {}), _AXES)
        axes = _flatten(entry.get("grid", {}))
        for key, values in axes.items():
            if not isinstance(values, list) or not values:
                raise ValueError(f"{key} is {values!r}; give a list of the values to try")
        if math.prod(map(len, axes.values())) > room:
            raise ValueError(f"it is too large; give at most {MOST_SCENARIOS:,} scenarios in all")
    name, parameters = fixed.pop("name", ""), fixed.pop("parameters", {})
    if not isinstance(parameters, dict):
        raise TypeError(f"parameters is {parameters!r}; give a table, such as {{ team = 'A' }}")

    @_within(place)
    def make(places: Sequence[int]) -> Scenario:
        point = {key: values[i] for (key, values), i in zip(axes.items(), places, strict=True)}
        columns = {key: as_cell(value) for key, value in (parameters | point).items()}
        setting = ", ".join(f"{key}={columns[key]}" for key in point)
        label = f"{name} ({setting})" if name and setting else name
        varied = _flatten(point)
        if twice := set(fixed) & set(varied):
            raise ValueError(f"{min(twice)} is also given outside the grid; give it once")
        return _scenario(fixed | varied, name=label, parameters=columns)

    return Grid(tuple(map(len, axes.values())), make, repr((sorted(fixed.items()), axes)))


def _flatten(table: dict[str, Any]) -> dict[str, Any]:
    """Give each number of the difficulty a key of its own, so that a grid can vary just one."""
    shape = table.get("difficulty")
    if not isinstance(shape, dict):
        return table
    with _within("difficulty"):
        _check_keys(shape, _SHAPES)
    rest = {key: value for key, value in table.items() if key != "difficulty"}
    return rest | {f"difficulty.{key}": value for key, value in shape.items()}


def _scenario(keys: dict[str, Any], **labels: Any) -> Scenario:
    shape = {key: keys.pop(f"difficulty.{key}") for key in _SHAPES if f"difficulty.{key}" in keys}
    if "difficulty" in keys or set(shape) not in (set(), {"a", "b"}, {"sd"}):
        raise ValueError(
            f"difficulty is {keys.get('difficulty', shape)!r}; give {{ a = 2, b = 3 }} for a beta "
            "distribution, or { sd = 1 } for a logit-normal one"
        )
    if shape:
        keys["difficulty"] = LogitNormal(**shape) if "sd" in shape else Beta(**shape)
    _check_keys(keys, _SCENARIO_KEYS, required=["defects"])
    given = {"probabilities", "reviewers", "probability"} & set(keys)
    if given == {"reviewers", "probability"}:
        keys["probabilities"] = _alike(
            keys["defects"], keys.pop("reviewers"), keys.pop("probability")
        )
    elif given != {"probabilities"}:
        raise ValueError(
            f"it has {' and '.join(sorted(given)) or 'no probabilities'}; give either "
            "probabilities, one for each reviewer, or both reviewers and their one probability"
        )
    return Scenario(**keys, **labels)


def _alike(defects: Any, reviewers: Any, probability: Any) -> list[Any]:
    """Equal reviewers, whose probability has an entry for each defect type, as `defects` does."""
    if isinstance(defects, list) != isinstance(probability, list):
        raise ValueError(
            f"defects is {defects!r} and probability is {probability!r}; give both one entry for "
            "each defect type, or move the values to try under [scenarios.grid]"
        )
    if isinstance(probability, list):
        return [equal_reviewers(reviewers, each) for each in probability]
    return equal_reviewers(reviewers, probability)
