"""Selection, calibration and costs, against SciPy and the paper's equations."""

import math
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import recapture as rc
from recapture.evaluation._paired import leans_positive, paired_test


@pytest.fixture(scope="module")
def history():
    """Eight simulated documents whose defects differ in difficulty."""
    rng = np.random.default_rng(4)
    sizes = rng.integers(25, 60, 8)
    return {f"doc {i}": rng.random((n, 6)) < rng.beta(1, 2.5, (n, 1)) for i, n in enumerate(sizes)}


@pytest.fixture(scope="module")
def table(history):
    return rc.evaluate(history)


def estimated_totals(matrix, method, k):
    panels = np.array([matrix[:, p] for p in combinations(range(matrix.shape[1]), k)])
    return rc.estimate(panels, method).total


def biases(table, method, k):
    rows = [r for r in table.by_document if (r["method"], r["reviewers"]) == (method, k)]
    return np.array([row["median_relative_error"] for row in rows])


def off_by(name, *shares):
    """An estimator whose relative error on the document of 100 + i defects is shares[i]."""
    return rc.Method(lambda c: 99 + np.array(shares)[c.found - 1] * (99 + c.found), name=name)


def contest(*methods, documents=6):
    """Every panel misses 99 defects, so that an estimator can tell the total."""
    reviews = [np.repeat([[1, 1, 1], [0, 0, 0]], [i + 1, 99], axis=0) for i in range(documents)]
    return rc.evaluate(reviews, methods, 2)


@pytest.mark.parametrize(("test", "over", "under"), [("t", 1, 1), ("t", 1, 4), ("wilcoxon", 1, 1)])
def test_the_tests_agree_with_scipy(history, test, over, under):
    table = rc.evaluate(history, reviewers=4)
    tests = table.select(test=test, over=over, under=under).tests.rows()
    assert len(tests) >= 6
    for row in tests:
        pair = [biases(table, row[side], 4) for side in ("first", "second")]
        first, second = (np.where(b > 0, over * b, -under * b) for b in pair)
        alternative = "greater" if "<" in row["question"] else "two-sided"
        if test == "t":
            expected = stats.ttest_rel(first, second, alternative=alternative)
        else:
            expected = stats.wilcoxon((first - second).round(12), alternative=alternative)
        assert (row["statistic"], row["p_value"]) == pytest.approx(tuple(expected))
        assert (row["first_loss"], row["second_loss"]) == pytest.approx(
            (first.mean(), second.mean())
        )
        assert (row["better"] is not None) == (expected.pvalue <= row["alpha"])


def test_an_estimator_that_loses_leaves_and_the_rest_share_alpha(table):
    tests, shares = table.select(test="t").tests.rows(), set()
    for k in 3, 4, 5, 6:
        rows = [row for row in tests if row["reviewers"] == k]
        for model in "Mh", "Mt":
            [duel] = [row for row in rows if row["question"] == f"estimators of {model}"]
            kept = [duel["better"]] if duel["better"] else [duel["first"], duel["second"]]
            ordered = [row for row in rows if row["question"] == f"M0 < {model} < Mth"]
            assert {(row["first"], row["second"]) for row in ordered} == {
                pair for name in kept for pair in [("m0-mle", name), (name, "mth-chao")]
            }
            [alpha] = {row["alpha"] for row in ordered}
            shares.add((len(ordered), alpha))
    assert shares == {(2, 0.05), (4, 0.025)}  # The paper's figures.


def test_the_smallest_panel_is_the_first_within_the_tolerance(table):
    for tolerance in 0.2, 0.05:
        for method, k in table.select(tolerance=tolerance, test="t").smallest_panel.items():
            rows = [r for r in table if r["method"] == method]
            usable = [r["reviewers"] for r in rows if abs(r["median_relative_error"]) <= tolerance]
            assert k == min(usable, default=None)


def test_a_model_that_allows_for_hard_defects_is_recommended(table):
    selection = table.select()
    assert selection.recommended[5].startswith(("mh-", "mth-"))
    assert f"With 5 reviewers, use {selection.recommended[5]}." in selection.recommendation
    assert "beats m0-mle" in str(selection)


def test_too_few_documents_are_not_tested(history):
    selection = rc.evaluate(list(history.values())[:2], reviewers=4).select()
    assert "too few documents to test" in selection.recommendation
    assert set(selection.tests["better"]) == {None}
    assert np.isnan(selection.tests["p_value"]).all()


def test_no_method_is_recommended_when_all_are_biased():
    selection = contest(off_by("low", *[-0.3] * 6), off_by("high", *[0.25] * 6)).select()
    assert (selection.recommended, selection.smallest_panel["low"]) == ({2: None}, None)
    assert "the least biased is high, at +25.0%" in selection.recommendation
    assert "no method gives an estimate" in str(rc.evaluate(np.eye(100, 3), "mt-mle", 2).select())


def test_costs_change_the_choice():
    table = contest(off_by("low", *[-0.1] * 6), off_by("high", *[0.15] * 6))
    assert table.select().recommended == {2: "low"}
    assert table.select(under=3).recommended == {2: "high"}
    assert "high beats low" in table.select(under=3).recommendation
    assert table.costs()["rank"] == [1, 2]
    assert table.costs(under=3)["rank"] == [2, 1]
    assert table.costs(over=2, under=3)["rank"] == [1, 1]


def test_of_methods_that_no_test_separates_the_one_that_fails_less_is_chosen():
    fragile = off_by("fragile", 0.1, 0.0, 0.1, 0.0, 0.1, math.nan)
    steady = off_by("steady", 0.05, 0.1, 0.05, 0.1, 0.05, 0.1)
    selection = contest(fragile, steady).select()
    assert (selection.tests["documents"], selection.tests["better"]) == ([5], [None])
    assert selection.recommended == {2: "steady"}


