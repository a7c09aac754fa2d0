"""What was decided about findings after the review: which were rejected, and which are the same."""

from __future__ import annotations

import re

import numpy as np

from recapture._base.disjoint import DisjointSets
from recapture._base.text import plural
from recapture.readers._headings import Role
from recapture.readers._marks import meanings
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Codes, Mask
from recapture.readers._words import FOUND, MISSED, NA, OTHER, fold, kind, number, phrase

_REJECTED = (
    "rejected|invalid|false (positive|alarm)|fp|not (valid|a bug|a defect|an issue|a problem)"
    "|notabug|(works as|by) design(ed)?|works as intended"
)
_ACCEPTED = "valid|accepted|real|true positive|tp|(real |true |valid )?(defect|bug|issue)"
_LINK = re.compile(r"(?i)\bdup(?:licate|e)? of:? *([^\s)]+)")


def _is_headed(column: Column, pattern: str) -> bool:
    flag = column.role in (Role.FLAG, Role.OUTCOME)
    return flag and bool(re.fullmatch(f"(is |was )?(a )?({pattern})", phrase(column.heading)))


def _rejected_by(table: Sheet, column: Column) -> Mask | None:
    """Return the rows that a column rejects, if it is of a kind that could."""
    cells = column.cells
    says_no, says_yes = _is_headed(column, _REJECTED), _is_headed(column, _ACCEPTED)
    if column.role is Role.STATUS or says_no or says_yes:
        pattern = rf"(?!.*\bnot (rejected|invalid|a? ?false))(.* )?({_REJECTED})( .*)?"
    elif column.role in (None, Role.OUTCOME, Role.FLAG, Role.GROUP) and len(cells.spellings) <= 256:
        pattern = _REJECTED
    else:
        return None
    rejected = np.zeros(len(cells), np.bool_)
    if cells.tally[OTHER]:
        rejected = cells.where(lambda cell: re.fullmatch(pattern, phrase(cell[:80])))
    if says_no or says_yes:
        meaning = meanings([column])
        refusals = cells.among(meaning == (FOUND if says_no else MISSED))
        if says_yes and column.is_marks and not refusals.any():
            remedy = "write yes or no in every row, or keep all the findings with the ignore option"
            table.refuse(column, cells.blank, remedy)
        rejected |= refusals
    return rejected


def links(column: Column) -> dict[int, str]:
    """Return the rows that a column calls duplicates, each with the name of its original."""
    cells = column.cells
    if column.role is Role.LINK or _is_headed(column, "duplicate|dup|dupe"):
        named = cells.kinds >= OTHER
        if column.role is Role.LINK or named.any():  # Here 1 is a name.
            named |= cells.where(lambda cell: number(cell) is not None and kind(cell) != NA)
        return dict(zip(np.flatnonzero(named).tolist(), cells[named], strict=True))
    if column.role is Role.STATUS:
        rows = np.flatnonzero(cells.where(_LINK.search))
        return {
            row: _LINK.findall(cell)[0]
            for row, cell in zip(rows.tolist(), cells[rows], strict=True)
        }
    return {}


def triage_columns(table: Sheet) -> list[Column]:
    """Return the columns that reject a finding or link it to another."""
    return [c for c in table.columns if np.any(_rejected_by(table, c)) or links(c)]


def triage(table: Sheet, key: Column | None) -> tuple[Mask, Codes | None]:
    """Return which rows are rejected and, if any are duplicates, the row of each one's original."""
    rejected = np.zeros(len(table), np.bool_)
    for column in table.columns:
        if (rows := _rejected_by(table, column)) is not None:
            rejected |= rows
    originals = _originals(table, key) if key else None
    # A duplicate is often closed as rejected, so it shares its original's fate instead.
    return rejected if originals is None else rejected[originals], originals


def _originals(table: Sheet, key: Column) -> Codes | None:
    linked = [(c, row, name) for c in table.columns for row, name in links(c).items()]
    if not linked:
        return None
    first, places = key.cells.identified
    defect_of = {
        _plain(name): place
        for column in (key, *table.with_role(Role.ID))
        for name, place in zip(column.cells, places.tolist(), strict=True)
    }
    sets = DisjointSets[int]()
    for column, row, name in linked:
        if (original := defect_of.get(_plain(name))) is not None:
            sets.join(int(places[row]), original)
        elif _plain(name) != "0":  # Some trackers write 0 for none.
            raise table.error(column, row, "no finding in the review has that name, so correct it")
    roots = np.array(list(map(sets.root, range(len(first)))))[places]
    if merged := len(first) - len(set(roots.tolist())):
        table.notes.append(f"Links to originals were followed for {plural(merged, 'duplicate')}.")
    return np.where(roots == places, np.arange(len(table)), first[roots])


def _plain(name: str) -> str:
    """A link may be written "#12", or by a data frame as "12.0"."""
    return fold(name).removeprefix("#").removesuffix(".0")


def check_duplicates(table: Sheet, alone: Mask) -> None:
    """Refuse a finding that is called a duplicate but is `alone`, with no other for its defect."""
    remedy = (
        "say which finding it repeats in a column headed 'duplicate of', or count it as a defect "
        "of its own with the ignore option"
    )
    for column in table.columns:
        if column.role is Role.STATUS:
            called = column.cells.where(lambda cell: re.search(r"(?i)\bdup(licate|e)?\b", cell))
            table.refuse(column, called & alone, remedy)
        elif _is_headed(column, "duplicate|dup|dupe"):
            table.refuse(column, column.cells.among(meanings([column]) == FOUND) & alone, remedy)


def note_rejected(table: Sheet, count: int) -> None:
    table.rejected = count
    if count:
        findings = plural(count, "finding")
        table.notes.append(
            f"Triage left out {findings} marked rejected, invalid or false positive."
        )
