"""JSON: records (listed, under a key, or a line each), columns, rows, or lists of finders."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from recapture.readers._cells import Cells, cell_text, check_padding
from recapture.readers._headings import names_a_defect
from recapture.readers._reading import COLLATE, EmptyError, quote
from recapture.readers._words import OTHER, kind

JSON_START = re.compile(r'\s*(\[\s*[\[{]|\{\s*")')
_FILLED = re.compile(r"\S")
_SHAPE = 'it holds no single list of records; give one such as [{"defect": "D1", "reviewer": "R1"}]'


class RawJsonError(ValueError):
    """A SARIF log or a list of GitHub's comments, which only `collate` can go on with."""

    def __init__(self, document: Any, is_sarif: bool) -> None:
        what = "analysers' results, in SARIF" if is_sarif else "review comments from GitHub"
        super().__init__(f"it holds {what}, and nothing says which are the same defect; {COLLATE}")
        self.document, self.is_sarif = document, is_sarif


def json_cells(text: str, suffix: str) -> Cells:
    try:
        first, *others = documents = list(_documents(text))
        if (suffix == ".sarif" or _is_sarif(first)) and not others:
            raise RawJsonError(first, is_sarif=True)
        if comments := _comments(documents):
            raise RawJsonError(comments, is_sarif=False)
        if documents == [[]]:
            raise EmptyError(_SHAPE)
        if others and (_is_sarif(first) or not _all(documents, dict)):
            raise ValueError("it is not valid JSON, but several documents; save each on its own")
        return _cells(documents if others else first)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error}); export it again") from None


def _documents(text: str) -> Iterator[Any]:
    """One, or a record on each line, or the pages of an answer one after the other."""
    decoder, end = json.JSONDecoder(object_pairs_hook=_object), 0
    while start := _FILLED.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _is_sarif(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    runs = data["runs"] if _all(data.get("runs"), dict) else []
    declared = "sarif" in str(data.get("$schema")).lower()
    versioned = data.get("version") == "2.1.0" and "runs" in data and not runs
    has_parts = any(isinstance(run.get("tool"), dict) or "results" in run for run in runs)
    return declared or versioned or has_parts


def _comments(documents: list[Any]) -> list[Any]:
    """They may come in pages, or under a key."""
    items = documents
    if len(items) == 1 and isinstance(items[0], dict) and "body" not in items[0]:
        items = [value for value in items[0].values() if isinstance(value, list)]
    while _all(items, list):
        items = list(chain.from_iterable(items))
    records = (item for item in items[:100] if isinstance(item, dict) and "body" in item)
    signed = any(isinstance(each.get("user") or each.get("author"), dict) for each in records)
    return items if signed else []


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
