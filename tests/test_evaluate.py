"""Virtual inspections, against a plain loop over the panels."""

import json
import math
import tracemalloc
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import recapture as rc
from recapture.evaluation import BRIAND_METHODS, _documents, _evaluate, _scores
from support import CLASSICAL, assert_same_rows, both_paths, matrices, on_every_instruction_set


def simulated(defects, reviewers, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((defects, reviewers)) < rng.beta(1.2, 2.2, (defects, 1))


def panels_of(matrix, k):
    return [matrix[:, panel] for panel in combinations(range(matrix.shape[1]), k)]


def found_only(panel, groups):
    """An evaluation never shows a method the misses."""
    rows = panel.any(axis=1)
    return rc.Review(panel[rows], groups=np.array(groups)[rows])


def outcomes(inspections, method, prepare=lambda matrix: matrix, total=None, path=rc.reference):
    """The truth and the estimate for each inspection, one call at a time."""
    return [(total or len(m), path.estimate(prepare(m), method)) for m in inspections]


def assert_row(row, results):
    usable = [(total, e) for total, e in results if math.isfinite(e.total)]
    met = [e.found / total >= 0.7 - 1e-12 for total, e in results]
    passed = [math.isfinite(e.total) and e.found / e.total >= 0.7 - 1e-12 for _, e in results]
    expected = {
        "inspections": len(results),
        "failure_rate": 1 - len(usable) / len(results),
        "decision_accuracy": np.mean(np.equal(met, passed)),
        "always_pass_accuracy": np.mean(met),
        "median_relative_error": math.nan,
        "coverage": math.nan,
        "extreme_outliers": 0,
    }
    if usable:
        errors = np.array([(e.total - total) / total for total, e in usable])
        low, high = np.quantile(errors, [0.25, 0.75])
        fence = 3 * (high - low) + 1e-9
        expected |= {
            "median_relative_error": np.median(errors),
            "p05_relative_error": np.quantile(errors, 0.05),
            "iqr_relative_error": high - low,
            "max_relative_error": errors.max(),
            "mean_relative_error": errors.mean(),
            "extreme_outliers": np.sum((errors < low - fence) | (errors > high + fence)),
            "coverage": np.mean([total - e.found <= e.upper for total, e in usable]),
        }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9, nan_ok=True)


@both_paths
def test_results_equal_a_plain_loop(path):
    reviews = {
        "small": simulated(7, 4),
        "medium": simulated(29, 5, 1),
        "long": simulated(130, 4, 2),
    }
    table = path.evaluate(reviews, CLASSICAL, reviewers=[2, 3, 4])
    assert [(r["method"], r["reviewers"]) for r in table] == [
        (method, k) for method in CLASSICAL for k in (2, 3, 4)
    ]
    apart = iter(table.by_document)
    for row in table.rows():
        together = []
        for name, matrix in reviews.items():
            results = outcomes(panels_of(matrix, row["reviewers"]), row["method"])
            part = next(apart)
            assert part["document"] == name
            assert_row(part, results)
            together += results
        assert_row(row, together)


def test_real_reviews_equal_a_plain_loop(reference_data):
    files = [
        *reference_data.glob("inspections/runeson98*"),
        *reference_data.glob("insp*/myers78_w*"),
    ]
    reviews = [rc.read(file) for file in files]
    assert len(reviews) == 6
    for row in rc.evaluate(reviews, reviewers=[2, 4]):
        panels = [panel for r in reviews for panel in panels_of(r.matrix, row["reviewers"])]
        assert_row(row, outcomes(panels, row["method"]))


@settings(max_examples=25)
@given(matrices(reviewers=(1, 2, 3, 5, 7)).filter(len), st.data())
def test_the_paths_agree_on_any_review(matrix, data):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) % 3)
    k = data.draw(st.integers(1, matrix.shape[1]))
    methods = ["mt-chao", "mth-chao", rc.Method("mth-chao", grouped=True), "dpm"]
    sizes = [None, data.draw(st.integers(1, len(matrix)))]
    options = {"defects": sizes, "subsets": 2, "filters": rc.PercentageFilter(), "rng": 3}
    options["max_inspections"] = data.draw(st.sampled_from([9, 40]))
    first, *others = on_every_instruction_set(lambda: rc.evaluate(review, methods, k, **options))
    assert_same_rows(first, rc.reference.evaluate(review, methods, k, **options))
    assert all(other.to_json() == first.to_json() for other in others)


