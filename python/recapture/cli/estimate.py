"""`recapture estimate`: the report on one review."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from recapture._base.sections import Section, as_text
from recapture._base.strict_json import json_text
from recapture._base.text import printable
from recapture._reporting.report import Report, report
from recapture._reporting.wording import report_sections
from recapture._version import __version__
from recapture.cli._input import add_reading_options, options_as_flags, read_file
from recapture.cli._terminal import console

if TYPE_CHECKING:
    from rich.table import Table

FORMAT, FORMAT_VERSION = "recapture-estimate", 1
# From worst to best, with each verdict's exit code and colour.
VERDICTS = {"reinspect": (1, "red"), "undecided": (3, "yellow"), "pass": (0, "green")}
PLOTS = ("overview", "overlap", "estimates", "posterior", "likelihood", "discovery")
_TARGETS = ("confidence_level", "effectiveness", "reinspection_cost", "escape_cost", "by_group")


def register(subparsers: Any) -> None:
    summary = "report on one review: how many defects remain, and whether to reinspect"
    parser = subparsers.add_parser("estimate", help=summary, description=summary)
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV, TSV, xlsx, ods, JSON or .inp; - for standard input")
    add("--json", action="store_true", help="print strict JSON instead of the report")
    add("--plot", metavar="OUT", help="also write a plot, as .png, .svg or .pdf")
    add("--plot-kind", choices=PLOTS, help="which plot (default: overview, all in one)")
    add("--by-group", action="store_true", help="also estimate each defect type on its own")
    add("--confidence-level", type=float, metavar="P", help="of each bound (default: 0.95)")
    add = parser.add_argument_group("the verdict").add_argument
    add("--effectiveness", type=float, metavar="P", help="the share to be found (default: 0.7)")
    add("--reinspection-cost", type=float, metavar="COST", help="with --escape-cost, weigh costs")
    add("--escape-cost", type=float, metavar="COST", help="of one defect that is not found")
    add(
        "--gate", action="store_true", help="exit with 0 for pass, 1 for reinspect, 3 for undecided"
    )
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if arguments.plot_kind and arguments.plot is None:
        raise ValueError("--plot-kind has nowhere to go; add --plot OUT")
    targets = {name: value for name in _TARGETS if (value := getattr(arguments, name)) is not None}
    readings = read_file(arguments.file, arguments)
    with options_as_flags():
        reports = [report(reading, **targets) for reading in readings]
    if arguments.plot is not None:
        _plot(reports, arguments.plot_kind or "overview", arguments.plot)
    if arguments.json:
        print(json_text(_document(reports), indent=2))
    else:
        _show(reports)
    verdicts = {each.decision.verdict for each in reports}
    return next(code for v, (code, _) in VERDICTS.items() if v in verdicts) if arguments.gate else 0


def _document(reports: list[Report]) -> dict[str, Any]:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": __version__}
    reviews = [each.to_dict() for each in reports]
    return header | (reviews[0] if len(reviews) == 1 else {"reviews": reviews})


def _plot(reports: list[Report], kind: str, path: str) -> None:
    from recapture import plots

    if len(reports) > 1:
        raise ValueError(f"--plot draws one review and there are {len(reports)}; add --review NAME")
    [only] = reports
    level = {} if kind == "overlap" else {"confidence_level": only.estimate.confidence_level}
    plots.save(getattr(plots, kind)(only.data, **level), path)


def _show(reports: list[Report]) -> None:
    sections = [section for each in reports for section in report_sections(each)]
    if not sys.stdout.isatty():
        print(as_text(sections))
        return
    screen = console()
    for number, section in enumerate(sections):
        if number:
            screen.line()
        if section.title:
            screen.print(printable(section.title), style="bold")
        screen.print(_table(section))


def _table(section: Section) -> Table:
    from rich.table import Table

    table = Table(box=None, show_header=bool(section.columns), header_style="dim", pad_edge=False)
    for j, heading in enumerate(section.columns or ("", "")):
        table.add_column(
            heading, justify="right" if j in section.numeric else "left", overflow="fold"
        )
    for row in section.rows:
        is_verdict = row[0] == "Verdict" and not section.columns
        colour = VERDICTS[row[1].split(":")[0].lower()][1] if is_verdict else None
        table.add_row(*map(printable, row), style=colour and f"bold {colour}")
    return table
