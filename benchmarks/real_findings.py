"""The real findings with judged duplicates, as seeded panels. They may not be redistributed."""

import csv
from collections import defaultdict

import numpy as np

import recapture as rc


def load(folder):
    """Each source's rows. `judged_defect` is the truth, which `collate` does not read."""
    sources = {}
    for file in sorted((folder / "findings").glob("*.csv")):
        with file.open(encoding="utf-8", newline="") as lines:
            sources[file.stem] = list(csv.DictReader(lines))
    return sources


def usual_size(rows):
    """4 AI reviewers, whose findings are of many pull requests, or 15 auditors."""
    return 4 if "review" in rows[0] else 15


def panels(rows, count, seed, size=None):
    names, rng = sorted({row["reviewer"] for row in rows}), np.random.default_rng(seed)
    for _ in range(count):
        chosen = set(rng.choice(names, size or usual_size(rows), replace=False))
        yield [row for row in rows if row["reviewer"] in chosen]


def same(a, b):
    return a["judged_defect"] == b["judged_defect"]


def judged(panel):
    """The review that the judges' groups make."""
    names, finders = sorted({row["reviewer"] for row in panel}), defaultdict(set)
    for row in panel:
        finders[row["judged_defect"]].add(row["reviewer"])
    return rc.Review([[name in each for name in names] for each in finders.values()], names)
