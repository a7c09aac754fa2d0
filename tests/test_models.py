"""Log-linear models, the mixture and the curves, against the reference and plain methods."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import optimize, special

import recapture as rc
from support import (
    assert_paths_agree,
    assert_same_estimate,
    assert_same_rows,
    both_paths,
    from_histories,
    matrices,
)

PSI = {
    "darroch": lambda k: k**2 / 2,
    "poisson": lambda k: 2.0**k - 1,
    "gamma": lambda k: -np.log1p(k / 3.5),
}
PAIRS = list(itertools.combinations(range(4), 2))
DEPENDENT = rc.Scenario(400, [0.3, 0.4, 0.2, 0.3], dependence=0.3)
models = st.builds(
    rc.Method,
    st.just("loglinear"),
    interactions=st.sets(st.sampled_from(PAIRS), max_size=4),
    heterogeneity=st.sampled_from([None, *PSI]),
    equal_reviewers=st.booleans(),
)


def simulated(scenario, count=1):
    return rc.simulate(scenario, count, rng=1).matrices()


def regression(matrix, method):
    """The design and the counts of all 2^t cells, with the empty pattern first."""
    t = matrix.shape[1]
    cells = np.array(list(itertools.product([0, 1], repeat=t)))
    k = cells.sum(axis=1)
    terms = [k**0, *([k] if method.equal_reviewers else cells.T)]
    terms += [cells[:, a] * cells[:, b] for a, b in method.interactions]
    terms += [PSI[method.heterogeneity](k)] if method.heterogeneity else []
    counts = np.bincount(matrix @ (1 << np.arange(t))[::-1], minlength=2**t)
    return np.array(terms, float).T, counts.astype(float)


def fitted(design, counts):
    means = counts + 0.5
    for _ in range(60):
        root = np.sqrt(means)
        target = root * (np.log(means) + counts / means - 1)
        means = np.exp(design @ np.linalg.lstsq(design * root[:, None], target)[0])
    return means


@settings(max_examples=120)
@given(matrices(reviewers=(4, 4, 5, 6, 9, 17)), models)
def test_the_paths_agree(matrix, method):
    assert_paths_agree(matrix, method)


@settings(max_examples=150)
@given(matrices(reviewers=(4, 5)).filter(np.any), models)
def test_there_is_an_estimate_just_when_the_intercept_cannot_run_off(matrix, method):
    design, counts = (part[1:] for part in regression(matrix, method))
    empty, filled = design[counts == 0], design[counts > 0]
    limits = empty, np.zeros(len(empty)), filled, np.zeros(len(filled))
    free = [(None, None)] * (design.shape[1] - 1)
    runs_off = any(
        optimize.linprog(0 * design[0], *limits, bounds=[(way, way), *free]).success
        for way in (1, -1)
    )
    result = rc.estimate(matrix, method)
    assert math.isfinite(result.remaining) != runs_off
    assert (result.status in ("no-estimate", "no-overlap")) == runs_off


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"heterogeneity": "gamma"},
        {"interactions": [(0, 1), (2, 1)], "heterogeneity": "darroch"},
    ],
)
def test_the_bounds_lie_where_the_profile_of_the_whole_table_has_fallen(options):
    [matrix] = simulated(DEPENDENT)
    result = rc.estimate(matrix, "loglinear", **options)
    design, counts = regression(matrix, result.method)

    def level(remaining):
        counts[0], total = remaining, result.found + remaining
        ways = special.gammaln(total + 1) - special.gammaln(remaining + 1)
        return ways + counts @ np.log(fitted(design, counts) / total)

    top = -optimize.minimize_scalar(lambda x: -level(x), bounds=(result.lower, result.upper)).fun
    assert [top - level(result.lower), top - level(result.upper)] == pytest.approx([1.920729] * 2)


def test_a_batch_a_sweep_and_an_evaluation_score_the_same_fits(instruction_set):
    method = rc.Method("loglinear", interactions=[(0, 1)], heterogeneity="darroch")
    scenario = rc.Scenario(30, [0.3, 0.4, 0.2, 0.3], dependence=0.3)
    batch = rc.simulate(scenario, 70, rng=1)
    result = rc.estimate(batch, method)
    assert_same_estimate(result, rc.estimate(batch.matrices(), method), 0)
    singles = [rc.estimate(matrix, method) for matrix in batch.matrices()]
    np.testing.assert_equal(
        [result.lower, result.upper], [[e.lower for e in singles], [e.upper for e in singles]]
    )
    [row] = rc.sweep(scenario, method, 70, rng=1)
    assert (
        row["failure_no_estimate"]
        == row["failure_rate"]
        == np.mean(result.status == "no-estimate")
        > 0
    )
    [matrix] = simulated(DEPENDENT)
    assert_same_rows(*(path.evaluate(matrix, method, [3, 4]) for path in (rc, rc.reference)))


def test_groups_add_up():
    first, second = simulated(DEPENDENT, 2)
    review = rc.Review(np.vstack([first, second]), groups=[0] * 400 + [1] * 400)
    method = rc.Method("loglinear", interactions=[(0, 1)], grouped=True)
    apart = [rc.estimate(m, "loglinear", interactions=[(0, 1)]) for m in (first, second)]
    whole = assert_paths_agree(review, method)
    assert whole.remaining == pytest.approx(sum(e.remaining for e in apart))
    assert whole.upper - whole.remaining == pytest.approx(
        math.hypot(*(e.upper - e.remaining for e in apart))
    )


def test_many_reviewers_need_no_table_of_cells():
    [matrix] = simulated(rc.Scenario.mh(500, 300, rc.LogitNormal(1), 0.02))
    assert rc.estimate(matrix, "loglinear").status == "ok"
    assert (
        assert_paths_agree(matrix[:, :40], rc.Method("loglinear", heterogeneity="gamma")).status
        == "ok"
    )
    for columns, kind in (257, "gamma"), (25, "poisson"):
        method = rc.Method("loglinear", heterogeneity=kind)
        assert assert_paths_agree(matrix[:, :columns], method).status == "too-many-reviewers"


def test_pairs_who_share_nothing_leave_the_poisson_term_its_estimate():
    method = rc.Method(
        "loglinear", interactions=[(0, 1), (1, 2), (2, 3), (4, 5)], heterogeneity="poisson"
    )
    for matrix in simulated(rc.Scenario.mh(600, 20, rc.LogitNormal(1), 0.006), 8):
        assert assert_paths_agree(matrix, method).status == "ok"


def test_tallies_do_for_all_but_interactions():
    review = rc.Review(simulated(DEPENDENT)[0])
    counts = rc.Counts(review.frequencies, review.per_reviewer)
    assert_same_estimate(
        *(rc.estimate(d, "loglinear", heterogeneity="gamma") for d in (counts, review))
    )
    assert rc.estimate(counts, "loglinear", interactions=[(0, 1)]).status == "needs-matrix"
    assert (
        rc.estimate(rc.Counts(review.frequencies), "loglinear", equal_reviewers=True).status == "ok"
    )
    table = rc.compare_models(counts)
    assert set(table["status"]) == {"needs-matrix"}
    assert table["total"][1] == rc.estimate(review, "loglinear").total


@pytest.mark.parametrize("name", ["loglinear", "mh-mixture", "mh-ichao", "mh-ice"])
def test_rounds_and_partial_reading(name):
    first, second = simulated(rc.Scenario(300, [0.3] * 6), 2)
    seen = np.arange(6) != (np.arange(300) % 6)[:, None]
    partial = rc.Review(first & seen, seen=seen)
    assert rc.estimate(partial, name).total == pytest.approx(300, rel=0.15)
    assert rc.estimate(rc.Rounds([first, second]), name).status == "needs-matrix"
    assert rc.estimate(partial, "loglinear", interactions=[(0, 1)]).status == "needs-matrix"
    assert {*rc.compare_models(partial)["status"], *rc.rarefy(partial)["status"]} == {
        "needs-matrix"
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interactions": [(0, 4)]}, "numbered 0 to 3"),
        ({"interactions": [(1, 1)]}, "interactions holds"),
        ({"interactions": (0, 1)}, "interactions holds 0"),
        ({"interactions": [(0, 1, 2)]}, "give pairs"),
        ({"interactions": [(0, -1)]}, "a reviewer in interactions is -1"),
        ({"interactions": [(0, j) for j in range(1, 17)]}, "link at most 16"),
        ({"heterogeneity": "beta"}, "choose from None, 'darroch'"),
        ({"equal_reviewers": 1}, "True or False"),
    ],
)
def test_bad_terms(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rc.estimate(simulated(DEPENDENT)[0], "loglinear", **options)


def test_other_refusals():
    with pytest.raises(ValueError, match="mt-mle has no heterogeneity"):
        rc.Method("mt-mle", heterogeneity="gamma")
    with pytest.raises(ValueError, match="models holds 'mt-mle'"):
        rc.compare_models(np.eye(3), [rc.Method("mt-mle")])
    with pytest.raises(ValueError, match="every_trial"):
        rc.sweep(rc.Scenario(10**6, [0.3] * 3), rc.Method("loglinear", interactions=[(0, 1)]), 9)
    with pytest.raises(ValueError, match="reviewers is 0"):
        rc.rarefy(np.eye(3), [0])


@pytest.mark.parametrize("t", [4, 7])
def test_the_search_finds_who_copied_whom(t):
    [matrix] = simulated(rc.Scenario(3000, [0.3] * t))
    matrix[:1200, 3] = matrix[:1200, 1]
    table = rc.compare_models(matrix)
    assert table["aic"] == pytest.approx(sorted(table["aic"]))
    best, rows = min(table, key=lambda row: row["bic"]), {row["model"]: row for row in table}
    assert best["model"] == "Mt + 1:3"
    assert best["total"] == pytest.approx(3000, rel=0.03)
    assert best["deviance"] < 2 * best["df"] < rows["Mt"]["deviance"]
    assert (len(table) == 8 + 63) == (t == 4) != bool(table.notes)


@settings(max_examples=12)
@given(matrices(reviewers=(1, 2, 3, 3, 4)))
def test_any_review_can_be_compared(matrix):
    table = rc.compare_models(matrix)
    assert_same_rows(table, rc.reference.compare_models(matrix))
    assert all(math.isfinite(row["aic"]) == math.isfinite(row["total"]) for row in table)
    assert all(row["status"] != "ok" for row in table if not math.isfinite(row["total"]))


def test_the_plot_has_the_models_near_the_best():
    table = rc.compare_models(simulated(DEPENDENT)[0])
    drawn = [tuple(xy) for line in rc.plots.models(table).axes[0].lines for xy in line.get_xydata()]
    assert sorted(drawn) == sorted(
        (r["aic"], r["total"]) for r in table if r["aic"] <= table["aic"][0] + 10
    )
    assert "No model" in rc.plots.models(rc.compare_models(np.eye(3))).axes[0].texts[0].get_text()


def mixture_level(f, remaining, rng):
    """The best of many runs of the EM algorithm, at one remainder."""
    counts, k, t = np.r_[remaining, f], np.arange(len(f) + 1), len(f)
    shares, p = rng.dirichlet([1, 1], 40)[..., None], rng.random((40, 2, 1)) ** 2
    for _ in range(150):
        joint = shares * p**k * (1 - p) ** (t - k) + 1e-300
        parts = counts * joint / joint.sum(axis=1, keepdims=True)
        sizes = parts.sum(axis=2, keepdims=True)
        shares, p = (
            sizes / counts.sum(),
            np.minimum((parts @ k)[..., None] / (t * sizes + 1e-300), 1),
        )
    ways = special.gammaln(counts.sum() + 1) - special.gammaln(remaining + 1)
    return ways + (np.log(joint.sum(axis=1)) @ counts).max()


def test_no_other_remainder_suits_the_mixture_better():
    rng, statuses = np.random.default_rng(1), set()
    for f in rc.simulate(rc.Scenario.mh(30, 5, rc.Beta(0.3, 0.8)), 24, rng=1).frequencies:
        result = rc.estimate(rc.Counts(f), "mh-mixture")
        statuses.add(result.status)
        others = [mixture_level(f, x, rng) for x in (0, 2, 5, 10, 20, 50, 200, 1000)]
        assert mixture_level(f, min(result.remaining, 1e5), rng) > max(others) - 1e-3
    assert statuses == {"ok", "no-estimate"}


@both_paths
def test_the_mixture_at_its_edges(path):
    def fit(*frequencies, name="mh-mixture"):
        return path.estimate(rc.Counts(frequencies), name)

    assert (fit(40, 1, 6, 9, 4).status, fit(40, 1, 6, 9, 4).remaining) == ("no-estimate", math.inf)
    assert fit(961, 205, 13, 1).remaining == pytest.approx(1783.7, abs=0.1)  # M0 is at 1773.6.
    assert fit(482, 906, 967, 460, 87).remaining > 100  # And here at 94.5.
    assert fit(9, 5, 2).status == "too-few-reviewers"
    assert fit(10, 30, 10, 0).total == fit(10, 30, 10, 0, name="m0-mle").total


@pytest.mark.parametrize("name", ["mh-mixture", "mh-ichao", "mh-ice", "loglinear"])
def test_the_standard_error_is_the_spread_of_the_error(name):
    batch = rc.simulate(rc.Scenario((6000, 4000), ([0.2] * 8, [0.6] * 8)), 2000, rng=1)
    options = {"heterogeneity": "darroch"} if name == "loglinear" else {}
    result = rc.estimate(batch, name, **options)
    assert np.median(result.standard_error) == pytest.approx(
        np.std(result.remaining - batch.missed), rel=0.08
    )


@settings(max_examples=40)
@given(matrices(reviewers=(2, 3, 5, 6)).filter(np.any))
def test_rarefaction_is_the_mean_over_all_panels(matrix):
    t = matrix.shape[1]
    table = rc.rarefy(matrix)
    assert_same_rows(table, rc.reference.rarefy(matrix))
    assert table["reviewers"] == list(range(1, 2 * t + 1))
    panels = (itertools.combinations(range(t), m) for m in range(1, t + 1))
    means = [np.mean([matrix[:, p].any(axis=1).sum() for p in each]) for each in panels]
    assert table["found"][:t] == pytest.approx(means)
    assert rc.rarefy(matrix, 10**9)["found"] == pytest.approx(
        [rc.estimate(matrix, "mh-chao2").total]
    )


def test_tables_of_several_reviews_name_each():
    reviews = {
        "a": from_histories({"110": 3, "011": 2, "100": 4}),
        "b": np.zeros((2, 2)),
        "c": np.eye(3),
    }
    for tabulate in rc.rarefy, rc.compare_models:
        expected = [
            {"review": name, **row} for name, each in reviews.items() for row in tabulate(each)
        ]
        assert repr(tabulate(reviews).rows()) == repr(expected)
    assert rc.rarefy(np.zeros((2, 5, 3)), 1)["status"] == ["nothing-found"] * 2
