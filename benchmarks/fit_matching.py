"""Fit the weights by which `collate` matches findings, and write _collation/fitted.py.

RECAPTURE_REFERENCE_DATA=FOLDER python benchmarks/fit_matching.py

The fit maximises the chance of each finding's judged group, given the groups of all the others.
"""

import os
import re
from itertools import chain, groupby
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import real_findings as real
from recapture._base.files import atomic_write
from recapture._collation.pairs import find_pairs
from recapture._collation.places import Places
from recapture._collation.sampler import popularity, share
from recapture.readers._raw.sources import gather
from recapture.readers._texts import encode

TARGET = Path(__file__).parent.parent / "python" / "recapture" / "_collation" / "fitted.py"
HEADER = '''\
"""The weights of the signs that findings match. benchmarks/fit_matching.py writes this file.

They are fitted to the public findings that docs/evidence/collation.md credits.
Each has a value for titles, and one for prose.
"""
'''
RIDGE = 1e-4
# As fitted, the weights merge too much after a no. This factor was chosen on held-out sources.
SHARPENING = 1.3


def shapes(rows):
    """Usual panels, small reviews and large ones, which count equally."""
    usual = list(real.panels(rows, 4 if "review" in rows[0] else 25, seed=0))
    if "review" not in rows[0]:
        return usual, list(real.panels(rows, 40, seed=0, size=5)), [rows]
    single = [list(part) for p in usual for _, part in groupby(p, lambda row: row["review"])]
    return usual, single, [[row | {"review": ""} for row in panel] for panel in usual]


def choices(panel):
    """The signs for each group that each finding could join, which is right, and whose it is."""
    findings = list({f.key: f for f in reversed(gather(panel, {}).findings)}.values())
    pairs = find_pairs(findings, Places.of(findings))
    truth = encode(f.given["judged_defect"] for f in findings)
    member = np.eye(truth.max() + 1)[truth]
    values = np.column_stack([*pairs.signs.values(), pairs.own, np.ones(len(pairs.own))])
    links = np.zeros((*member.shape, values.shape[1]))
    for a, b in (pairs.first, pairs.second), (pairs.second, pairs.first):
        np.add.at(links, (a, truth[b]), values)
    others = (member.sum(axis=0) - member)[..., None]
    inner = np.einsum("fgs,fg->gs", links, member) / 2 - links * member[..., None]
    gains = ((inner + links) * share(others + 1) - inner * share(others))[..., :-2]
    signs = np.concatenate([gains, links[..., -2:-1], others**0, popularity(others)], axis=-1)
    options = links[..., -1] > 0
    # A finding that is paired with none of its group has no right choice.
    options &= ((options * member).any(axis=1) | ~(others[..., 0] * member).any(axis=1))[:, None]
    names = [*pairs.signs, "own", "joining", "popularity"]
    return names, signs[options], member[options], np.nonzero(options)[0], len(findings)


def lessons(rows):
    """For texts that are cut to the length of a title, and for whole ones."""
    titles = [row | {"text": " ".join(re.findall(r"\w+", row["text"])[:15])} for row in rows]
    return stacked(titles), stacked(rows)


def stacked(rows):
    """The choices in each shape of review, stacked."""
    stacks = []
    for shape in shapes(rows):
        names, signs, right, whose, sizes = zip(*map(choices, shape), strict=True)
        whose = [each + start for each, start in zip(whose, np.cumsum([0, *sizes]), strict=False)]
        stacks.append((names[0], *map(np.concatenate, (signs, right, whose)), sum(sizes)))
    return stacks


def fit(sources):
    """From each source's lessons, each weight for titles and for prose."""
    titles, prose = (best_weights([*chain(*each)]) for each in zip(*sources, strict=True))
    return {name: (titles[name], prose[name]) for name in prose}


def best_weights(stacks):
    def loss(weights):
        value, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for _, signs, right, whose, count in stacks:
            odds = np.exp(signs @ weights)
            totals = 1 + np.bincount(whose, odds, count)
            value += (np.log(totals).sum() - right @ np.log(odds)) / count
            slope += signs.T @ (odds / totals[whose] - right) / count
        return value, slope

    names = stacks[0][0]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="BFGS").x
    return dict(zip(names, (SHARPENING * best).round(2).tolist(), strict=True))


if __name__ == "__main__":
    sources = real.load(Path(os.environ["RECAPTURE_REFERENCE_DATA"]))
    weights = fit(map(lessons, sources.values()))
    lines = "".join(f'    "{name}": {value},\n' for name, value in weights.items())
    with atomic_write(TARGET) as file:
        file.write(f"{HEADER}\nWEIGHTS = {{\n{lines}}}\n".encode())
