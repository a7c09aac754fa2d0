"""The names in a column of finders."""

from __future__ import annotations

import ast
import re
from collections import Counter
from difflib import get_close_matches

import numpy as np

from recapture.readers._headings import Role, names_a_reviewer, role
from recapture.readers._marks import NA_REMEDY
from recapture.readers._reading import ReadOptions, folded, listing, quote
from recapture.readers._sheet import Column, Sheet
from recapture.readers._texts import Mask
from recapture.readers._words import BLANK, NA, fold, kind

_NOBODY = re.compile(r"|-+|\N{EN DASH}|—|none|nobody|no one|(at |in )?(the |review )?meeting")
_UNNAMED = re.compile(
    r"(all|both)( \d+| two| three| four)?( \w+s)?|every(one|body)|consensus|unanimous|multiple"
    r"|\d+ (reviewers|of \d+.*)|~~.*~~"
)
_SHARE = re.compile(r"(?<![\w.-])\d+ ?/ ?\d+\b")  # As in "2/3", unless the reviewers are numbers.
_MAY_BE_AN_ESCAPE = re.compile(r"(the )?(customers?|clients?|field|support|end users?|incident)")
_REMARK = re.compile(r"\s*(#\d+|(?<= )only|\([^()]*\)|\[[^\[\]]*\])$")
_DECORATION = ".,:*_`@ "
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
# A list, a set or an array, as Python prints it and so as a data frame saves it.
_COLLECTION = re.compile(rf"(?:<\w+>\s*)?[\[({{]((?:\s*{_QUOTED},?)*)[\])}}](?:\s*Length: .*)?")


def is_escape(name: str, options: ReadOptions) -> bool:
    listed = fold(name) in folded(options.roster, options.reviewers)
    return fold(name) in folded(options.escaped) or (role(name) is Role.ESCAPE and not listed)


def whole_names(cells: list[str], options: ReadOptions) -> list[str]:
    """The reviewers, where no cell is a list. Beside "Ash", "Ash." is not another."""
    names = folded(cells)
    plain = (
        c for c in cells if (bare := c.strip(_DECORATION)) == c or fold(bare) not in names - {""}
    )
    return [c for c in plain if not (is_escape(c, options) or _NOBODY.fullmatch(fold(c)))]


def finder_lists(
    table: Sheet, finder: Column, options: ReadOptions, once_each: bool
) -> list[list[str]]:
    """Return the finders in each distinct cell. `once_each` says that no defect has two rows."""
    known = folded(options.roster, options.reviewers, options.escaped)
    cells = list(finder.cells.names)
    lists = [[cell] for cell in cells]
    if options.layout != "long":
        lists = split_names(cells, known, once_each)
    numbered = any(re.fullmatch(r"\d+((/\d+){2,})?", cell) for cell in cells)
    counted = numbered and any(map(str.isalpha, cells))  # A "2" among names counts the finders.
    nobody, named = set(), folded(*lists)
    for row, cell, names in zip(finder.cells.identified[0].tolist(), cells, lists, strict=True):
        share = not numbered and _SHARE.search(_REMARK.sub("", cell))
        if (share or (counted and re.fullmatch(r"\d", cell))) and fold(cell) not in known:
            raise table.error(finder, row, "name each reviewer, or give the roster option")
        for i, name in enumerate(names):
            if fold(name) in known:
                continue
            if fold(stem := _REMARK.sub("", name)) in known:
                names[i] = stem
            elif (bare := name.strip(_DECORATION)) != name and bare and fold(bare) in named | known:
                names[i] = bare
                table.notes.append(f"{quote(name)} was taken for {quote(bare)}.")
            elif remedy := _fault(fold(name), finder, options):
                raise table.error(finder, row, remedy)
            elif _NOBODY.fullmatch(fold(name)) or kind(name) == NA:
                nobody.add(name)
    if spelt := sorted(nobody - {""}):
        table.notes.append(f"These were taken to name no reviewer: {listing(spelt)}.")
    return [[name for name in names if name not in nobody] for names in lists]


def _fault(name: str, finder: Column, options: ReadOptions) -> str | None:
    if _UNNAMED.fullmatch(name):
        return "name each reviewer who found the defect"
    if _MAY_BE_AN_ESCAPE.fullmatch(name):
        return "give it in the escaped option if it marks an escape, or else in the roster option"
    if name == fold(finder.heading):
        return "the header is repeated, so put each review in its own file"
    if kind(name) == NA and not _NOBODY.fullmatch(name) and not options.na:
        return f"name the finder, or {NA_REMEDY}"
    return None


