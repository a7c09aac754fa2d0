"""Names for NumPy's arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]


def unwrap(values: Any) -> Any:
    """An array as it is, and a single value as a Python one."""
    return values if values.ndim else values.item()
