"""The report in words."""

from __future__ import annotations

import math
from collections.abc import Iterable

from recapture._base.sections import Section
from recapture._base.text import amount, percent, plural
from recapture._inference.result import (
    FIGURE_HEADINGS,
    cautions_section,
    estimates_section,
    figure_cells,
)
from recapture._reporting.analysis import Analysis
from recapture.readers import LAYOUTS

_MOST_NAMES = 12


def report_sections(report: Analysis) -> list[Section]:
    """What to act on comes first."""
    name = report.reading.name if report.reading else None
    level = percent(report.estimate.confidence_level)
    results = [report.estimate, *report.classical] if report.estimate.found else []
    sections = [
        Section(name or "", _headline(report)),
        *cautions_section(report.estimate, *_conflicts(report)),
        Section("What was read", _account(report)),
        estimates_section(f"Estimates (one-sided {level} bounds)", results),
        Section(
            "Each group on its own",
            [(str(g), f"{e.found:,}", *figure_cells(e)) for g, e in report.groups.items()],
            ("Group", "Found", *FIGURE_HEADINGS),
            numeric=range(1, 6),
        ),
    ]
    return [section for section in sections if section.rows]


def _headline(report: Analysis) -> list[tuple[str, str]]:
    result, more = report.estimate, report.forecast
    found = f"{plural(result.found, 'defect')}, by {plural(len(report.reviewers), 'reviewer')}"
    remaining = f"cannot be estimated ({result.status})"
    if math.isfinite(result.remaining):
        remaining = (
            f"probably {amount(result.remaining)}, and at most {amount(result.upper)} "
            f"with {percent(result.confidence_level)} confidence"
        )
    if result.upper < 1:
        remaining += ", apart from any kind that every reviewer overlooks"
    lines = [("Found", found), ("Remaining", remaining)]
    if known := report.known:
        lines.append(("Known", f"{len(known):,} that no reviewer found: {_some(known)}"))
    lines.append(("Verdict", f"{report.decision.verdict.upper()}: {report.decision.reason}"))
    if math.isfinite(more.expected):
        span = f"{amount(more.lower)} to {amount(more.upper)}"
        lines.append(
            ("One more reviewer", f"would find about {amount(more.expected, 1)} new ({span})")
        )
    return lines


def _conflicts(report: Analysis) -> list[str]:
    """The known defects take no part in the estimate, so they can contradict it."""
    found, known = report.estimate.found, len(report.known)
    cautions = []
    if known > report.estimate.upper:
        cautions.append("More defects are known to be missed than the bound allows: it is too low.")
    if report._known_to_fall_short:
        cautions.append(
            f"Reviewers found only {found:,} of {found + known:,} known defects: below the target."
        )
    return cautions


def _account(report: Analysis) -> list[tuple[str, str]]:
    data, reading = report.data, report.reading
    names = report.reviewers
    if data.per_reviewer is not None:
        names = tuple(f"{n[:45]} ({k:,})" for n, k in zip(names, data.per_reviewer, strict=True))
    shares = (f"{f:,} by {k + 1}" for k, f in enumerate(data.frequencies) if f)
    lines = [("Reviewers", _some(names)), ("Overlap", _some(shares).replace(" by", " found by", 1))]
    if reading:
        lines.insert(0, ("Layout", f"{reading.layout}: {LAYOUTS[reading.layout]}"))
        lines.append(("Ignored columns", _some(reading.ignored_columns)))
        lines.append(("Ignored rows", _some(reading.ignored_rows)))
        lines += [("Note", note) for note in reading.notes]
    return [line for line in lines if line[1]]
