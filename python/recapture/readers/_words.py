"""What people write in cells and headings, and what they mean by it."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

MISSED, FOUND, BLANK, NA, OTHER = range(5)

_SPELLINGS = {
    FOUND: "x [x] y yes t true found detected hit caught seen + * ✓ ✔ ✅ ☑ ☒ √ ● •"
    " \N{MULTIPLICATION SIGN} ja j oui si sí sì sim tak да wahr vrai verdadero vero waar",
    MISSED: "o n no f false missed miss not_found not_detected undetected - . ☐ ○ \N{EN DASH} —"
    " nein nee nej non não nie нет falsch faux falso onwaar",
    BLANK: " [] [_]",
    NA: "na n/a n.a. #n/a <na> nan null none ? absent",
}
_MARKS = {
    spelling.replace("_", " "): kind
    for kind, spellings in _SPELLINGS.items()
    for spelling in spellings.split(" ")
}
# A cross means "found" on its own and "missed" beside ticks.
TICKS = frozenset("✓✔✅☑√")
CROSSES = frozenset("✗✘✕✖❌❎")
_MARKS |= dict.fromkeys(CROSSES, FOUND)
CROSSES |= {"x", "\N{MULTIPLICATION SIGN}", "☒"}

_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, 0x2060, 0xFE0E, 0xFE0F, 0xFEFF])


def fold(text: str) -> str:
    """Reduce text to what a person would see as the same, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def number(text: str) -> float | None:
    try:
        return float(re.sub(r",0{1,2}$", "", fold(text)))
    except ValueError:
        return None


def mark(cell: str) -> int:
    kind = _MARKS.get(fold(cell))
    if kind is None:
        value = number(cell)
        return FOUND if value == 1 else MISSED if value == 0 else OTHER
    return kind


class Role(Enum):
    """What a heading says its column holds. Of two that could identify a defect, the first wins."""

    DEFECT = auto()
    FINDING = auto()
    ID = auto()
    TITLE = auto()
    REVIEWER = auto()
    OUTCOME = auto()
    REVIEW = auto()
    GROUP = auto()
    COUNT = auto()
    ATTRIBUTE = auto()


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


_DEFECT = _any_of(
    "defect bug fault flaw anomaly vulnerability fehler defekt defaut defecto defeito"
)
_FINDING = _any_of("issue problem error finding weakness item befund probleme problema")
_KEY = _any_of("id no nr num number # key ref name code label")
_PERSON = _any_of(
    "reviewer inspector tester finder reader evaluator auditor participant subject observer rater"
    " checker expert analyst person tool analyser analyzer detector prufer gutachter relecteur"
    " revisor user model agent scanner annotator engineer member"
)
_FINDS = _any_of("found detected reported raised discovered identified logged caught seen spotted")
_REVIEW = _any_of(
    "review inspection revision rev version document doc artifact artefact project round"
    " iteration release sprint session study experiment commit pr pull_request merge_request"
)
_ROLES = {
    Role.DEFECT: rf"(master |unique |true )?{_DEFECT}s?( ?{_KEY}s?)?",
    Role.FINDING: rf"(master |unique |usability )?{_FINDING}s?( ?{_KEY}s?)?",
    Role.ID: "id|no|nr|num|#|key|ref|index|row|ticket",
    Role.TITLE: rf"({_DEFECT} |{_FINDING} )?(title|summary|description)",
    Role.REVIEWER: rf"{_PERSON}s?( s)?( ?{_KEY}s?)?|({_FINDS}|reviewed) ?by|reporters?|who",
    Role.OUTCOME: rf"(is |was )?{_FINDS}|outcome|result|detection|hit|missed",
    Role.REVIEW: rf"{_REVIEW}( ?{_KEY})?|review round",
    Role.GROUP: rf"({_DEFECT} |{_FINDING} )?(type|group|category|class|kind)",
    Role.COUNT: rf"count|freq|frequency|frequencies|number|(number|no|#) of {_DEFECT}s",
}
_ATTRIBUTES = _any_of(
    "sev pri prio"
    " severity priority impact risk weight score rank level confidence difficulty effort cost time"
    " minute hour date status state resolution resolved fixed fix closed open done reopened"
    " critical major minor blocker blocking serious severe high medium low cosmetic important"
    " urgent valid invalid real confirmed verified accepted rejected approved agreed deferred"
    " duplicate dup dupe positive fp tp seeded injected known new truth gold consensus regression"
    " reproducible reproduced escaped rework reworked reviewed checked tested flag flagged action"
    " required include included exclude excluded scope meeting comment note remark description"
    " detail location line page section file module component phase owner assignee assigned"
    " type group category class total sum count overlap unique any all anyone experience role"
    " combined union merged overall"
)
_FILLERS = rf"is|was|has|in|at|by|of|to|the|not|needs?|false|true|{_DEFECT}|{_FINDS}|{_KEY}"
FINDER_COUNT = (
    "k|i|j|times( found| detected| captured)?|captures|found by( k| n)?( reviewers)?"
    "|((number|no|#) of |n |num )?(reviewers|finders|inspectors|detections)( who .*)?"
)
_SUMS = _any_of(
    "total totals subtotal sum count average mean percent % rate summe gesamt somme suma totaal"
)
_SUMMARY = (
    rf"((grand|sub|column|detection|{_DEFECT}s?) )?{_SUMS}"
    rf"( (of|per|by|{_FINDS}|finds|unique|{_DEFECT}s|{_FINDING}s|{_PERSON}))*"
    rf"|({_DEFECT}s|#|number) {_FINDS}"
)


@lru_cache(maxsize=4096)
def phrase(heading: str) -> str:
    """Reduce "Défaut_ID" or "foundBy" to plain words. A formula or markup has none."""
    if len(heading) > 80 or re.search(r"[=<>$\[\]{}\\@\x1b]", heading):
        return ""
    letters = unicodedata.normalize("NFKD", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)))
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[#%]", re.sub("[\u0300-\u036f]", "", letters)))


def role(heading: str) -> Role | None:
    text = phrase(heading)
    for found, pattern in _ROLES.items():
        if re.fullmatch(pattern, text):
            return found
    asks = heading.rstrip().endswith("?") or re.match("(is|has|was|needs) ", text)
    question = asks and not re.search(rf"\b{_FINDS}\b", text)  # "Ash found?"
    generic = all(re.fullmatch(f"{_ATTRIBUTES}s?|{_FILLERS}", word) for word in text.split())
    return (
        Role.ATTRIBUTE if text and (question or (generic and hints_at_attribute(heading))) else None
    )


def hints_at_attribute(heading: str) -> bool:
    """Whether a word of the heading describes defects, as in "safety critical"."""
    return bool(re.search(rf"\b{_ATTRIBUTES}s?\b", phrase(heading)))


def names_a_reviewer(text: str) -> bool:
    return bool(
        re.fullmatch(rf"({_PERSON}|team|{_FINDS} by) \w+|\w+ {_PERSON}|r \d+", phrase(text))
    )


def could_be_someone(heading: str) -> bool:
    """Whether a heading that has a role could also be a reviewer's job, surname or initials."""
    job = re.fullmatch(rf"{_PERSON}|review|inspection|page", phrase(heading))
    return bool(job or re.fullmatch("(?!ID|FP|TP)[A-Z]{2}", heading))


def names_a_defect(text: str) -> bool:
    return bool(re.fullmatch(rf"({_DEFECT}|{_FINDING}|d|def) \d+", phrase(text)))


def names_a_summary(text: str) -> bool:
    return text.strip() == "Σ" or bool(re.fullmatch(_SUMMARY, phrase(text)))
