"""Tables that name the finders: a row for each finding, or a list for each defect."""

from __future__ import annotations

from itertools import chain

import numpy as np

from recapture._base.checks import check_memory, check_reviewers
from recapture._model.review import Review
from recapture.readers._finders import (
    check_blanks,
    check_last_name,
    check_names,
    finder_lists,
    is_escape,
)
from recapture.readers._headings import Role
from recapture.readers._marks import NA_REMEDY, assemble, group_labels, read_marks
from recapture.readers._reading import NoReviewError, ReadOptions, folded, listing, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Codes, Mask, Texts
from recapture.readers._triage import check_duplicates, note_rejected, triage
from recapture.readers._words import NA, fold, phrase


class _Pairs:
    """The defect and the reviewers that each row of a table names."""

    def __init__(self, keys: Texts, cells: Codes, lists: list[list[str]]) -> None:
        self.defects, self.defect = keys.names, keys.identified[1]
        self.names = Texts.of(list(chain.from_iterable(lists)))
        self.reviewers, self.cells = list(self.names.names), cells
        check_reviewers("the table", max(1, len(self.reviewers)))
        size = 5 * len(self.defects) * len(self.reviewers)
        check_memory("the review", size, "give tallies instead")
        # Each distinct cell's reviewers, padded with -1, which stands for a spare last column.
        self.sizes = np.array(list(map(len, lists)), np.int16)
        self.lists = np.full((len(lists), self.sizes.max(initial=0)), -1, np.int16)
        self.lists[np.arange(self.lists.shape[1]) < self.sizes[:, None]] = self.names.identified[1]

    def matrix(self, rows: Mask) -> Mask:
        """Mark the pairs that these rows name."""
        matrix = np.zeros((len(self.defects), len(self.reviewers) + 1), np.bool_)
        starts, cells = self.defect[rows].astype(np.intp) * matrix.shape[1], self.cells[rows]
        for slot in self.lists.T % matrix.shape[1]:
            matrix.put(starts + slot.take(cells), True)
        return matrix[:, :-1]

    def any_row(self, rows: Mask) -> Mask:
        """Return which defects one of these rows names."""
        return np.bincount(self.defect[rows], minlength=len(self.defects)) > 0


def read_findings(table: Sheet, options: ReadOptions) -> Review:
    key, finder = table.with_role(Role.KEY, Role.FINDER)
    remedy = "name the defect, and give reviewers who found nothing in the roster option"
    table.refuse(key, key.cells.blank, remedy)
    check_blanks(table, key, finder)
    rejected, originals = triage(table, key)
    keys = key.cells if originals is None else key.cells[originals]
    lists = finder_lists(table, finder, options, once_each=not key.cells.first_repeat())
    lists, escapes = _without_escapes(table, lists, options)
    pairs = _Pairs(keys, finder.cells.identified[1], lists)
    if not pairs.reviewers and not options.roster:
        raise NoReviewError("it names no reviewer; list them with the roster option")
    table.layout = "lists" if pairs.lists.shape[1] > 1 else "long"
    check_last_name(table, finder, pairs.reviewers)
    if table.first(Role.STATUS, Role.FLAG):
        only_row = (np.bincount(pairs.defect) == 1)[pairs.defect]
        check_duplicates(table, only_row & (pairs.sizes < 2)[pairs.cells])
    if respelt := [*finder.cells.respelt(), *pairs.names.respelt(), *keys.respelt()]:
        table.notes.append(f"These were matched despite their case or spacing: {listing(respelt)}.")

    finds, unknown = _outcomes(table, options, pairs, rejected)
    found = pairs.matrix(finds)
    _check_repeats(table, pairs, finds, found)
    check_names(table, pairs.reviewers, found, options)
    note_rejected(table, int(rejected.sum()))
    kept: Mask | slice = slice(None)
    if rejected.any():
        kept = found.any(1) | pairs.any_row(escapes[pairs.cells] & finds) | ~pairs.any_row(rejected)

    chosen = _chosen(pairs.reviewers, options)
    names, defects = np.array(pairs.reviewers, object)[chosen].tolist(), pairs.defects[kept]
    found, unknown = found[kept][:, chosen], unknown[kept][:, chosen]
    if options.na is None and unknown.any():
        row, j = divmod(int(unknown.argmax()), len(names))
        pair = f"{quote(names[j])} found {quote(defects[row])}"
        raise ValueError(f"no row says whether {pair}; {NA_REMEDY}")
    group = table.first(Role.GROUP)
    groups = group_labels(_groups(table, group, pairs, rejected)[kept]) if group else None
    return assemble(table, options, found, unknown, names, defects, groups)


