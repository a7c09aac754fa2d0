"""Tables that name the finders: a row for each finding, or a list for each defect."""

from __future__ import annotations

import re
from difflib import get_close_matches
from itertools import chain

import numpy as np

from recapture._base.checks import check_memory, check_reviewers
from recapture._model.review import Review
from recapture.readers import _words as words
from recapture.readers._columns import IDENTIFIERS
from recapture.readers._finding_columns import finding_columns
from recapture.readers._marks import NA_REMEDY, assemble, group_labels, read_marks
from recapture.readers._names import Codes, encode, first_repeat, identify, split_lists
from recapture.readers._reading import NoReviewError, ReadOptions, listing, quote
from recapture.readers._sheet import Column, Mask, Sheet, check_last_row
from recapture.readers._words import Role, fold

_NOBODY = re.compile(r"|-+|\N{EN DASH}|—|none|nobody|no one|(at |in )?(the |review )?meeting")
_EVERYBODY = re.compile(r"all( reviewers)?|both|everyone|everybody")


class Findings:
    """The columns of a table of findings, chosen once and read for each review in it."""

    def __init__(self, table: Sheet, options: ReadOptions) -> None:
        self.options = options
        self.defect, self.finder, self.outcome = finding_columns(table, options)
        self.group = table.pick(options.group, "group", Role.GROUP)
        self.used = [self.defect, self.finder, self.group, self.outcome]
        self.layout = "long"
        table.ignore(self._footnotes(table))
        needed = filter(None, [self.defect, self.finder, self.outcome])
        check_last_row(table, max(needed, key=lambda column: column.number))

    def _footnotes(self, table: Sheet) -> list[int]:
        names = self.defect.cells
        last = range(len(table))[-20:]
        longest = max((len(name.split()) for name in names[: max(1, last.start)][:100]), default=0)
        unfound = (row for row in last if not self.finder.cells[row].strip())
        return [row for row in unfound if len(names[row].split()) > longest]

    def read(self, table: Sheet) -> Review:
        defects, rows, respelt = identify(table.same(self.defect).cells)
        cells, cell_of_row = encode(table.same(self.finder).cells)
        lists = self._finders(table, cells, cell_of_row, once_each=len(defects) == len(table))
        reviewers, codes, merged = identify(list(chain.from_iterable(lists)))
        self._check_names(table, defects, rows, reviewers)
        if respelt or merged:
            spellings = listing([*merged, *respelt])
            table.notes.append(f"Matched despite their case or spacing: {spellings}.")
        check_memory("the review", 3 * len(defects) * len(reviewers), "give tallies instead")

        # Each row stands for one pair of a defect and a reviewer for each name in its cell.
        sizes = np.array(list(map(len, lists)), np.intp)
        row_of_pair = np.repeat(np.arange(len(table)), sizes[cell_of_row])
        shift = np.cumsum(sizes)[cell_of_row] - np.cumsum(sizes[cell_of_row])
        who = codes[np.arange(len(row_of_pair)) + shift[row_of_pair]]
        shape = len(defects), len(reviewers)
        matrix, absent = self._matrix(table, row_of_pair, rows[row_of_pair], who, shape)
        self.layout = "lists" if sizes.max(initial=0) > 1 else "long"
        if self.outcome is None:
            self._check_overlap(table, matrix)
        if np.count_nonzero(matrix) < len(who):
            self._check_blocks(table, row_of_pair, rows[row_of_pair] * len(reviewers) + who)
        table.notes += _misspellings(reviewers, np.bincount(who, minlength=len(reviewers)))
        if self.options.reviewers:
            matrix, reviewers, absent = self._select(matrix, reviewers, absent)
        groups = self._groups(table, table.same(self.group), rows) if self.group else None
        return assemble(table, self.options, matrix, reviewers, absent, defects, groups)

    def _finders(
        self, table: Sheet, cells: list[str], codes: Codes, once_each: bool
    ) -> list[list[str]]:
        known = {fold(name) for name in self.options.roster or ()}
        lists = [[cell] for cell in cells]
        if self.options.layout != "long":
            lists = split_lists(cells, known, once_each)
        finder = table.same(self.finder)
        for code, names in enumerate(lists):
            for name in [name for name in names if fold(name) not in known]:
                if _NOBODY.fullmatch(fold(name)):
                    remedy = None
                elif _EVERYBODY.fullmatch(fold(name)):
                    remedy = "name each reviewer who found the defect"
                elif fold(name) == fold(finder.heading):
                    remedy = "the header is repeated, so put each review in its own file"
                elif words.mark(name) == words.NA:
                    remedy = None if self.options.na else f"name the finder, or {NA_REMEDY}"
                else:
                    continue
                if remedy:
                    raise table.error(finder, int(np.argmax(codes == code)), remedy)
                names.remove(name)
        return lists

    def _check_names(
        self, table: Sheet, defects: list[str], rows: Codes, reviewers: list[str]
    ) -> None:
        if not reviewers and not self.options.roster:
            raise NoReviewError("it names no reviewer; list them with the roster option")
        check_reviewers("the table", max(1, len(reviewers)))
        if "" in defects:
            row = int(np.argmax(rows == defects.index("")))
            remedy = "name the defect, and give reviewers who found nothing in the roster option"
            raise table.error(table.same(self.defect), row, remedy)
        finder = table.same(self.finder)
        if table.grid.ends_abruptly and len(table) and finder is table.columns[-1]:
            last = re.split("[;,|]", finder.cells[-1])[-1].strip()
            longer = [name for name in reviewers if name != last and name.startswith(last)]
            listed = re.compile(rf"(^|[;,|])\s*{re.escape(last)}\s*($|[;,|])")
            if last and longer and not any(map(listed.search, set(finder.cells[:-1]))):
                remedy = f"it may be {quote(longer[0])} cut short, so finish the line and end it"
                raise table.error(finder, len(table) - 1, remedy)

    def _matrix(
        self, table: Sheet, row_of_pair: Codes, what: Codes, who: Codes, shape: tuple[int, int]
    ) -> tuple[Mask, Mask]:
        matrix, absent = np.zeros(shape, np.bool_), np.zeros(shape[1], np.bool_)
        if self.outcome is None:
            matrix[what, who] = True
            finds = len(who)
        else:
            outcome = table.same(self.outcome)
            found, unknown = (a[row_of_pair, 0] for a in read_marks(table, [outcome], self.options))
            if words.phrase(outcome.heading) == "missed":
                found = ~found & (outcome.marks[row_of_pair] != words.NA)
            absent[who[unknown]] = True
            matrix[what[found], who[found]] = True
            finds = int(found.sum())
            if (clash := matrix[what, who] & ~found & ~unknown).any():
                remedy = "another row says that this reviewer found this defect, so delete one"
                raise table.error(outcome, row_of_pair[clash.argmax()], remedy)
        if repeats := finds - np.count_nonzero(matrix):
            table.notes.append(f"Repeated findings were counted once: {repeats:,}.")
        return matrix, absent

    def _check_overlap(self, table: Sheet, matrix: Mask) -> None:
        """Refuse the tables in which every finding would wrongly look unique, or shared by all."""
        if self.options.defect_column is not None or self.layout == "lists" or len(table) < 2:
            return
        if len(table) == matrix.shape[1] and (
            words.phrase(self.defect.heading).endswith("s")
            or any(re.search("[;,]", cell) for cell in table.same(self.defect).cells)
        ):
            raise NoReviewError(
                f"{quote(self.defect.name)} seems to list or count each reviewer's defects; "
                "give each finding its own row"
            )
        if len(table) == len(matrix):
            finders = set(table.same(self.finder).cells)
            if self.options.layout is None and all(cell.strip().isdigit() for cell in finders):
                raise ValueError(
                    f"{quote(self.finder.name)} may count the finders instead of naming them; give "
                    "tallies if so, or else set the layout option to 'long'"
                )
            for other in table.with_role(*IDENTIFIERS):
                if first_repeat([cell for cell in other.cells if cell.strip()]):
                    raise ValueError(
                        f"{quote(self.defect.name)} differs on every row but {quote(other.name)} "
                        "repeats; say which identifies a defect with the defect_column option"
                    )

    def _check_blocks(self, table: Sheet, row_of_pair: Codes, pairs: Codes) -> None:
        """Refuse findings that repeat in separate blocks of rows, which may be separate reviews."""
        used = {column.number for column in self.used if column}
        for column in table.columns:
            if column.number in used or re.search("date|time|status", words.phrase(column.heading)):
                continue
            values, codes = encode(column.cells)
            if 1 < len(values) <= len(table) // 3 and (np.diff(codes) >= 0).all():
                within = len(np.unique(pairs * len(values) + codes[row_of_pair]))
                if within > len(np.unique(pairs)):
                    raise ValueError(
                        f"the same findings appear under different values of {quote(column.name)}; "
                        "set the review_column option if those are separate reviews, or else the "
                        "ignore option"
                    )

    def _select(self, matrix: Mask, names: list[str], absent: Mask) -> tuple[Mask, list[str], Mask]:
        places = {fold(name): j for j, name in enumerate(names)}
        for name in self.options.reviewers or ():
            if fold(name) not in places:
                raise ValueError(
                    f"the reviewers option names {quote(name)}; give some of {listing(names)}, "
                    "and those who found nothing in the roster option"
                )
        chosen = list(dict.fromkeys(places[fold(name)] for name in self.options.reviewers or ()))
        return matrix[:, chosen], [names[j] for j in chosen], absent[chosen]

    def _groups(self, table: Sheet, column: Column, rows: Codes) -> list[str]:
        labels, codes = encode(group_labels(column))
        typed = np.flatnonzero(codes != (labels.index("(none)") if "(none)" in labels else -1))
        chosen = codes[np.unique(rows, return_index=True)[1]]
        defects, first = np.unique(rows[typed], return_index=True)
        chosen[defects] = codes[typed[first]]
        if (chosen[rows[typed]] != codes[typed]).any():
            table.notes.append(f"Where rows disagree on {quote(column.name)}, the first was used.")
        return [labels[code] for code in chosen.tolist()]


def _misspellings(names: list[str], rows: Codes) -> list[str]:
    """Point out a name that appears once and is nearly another, as "Reviwer A" is."""
    rare = [name for name, count in zip(names, rows, strict=True) if count == 1][:20]
    return [
        f"{quote(name)} appears once, and was not taken for {quote(other)}."
        for name in rare
        for other in get_close_matches(name, [n for n in names if _differ(n, name)], 1, 0.7)
    ]


def _differ(first: str, second: str) -> bool:
    """Whether two names differ by more than the letter or number that ends them."""
    return len({re.sub(r"(\d+|\b\w)$", "", name) for name in (first, second)}) > 1
