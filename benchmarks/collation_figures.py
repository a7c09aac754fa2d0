"""Print the tables of docs/evidence/collation.md. It takes about ten minutes on one core.

RECAPTURE_REFERENCE_DATA=FOLDER python benchmarks/collation_figures.py [PANELS]

Each source is scored with weights that were fitted to the other sources.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import real_findings as real
import recapture as rc
from figure_tables import percents, table
from fit_matching import fit, lessons
from recapture._collation.fitted import WEIGHTS

BUDGETS = 0, 0.125, 0.25, 0.5, 1  # Questions for each finding.
TARGETS = [(prior, share) for prior in (None, "own") for share in (0.3, 0.4, 0.5, 0.6, 0.7)]
SEED = 2  # Other seeds served while the method was being chosen.


def at_each_budget(panel):
    """A result depends only on the answers, so a run's first answers stand for a shorter run."""
    with TemporaryDirectory() as folder:
        saved = Path(folder, "answers.jsonl")
        last = rc.collate(panel, real.same, max_questions=len(panel), answers=saved)
        lines = saved.read_text().splitlines(keepends=True) if last.questions else []
        for budget in BUDGETS[:-1]:
            saved.write_text("".join(lines[: 1 + int(budget * len(panel))]))
            yield rc.collate(panel, answers=saved)
        yield last


def scores(panel):
    """For each budget: the error, whether the bounds held, their widening, and wrong passes."""
    kind, judged = "llm" if "review" in panel[0] else "contest", real.judged(panel)
    truth = rc.estimate(judged)

    def passes(data):
        return np.array(
            [rc.decide(data, s, prior=p and kind).verdict == "pass" for p, s in TARGETS]
        )

    for result in at_each_budget(panel):
        ours, passed = rc.estimate(result), passes(result)
        remainder = ours.lower <= truth.remaining <= ours.upper
        total = ours.lower <= truth.total - ours.found <= ours.upper
        wrong = passed & ~passes(judged)
        widening = (ours.found + ours.upper) / (truth.found + truth.upper)
        yield ours.total / truth.total - 1, remainder and total, widening, *wrong


def measure(sources, count):
    stacks = {name: lessons(rows) for name, rows in sources.items()}
    for name, rows in sources.items():
        WEIGHTS.update(fit(stacks[other] for other in sources if other != name))
        yield name, np.array([list(scores(p)) for p in real.panels(rows, count, SEED)])


def show(results):
    contests = [each for name, each in results.items() if name.startswith("contest")]
    results |= {"All contests": np.vstack(contests), "All": np.vstack(list(results.values()))}
    table(
        ["Questions for each finding", *BUDGETS],
        *([n, *percents(*np.median(abs(r[..., 0]), axis=0), digits=1)] for n, r in results.items()),
        ["Bias, over all", *percents(*np.median(results["All"][..., 0], axis=0), digits=1)],
        ["Upper bound over the judged one", *np.median(results["All"][..., 2], axis=0).round(2)],
    )
    rows = []
    for name, result in results.items():
        wrong = result[:, 0, 3:].mean(axis=0)
        shares = result[:, 0, 1].mean(), wrong[TARGETS.index((None, 0.7))], wrong.max()
        rows.append([name, *percents(*shares, digits=1)])
    table(["With no questions", "Held", "Wrong passes", "At the worst target"], *rows)


if __name__ == "__main__":
    folder = Path(os.environ["RECAPTURE_REFERENCE_DATA"])
    show(dict(measure(real.load(folder), int(sys.argv[1]) if sys.argv[1:] else 100)))