def test_six_reviewers_give_twenty_panels_of_three():
    table = rc.evaluate([simulated(27, 6)], "mt-mle", reviewers=[3])
    assert (table["inspections"], table["sampled"], table.notes) == ([20], [False], ())


def test_the_defaults_are_the_papers():
    table = rc.evaluate(simulated(20, 8))
    assert {(r["method"], r["reviewers"]) for r in table} == {
        (method, k) for method in BRIAND_METHODS for k in range(2, 7)
    }


@pytest.mark.parametrize("method", rc.METHODS)
def test_every_method_scores_as_it_estimates(method):
    matrix = simulated(25, 5)
    for row in rc.evaluate(matrix, method, [2, 4]):
        assert_row(row, outcomes(panels_of(matrix, row["reviewers"]), method, path=rc))


def test_a_long_review_with_many_reviewers():
    matrix = simulated(2000, 12)
    [row] = rc.evaluate(matrix, "mth-chao", 10)
    assert_row(row, outcomes(panels_of(matrix, 10), "mth-chao", path=rc))


def test_no_result_depends_on_workers_or_chunks(monkeypatch):
    def run(**options):
        methods = ["mt-mle", "mth-chao", lambda counts: counts.frequencies[:, 0] / 3]
        options |= {"defects": [None, 20], "subsets": 3, "max_inspections": 6000, "rng": 1}
        return rc.evaluate(simulated(70, 15), methods, [4, 7], **options).to_json()

    expected = run()
    assert run(workers=3) == expected
    monkeypatch.setattr(_scores, "_AT_ONCE", 1001)
    monkeypatch.setattr(_documents, "_MEMBERS_AT_ONCE", 15 * 777)
    assert run() == expected


def test_an_explicit_total_is_the_same_as_rows_of_zeros():
    matrix = simulated(20, 5)
    padded = np.vstack([matrix, np.zeros((11, 5), bool)])
    options = {"defects": [None, 25], "rng": 1}
    expected = rc.evaluate({"a": padded}, **options).rows()
    for totals in 31, [31], {"a": 31}:
        assert rc.evaluate({"a": matrix}, totals=totals, **options).rows() == expected
    [row] = rc.evaluate(matrix, "mt-chao", 3, totals=10**9)
    assert_row(row, outcomes(panels_of(matrix, 3), "mt-chao", total=10**9))


def test_subsets_of_defects_are_drawn_evenly():
    # Reviewer j alone finds defect j, so a panel of all shows which were drawn. Two are unfound.
    seen = []

    def spy(counts):
        seen.extend(map(tuple, counts.per_reviewer))
        return np.zeros(len(counts))

    rc.evaluate(np.eye(6, 4), spy, 4, defects=3, subsets=4000, rng=1)
    expected = Counter(tuple(np.eye(6, 4)[list(s)].sum(axis=0)) for s in combinations(range(6), 3))
    observed = Counter(seen)
    assert observed.keys() == expected.keys()
    frequencies = [observed[key] for key in expected], [200 * n for n in expected.values()]
    assert stats.chisquare(*frequencies).pvalue > 0.001


def test_every_panel_meets_every_subset():
    matrix = simulated(90, 5)
    [document] = _documents.as_documents(matrix, None, False)
    bits = np.unpackbits(document.subsets(12, 4, 5).view(np.uint8), axis=1, bitorder="little")
    found = matrix[matrix.any(axis=1)]
    panels = [p for subset in bits for p in panels_of(found[np.flatnonzero(subset)], 3)]
    [row] = rc.evaluate(matrix, "mh-jackknife", 3, defects=12, subsets=4, rng=5)
    assert (row["defects"], row["inspections"]) == (12, 40)
    assert_row(row, outcomes(panels, "mh-jackknife", total=12))


def test_a_request_that_would_explode_is_sampled_and_says_so():
    table = rc.evaluate({"big": simulated(100, 60)}, "mh-jackknife", [2, 30], rng=1)
    assert (table["inspections"], table["sampled"]) == ([1770, 250_000], [False, True])
    note = "'big' has 1.18e+17 panels of 30; 250,000 were sampled."
    assert note in table.notes
    assert note in repr(table)
    assert note in json.loads(table.to_json())["study"]["notes"]


