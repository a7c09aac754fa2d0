"""What `recapture evaluate` prints."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill
from typing import Any

from recapture._base.table import Table
from recapture._base.text import align, printable
from recapture._version import __version__
from recapture.cli._terminal import table_cell
from recapture.evaluation import (
    DocumentTable,
    Selection,
)
from recapture.evaluation._selection import PAPER_HEADING

FORMAT, FORMAT_VERSION = "recapture-evaluation", 1
_HEADINGS = {
    "document": ("Document", ""),
    "method": ("Method", ""),
    "reviewers": ("Reviewers", ""),
    "defects": ("Defects", ""),
    "inspections": ("Inspections", ","),
    "median_relative_error": ("Bias", "+z.1%"),
    "iqr_relative_error": ("IQR", ".1%"),
    "extreme_outlier_rate": ("Outliers", ".1%"),
    "failure_rate": ("Failed", ".1%"),
    "coverage": ("Coverage", ".1%"),
    "decision_accuracy": ("Right call", ".1%"),
    "always_pass_accuracy": ("Always pass", ".1%"),
    "factor": ("Factor", ".2f"),
    "calibrated_median_relative_error": ("Bias after", "+z.1%"),
    "calibrated_iqr_relative_error": ("IQR after", ".1%"),
    "predicted_variance_growth": ("Variance x, predicted", ".2f"),
    "observed_variance_growth": ("Observed", ".2f"),
    "cost": ("Cost", ".3f"),
    "cost_over": ("Over", ".3f"),
    "cost_under": ("Under", ".3f"),
    "cost_failure": ("Failures", ".3f"),
    "rank": ("Rank", ""),
}
_KEY = (
    "Bias is the median relative error of the estimated total. Coverage is of the upper bound. "
    "A right call says whether {:.0%} of the defects were found, and Always pass is how often "
    "passing every review would be right."
)


def as_document(
    reports: dict[str, DocumentTable], selection: Selection, notes: list[str]
) -> dict[str, Any]:
    table = reports["evaluation"]
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__}
    parts = {
        name: {"rows": report.rows(), "by_document": report.by_document.rows()}
        for name, report in reports.items()
    }
    chosen = vars(selection) | {"tests": selection.tests.rows()}
    origin = {"seed": table.seed, "study": table.study, "notes": notes}
    return header | origin | parts.pop("evaluation") | {"selection": chosen} | parts


def as_lines(
    reports: dict[str, DocumentTable], selection: Selection, notes: list[str], by_document: bool
) -> Iterator[str]:
    table = reports["evaluation"]
    ours, _, theirs = selection.recommendation.partition(f"\n{PAPER_HEADING}\n")
    yield from ["Recommendation", *_paragraphs(ours.splitlines())]
    yield from [f"\n{PAPER_HEADING}", *_paragraphs(theirs.splitlines())]
    for name, report in reports.items():
        yield f"\n{name.capitalize()}, over all documents"
        yield from _lines(report)
        if by_document:
            yield f"\n{name.capitalize()}, by document"
            yield from _lines(report.by_document)
    drawn = any(table["sampled"]) or any(table["defects"])
    seed = [f"Samples were drawn with seed {table.seed}."] * drawn
    yield "\nNotes"
    yield from _paragraphs([*notes, *seed, _KEY.format(table.study["effectiveness"])])


def _paragraphs(texts: list[str]) -> Iterator[str]:
    for text in map(printable, texts):
        yield fill(text, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)


def _lines(table: Table) -> list[str]:
    """Methods that saw the same inspections stand together."""
    rows = sorted(table, key=lambda r: (r["defects"] or 0, r["reviewers"], r.get("document", "")))
    cells = [[table_cell(row[name], _HEADINGS[name][1]) for name in table.shown] for row in rows]
    names = range(table.shown.index("method") + 1)
    return align([[_HEADINGS[name][0] for name in table.shown], *cells], left=names)
