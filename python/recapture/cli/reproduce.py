"""`recapture reproduce`: rerun Vander Wiel & Votta's study beside its published figures."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Any

from recapture._base.checks import MAX_REPLICATES, whole_number
from recapture._base.files import check_writable
from recapture._base.table import Table
from recapture._base.text import align
from recapture._simulation import vander_wiel_votta as paper
from recapture.cli._progress import progress_bar

_REPLICATES = {"compiled": 100_000, "reference": 1000}


def register(subparsers: Any) -> None:
    about = "rerun Vander Wiel & Votta's simulation study beside its published figures"
    parser = subparsers.add_parser("reproduce", help=about, description=f"R{about[1:]}.")
    add = parser.add_argument
    defaults = "{compiled:,}, or {reference:,} with --reference".format_map(_REPLICATES)
    add("--replicates", metavar="N", type=float, help=f"of each point (default: {defaults})")
    add("--seed", metavar="N", type=int, default=1993, help="(default: 1993)")
    add("--workers", metavar="N", type=int, default=-1, help="threads (default: all cores)")
    add("--figures", metavar="FOLDER", help="draw the paper's five figures, as figure-N.png")
    add("--reference", action="store_true", help="compute in plain Python, which takes minutes")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    name = "reference" if arguments.reference else "compiled"
    path = import_module("recapture.reference" if arguments.reference else "recapture")
    asked = _REPLICATES[name] if arguments.replicates is None else arguments.replicates
    replicates = whole_number("--replicates", asked, 1, MAX_REPLICATES)
    seed = whole_number("--seed", arguments.seed, 0, 2**63 - 1)
    files = [] if arguments.figures is None else _figure_files(Path(arguments.figures))
    with progress_bar() as progress:
        options = {"rng": seed, "workers": arguments.workers, "progress": progress}
        results = paper.run(path.sweep, replicates, **options)
    if files:
        from recapture.plots import save
        from recapture.plots._paper_figures import figures

        for figure, file in zip(figures(results, path.simulate), files, strict=True):
            save(figure, file)
    print("\n".join(_report(results, name)))


def _figure_files(folder: Path) -> list[Path]:
    from recapture.plots._figure import new_figure
    from recapture.plots._paper_figures import COUNT

    new_figure()  # Fails without matplotlib.
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"figure-{number}.png" for number in range(1, COUNT + 1)]
    for file in files:
        check_writable(file)
    return files


def _report(results: Table, path: str) -> Iterator[str]:
    yield fill(paper.CITATION, 80)
    yield fill(
        "Each cell has our figure, then the paper's in brackets. Columns give the defects of types "
        f"A and B. We simulated {results.study['replicates']:,} reviews a point (seed "
        f"{results.seed}, {path} path), and the paper 1,000.",
        80,
    )
    for number, cells in groupby(paper.compare(results), lambda cell: cell.table):
        layout = paper.TABLES[number]
        lines = [["Case", "", *map(paper.mix_name, layout.mixes)]]
        for (case, line), row in groupby(cells, lambda cell: (cell.case, cell.line)):
            first = line == next(iter(layout.lines))
            lines.append([str(case) if first else "", line, *map(_pair, row)])
        yield from ["", f"Table {number}. {layout.title}", *align(lines, left=(0, 1))]
    yield ""
    yield fill(
        "The jackknife's coverage does not reproduce, nor does the likelihood ratio's 84.8 in "
        "Table 7. docs/evidence/vander-wiel-votta.md says what differs and why.",
        80,
    )


def _pair(cell: paper.Cell) -> str:
    decimals = len(cell.published.partition(".")[2])
    return f"{cell.ours:z.{decimals}f} [{cell.published}]"
