"""Write docs/evidence/briand.md: the conclusions of Briand et al. (2000), tried on other reviews.

Run `python tools/briand_page.py FOLDER`, where the folder has the files named below.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

from briand_claims import (
    BIAS,
    JACKKNIFE,
    M0,
    MT,
    PANELS,
    SUBSETS,
    VERDICTS,
    Claim,
    conclusions,
    percent,
)

import recapture as rc
from recapture._base.files import atomic_write
from recapture.evaluation import BRIAND_METHODS

STUDIES = {
    "Runeson & Wohlin": [f"runeson98_{n}A" for n in range(3, 8)],
    "Myers": [f"myers78_{way}" for way in ("test_listing", "test_spec", "walkthrough")],
}
HUMAN = [name for names in STUDIES.values() for name in names]
OTHER = ["ai_review_judge1", "golftees", "cottontails", "defects4j_static", "owasp12_open_tools"]

INTRODUCTION = """\
# Briand et al.'s conclusions, on other reviews

Briand, El Emam, Freimut and Laitenberger (2000, *IEEE Transactions on Software Engineering*) scored
six estimators on eight inspections of requirements, but did not publish the data. This page runs
[their protocol](../reference/evaluation.md) on eight searches of code: five from Runeson & Wohlin
(1998) and three from Myers (1978). The people in those studies labelled them. They are in the
repository Derek-Jones/ESEUR-code-data, and `python tools/briand_page.py FOLDER` writes this page
from them. [The glossary](../reference/glossary.md) defines the terms.

Myers's three reviews are of one program, so the eight are not independent. They also supply
{share:.0%} of the panels of four, so the pooled figures are mostly theirs. The significance tests
use panels of 4 and 5, and weigh each document equally."""

READING = """\
Each item gives the paper's conclusion, its section and what we found. *In part* means for some of
the methods, sizes or documents. We read "little", "much" and "about" as 5% of the total for a bias,
and 20% for a ratio."""

OTHER_SOURCES = """\
These take no part in the verdicts. The panels have 4 reviewers, or 3 where there are no more.

- `ai_review_judge1` has AI reviewers, from withmartian/code-review-benchmark (MIT). People listed
  the defects, and the finds are model-labelled.
- `golftees` (dill/wisp, GPL) and `cottontails` (Edwards & Eberhardt 1967, in cran/RMark, GPL) are
  searches for golf tees and rabbits, labelled by the people in those studies.
- `defects4j_static` (sola-da/StaticBugCheckers, MIT) and `owasp12_open_tools`
  (OWASP-Benchmark/BenchmarkJava, GPL-2) have static analysers. The people in that study labelled
  the first, and a scoring script the second."""


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = (f"| {' | '.join(map(str, line))} |" for line in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def verdict_section(verdict: str, claims: Sequence[Claim]) -> str:
    items = [f"- **{c.text}** ({c.section}) {c.finding}" for c in claims if c.verdict == verdict]
    lines = (fill(item, 100, subsequent_indent="  ", break_on_hyphens=False) for item in items)
    return f"### {verdict} ({len(items)} of {len(claims)})\n\n" + "\n".join(lines)


def bias_by_size(table: rc.Table, column: str, heading: str) -> str:
    sizes, methods = (list(dict.fromkeys(table[name])) for name in (column, "method"))
    cells = {(row[column], row["method"]): row for row in table}
    rows = [
        [size, f"{cells[size, methods[0]]['inspections']:,}"]
        + [percent(cells[size, method][BIAS], "+") for method in methods]
        for size in sizes
    ]
    return markdown([heading, "Inspections", *methods], rows)


def bias_by_document(reviews: dict[str, Any], methods: Sequence[str]) -> str:
    def line(name: str, review: rc.Review) -> list[object]:
        defects, reviewers = review.matrix.shape
        biases = rc.evaluate(review, methods, min(4, reviewers))[BIAS]
        return [f"`{name}`", f"{defects:,}", reviewers, *(percent(bias, "+") for bias in biases)]

    rows = (line(*item) for item in reviews.items())
    return markdown(["Document", "Defects", "Reviewers", *methods], rows)


def calibration_table(rows: list[dict[str, Any]]) -> str:
    columns = {
        "Method": ("method", ""),
        "Reviewers": ("reviewers", ""),
        "Factor": ("factor", ".2f"),
        "Growth in variance": ("observed_variance_growth", ".2f"),
        "Bias before": ("mean_absolute_bias", ".0%"),
        "Bias after": ("calibrated_mean_absolute_bias", ".0%"),
    }
    return markdown(list(columns), ([format(r[c], f) for c, f in columns.values()] for r in rows))


def page(folder: Path) -> str:
    human, other = ({n: rc.read(folder / f"{n}.csv") for n in names} for names in (HUMAN, OTHER))
    table = rc.evaluate(human, reviewers=PANELS)
    large = {name: review for name, review in human.items() if len(review.matrix) >= SUBSETS[-1]}
    subsets = rc.evaluate(large, reviewers=4, defects=SUBSETS, rng=1)
    calibrated = rc.evaluate(human, [M0, MT, JACKKNIFE], [2, 3]).calibrate().rows()
    studies = {study: rc.evaluate([human[n] for n in names]) for study, names in STUDIES.items()}
    claims = conclusions(table, studies, subsets, calibrated)
    fours = [row for row in table.by_document if row["reviewers"] == 4]
    myers = sum(row["inspections"] for row in fours if row["document"].startswith("myers"))
    methods = [*BRIAND_METHODS, "dpm"]
    parts = [
        INTRODUCTION.format(share=myers / sum(row["inspections"] for row in fours)),
        "## The conclusions",
        READING,
        *(verdict_section(verdict, claims) for verdict in VERDICTS),
        "## Bias by panel size",
        "All eight documents are pooled here. `mth-chao` needs three reviewers.",
        bias_by_size(table, "reviewers", "Reviewers"),
        "## Bias by document, with panels of 4",
        bias_by_document(human, methods),
        "## Bias by number of defects, with panels of 4",
        f"We drew 50 subsets of each size, with seed 1, from the {len(large)} documents that have\n"
        f"{SUBSETS[-1]} defects or more. All are Runeson & Wohlin's.",
        bias_by_size(subsets, "defects", "Defects"),
        "## Calibration",
        "Each document is corrected by a factor from the other seven. The last two columns\n"
        "average the documents' absolute biases.",
        calibration_table(calibrated),
        "## Bias on other searches",
        OTHER_SOURCES,
        bias_by_document(other, methods),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--output", type=Path, default=Path(__file__).parents[1] / "docs/evidence/briand.md"
    )
    arguments = parser.parse_args()
    text = page(arguments.folder)
    with atomic_write(arguments.output) as file:
        file.write(text.encode())
