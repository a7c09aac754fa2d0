"""The default method on real reviews. Each part prints its tables, and yields its targets."""

import csv
from itertools import groupby

import numpy as np

import fit_priors
import real_reviews as real
import recapture as rc
from figure_tables import percents, table

RELEASED_LOSS = 0.048  # Of version 0.1.0 on the inspections.
HEADINGS = "Bound holds", "Loss", "Wrong passes", "Undecided"


def shown(score):
    rest = percents(score["wrong pass"], digits=1) + percents(score["undecided"])
    return *percents(score["coverage"]), f"{score['loss']:.3f}", *rest


def scored_cells(folder, source):
    return real.cells(folder, source, "late" if source == "code4rena" else "all")


def kinds(folder):
    """Each source is scored by priors that were fitted without it."""
    for named in False, True:
        rows, means = [], {}
        for kind, sources in real.KINDS.items():
            if named and kind not in fit_priors.STARTS:
                continue
            priors = {
                s: fit_priors.held_out(folder, s)[kind if named else "default"] for s in sources
            }
            scores = {s: real.score(scored_cells(folder, s), priors[s]) for s in sources}
            means[kind] = real.mean(scores.values())
            rows.append([f"**{kind}**", *(f"**{cell}**" for cell in shown(means[kind]))])
            rows += [[f"`{s}`", *shown(score)] for s, score in scores.items() if len(scores) > 1]
        table(["With the kind named" if named else "With the default", *HEADINGS], *rows)
        which = "Its own prior" if named else "The default"
        least = {"tool": 0.75} if named else {"inspection": 0.95, "tool": 0}
        most = {} if named else {"inspection": 0.03}
        for kind, score in means.items():
            yield (
                f"{which} covers {kind}",
                score["coverage"],
                least.get(kind, 0.9 if named else 0.85),
                1,
            )
            yield (
                f"{which} passes {kind} wrongly",
                score["wrong pass"],
                0,
                most.get(kind, 0.05 if named else 0.08),
            )
        yield (
            f"{which}'s loss on inspections",
            means["inspection"]["loss"],
            0,
            RELEASED_LOSS * (2 - named),
        )


def methods(folder):
    """On the inspections, and with `bayes` held out as above."""
    sources = real.KINDS["inspection"]

    def scores(choose):
        return real.mean(
            real.mean(real.estimates(cell, choose(s)) for cell in real.cells(folder, s))
            for s in sources
        )

    results = {m.name: scores(lambda _, m=m: m) for m in real.classical_methods()}
    # A method with no estimate at some size would be scored on easier panels than the others.
    results = {name: score for name, score in results.items() if np.isfinite(score["loss"])}
    best = min(results, key=lambda name: results[name]["loss"])
    for name, prior in ("bayes", "default"), ("bayes(prior=inspection)", "inspection"):
        results[name] = scores(
            lambda s, p=prior: rc.Method("bayes", prior=fit_priors.held_out(folder, s)[p])
        )
    names = {*rc.METHODS, "bayes(prior=inspection)", "mth-chao(variant=2)", best} & set(results)
    show_methods({name: score for name, score in results.items() if name in names})
    ratio = results["bayes(prior=inspection)"]["loss"] / results[best]["loss"]
    yield f"The loss with the kind named over that of {best}", ratio, 0, 1


def models(folder):
    """On panels of four or more, which the mixture and heterogeneity need."""
    kinds = "darroch", "poisson", "gamma"
    chosen = [
        *map(
            rc.Method, ("mh-jackknife", "mh-chao2", "mh-ichao", "mh-ice", "mh-mixture", "loglinear")
        ),
        *(rc.Method("loglinear", heterogeneity=kind) for kind in kinds),
        *(rc.Method(name, bound="bootstrap", resamples=200) for name in ("mt-mle", "mh-chao2")),
        rc.Method("mt-mle"),
    ]
    cells = [
        [cell for cell in real.cells(folder, source) if cell.matrices.shape[2] >= 4]
        for source in real.KINDS["inspection"]
    ]
    scores = {
        method.name: real.mean(
            real.mean(real.estimates(c, method) for c in each) for each in cells if each
        )
        for method in chosen
    }
    show_methods(scores)
    yield from ()


def show_methods(scores):
    table(
        ["Method", "Bound holds", "Loss", "Error", "Bias", "Fails"],
        *(
            [
                f"`{name}`",
                *percents(s["coverage"]),
                f"{s['loss']:.3f}",
                *percents(s["error"], s["bias"], s["failures"]),
            ]
            for name, s in sorted(scores.items(), key=lambda item: item[1]["loss"])
        ),
    )


