"""Fit the named priors to the real reviews, and write python/recapture/_model/kinds.py.

RECAPTURE_REFERENCE_DATA=FOLDER python benchmarks/fit_priors.py
"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import real_reviews as real
import recapture as rc
from recapture._base.files import atomic_write
from recapture._learning.fit import PriorFit, Start
from recapture._learning.history import History
from recapture._model.engine import kernels

TARGET = Path(__file__).parent.parent / "python" / "recapture" / "_model" / "kinds.py"
FIELDS = (
    "detection",
    "detection_sd",
    "reviewer_sd",
    "difficulty_sd",
    "difficulty_sd_spread",
    "blind_share",
    "blind_share_spread",
)
# Where each fit starts, in the order of FIELDS. A kind has few sources, so these keep some weight.
# People have little in the way of a blind spot, and machines may have a large one.
STARTS = {
    "inspection": (0.35, 0.4, 0.6, 1.5, 0.8, 0.01, 1.2),
    "contest": (0.05, 0.7, 0.6, 0.8, 0.7, 0.03, 1.2),
    "llm": (0.3, 0.7, 0.6, 2.5, 0.5, 0.25, 1.2),
    "tool": (0.35, 1.2, 0.6, 2.5, 0.7, 0.6, 2.0),
}
CENTRE_SDS, START_WORTH, SOURCE_WORTH = (0.3, 0.4, 0.4), 4, 4
HEADER = '''"""The priors of the named kinds of reviewer. benchmarks/fit_priors.py writes this file.

They are fitted to the public reviews that docs/evidence/real-reviews.md credits.
"""

FITTED = {
'''


@cache
def fit(folder, kind, left_out=None):
    """A kind's constants. Each source weighs the same, however many panels it has."""
    reviews, weights = [], []
    for source in real.KINDS[kind]:
        if source != left_out or kind == "contest":
            cells = real.cells(folder, source, "early" if source == left_out else "all", seed=1)
            for cell in cells:
                panels = cell.reviews()[::2]
                reviews += panels
                weights += [SOURCE_WORTH / len(cells) / len(panels)] * len(panels)
    start = Start(rc.Prior(**dict(zip(FIELDS, STARTS[kind], strict=True))), CENTRE_SDS, START_WORTH)
    history = History(kernels, reviews, 1, rc.Method("bayes")._spec)
    prior = PriorFit(history, start, np.array(weights)).prior()
    return {name: float(f"{getattr(prior, name):.3g}") for name in FIELDS}


@cache
def held_out(folder, source):
    """The default and the named priors as they would be without a source, or its later contests."""
    fitted = {
        kind: fit(folder, kind, source if source in real.KINDS[kind] else None) for kind in STARTS
    }
    refitted = dataclass(frozen=True)(type("Refitted", (rc.Prior,), {"_fitted": fitted}))
    return {"default": refitted(**fitted["inspection"], doubt=rc.Prior().doubt)} | {
        k: refitted.named(k) for k in fitted
    }


def source_text(folder):
    lines = []
    for kind in STARTS:
        values = (f'        "{name}": {value},\n' for name, value in fit(folder, kind).items())
        lines += [f'    "{kind}": {{\n', *values, "    },\n"]
    return "".join([HEADER, *lines, "}\n"])


if __name__ == "__main__":
    with atomic_write(TARGET) as file:
        file.write(source_text(Path(os.environ["RECAPTURE_REFERENCE_DATA"])).encode())
