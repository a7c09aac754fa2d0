"""Tables of tallies: how many defects one reviewer found, how many two, and so on."""

from __future__ import annotations

import re

from recapture._base.checks import MAX_REVIEWERS
from recapture._base.text import plural
from recapture._model.counts import Counts
from recapture.readers._headings import Role
from recapture.readers._marks import whole_numbers
from recapture.readers._reading import NoReviewError, ReadOptions
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Texts
from recapture.readers._words import phrase

_DEFECTS = "f|f ?k|f ?i|n|(n |num )?(defects|bugs|faults|issues)( found)?|defect count"
_FINDERS = (
    "k|i|j|times( found| detected| captured)?|captures|found by( k| n)?( reviewers)?"
    "|((number|no|#) of |n |num )?(reviewers|finders|inspectors|detections)( who .*)?"
)


def _headed(table: Sheet, pattern: str) -> Column | None:
    matches = re.compile(pattern).fullmatch
    return next((column for column in table.columns if matches(phrase(column.heading))), None)


def down(table: Sheet) -> list[Column | None]:
    """Return the finders, the counts and the finds per reviewer of a table that runs down."""
    counts = table.first(Role.COUNT) or _headed(table, _DEFECTS)
    return [_headed(table, _FINDERS), counts, _headed(table, "per reviewer")]


def across(table: Sheet, letter: str) -> dict[int, Column]:
    """Return the columns f1, f2... of a table that gives each review a row."""
    pattern = re.compile(rf"{letter} (\d{{1,3}})")
    matches = ((pattern.fullmatch(phrase(column.heading)), column) for column in table.columns)
    return {int(match[1]): column for match, column in matches if match}


def prepare_tallies(table: Sheet, options: ReadOptions) -> list[Column]:
    if row := across(table, "f"):
        return [*row.values(), *across(table, "n").values()]
    if down(table)[1] is None:
        raise NoReviewError("it has no tallies; head two columns 'finders' and 'defects'")
    return list(filter(None, down(table)))


def read_tallies(table: Sheet, options: ReadOptions) -> Counts:
    tallies, per_reviewer = _row(table) if across(table, "f") else _columns(table)
    if unfound := tallies.pop(0, 0):
        table.notes.append(f"The tallies leave out {plural(unfound, 'defect')} that nobody found.")
    reviewers = len(options.roster or per_reviewer or ())
    if not reviewers:
        reviewers = max(tallies, default=0)
        table.notes.append(
            f"The tallies stop at {reviewers}, so that is taken as the number of reviewers. "
            "If more took part, add tallies of 0."
        )
    if any(count and finders > reviewers for finders, count in tallies.items()):
        raise ValueError(f"some defects have more finders than the {reviewers} reviewers; recount")
    return Counts([tallies.get(k + 1, 0) for k in range(reviewers)], per_reviewer)


def _row(table: Sheet) -> tuple[dict[int, int], list[int] | None]:
    if len(table) != 1:
        raise ValueError(
            f"it has {len(table)} rows of tallies; give one, or set the review_column option"
        )
    f, n = ({k: whole_numbers(table, c)[0] for k, c in across(table, a).items()} for a in "fn")
    return f, [n[j] for j in sorted(n)] or None


def _columns(table: Sheet) -> tuple[dict[int, int], list[int] | None]:
    finders, counts, per_reviewer = down(table)
    assert counts is not None
    numbers = list(range(1, len(table) + 1))
    if finders is not None:
        numbers = whole_numbers(table, finders, MAX_REVIEWERS)
        if repeat := Texts.of(list(map(str, numbers))).first_repeat():
            raise table.error(finders, repeat[1], "give each number one row")
    tallies = dict(zip(numbers, whole_numbers(table, counts), strict=True))
    return tallies, whole_numbers(table, per_reviewer) if per_reviewer else None
