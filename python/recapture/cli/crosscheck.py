"""`recapture crosscheck`: the kernels against the reference, on the user's own input."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from recapture._base.text import printable
from recapture.cli._input import add_reading_options, read_file
from recapture.cli._judging import add_prior, read_prior

if TYPE_CHECKING:
    from recapture._crosscheck import CrossCheck


def register(subparsers: Any) -> None:
    about = "run the kernels and the Python reference, and exit with 1 if they disagree"
    parser = subparsers.add_parser("crosscheck", help=about, description=about)
    add = parser.add_argument
    add("file", metavar="FILE", help="a review, or a study file ending in .toml")
    add("--replicates", type=int, default=20, metavar="N", help="of each scenario (default: 20)")
    add_prior(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    agree = True
    for name, check in _checks(arguments):
        print(f"{printable(name)}: {check}", flush=True)
        agree &= check.agree
    return 0 if agree else 1


def _checks(arguments: argparse.Namespace) -> Iterator[tuple[str, CrossCheck]]:
    from recapture._crosscheck import crosscheck
    from recapture._simulation.study import Study

    prior = read_prior(arguments)
    if not arguments.file.lower().endswith(".toml"):
        for reading in read_file(arguments.file, arguments):
            yield reading.name or arguments.file, crosscheck(reading.data, prior=prior)
        return
    study = Study.load(arguments.file)
    ours = [method for method in study.methods if isinstance(method.estimator, str)]
    for scenario in study.scenarios:
        check = crosscheck(
            scenario, ours or None, replicates=arguments.replicates, rng=study.seed, prior=prior
        )
        yield f"{scenario.label} (seed {check.seed})", check
