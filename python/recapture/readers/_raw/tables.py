"""Findings in a table, or in dicts."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from recapture.readers._cells import Cells, cell_text
from recapture.readers._headings import Role
from recapture.readers._layout.header import find_table
from recapture.readers._prose import text_columns
from recapture.readers._raw.finding import Finding, Gathered
from recapture.readers._raw.options import RawOptions
from recapture.readers._reading import EmptyError, folded, listing, quote
from recapture.readers._sheet import Column, Sheet, blank_rows
from recapture.readers._triage import triage
from recapture.readers._words import fold, phrase

_FIELDS = "reviewer", "text", "location", "review", "rule"
_AUTHOR = "author|(user|author) login|commenter|submitter|submitted by"
_LOCATION = "locations?|where|place|position|loc"
_PART = "section|page|function|method|contract|module|component"
_RULE = "(rule|check)( (id|name|code))?"


def read_records(records: Sequence[Any], gathered: Gathered) -> None:
    gathered.make_room(len(records))
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise TypeError(f"findings[{index}] is {record!r}; give a dict, as the first is")
        cells: dict[str, Any] = {name: cell_text(record.get(name)).strip() for name in _FIELDS}
        finding = Finding(**cells, given=record)
        if not (finding.reviewer and (finding.text or finding.location)):
            lacking = "text" if finding.reviewer else "reviewer"
            raise ValueError(
                f"findings[{index}] has no {lacking}; give each a 'reviewer' and a 'text', and if "
                "you like a 'location' and a 'review'"
            )
        gathered.findings.append(finding)


def read_cells(
    cells: Cells, name: Callable[[], str] | None, options: RawOptions, gathered: Gathered
) -> None:
    """`name()` is the reviewer of a table that names none."""
    table = find_table(cells, options.reading, totals=not cells.headed)
    table.leave_out(folded(options.ignore))
    gathered.make_room(len(table))
    texts = _given(table, options.text_column, "text_column") or text_columns(table)
    if not texts:
        raise ValueError(
            "no column is headed 'text', 'title' or the like; give the findings such a heading, "
            "or name their column with the text_column option"
        )
    places = _given(table, options.location_column, "location_column") or _places(table)
    reviews = _given(table, options.review_column, "review_column") or table.with_role(Role.REVIEW)
    reviews = [column for column in reviews if not column.is_blank]
    finders = _finders(table, name is not None, options)
    author = "" if finders or name is None else name()
    _check_rows(table, texts, places, [*finders, *reviews])
    if not len(table):
        raise EmptyError("it lists no findings")
    rules = _headed(table, _RULE)[:1]
    kept = {c.name: c.name for c in (*table.with_role(Role.GROUP), *_headed(table, "severity"))}
    kept |= {"rule": rules[0].name} if rules else {}
    fields = ((finders, ""), (texts, "\n"), (places, ":"), (reviews, ", "), (rules, ""))
    joined = zip(*(_joined(table, *field) for field in fields), strict=True)
    headings = [column.name for column in table.columns]
    rows = zip(*(column.cells for column in table.columns), strict=True)
    rejected, originals = triage(table, table.first(Role.ID, Role.FINDING, Role.DEFECT))
    findings = []
    for own, row, is_rejected in zip(joined, rows, rejected.tolist(), strict=True):
        finding = Finding(*own)
        finding.reviewer, finding.rejected = finding.reviewer or author, is_rejected
        record = dict(zip(headings, row, strict=True))
        finding.kept = {ours: record[theirs] for ours, theirs in kept.items()}
        finding.given = record | dict(finding.shown)
        findings.append(finding)
    gathered.findings += findings
    if originals is not None:
        gathered.same += [(findings[i], findings[k]) for i, k in enumerate(originals) if i != k]
    gathered.notes += table.notes
    if any(len(column.cells.names) > 1 for column in reviews):
        by = listing(column.name for column in reviews)
        gathered.notes.append(f"Findings were compared only within each value of {by}.")


def _given(table: Sheet, names: str | None, option: str) -> list[Column]:
    if names is None:
        return []
    return [
        table.named(name, option) for name in ([names] if table.has(names) else names.split(","))
    ]


def _headed(table: Sheet, pattern: str) -> list[Column]:
    return [c for c in table.columns if re.fullmatch(pattern, phrase(c.heading)) and not c.is_blank]


def _places(table: Sheet) -> list[Column]:
    file = table.with_role(Role.FILE) or _headed(table, _LOCATION) or _headed(table, _PART)
    line = table.with_role(Role.LINE) or _headed(table, f"lines|{_LOCATION}")
    return list(dict.fromkeys(file[:1] + line[:1]))


def _finders(table: Sheet, optional: bool, options: RawOptions) -> list[Column]:
    if options.reviewer_column is not None and (not optional or table.has(options.reviewer_column)):
        return [table.named(options.reviewer_column, "reviewer_column")]
    finders = [c for c in table.with_role(Role.FINDER) if not (table and c.is_blank)]
    finders = (
        [c for c in finders if fold(c.name) == "reviewer"] or finders or _headed(table, _AUTHOR)
    )
    if len(finders) > 1:
        raise ValueError(
            f"either {quote(finders[0].name)} or {quote(finders[1].name)} could name the "
            "reviewers; choose one with the reviewer_column option"
        )
    if not finders and not optional:
        raise ValueError(
            "no column is headed 'reviewer'; name it with the reviewer_column option, or give a "
            "file for each reviewer"
        )
    return finders


def _check_rows(
    table: Sheet, texts: list[Column], places: list[Column], names: list[Column]
) -> None:
    """Leave out a file's footnotes, and refuse a row that is not a whole finding."""
    for column in *texts, *places, *names:
        table.check_errors(column)
    for column in table.columns:
        if not column.heading and column.number > min(text.number for text in texts):
            remedy = "it has no heading, so put quotes around each text or set the separator option"
            table.refuse(column, ~column.cells.blank, remedy)
    if not table.source.headed:
        bare = blank_rows(table.columns[1:], len(table)) if names else np.arange(0)
        empty = np.union1d(bare, blank_rows([*texts, *places], len(table)))
        table.ignore(empty.tolist(), "headings or footnotes, not findings,")
    table.check_whole([*texts, *names])
    if len(empty := blank_rows([*texts, *places], len(table))):
        raise table.error(texts[0], int(empty[0]), "describe the finding, or delete the row")
    for column in names:
        table.refuse(column, column.cells.blank, "fill it in on every row")
    if names:
        headings = (c.cells.where(c.heading.__eq__) for c in (names[0], texts[0]))
        table.refuse(
            names[0], np.logical_and(*headings), "the header is repeated, so delete the row"
        )


def _joined(table: Sheet, columns: list[Column], joint: str) -> list[str]:
    if not columns:
        return [""] * len(table)
    if joint == ":" and columns[0].role is Role.LINE:  # Lines of a file that is not named.
        return [cell and f"line {cell}" for cell in columns[0].cells]
    rows = zip(*(column.cells for column in columns), strict=True)
    return [joint.join(dict.fromkeys(filter(None, row))) for row in rows]
