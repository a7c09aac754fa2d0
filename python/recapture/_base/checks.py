"""The limits, and the argument checks that both paths share."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.machine import usable_memory

MAX_REVIEWERS = 1_000
MAX_DEFECTS_READ = 10**7
MAX_DEFECTS = 10**9
MAX_REPLICATES = 10**12
MAX_FILE_BYTES = 500 * 10**6


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int. 1e6 is welcome; 0.8 is never truncated."""
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}; give a whole number")
    real: Any = value
    if not low <= real <= high or real != int(real):
        raise ValueError(f"{name} is {value}; give a whole number from {low:,} to {high:,}")
    return int(real)


def number(name: str, value: object, low: float, high: float, *, strict: bool = False) -> float:
    """Return `value` as a finite float within the limits, which `strict` excludes."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}; give a number")
    x = float(value)
    if not (math.isfinite(x) and (low < x < high if strict else low <= x <= high)):
        span = f"above {low:g} and below {high:g}" if strict else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} is {value}; give a number {span}")
    return x


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is {value!r}; give True or False")
    return bool(value)


def numeric_array(name: str, values: object) -> NDArray[Any]:
    """Return `values` as a rectangular array of numbers, without changing any of them."""
    if _has_masked_cells(values):
        raise ValueError(
            f"{name} has masked cells; fill them in, and give Review() a seen= mask if they "
            "stand for what a reviewer did not look at"
        )
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array(array.tolist())
    except ValueError:
        raise ValueError(f"{name} has ragged rows; give every row the same length") from None
    if array.dtype.kind not in "biuf":
        cells = np.asarray(values, dtype=object).flat
        culprit = next((cell for cell in cells if not isinstance(cell, Real)), values)
        raise TypeError(f"{name} holds {culprit!r}; give numbers only")
    return array


def _has_masked_cells(values: object) -> bool:
    """NumPy drops the masks of arrays that it finds inside a list, at any depth."""
    if type(values) is np.ndarray:
        return values.dtype == object and _has_masked_cells(values.ravel().tolist())
    if not isinstance(values, list | tuple):
        return bool(np.ma.is_masked(values))
    kinds = set(map(type, values))
    if kinds <= {int, float, bool}:
        return False
    if kinds <= {list, tuple}:
        return _has_masked_cells(list(chain.from_iterable(values)))
    return any(map(_has_masked_cells, values))


def require(
    valid: NDArray[np.bool_],
    name: str,
    array: NDArray[Any],
    remedy: str,
    within: tuple[int, ...] = (),
) -> None:
    """Name the first element of `array` that is not `valid`."""
    if not valid.all():
        index = np.unravel_index(np.argmin(valid), valid.shape)
        raise ValueError(f"{name}{position(within + index)} is {array[index]}; {remedy}")


def position(index: tuple[Any, ...]) -> str:
    return f"[{', '.join(map(str, index))}]" if index else ""


def check_reviewers(name: str, count: int) -> None:
    if not 1 <= count <= MAX_REVIEWERS:
        raise ValueError(f"{name} has {count:,} reviewers; give from 1 to {MAX_REVIEWERS:,}")


def matrix_array(name: str, values: object) -> NDArray[Any]:
    """Check the shape of one or many matrices. `check_marks` checks their values."""
    array = numeric_array(name, values)
    if array.ndim < 2:
        raise ValueError(
            f"{name} has shape {array.shape}; give a row for each defect and a column for each "
            "reviewer, or pass tallies as Counts(frequencies=...)"
        )
    check_reviewers(name, array.shape[-1])
    if array.shape[-2] > MAX_DEFECTS_READ:
        raise ValueError(
            f"{name} has {array.shape[-2]:,} defects; give at most {MAX_DEFECTS_READ:,}, "
            "or pass tallies as Counts(frequencies=...)"
        )
    return array


def check_marks(name: str, array: NDArray[Any], within: tuple[int, ...] = ()) -> None:
    if array.dtype != np.bool_:
        require(
            (array == 0) | (array == 1), name, array, "use 1 for found and 0 for missed", within
        )


def check_memory(what: str, size: int, remedy: str) -> None:
    """Refuse a result of `size` bytes that this machine could not hold."""
    if size > 10**7 and size > (memory := usable_memory()):
        raise ValueError(
            f"{what} would need {size / 1e9:,.1f} GB of memory and this process may use "
            f"{memory / 1e9:,.1f} GB; {remedy}"
        )


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not one of the choices."""
    from difflib import get_close_matches

    names = list(choices)
    nearest = get_close_matches(typed.lower(), names, n=1)
    guess = f"did you mean {nearest[0]!r}? Otherwise " if nearest else ""
    return f"{guess}choose from {', '.join(names)}"


def one_or_many(values: Any) -> list[Any]:
    """A string is one value."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if many else [values]


def check_options(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := set(given).difference(known):
        raise TypeError(f"{min(unknown)} is not an option; use {', '.join(known)}")
