"""Tables that come with the same figures for each document, and with notes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from recapture._base.table import Table
from recapture.evaluation._errors import Errors

Row: TypeAlias = dict[str, Any]


class Setting(NamedTuple):
    """What a row is about. `defects` is None for whole documents."""

    method: str
    reviewers: int
    defects: int | None


# Each setting's errors, by document.
Samples: TypeAlias = Mapping[Setting, Mapping[str, Errors]]


class DocumentTable(Table):
    """Rows over all documents together. `by_document` has them apart, and `notes` any caveats."""

    def __init__(
        self,
        rows: Sequence[Row],
        by_document: Sequence[Row],
        shown: Sequence[str],
        notes: Sequence[str],
        seed: int | None,
        study: Mapping[str, Any],
    ) -> None:
        self.notes = tuple(notes)
        origin: Row = {"seed": seed, "study": {**study, "notes": self.notes}}
        sized = any(row["defects"] for row in rows)
        shown = [*Setting._fields[: 2 + sized], *shown]
        super().__init__(list(rows[0]), [list(row.values()) for row in rows], shown=shown, **origin)
        self.by_document = tabulate(by_document, ["document", *shown], **origin)


def tabulate(rows: Sequence[Row], shown: Sequence[str] = (), **origin: Any) -> Table:
    """A table of rows that have the same keys in the same order."""
    columns = list(rows[0] if rows else shown)
    shown = [name for name in shown if name in columns]
    return Table(columns, [list(row.values()) for row in rows], shown=shown, **origin)
