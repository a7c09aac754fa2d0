"""`recapture evaluate`: score the methods on reviews with known totals."""

from __future__ import annotations

import argparse
from typing import Any

from recapture._base.files import check_distinct
from recapture._base.strict_json import json_text
from recapture.cli._evaluation_text import as_document, as_lines
from recapture.cli._history import read_reviews, reading_notes
from recapture.cli._input import add_reading_options
from recapture.cli._judging import add_prior, read_prior
from recapture.cli._outputs import check_results
from recapture.cli._progress import progress_bar
from recapture.evaluation import (
    BRIAND_METHODS,
    DocumentTable,
    Evaluation,
    ExtremeFilter,
    Filter,
    PercentageFilter,
    evaluate,
)
from recapture.evaluation._costs import Costs

# Each kind's function, and what it takes beside the table.
PLOTS = {
    "boxes": ("panel_boxes", "reviewers"),
    "bias": ("bias", "reviewers"),
    "defect-boxes": ("panel_boxes", "defects"),
    "defect-bias": ("bias", "defects"),
    "calibration": ("calibration",),
}
_MOST_WITH_BAYES = 20_000  # It is tens of times slower than the other methods.
_PASSED_ON = (
    "totals",
    "subsets",
    "filters",
    "max_inspections",
    "effectiveness",
    "detailed",
    "rng",
    "workers",
)


def register(subparsers: Any) -> None:
    about = "score the methods on reviews with known totals"
    parser = subparsers.add_parser("evaluate", help=about, description=about.capitalize() + ".")
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="a row for every defect, found or not")
    many: dict[str, Any] = {"action": "extend", "type": whole_numbers, "metavar": "N,N"}
    add("--panel-sizes", "-k", **many, help="reviewers in a panel (default: 2 to 6)")
    add("--defects", **many, help="also draw subsets of so many defects")
    add("--totals", **many, help="each review's true total, in order (default: its rows)")
    add(
        "--methods", action="extend", type=_words, metavar="A,B", help="default: bayes and six more"
    )
    add(
        "--filter",
        dest="filters",
        action="append",
        type=_filter,
        metavar="F",
        help="extreme, or a percentage",
    )
    add_prior(parser)
    add("--subsets", type=int, metavar="N", help="of each size (default: 50)")
    add("--max-inspections", type=float, metavar="N", help="default: 250000; 20000 with bayes")
    add(
        "--detailed", action="store_true", help="also score lower bounds and verdicts in the output"
    )
    add("--effectiveness", type=float, metavar="P", help="the share to be found (default: 0.7)")
    add("--seed", dest="rng", type=int, default=1, metavar="N", help="for samples (default: 1)")
    add("--workers", type=int, default=-1, metavar="N", help="threads (default: all cores)")
    add = parser.add_argument_group("results").add_argument
    add("--by-document", action="store_true", help="show and save each document's rows")
    add("--calibrate", action="store_true", help="also cross-validate calibration")
    add("--cost-over", type=float, metavar="COST", help="of overestimating (default: 1)")
    add("--cost-under", type=float, metavar="COST", help="of underestimating (default: 1)")
    add("--json", action="store_true", help="print strict JSON instead of the report")
    add("--output", metavar="OUT", help="write every column to a .csv or .json file")
    add("--plot", metavar="OUT", help="also write a plot, as .png, .svg or .pdf")
    add("--plot-kind", choices=PLOTS, help="which plot (default: boxes)")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def whole_numbers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _filter(text: str) -> Filter:
    try:
        return ExtremeFilter() if text == "extreme" else PercentageFilter(float(text.rstrip("%")))
    except ValueError:
        message = f"{text!r} is no filter; give extreme, or a percentage from 1 to 99"
        raise argparse.ArgumentTypeError(message) from None


def run(arguments: argparse.Namespace) -> None:
    _check_outputs(arguments)
    prices = {"over": arguments.cost_over, "under": arguments.cost_under}
    costs = vars(Costs(*(1.0 if price is None else price for price in prices.values())))
    reviews = read_reviews(arguments)
    options = {key: value for key in _PASSED_ON if (value := vars(arguments)[key]) is not None}
    methods = arguments.methods or dict.fromkeys(["bayes", *BRIAND_METHODS])
    if "bayes" in methods:
        options.setdefault("max_inspections", _MOST_WITH_BAYES)
    with progress_bar() as progress:
        options |= {"defects": [None, *(arguments.defects or ())], "progress": progress}
        options["prior"] = read_prior(arguments)
        table = evaluate(reviews, methods, arguments.panel_sizes, **options)
    reports: dict[str, DocumentTable] = {"evaluation": table}
    if arguments.calibrate:
        reports["calibration"] = table.calibrate()
    if any(price is not None for price in prices.values()):
        reports["costs"] = table.costs(**costs)
    selection = table.select(**costs)
    notes = [
        *reading_notes(reviews),
        *dict.fromkeys(n for report in reports.values() for n in report.notes),
    ]
    if arguments.json:
        text = json_text(as_document(reports, selection, notes), indent=2)
    else:
        text = "\n".join(as_lines(reports, selection, notes, arguments.by_document))
    try:
        _save(table, arguments)
    finally:  # The results outlive a file that cannot be written.
        print(text)


def _check_outputs(arguments: argparse.Namespace) -> None:
    written = {"--output": arguments.output, "--plot": arguments.plot}
    for file in arguments.files:
        check_distinct({"a review": file, "--prior": arguments.prior} | written)
    check_results(arguments.output, arguments.plot)
    if arguments.plot_kind and arguments.plot is None:
        raise ValueError("--plot-kind has nowhere to go; add --plot OUT")
    if "defects" in PLOTS.get(arguments.plot_kind, ()) and not arguments.defects:
        raise ValueError(f"--plot-kind {arguments.plot_kind} needs --defects, such as 6,12,18")


def _save(table: Evaluation, arguments: argparse.Namespace) -> None:
    if arguments.output is not None:
        (table.by_document if arguments.by_document else table).save(arguments.output)
    if arguments.plot is not None:
        from recapture import plots

        function, *by = PLOTS[arguments.plot_kind or "boxes"]
        plots.save(getattr(plots, function)(table, *by), arguments.plot)
