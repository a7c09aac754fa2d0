"""Recognising findings that are still in their authors' words, and so cannot be matched by name."""

from __future__ import annotations

import re
from statistics import median

import numpy as np

from recapture.readers._finders import split_names
from recapture.readers._headings import IDENTIFIERS, Role
from recapture.readers._layout.columns import marked_columns
from recapture.readers._layout.header import counts_up
from recapture.readers._reading import COLLATE, ReadOptions, folded, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._triage import links
from recapture.readers._words import phrase

_TEXT = re.compile(r"(\w+ )?(text|message|msg|body|details?|explanation|observation)")
_ASIDE = re.compile(r"(\w+ )?(comment|note|remark|feedback)s?")
_SENTENCE = 5  # Words. A name for a defect seldom has as many.
_FEW = 10  # So few defects may well have had one finder each.


def text_columns(table: Sheet) -> list[Column]:
    """The columns that describe a finding, with any title first."""
    named = table.with_role(Role.DEFECT, Role.FINDING, Role.TITLE)
    bodies = [c for c in table.columns if _TEXT.fullmatch(phrase(c.heading))]
    asides = [c for c in table.columns if _ASIDE.fullmatch(phrase(c.heading))]
    # A "finding" may be only a number, and a "comment" beside a text is someone else's.
    columns = [c for c in named if c.role is Role.TITLE or _length(c) > 1] + bodies
    return sorted(columns or asides or named[:1], key=lambda column: _length(column))


def _length(column: Column) -> float:
    """The usual number of words. A script with no spaces has about two characters in each."""
    counts = (
        len(re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", c))
        for c in column.cells[:50]
        if c
    )
    return median([*counts] or [0])


def refuse_raw(table: Sheet, options: ReadOptions) -> None:
    """Matched by name, such findings would all seem single, and very many to remain."""
    if options.defect_column is not None or options.layout not in (None, "long"):
        return
    finder = table.first(Role.FINDER)
    if len(marked_columns(table)) > bool(finder) or table.first(Role.LINK):
        return
    key = next((c for c in table.with_role(Role.KEY, *IDENTIFIERS) if not c.is_blank), None)
    free = [c for c in table.with_role(None) if key is None and _length(c) >= _SENTENCE]
    texts = [c for c in text_columns(table) if _length(c) >= (_SENTENCE if key else 2)] + free
    if texts and (key is None or (finder and _is_unmatched(table, key, finder, options))):
        raise ValueError(
            f"{quote(texts[0].name)} holds findings in their authors' words, and nothing says "
            f"which are the same defect; {COLLATE}, or if a column does say so, name it with the "
            "defect_column option"
        )


def _is_unmatched(table: Sheet, key: Column, finder: Column, options: ReadOptions) -> bool:
    known = folded(options.roster, options.reviewers)
    lists = split_names(list(finder.cells.names), known, not key.cells.first_repeat())
    if len(lists) < 2 or max(map(len, lists)) > 1 or any(map(links, table.columns)):
        return False
    defects, reviewers = key.cells.identified[1].astype(np.int64), finder.cells.identified[1]
    if key.role is not Role.DEFECT and key.is_whole:
        own = [list(key.cells[reviewers == each][:50]) for each in range(min(len(lists), 20))]
        if all(cells == ["1"] or counts_up(cells) for cells in own):
            return True  # Each reviewer numbered their own.
    finders = np.bincount(np.unique(defects * len(lists) + reviewers) // len(lists))
    if key.role is Role.DEFECT and len(finders) < _FEW:
        return False
    # Two reviewers may hit on the same words now and then, but never on the same number.
    return bool(np.mean(finders > 1) <= (0.2 if _length(key) >= _SENTENCE else 0))
