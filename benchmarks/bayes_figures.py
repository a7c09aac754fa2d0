"""Measure the default method against its targets, and print the tables of docs/evidence.

    RECAPTURE_REFERENCE_DATA=FOLDER python benchmarks/bayes_figures.py [PART ...]

Without that folder, the parts that need real reviews are skipped. It exits with 1 on a miss.
"""

import os
import sys
from functools import partial
from pathlib import Path

import real_figures
import real_reviews as real
import recapture as rc
import simulated_figures

FOLDER = (name := os.environ.get("RECAPTURE_REFERENCE_DATA")) and Path(name)


def mcmc():
    """With the first panel of each size from each source, where there are real reviews."""
    cells = [cell for source in real.SOURCES if FOLDER for cell in real.cells(FOLDER, source)]
    return simulated_figures.mcmc([rc.Review(cell.matrices[0]) for cell in cells])


PARTS = {part.__name__: FOLDER and partial(part, FOLDER) for part in real_figures.PARTS}
PARTS |= {part.__name__: part for part in (*simulated_figures.PARTS, mcmc)}


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    missed = False
    for name in names or PARTS:
        print(f"## {name}\n")
        if not PARTS[name]:
            print("Skipped: RECAPTURE_REFERENCE_DATA is not set.\n")
            continue
        for target, value, low, high in list(PARTS[name]()):
            met = low <= value <= high
            missed |= not met
            print(f"- {'Met' if met else 'MISSED'}. {target}: {value:.3g} (from {low} to {high})")
        print(flush=True)
    sys.exit(int(missed))


if __name__ == "__main__":
    main(sys.argv[1:])
