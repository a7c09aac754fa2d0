"""The default method on simulated reviews. Each part prints its tables, and yields its targets."""

import timeit
from functools import partial
from itertools import combinations, product

import numpy as np

import bayes_oracle as oracle
import recapture as rc
from figure_tables import percents, table
from recapture._simulation.vander_wiel_votta import CASES, MIXES, scenario

LEVELS = 0.05, 0.5, 0.95
TEAMS = {
    "Keen": rc.Prior(detection=0.55, detection_sd=0.4, difficulty_sd=1, blind_share=0.01),
    "Weak": rc.Prior(detection=0.12, detection_sd=0.6, difficulty_sd=0.7, blind_share=0.05),
    "Half blind": rc.Prior(
        detection=0.6, detection_sd=0.5, blind_share=0.5, blind_share_spread=0.6
    ),
}


def study(replicates=10_000):
    for total in 100, 10_000:
        points = [
            scenario(case, (a * total // 100, b * total // 100)) for case in CASES for a, b in MIXES
        ]
        coverage = np.reshape(
            rc.sweep(points, "bayes", replicates, rng=1)["coverage"], (len(CASES), -1)
        )
        table(
            [f"Case, with {total:,} defects", *(f"{b}% type B" for _, b in MIXES)],
            *([case, *percents(*row, digits=1)] for case, row in zip(CASES, coverage, strict=True)),
        )
        yield f"Coverage at the worst point, with {total:,} defects", coverage.min(), 0.85, 1


def textbook(replicates=2000):
    """Five reviewers on 100 defects that are all alike, which is kinder than any real review."""
    rows, alike = [], rc.Prior(difficulty_sd=0.01, difficulty_sd_spread=0.01, blind_share=0)
    for chance, prior in product((0.2, 0.4), ("default", "inspection", alike)):
        batch = rc.simulate(rc.Scenario(100, [chance] * 5), replicates, rng=1)
        result, missed = rc.estimate(batch, prior=prior), batch.missed
        held = np.mean([result.lower <= missed, missed <= result.upper], axis=1)
        medians = (f"{np.median(each):.0f}" for each in (missed, result.remaining))
        rows.append([chance, "told so" if prior is alike else prior, *medians, *percents(*held)])
        yield f"The upper bound holds at detection {chance}", held[1], 0.9, 1
    headings = "Remain", "Estimated", "Lower bound holds", "Upper bound holds"
    table(["Detection", "Prior", *headings], *rows)


def groups(replicates=1000):
    """The last row is where the bias of the paper's method shows most."""
    rows = []
    for count, size, chance, reviewers in [
        *product([50], [4], (0.08, 0.9), (3, 5, 8)),
        (20, 25, 0.7, 3),
    ]:
        model = rc.Scenario([size] * count, [[chance] * reviewers] * count)
        batch = rc.simulate(model, replicates, rng=1)
        ours, paper = (rc.estimate(batch, name, grouped=True) for name in ("bayes", "mt-mle"))
        missed = batch.missed
        held = np.mean([ours.lower <= missed, missed <= ours.upper, missed <= paper.upper], axis=1)
        rows.append([f"{count} of {size}", chance, reviewers, *percents(*held)])
        name = f"The worse bound at detection {chance}, {reviewers} reviewers"
        yield name, held[:2].min(), 0.85, 1
    headings = "Lower bound holds", "Upper bound holds", "That of grouped `mt-mle`"
    table(["Groups", "Detection", "Reviewers", *headings], *rows)


def filters(replicates=1000):
    """Reviews from which the single finds were removed, and thorough ones that were left whole."""
    rows = []
    for defects, reviewers in product((20, 40, 100), (3, 5, 8)):
        model = rc.Scenario(defects, [0.3] * reviewers, difficulty=rc.LogitNormal(1.5))
        marks = rc.simulate(model, replicates, rng=1).matrices()
        kept = marks & (marks.sum(axis=2, keepdims=True) > 1)
        short = kept.any(axis=2).mean(axis=1) < 0.7
        rows.append(np.mean((rc.decide(kept).verdict == "pass") & short))
    rows = zip((20, 40, 100), np.reshape(rows, (3, 3)), strict=True)
    table(
        ["Defects", *(f"{t} reviewers" for t in (3, 5, 8))], *([n, *percents(*r)] for n, r in rows)
    )
    chances = 0.5, 0.6, 0.7, 0.8, 0.9
    batches = (rc.simulate(rc.Scenario(60, [p] * 5), replicates, rng=1) for p in chances)
    passed = [np.mean(rc.decide(batch).verdict == "pass") for batch in batches]
    table(["Detection", *chances], ["Passes", *percents(*passed)])
    yield "The share of thorough reviews that pass", min(passed), 0.9, 1


def calibration(draws=2000):
    """Tempering widens a large review's posterior on purpose, so a bound may hold more often."""
    rng, rows, excess = np.random.default_rng(1), [], []
    sizes = (1, 2), (10, 3), (100, 5), (100, 30), (10**4, 4), (10**9, 2), (10**9, 5)
    for found, reviewers in sizes:
        ranks = oracle.ranks(found, reviewers, draws, rng, rc.Prior())
        below = np.mean(ranks[:, None] <= LEVELS, axis=0)
        excess.append(np.array([below[0] - 0.05, 0.95 - below[2]]) / np.sqrt(0.05 * 0.95 / draws))
        rows.append([f"{found:,}", reviewers, *percents(*below, digits=1)])
        if found == 1:  # One column is then empty or a copy, and leaving it out raises the answer.
            yield "The lower bound's misses with one defect", below[0], 0, 0.1
    table(["Found", "Reviewers", "Below the 5% quantile", "Median", "95% quantile"], *rows)
    lower, upper = np.transpose(excess)
    yield "Its worst excess of misses otherwise, in standard errors", lower[1:].max(), -np.inf, 4
    yield "The upper bound's, in every row", upper.max(), -np.inf, 4


def mcmc(real_panels=(), steps=3000):
    rng, prior = np.random.default_rng(1), rc.Prior()
    cases = {
        "Drawn from the prior": [
            oracle.draw_review(n, t, rng, prior)[0]
            for n, t in product((1, 10, 50, 500), (2, 3, 5, 12))
        ],
        "One from each study point": [
            rc.simulate(scenario(case, mix), 1, rng=1)[0] for case in CASES for mix in MIXES
        ],
        "Real panels": real_panels,
        "No overlap, or nested reviewers": [
            rc.Counts([10, 0], [5, 5]),
            rc.Counts([200, 0, 0, 0, 0], [40] * 5),
            rc.Counts([0, 0, 0, 20], [20] * 4),
            rc.Counts([20, 20, 0], [40, 10, 10]),
            rc.Counts([20, 1], [20, 2]),
        ],
        "Only one reviewer found anything": [
            rc.Counts([n, *rest], [n, *rest]) for n in (10, 40, 200) for rest in ([0], [0, 0])
        ],
    }

    def measure(review):
        """Where the posterior is flat, a sampled quantile is noisy and takes a longer chain."""
        counts = rc.Counts(review.frequencies, review.per_reviewer)
        first = oracle.gaps(counts, rng, steps)
        return first if first.max() <= 1 else oracle.gaps(counts, rng, 8 * steps)

    gaps = {name: np.array([*map(measure, each)]) for name, each in cases.items() if each}
    table(
        ["Reviews", "Count", "Quantiles within 5% or one defect", "Worst, in those units"],
        *(
            [name, len(g), f"{np.sum(g <= 1)} of {g.size}", f"{g.max():.2f}"]
            for name, g in gaps.items()
        ),
    )
    yield "The worst gap to MCMC", max(g.max() for g in gaps.values()), 0, 1


def team_reviews(team, count, rng, reviewers=None):
    sizes = rng.poisson(rng.gamma(4, 25 / 4, count))
    return [oracle.draw_matrix(team, size, reviewers or rng.integers(2, 7), rng) for size in sizes]


def place_of_truth(matrix, prior, rng):
    missed = np.sum(~matrix.any(axis=1))
    return rng.uniform(*rc.estimate(matrix, prior=prior).posterior.cdf([missed - 1, missed]))


def histories(teams=40, futures=25):
    """Learn from simulated histories, and see where new reviews' true remainders fall."""
    rng, rows = np.random.default_rng(1), []
    for count, surfaced in (3, 1), (10, 1), (100, 1), (10, 0.5), (100, 0.5):
        halves, setting = [], f"{count} reviews, {surfaced:.0%} surfaced"
        for name, team in TEAMS.items():
            places = []
            for _ in range(teams):
                past = team_reviews(team, count, rng)
                past = [m[m.any(axis=1) | (rng.random(len(m)) < surfaced)] for m in past]
                prior = rc.learn(past, surfaced=surfaced)
                places += [place_of_truth(m, prior, rng) for m in team_reviews(team, futures, rng)]
            below = np.mean(np.array(places)[:, None] <= LEVELS, axis=0)
            rows.append([count, f"{surfaced:.0%}", name, *percents(*below)])
            halves.append(below[1])
            yield f"Both bounds hold for {name}, {setting}", min(1 - below[0], below[2]), 0.9, 1
        # A short history shrinks toward the default, so the median is right only over all teams.
        yield f"The share below the median, {setting}", np.mean(halves), 0.4, 0.6
    table(["Reviews", "Surfaced", "Team", "Below the 5% quantile", "Median", "95% quantile"], *rows)


def plans(reviews=1000, extras=(1, 3, 6)):
    """Plan from the first three reviewers, and then really add the others."""
    rng, rows = np.random.default_rng(1), []
    priors = {name: rc.learn(team_reviews(t, 100, rng), surfaced=1) for name, t in TEAMS.items()}
    priors |= {"Default": rc.Prior(), "Inspection": rc.Prior.named("inspection")}
    for name, prior in priors.items():
        outcomes = []
        for matrix in team_reviews(TEAMS.get(name, prior), reviews, rng, 3 + max(extras)):
            if matrix[:, :3].any():
                plan = rc.plan(matrix[:, :3], prior=prior, extra_reviewers=extras)
                verdicts = [rc.decide(matrix[:, : 3 + k], prior=prior).verdict for k in extras]
                outcomes.append(np.c_[plan["pass_probability"], np.equal(verdicts, "pass")])
        # Apart, so that errors on hopeful and on hopeless reviews cannot cancel.
        outcomes.sort(key=lambda outcome: outcome[1, 0])
        less, more = (half.mean(axis=0) for half in np.array_split(np.array(outcomes), 2))
        rows += [[name, "Less", *percents(*less.flat)], [name, "More", *percents(*more.flat)]]
        yield f"The worst gap for {name}", np.abs(np.diff([less, more])).max(), 0, 0.1
    headings = (f"{which} with {k} more" for k in extras for which in ("Planned", "Passed"))
    table(["Team", "Hopeful", *headings], *rows)


def rounds(reviews=1000):
    """Two rounds of three reviewers on 60 defects, with the first round's finds fixed."""
    rows = []
    for chance, sd in product((0.2, 0.4), (0, 1.5)):
        model = rc.Scenario(60, [chance] * 6, difficulty=rc.LogitNormal(sd))
        outcomes = []
        for matrix in rc.simulate(model, reviews, rng=1).matrices():
            second = matrix[~matrix[:, :3].any(axis=1), 3:]
            both, missed = rc.Rounds([matrix[:, :3], second]), np.sum(~matrix.any(axis=1))
            passes = [rc.decide(data).verdict == "pass" for data in (both, second)]
            outcomes.append([missed <= rc.estimate(both).upper, missed <= 18, *passes])
        means = np.mean(outcomes, axis=0)
        rows.append([chance, sd, *percents(*means)])
        yield f"The bound holds at detection {chance}, SD {sd}", means[0], 0.9, 1
    table(
        [
            "Detection",
            "SD of difficulty",
            "Bound holds",
            "Met the target",
            "Passes",
            "Round 2 alone passes",
        ],
        *rows,
    )


def partial_reading(reviews=500):
    """Four reviewers each look at half of 100 defects."""
    rng, rows = np.random.default_rng(1), []
    pairs = np.array([[j in pair for j in range(4)] for pair in combinations(range(4), 2)])
    designs = {
        "Two halves": lambda: pairs[[0, 5]].repeat(50, axis=0),
        "Every pair": lambda: pairs[np.arange(100) % 6],
        "At random": lambda: rng.random((100, 4)) < 0.5,
    }
    for (name, design), chances in product(designs.items(), ([0.6] * 4, [0.2, 0.4, 0.5, 0.7])):
        outcomes = []
        for _ in range(reviews):
            seen = design()
            matrix = (rng.random(seen.shape) < chances) & seen
            found = matrix.any(axis=1)
            review, missed = (
                rc.Review(matrix[found], seen=seen[found]),
                np.sum(seen.any(axis=1) & ~found),
            )
            outcomes.append(
                [
                    missed,
                    rc.estimate(review, "mt-mle").remaining,
                    missed <= rc.estimate(review).upper,
                ]
            )
        (missed, estimated, _), held = np.median(outcomes, axis=0), np.mean(outcomes, axis=0)[2]
        rows.append(
            [
                name,
                "Equal" if len(set(chances)) == 1 else "Unequal",
                f"{missed:.0f}",
                f"{estimated:.1f}",
                *percents(held),
            ]
        )
        yield f"mt-mle over the truth, {name.lower()}", estimated / missed, 0.75, 1.25
        yield "The default's bound holds", held, 0.9, 1
    table(["Who looked", "Reviewers", "Remain", "By `mt-mle`", "The default's bound holds"], *rows)


def speed():
    rows = []
    for defects, reviewers, most in (
        (20, 3, 1e-3), (100, 5, 1e-3), (10**9, 5, 1e-3), (1000, 100, 1), (10**6, 1000, 1),
    ):  # fmt: skip
        chances = np.linspace(1, 2, reviewers) / (reviewers + 1)
        counts = rc.simulate(rc.Scenario(defects, chances), 1, rng=1)[0]
        calls = [partial(rc.estimate, counts, prior=prior) for prior in ("llm", "tool")]
        first = min(timeit.repeat(lambda c=calls: [call() for call in c], number=1, repeat=9)) / 2
        again = min(timeit.repeat(calls[0], number=1, repeat=9))
        rows.append(
            [f"{defects:,}", f"{reviewers:,}", *(f"{1e3 * s:.2g} ms" for s in (first, again))]
        )
        yield f"Seconds for {defects:,} defects and {reviewers:,} reviewers", first, 0, most
    table(["Defects", "Reviewers", "First call with a prior", "Later calls"], *rows)


PARTS = (
    study,
    textbook,
    groups,
    filters,
    calibration,
    histories,
    plans,
    rounds,
    partial_reading,
    speed,
)
