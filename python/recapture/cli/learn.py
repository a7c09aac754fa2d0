"""`recapture learn`: fit a prior to past reviews, and show how it would have done on them."""

from __future__ import annotations

import argparse
import math
from typing import Any

from recapture._base.files import check_distinct, check_writable
from recapture._base.sections import Section
from recapture._base.table import Table
from recapture._base.text import amount, plural
from recapture._model.prior import Prior
from recapture.cli._history import read_reviews, reading_notes
from recapture.cli._input import add_reading_options, options_as_flags
from recapture.cli._judging import add_target, read_target
from recapture.cli._terminal import show

_MOST_SHOWN = 40


def register(subparsers: Any) -> None:
    about = "fit a prior to your past reviews and their later escapes"
    parser = subparsers.add_parser("learn", help=about, description=about.capitalize() + ".")
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="past reviews, with a row for each later escape")
    share = "the share of all missed defects that the files list: 1 if they list all"
    add("--surfaced", type=float, required=True, metavar="SHARE", help=share)
    add("-o", "--output", metavar="OUT", help="write the prior here, for --prior")
    add("--workers", type=int, default=-1, metavar="N", help="threads (default: all cores)")
    add_target(parser.add_argument_group("the verdicts that are tested"))
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from recapture._learning.learn import backtest, learn

    if arguments.output is not None:
        for file in arguments.files:
            check_distinct({"a review": file, "--output": arguments.output})
        check_writable(arguments.output)
    reviews = read_reviews(arguments)
    options = {"surfaced": arguments.surfaced, "workers": arguments.workers}
    with options_as_flags():
        prior = learn(reviews, **options)
        tested = (
            _tested(backtest(reviews, **options, **read_target(arguments)))
            if len(reviews) > 1
            else []
        )
    notes = reading_notes(reviews)
    if arguments.output is not None:
        prior.save(arguments.output)
        notes.append(f"The prior was saved. Use it with --prior {arguments.output}")
    show([_described(prior), *tested, *[Section("", [], notes=notes)] * bool(notes)])


def _described(prior: Prior) -> Section:
    lines = [
        (
            "Detection",
            f"A reviewer finds {prior.detection:.0%} of the defects of average difficulty.",
        ),
        ("Blind spot", f"Such reviewers cannot see {prior.blind_share:.1%} of the defects."),
        ("Size", f"A review holds {prior.defects or 0:,.1f} defects on average."),
    ]
    return Section(f"Learned from {plural(prior.learned_from, 'review')}", lines)


def _tested(table: Table) -> list[Section]:
    both = table.rows()
    learned, default = both[::2], both[1::2]
    headings = "Prior", "Answered", "Predicted", "Actual", "Bound held", "Undecided", "Wrong passes"
    about = "Predicted and actual escapes are added up over the reviews that got an answer."
    title = "Each review predicted without its own escapes, and by a prior learned from the others"
    totals = Section(title, [_totals(learned), _totals(default)], headings, range(1, 7), [about])
    rows = [
        (
            ours["review"],
            f"{ours['found']:,}",
            f"{ours['actual']:,}",
            *_prediction(ours),
            *_prediction(theirs),
        )
        for ours, theirs in zip(learned[:_MOST_SHOWN], default, strict=False)
    ]
    columns = (
        "Review",
        "Found",
        "Escapes",
        "Learned",
        "At most",
        "Verdict",
        "Default",
        "At most",
        "Verdict",
    )
    more = [f"... and {len(learned) - len(rows):,} more, which rc.backtest lists."] * (
        len(learned) > len(rows)
    )
    return [
        totals,
        Section("Actual and predicted escapes", rows, columns, (1, 2, 3, 4, 6, 7), more),
    ]


def _prediction(row: dict[str, Any]) -> tuple[str, str, str]:
    return amount(row["predicted"], 1), amount(row["bound"]), row["verdict"]


def _totals(rows: list[dict[str, Any]]) -> list[str]:
    answered = [row for row in rows if math.isfinite(row["bound"])]
    counts = (
        sum(row["actual"] for row in answered),
        sum(row["actual"] <= row["bound"] for row in answered),
        sum(row["verdict"] == "undecided" for row in rows),
        sum(row["wrong_pass"] for row in rows),
    )
    predicted = amount(sum(row["predicted"] for row in answered), 1)
    return [rows[0]["prior"], f"{len(answered):,}", predicted, *(f"{count:,}" for count in counts)]
