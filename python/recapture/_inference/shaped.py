"""What results share that hold plain values for one review, and arrays for a batch."""

from __future__ import annotations

from collections.abc import Sequence
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from recapture._base.table import Backend, as_frame


class Result:
    if not TYPE_CHECKING:  # Type arguments may be left out, which Python 3.11 does not know.
        __class_getitem__ = classmethod(GenericAlias)

    _COLUMNS: ClassVar[tuple[str, ...]]
    _FOR_EACH: ClassVar[tuple[str, ...]]  # The fields that are always arrays for a batch.
    _names: Sequence[str] | None = None

    def to_frame(self, backend: Backend = "pandas") -> Any:
        """A row for each review, in a data frame of "pandas", "polars" or "pyarrow"."""
        given = {name: getattr(self, name) for name in self._COLUMNS}
        given = {name: getattr(v, "name", v) for name, v in given.items() if v is not None}
        columns = [array.ravel() for array in np.broadcast_arrays(*given.values())]
        reviews = np.arange(len(columns[0])) if self._names is None else self._names
        return as_frame({"review": reviews, **dict(zip(given, columns, strict=True))}, backend)
