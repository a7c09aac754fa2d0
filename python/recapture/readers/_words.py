"""What people write in cells, and what they mean by it."""

from __future__ import annotations

import json
import re
import unicodedata
from functools import lru_cache

# The kinds of cell. Those before DASH are marks wherever they stand; a dash also fills gaps in
# other columns. What a cross or a circle means depends on the marks beside it.
MISSED, FOUND, TICK, CROSS, CIRCLE, DASH, BLANK, NA, OTHER, ERROR = range(10)

UNSAVED = "#UNSAVED!"  # Stands for a workbook's formula that has no saved result.

_SPELLINGS = {
    FOUND: "[x] y yes t true found detected hit caught seen + * ● •"
    " ja j oui si sí sì sim tak да wahr vrai verdadero vero waar",
    MISSED: "o n no f false missed miss not_found not_detected undetected ☐"
    " nein nee nej non não nie нет falsch faux falso onwaar",
    TICK: "✓ ✔ ✅ ☑ √ :white_check_mark: :heavy_check_mark:",
    CROSS: "x \N{MULTIPLICATION SIGN} ☒ ✗ ✘ ✕ ✖ ❌ ❎ :x:",
    CIRCLE: "○ ◯ ⭕ \N{IDEOGRAPHIC NUMBER ZERO}",
    DASH: "- . \N{EN DASH} —",
    BLANK: " [] [_]",
    NA: "na n/a n.a. #n/a <na> nan null none ? absent",
}
_KINDS = {
    spelling.replace("_", " "): kind
    for kind, spellings in _SPELLINGS.items()
    for spelling in spellings.split(" ")
}
_REMARK = re.compile(r"([✓✔✅☑✗✘✕✖❌❎])\s*[\w(\[].*|(x|yes|no|found|missed) ?\(.*\)")
_ERROR = re.compile(r"#(ref!|value!|div/0!|name\?|num!|null!|spill!|calc!|unsaved!)|err:\d{3}")
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, 0x2060, 0xFE0E, 0xFE0F, 0xFEFF])


def fold(text: str) -> str:
    """Reduce text to what a person would see as the same, whatever its case and spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.casefold().split())


def digest(*parts: str, length: int = 16) -> str:
    """In letters: a spreadsheet could take hexadecimal for a number, or find "D7" in it."""
    from hashlib import sha256

    return sha256(json.dumps(parts).encode()).hexdigest()[:length].translate(_AS_LETTERS)


@lru_cache(maxsize=2**15)
def phrase(text: str) -> str:
    """Reduce "Défaut_ID" or "foundBy" to plain words. A formula or markup has none."""
    if len(text) > 80 or re.search(r"[=<>$\[\]{}\\@\x1b]", text):
        return ""
    letters = unicodedata.normalize("NFKD", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", text)))
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[#%]", re.sub("[\u0300-\u036f]", "", letters)))


def number(text: str) -> float | None:
    try:
        return float(re.sub(r",0{1,2}$", "", fold(text)))
    except ValueError:
        return None


def mark_before_remark(cell: str) -> str | None:
    """Return the mark in a cell such as "✅ major" or "yes (page 3)"."""
    match = _REMARK.fullmatch(fold(cell))
    return (match[1] or match[2]) if match else None


@lru_cache(maxsize=4096)
def kind(cell: str) -> int:
    text = mark_before_remark(cell) or fold(cell)
    if text in _KINDS:
        return _KINDS[text]
    if _ERROR.fullmatch(text):
        return ERROR
    value = number(cell)
    return FOUND if value == 1 else MISSED if value == 0 else OTHER
