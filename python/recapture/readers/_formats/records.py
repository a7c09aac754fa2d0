"""JSON: records (listed, under a key, or a line each), columns, rows, or lists of finders."""

from __future__ import annotations

import json
import re
from typing import Any

from recapture.readers._cells import Cells, cell_text, check_padding
from recapture.readers._headings import names_a_defect
from recapture.readers._reading import quote
from recapture.readers._words import OTHER, kind

JSON_START = re.compile(r'\s*(\[\s*[\[{]|\{\s*")')
_SHAPE = 'it holds no single list of records; give one such as [{"defect": "D1", "reviewer": "R1"}]'


def json_cells(text: str) -> Cells:
    try:
        one_a_line = re.match(r"\s*\{.*\}\s*\n\s*\{", text)
        documents = filter(str.strip, text.split("\n")) if one_a_line else [text]
        parsed = [json.loads(document, object_pairs_hook=_object) for document in documents]
        return _cells(parsed if one_a_line else parsed[0])
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error}); export it again") from None


def _cells(data: Any) -> Cells:
    if _all(data, dict):
        return _records(data)
    if _all(data, list):
        return Cells.from_rows([*map(cell_text, row)] for row in data)
    if not isinstance(data, dict):
        raise ValueError(_SHAPE)
    lists = {key: value for key, value in data.items() if isinstance(value, list)}
    used = [key for key, value in lists.items() if _all(value, dict)]
    if len(used) == 1:
        cells = _records(data[used[0]])
    elif used or not lists:
        raise ValueError(_SHAPE)
    elif all(names_a_defect(key) and _are_names(lists[key]) for key in lists):
        cells = Cells.from_columns([("defect", lists), ("found by", lists.values())])
    else:
        cells = Cells.from_columns(lists.items())
    unused = (key for key in data if key not in (used or lists))
    cells.notes += [f"The key {quote(key)} was ignored." for key in unused]
    return cells


def _all(values: object, wanted: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, wanted) for v in values)


def _are_names(values: list[object]) -> bool:
    return all(isinstance(value, str) and kind(value) == OTHER for value in values)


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
    return Cells.from_columns((key, [record.get(key) for record in records]) for key in keys)
