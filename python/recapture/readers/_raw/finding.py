"""One finding, and the findings of some sources together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recapture.readers._words import digest, fold

MAX_FINDINGS = 50_000


@dataclass
class Finding:
    """`rule` names an analyser's check. `given` is the record that a judge is shown.

    `kept` holds further cells for the sheet. `key` is the same in every run, and for a finding that
    is repeated word for word.
    """

    reviewer: str
    text: str
    location: str = ""
    review: str = ""
    rule: str = ""
    given: Mapping[Any, Any] | None = None
    kept: dict[str, str] = field(default_factory=dict)
    rejected: bool = False
    key: str = ""

    def identify(self) -> None:
        names = map(fold, (self.review, self.reviewer, self.location, self.rule))
        self.key = digest(*names, " ".join(self.text.split()))

    @property
    def shown(self) -> Mapping[Any, Any]:
        if self.given is not None:
            return self.given
        own = {name: getattr(self, name) for name in ("reviewer", "text", "location", "review")}
        return self.kept | own


@dataclass
class Gathered:
    """`silent` names those who found nothing, and `same` pairs findings that are plainly one."""

    findings: list[Finding] = field(default_factory=list)
    silent: list[str] = field(default_factory=list)
    same: list[tuple[Finding, Finding]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def make_room(self, more: int) -> None:
        if len(self.findings) + more > MAX_FINDINGS:
            raise ValueError(
                f"there are more than {MAX_FINDINGS:,} findings, which is the limit; collate each "
                "review or folder on its own, or run the analysers with fewer rules"
            )