def forecast(folder):
    """A panel is followed by each reviewer who is not on it, and half a contest by the rest."""
    sums = {}
    for source in real.KINDS["inspection"]:
        prior = fit_priors.held_out(folder, source)["default"]
        pairs = [
            (
                rc.forecast(cell.matrices, prior=prior).expected[known].mean(),
                cell.gains[known].mean(),
            )
            for cell in real.cells(folder, source)
            if (known := np.isfinite(cell.gains)).any()
        ]
        sums[f"`{source}`"] = np.mean(pairs, axis=0)
    sums["All inspections"] = np.mean(list(sums.values()), axis=0)
    rng, pairs = np.random.default_rng(1), []
    prior = fit_priors.held_out(folder, "code4rena")["default"]
    for matrix in real.documents(folder, "code4rena")[real.EARLY_CONTESTS :] * 10:
        first, second = np.array_split(matrix[:, rng.permutation(matrix.shape[1])], 2, axis=1)
        gain = np.sum(second.any(axis=1) & ~first.any(axis=1))
        pairs.append((rc.forecast(first, second.shape[1], prior=prior).expected, gain))
    sums["Half a contest"] = np.mean(pairs, axis=0)
    rows = (
        [name, f"{ours:.2f}", f"{actual:.2f}", f"{ours / actual:.2f}"]
        for name, (ours, actual) in sums.items()
    )
    table(["Source", "Forecast", "Actual", "Ratio"], *rows)
    yield (
        "The forecast over the gain, on inspections",
        np.divide(*sums["All inspections"]),
        0.85,
        1.15,
    )
    yield "The same for half a contest", np.divide(*sums["Half a contest"]), 0.75, 1.25


def learning(folder, splits=10):
    """Learn from at most ten whole reviews, and score on panels of the others."""
    rng, scores = np.random.default_rng(1), {}
    for source in "code4rena", "upm-code-reading", "blockbench", "realvuln-sast", "magma":
        matrices, each = real.documents(folder, source), []
        for split in range(splits):
            order = rng.permutation(len(matrices))
            past, future = (
                [matrices[i] for i in part] for part in np.split(order, [min(10, len(order) // 2)])
            )
            cells = real.draw(future, split, count=100)
            default = real.score(cells, fit_priors.held_out(folder, source)["default"])
            usual = {"default loss": default["loss"], "default undecided": default["undecided"]}
            each.append(real.score(cells, rc.learn(past, surfaced=1)) | usual | {"past": len(past)})
        scores[f"`{source}`"] = real.mean(each)
    scores["Average"] = mean = real.mean(scores.values())
    table(
        ["Source", "Learned from", *HEADINGS, "Default's loss", "Default undecided"],
        *(
            [
                name,
                f"{s['past']:.0f}",
                *shown(s),
                f"{s['default loss']:.3f}",
                *percents(s["default undecided"]),
            ]
            for name, s in scores.items()
        ),
    )
    yield "A learned prior covers", mean["coverage"], 0.92, 1
    yield "It passes wrongly", mean["wrong pass"], 0, 0.04
    yield "Its loss over the default's", mean["loss"] / mean["default loss"], 0, 1
    yield "It is undecided", mean["undecided"], 0, 0.35


def pull_requests(folder, splits=20):
    """Learn from half of the pull requests, and predict the other half's total misses."""
    with (folder / real.SOURCES["ai_review"]).open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    changes = [
        np.array([row[2:] for row in group], int)
        for _, group in groupby(rows, lambda row: row[0].split("-")[0])
    ]
    rng, results = np.random.default_rng(1), []
    for _ in range(splits):
        past, future = (
            [changes[i] for i in half] for half in np.array_split(rng.permutation(len(changes)), 2)
        )
        prior = rc.learn(past, surfaced=1)
        draws = sum(
            rc.estimate(m, prior=prior).posterior.quantile(rng.random(4000)) for m in future
        )
        pooled = rc.report_together(future, prior=prior).whole.estimate
        actual = sum(np.sum(~matrix.any(axis=1)) for matrix in future)
        results.append(
            [
                [*np.quantile(draws, [0.05, 0.5, 0.95]), actual],
                [pooled.lower, pooled.remaining, pooled.upper, actual],
            ]
        )
    low, _, high, actual = np.transpose(results)
    inside = np.mean((low <= actual) & (actual <= high), axis=1)
    names = "Each one's posterior, added up", "`report_together`"
    table(
        ["Prediction", "5%", "Median", "95%", "Actual", "Splits inside"],
        *(
            [name, *(f"{x:.0f}" for x in medians), *percents(share)]
            for name, medians, share in zip(names, np.median(results, axis=0), inside, strict=True)
        ),
    )
    for name, share in zip(names, inside, strict=True):
        yield f"{name}: the share of splits inside the 90% interval", share, 0.8, 1


PARTS = kinds, methods, models, forecast, learning, pull_requests
