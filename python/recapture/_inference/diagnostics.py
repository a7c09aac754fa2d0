"""Reasons to distrust an estimate, as data. docs/reference/default-method.md has the rules."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import chain, compress
from statistics import median
from typing import Any

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.text import some
from recapture._inference.assumptions import equal_defects, equal_reviewers
from recapture._inference.inquiry import Inquiry
from recapture._model.counts import Counts
from recapture._model.declarations import SMALL_REVIEW, Question
from recapture._model.engine import Engine
from recapture._model.evidence import counted_columns
from recapture._model.methods import Method, named
from recapture._model.review import Review
from recapture._model.rounds import Rounds, is_whole
from recapture._model.tallying import Data, as_counts, count_arrays

SIGNIFICANCE = 0.05
FEWEST_REVIEWERS = 4
MANY_GROUPS, SMALL_GROUP = 5, 50
_COMPARED = "m0-mle", "mt-mle", "mh-jackknife", "mt-chao", "mh-chao", "mth-chao"


@dataclass(frozen=True)
class Diagnostic:
    """One check of a review. `name` is a fixed code, and `message` a sentence for people."""

    name: str
    message: str
    flagged: bool = True
    p_value: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields by name."""
        return asdict(self)


def diagnose(engine: Engine, data: Data, method: Method) -> tuple[Diagnostic, ...]:
    about = _about_prior if method._traits.has_prior else _about_groups
    about_method = about(engine, data, method)
    if isinstance(data, Rounds):  # Only in the first could every defect be found.
        return *_about_tallies(engine, data.rounds[0]), *about_method
    if not is_whole(data):
        return *_tests(None, None), *_sizes(as_counts(engine, data)), *about_method
    return *_about_tallies(engine, data), *about_method


def _about_tallies(engine: Engine, data: Data) -> Iterator[Diagnostic]:
    counts = as_counts(engine, data, needs=("alone",))
    totals = _classical_totals(engine, counts)
    homogeneous = totals.get("m0-mle" if counts.per_reviewer is None else "mt-mle")
    yield from _tests(equal_reviewers(counts), equal_defects(counts, homogeneous))
    yield from chain(_pairs(data, counts), _sizes(counts), _outliers(totals))


def _tests(reviewers: float | None, defects: float | None) -> Iterator[Diagnostic]:
    yield _test("equal-reviewers", "reviewers differ in skill", reviewers)
    yield _test("equal-defects", "defects differ in difficulty", defects)


def _classical_totals(engine: Engine, counts: Counts) -> dict[str, float]:
    totals = {}
    for method in map(named, _COMPARED):
        source = count_arrays(counts, method._traits.needs)
        if all(getattr(source, field) is not None for field in method._traits.required):
            totals[method.name] = sum(engine.estimate_one(source, method._spec)[:2])
    return {name: total for name, total in totals.items() if math.isfinite(total)}


def _test(name: str, claim: str, p_value: float | None) -> Diagnostic:
    if p_value is None:
        return Diagnostic(name, f"This review cannot show whether {claim}.", False)
    shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    flagged = p_value < SIGNIFICANCE
    message = f"The {claim}" if flagged else f"There is no clear sign that {claim}"
    return Diagnostic(name, f"{message} ({shown}).", flagged, p_value)


def _pairs(data: Data, counts: Counts) -> Iterator[Diagnostic]:
    """Among many reviewers some pairs match by chance, so each needs more finds to count."""
    overlaps = _overlaps(data, counts)
    if overlaps is None or len(overlaps) < 2:
        return
    names = (
        data.reviewers if isinstance(data, Review) else [f"R{j + 1}" for j in range(len(overlaps))]
    )
    own = np.diag(overlaps)[:, None]
    other, luck = own.T, math.log(math.comb(len(overlaps), 2))
    inside = overlaps == own
    rules = {
        "identical-reviewers": (
            np.triu(inside & inside.T & (own >= 3 + luck), 1),
            "{} and {} found exactly the same defects{}; if they shared their work, their "
            "overlap is no evidence.",
        ),
        "nested-reviewers": (
            inside & (own < other) & (own >= 4 + 1.5 * luck),
            "Everything that {} found, {} found too{}; if they shared their work, their "
            "overlap is no evidence.",
        ),
        "disjoint-reviewers": (
            np.triu((overlaps == 0) & (own * other >= (1 + luck) * max(counts.found, 1)), 1),
            "{} and {} found nothing in common{}; if they split the work, too many seem to remain.",
        ),
    }
    for name, (matches, message) in rules.items():
        if count := int(matches.sum()):
            first, second = np.unravel_index(matches.argmax(), matches.shape)
            more = f" (one of {count:,} such pairs)" if count > 1 else ""
            yield Diagnostic(name, message.format(names[first], names[second], more))