def _without_escapes(
    table: Sheet, lists: list[list[str]], options: ReadOptions
) -> tuple[list[list[str]], Mask]:
    """Return the lists with only reviewers in them, and which of them marked an escape."""
    escapes = {name for name in set(chain.from_iterable(lists)) if is_escape(name, options)}
    if escapes:
        table.notes.append(
            f"These mark escapes, and are not reviewers: {listing(sorted(escapes))}."
        )
    if absent := [name for name in options.escaped or () if fold(name) not in folded(escapes)]:
        table.notes.append(f"No finder is called {listing(absent)}, so that marks no escape.")
    marked = np.array([not escapes.isdisjoint(names) for names in lists], np.bool_)
    return [[name for name in names if name not in escapes] for names in lists], marked


def _outcomes(
    table: Sheet, options: ReadOptions, pairs: _Pairs, rejected: Mask
) -> tuple[Mask, Mask]:
    """Return which rows are finds, and which pairs of a defect and a reviewer have no outcome."""
    finds, gaps = ~rejected, np.zeros(len(table), np.bool_)
    if outcome := table.first(Role.OUTCOME):
        finds, gaps = (marks[:, 0] for marks in read_marks(table, [outcome], options, ~rejected))
        if phrase(outcome.heading) == "missed":
            finds = ~finds & (outcome.cells.kinds != NA) & ~gaps
        finds = finds & ~rejected
    misses = ~(finds | gaps | rejected)
    if outcome is None or not misses.any():
        if options.na == "unseen" and not gaps.any():
            raise ValueError(
                "it lists only finds, so it cannot show who looked at what; add a column headed "
                "'found' with a row for each miss, or leave out the na option"
            )
        return finds, pairs.matrix(gaps) & ~pairs.matrix(finds) if outcome else pairs.matrix(gaps)
    found, missed = pairs.matrix(finds), pairs.matrix(misses)
    if (clash := found & missed).any():
        defect, reviewer = np.unravel_index(clash.argmax(), clash.shape)
        rows = misses & (pairs.defect == defect) & (pairs.lists == reviewer).any(1)[pairs.cells]
        remedy = "another row says that this reviewer found this defect, so delete one"
        table.refuse(outcome, rows, remedy)
    # A defect that only the meeting or an escape raised has no rows for the reviewers.
    reviewed = pairs.any_row(pairs.sizes[pairs.cells] > 0)
    return finds, ~(found | missed | pairs.matrix(rejected)) & reviewed[:, None]


def _check_repeats(table: Sheet, pairs: _Pairs, finds: Mask, found: Mask) -> None:
    """Findings that repeat in separate blocks of rows may belong to separate reviews."""
    if not (repeats := int(pairs.sizes[pairs.cells[finds]].sum()) - np.count_nonzero(found)):
        return
    table.notes.append(f"Repeated findings were counted once: {repeats:,}.")
    rows = pairs.defect.astype(np.int64) * len(pairs.lists) + pairs.cells
    for column in table.with_role(None):
        first, values = column.cells.identified
        blocks = 1 < len(first) <= len(table) // 3 and (np.diff(values) >= 0).all()
        if blocks and len(np.unique(rows * len(first) + values)) > len(np.unique(rows)):
            raise ValueError(
                f"the same findings appear under different values of {quote(column.name)}; set "
                "the review_column option if those are separate reviews, or else the ignore option"
            )


def _chosen(names: list[str], options: ReadOptions) -> list[int] | slice:
    places = {fold(name): j for j, name in enumerate(names)}
    for name in options.reviewers or ():
        if fold(name) not in places:
            raise ValueError(
                f"the reviewers option names {quote(name)}; give some of {listing(names)}, "
                "and those who found nothing in the roster option"
            )
    return list(dict.fromkeys(places[fold(n)] for n in options.reviewers or ())) or slice(None)


def _groups(table: Sheet, column: Column, pairs: _Pairs, rejected: Mask) -> Texts:
    """Return each defect's group, which is the first that one of its rows gives."""
    untyped = column.cells.blank | rejected
    order = np.lexsort([untyped, pairs.defect])
    rows = order[np.flatnonzero(np.diff(pairs.defect[order], prepend=-1))]
    values = column.cells.identified[1]
    if ((values[rows][pairs.defect] != values) & ~untyped).any():
        table.notes.append(f"Where rows disagree on {quote(column.name)}, the first was used.")
    return column.cells[rows]
