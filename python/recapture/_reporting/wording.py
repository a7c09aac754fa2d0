"""The report in words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from recapture._base.sections import Section
from recapture._base.text import amount, percent, plural, some
from recapture._inference.decide import chance_in_words
from recapture._inference.result import (
    FIGURE_HEADINGS,
    bounds_in_words,
    cautions_section,
    estimates_section,
    figure_cells,
)
from recapture._inference.tipping import Tipping
from recapture._model.review import Review
from recapture._model.rounds import Rounds
from recapture._reporting.analysis import MOST_PLANNED, Analysis
from recapture.readers import LAYOUTS

_KINDS = {
    "default": "probably people inspecting, but perhaps a crowd, language models or tools",
    "inspection": "people who each inspect the whole document",
    "contest": "a crowd, as in an audit contest, in which each finds little",
    "llm": "language models, which share a blind spot",
    "tool": "analysers or fuzzers, which share a large blind spot",
    "custom": "constants of your own",
}


def report_sections(report: Analysis, by_reviewer: bool) -> list[Section]:
    """What to act on comes first, and an undecided report ends with what to do."""
    name = report.reading.name if report.reading else None
    bounds = bounds_in_words(report.estimate.confidence_level)
    results = [report.estimate, *report.classical] if report.estimate.found else []
    sections = [
        Section(name or "", [*_basis(report), *_outcome(report)]),
        *cautions_section(report.estimate),
        Section("What was read", _account(report)),
        *[_reviewers(report)] * by_reviewer,
        estimates_section(f"Estimates ({bounds})", results),
        Section(
            "Each group on its own",
            [(str(g), f"{e.found:,}", *figure_cells(e)) for g, e in report.groups.items()],
            ("Group", "Found", *FIGURE_HEADINGS),
            numeric=range(1, 6),
        ),
    ]
    if report.decision.verdict == "undecided":
        sections.append(Section("", [("Next step", _next_step(report))]))
    return [section for section in sections if section.rows]


def _basis(report: Analysis) -> Iterator[tuple[str, str]]:
    """Whatever the answer rests on."""
    data, prior, names = report.data, report.prior, report.reviewers
    by = plural(len(names), "reviewer")
    if isinstance(data, Rounds):
        by += f" in {plural(len(data.rounds), 'round')}"
    elif isinstance(data, Review) and data.seen is not None:
        by += f" who looked at {data.seen.mean():.0%} of them each, on average"
    yield "Found", f"{plural(report.estimate.found, 'defect')}, by {by}"
    if data.per_reviewer is not None:
        names = tuple(f"{n[:45]} ({k:,})" for n, k in zip(names, data.per_reviewer, strict=True))
    yield "Reviewers", some(names)
    yield from (("Note", note) for note in (report.reading.notes if report.reading else ()))
    about = _KINDS.get(prior.name) or f"from {plural(prior.learned_from, 'past review')}"
    yield "Prior", f"{prior.name}: {about}"


def _outcome(report: Analysis) -> Iterator[tuple[str, str]]:
    result, more = report.estimate, report.forecast
    remaining = f"cannot be estimated ({result.status})"
    if math.isfinite(result.remaining):
        remaining = (
            f"probably {amount(result.remaining)}, and at most {amount(result.upper)} "
            f"with {percent(result.confidence_level)} confidence"
        )
    yield "Remaining", remaining
    if known := report.known:
        yield "Known", f"{len(known):,} that no reviewer found: {some(known)}"
    yield "Verdict", f"{report.decision.verdict.upper()}: {report.decision.reason}"
    yield "What would change it", _tipping(report.tipping)
    if report.unsettled:
        apart, merged = (result.found for result, _ in report.unsettled.values())
        ends = (
            f"with all {name}, probably {amount(e.remaining)} would remain ({decision.verdict})"
            for name, (e, decision) in report.unsettled.items()
        )
        pairs = plural(apart - merged, "pair")
        yield "Unsettled", f"{pairs}, which the bound and the verdict allow for: {'; '.join(ends)}"
    if kinds := report.by_kind.items():
        each = (f"{kind} {amount(e.upper)} ({decision.verdict})" for kind, (e, decision) in kinds)
        yield "If you name the kind", f"the bound is: {', '.join(each)}"
    if math.isfinite(more.expected):
        span = f"{amount(more.lower)} to {amount(more.upper)}"
        yield "One more reviewer", f"would find about {amount(more.expected, 1)} new ({span})"


def _tipping(tipping: Tipping) -> str:
    if not tipping.single_finds:
        return "there are no single finds that could be duplicates or false alarms"
    among = f"among the {plural(tipping.single_finds, 'single find')}"
    kinds = {
        "duplicate": (tipping.duplicates, tipping.verdict_if_duplicates),
        "false alarm": (tipping.false_alarms, tipping.verdict_if_false_alarms),
    }
    enough = [f"{plural(count, kind)} (to {to})" for kind, (count, to) in kinds.items() if count]
    too_few = " or ".join(f"{kind}s" for kind, (count, _) in kinds.items() if not count)
    if not enough:
        return f"no number of {too_few} {among}"
    return f"{' or '.join(enough)} {among}{too_few and f', but no number of {too_few}'}"


def _next_step(report: Analysis) -> str:
    if report.hangs_on_pairs:
        return "Settle the unsettled pairs, with 'recapture collate' or in the sheet."
    if step := report.next_step:
        chances = (chance_in_words(step[f"{name}_probability"]) for name in ("pass", "reinspect"))
        return (
            f"Add {plural(step['extra_reviewers'], 'reviewer')}, the fewest that would probably "
            "settle it. The chance of then passing is {}, and of having to reinspect {}."
        ).format(*chances)
    learn = "learn a prior from past reviews with 'recapture learn'"
    learn = "decide by costs" if report.prior.learned_from else learn
    if report.decision.status == "too-few-reviewers":
        return f"Have a second reviewer read it alone, or {learn}."
    if report.decision.status != "ok" or isinstance(report.decision.max_remaining, Mapping):
        return f"Add reviewers, or {learn}."
    return f"Even {MOST_PLANNED} more reviewers would probably not settle it, so {learn}."


def _account(report: Analysis) -> list[tuple[str, str]]:
    reading = report.reading
    shares = (f"{f:,} by {k + 1}" for k, f in enumerate(report.data.frequencies) if f)
    lines = [("Overlap", some(shares).replace(" by", " found by", 1))]
    if reading:
        lines.insert(0, ("Layout", f"{reading.layout}: {LAYOUTS[reading.layout]}"))
        lines.append(("Ignored columns", some(reading.ignored_columns)))
        lines.append(("Ignored rows", some(reading.ignored_rows)))
    return [line for line in lines if line[1]]


def _reviewers(report: Analysis) -> Section:
    finds, rows = report.data.per_reviewer, []
    if finds is not None:
        alone = [f"{count:,}" for count in report.unique_finds or ()] or ["-"] * len(finds)
        rows = list(zip(report.reviewers, (f"{count:,}" for count in finds), alone, strict=True))
    return Section("Each reviewer", rows, ("Reviewer", "Finds", "Unique finds"), numeric=(1, 2))
