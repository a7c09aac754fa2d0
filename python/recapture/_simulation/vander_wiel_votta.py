"""The simulation study of Vander Wiel & Votta (1993), and the figures that they published."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from recapture._base.arrays import Floats
from recapture._base.table import Table
from recapture._model.counts import Counts
from recapture._model.methods import Method
from recapture._model.scenario import Scenario

CITATION = (
    'S. Vander Wiel and L. Votta (1993), "Assessing Software Designs Using Capture-Recapture '
    'Methods", IEEE Transactions on Software Engineering 19(11), 1045-1054.'
)

# The reviewers' probabilities for defects of types A and B.
CASES = {
    1: ([0.1] * 5, [0.6] * 5),
    2: ([0.4] * 5, [0.9] * 5),
    3: ([0.8, 0.8, 0.3, 0.1, 0.1], [0.1, 0.1, 0.3, 0.8, 0.8]),
    4: ([0.1, 0.3, 0.3, 0.3, 0.3], [0.8, 0.2, 0.2, 0.2, 0.2]),
}
MIXES = (100, 0), (75, 25), (50, 50), (25, 75), (0, 100)


def _nothing(batch: Counts) -> Floats:
    """Its bias is the mean true remainder, negated."""
    return np.zeros(len(batch))


MLE = Method("mt-mle", bound="wald", name="MLE, pooled")
GROUPED_MLE = Method("mt-mle", bound="wald", grouped=True, name="MLE, grouped")
RATIO = Method("mt-mle", grouped=True, name="Likelihood ratio")
JACKKNIFE = Method("mh-jackknife", name="Jackknife, pooled")
GROUPED_JACKKNIFE = Method("mh-jackknife", grouped=True, name="Jackknife, grouped")
NOTHING = Method(_nothing)
METHODS = MLE, GROUPED_MLE, RATIO, JACKKNIFE, GROUPED_JACKKNIFE, NOTHING


class Layout(NamedTuple):
    """A table has, for each case, a line for each of `lines` and a column for each of `mixes`."""

    title: str
    mixes: tuple[tuple[int, int], ...]
    lines: dict[str, Method]
    column: str  # Of the sweep.
    scale: float
    published: str  # A line of text for each case, with its lines side by side.


_BOUNDS = {"Wald": GROUPED_MLE, "likelihood ratio": RATIO, "jackknife": GROUPED_JACKKNIFE}
TABLES = {
    2: Layout(
        "Mean number of defects that remain",
        MIXES,
        {"mean": NOTHING},
        "bias",
        -1,
        """
        59.0  44.5  30.0  15.5  1.02
         7.8   5.8   3.9   1.9  0.001
        2.27  2.27  2.27  2.27  2.27
        21.6  18.2  14.9  11.5  8.19
        """,
    ),
    3: Layout(
        "Median error of the maximum-likelihood estimate",
        MIXES,
        {"pooled": MLE, "grouped": GROUPED_MLE},
        "median_error",
        1,
        """
        -2.2 -38.9 -27.7 -14.6 -0.5     -2.2 -2.9 -2.7 -2.6 -0.5
        -0.5  -4.5  -4.0  -2.0  0.0     -0.5 -0.6 -0.6 -0.6  0.0
        -0.4   3.5   5.4   3.4 -0.5     -0.4 -1.0 -1.1 -1.0 -0.5
        -1.3   3.5   4.3   3.6 -1.1     -1.3 -1.6 -2.1 -1.0 -1.1
        """,
    ),
    4: Layout(
        "Median error of the jackknife",
        MIXES,
        {"pooled": JACKKNIFE, "grouped": GROUPED_JACKKNIFE},
        "median_error",
        1,
        """
        -2.3 -4.8 -8.8 -4.5  0.0     -2.3 -0.8 -0.1 -1.2  0.0
        13.4  9.7  6.6  3.4  0.0     13.4  9.7  6.6  3.5  0.0
         3.0  2.8  2.8  2.6  3.0      3.0  5.3  6.7  5.4  3.0
        21.2 22.9 24.8 28.1 29.8     21.2 22.9 24.8 28.1 29.8
        """,
    ),
    5: Layout(
        "Coverage (%) of 95% upper bounds, type A alone",
        ((100, 0), (75, 0), (50, 0), (25, 0)),
        _BOUNDS,
        "coverage",
        100,
        """
        86.2 86.3 84.7 78.7     99.5 99.0 98.6 96.8     88.5 87.0 85.1 69.8
        89.6 86.6 84.6 81.2     99.8 99.6 98.4 95.6     99.9 99.5 98.0 97.2
        85.9 83.9 81.3 77.1     98.1 96.6 93.4 91.3     80.6 75.1 69.1 88.2
        88.9 88.7 85.5 82.6     99.7 99.6 98.9 96.7     99.7 99.7 99.7 97.8
        """,
    ),
    6: Layout(
        "Coverage (%) of 95% upper bounds, type B alone",
        ((0, 25), (0, 50), (0, 75), (0, 100)),
        _BOUNDS,
        "coverage",
        100,
        """
         79.2 80.9  83.7 83.8      93.8 95.2  95.7 96.5     85.7  89.6  66.8  57.7
        100.0 99.9 100.0 99.8     100.0 99.9 100.0 99.8      1.4   2.1   3.7   3.2
         76.9 81.5  81.9 85.7      92.6 93.5  96.9 97.6     88.6  73.4  76.8  79.2
         72.9 80.7  86.0 86.3      90.1 96.9  98.0 99.2     99.6 100.0 100.0 100.0
        """,
    ),
    7: Layout(
        "Coverage (%) of 95% upper bounds, grouped by type",
        MIXES,
        _BOUNDS,
        "coverage",
        100,
        """
        86.2 86.0 83.9 77.7 83.8     99.5 98.8 97.7 84.8 96.5     88.5 87.9  88.6  78.6  57.7
        89.6 86.6 84.6 81.2 99.8     99.8 99.6 98.4 95.6 99.8     99.9 99.5  98.0  97.5   3.2
        85.9 78.4 78.1 77.6 85.7     98.1 95.1 93.6 95.1 97.6     80.6 95.6  92.1  95.5  79.2
        88.9 86.6 85.1 85.1 86.3     99.7 99.6 99.4 99.3 99.2     99.7 99.9 100.0 100.0 100.0
        """,
    ),
}


class Cell(NamedTuple):
    table: int
    case: int
    line: str
    mix: tuple[int, int]
    published: str
    ours: float
    standard_error: float


def scenario(case: int, mix: tuple[int, int]) -> Scenario:
    """An empty type is left out, so that the tables that share a point share its replicates."""
    types = [(size, p) for size, p in zip(mix, CASES[case], strict=True) if size]
    sizes, probabilities = zip(*types, strict=True)
    parameters = {"case": case, "mix": mix_name(mix)}
    return Scenario(sizes, probabilities, name=f"case {case}, {mix}", parameters=parameters)


def mix_name(mix: tuple[int, int]) -> str:
    return f"{mix[0]},{mix[1]}"


def run(sweep: Callable[..., Table], replicates: int, **options: Any) -> Table:
    """Sweep every point of every table."""
    mixes = dict.fromkeys(mix for layout in TABLES.values() for mix in layout.mixes)
    scenarios = [scenario(case, mix) for case in CASES for mix in mixes]
    return sweep(scenarios, METHODS, replicates, **options)


def compare(results: Table) -> Iterator[Cell]:
    """Every published figure beside ours, in the order of reading."""
    rows = {(row["case"], row["mix"], row["method"]): row for row in results}
    for number, (_, mixes, lines, column, scale, published) in TABLES.items():
        places = [(case, line, mix) for case in CASES for line in lines for mix in mixes]
        for (case, line, mix), theirs in zip(places, published.split(), strict=True):
            row = rows[case, mix_name(mix), lines[line].name]
            ours, error = scale * row[column] + 0.0, math.fabs(scale) * row[f"{column}_se"]
            yield Cell(number, case, line, mix, theirs, ours, error)
