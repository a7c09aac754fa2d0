"""`recapture collate`: from reviewers' raw findings to a sheet of who found what."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping
from itertools import count
from typing import Any, cast

from recapture._base.sections import Section
from recapture._base.text import plural, some
from recapture._collation.collate import Collation, Judge, collate
from recapture.cli._input import add_reading_options, given, opened, options_as_flags
from recapture.cli._terminal import show
from recapture.readers._raw.options import RawOptions

_REPLIES = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None}
_MOST_SHOWN = 1_500  # Characters of a finding.


def register(subparsers: Any) -> None:
    about = "group reviewers' raw findings into defects, asking about the doubtful pairs"
    parser = subparsers.add_parser("collate", help=about, description=about)
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="tables of findings, SARIF, or GitHub's comments")
    about = "the sheet to write, as .csv; corrections in it are kept"
    add("-o", "--output", metavar="OUT", required=True, help=about)
    about = "the most to ask (default: as many as are in doubt, if there is a terminal or --ask)"
    add("--max-questions", type=int, metavar="N", help=about)
    add("--ask", metavar="MODULE:FUNCTION", help="your own judge of two findings, instead of you")
    add("--answers", metavar="FILE", help="where answers are saved (default: beside the sheet)")
    add_reading_options(parser, RawOptions)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    with options_as_flags(RawOptions):
        result = collate(
            opened(arguments.files),
            _judge(arguments),
            max_questions=arguments.max_questions,
            output=arguments.output,
            answers=arguments.answers,
            **given(arguments, RawOptions),
        )
    show([_summary(result, arguments.output)])


def _judge(arguments: argparse.Namespace) -> Judge | None:
    if arguments.ask is not None:
        return _imported(arguments.ask)
    free = sys.stdin is not None and "-" not in arguments.files
    return _person() if free and (sys.stdin.isatty() or arguments.max_questions) else None


def _imported(reference: str) -> Judge:
    from pkgutil import resolve_name

    sys.path.append("")  # The current folder, which may not hide an installed package.
    try:
        return cast("Judge", resolve_name(reference))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"--ask is {reference!r} ({error}); give MODULE:FUNCTION, with the module installed "
            "or in this folder"
        ) from None


def _person() -> Judge:
    numbers = count(1)

    def ask(first: Mapping[str, str], second: Mapping[str, str]) -> bool | None:
        title = f"Question {next(numbers)}" + f", in {first['review']}" * bool(first["review"])
        print()
        show([Section(title, []), _finding(first), _finding(second)])
        while True:
            print("\nThe same defect? [y]es, [n]o, [s]kip or [q]uit: ", end="", flush=True)
            line = sys.stdin.readline()
            if not line or (reply := line.strip().lower()) in ("q", "quit"):
                print()
                raise StopIteration
            if reply in _REPLIES:
                return _REPLIES[reply]

    return ask


def _finding(finding: Mapping[str, str]) -> Section:
    text = finding["text"][:_MOST_SHOWN] + "..." * (len(finding["text"]) > _MOST_SHOWN)
    title = ", at ".join(filter(None, [finding["reviewer"], finding["location"]]))
    # The indent keeps a finding from passing for a prompt.
    lines = [f"  {line}" for line in text.expandtabs(4).splitlines() if line.strip()]
    return Section(title, [], notes=lines)


def _summary(result: Collation, output: str) -> Section:
    review = result.data
    step = f"Run 'recapture estimate {output}'."
    if len({finding["review"] for finding in result.findings}) > 1:
        step += " It reports on each review, or with --ignore review on all as one."
    if result.unsettled:
        step += " To settle more pairs, collate again or correct the sheet."
    lines = [
        ("Findings", f"{len(result.findings):,}, by {some(review.reviewers)}"),
        *(("Note", note) for note in result.notes),
        ("Defects", f"{review.found:,}, of which {review.frequencies[0]:,} had one finder"),
        (
            "Questions",
            f"{result.questions:,} asked, and {plural(result.unsettled, 'pair')} unsettled",
        ),
        ("Next step", step),
    ]
    return Section("", lines)
