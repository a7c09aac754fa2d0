"""Tables of counts: defects by number of finders, or by pattern of finders."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from recapture._base.checks import MAX_DEFECTS, MAX_DEFECTS_READ, MAX_REVIEWERS, check_memory
from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers import _words as words
from recapture.readers._columns import marked_columns, reviewer_columns
from recapture.readers._marks import assemble, group_labels, read_marks
from recapture.readers._names import first_repeat
from recapture.readers._reading import NoReviewError, ReadOptions
from recapture.readers._sheet import Column, Sheet
from recapture.readers._words import FOUND, OTHER, Role

_DEFECTS = "f|f ?k|f ?i|n|(n |num )?(defects|bugs|faults|issues)( found)?|defect count"
_HISTORY = "ch|(capture |encounter )?history|pattern"


def _headed(table: Sheet, pattern: str) -> Column | None:
    return next((c for c in table.columns if re.fullmatch(pattern, words.phrase(c.heading))), None)


def _count_column(table: Sheet) -> Column | None:
    return table.pick(None, "", Role.COUNT) or _headed(table, _DEFECTS)


def _whole_numbers(table: Sheet, column: Column, most: int = MAX_DEFECTS) -> list[int]:
    values = []
    for row, cell in enumerate(column.cells):
        # 1.000 could be one or a thousand.
        value = None if re.search(r"[1-9]\d*\.\d{3}\s*$", cell) else words.number(cell)
        if value is None or not 0 <= value <= most or not value.is_integer():
            raise table.error(column, row, f"give a whole number from 0 to {most}, in digits alone")
        values.append(int(value))
    return values


def _across(table: Sheet, letter: str) -> dict[int, Column]:
    """Return the columns f1, f2... of a table that gives each review a row."""
    matches = (
        (re.fullmatch(rf"{letter} (\d{{1,3}})", words.phrase(c.heading)), c) for c in table.columns
    )
    return {int(match[1]): column for match, column in matches if match}


def holds_tallies(table: Sheet) -> bool:
    if 1 in _across(table, "f") and (len(table) == 1 or not _across(table, "f")[1].is_marked):
        return True
    finders, counts = _headed(table, words.FINDER_COUNT), _count_column(table)
    if (
        counts is None
        or table.with_role(Role.ID)
        or len(marked_columns(table, [finders, counts])) > 1
    ):
        return False
    if finders is None:
        return words.phrase(counts.heading) == "frequencies"
    if len(finders.heading) == 1 and len(table) > 1 and not finders.tally[OTHER]:
        return False  # A reviewer called K.
    return all(words.number(cell) is not None for cell in finders.cells[:1] + counts.cells[:1])


class TallyTable:
    """How many defects one reviewer found, how many two, and so on."""

    def __init__(self, table: Sheet, options: ReadOptions) -> None:
        self.options = options
        self.finders, self.counts = _headed(table, words.FINDER_COUNT), _count_column(table)
        self.per_reviewer = _headed(table, "per reviewer")
        self.across = _across(table, "f"), _across(table, "n")
        if self.across[0]:
            self.used: list[Column | None] = [*self.across[0].values(), *self.across[1].values()]
        elif self.counts is None:
            raise NoReviewError("it has no tallies; head two columns 'finders' and 'defects'")
        else:
            self.used = [self.finders, self.counts, self.per_reviewer]

    def read(self, table: Sheet) -> Counts:
        tallies, per_reviewer = self._row(table) if self.across[0] else self._columns(table)
        if unfound := tallies.pop(0, 0):
            table.notes.append(f"Known defects that no reviewer found were left out: {unfound:,}.")
        reviewers = len(self.options.roster or per_reviewer or ())
        if not reviewers:
            reviewers = max(tallies, default=0)
            table.notes.append(
                f"The tallies stop at {reviewers}, so that is taken as the number of reviewers. "
                "If more took part, add tallies of 0."
            )
        if any(count and finders > reviewers for finders, count in tallies.items()):
            raise ValueError(
                f"some defects have more finders than the {reviewers} reviewers; recount"
            )
        return Counts([tallies.get(k + 1, 0) for k in range(reviewers)], per_reviewer)

    def _row(self, table: Sheet) -> tuple[dict[int, int], list[int] | None]:
        if len(table) != 1:
            raise ValueError(
                f"it has {len(table)} rows of tallies; give one, or set the review_column option"
            )
        f, n = (
            {k: _whole_numbers(table, table.same(c))[0] for k, c in a.items()} for a in self.across
        )
        return f, [n[j] for j in sorted(n)] or None

    def _columns(self, table: Sheet) -> tuple[dict[int, int], list[int] | None]:
        assert self.counts is not None
        finders = list(range(1, len(table) + 1))
        if self.finders is not None:
            finders = _whole_numbers(table, table.same(self.finders), MAX_REVIEWERS)
            if repeat := first_repeat(list(map(str, finders))):
                raise table.error(table.same(self.finders), repeat[1], "give each number one row")
        counts = _whole_numbers(table, table.same(self.counts))
        per_reviewer = (
            _whole_numbers(table, table.same(self.per_reviewer)) if self.per_reviewer else None
        )
        return dict(zip(finders, counts, strict=True)), per_reviewer


def holds_histories(table: Sheet) -> bool:
    history, counts = _headed(table, _HISTORY), _count_column(table)
    if history is not None and all(re.fullmatch(r"\s*[\d.]+\s*", c) for c in history.cells[:20]):
        return True
    marked = marked_columns(table, [counts])
    if counts is None or len(marked) < 2 or counts.role not in (None, Role.COUNT):
        return False
    if any(c is not counts and c.role is not Role.GROUP and c.is_text for c in table.columns):
        return False
    if not re.fullmatch("count|freq.*|n|number of .*", words.phrase(counts.heading)):
        return False
    if counts.role is None and not counts.tally[OTHER]:
        return False  # A reviewer called N.
    finders = sum(column.marks == FOUND for column in marked)
    figures = [words.number(cell) for cell in counts.cells]
    return not table.with_role(Role.ID, Role.DEFECT) and not np.array_equal(figures, finders)  # type: ignore[arg-type]


class Histories:
    """Patterns of finders, as "0101" or as columns of marks, and how many defects show each."""

    def __init__(self, table: Sheet, options: ReadOptions) -> None:
        self.options = options
        self.history, self.counts = _headed(table, _HISTORY), _count_column(table)
        self.group = table.pick(options.group, "group", Role.GROUP)
        taken = [self.history, self.counts, self.group]
        self.reviewers = [] if self.history else reviewer_columns(table, options, taken)
        self.used = [*taken, *self.reviewers]

    def read(self, table: Sheet) -> Review:
        columns = [table.same(column) for column in self.reviewers]
        if self.history is not None:
            columns = self._spread(table, table.same(self.history))
        found, absent = read_marks(table, columns, self.options)
        counts = _whole_numbers(table, table.same(self.counts)) if self.counts else [1] * len(table)
        if sum(counts) > MAX_DEFECTS_READ:
            raise ValueError(
                f"it counts {sum(counts):,} defects and the limit is {MAX_DEFECTS_READ:,}; "
                "give tallies instead"
            )
        check_memory("the review", 3 * sum(counts) * len(columns), "give tallies instead")
        rows = np.repeat(np.arange(len(table)), counts)
        labels = group_labels(table.same(self.group)) if self.group else []
        groups = [labels[row] for row in rows.tolist()] if labels else None
        names = [column.name for column in columns]
        return assemble(table, self.options, found[rows], names, np.any(absent, 0), None, groups)

    def _spread(self, table: Sheet, history: Column) -> list[Column]:
        """Give each reviewer a column. Program MARK writes "." for one who was not looking."""
        patterns = [cell.strip() for cell in history.cells]
        if not patterns:
            raise NoReviewError("it holds no histories; write each as in '0101'")
        for row, pattern in enumerate(patterns):
            if len(pattern) != len(patterns[0]) or not re.fullmatch("[01.]{1,1000}", pattern):
                remedy = "write a 0 or 1 for every reviewer (up to 1,000), and keep leading zeros"
                raise table.error(history, row, remedy)
        columns = [
            replace(history, heading=f"R{j + 1}", cells=[c.replace(".", "NA") for c in cells])
            for j, cells in enumerate(zip(*patterns, strict=True))
        ]
        spread = replace(table, columns=columns)
        return [spread.named(name, "reviewers") for name in self.options.reviewers or ()] or columns
