"""The comparison by cost that Briand et al. propose in their conclusions."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.arrays import Floats
from recapture._base.checks import number
from recapture.evaluation._errors import TIE, Errors
from recapture.evaluation._rows import DocumentTable, Row, Samples, Setting

_SHOWN = "cost", "cost_over", "cost_under", "cost_failure", "rank"


@dataclass(frozen=True)
class Costs:
    """The cost of a relative error of +1 and of -1. Smaller errors cost in proportion."""

    over: float
    under: float

    def __post_init__(self) -> None:
        if not number("over", self.over, 0, math.inf) + number("under", self.under, 0, math.inf):
            raise ValueError("over and under are both 0; give at least one a positive cost")

    def __call__(self, errors: ArrayLike) -> Floats:
        errors = np.asarray(errors, np.float64)
        return np.asarray(np.where(errors > 0, self.over, self.under) * np.abs(errors))


def compare_costs(
    table: DocumentTable, samples: Samples, costs: Costs, failure: float
) -> DocumentTable:
    def figures(row: Row, parts: Iterable[Errors]) -> Row:
        errors, count = Errors.pool(list(parts)), row["inspections"]
        spent = costs(errors.values) * errors.counts / count
        shares = {
            "cost_over": float(spent[errors.values > 0].sum()),
            "cost_under": float(spent[errors.values < 0].sum()),
            "cost_failure": failure * (count - errors.size) / count,
        }
        head = {name: row[name] for name in ("document", *Setting._fields) if name in row}
        return head | {"inspections": count, "cost": sum(shares.values())} | shares

    def sample(row: Row) -> Mapping[str, Errors]:
        return samples[Setting(*(row[name] for name in Setting._fields))]

    overall = [figures(row, sample(row).values()) for row in table]
    apart = [figures(row, [sample(row)[row["document"]]]) for row in table.by_document]
    prices = {"over": costs.over, "under": costs.under, "failure": failure}
    study = table.study | {"costs": prices}
    return DocumentTable(_ranked(overall), _ranked(apart), _SHOWN, table.notes, table.seed, study)


def _ranked(rows: list[Row]) -> list[Row]:
    """Number the methods from the cheapest, among those that saw the same inspections."""
    rivals = defaultdict(list)
    for row in rows:
        rivals[row.get("document"), row["reviewers"], row["defects"]].append(row)
    for group in rivals.values():
        for row in group:
            row["rank"] = 1 + sum(other["cost"] < row["cost"] * (1 - TIE) for other in group)
    return rows
