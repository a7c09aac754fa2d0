"""Data frames: pandas, polars and Arrow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from recapture.readers._cells import Cells, cell_text, check_rows


def frame_cells(source: Any) -> Cells:
    import narwhals.stable.v1 as nw
    from narwhals.exceptions import DuplicateError

    try:
        frame = nw.from_native(source, eager_only=True, allow_series=True, pass_through=True)
    except DuplicateError:
        raise ValueError("two columns have the same heading; give each its own") from None
    if isinstance(frame, nw.Series):
        frame = frame.to_frame()
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"source is a {type(source).__name__}; give a path, an open file or a data frame "
            "(collect a lazy one), or pass a matrix to Review()"
        )
    check_rows(len(frame))
    values = (column.to_list() for column in frame.iter_columns())
    columns = zip(_headings(frame.columns), values, strict=True)
    return Cells.from_columns(
        [*_index_columns(nw.maybe_get_index(frame), len(frame.columns)), *columns]
    )


def _headings(names: list[Any]) -> list[object]:
    """Pivoting heads each column with a tuple, of which only the parts that vary name it."""
    if not all(isinstance(name, tuple) for name in names):
        return names
    filled = [name for name in names if all(part != "" for part in name)]
    same = {
        (i, level[0]) for i, level in enumerate(zip(*filled, strict=True)) if len({*level}) == 1
    }
    parts = ([p for i, p in enumerate(name) if (i, p) not in same] or name[-1:] for name in names)
    return [" ".join(map(cell_text, each)) for each in parts]


def _index_columns(index: Any, width: int) -> Iterator[tuple[object, list[object]]]:
    """A pandas index names the rows, unless it only numbers them."""
    if index is None:
        return
    # Beside a single column, the levels are more likely a defect and a reviewer than one name.
    if any(index.names) or (index.nlevels > 1 and width == 1):
        for level, name in enumerate(index.names):
            yield name, index.get_level_values(level).tolist()
    elif index.nlevels > 1:
        yield "", [":".join(filter(None, map(cell_text, levels))) for levels in index]
    elif index.dtype.kind not in "iu":
        yield "", index.tolist()
