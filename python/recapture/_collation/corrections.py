"""A sheet from an earlier run, and what a person has changed in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recapture._base.text import restored
from recapture._collation.answers import Answer
from recapture.readers._collated import APART, SAME, SILENT, STAMP, Stamp, is_collated, mark
from recapture.readers._formats import grids
from recapture.readers._layout.header import find_table
from recapture.readers._raw.finding import Finding
from recapture.readers._reading import EmptyError, ReadOptions
from recapture.readers._triage import triage
from recapture.readers._words import fold

COLUMNS = "defect", SAME, APART, "review", "reviewer", "location", "text", "status", STAMP
DELETED = "rejected (row deleted)"


@dataclass
class Row:
    """`stamp` is None for a row that a person added."""

    cells: dict[str, str]
    stamp: Stamp | None
    rejected: bool

    @cached_property
    def defect(self) -> str:
        return mark(self.cells["defect"])

    @property
    def moved(self) -> bool:
        return self.stamp is not None and self.stamp.defect != self.defect

    @cached_property
    def noted(self) -> bool:
        """Whether a person wrote something here that no answer records."""
        return self.stamp is not None and self.stamp.rest != Stamp.of("", self.cells).rest


@dataclass
class Earlier:
    """`rows` holds those that `collate` wrote, by key, and `deleted` the keys of any that went."""

    rows: dict[str, Row] = field(default_factory=dict)
    added: list[Row] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    deleted: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, path: Path | None) -> Earlier:
        if path is None or not path.exists():
            return cls()
        try:
            return cls._of(path)
        except EmptyError:
            return cls()
        except ValueError as error:
            raise ValueError(f"cannot update {path}: {error}") from None

    @classmethod
    def _of(cls, path: Path) -> Earlier:
        table = find_table(grids(path, ReadOptions())[0], ReadOptions(), totals=False)
        if not (is_collated(table) and table.has(STAMP)):
            raise ValueError(
                f"it has no columns headed 'defect' and {STAMP!r}, so writing over it could lose "
                "someone's work; move it, or give another output"
            )
        if table.ignored_rows:
            raise ValueError(f"row {table.ignored_rows[0]} is above the headings; move it below")
        names = [fold(c.name) if fold(c.name) in COLUMNS else c.name for c in table.columns]
        for name in names:
            table.named(name, "")  # Refuses a heading that is used twice.
        earlier = cls(headings=names)
        rejected = triage(table, None)[0].tolist()
        lines = zip(rejected, *(column.cells for column in table.columns), strict=True)
        rows = []
        for is_rejected, *line in lines:
            cells = dict.fromkeys(COLUMNS, "") | dict(zip(names, map(restored, line), strict=True))
            if cells["defect"] or cells[STAMP] != SILENT:
                rows.append(Row(cells, Stamp.parse(cells[STAMP]), is_rejected))
        for row in sorted(rows, key=lambda row: row.moved):
            if row.stamp is None or earlier.rows.setdefault(row.stamp.key, row) is not row:
                row.stamp, row.cells[STAMP] = None, ""  # A copy of a row is a new one.
                earlier.added.append(row)
        return earlier

    def rejects(self, finding: Finding) -> bool:
        """What a person wrote on its row overrules its source."""
        if (row := self.rows.get(finding.key)) and row.noted:
            return row.rejected
        return finding.rejected or finding.key in self.deleted

    def corrections(self, alike: Iterable[tuple[str, str]]) -> Iterator[Answer]:
        """A moved finding is its new defect's and not its old one's. A cleared doubt is settled.

        `alike` pairs the keys of the findings that a guess might bring together.
        """
        now, then = defaultdict(list), defaultdict(list)
        stamped = [(row, row.stamp) for row in self.rows.values() if row.stamp and row.defect]
        for row, stamp in sorted(stamped, key=lambda each: (each[0].moved, each[1].apart)):
            now[row.defect].append(stamp.key)
            then[stamp.defect].append(stamp.key)
        # What stayed in a defect that was changed must not fall apart for want of what left it.
        changed = {row.defect for row, stamp in stamped if stamp.apart and not row.cells[APART]}
        changed.update(*((row.defect, stamp.defect) for row, stamp in stamped if row.moved))
        for row, stamp in stamped:
            sure = row.defect in changed and not row.cells[APART]
            if (row.moved or sure) and (first := now[row.defect][0]) != stamp.key:
                yield Answer(stamp.key, first, True)
            if row.moved or (stamp.same and not row.cells[SAME]):
                others = then[stamp.defect if row.moved else stamp.same]
                elsewhere = (key for key in others if self.rows[key].defect != row.defect)
                yield from (Answer(stamp.key, key, False) for key in elsewhere)
        # A defect that a person made stands alone, and two that a person added to stay two.
        grown = {row.defect for row, _ in stamped if row.moved}
        made = {name for name in grown if self.rows[now[name][0]].moved}
        for pair in alike if grown else ():
            names = {self.rows[key].defect for key in pair if key in self.rows} - {""}
            if len(names) == 2 and (names <= grown or names & made):
                yield Answer(*pair, False)
