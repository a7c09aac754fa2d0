"""Tables that name the finders: a row for each finding, or a list for each defect."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from recapture._base.checks import check_memory, check_reviewers
from recapture._base.text import plural
from recapture._model.review import Review
from recapture.readers._finders import check_names, finder_lists, is_escape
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
    rejected, originals = triage(table, key)
    keys = key.cells if originals is None else key.cells[originals]
    lists = finder_lists(table, finder, options, once_each=not key.cells.first_repeat())
    escapes = {name for name in set(chain.from_iterable(lists)) if is_escape(name, options)}
    escaped = np.array([not escapes.isdisjoint(names) for names in lists], np.bool_)
    lists = [[name for name in names if name not in escapes] for names in lists]
    if absent := [name for name in options.escaped or () if fold(name) not in folded(escapes)]:
        table.notes.append(f"No finder is called {listing(absent)}, so that marks no escape.")
    pairs = _Pairs(keys, finder.cells.identified[1], lists)
    if not pairs.reviewers and not options.roster:
        raise NoReviewError("it names no reviewer; list them with the roster option")
    table.layout = "lists" if pairs.lists.shape[1] > 1 else "long"
    _check_last_name(table, finder, pairs.reviewers)
    if table.first(Role.STATUS, Role.FLAG):
        check_duplicates(
            table, (np.bincount(pairs.defect) == 1)[pairs.defect] & (pairs.sizes < 2)[pairs.cells]
        )
    if respelt := [*finder.cells.respelt(), *pairs.names.respelt(), *keys.respelt()]:
        table.notes.append(f"These were matched despite their case or spacing: {listing(respelt)}.")

    finds, unknown = _outcomes(table, options, pairs, rejected)
    found = pairs.matrix(finds)
    _check_repeats(table, pairs, finds, found)
    check_names(table, pairs.reviewers, found, options)
    note_rejected(table, int(rejected.sum()))
    kept: Mask | slice = slice(None)
    if rejected.any() or escapes:
        escape = pairs.any_row(escaped[pairs.cells] & ~rejected)
        kept = found.any(1) | escape | ~pairs.any_row(rejected)
        if escapes:
            count = plural(int((escape & ~found.any(1)).sum()), "defect")
            table.notes.append(
                f"No reviewer is counted for {listing(sorted(escapes))}, which marks an escape: "
                f"{count} that every reviewer missed."
            )
    chosen = _chosen(pairs.reviewers, options)
    names = np.array(pairs.reviewers, object)[chosen].tolist()
    group = table.first(Role.GROUP)
    groups = group_labels(_groups(table, group, pairs, rejected)[kept]) if group else None
    found, unknown = found[kept][:, chosen], unknown[kept][:, chosen]
    if options.na is None and unknown.any():
        row, j = np.unravel_index(unknown.argmax(), unknown.shape)
        defect = quote(pairs.defects[kept][int(row)])
        raise ValueError(f"no row says whether {quote(names[j])} found {defect}; {NA_REMEDY}")
    return assemble(table, options, found, unknown, names, pairs.defects[kept], groups)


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
        return finds, pairs.matrix(gaps) & ~pairs.matrix(finds) if gaps.any() else pairs.matrix(
            gaps
        )
    found, missed = pairs.matrix(finds), pairs.matrix(misses)
    if (clash := found & missed).any():
        defect, reviewer = np.unravel_index(clash.argmax(), clash.shape)
        rows = misses & (pairs.defect == defect) & (pairs.lists == reviewer).any(1)[pairs.cells]
        remedy = "another row says that this reviewer found this defect, so delete one"
        table.refuse(outcome, rows, remedy)
    # A defect that only the meeting or an escape raised has no rows for the reviewers.
    reviewed = pairs.any_row(pairs.sizes[pairs.cells] > 0)
    return finds, ~(found | missed | pairs.matrix(rejected)) & reviewed[:, None]


def _check_last_name(table: Sheet, finder: Column, reviewers: list[str]) -> None:
    """Refuse a file that stops in the middle of a name."""
    if table.source.ends_abruptly and len(table) and finder is table.columns[-1]:
        last = re.split("[;,|]", finder.cells[-1])[-1].strip()
        longer = [name for name in reviewers if name != last and name.startswith(last)]
        listed = re.compile(rf"(^|[;,|])\s*{re.escape(last)}\s*($|[;,|])")
        if last and longer and not any(map(listed.search, finder.cells[:-1].names)):
            remedy = f"it may be {quote(longer[0])} cut short, so finish the line and end it"
            raise table.error(finder, len(table) - 1, remedy)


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
