"""Simulated findings in free text, and helpers that handle a sheet as a person would."""

import csv
import io
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parent.parent / "examples" / "findings.csv"
# Which of the example's findings were written about one defect.
TRUTH = "lock evict sql float limit zone lock sql float twice leak evict lock sql limit zone page"
TRUTH = f"{TRUTH} float sql evict leak token twice lock".split()


def example():
    with EXAMPLE.open(encoding="utf-8", newline="") as file:
        return [row | {"truth": t} for row, t in zip(csv.DictReader(file), TRUTH, strict=True)]


def simulated(count, reviewers=20, words=40, seed=0):
    """Each text mixes words of its defect, words of its file, and words that all use."""
    rng = np.random.default_rng(seed)
    vocabulary = ["".join(w) for w in rng.choice(list("abcdefghijklmnoprstu"), (20_000, 7))]
    common = 1 / np.arange(1, 3001)
    findings = []
    for defect in range(count):
        finders = min(reviewers, rng.geometric(0.35), count - len(findings))
        file, line, own = defect // 12, rng.integers(20, 900), rng.integers(0, 20_000, words // 2)
        shared = np.random.default_rng(file).integers(0, 20_000, words)
        for reviewer in rng.choice(reviewers, finders, replace=False):
            pools = (
                rng.choice(own, words // 4),
                rng.choice(shared, words // 4),
                rng.choice(3000, words // 2, p=common / common.sum()),
            )
            text = " ".join(vocabulary[i] for i in rng.permutation(np.concatenate(pools)))
            location = f"src/file{file}.py:{line + rng.integers(-8, 9)}"
            findings.append(
                {"reviewer": f"R{reviewer}", "location": location, "text": text, "truth": defect}
            )
        if len(findings) == count:
            return findings


def same(a, b):
    return a["truth"] == b["truth"]


class Recorder:
    """A judge who remembers the questions, and is interrupted after `patience` of them."""

    def __init__(self, patience=None):
        self.pairs, self.patience = [], patience

    def __call__(self, a, b):
        if len(self.pairs) == self.patience:
            raise KeyboardInterrupt
        self.pairs.append(frozenset((f["reviewer"], f["text"]) for f in (a, b)))
        return same(a, b)


def groups(labels):
    """The partition, whatever its labels."""
    first = {}
    return [first.setdefault(label, place) for place, label in enumerate(labels)]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def load(path):
    return rows_of(Path(path).read_text("utf-8-sig"))


def save(path, rows, encoding="utf-8", delimiter=","):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        names = dict.fromkeys(name for row in rows for name in row)
        writer = csv.DictWriter(file, names, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def row_at(rows, reviewer, location):
    [row] = (r for r in rows if (r["reviewer"], r["location"]) == (reviewer, location))
    return row
