"""Panels drawn from real reviews, and scores on them. See docs/evidence/real-reviews.md."""

import math
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np

import recapture as rc

KINDS = {
    "inspection": {
        "runeson98": "inspections/runeson98_*.csv",
        "myers78": "inspections/myers78_*.csv",
        "upm-code-reading": "reviews/upm-code-reading/*.csv",
        "useval": "reviews/useval/*.csv",
    },
    "contest": {"code4rena": "reviews/code4rena/*.csv"},
    "llm": {
        "ai_review": "inspections/ai_review_judge1.csv",
        "bug-hunt-bench": "reviews/bug-hunt-bench/*.csv",
        "blockbench": "reviews/blockbench/*.csv",
    },
    "tool": {
        "realvuln-sast": "reviews/realvuln-sast/*.csv",
        "magma": "reviews/magma/*.csv",
        "defects4j_static": "inspections/defects4j_static.csv",
    },
    "search": {
        "golftees": "inspections/golftees.csv",
        "cottontails": "inspections/cottontails.csv",
        "taxicabs": "reviews/taxicabs/*.csv",
    },
}
SOURCES = {source: files for sources in KINDS.values() for source, files in sources.items()}
SIZES = 2, 3, 4, 6, 10
PANELS = 200
EARLY_CONTESTS = 20  # Their files are named by date.


class Cell(NamedTuple):
    """The panels of one size from one source."""

    matrices: np.ndarray  # (panels, defects, reviewers), padded with rows of zeros.
    totals: np.ndarray
    gains: np.ndarray  # The mean of what each reviewer outside the panel would have added.

    def reviews(self):
        """With what they missed."""
        return [matrix[:total] for matrix, total in zip(self.matrices, self.totals, strict=True)]


@cache
def documents(folder, source):
    files = sorted(folder.glob(SOURCES[source]))
    assert files, f"{folder} has no {SOURCES[source]}"
    return [rc.read(file).matrix for file in files]


def draw(matrices, seed, sizes=SIZES, count=PANELS):
    """A cell for each size that the documents allow, from the columns that found anything."""
    rng, cells = np.random.default_rng(seed), []
    for size in sizes:
        pools = [m[:, m.any(axis=0)] for m in matrices if m.any(axis=0).sum() >= size]
        panels = [
            pool[:, rng.permutation(pool.shape[1])]
            for pool in pools
            for _ in range(math.ceil(count / len(pools)))
        ]
        if panels:
            totals = np.array([len(panel) for panel in panels])
            padded = [np.pad(p[:, :size], ((0, totals.max() - len(p)), (0, 0))) for p in panels]
            others = [p[~p[:, :size].any(axis=1), size:].sum(axis=0) for p in panels]
            gains = [each.mean() if each.size else math.nan for each in others]
            cells.append(Cell(np.array(padded), totals, np.array(gains)))
    return cells


@cache
def cells(folder, source, part="all", seed=0):
    """`part` may be the "early" or the "late" contests."""
    chosen = {
        "all": slice(None),
        "early": slice(EARLY_CONTESTS),
        "late": slice(EARLY_CONTESTS, None),
    }
    return draw(documents(folder, source)[chosen[part]], [seed, zlib.crc32(source.encode())])


def mean(scores):
    scores = list(scores)
    return {name: float(np.mean([each[name] for each in scores])) for name in scores[0]}


def estimates(cell, method):
    """An infinite bound covers. Undefined bounds and failed estimates are left out."""
    result = rc.estimate(cell.matrices, method)
    bounds = np.minimum(result.found + result.upper, 10 * cell.totals)
    short = ((cell.totals - bounds) / cell.totals)[~np.isnan(bounds)]
    errors = (result.total / cell.totals - 1)[np.isfinite(result.total)]
    if not len(errors):
        return dict.fromkeys(("coverage", "loss", "error", "bias", "failures"), math.nan)
    return {
        "coverage": np.mean(short <= 0),
        "loss": np.mean(np.maximum(0.95 * short, -0.05 * short)),
        "error": np.median(np.abs(errors)),
        "bias": np.median(errors),
        "failures": 1 - len(errors) / len(bounds),
    }


def decisions(cell, prior):
    """For a target of 70%."""
    verdicts = rc.decide(cell.matrices, prior=prior).verdict
    met = 10 * cell.matrices.any(axis=2).sum(axis=1) >= 7 * cell.totals
    passed, refused = verdicts == "pass", verdicts == "reinspect"
    return {
        "wrong pass": np.mean(passed & ~met),
        "right pass": np.mean(passed & met),
        "undecided": np.mean(~passed & ~refused),
        "right reinspect": np.mean(refused & ~met),
        "wrong reinspect": np.mean(refused & met),
    }


def score(cells, prior):
    """Each size is scored, and the scores are averaged."""
    method = rc.Method("bayes", prior=prior)
    return mean(estimates(cell, method) | decisions(cell, prior) for cell in cells)


def classical_methods():
    """Every choice of options, for the estimators that take any size of panel."""
    bounds = "wald", "log-normal"
    options = [(name, {}) for name in ("m0-mle", "mt-mle", "mt-chao", "dpm")]
    options += [
        (name, {}) for name in ("mh-chao", "mh-chao2", "mh-chao2-corrected", "mh-ichao", "mh-ice")
    ]
    options += [("mh-jackknife", {"order": k}) for k in ("selected", "interpolated", *range(1, 6))]
    options += [("mth-chao", {"variant": k}) for k in (1, 2)]
    methods = [rc.Method(name, bound=b, **chosen) for name, chosen in options for b in bounds]
    return [*map(rc.Method, ("m0-mle", "mt-mle", "loglinear")), *methods]
