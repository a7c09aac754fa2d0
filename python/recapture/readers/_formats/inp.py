"""Program MARK's input: records such as `0101 2;`, with comments and the labels of groups."""

from __future__ import annotations

import re
from collections.abc import Sequence

from recapture.readers._cells import Cells
from recapture.readers._reading import ReadOptions, quote
from recapture.readers._words import number

INP_START = re.compile(
    r"(?i)\s*(comment\s[^;]*;\s*)*(/\*|glabel\s*\(|[01.]{2,}( +-?[\d.]+)+ *;\s*(/\*|$|[01.]{2,} ))",
    re.MULTILINE,
)
_LABEL = re.compile(r"(?is)glabel\s*\(\s*(\d{1,4})\s*\)\s*=\s*(.*)")


def inp_cells(text: str, options: ReadOptions) -> Cells:
    """A record is a history, its count in each group, and then any covariates."""
    records, labels = _statements(text)
    histories, *numbers = zip(*records, strict=True)
    notes = []
    if options.count_column is not None:
        places = _places(options.count_column, len(numbers))
    elif len(numbers) > 1 and not labels:
        places = list(range(_group_count(histories, numbers)))
        notes.append(
            f"Of the {len(numbers)} numbers after each history, the first {len(places)} were read "
            "as the counts of groups, and any others were left out as covariates."
        )
    else:
        places = list(range(min(len(numbers), max(labels, default=1))))
    for record in records:
        if not all(record[1 + place].isdigit() for place in places):
            raise ValueError(
                f"the record {quote(' '.join(record))} has a count that is not a whole number; "
                "write how many defects show that history, with no minus sign for removals"
            )
    counts = [count for place in places for count in numbers[place]]
    columns = {"history": [*histories] * len(places), options.count_column or "count": counts}
    if len(places) > 1:
        columns["group"] = [labels.get(p + 1, str(p + 1)) for p in places for _ in histories]
    cells = Cells.from_columns(columns.items())
    cells.notes = notes
    return cells


def _statements(text: str) -> tuple[list[list[str]], dict[int, str]]:
    *statements, rest = re.sub(r"(?s)/\*.*?\*/", " ", text).split(";")
    if rest.strip():
        raise ValueError(f"{quote(rest.strip())} has no ';' after it; check that the file is whole")
    records, labels = [], {}
    for statement in map(str.strip, statements):
        if label := _LABEL.fullmatch(statement):
            labels[int(label[1])] = label[2]
        elif statement and not re.match(r"(?i)comment\b", statement):
            records.append(record := statement.split())
            if len(record) != max(2, len(records[0])) or len(record[0]) != len(records[0][0]):
                fault = "lacks a count or differs in length from the first"
            elif not re.fullmatch("[01.]+", record[0]):
                fault = "has something other than 0, 1 or '.' in its history"
            else:
                continue
            raise ValueError(f"the record {quote(' '.join(record))} {fault}; write it as '0101 2;'")
    if not records:
        raise ValueError("it holds no histories; write each as in '0101 2;'")
    return records, labels


def _places(given: str, count: int) -> list[int]:
    places = [part.strip() for part in given.split(",")]
    if not set(places) <= {str(place + 1) for place in range(count)}:
        raise ValueError(
            f"the count_column option names {quote(given)}; give the places of the counts after "
            f"a history, from 1 to {count}, as in '1' or '1,2'"
        )
    return sorted({int(place) - 1 for place in places})


def _group_count(histories: Sequence[str], numbers: list[tuple[str, ...]]) -> int:
    """MARK is told how many groups there are. Without labels, a file may not show it."""
    for count in range(1, len(numbers) + 1):
        # Covariates describe individuals, so they follow counts that add up to 1 in each record.
        if all([n for n in row if n != "0"] == ["1"] for row in zip(*numbers[:count], strict=True)):
            return count
    if not all(n.lstrip("-").isdigit() for n in numbers[1]):
        return 1
    one_group_each = all(sum(n != "0" for n in row) <= 1 for row in zip(*numbers, strict=True))
    # A table of counts lists each history once, and has rare ones in every group.
    tabulated = len(set(histories)) == len(histories) and all(
        all(map(str.isdigit, column)) and {0, 1} & set(map(number, column))
        for column in numbers[1:]
    )
    if one_group_each or tabulated:
        return len(numbers)
    raise ValueError(
        f"the {len(numbers)} numbers after each history could be counts or covariates; give the "
        "places of the counts with the count_column option, as in '1' or '1,2'"
    )
