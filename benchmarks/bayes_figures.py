"""Measure the default method against its targets, and print the tables of the docs.

    RECAPTURE_REFERENCE_DATA=FOLDER python benchmarks/bayes_figures.py [PART ...]

Without that folder, the parts that need real reviews are skipped. It exits with 1 on a miss.
"""

import os
import sys
import timeit
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

import bayes_oracle as oracle
import bayes_reviews as real
import recapture as rc
from bayes_reviews import average, of
from recapture._simulation.vander_wiel_votta import CASES, MIXES, scenario

FOLDER = os.environ.get("RECAPTURE_REFERENCE_DATA")
LEVELS = 0.05, 0.5, 0.95
RABBITS = {"cottontails": "cottontails.csv"}  # Each night's traps catch only 6%.


def table(*rows):
    header, *body = ([str(cell) for cell in row] for row in rows)
    for row in header, ["---"] * len(header), *body:
        print("|", " | ".join(row), "|")
    print()


def percents(*shares, digits=0):
    return [f"{share:.{digits}%}" for share in shares]


@cache
def cells():
    return real.load(Path(FOLDER))


def methods():
    human = of(cells(), *real.HUMAN)
    classical = {m.name: m for m in real.classical_methods()}
    scores = {
        name: average(real.estimates, cells(), method)
        | {"human": average(real.estimates, human, method)["coverage"]}
        for name, method in ({"bayes": "bayes"} | classical).items()
    }
    best = {key: min(classical, key=lambda name: scores[name][key]) for key in ("loss", "error")}
    shown = {*rc.METHODS, "mth-chao(variant=2)", *best.values()} & set(scores)
    rows = ((name, scores[name]) for name in sorted(shown, key=lambda name: scores[name]["loss"]))
    table(
        ["Method", "Covers, human", "Covers, all", "Loss", "Error", "Bias", "Fails"],
        *(
            [f"`{name}`", *percents(s["human"], s["coverage"]), f"{s['loss']:.3f}",
             *percents(s["error"], s["bias"], s["failures"])]
            for name, s in rows
        ),
    )  # fmt: skip
    ours = scores["bayes"]
    yield "Coverage on human inspections", ours["human"], 0.93, 1
    for key, most in ("loss", 0.5), ("error", 1):
        yield f"Its {key} over that of {best[key]}", ours[key] / scores[best[key]][key], 0, most


def sources():
    others = RABBITS | {"defects4j_static": "defects4j_static.csv"}
    every = cells() + real.load(Path(FOLDER), others)
    scores = {s: average(real.estimates, of(every, s), "bayes") for s in real.SOURCES | others}
    table(
        ["Source", "Covers", "Loss", "Error", "Bias"],
        *(
            [
                f"`{name}`",
                *percents(s["coverage"]),
                f"{s['loss']:.3f}",
                *percents(s["error"], s["bias"]),
            ]
            for name, s in scores.items()
        ),
    )
    return ()


def forecast():
    scores = {source: average(real.forecasts, of(cells(), source)) for source in real.SOURCES}
    overall = scores["all"] = average(real.forecasts, cells())
    table(
        ["Source", "Forecast / actual", "90% interval covers"],
        *([name, f"{s['ratio']:.2f}", *percents(s["coverage"])] for name, s in scores.items()),
    )
    yield "The forecast's distance from the mean gain", overall["off"], 0, 0.15
    yield "Coverage of its 90% interval", overall["coverage"], 0.85, 1


def decide():
    def verdict(batch, **options):
        return rc.decide(batch, **options).verdict

    def jackknife(batch):
        result = rc.estimate(batch, "mh-jackknife")
        return np.where(result.found >= 0.7 * result.total, "pass", "reinspect")

    rules = {
        "`decide`": verdict,
        **{f"`confidence_level={c}`": partial(verdict, confidence_level=c) for c in (0.75, 0.95)},
        "By the jackknife's estimate": jackknife,
        "Always pass": lambda _: "pass",
        "Always reinspect": lambda _: "reinspect",
    }
    scores = {name: average(real.decisions, cells(), rule) for name, rule in rules.items()}
    table(
        ["Rule", *map(str.capitalize, scores["`decide`"])],
        *([name, *percents(*s.values(), digits=1)] for name, s in scores.items()),
    )
    yield "Panels wrongly passed", scores["`decide`"]["wrong pass"], 0, 0.05


def constants():
    """Choose the prior on four sources by their mean loss, and score it on the fifth."""
    every, names = cells() + real.load(Path(FOLDER), RABBITS), [*real.SOURCES, *RABBITS]
    grid = product((0.25, 0.35, 0.45), (0.7, 0.9, 1.1), (1.0, 1.5, 2.0), (0.2, 0.3, 0.45))
    keys = "detection", "detection_sd", "difficulty_sd", "misfit"
    scores = {}
    for values in grid:
        method = rc.Method("bayes", prior=rc.Prior(**dict(zip(keys, values, strict=True))))
        scores[values] = {name: average(real.estimates, of(every, name), method) for name in names}
    usual, rows = scores[tuple(getattr(rc.Prior(), key) for key in keys)], []
    for left_out in names:
        chosen = min(
            scores, key=lambda v: sum(scores[v][n]["loss"] for n in names if n != left_out)
        )
        held = scores[chosen][left_out]
        losses = (f"{s['loss']:.3f}" for s in (held, usual[left_out]))
        rows.append(
            [f"`{left_out}`", ", ".join(map(str, chosen)), *percents(held["coverage"]), *losses]
        )
    table(["Left out", "Chosen on the others", "Covers", "Loss", "Loss with the defaults"], *rows)
    return ()