def split_names(cells: list[str], known: set[str], once_each: bool) -> list[list[str]]:
    """Split each cell into names. `known` names, and the items of a Python list, stay whole.

    Semicolons always separate names. A comma, a slash or a space may be part of one ("Doe, J."),
    so it separates only where some piece also stands alone. If each defect is listed `once_each`,
    nothing but a list could show an overlap, so less evidence will do.
    """
    items = list(map(_items, cells))
    known = known | folded(*items)
    lists = [[cell] if names is None else names for cell, names in zip(cells, items, strict=True)]
    for separator in "[;|\n]", ",", r"[/&+]|\band\b", r"\s", "(?<=[A-Z])(?=[A-Z]+$)":
        names = {name for names in lists for name in names}
        alone = folded(names, (_REMARK.sub("", name) for name in names)) | known
        outside_brackets = separator if ";" in separator else rf"(?:{separator})(?![^(]{{0,60}}\))"
        pieces = {
            name: [piece.strip() for piece in re.split(outside_brackets, name) if piece.strip()]
            for name in names
            if re.search(outside_brackets, name) and fold(name) not in known and kind(name) != NA
        }
        seen = Counter(
            fold(_REMARK.sub("", piece))
            for parts in pieces.values()
            if parts[1:]
            for piece in parts
        )
        unsplit = once_each and all(len(names) <= 1 for names in lists)
        if ";" in separator:
            separates = True
        elif separator == ",":
            separates = unsplit or not alone.isdisjoint(seen)
        elif "/" in separator:
            separates = not alone.isdisjoint(seen) or (unsplit and seen.total() > len(seen))
        else:
            separates = unsplit and "" not in seen and 2 * len(alone.intersection(seen)) > len(seen)
        if separates:
            lists = [[p for name in names for p in pieces.get(name, [name])] for names in lists]
    return lists


def _items(cell: str) -> list[str] | None:
    if not (match := _COLLECTION.fullmatch(cell)):
        return None
    try:
        return [ast.literal_eval(item).strip() for item in re.findall(_QUOTED, match[1])]
    except SyntaxError:
        return None


def check_blanks(table: Sheet, key: Column, finder: Column) -> None:
    """A blank finder means nobody, but merged cells leave blanks that mean "as above"."""
    blanks = finder.cells.tally[BLANK]
    if not blanks or not finder.cells[0]:
        return
    blank, remedy = finder.cells.blank, "name the finder in every row, or write 'nobody'"
    if key.cells.first_repeat():
        defects = key.cells.identified[1]
        table.refuse(finder, blank & (np.bincount(defects) > 1)[defects], remedy)
    if 2 * blanks > len(table) > 5 and not finder.cells[~blank].first_repeat():
        table.refuse(finder, blank, remedy)


def check_last_name(table: Sheet, finder: Column, reviewers: list[str]) -> None:
    """Refuse a file that stops in the middle of a name."""
    if table.source.ends_abruptly and len(table) and finder is table.columns[-1]:
        last = re.split("[;,|]", finder.cells[-1])[-1].strip()
        longer = [name for name in reviewers if name != last and name.startswith(last)]
        listed = re.compile(rf"(^|[;,|])\s*{re.escape(last)}\s*($|[;,|])")
        if last and longer and not any(map(listed.search, finder.cells[:-1].names)):
            remedy = f"it may be {quote(longer[0])} cut short, so finish the line and end it"
            raise table.error(finder, len(table) - 1, remedy)


def check_names(table: Sheet, names: list[str], found: Mask, options: ReadOptions) -> None:
    """Look for one reviewer under two names, who could never be seen to share a find."""
    if options.roster is not None:
        return
    variants: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        if not names_a_reviewer(name.replace("#", "")):
            variants.setdefault(fold(_REMARK.sub("", name)), []).append(j)
    for stem, places in variants.items():
        if stem and places[1:] and not (found[:, places].sum(1) > 1).any():
            raise ValueError(
                f"{listing(names[j] for j in places)} may be one reviewer with remarks; list the "
                "reviewers in the roster option, with or without those endings"
            )
    rare = [name for j, name in enumerate(names) if np.count_nonzero(found[:, j]) == 1][:20]
    table.notes += [
        f"{quote(name)} appears once, and was not taken for {quote(other)}."
        for name in rare
        for other in get_close_matches(name, [n for n in names if _differ(n, name)], 1, 0.7)
    ]


def _differ(first: str, second: str) -> bool:
    """Whether two names differ by more than the letter or number that ends them."""
    return len({re.sub(r"(\d+|\b\w)$", "", name) for name in (first, second)}) > 1
