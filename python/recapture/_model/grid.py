"""Crossing parameters into a list of scenarios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from recapture._model.scenario import Scenario


def grid(make: Callable[..., Scenario], /, **axes: Any) -> list[Scenario]:
    """Call `make` with every combination of the axes, which become columns of a sweep's table.

    An axis is a list, range or array of values. Anything else, a tuple included, is one value.

    >>> scenarios = grid(Scenario.m0, defects=100, reviewers=[3, 5], probability=[0.2, 0.4])
    >>> len(scenarios), scenarios[1].parameters
    (4, {'defects': 100, 'reviewers': 3, 'probability': 0.4})
    """
    lists = [
        list(axis) if isinstance(axis, list | range | np.ndarray) else [axis]
        for axis in axes.values()
    ]
    points = (dict(zip(axes, values, strict=True)) for values in product(*lists))
    return [
        replace(make(**point), parameters={name: as_cell(value) for name, value in point.items()})
        for point in points
    ]


def as_cell(value: object) -> object:
    """What a table's cell can hold."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    return value if isinstance(value, int | float | str | None) else str(value)
