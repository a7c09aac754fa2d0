"""The flags for the prior and the target, which several subcommands share."""

from __future__ import annotations

import argparse
from typing import Any

from recapture._inference.target import EVERY_TYPE
from recapture._model.prior import Prior, find_prior


def add_prior(parser: argparse.ArgumentParser) -> None:
    about = "inspection, contest, llm, tool, or a file from 'recapture learn'"
    parser.add_argument("--prior", metavar="NAME_OR_FILE", help=about)


def read_prior(arguments: argparse.Namespace) -> Prior | None:
    return None if arguments.prior is None else find_prior(arguments.prior)


def add_target(group: Any) -> None:
    add = group.add_argument
    add("--effectiveness", type=float, metavar="P", help="the share to be found (default: 0.7)")
    about = "the most that may remain, or major=N for one severity or --group; may be repeated"
    add("--max-remaining", type=_limit, action="append", metavar="N", help=about)


def read_target(arguments: argparse.Namespace) -> dict[str, Any]:
    limits = dict(arguments.max_remaining or ()) or None
    return {"effectiveness": arguments.effectiveness, "max_remaining": limits}


def _limit(text: str) -> tuple[str, int]:
    name, _, most = text.rpartition("=")
    if not most.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is no limit; give one such as 5 or major=0")
    return name.strip() or EVERY_TYPE, int(most)
