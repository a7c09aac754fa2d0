"""What fewer or more reviewers would have found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from recapture._base.checks import MAX_DEFECTS, check_memory, one_or_many, whole_number
from recapture._base.table import Table
from recapture._inference.per_review import tabulate_each
from recapture._model.engine import Engine, kernels
from recapture._model.listed import Many
from recapture._model.rounds import is_whole
from recapture._model.tallying import Data, as_counts, count_arrays

COLUMNS = "reviewers", "found", "sample_coverage", "status"


def rarefy(data: Data | Many, reviewers: int | Iterable[int] | None = None) -> Table:
    """The defects that so many reviewers would find: by default, from 1 to twice as many as did.

    For fewer reviewers, `found` is the mean over all panels of them. For more, it rises towards the
    total of "mh-chao2", and is not to be trusted past twice as many. `sample_coverage` is the
    chance that the next reviewer's find is a defect already known (Chao & Jost 2012).

    >>> from recapture import Counts
    >>> table = rarefy(Counts([25, 22, 13, 5, 1, 2]), [1, 6, 12])
    >>> [round(n) for n in table["found"]], [round(c, 2) for c in table["sample_coverage"]]
    ([24, 68, 78], [0.36, 0.87, 0.98])
    """
    return rarefy_with(kernels, data, reviewers)


def rarefy_with(engine: Engine, data: Data | Many, reviewers: int | Iterable[int] | None) -> Table:
    given = [] if reviewers is None else one_or_many(reviewers)
    wanted = [whole_number("reviewers", size, 1, MAX_DEFECTS) for size in given]
    if reviewers is not None and not wanted:
        raise ValueError("reviewers is empty; give at least one number, or leave it out")

    def rows(reviews: Data) -> Iterator[list[list[Any]]]:
        source = count_arrays(as_counts(engine, reviews), ())
        count, _, t = source.frequencies.shape
        sizes = wanted or list(range(1, 2 * t + 1))
        check_memory("the table", 300 * count * len(sizes), "give fewer reviews or sizes")
        curves = np.empty((count, len(sizes), 2))
        engine.rarefy(source, np.array(sizes, np.float64), curves)
        fault = "needs-matrix" if not is_whole(reviews) else "too-few-reviewers" * (t < 2)
        founds = source.frequencies.sum(axis=(1, 2)).tolist()
        for curve, found in zip(curves.tolist(), founds, strict=True):
            status = fault or ("ok" if found else "nothing-found")
            figures = curve if status == "ok" else [[np.nan] * 2] * len(sizes)
            yield [[size, *pair, status] for size, pair in zip(sizes, figures, strict=True)]

    return tabulate_each(engine, data, COLUMNS, rows)
