"""Sources that name their own columns: data frames, JSON and program MARK's input."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from recapture.readers._cells import Cells, cell_text, check_padding, check_rows
from recapture.readers._reading import quote
from recapture.readers._words import OTHER, mark, names_a_defect

_JSON_SHAPE = (
    'it holds no single list of records; give one such as [{"defect": "D1", "reviewer": "R1"}]'
)


def _grid(columns: Iterable[tuple[object, Iterable[object]]]) -> Cells:
    cells = [[cell_text(name), *map(cell_text, values)] for name, values in columns]
    if len(set(map(len, cells))) > 1:
        raise ValueError("its columns differ in length; give each the same number of entries")
    return Cells(cells, headed=True)


def frame_grid(source: Any) -> Cells:
    import narwhals.stable.v1 as nw

    frame = nw.from_native(source, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"source is a {type(source).__name__}; give a path, an open file or a data frame "
            "(collect a lazy one), or pass a matrix to Review()"
        )
    check_rows(len(frame))
    index = nw.maybe_get_index(frame)
    if index is not None and (any(index.names) or index.dtype.kind not in "iu"):
        frame = nw.from_native(source.rename_axis([n or "" for n in index.names]).reset_index())

    def values(column: Any) -> list[object]:
        pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return [None if null else value for value, null in pairs]

    return _grid((column.name, values(column)) for column in frame.iter_columns())


def json_grid(text: str) -> Cells:
    """Read records (listed, under a key, or a line each), columns, rows, or lists of finders."""
    try:
        one_a_line = re.match(r"\s*\{.*\}\s*\n\s*\{", text)
        documents = filter(str.strip, text.split("\n")) if one_a_line else [text]
        parsed = [json.loads(document, object_pairs_hook=_object) for document in documents]
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error}); export it again") from None
    data = parsed if one_a_line else parsed[0]
    if isinstance(data, dict):
        lists = {key: value for key, value in data.items() if isinstance(value, list)}
        tables = [key for key, value in lists.items() if _all(value, dict)]
        if len(tables) == 1:
            grid, used = _records(data[tables[0]]), tables
        elif lists and all(names_a_defect(key) and _are_names(lists[key]) for key in lists):
            grid, used = _grid([("defect", lists), ("found by", lists.values())]), list(lists)
        elif lists and not any(_all(value, dict) for value in lists.values()):
            grid, used = _grid(lists.items()), list(lists)
        else:
            raise ValueError(_JSON_SHAPE)
        grid.notes += [f"The key {quote(key)} was ignored." for key in data if key not in used]
        return grid
    if _all(data, dict):
        return _records(data)
    if _all(data, list):
        return Cells.from_rows([*map(cell_text, row)] for row in data)
    raise ValueError(_JSON_SHAPE)


def _all(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _are_names(values: list[object]) -> bool:
    return all(isinstance(value, str) and mark(value) == OTHER for value in values)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"an object has the key {quote(key)} twice; give each its own name")
        record[key] = value
    return record


def _records(records: list[dict[str, Any]]) -> Cells:
    keys = dict.fromkeys(key for record in records for key in record)
    check_padding(len(keys) * len(records) - sum(map(len, records)))
    return _grid((key, [record.get(key) for record in records]) for key in keys)


def inp_grid(text: str) -> Cells:
    """Read records such as `0101 2;`: a history, its count in each group, then any covariates."""
    *statements, rest = re.sub(r"/\*.*?(\*/|\Z)", " ", text, flags=re.DOTALL).split(";")
    if rest.strip():
        raise ValueError(f"{quote(rest.strip())} has no ';' after it; check that the file is whole")
    records = [statement.split() for statement in statements if statement.strip()]
    if not records:
        raise ValueError("it holds no histories; write each as in '0101 2;'")
    for record in records:
        if len(record) != max(2, len(records[0])) or len(record[0]) != len(records[0][0]):
            raise ValueError(
                f"the record {quote(' '.join(record))} lacks a count or differs in length from "
                "the first; write each as in '0101 2;'"
            )
    histories, *numbers = zip(*records, strict=True)
    groups = numbers[: _group_count(numbers)]
    columns = {"history": [*histories] * len(groups), "count": [n for g in groups for n in g]}
    if len(groups) > 1:
        columns["group"] = [str(g + 1) for g in range(len(groups)) for _ in histories]
    grid = _grid(columns.items())
    if len(numbers) > 1:
        grid.notes.append(
            f"Of the {len(numbers)} numbers after each history, {len(groups)} were read as the "
            "counts of groups, and the rest ignored as covariates."
        )
    return grid


def _group_count(numbers: list[tuple[str, ...]]) -> int:
    """Covariates belong to individuals, so they follow counts that add up to 1 in every record."""
    for count in range(1, len(numbers)):
        if all([n for n in row if n != "0"] == ["1"] for row in zip(*numbers[:count], strict=True)):
            return count
    return len(numbers)
