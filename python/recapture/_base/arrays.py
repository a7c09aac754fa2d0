"""Names for NumPy's arrays, and for what is an array only in a batch."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Strings: TypeAlias = NDArray[np.str_]

# `float`, `int` and `str` for one review, and arrays of them for a batch.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Value = TypeVar("Value", default=Any)
    Whole = TypeVar("Whole", default=Any)
    Word = TypeVar("Word", default=Any)
else:
    from typing import TypeVar

    Value, Whole, Word = TypeVar("Value"), TypeVar("Whole"), TypeVar("Word")


def unwrap(values: Any) -> Any:
    """An array as it is, and a single value as a Python one."""
    return values if values.ndim else values.item()
