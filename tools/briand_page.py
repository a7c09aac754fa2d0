"""Write docs/evidence/briand.md: the conclusions of Briand et al. (2000), tried on other reviews.

Run `python tools/briand_page.py FOLDER`, where the folder has the files named below.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from briand_claims import BIAS, JACKKNIFE, M0, MT, PANELS, SUBSETS, conclusions, percent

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
six estimators on eight inspections of requirements. Their matrices were not published, so this page
runs [their protocol](evaluation.md) on eight searches of code by people: five from
Runeson & Wohlin (1998) and three from Myers (1978). Both come from the Derek-Jones/ESEUR-code-data
repository, and were labelled by the people in those studies. They are not distributed here.

`python tools/briand_page.py FOLDER` writes this page from them. *Bias* is the median relative
error of the total, and *k* is the number of reviewers.

Myers's three reviews are of one program, so the eight are not independent. They also have more
reviewers, and supply {share:.0%} of the panels of four and all those of six. The pooled figures are
therefore mostly theirs, while the significance tests weigh each document equally. A finding is
pooled unless it names a study."""

OTHER_SOURCES = """\
These take no part in the verdicts. Each cell is the bias with panels of 4, or of 3 where there are
only three columns. In `defects4j_static` and `owasp12_open_tools`, the reviewers are static
analysers.

| File | From | Labelled by |
|---|---|---|
| `ai_review_judge1` | withmartian/code-review-benchmark (MIT) | defect list by people; cells model-labelled |
| `golftees` | dill/wisp (GPL) | the people in that study |
| `cottontails` | Edwards & Eberhardt (1967), in cran/RMark (GPL) | the people in that study |
| `defects4j_static` | sola-da/StaticBugCheckers (MIT) | the people in that study |
| `owasp12_open_tools` | OWASP-Benchmark/BenchmarkJava (GPL-2) | a scoring script |"""  # noqa: E501


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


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
        "k": ("reviewers", ""),
        "Factor": ("factor", ".2f"),
        "Mean variance": ("mean_variance", ".3f"),
        "After": ("calibrated_mean_variance", ".3f"),
        "Predicted growth": ("predicted_variance_growth", ".2f"),
        "Pooled growth": ("observed_variance_growth", ".2f"),
        "Mean absolute bias": ("mean_absolute_bias", ".0%"),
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
    verdicts = [claim.verdict for claim in claims]
    fours = [row for row in table.by_document if row["reviewers"] == 4]
    myers = sum(row["inspections"] for row in fours if row["document"].startswith("myers"))
    methods = [*BRIAND_METHODS, "dpm"]
    parts = [
        INTRODUCTION.format(share=myers / sum(row["inspections"] for row in fours)),
        "## The conclusions",
        f"Of {len(claims)} conclusions, {verdicts.count('Held')} held, {verdicts.count('Partly')} "
        f"held in part and {verdicts.count('Did not hold')} did not. *Partly* means for some\n"
        "of the methods, sizes or documents. Where the paper says *little*, *much* or *about*, the "
        "script\ndraws the line at 5% of the total for a bias, and at 20% for a ratio.",
        markdown(
            ["Section", "The paper", "Here", "Verdict"],
            ([claim.section, claim.text, claim.finding, claim.verdict] for claim in claims),
        ),
        "## Bias by panel size",
        *(
            f"### {name}\n\n{bias_by_size(part, 'reviewers', 'k')}"
            for name, part in ({"All eight": table} | studies).items()
        ),
        "## Bias by document, with panels of 4",
        bias_by_document(human, methods),
        "## Bias by number of defects, with panels of 4",
        f"From 50 subsets of each size, with seed 1, of the {len(large)} documents that have\n"
        f"{SUBSETS[-1]} defects or more. All are Runeson & Wohlin's.",
        bias_by_size(subsets, "defects", "Defects"),
        "## Calibration, leaving one document out",
        calibration_table(calibrated),
        "## Other searches",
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
