"""What a checkpoint records of its study: all that decides the table, and no label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from hashlib import sha256
from typing import Any

from recapture._base.strict_json import json_ready
from recapture._model.engine import COMPILED, load
from recapture._model.methods import Method
from recapture._model.observed import observe
from recapture._model.outside import estimate_outside
from recapture._model.scenario import Scenario
from recapture._simulation.code_digest import code_digest
from recapture._simulation.lazy_scenarios import LazyScenarios
from recapture._simulation.replicates import Replicates
from recapture._simulation.scoring import Scoring


def identify(
    scoring: Scoring, scenarios: Sequence[Scenario], seed: int, saved: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Scenarios that have not been made go by their grids, unless `saved` lists each one."""
    which: str | list[str]
    if isinstance(scenarios, LazyScenarios) and not (saved and type(saved["scenarios"]) is list):
        which = sha256(repr(scenarios.contents).encode()).hexdigest()
    else:
        which = [scenario._fingerprint.hex() for scenario in scenarios]
    return {
        "seed": seed,
        "scenarios": which,
        "methods": [_method(method, scoring, scenarios[0], seed) for method in scoring.methods],
        "effectiveness": scoring.effectiveness,
        "engine": "compiled" if scoring.engine == COMPILED else "reference",
        "detailed": scoring.detailed or None,
        "baseline": scoring.baseline and _method(scoring.baseline, scoring, scenarios[0], seed),
    }


def _method(method: Method, scoring: Scoring, first: Scenario, seed: int) -> dict[str, Any]:
    """Ours go by their options. A user's goes by its name, some of its answers and its code."""
    if isinstance(method.estimator, str):
        options = {key: value for key, value in options_of(method).items() if key != "name"}
        revision = method._traits.revision
        return options | ({"revision": revision} if revision > 1 else {})
    digests, engine = set(), load(scoring.engine)

    def try_out() -> None:
        batch = Replicates(scoring.engine, first._simulation(seed), range(32))
        columns = estimate_outside(engine, observe(engine, batch)[0], method, label(first))
        answers = [*columns[1], *columns[4], *(columns[3] if scoring.detailed else ())]
        digests.add(sha256(" ".join(f"{x:.6g}" for x in answers).encode()).hexdigest())

    try_out()
    code = code_digest(method.estimator, try_out)
    # A function that draws random numbers has no answers to go by.
    answers = digests.pop() if len(digests) == 1 else None
    return {"name": method.name, "answers": answers, "code": code}


def label(scenario: Scenario) -> str:
    return f"scenario {scenario.label!r}"


def options_of(method: Method) -> dict[str, Any]:
    """Defaults too, since a later version could change them."""
    if callable(method.estimator):
        return {"name": method.name}
    given = ((field.name, getattr(method, field.name)) for field in fields(method) if field.init)
    return {name: json_ready(value) for name, value in given if value is not None}
