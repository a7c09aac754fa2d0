"""A sweep's figures against NumPy's on the same replicates."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

import recapture as rc
from recapture import _core
from recapture.reference import summary as plain
from support import both_paths

RESOLUTION = 2**-10
SCENARIOS = [
    rc.Scenario((75, 25), ([0.4] * 5, [0.9] * 5)),
    rc.Scenario(25, [0.1] * 4),
    rc.Scenario(30, [0.2, 0.5, 0.3], random_count=True, false_alarms=0.5),
    rc.Scenario(10**8, [0.2, 0.5, 0.3]),
]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.label)
@pytest.mark.parametrize("method", ["mt-mle", "mh-jackknife", rc.Method("mth-chao", grouped=True)])
@pytest.mark.parametrize("replicates", [1001, 60_001])
def test_figures(scenario, method, replicates):
    [row] = rc.sweep(scenario, method, replicates, rng=1).rows()
    batch = rc.simulate(scenario, replicates, rng=1)
    result = rc.estimate(batch, method)
    defined, finite = ~np.isnan(result.remaining), np.isfinite(result.remaining)
    assert row["failure_rate"] == np.mean(~finite)
    assert row["failure_no_overlap"] == np.mean(result.status == "no-overlap")
    assert row["coverage"] == np.mean((batch.missed <= result.upper)[defined])
    met = 10 * (batch.total - batch.missed) >= 7 * batch.total
    assert row["always_pass_accuracy"] == met.mean()
    assert row["decision_accuracy"] == np.mean((result.found / result.total >= 0.7 - 1e-12) == met)

    error = result.remaining - batch.missed
    relative = (result.total - batch.total) / batch.total
    width = result.upper[finite] - result.remaining[finite]
    for column, values, level in [
        ("median_error", error[defined], 0.5),
        ("p05_error", error[defined], 0.05),
        ("p95_error", error[defined], 0.95),
        ("median_relative_error", relative[defined], 0.5),
        ("median_bound_width", width, 0.5),
    ]:
        low, high = (np.quantile(values, level, method=side).item() for side in ("lower", "higher"))
        assert row[column] == low or low - RESOLUTION * abs(low) <= row[
            column
        ] <= high + RESOLUTION * abs(high), column
    rmse = np.sqrt(np.mean(error[finite] ** 2))
    assert row["bias"] == pytest.approx(error[finite].mean(), abs=1e-9 * rmse)
    assert row["bias_se"] == pytest.approx(
        error[finite].std(ddof=1) / finite.sum() ** 0.5, abs=RESOLUTION * rmse / finite.sum() ** 0.5
    )
    assert row["rmse"] == pytest.approx(rmse, rel=1e-6)
    assert row["relative_bias"] == pytest.approx(relative[finite].mean(), rel=1e-6, abs=1e-11)
    low, high = (np.quantile(error[defined], level, method="nearest") for level in (0.25, 0.75))
    if math.isfinite(high) and defined.all():
        assert row["iqr_error"] == pytest.approx(
            high - low, abs=RESOLUTION * (abs(low) + abs(high))
        )
        beyond = np.maximum(low - error, error - high) - 3 * (high - low)
        blur = 4 * RESOLUTION * (abs(low) + abs(high))
        assert np.mean(beyond > blur) <= row["extreme_outlier_rate"] <= np.mean(beyond > -blur)


def test_monte_carlo_errors_match_the_spread_between_seeds():
    rows = [
        rc.sweep(rc.Scenario(60, [0.2] * 4), "mt-mle", 3000, rng=s).rows()[0] for s in range(200)
    ]
    for name in "median_error", "p95_error", "iqr_error", "bias", "coverage", "decision_accuracy":
        spread = np.std([row[name] for row in rows], ddof=1)
        assert np.mean([row[f"{name}_se"] for row in rows]) == pytest.approx(spread, rel=0.2), name


@both_paths
def test_mostly_empty_replicates(path):
    scenarios = [rc.Scenario(2, [0.01] * 3), rc.Scenario(0, [0.5] * 3)]
    sparse, empty = path.sweep(scenarios, "mt-mle", 500, rng=1).rows()
    assert sparse["failure_nothing_found"] == pytest.approx(0.99**6, abs=0.04)
    assert sparse["failure_rate"] == pytest.approx(
        sparse["failure_nothing_found"] + sparse["failure_no_overlap"]
    )
    assert (sparse["median_error"], sparse["coverage"]) == (math.inf, 1)
    assert empty["failure_rate"] == 1
    assert math.isnan(empty["median_error"])
    assert math.isnan(empty["coverage"])


BINS = st.dictionaries(
    st.integers(0, 9 * 2**18 - 1),
    st.tuples(st.integers(1, 5) | st.integers(1, 10**11), st.integers(0, 2**23 - 1)),
    max_size=12,
)


def rows_of(bins):
    rows = [(key, count, count * mean) for key, (count, mean) in sorted(bins.items())]
    return np.array(rows, np.int64).reshape(-1, 3)


@given(st.lists(BINS, min_size=1, max_size=4))
def test_packed_summaries_keep_every_bin_and_add_exactly(parts):
    tables = list(map(rows_of, parts))
    packed = list(map(_core.pack, tables))
    assert packed == list(map(plain.pack, tables))
    assert [plain.unpack(each) for each in packed] == [list(map(tuple, t.tolist())) for t in tables]
    assert _core.merge(packed) == plain.merge(packed)


@given(BINS.filter(len), st.data())
def test_a_summary_that_is_cut_short_is_refused(bins, data):
    packed = _core.pack(rows_of(bins))
    with pytest.raises(ValueError, match="damaged"):
        _core.merge([packed[: data.draw(st.integers(0, len(packed) - 1))]])
