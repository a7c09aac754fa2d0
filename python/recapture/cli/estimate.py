"""`recapture estimate`: the report on a review."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any

from recapture._base.files import atomic_write, check_distinct, check_writable
from recapture._base.sections import as_text
from recapture._base.strict_json import json_text
from recapture._inference.target import EVERY_TYPE
from recapture._model.collection import named_reviews
from recapture._model.rounds import Rounds
from recapture._reporting.combined import CombinedReport, merged_reading, report_together
from recapture._reporting.report import Report, report
from recapture._version import __version__
from recapture.cli._history import read_reviews
from recapture.cli._input import add_reading_options, options_as_flags, read_file
from recapture.cli._judging import add_prior, add_target, read_prior, read_target
from recapture.cli._outputs import check_results
from recapture.cli._terminal import show

FORMAT, FORMAT_VERSION = "recapture-estimate", 1
FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".json": "json"}
PLOTS = ("overview", "overlap", "estimates", "posterior", "likelihood", "discovery")
_PASSED_ON = "confidence_level", "reinspection_cost", "escape_cost", "extra_reviewers", "by_group"


def register(subparsers: Any) -> None:
    summary = "report on a review: how many defects remain, and whether to reinspect"
    parser = subparsers.add_parser("estimate", help=summary, description=summary)
    add = parser.add_argument
    add(
        "files",
        metavar="FILE",
        nargs="+",
        help="a table in any usual format, or one for each reviewer; - is standard input",
    )
    add_prior(parser)
    add("--by-group", action="store_true", help="also estimate each defect type on its own")
    add("--confidence-level", type=float, metavar="P", help="of each bound (default: 0.95)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--rounds", action="store_true", help="the reviews are rounds, with fixes between them")
    add("--together", action="store_true", help="one verdict over all reviews, with a row for each")
    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=FORMATS.values(), help="default: text, or by the name of --output")
    add("--json", dest="format", action="store_const", const="json", help="as --format json")
    add("-o", "--output", metavar="OUT", help="write the report here instead of printing it")
    add("--plot", metavar="OUT", help="also write a plot, as .png, .svg or .pdf")
    add("--plot-kind", choices=PLOTS, help="which plot (default: overview, all in one)")
    add_target(group := parser.add_argument_group("the verdict"))
    add = group.add_argument
    add("--reinspection-cost", type=float, metavar="COST", help="with --escape-cost, weigh costs")
    add("--escape-cost", type=float, metavar="COST", help="of one defect that is not found")
    add(
        "--extra-reviewers",
        type=int,
        metavar="N",
        help="who would reinspect (default: as many again)",
    )
    add(
        "--gate", action="store_true", help="exit with 0 for pass, 1 for reinspect, 3 for undecided"
    )
    add("--undecided-exit", type=int, choices=(0, 1, 3), help="gate, with this code for undecided")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    _check_outputs(arguments)
    with options_as_flags():
        reports = _reports(arguments)
    if arguments.plot is not None:
        _plot(reports, arguments.plot_kind or "overview", arguments.plot)
    _write(reports, arguments.format, arguments.output)
    verdicts = {each.decision.verdict for each in reports}
    if not arguments.gate and arguments.undecided_exit is None:
        return 0
    undecided = 3 if arguments.undecided_exit is None else arguments.undecided_exit
    return 1 if "reinspect" in verdicts else undecided if "undecided" in verdicts else 0


def _check_outputs(arguments: argparse.Namespace) -> None:
    if arguments.plot_kind and arguments.plot is None:
        raise ValueError("--plot-kind has nowhere to go; add --plot OUT")
    written = {"--output": arguments.output, "--plot": arguments.plot}
    for file in arguments.files:
        check_distinct({"the review": file, "--prior": arguments.prior} | written)
    check_results(None, arguments.plot)
    if arguments.output is not None:
        check_writable(arguments.output)


def _reports(arguments: argparse.Namespace) -> Sequence[Report | CombinedReport]:
    options = {
        name: value for name in _PASSED_ON if (value := getattr(arguments, name)) is not None
    }
    options |= {"prior": read_prior(arguments), **read_target(arguments)}
    # Against the wrong column, a limit would see no such defects and pass.
    if arguments.group is None and set(options["max_remaining"] or ()) - {EVERY_TYPE}:
        arguments.group = "severity"
    if not arguments.rounds and not arguments.together:
        return [report(reading, **options) for reading in read_file(arguments.files, arguments)]
    reviews = read_reviews(arguments)
    if arguments.together:
        return [report_together(reviews, **options)]
    readings = list(reviews.values())
    numbers = [re.fullmatch(r"\D*(\d+)", reading.name or "") for reading in readings]
    if len(arguments.files) == 1 and all(numbers):  # The rows of a file may be in any order.
        order = {reading.name: int(n[1]) for reading, n in zip(readings, numbers, strict=True) if n}
        readings.sort(key=lambda reading: order[reading.name])
    return [report(merged_reading(readings, Rounds(named_reviews(readings).values())), **options)]


def _plot(reports: Sequence[Report | CombinedReport], kind: str, path: str) -> None:
    from recapture import plots
    from recapture.plots._one_review import draw

    if len(reports) > 1:
        raise ValueError(f"--plot draws one review and there are {len(reports)}; add --review NAME")
    [only] = reports
    plots.save(draw(getattr(plots, kind), only if isinstance(only, Report) else only.whole), path)


def _write(reports: Sequence[Report | CombinedReport], form: str | None, path: str | None) -> None:
    form = form or next(
        (f for end, f in FORMATS.items() if (path or "").lower().endswith(end)), "text"
    )
    if form == "json":
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__}
        reviews = [each.to_dict() for each in reports]
        text = json_text(
            header | (reviews[0] if len(reviews) == 1 else {"reviews": reviews}), indent=2
        )
    elif form == "html":
        from recapture.plots import page

        text = page(*reports)
    elif form == "markdown":
        text = "\n\n---\n\n".join(each.to_markdown() for each in reports)
    else:
        sections = [section for each in reports for section in each.sections()]
        if path is None:
            return show(sections)
        text = as_text(sections)
    if path is None:
        return print(text)
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode(errors="backslashreplace"))
