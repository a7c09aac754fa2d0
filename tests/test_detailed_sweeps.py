"""The further scores of a sweep, against the same figures from whole arrays."""

import math

import numpy as np
import pytest

import recapture as rc
from recapture.cli import main
from support import assert_same_rows, on_every_instruction_set

SCENARIO = rc.Scenario.mh(18, 3, rc.LogitNormal(1.5), 0.45, random_count=True, false_alarms=0.2)
METHODS = ["mt-mle", "mh-chao", "mh-jackknife", "bayes"]
COUNT = 3000


@pytest.fixture(scope="module")
def table():
    return rc.sweep(SCENARIO, METHODS, COUNT, rng=1, baseline="mt-mle", prior="inspection")


def scores(batch, method):
    e = rc.estimate(batch, method, **{"prior": "inspection"} if method == "bayes" else {})
    finite, defined = np.isfinite(e.remaining), ~np.isnan(e.remaining)
    below, above = e.lower <= batch.missed, batch.missed <= e.upper
    error = np.where(finite, e.remaining - batch.missed, np.nan)
    passes = finite & (e.found >= 0.7 * e.total - 1e-9)
    return {
        "failure_rate": 1.0 - finite,
        "coverage": np.where(defined, above, np.nan),
        "lower_coverage": np.where(defined, below, np.nan),
        "interval_coverage": np.where(defined, below & above, np.nan),
        "decision_accuracy": 1.0 * (passes == met(batch)),
        "bias": error,
        "mae": abs(error),
        "mse": error**2,
        "interval_width": np.where(finite, e.upper - e.lower, np.nan),
    }


def met(batch):
    return 10 * (batch.total - batch.missed) >= 7 * batch.total


def assert_mean(row, column, values):
    values = values[~np.isnan(values)]
    assert row[column] == pytest.approx(values.mean(), abs=1e-7), column
    assert row[f"{column}_se"] == pytest.approx(values.std() / math.sqrt(len(values)), rel=2e-3), (
        column
    )


def test_every_figure_and_its_error(table):
    batch = rc.simulate(SCENARIO, COUNT, rng=1)
    base = scores(batch, "mt-mle")
    assert 0 < base["failure_rate"].mean() < 1
    for method, row in zip(METHODS, table, strict=True):
        own = scores(batch, method)
        for name in own:
            assert_mean(row, f"{name}_difference", own[name] - base[name])
        for name in "lower_coverage", "interval_coverage":
            assert_mean(row, name, own[name])
        assert_mean(row, "mean_interval_width", own["interval_width"])
        assert row["median_interval_width"] == pytest.approx(
            np.nanmedian(own["interval_width"]), rel=1e-3
        )


def test_the_verdicts_are_those_of_decide():
    scenario = rc.Scenario.mh(20, 5, rc.LogitNormal(0.5), 0.3, undetectable=0.1)
    batch = rc.simulate(scenario, COUNT, rng=1)
    verdicts = rc.decide(batch, prior="inspection").verdict
    *classical, row = rc.sweep(scenario, METHODS, COUNT, rng=1, detailed=True, prior="inspection")
    assert_mean(row, "undecided_rate", 1.0 * (verdicts == "undecided"))
    for name, right in ("pass", met(batch)), ("reinspect", ~met(batch)):
        for prefix, cases in ("", True), ("right_", right), ("wrong_", ~right):
            assert_mean(row, f"{prefix}{name}_rate", 1.0 * ((verdicts == name) & cases))
    assert 0 < row["wrong_pass_rate"] < row["pass_rate"]
    assert all(math.isnan(each["pass_rate"]) for each in classical)


def test_a_lower_bound_that_always_misses_shows():
    [row] = rc.sweep(rc.Scenario(1000, [0.3] * 5), "mh-jackknife", 2000, rng=1, detailed=True)
    assert row["coverage"] == 1
    assert row["lower_coverage"] == row["interval_coverage"] < 0.01


def test_the_usual_columns_stay_as_they_are(table):
    plain = rc.sweep(SCENARIO, METHODS, COUNT, rng=1, prior="inspection")
    assert table.columns[: len(plain.columns)] == plain.columns
    np.testing.assert_equal([table[c] for c in plain.columns], [plain[c] for c in plain.columns])


def test_the_paths_agree():
    def run(path):
        return path.sweep(SCENARIO, METHODS, 45, rng=1, baseline="mh-chao2")

    first, *others = on_every_instruction_set(lambda: run(rc))
    assert_same_rows(first, run(rc.reference))
    assert all(other == first for other in others)
    matrix = rc.simulate(rc.Scenario(25, [0.4] * 5), 1, rng=1).matrices()[0]
    ours, theirs = (path.evaluate(matrix, METHODS, 3, detailed=True) for path in (rc, rc.reference))
    assert_same_rows(ours, theirs)
    assert sum(
        ours[f"{name}_rate"][-1] for name in ("pass", "reinspect", "undecided")
    ) == pytest.approx(1)


def test_a_checkpoint_keeps_them_and_is_not_mixed_with_others(table, tmp_path):
    options = {"rng": 1, "prior": "inspection", "checkpoint": tmp_path / "run"}
    rc.sweep(SCENARIO, METHODS, 1000, baseline="mt-mle", **options)
    assert rc.sweep(SCENARIO, METHODS, COUNT, baseline="mt-mle", workers=2, **options) == table
    for other, key in ({}, "detailed"), ({"baseline": "mh-chao"}, "baseline"):
        with pytest.raises(ValueError, match=f"differs in its {key}"):
            rc.sweep(SCENARIO, METHODS, COUNT, **other, **options)


def test_study_files_and_the_command(tmp_path, capsys):
    (study := tmp_path / "study.toml").write_text(
        'replicates = 200\nseed = 1\nbaseline = "pair"\n'
        'methods = ["mt-mle", {estimator = "loglinear", interactions = [[0, 1]], name = "pair"}]\n'
        "[[scenarios]]\ndefects = 90\nprobabilities = [0.3, 0.3, 0.3]\n"
    )
    first, second = rc.Study.load(study).run()["mae_difference"]
    assert first < second == 0
    out = tmp_path / "out.json"
    assert main(["sweep", str(study), "--baseline", "mt-mle", "--output", str(out)]) == 0
    assert rc.Table.load(out)["mae_difference"] == pytest.approx([0, -first])
    assert "less that of mt-mle" in capsys.readouterr().out
    with pytest.raises(ValueError, match="baseline is not one of the methods"):
        rc.sweep(SCENARIO, METHODS, 9, baseline="mt-mel")