def study(replicates=10_000):
    points = [scenario(case, mix) for case in CASES for mix in MIXES]
    coverage = np.reshape(
        rc.sweep(points, "bayes", replicates, rng=1)["coverage"], (len(CASES), -1)
    )
    table(
        ["Case", *(f"{a}, {b}" for a, b in MIXES)],
        *([case, *percents(*row, digits=1)] for case, row in zip(CASES, coverage, strict=True)),
    )
    yield "Mean coverage at the 20 study points", coverage.mean(), 0.95, 1
    yield "Coverage at the worst of them", coverage.min(), 0.85, 1


def calibration(draws=2000):
    rng, rows, gaps = np.random.default_rng(1), [], []
    for found, reviewers in (
        (1, 2),
        (10, 3),
        (100, 5),
        (100, 30),
        (10**4, 4),
        (10**9, 2),
        (10**9, 5),
    ):
        below = np.mean(oracle.ranks(found, reviewers, draws, rng)[:, None] <= LEVELS, axis=0)
        gaps.append(np.abs(below - LEVELS) / np.sqrt(np.multiply(LEVELS, LEVELS[::-1]) / draws))
        rows.append([f"{found:,}", reviewers, *percents(*below, digits=1)])
    table(["Found", "Reviewers", "Below the 5% quantile", "Median", "95% quantile"], *rows)
    yield "The worst miscalibration, in standard errors", np.max(gaps), 0, 4


def mcmc():
    rng = np.random.default_rng(1)
    drawn = [oracle.draw_review(n, t, rng)[0] for n, t in product((1, 10, 50, 500), (2, 3, 5, 12))]
    points = [rc.simulate(scenario(case, mix), 1, rng=1)[0] for case in CASES for mix in MIXES]
    kinds = {"Drawn from the prior": drawn, "One from each study point": points}
    if FOLDER:
        reviews = [rc.Review(matrix) for cell in cells() for matrix in cell.matrices[[0, -1]]]
        kinds["Real panels"] = [rc.Counts(r.frequencies, r.per_reviewer) for r in reviews]
    kinds["No overlap, or nested reviewers"] = [
        rc.Counts([10, 0], [5, 5]),
        rc.Counts([200, 0, 0, 0, 0], [40] * 5),
        rc.Counts([0, 0, 0, 20], [20] * 4),
        rc.Counts([20, 20, 0], [40, 10, 10]),
        rc.Counts([20, 1], [20, 2]),
    ]
    # The known exception: the skills' posterior is then too skewed for a second-order expansion.
    lone = "Only one reviewer found anything"
    kinds[lone] = [
        rc.Counts([n, *rest], [n, *rest]) for n in (10, 40, 200) for rest in ([0], [0, 0])
    ]
    gaps = {
        kind: np.array([oracle.gaps(c, rng, 6000) for c in each]) for kind, each in kinds.items()
    }
    table(
        ["Reviews", "Count", "Quantiles within 5% or one defect", "Worst, in those units"],
        *(
            [kind, len(g), f"{np.sum(g <= 1)} of {g.size}", f"{g.max():.2f}"]
            for kind, g in gaps.items()
        ),
    )
    worst = max(g.max() for kind, g in gaps.items() if kind != lone)
    yield "The worst gap to MCMC, the last row aside", worst, 0, 1


def speed():
    rows = []
    for defects, reviewers, most in (
        (20, 3, 1e-3), (100, 5, 1e-3), (10**6, 5, 1e-3), (10**9, 5, 1e-3),
        (100, 12, 1), (1000, 100, 1), (10**6, 100, 1), (10**6, 1000, 1),
    ):  # fmt: skip
        chances = np.linspace(1, 2, reviewers) / (reviewers + 1)
        batch = rc.simulate(rc.Scenario(defects, chances), 9, rng=1)
        calls = [partial(rc.estimate, batch[i]) for i in range(len(batch))]
        seconds = np.median([min(timeit.repeat(call, number=1, repeat=3)) for call in calls])
        rows.append([f"{defects:,}", f"{reviewers:,}", f"{1e3 * seconds:.2g} ms"])
        yield f"Seconds for {defects:,} defects and {reviewers:,} reviewers", seconds, 0, most
    table(["Defects", "Reviewers", "One call"], *rows)


REAL = methods, sources, forecast, decide, constants
PARTS = {part.__name__: part for part in (*REAL, study, calibration, mcmc, speed)}


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    missed = False
    for name in names or PARTS:
        print(f"## {name}\n")
        if PARTS[name] in REAL and not FOLDER:
            print("Skipped: RECAPTURE_REFERENCE_DATA is not set.\n")
            continue
        for target, value, low, high in list(PARTS[name]()):
            met = low <= value <= high
            missed |= not met
            print(f"- {'Met' if met else 'MISSED'}. {target}: {value:.3g} (from {low} to {high})")
        print(flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
