"""A list of reviews of any sizes, as a few batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats
from recapture._model.collection import is_row, names_of, unread
from recapture._model.counts import Counts
from recapture._model.declarations import SIZE_CLASSES, CountArrays, Listed
from recapture._model.engine import Engine
from recapture._model.review import Review
from recapture._model.tallying import as_cells

T = TypeVar("T")
# For type checkers: data that is surely one review, surely several, and any list of reviews.
Single: TypeAlias = Review | Counts[float] | Sequence[Sequence[int]]
Several: TypeAlias = Counts[Floats] | Sequence[Review | Counts[Any]] | Mapping[Any, Any]
Many: TypeAlias = Sequence[Any] | Mapping[Any, Any]


class Parts(NamedTuple):
    """`batches` pairs some places in the list with their reviews, or one place with its review."""

    items: tuple[Any, ...]
    names: list[str] | None
    batches: list[tuple[Any, Any]]

    def map(self, function: Callable[[Any], T]) -> Iterator[tuple[Any, T]]:
        """Each batch's places, with its result."""
        for places, data in self.batches:
            try:
                yield places, function(data)
            except (ValueError, TypeError) as error:
                if isinstance(places, int):
                    raise type(error)(f"in data[{places}]: {error}") from None
                raise

    def gather(self, values: Sequence[Any]) -> NDArray[Any]:
        """From a value or an array for each batch, one array in the order of the list."""
        kind = np.result_type(*{np.asarray(value).dtype for value in values})
        whole = np.empty(len(self.items), kind)
        for (places, _), value in zip(self.batches, values, strict=True):
            whole[places] = value
        return whole


def is_many(data: Any) -> bool:
    """Whether this is a list or mapping of reviews, and not the rows of one."""
    if type(data) not in (list, tuple):
        return hasattr(data, "keys") and isinstance(data, Mapping)
    first = data[0] if data else None
    if isinstance(first, list | tuple):
        return bool(first) and is_row(first[0])
    return isinstance(unread(first), Review | Counts) or getattr(first, "ndim", 0) == 2


def split_list(engine: Engine, data: Many, typed: bool) -> Parts:
    """With `typed`, a review that has groups stays apart, as one in rounds or read in part does."""
    if not data:
        raise ValueError("data is empty; give at least one review")
    items = tuple(data.values() if isinstance(data, Mapping) else data)
    names = [*map(str, data)] if isinstance(data, Mapping) else names_of(items)
    keys, rows = np.empty(len(items), np.uint16), np.empty(len(items), np.int32)
    matrices = engine.survey(items, Review, typed, keys, rows)
    if not keys.all():
        plain = keys.tolist()
        items = tuple(item if plain[i] else _as_review(item, i) for i, item in enumerate(items))
        matrices = engine.survey(items, Review, typed, keys, rows)
    order = keys.argsort(kind="stable")
    ends = keys[order].searchsorted(
        np.arange(1, keys.max() // SIZE_CLASSES + 2, dtype=np.uint16) * SIZE_CLASSES
    )
    batches = [*_others(items, order[: ends[0]].tolist())]
    for t, (start, stop) in enumerate(pairwise(ends.tolist()), 1):
        if len(places := order[start:stop]):
            batches.append((places, Listed(matrices, places, t, rows)))
    return Parts(items, names, batches)


def _as_review(item: Any, place: int) -> Any:
    item = item if type(item) is Counts else unread(item)
    try:
        if not isinstance(item, Review | Counts):
            item = as_cells(np.asarray(item) if hasattr(item, "columns") else item)
        if len(item.frequencies.shape if isinstance(item, Counts) else np.shape(item)[1:]) > 1:
            raise ValueError("it is a batch; give each review its own place in the list")
    except (ValueError, TypeError) as error:
        raise type(error)(f"in data[{place}]: {error}") from None
    return item


def _others(items: Sequence[Any], places: list[int]) -> Iterator[tuple[Any, Any]]:
    """Tallies that have the same fields make a batch too."""
    alike = defaultdict(list)
    for place in places:
        if type(item := items[place]) is Counts:
            alike[len(item.frequencies), item.per_reviewer is None, *item._details].append(place)
        else:
            yield place, item
    for members in alike.values():
        chosen = [items[place] for place in members]
        fields: Any = (
            None
            if getattr(chosen[0], name) is None
            else np.array([getattr(c, name) for c in chosen])
            for name in CountArrays._fields
        )
        yield np.array(members), Counts._trusted(*fields)
