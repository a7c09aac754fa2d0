"""Seeds, as `rng=` takes them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.random import Generator

Seed: TypeAlias = "int | np.integer[Any] | Generator | None"


def settle_seed(rng: Seed) -> int:
    if rng is None:
        return int.from_bytes(os.urandom(6))  # Short enough to survive a spreadsheet.
    if isinstance(rng, int | np.integer) and not isinstance(rng, bool):
        if rng < 0:
            raise ValueError(f"rng is {rng}; give a seed from 0 up")
        return int(rng)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**48))
    raise TypeError(f"rng is {rng!r}; give an int, a NumPy Generator or None")