def test_wilcoxons_test_steps_in_when_an_outlier_blunts_the_t_test():
    gains = np.array([0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 3])
    assert stats.ttest_1samp(gains, 0).pvalue > 0.1
    assert paired_test(gains, "auto", 0.1, False) == ("wilcoxon", 0, 2 / 2**8)
    assert paired_test(gains, "auto", 0.1, True).test == "t"
    assert paired_test(np.linspace(-1, 1, 8), "auto", 0.1, False).test == "t"
    against = np.append(np.arange(1.0, 13), -500)
    assert (leans_positive(against, "wilcoxon"), leans_positive(against, "t")) == (True, False)


@pytest.mark.parametrize("test", ["t", "wilcoxon"])
def test_methods_that_differ_by_rounding_do_not_differ(test):
    assert paired_test(np.full(8, 1e-16), test, 0.1, False).p_value == 1
    assert paired_test(np.full(8, -0.1), test, 0.1, True).p_value == 1
    assert paired_test(np.full(8, 0.1), test, 0.1, True).p_value < 0.01


@pytest.mark.parametrize("method", ["mt-mle", "mh-chao"])
def test_calibration_is_cross_validated_and_obeys_equations_8_and_9(history, method):
    report = rc.evaluate(history, method, 2).calibrate()
    totals = {name: estimated_totals(matrix, method, 2) for name, matrix in history.items()}
    totals = {name: values[np.isfinite(values)] for name, values in totals.items()}
    before = {name: totals[name] / len(matrix) - 1 for name, matrix in history.items()}
    after, factors = {}, []
    for row in report.by_document:
        name = row["document"]
        k = 1 / (1 + np.median(np.concatenate([e for n, e in before.items() if n != name])))
        after[name] = k * totals[name] / len(history[name]) - 1
        factors.append(k)
        assert row["factor"] == pytest.approx(k)
        assert row["calibrated_variance"] == pytest.approx(after[name].var())
        for level in "p05", "median", "p75":
            expected = k * row[f"{level}_relative_error"] + (k - 1)
            assert row[f"calibrated_{level}_relative_error"] == pytest.approx(expected)
        assert row["observed_variance_growth"] == pytest.approx(k**2)
        assert row["predicted_variance_growth"] == pytest.approx(k**2)
    old, new = (np.concatenate(list(errors.values())) for errors in (before, after))
    expected = {
        "factor": 1 / (1 + np.median(old)),
        "calibrated_median_relative_error": np.median(new),
        "calibrated_iqr_relative_error": stats.iqr(new),
        "calibrated_share_within": np.mean(abs(new) <= 0.2 + 1e-9),
        "predicted_variance_growth": np.mean(np.square(factors)),
        "observed_variance_growth": new.var() / old.var(),
        "calibrated_mean_variance": np.mean([e.var() for e in after.values()]),
        "calibrated_documents_within": sum(abs(np.median(e)) <= 0.2 for e in after.values()),
        "documents": 8,
    }
    [row] = report
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_one_document_gives_a_factor_but_no_cross_validation():
    report = contest(off_by("low", -0.2), documents=1).calibrate()
    assert report["factor"] == pytest.approx([1.25])
    assert np.isnan(report["calibrated_median_relative_error"]).all()
    assert "needs estimates from two documents" in repr(report)


def test_costs_equal_a_plain_mean(history):
    history = {name: matrix[:12] for name, matrix in history.items()}  # So that some fail.
    report = rc.evaluate(history, "mh-chao", 2).costs(over=2, under=5, failure=7)
    each = []
    for matrix in history.values():
        errors = estimated_totals(matrix, "mh-chao", 2) / len(matrix) - 1
        each.append([7 if not math.isfinite(e) else 2 * e if e > 0 else -5 * e for e in errors])
    assert 7 in np.concatenate(each)
    assert report["cost"] == pytest.approx([np.mean(each)])
    assert report.by_document["cost"] == pytest.approx(np.mean(each, axis=1))


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        ("select", {"test": "wilcox"}, "did you mean 'wilcoxon'"),
        ("select", {"alpha": 5}, "alpha is 5"),
        ("select", {"tolerance": -1}, "tolerance is -1"),
        ("costs", {"over": 0, "under": 0}, "both 0"),
        ("costs", {"failure": math.inf}, "failure is inf"),
        ("calibrate", {"tolerance": math.nan}, "tolerance is nan"),
    ],
)
def test_bad_options_are_named(table, analysis, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(table, analysis)(**options)


def test_selection_needs_whole_reviews(history):
    with pytest.raises(ValueError, match="whole reviews"):
        rc.evaluate(history, "mt-mle", 3, defects=10).select()


def test_a_pooled_bias_that_most_documents_contradict_is_pointed_out():
    table = contest(
        off_by("lucky", -0.5, -0.5, 0, 0, 0.5, 0.5), off_by("low", 0, 0, 0, -0.5, -0.5, -0.5)
    )
    selection = table.select()
    assert selection.recommended == {2: "lucky"}
    assert "within 20% on 2 of 6 documents" in selection.recommendation
    assert "The documents disagree, and low is within 20% on 3" in selection.recommendation


def test_the_page_of_the_papers_conclusions_is_current(reference_data, tmp_path):
    root = Path(__file__).parent.parent
    script = [sys.executable, root / "tools/briand_page.py", reference_data / "inspections"]
    subprocess.run([*script, "--output", tmp_path / "page.md"], check=True)
    assert (tmp_path / "page.md").read_text() == (root / "docs/evidence/briand.md").read_text()
