"""Laying the findings out as a sheet, with all that a person put in an earlier one."""

from __future__ import annotations

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from recapture._base.text import inert
from recapture._collation.corrections import COLUMNS, DELETED, Earlier
from recapture.readers._collated import APART, SAME, SILENT, STAMP, UNSTAMPED, Stamp, mark
from recapture.readers._raw.finding import Finding
from recapture.readers._words import fold

_LONGEST_CELL = 30_000  # A spreadsheet holds 32,767 characters.
Cells = dict[str, str]


class Groups(NamedTuple):
    """One finding's groups, as in `Grouping`."""

    best: int
    apart: int
    merged: int


def name_defects(
    findings: Sequence[Finding], groups: Mapping[str, Groups], earlier: Earlier
) -> dict[str, str]:
    """Each key's defect. Names last from run to run, and those that a person gave come first."""
    # A rejected finding is in no group, and stays with the defect that it had.
    rows = {f.key: earlier.rows[f.key] for f in findings if f.key in earlier.rows}
    votes: Counter[tuple[int, str]] = Counter()
    for key, row in rows.items():
        if key in groups and row.defect:
            votes[groups[key].best, row.cells["defect"]] += len(rows) if row.moved else 1
    names: dict[object, str] = {}
    taken = set()
    for (group, name), _ in votes.most_common():
        if group not in names and fold(name) not in taken:
            names[group] = name
            taken.add(fold(name))
    taken |= {fold(row.cells["defect"]) for row in (*earlier.rows.values(), *earlier.added)}
    fresh = (f"D{number}" for number in count(1) if f"d{number}" not in taken)
    names |= {key: row.cells["defect"] for key, row in rows.items() if row.defect}
    named = {f.key: groups[f.key].best if f.key in groups else f.key for f in findings}
    names |= {group: next(fresh) for group in dict.fromkeys(named.values()) if group not in names}
    return {key: names[group] for key, group in named.items()}


def lay_out(
    findings: Sequence[Finding],
    groups: Mapping[str, Groups],
    defects: Mapping[str, str],
    silent: Sequence[str],
    earlier: Earlier,
) -> list[Cells]:
    """A row for each distinct finding, with a defect's rows together and its doubtful ones last."""
    doubts = dict(_doubts([finding.key for finding in findings], groups, defects))
    rows, headings = [], {fold(heading): heading for heading in earlier.headings}
    for finding in findings:
        ours = {"defect": defects[finding.key], SAME: "", APART: ""} | doubts.get(finding.key, {})
        given = {headings.get(name, name): cell for name, cell in _cells(finding).items()}
        ours[STAMP] = str(Stamp.of(finding.key, given | ours))
        rows.append(given | ours | _edits(finding.key, earlier))
    # A row that a person added follows its defect, if that has been merged into another.
    heirs = {row.defect: defects[key] for key, row in earlier.rows.items() if key in defects}
    heirs |= {mark(name): name for name in set(defects.values())}
    rows += [r.cells | {"defect": heirs.get(r.defect, r.cells["defect"])} for r in earlier.added]
    order = {name: i for i, name in enumerate(dict.fromkeys(fold(row["defect"]) for row in rows))}
    rows.sort(key=lambda row: (order[fold(row["defect"])], row[APART]))
    active = {fold(row["reviewer"]) for row in rows}
    idle = [name for name in dict.fromkeys(silent) if fold(name) not in active]
    reviews = dict.fromkeys(row["review"] for row in rows) or [""]
    return rows + [{"review": r, "reviewer": name, STAMP: SILENT} for r in reviews for name in idle]


def _edits(key: str, earlier: Earlier) -> Cells:
    """What a person may have written on a finding's row, apart from its defect."""
    if (row := earlier.rows.get(key)) is None or row.stamp is None:
        return {"status": DELETED} if key in earlier.deleted else {}
    doubts = {SAME: row.stamp.same, APART: row.stamp.apart}
    own = [name for name, written in doubts.items() if mark(row.cells[name]) not in ("", written)]
    own += [name for name in ("review", "location") if row.cells[name]]
    if row.noted:
        own += [name for name in row.cells if name not in UNSTAMPED]
    return {name: row.cells[name] for name in own}


def _cells(finding: Finding) -> Cells:
    own = {name: getattr(finding, name) for name in ("review", "reviewer", "location", "text")}
    cells = finding.kept | own | {"status": "rejected" * finding.rejected}
    return {fold(name): " ".join(cell.split())[:_LONGEST_CELL] for name, cell in cells.items()}


def _doubts(
    keys: Sequence[str], groups: Mapping[str, Groups], defects: Mapping[str, str]
) -> Iterator[tuple[str, Cells]]:
    """The largest part of a defect is taken for the defect itself, and so is the largest defect."""
    parts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    kin: defaultdict[int, Counter[str]] = defaultdict(Counter)
    grouped = [(key, groups[key]) for key in keys if key in groups]
    for key, (best, apart, merged) in grouped:
        parts[best][apart] += 1
        kin[merged][defects[key]] += 1
    places = {
        part: n for each in parts.values() for n, (part, _) in enumerate(each.most_common(), 1)
    }
    largest = {merged: each.most_common(1)[0][0] for merged, each in kin.items()}
    said = set(largest.values())
    for key, (_, apart, merged) in grouped:
        if places[apart] > 1:
            yield key, {APART: f"part {places[apart]}"}
        elif defects[key] not in said:
            said.add(defects[key])
            yield key, {SAME: largest[merged]}


def as_csv(rows: Sequence[Cells], earlier: Earlier) -> str:
    """A column that would be blank is left out, unless a person is meant to write in it."""
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    ours = [name for name in COLUMNS[:-1] if name in filled or name not in ("review", "location")]
    names = dict.fromkeys([*earlier.headings, *ours, *(n for n in filled if n != STAMP), STAMP])
    text = io.StringIO()
    lines = [names, *([row.get(name, "") for name in names] for row in rows)]
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def _inert(cell: str) -> str:
    """A person's own line breaks stay."""
    first, *rest = cell.splitlines() or [""]
    return "\n".join([inert(first), *map(inert, rest)])
