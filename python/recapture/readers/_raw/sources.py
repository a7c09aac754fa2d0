"""Gathering the findings of files, frames and dicts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from recapture._base.checks import check_options, one_or_many
from recapture.readers._formats import file_name, grids
from recapture.readers._formats.records import RawJsonError
from recapture.readers._raw.finding import Finding, Gathered
from recapture.readers._raw.github import read_comments
from recapture.readers._raw.options import RawOptions
from recapture.readers._raw.sarif import Tool, read_sarif
from recapture.readers._raw.tables import read_cells, read_records
from recapture.readers._reading import EmptyError, listing, quote
from recapture.readers._several import reviewer_names
from recapture.readers._words import fold


def gather(sources: list[Any], given: dict[str, Any]) -> Gathered:
    """Of dicts, or of any mixture of paths, open files and frames."""
    check_options(given, [option.name for option in fields(RawOptions)])
    options, gathered = RawOptions(**given), Gathered()
    if sources and isinstance(sources[0], Mapping):
        read_records(sources, gathered)
    else:
        tools: list[Tool] = []
        for place, source in enumerate(sources):
            try:
                _read(sources, place, options, gathered, tools)
            except ValueError as error:
                raise ValueError(
                    f"cannot read {file_name(source) or 'the input'}: {error}"
                ) from None
    _take_off_roots(gathered.findings, options.root)
    for finding in gathered.findings:
        finding.identify()  # Before the next step, which depends on the other sources.
    _settle_reviews(gathered.findings)
    gathered.same += _echoes(gathered.findings)
    return gathered


def as_sources(findings: Any) -> list[Any]:
    if isinstance(findings, Mapping):
        raise TypeError("findings is one dict; give a list with a dict for each finding")
    single = isinstance(findings, str | bytes) or any(
        hasattr(findings, name) for name in ("read", "columns")
    )
    return list(findings) if isinstance(findings, Iterable) and not single else [findings]


def _read(
    sources: list[Any], place: int, options: RawOptions, gathered: Gathered, tools: list[Tool]
) -> None:
    source = sources[place]

    def name() -> str:
        return reviewer_names(sources)[place]

    try:
        tables = [
            each for each in grids(source, options.reading, last_separator=",") if each.columns
        ]
        if len(tables) > 1:
            names = listing(table.name or "" for table in tables)
            raise ValueError(f"it has several tables; choose one of {names} with the sheet option")
        if not tables:
            raise EmptyError("it is empty")
        read_cells(tables[0], name if len(sources) > 1 else None, options, gathered)
    except RawJsonError as raw:
        if raw.is_sarif:
            read_sarif(raw.document, gathered, tools)
        else:
            read_comments(raw.document, gathered)
    except EmptyError:
        # An analyser that found nothing still writes a log.
        if len(sources) == 1 or file_name(source).lower().endswith(".sarif"):
            raise
        gathered.silent.append(name())
        gathered.notes.append(f"{quote(name())} lists no findings, and counts as a reviewer.")


def _take_off_roots(findings: list[Finding], roots: Any) -> None:
    folders = [
        os.fspath(root).replace("\\", "/").rstrip("/") + "/" for root in one_or_many(roots or ())
    ]
    for finding in findings if folders else ():
        path = finding.location.replace("\\", "/")
        if root := max((root for root in folders if path.startswith(root)), key=len, default=""):
            finding.location = path.removeprefix(root)


def _echoes(findings: list[Finding]) -> Iterator[tuple[Finding, Finding]]:
    """The same words at the same place are one defect. With no place, it takes more than two."""
    firsts: dict[tuple[str, ...], Finding] = {}
    for finding in findings:
        if finding.location or len(finding.text.split()) > 2:
            said = tuple(map(fold, (finding.review, finding.location, finding.text)))
            if (first := firsts.setdefault(said, finding)).reviewer != finding.reviewer:
                yield first, finding


def _settle_reviews(findings: list[Finding]) -> None:
    """An analyser does not say which review its findings are of, but there may be only one."""
    named = {fold(finding.review): finding.review for finding in findings if finding.review}
    unnamed = [finding for finding in findings if not finding.review]
    if unnamed and len(named) > 1:
        raise ValueError(
            f"some findings of {quote(unnamed[0].reviewer)} name no review, and others name "
            f"{listing(named.values())}; name each one's review, or collate one review at a time"
        )
    for finding in unnamed if named else ():
        [finding.review] = named.values()
