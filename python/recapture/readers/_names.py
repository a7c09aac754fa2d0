"""Names of defects and reviewers, which match whatever their case and spacing."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

from recapture.readers._words import NA, fold, mark

Codes = NDArray[np.intp]


def encode(cells: list[str]) -> tuple[list[str], Codes]:
    """Return the distinct cells in order of first appearance, and each cell's place among them."""
    places: defaultdict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    return list(places), codes


def _hashes(cells: list[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, cells), np.int64, len(cells))


def folded(names: list[str]) -> list[str]:
    """Fold each name, or return `names` itself if folding could not make two of them equal."""
    text = "\0".join(names)
    if not text.isascii() or text.count("\0") >= len(names) or _has_stray_spaces(text):
        return list(map(fold, names))
    lower = text.lower()
    return names if text in (lower, text.upper()) else lower.split("\0")


def _has_stray_spaces(text: str) -> bool:
    strays = ("  ", " \0", "\0 ") if " " in text else ()
    return text != text.strip() or any(space in text for space in ("\t", "\n", "\r", *strays))


def identify(cells: list[str]) -> tuple[list[str], Codes, list[str]]:
    """Like `encode`, but spellings of one name share a code. Also return the spellings merged."""
    spellings, codes = encode(cells)
    keys = folded(spellings)
    if keys is spellings or first_repeat(keys) is None:
        return spellings if keys is spellings else list(map(str.strip, spellings)), codes, []
    _, merged = encode(keys)
    first = np.unique(merged, return_index=True)[1].tolist()
    names = [spellings[i].strip() for i in first]
    variants = np.setdiff1d(np.arange(len(spellings)), first).tolist()
    return names, merged[codes], [spellings[i] for i in variants]


def first_repeat(names: list[str]) -> tuple[int, int] | None:
    """Return where a name first appears, and where it appears again."""
    keys = folded(names)
    hashes = np.sort(_hashes(keys))
    if (hashes[1:] == hashes[:-1]).any():
        seen: dict[str, int] = {}
        for row, key in enumerate(keys):
            if seen.setdefault(key, row) != row:
                return seen[key], row
    return None


def split_lists(cells: list[str], known: set[str], once_each: bool) -> list[list[str]]:
    """Split each cell into names. `known` names stay whole.

    Semicolons always separate names. A comma, a slash or a space may be part of one ("Doe, J."),
    so it separates only where some piece also stands alone. If each defect is listed `once_each`,
    nothing but a list could show an overlap, so less evidence will do.
    """
    lists = [_without_brackets(cell) for cell in cells]
    for separator in "[;|\n]", ",", r"[/&+]|\band\b", r"\s", "(?<=[A-Z])(?=[A-Z]+$)":
        names = {name for names in lists for name in names}
        alone = set(map(fold, names)) | known
        pieces = {
            name: [piece.strip() for piece in re.split(separator, name) if piece.strip()]
            for name in names
            if re.search(separator, name) and fold(name) not in known and mark(name) != NA
        }
        seen = Counter(fold(piece) for parts in pieces.values() if parts[1:] for piece in parts)
        unsplit = once_each and all(len(names) <= 1 for names in lists)
        if ";" in separator:
            separates = True
        elif separator == ",":
            separates = unsplit or not alone.isdisjoint(seen)
        elif "/" in separator:
            separates = not alone.isdisjoint(seen) or (unsplit and seen.total() > len(seen))
        else:
            separates = unsplit and 2 * len(alone.intersection(seen)) > len(seen)
        if separates:
            lists = [[p for name in names for p in pieces.get(name, [name])] for names in lists]
    return lists


def _without_brackets(cell: str) -> list[str]:
    """A data frame writes a list into a CSV file as ['A', 'B']."""
    if re.fullmatch(r"""\[(['"].*['"])?\]""", cell):
        return re.split(r"""['"], ?['"]""", cell[2:-2])
    return [cell]
