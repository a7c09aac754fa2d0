"""`report_together`: one verdict over many small reviews, with a row for each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from recapture._base.checks import MAX_DEFECTS
from recapture._base.sections import Section
from recapture._base.strict_json import json_ready
from recapture._base.table import Table
from recapture._base.text import amount, plural
from recapture._inference.decide import Decision, decide
from recapture._inference.estimate import estimate
from recapture._model.collection import Reviews, named_reviews, pool
from recapture._model.methods import DEFAULT, Method
from recapture._model.prior import Prior
from recapture._reporting.report import Rendered, Report, report
from recapture.readers import Reading

_COLUMNS = "review", "found", "known", "remaining", "upper", "probability", "verdict"


@dataclass(frozen=True, repr=False)
class CombinedReport(Rendered):
    """`whole` is the report on all the defects together. `reviews` has a row for each."""

    whole: Report
    reviews: Table

    @property
    def decision(self) -> Decision:
        return self.whole.decision

    def sections(self, *, by_reviewer: bool = False) -> list[Section]:
        first, *rest = self.whole.sections(by_reviewer=by_reviewer)
        rows = [
            (row["review"], *(amount(row[name]) for name in _COLUMNS[1:5]), row["verdict"])
            for row in self.reviews
        ]
        headings = "Review", "Found", "Known misses", "Remaining", "At most", "Verdict"
        each = Section("Each review on its own", rows, headings, numeric=range(1, 5))
        return [first._replace(title=f"{plural(len(rows), 'review')} together"), each, *rest]

    def to_dict(self) -> dict[str, Any]:
        """That of `whole`, with the rows under "summary"."""
        return self.whole.to_dict() | {
            "summary": json_ready(self.reviews.rows(), spell_infinity=False)
        }


def report_together(
    reviews: Reviews, *, prior: Prior | str | None = None, **options: Any
) -> CombinedReport:
    """Judge many reviews as one, which settles what each is too small to. Options are `report`'s.

    Reviewers of one name are taken for one person. The target applies to all the defects together.

    >>> summary = report_together({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]})
    >>> summary.whole.estimate.found, summary.reviews["review"]
    (4, ['a', 'b'])
    """
    named = named_reviews(reviews, padded=True)
    if not named:
        raise ValueError("reviews is empty; give at least one review")
    each = Method(DEFAULT, prior=prior).prior
    scaled = replace(each, defects=each.defects and min(each.defects * len(named), MAX_DEFECTS))
    given = reviews.values() if isinstance(reviews, Mapping) else reviews
    readings = [r for r in given if isinstance(r, Reading)] if isinstance(given, Iterable) else []
    whole = report(merged_reading(readings, pool(named)), prior=scaled, **options)
    rows = []
    for name, review in named.items():
        result = estimate(review, prior=each, confidence_level=whole.estimate.confidence_level)
        decision = decide(review, prior=each, **whole.targets)
        counts = review.found, len(review.matrix) - review.found, result.remaining, result.upper
        rows.append((name, *counts, decision.probability, decision.verdict))
    return CombinedReport(whole, Table(_COLUMNS, rows))


def merged_reading(readings: list[Reading], data: Any) -> Any:
    """The data that was made from several readings, with the account of them all."""
    if not readings:
        return data
    rows, columns, notes = (
        tuple(dict.fromkeys(item for reading in readings for item in getattr(reading, name)))
        for name in ("ignored_rows", "ignored_columns", "notes")
    )
    rejected = sum(reading.rejected for reading in readings)
    return Reading(data, readings[0].layout, None, rows, columns, notes, rejected)