def _overlaps(data: Data, counts: Counts) -> Floats | None:
    """How many defects each pair both found, where the data says."""
    if isinstance(data, Counts):
        if counts.per_reviewer is None or len(counts.per_reviewer) != 2:
            return None
        return np.where(np.eye(2), counts.per_reviewer, float(counts.frequencies[1]))
    matrix = data.matrix if isinstance(data, Review) else np.asarray(data)
    overlaps = np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), 8192):  # Few enough rows for exact single precision.
        rows = matrix[start : start + 8192].astype(np.float32)
        overlaps += rows.T @ rows
    return overlaps


def _sizes(counts: Counts) -> Iterator[Diagnostic]:
    found, reviewers, singles = counts.found, len(counts.frequencies), counts.frequencies[0]
    if found < SMALL_REVIEW:
        message = f"With fewer than {SMALL_REVIEW} defects found, overlap says little."
        yield Diagnostic("few-defects", message)
    if reviewers < FEWEST_REVIEWERS:
        message = f"With fewer than {FEWEST_REVIEWERS} reviewers, hard defects barely show."
        yield Diagnostic("few-reviewers", message)
    if found and not singles:
        yield Diagnostic(
            "no-single-finds",
            "No defect was found by just one reviewer; if such finds were filtered out, too few "
            "seem to remain.",
        )
    if found == singles > 0 and reviewers > 1:
        message = "No defect was found twice, so the data sets no upper limit on the remainder."
        yield Diagnostic("no-overlap", message)


def _outliers(totals: dict[str, float]) -> Iterator[Diagnostic]:
    if len(totals) < 3:
        return
    *others, highest = sorted(totals, key=totals.__getitem__)
    usual = median(totals[name] for name in others)
    if totals[highest] > 1.5 * usual:
        yield Diagnostic(
            "outlying-estimate",
            f"The total by {highest}, {totals[highest]:,.0f}, is over 50% above the median of the "
            f"other classical estimates, {usual:,.0f}.",
        )


def _about_groups(engine: Engine, data: Data, method: Method) -> Iterator[Diagnostic]:
    sizes = as_counts(engine, data, grouped=True).found if method.grouped else ()
    if (small := sum(0 < size < SMALL_GROUP for size in sizes)) >= MANY_GROUPS:
        yield Diagnostic(
            "small-groups",
            f"The biases of {small:,} small groups add up, which the bounds do not allow for; pool "
            "the groups, or use 'bayes'.",
        )


def _about_prior(engine: Engine, data: Data, method: Method) -> Iterator[Diagnostic]:
    inquiry = Inquiry(engine, data, method)
    weight, filtered, *_ = inquiry.ask(Question.PRIOR_WEIGHT)
    if inquiry.credit < 1 and inquiry.status == "ok":
        who = "Some reviewers"
        if isinstance(data, Review):
            who = some(compress(data.reviewers, ~counted_columns(engine, data, method._spec)))
        message = f"{who} found nothing, or just what another did, which is no evidence."
        yield Diagnostic("uncounted-reviewers", message)
    if filtered > 0.2:
        yield Diagnostic(
            "unexplained-overlap",
            "Independent work would leave more single finds, so the reviewers may count as one.",
        )
    if weight > 0.5:
        message = "The estimate rests more on the prior than on this review."
        yield Diagnostic("mostly-prior", message)
