"""Log-linear models, the mixture, lists of reviews, the bootstrap and detailed sweeps."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special

import recapture as rc

SCENARIO = rc.Scenario.mth(200, [0.5, 0.4, 0.3, 0.3, 0.2], rc.LogitNormal(1))
MATRICES = rc.simulate(SCENARIO, 4000, rng=1).matrices()
CELLS = np.array(list(itertools.product([0, 1], repeat=5)))[1:]
MODELS = {
    "plain": ({}, []),
    "darroch": ({"heterogeneity": "darroch"}, [CELLS.sum(axis=1) ** 2 / 2]),
    "interaction": ({"interactions": [(0, 1)]}, [CELLS[:, 0] * CELLS[:, 1]]),
}


def totals(matrices, method, batched):
    if batched:
        return rc.estimate(matrices, method).total
    return [rc.estimate(matrix, method).total for matrix in matrices]


@pytest.mark.parametrize("batched", [False, True], ids=["calls", "batch"])
@pytest.mark.parametrize("model", MODELS)
def test_a_poisson_glm(race, model, batched):
    """statsmodels is given the cells' counts. We also tally them, and find both profile bounds."""
    import statsmodels.api as sm

    options, terms = MODELS[model]
    design, method = (
        np.column_stack([np.ones(31), CELLS, *terms]),
        rc.Method("loglinear", **options),
    )
    counts = [np.bincount(m @ (1 << np.arange(5))[::-1], minlength=32)[1:] for m in MATRICES[:40]]
    speed, ours, theirs = race(
        lambda: totals(MATRICES, method, batched),
        lambda: [
            y.sum() + np.exp(sm.GLM(y, design, sm.families.Poisson()).fit().params[0])
            for y in counts
        ],
        work=len(MATRICES) / len(counts),
    )
    np.testing.assert_allclose(ours[: len(counts)], theirs, rtol=1e-6)
    assert speed >= (200 if batched or not options else 40)


def scipy_mixture(f, starts=8):
    """L-BFGS-B with analytic derivatives, from about as many starts as ours."""
    n, t, k = f.sum(), len(f), np.arange(len(f) + 1)

    def cost(point):
        f0, (w, *p) = np.exp(point[0]), special.expit(point[1:])
        p, counts = np.array(p)[:, None], np.r_[f0, f]
        joint = np.array([[w], [1 - w]]) * p**k * (1 - p) ** (t - k)
        logs, parts = np.log(joint.sum(axis=0)), counts * joint / joint.sum(axis=0)
        value = special.gammaln(n + f0 + 1) - special.gammaln(f0 + 1) + counts @ logs
        by_f0 = f0 * (special.digamma(n + f0 + 1) - special.digamma(f0 + 1) + logs[0])
        return -value, -np.r_[
            by_f0, parts[0].sum() - w * (n + f0), (parts * (k - t * p)).sum(axis=1)
        ]

    points = np.random.default_rng(1).normal([np.log(f[0]), 0, 0.5, -1.5], 1, (starts, 4))
    limits, options = [(-15, 15)] * 4, {"ftol": 1e-13}
    fits = (
        optimize.minimize(cost, x, jac=True, method="L-BFGS-B", bounds=limits, options=options)
        for x in points
    )
    return n + np.exp(min(fits, key=lambda fit: fit.fun).x[0])


@pytest.mark.parametrize("batched", [False, True], ids=["calls", "batch"])
def test_a_multi_start_fit_of_the_mixture(race, batched):
    batch = rc.simulate(rc.Scenario((200, 100), ([0.2] * 6, [0.7] * 6)), 1000, rng=1)
    matrices = batch.matrices()
    speed, ours, theirs = race(
        lambda: totals(matrices, "mh-mixture", batched),
        lambda: [scipy_mixture(f) for f in batch.frequencies[:10]],
        work=100,
    )
    np.testing.assert_allclose(ours[:10], theirs, rtol=1e-4)
    assert speed >= 100


def ragged(form):
    rng = np.random.default_rng(1)
    return [
        form(rng.random((rng.integers(10, 80), rng.integers(2, 9))) < 0.3) for _ in range(10_000)
    ]


@pytest.mark.parametrize("form", [np.asarray, rc.Review], ids=["arrays", "reviews"])
@pytest.mark.parametrize("method", ["mt-mle", "mh-chao", "bayes"])
def test_a_list_of_estimates(race, method, form):
    """The default method's own work, which a list does not save, is most of a single call."""
    reviews = ragged(form)
    speed, ours, theirs = race(
        lambda: totals(reviews, method, True), lambda: totals(reviews, method, False)
    )
    np.testing.assert_equal(ours, theirs)
    assert speed >= (5 if method != "bayes" else 3 if form is rc.Review else 1.2)


@pytest.mark.parametrize(
    ("ask", "figure", "floor"), [(rc.decide, "probability", 6), (rc.forecast, "expected", 1.5)]
)
def test_a_list_of_other_questions(race, ask, figure, floor):
    reviews = ragged(rc.Review)
    speed, ours, theirs = race(
        lambda: getattr(ask(reviews), figure),
        lambda: [getattr(ask(r), figure) for r in reviews],
        rounds=2,
    )
    np.testing.assert_equal(ours, theirs)
    assert speed >= floor


def test_the_bootstrap_against_resampling_rows(race):
    review, rng = rc.Review(MATRICES[0]), np.random.default_rng(1)
    rows = review.matrix[review.matrix.any(axis=1)]

    def by_rows():
        resamples = (rows.repeat(rng.poisson(1, len(rows)), axis=0) for _ in range(1000))
        return rng.poisson([rc.estimate(each, "mt-mle").remaining for each in resamples]).std()

    speed, ours, theirs = race(
        lambda: rc.estimate(review, "mt-mle", bound="bootstrap").standard_error, by_rows
    )
    assert ours == pytest.approx(theirs, rel=0.15)
    assert speed >= 6


@pytest.mark.parametrize(
    ("options", "floor"),
    [({"detailed": True}, 0.5), ({"baseline": "mt-mle"}, 0.2)],
    ids=["detailed", "baseline"],
)
def test_further_scores_against_the_usual_ones(race, options, floor):
    def sweep(**more):
        return rc.sweep(
            rc.Scenario(100, [0.3] * 5), ["mt-mle", "mh-chao"], 2 * 10**6, rng=1, **more
        )

    speed, further, usual = race(lambda: sweep(**options), sweep)
    assert further["coverage"] == usual["coverage"]
    assert speed >= floor
