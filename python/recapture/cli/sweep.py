"""`recapture sweep`: run a study file."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from recapture._base.checks import whole_number
from recapture._base.files import check_distinct, check_writable
from recapture._base.table import Table
from recapture._base.text import align, printable
from recapture._base.threads import worker_count
from recapture._model.outside import EstimatorError
from recapture._simulation.study import Study
from recapture._simulation.sweep import DEVICES
from recapture.cli._judging import add_prior, read_prior
from recapture.cli._outputs import check_results
from recapture.cli._progress import progress_bar
from recapture.cli._terminal import table_cell

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_PRINTED = 20  # Scenarios, when a file has them all.
_COLUMNS = {
    "failure_rate": ("Failed", ".1%"),
    "median_error": ("Median error", "+.1f"),
    "iqr_error": ("IQR", ".1f"),
    "coverage": ("Coverage", ".1%"),
    "lower_coverage": ("Lower", ".1%"),
    "decision_accuracy": ("Right call", ".1%"),
    "mae_difference": ("MAE gap", "+.2f"),
}


def register(subparsers: Any) -> None:
    about = "run a simulation study"
    parser = subparsers.add_parser("sweep", help=about, description=about.capitalize() + ".")
    add = parser.add_argument
    add("study", metavar="STUDY.toml", help="a 'module:function' in it runs that code")
    add("--output", metavar="OUT", help="write every column to a .csv or .json file")
    add("--plot", metavar="OUT", help="draw box plots of the errors in a .png, .svg or .pdf file")
    add("--checkpoint", metavar="PATH", help="save progress in this file, and resume from it")
    add("--replicates", metavar="N", type=float, help="of each scenario, in place of the study's")
    add("--workers", metavar="N", type=int, default=-1, help="threads (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster that has this scheduler")
    add("--device", choices=DEVICES, default="cpu", help="cuda runs it on an NVIDIA GPU")
    add("--detailed", action="store_true", help="also score lower bounds, intervals and verdicts")
    add("--baseline", metavar="METHOD", help="that too, and paired differences from this method")
    add_prior(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    _check_paths(arguments)
    workers = worker_count(arguments.workers)
    study = Study.load(arguments.study)
    for file in study.prior_files:
        check_distinct({"a prior of the study": str(file), "--output": arguments.output})
    if arguments.replicates is not None:
        study = replace(study, replicates=arguments.replicates)
    if arguments.plot is not None:
        from recapture.plots import sweeps

        sweeps.check_boxes(len(study.scenarios) * len(study.methods))
    began = monotonic()
    with ExitStack() as stack:
        options: dict[str, Any] = {"workers": workers, "checkpoint": arguments.checkpoint}
        options["device"] = arguments.device
        options["prior"] = read_prior(arguments)
        options["detailed"] = study.detailed or arguments.detailed
        options["baseline"] = arguments.baseline or study.baseline
        if arguments.scheduler is not None:
            options["executor"] = stack.enter_context(_cluster(arguments.scheduler))
        try:
            table = study.run(**options, progress=stack.enter_context(progress_bar()))
        except EstimatorError as error:
            raise ValueError(str(error)) from None
    seconds, most = monotonic() - began, len(study.scenarios)
    try:
        if arguments.output is not None:
            table.save(arguments.output)
            most = _MOST_PRINTED
        if arguments.plot is not None:
            from recapture import plots

            plots.save(plots.error_boxes(table), arguments.plot)
    finally:  # Neither a full disk nor a closed pipe should cost the other copy.
        print("\n".join(_report(table, most, seconds)))


def _check_paths(arguments: argparse.Namespace) -> None:
    written = {f"--{flag}": getattr(arguments, flag) for flag in ("checkpoint", "output", "plot")}
    check_distinct({"the study": arguments.study, "--prior": arguments.prior} | written)
    check_results(arguments.output, arguments.plot)
    if arguments.checkpoint is not None:
        check_writable(arguments.checkpoint)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from concurrent.futures import CancelledError
    from importlib import import_module

    try:
        dask = import_module("distributed")
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "--scheduler needs Dask; run 'pip install \".[dask]\"' in the project's folder"
        ) from None
    try:  # A client that is given a malformed address takes a minute to give up.
        whole_number("port", dask.comm.get_address_host_port(address)[1], 1, 65535)
    except (ValueError, NotImplementedError):
        raise ValueError(f"--scheduler is {address!r}; give one like tcp://HOST:8786") from None
    with dask.Client(address, set_as_default=False) as client:
        if not client.nthreads():
            print("recapture: waiting for the cluster to have a worker", file=sys.stderr)
        try:
            yield client.get_executor()
        except (CancelledError, dask.KilledWorker) as error:
            raise OSError(f"the cluster gave up a task ({error!r}); see its logs") from None


def _report(table: Table, most: int, seconds: float) -> Iterator[str]:
    """Each scenario's name, over a line for each method."""
    scenarios, methods = (len(table.study[part]) for part in ("scenarios", "methods"))
    rows = table.rows()[: most * methods]
    columns = {name: form for name, form in _COLUMNS.items() if name in table.columns}
    cells = [
        [
            f"  {row['method']}",
            *(table_cell(row[name], form) for name, (_, form) in columns.items()),
        ]
        for row in rows
    ]
    header, *lines = align([["", *(title for title, _ in columns.values())], *cells])
    yield header
    for index, line in enumerate(lines):
        if index % methods == 0:
            yield printable(rows[index]["scenario"])
        yield line
    if scenarios > most:
        yield f"... and {scenarios - most:,} more scenarios in the output file"
    yield ""
    yield "Errors are the estimated minus the true remainder. Coverage is of the upper bound."
    if "lower_coverage" in columns:
        yield "Lower is the coverage of the lower bound."
    if "mae_difference" in columns:
        baseline = printable(table.study["baseline"]["name"])
        yield f"MAE gap is the mean absolute error less that of {baseline}."
    yield f"A right call says whether {table.study['effectiveness']:.0%} of the defects were found."
    yield from map(printable, table.notes)
    reviews = scenarios * table.study["replicates"]
    yield f"{reviews:,} simulated reviews, seed {table.seed}, {seconds:.1f} s."
