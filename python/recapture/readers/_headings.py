"""What a heading says that its column holds. docs/reference/input-files.md prints these lists."""

from __future__ import annotations

import re
from enum import Enum, auto

from recapture.readers._words import phrase


class Role(Enum):
    """Of two columns that could identify a defect, the one whose role comes first does."""

    DEFECT = auto()
    FINDING = auto()
    ID = auto()
    TITLE = auto()
    FINDER = auto()
    OUTCOME = auto()
    REVIEW = auto()
    GROUP = auto()
    COUNT = auto()
    FILE = auto()
    LINE = auto()
    STATUS = auto()
    LINK = auto()
    ESCAPE = auto()
    FLAG = auto()
    DETAIL = auto()
    # No heading has these: they are given to the columns that were chosen.
    KEY = auto()
    REVIEWER = auto()


IDENTIFIERS = Role.DEFECT, Role.FINDING, Role.ID, Role.TITLE


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


FLAGS = (
    "fixed fix triaged resolved closed open done reopened deferred rework reworked required"
    " valid invalid real confirmed verified accepted rejected approved agreed positive fp tp"
    " duplicate dup dupe seeded injected known new truth regression reproducible reproduced"
    " reviewed checked tested flag flagged include included exclude excluded scope meeting"
    " severity sev priority prio critical major minor high medium low blocker blocking serious"
    " severe cosmetic important urgent all any anyone total sum overlap unique combined union"
    " merged overall consensus comment note remark action impact risk"
)
_DETAILS = _any_of(
    "weight score rank level confidence difficulty effort cost time minute hour date"
    " detail text location page section module component phase owner"
    " assignee assigned experience role gold url link"
)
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
    " mr patch_?set changeset repo repository (git_|head_)?sha"
)
_ESCAPE = rf"({_FINDS} )?(in )?(production|prod|escapes?|escaped|(post|after) release|the field)"
_ROLES = {
    Role.DEFECT: rf"(master |unique |true )?{_DEFECT}s?( ?{_KEY}s?)?",
    Role.FINDING: rf"(master |unique |usability )?{_FINDING}s?( ?{_KEY}s?)?",
    Role.ID: "id|no|nr|num|#|key|ref|index|row|ticket",
    Role.TITLE: rf"({_DEFECT} |{_FINDING} )?(title|summary|description)",
    Role.FINDER: rf"{_PERSON}s?( s)?( ?{_KEY}s?)?|({_FINDS}|reviewed|flagged|noted|noticed) ?by"
    "|reporters?|who",
    Role.OUTCOME: rf"(is |was )?{_FINDS}|outcome|result|detection|hit|missed",
    Role.REVIEW: rf"{_REVIEW}( ?({_KEY}|sha|hash|oid|url))?|review round",
    Role.GROUP: rf"({_DEFECT} |{_FINDING} )?(type|group|category|class|kind)",
    Role.COUNT: rf"count|freq|frequency|frequencies|number|(number|no|#) of {_DEFECT}s",
    Role.FILE: "file( ?(name|path))?|path",
    Role.LINE: rf"(start )?line( ?{_KEY})?",
    Role.STATUS: r"(\w+ )?(status|state|resolution|verdict|triage|disposition|validity)|decision",
    Role.LINK: r"(is )?(duplicate|dup|dupe) ?(of|id|of id)|same as|merged into"
    "|outward issue link duplicate",
    Role.ESCAPE: _ESCAPE,
}
_ROLE = re.compile("|".join(f"(?P<{role.name}>{pattern})" for role, pattern in _ROLES.items()))
_FLAG = re.compile(f"{_any_of(FLAGS)}s?")
_DETAIL = re.compile(f"{_DETAILS}s?")
_FILLER = re.compile(
    rf"is|was|has|in|at|by|of|to|the|not|needs?|false|true|ground|{_DEFECT}|{_FINDS}|{_KEY}"
)


def role(heading: str) -> Role | None:
    text = phrase(heading)
    if match := _ROLE.fullmatch(text):
        return Role[str(match.lastgroup)]
    asks = heading.endswith("?") or text.startswith(("is ", "has ", "was ", "needs "))
    if text and asks and not re.search(rf"\b{_FINDS}\b", text):  # "Ash found?" names a reviewer.
        return Role.FLAG
    words = [word for word in text.split() if not _FILLER.fullmatch(word)]
    if not words or not all(_FLAG.fullmatch(word) or _DETAIL.fullmatch(word) for word in words):
        return None
    return Role.FLAG if any(map(_FLAG.fullmatch, words)) else Role.DETAIL


def mentions_a_detail(heading: str) -> bool:
    """Whether a heading is like "Ash's comments"."""
    return bool(re.search(rf"\b({_DETAILS}|comment|note|remark|action)s?\b", phrase(heading)))


def names_a_reviewer(text: str) -> bool:
    pattern = rf"({_PERSON}|team|run|pass|trial|{_FINDS} by) \w+|\w+ {_PERSON}|r \d+"
    return bool(re.fullmatch(pattern, phrase(text))) and not mentions_a_detail(text)


def names_a_defect(text: str) -> bool:
    return bool(re.fullmatch(rf"({_DEFECT}|{_FINDING}) (\d+|\w)|(d|def) \d+", phrase(text)))


_TOTAL = "totals?|sub ?totals?|sum|summe|gesamt|somme|suma|totaal|all|\N{GREEK SMALL LETTER SIGMA}"
_FIGURE = "count|average|mean|percent|%|rate|score|recall|hits|#|number"


def names_a_total(text: str, *, loosely: bool = False) -> bool:
    """Whether a row's label announces totals. The loose words could also name a defect."""
    word = f"{_TOTAL}|{_FIGURE}|{_DEFECT}s" if loosely else _TOTAL
    after = rf"of|per|by|{_FINDS}|finds|hits|unique|{_DEFECT}s|{_FINDING}s|{_PERSON}"
    pattern = rf"((grand|column|detection|{_DEFECT}s?) )?({word})( ({after}))*"
    return bool(re.fullmatch(pattern, phrase(text)))