def test_ten_of_twenty_is_not_sampled_and_takes_little_memory():
    matrix = simulated(100, 20)
    tracemalloc.start()
    table = rc.evaluate(matrix, reviewers=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["inspections"] == [184_756] * 6
    assert table.study["resolution"] == 0
    assert peak < 40e6


def test_sampled_panels_are_distinct_and_even():
    rng, seen = np.random.default_rng(1), Counter()
    for _ in range(300):
        sample = _documents.sample_panels(10, 2, 30, rng)
        panels = {tuple(np.flatnonzero(np.unpackbits(row, bitorder="little"))) for row in sample}
        assert len(panels) == 30
        seen.update(panels)
    assert seen.keys() == set(combinations(range(10), 2))
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_a_seed_fixes_a_documents_sample_whatever_else_is_asked():
    one, other = simulated(40, 30), simulated(50, 25, 1)
    options = {"defects": 15, "max_inspections": 500}
    alone = rc.evaluate({"one": one}, "mt-chao", 5, **options)
    options["rng"] = alone.seed
    among = rc.evaluate({"other": other, "one": one}, ["dpm", "mt-chao"], [4, 5], **options)
    assert among.by_document.rows()[-1] == alone.by_document.rows()[0]
    options["rng"] += 1
    assert rc.evaluate({"one": one}, "mt-chao", 5, **options).rows() != alone.rows()


def test_a_review_that_is_too_small_is_left_out_and_named():
    reviews = {"pair": simulated(30, 2), "short": simulated(9, 5), "blank": np.zeros((0, 5))}
    table = rc.evaluate(reviews, "mt-mle", [2, 4, 9], defects=[None, 10])
    assert [(r["reviewers"], r["defects"], r["documents"], r["left_out"]) for r in table] == [
        (2, None, 2, "blank"),
        (2, 10, 1, "short; blank"),
        (4, None, 1, "pair; blank"),
    ]
    assert table.notes[:4] == (
        "Left out of panels of 4, with too few reviewers: 'pair'.",
        "Left out of panels of 9, with too few reviewers: 'pair', 'short', 'blank'.",
        "Left out, with no defects: 'blank'.",
        "Left out of subsets of 10 defects, with too few defects: 'short', 'blank'.",
    )


def test_a_review_with_no_known_miss_is_pointed_out():
    assert "Every known defect was found in 'review 1'" in repr(rc.evaluate(np.ones((4, 3))))


@both_paths
def test_a_review_in_which_nothing_was_found_only_fails(path):
    table = path.evaluate(np.zeros((5, 3)), "mt-mle", 2, defects=[None, 2], subsets=2)
    assert table["failure_nothing_found"] == table["failure_rate"] == [1, 1]
    assert np.isnan(table["median_relative_error"]).all()


def test_errors_are_rounded_only_past_a_stated_number_of_estimates(monkeypatch):
    matrix = simulated(100, 14)
    exact = rc.evaluate(matrix, reviewers=5)
    monkeypatch.setattr(_evaluate, "MOST_EXACT", 12_000)
    rounded = rc.evaluate(matrix, reviewers=5)
    assert "12,012 estimates" in rounded.notes[-1]
    assert rounded.study["resolution"] == 2**-10
    assert rounded["median_relative_error"] != exact["median_relative_error"]
    np.testing.assert_allclose(*(t["median_relative_error"] for t in (rounded, exact)), 2**-10)


@both_paths
def test_a_users_estimator_scores_as_ours_does(path):
    def own(counts):
        return rc.estimate(counts, "mth-chao")

    def own_grouped(counts):
        return rc.estimate(counts, "mt-chao", grouped=True)

    review = rc.Review(simulated(15, 6), groups=["a", "b", "c"] * 5)
    methods = [own, "mth-chao", own_grouped, rc.Method("mt-chao", grouped=True)]
    rows = path.evaluate(review, methods, 3).rows()
    for name in "failure_rate", "coverage", "median_relative_error", "decision_accuracy":
        assert (rows[0][name], rows[2][name]) == pytest.approx((rows[1][name], rows[3][name]))


def test_functions_of_one_name_stay_apart_and_have_no_coverage():
    methods = [lambda counts: 16 - counts.found, lambda counts: 20 - counts.found]
    table = rc.evaluate(simulated(16, 4), methods, 2)
    assert table["method"] == ["<lambda>", "<lambda> #2"]
    assert table["median_relative_error"] == [0, 0.25]
    assert np.isnan(table["coverage"]).all()


def test_a_failing_estimator_is_reported_with_its_document():
    with pytest.raises(rc.EstimatorError, match="failed on 'spec': ZeroDivisionError"):
        rc.evaluate({"spec": simulated(9, 3)}, lambda counts: 1 / 0)


@pytest.mark.parametrize("name", ["mt-mle", "mh-jackknife", "mth-chao", "bayes"])
def test_grouped_methods_and_filters_equal_a_plain_loop(name):
    matrix, groups = simulated(150, 6), ["logic"] * 70 + ["data"] * 77 + ["style"] * 3
    method, filters = rc.Method(name, grouped=True), [rc.PercentageFilter(40), rc.ExtremeFilter()]
    table = rc.evaluate(rc.Review(matrix, groups=groups), [name, method], 5, filters=filters)
    assert table["method"][2:] == [f"{name}, 40% filter", f"{name}, extreme filter"]
    splits = lambda m: groups, lambda m: m.sum(axis=1) > 2, lambda m: m.sum(axis=1) == 1
    for row, split in zip(table.rows()[1:], splits, strict=True):
        reviews = [found_only(panel, split(panel)) for panel in panels_of(matrix, 5)]
        assert_row(row, outcomes(reviews, method, total=150, path=rc))


def test_filters_group_a_review():
    review = rc.Review(np.tri(5), reviewers=list("ABCDE"), defects=list("vwxyz"))
    rare = [f(review).groups.count("rare") for f in map(rc.PercentageFilter, [19, 20, 40, 59, 60])]
    assert rare == [0, 1, 2, 2, 3]
    filtered = rc.ExtremeFilter()(review)
    assert filtered.groups == ("rare", *["common"] * 4)
    assert (filtered.reviewers, filtered.defects) == (review.reviewers, review.defects)
    assert rc.estimate(filtered, "mt-mle", grouped=True).status == "no-overlap"
    for percent in 0.4, 0, 100, math.nan:
        with pytest.raises(ValueError, match="percent is"):
            rc.PercentageFilter(percent)


def test_reviews_come_in_many_forms():
    matrix = simulated(12, 4)
    expected = rc.evaluate([rc.Review(matrix)], rng=1).rows()
    forms = matrix, matrix.tolist(), [matrix.tolist()], matrix[None], iter([matrix]), list(matrix)
    for form in *forms, rc.Review(matrix), {7: np.asfortranarray(matrix, float)}:
        assert rc.evaluate(form, rng=1).rows() == expected


def test_progress_reaches_one():
    shares = []
    rc.evaluate([simulated(9, 4), simulated(9, 3)], reviewers=[2, 3], progress=shares.append)
    assert shares == [6 / 14, 9 / 14, 13 / 14, 1]


def test_names_stay_text():
    table = rc.evaluate({"=<b>\x1b": np.ones((3, 2)), "b": simulated(9, 3)}, "mt-mle", 3)
    assert "<b>" not in table._repr_html_()
    assert "\x1b" not in repr(table) + table.to_csv()
    assert ",'=<b>" in table.to_csv()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"reviews": []}, ValueError, "reviews is empty"),
        ({"reviews": "review.csv"}, TypeError, "recapture.read"),
        ({"reviews": [rc.Counts([3, 1])]}, TypeError, "only tallies"),
        ({"reviews": {"a": [[1, 2]]}}, ValueError, r"'a': matrix\[0, 1\] is 2"),
        ({"reviews": {1: [[1, 1]], "1": [[1, 0]]}}, ValueError, "two names"),
        ({"reviewers": [2.5]}, ValueError, "reviewers is 2.5"),
        ({"reviewers": 0}, ValueError, "reviewers is 0"),
        ({"reviewers": "3"}, TypeError, "reviewers is '3'"),
        ({"reviewers": []}, ValueError, "reviewers is empty"),
        ({"reviewers": 5}, ValueError, "too few reviewers: 'review 1'"),
        ({"totals": 9}, ValueError, "total of 'review 1' is 9; give a whole number from 10"),
        ({"totals": [20, 30]}, ValueError, "totals has 2 entries"),
        ({"totals": {"review 2": 30}}, ValueError, "totals names 'review 2'"),
        ({"defects": -1}, ValueError, "defects is -1"),
        ({"defects": 5, "subsets": 10**6}, ValueError, "subsets is 1,000,000"),
        ({"methods": rc.Method("mt-mle", grouped=True)}, ValueError, "no defect types"),
        ({"filters": "extreme"}, TypeError, "filters holds 'extreme'"),
        ({"methods": len, "filters": rc.ExtremeFilter()}, ValueError, "built-in methods"),
        ({"effectiveness": 70}, ValueError, "effectiveness is 70"),
        ({"progress": True}, TypeError, "progress is True"),
        ({"seed": 1}, TypeError, "seed is not an option"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        rc.evaluate(**{"reviews": simulated(10, 4)} | arguments)


def test_a_sample_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="lower max_inspections"):
        rc.evaluate(simulated(10, 60), reviewers=30, max_inspections=10**12)
