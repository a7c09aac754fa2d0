"""One run of `collate`, with the files that carry its work over to the next."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from recapture._base.checks import check_reviewers
from recapture._base.files import atomic_write, check_distinct, check_writable
from recapture._base.text import plural
from recapture._collation.answers import Answer, Answers
from recapture._collation.corrections import DELETED, Earlier
from recapture._collation.matching import Matching
from recapture._collation.sheet import Groups, as_csv, lay_out, name_defects
from recapture.readers._raw.finding import Finding
from recapture.readers._raw.sources import as_sources, gather
from recapture.readers._reading import listing
from recapture.readers._words import fold


class Run:
    """The sources and the files are checked before the first question."""

    def __init__(self, findings: Any, output: Any, answers: Any, options: dict[str, Any]) -> None:
        sources = as_sources(findings)
        self.output, saved = _paths(sources, output, answers)
        self.gathered = gathered = gather(sources, options)
        names = [*(finding.reviewer for finding in gathered.findings), *gathered.silent]
        if not names:
            raise ValueError("there are no findings; give at least one")
        check_reviewers("findings", len(set(map(fold, names))))
        self.distinct: dict[str, Finding] = {}
        for finding in gathered.findings:
            self.distinct.setdefault(finding.key, finding)
        self.answers = Answers(saved)
        # What the sources show comes first, so that any answer overrules it.
        self.answers.given[:0] = [Answer(a.key, b.key, True) for a, b in gathered.same]
        self._matching: Matching | None = None
        self._take_in_the_sheet()

    def question(self, ask: Callable[[Any, Any], object], most: int | None) -> int:
        """Return how many questions were put."""
        matching, asked = self._match(), 0
        for a, b in islice(matching.questions(self.answers.given), most) if matching else ():
            try:
                same = ask(a.shown, b.shown)
            except StopIteration:
                break
            asked += 1
            if same is None:
                continue
            if not isinstance(same, int | np.bool_ | np.integer) or same not in (0, 1):
                raise TypeError(f"ask returned {same!r}; return True, False, or None to skip")
            self.answers.add([Answer(a.key, b.key, bool(same))])
        return asked

    def finish(self) -> tuple[dict[str, str], str]:
        """Write any sheet. Return each key's defect, and the sheet's text."""
        defects, text = self._compose()
        while self._on_disk() != self._taken_in:  # It was edited meanwhile.
            self._take_in_the_sheet()
            defects, text = self._compose()
        if self.output is not None:
            with atomic_write(self.output) as file:  # Excel needs the mark to see UTF-8.
                file.write(text.encode("ascii" if text.isascii() else "utf-8-sig"))
            self.answers.note_listed(self.output.name, set(defects))
        return defects, text

    def notes(self) -> Iterator[str]:
        yield from self.gathered.notes
        repeats = len(self.gathered.findings) - len(self.distinct)
        dropped = self.earlier.rows.keys() - self.distinct
        counts = {
            "Counted once, being repeated word for word": repeats,
            "Marked rejected, having been deleted from the sheet": len(self.earlier.deleted),
            "Dropped from the sheet, being in no source now": len(dropped),
        }
        yield from (f"{what}: {plural(n, 'finding')}." for what, n in counts.items() if n)
        if (matching := self._match()) and (lone := matching.places.strangers(matching.findings)):
            yield (
                f"{listing(lone)} named no file that another reviewer did; if their paths start "
                "from another folder, give it as the root."
            )

    def _compose(self) -> tuple[dict[str, str], str]:
        findings, groups = list(self.distinct.values()), {}
        if matching := self._match():
            columns = (column.tolist() for column in matching.grouping(self.answers.given))
            groups = dict(zip(matching.keys, map(Groups, *columns), strict=True))
        defects = name_defects(findings, groups, self.earlier)
        rows = lay_out(findings, groups, defects, self.gathered.silent, self.earlier)
        return defects, as_csv(rows, self.earlier)

    def _on_disk(self) -> bytes | None:
        return self.output.read_bytes() if self.output and self.output.exists() else None

    def _take_in_the_sheet(self) -> None:
        self._taken_in = self._on_disk()
        self.earlier = earlier = Earlier.read(self.output)
        gone = (row for key, row in earlier.rows.items() if key not in self.distinct)
        if noted := [row for row in gone if row.noted and row.cells["status"] != DELETED]:
            raise ValueError(
                f"{self.output} has someone's notes on {plural(len(noted), 'finding')} that no "
                f"source has now, such as one of {noted[0].cells['defect']!r}; give the earlier "
                "sources too, delete those rows, or give another output"
            )
        if self.output and earlier.headings:
            listed = self.answers.listed[self.output.name]
            earlier.deleted = (self.distinct.keys() & listed) - earlier.rows.keys()
        matching = self._match()
        self.answers.add(list(earlier.corrections(matching.alike() if matching else ())))

    def _match(self) -> Matching | None:
        """Of the findings that nobody has rejected, if there are any."""
        live = [f for _, f in sorted(self.distinct.items()) if not self.earlier.rejects(f)]
        if self._matching is None or self._matching.keys != [finding.key for finding in live]:
            self._matching = Matching(live) if live else None
        return self._matching


def _paths(sources: list[Any], output: Any, answers: Any) -> tuple[Path | None, Path | None]:
    sheet = None if output is None else Path(output)
    if sheet is not None and sheet.suffix.lower() != ".csv":
        raise ValueError(f"the output is {str(sheet)!r}; give a name ending in .csv")
    saved = sheet and sheet.with_suffix(".answers.jsonl") if answers is None else Path(answers)
    roles = {"the output": sheet, "the file of answers": saved}
    written = {role: str(path) for role, path in roles.items() if path}
    paths = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    check_distinct(written)
    seen = set()
    for path in paths:
        check_distinct({"a source of findings": path} | written)
        if (real := os.path.realpath(path)) in seen:
            raise ValueError(f"{path} is given twice; give it once")
        seen.add(real)
    for path in written.values():
        check_writable(path)
    return sheet, saved
