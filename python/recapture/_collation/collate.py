"""`collate`: reads findings, asks about the doubtful pairs, and makes the sheet."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeAlias

from recapture._base.checks import MAX_DEFECTS, whole_number
from recapture._base.text import plural
from recapture._model.review import Review
from recapture.readers import Reading, read_all

Judge: TypeAlias = Callable[[Any, Any], bool | None]
PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, repr=False, kw_only=True)
class Collation(Reading):
    """Findings grouped into defects. Give it to `estimate`, `decide` or `report` as it is.

    `defects` has a label for each of the `findings`, in their order. `data` is the `Review` of them
    all. `questions` counts those that this call asked, and `unsettled` the pairs still in doubt.
    """

    data: Review
    findings: list[Mapping[Any, Any]]
    defects: list[str]
    questions: int
    _csv: str

    @property
    def unsettled(self) -> int:
        return self.data.unsettled

    def to_csv(self) -> str:
        """The sheet, which a person can correct and `read` reads."""
        return self._csv

    def __repr__(self) -> str:
        return (
            f"<Collation: {plural(len(self.findings), 'finding')} of "
            f"{plural(self.data.found, 'defect')}, with {plural(self.unsettled, 'pair')} unsettled>"
        )


def collate(
    findings: Any,
    ask: Judge | None = None,
    *,
    max_questions: int | None = None,
    output: PathLike | None = None,
    answers: PathLike | None = None,
    **options: Any,
) -> Collation:
    """Group reviewers' findings into defects, by their places, their words and a judge's answers.

    `findings` is a file or a list of files (tables, SARIF, or GitHub's review comments), a data
    frame, or dicts with "reviewer", "text" and optionally "location" and "review".

    `ask(a, b)` gets two such dicts, and returns whether they are the same defect, or None if it
    cannot tell. It is asked first about the pairs that could move the estimate most, until none is
    in doubt, `max_questions` are used, or it raises `StopIteration`.

    The sheet is written to `output`, which keeps any corrections that were made there. Each answer
    is saved at once to `answers`, by default beside the sheet, and is never asked for again. The
    `options` name columns and the like; docs/reference/collation.md lists them.

    >>> findings = [
    ...     {"reviewer": "A", "location": "cache.py:40", "text": "The lock is never released"},
    ...     {"reviewer": "B", "location": "cache.py:41", "text": "Lock not released on error"},
    ...     {"reviewer": "B", "location": "units.py:7", "text": "Seconds are taken for minutes"},
    ... ]
    >>> collate(findings, ask=lambda a, b: a["location"][:5] == b["location"][:5]).defects
    ['D1', 'D1', 'D2']
    """
    if ask is not None and not callable(ask):
        raise TypeError(f"ask is {ask!r}; give a function of two findings")
    if max_questions is not None:
        max_questions = whole_number("max_questions", max_questions, 0, MAX_DEFECTS)
    if not find_spec("sklearn"):
        raise ModuleNotFoundError("collate needs scikit-learn; run 'pip install scikit-learn'")
    from recapture._collation.run import Run

    run = Run(findings, output, answers, options)
    asked = 0 if ask is None or max_questions == 0 else run.question(ask, max_questions)
    defects, text = run.finish()
    pooled = ["review"] * ("review" in next(csv.reader(io.StringIO(text))))
    [reading] = read_all(
        output or io.StringIO(text), ignore=pooled, separator=",", encoding="utf-8"
    )
    assert isinstance(reading.data, Review)
    return Collation(
        data=reading.data,
        layout=reading.layout,
        notes=tuple(dict.fromkeys([*run.notes(), *reading.notes])),
        rejected=reading.rejected,
        findings=[finding.shown for finding in run.gathered.findings],
        defects=[defects[finding.key] for finding in run.gathered.findings],
        questions=asked,
        _csv=text,
    )
