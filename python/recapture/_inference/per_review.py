"""Tables that have some rows for each review of any data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from recapture._base.table import Table
from recapture._model.collection import unread
from recapture._model.counts import Counts
from recapture._model.engine import Engine
from recapture._model.listed import is_many, split_list

Rows = list[list[Any]]


def tabulate_each(
    engine: Engine, data: Any, columns: Sequence[str], rows: Callable[[Any], Iterable[Rows]]
) -> Table:
    """`rows(batch)` gives each review's rows in turn. Many reviews get a column that names them."""
    if not is_many(data := unread(data)):
        each, names = list(rows(data)), None
        if not (data.shape if isinstance(data, Counts) else np.shape(data)[:-2]):
            return Table(columns, each[0])
    else:
        parts = split_list(engine, data, typed=False)
        each, names = [[]] * len(parts.items), parts.names
        for places, result in parts.map(lambda batch: list(rows(batch))):
            for place, own in zip(np.ravel(places).tolist(), result, strict=True):
                each[place] = own
    labels = names or range(len(each))
    return Table(
        ("review", *columns),
        [[name, *row] for name, own in zip(labels, each, strict=True) for row in own],
    )
