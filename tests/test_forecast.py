"""forecast, reviewers_needed and decide."""

import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from support import both_paths, matrices, on_every_instruction_set

HARES = rc.Counts([25, 22, 13, 5, 1, 2], per_reviewer=[16, 28, 20, 26, 23, 32])
THOROUGH, POOR = rc.Counts([2, 10, 30, 30, 8]), rc.Counts([60, 5, 0, 0, 0])
BATCH = rc.Counts([THOROUGH.frequencies, POOR.frequencies, [4, 2, 1, 0, 0], [0] * 5])


@settings(max_examples=8)
@given(matrices(reviewers=(2, 3, 5, 9)), st.sampled_from([1, 4, 1000]), st.booleans())
def test_the_paths_agree(matrix, extra, grouped):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) % 2)

    def answers(path=rc):
        more = path.forecast(review, extra, grouped=grouped)
        return [
            more.expected,
            more.lower,
            more.upper,
            path.decide(review, grouped=grouped).probability,
        ]

    first, *others = on_every_instruction_set(answers)
    np.testing.assert_allclose(first, answers(rc.reference), rtol=1e-8, atol=1e-8)
    np.testing.assert_equal(others, [first] * len(others))


@pytest.mark.parametrize("extra", [1, 5, 20])
@pytest.mark.parametrize("reviewers", [6, 30])
def test_the_forecast_is_right_for_equal_reviewers(reviewers, extra):
    chance = 1 / reviewers
    counts = rc.simulate(rc.Scenario(10**6, [chance] * reviewers), 1, rng=1)[0]
    expected = (10**6 - counts.found) * (1 - (1 - chance) ** extra)
    alike = dict.fromkeys(["reviewer_sd", "difficulty_sd", "difficulty_sd_spread"], 0.01)
    told = rc.forecast(counts, extra, prior=rc.Prior(detection_sd=3, **alike))
    # The far forecast rests on the whole remainder, of which no review makes the model sure.
    slack = 1 if extra < 20 else 2
    assert told.expected == pytest.approx(expected, rel=0.05 * slack)
    assert rc.forecast(counts, extra).expected == pytest.approx(expected, rel=0.15 * slack)


def test_more_reviewers_find_more_but_never_more_than_remain():
    forecasts = [rc.forecast(HARES, extra) for extra in (0, 1, 2, 10, 1000)]
    assert forecasts[0].upper == 0
    assert (np.diff([forecast.expected for forecast in forecasts]) > 0).all()
    assert forecasts[-1].upper < rc.estimate(HARES).upper
    sighted = {"prior": rc.Prior(blind_share=0)}
    ratio = rc.forecast(HARES, 1000, **sighted).upper / rc.estimate(HARES, **sighted).upper
    assert 0.8 < ratio <= 1


@given(matrices(reviewers=(2, 3, 8)), st.sampled_from([0.5, 0.95]))
def test_the_bounds_hold_the_forecast(matrix, level):
    forecast = rc.forecast(matrix, confidence_level=level)
    assert (0 <= forecast.lower <= forecast.expected <= forecast.upper) == matrix.any()


@pytest.mark.parametrize("share", [0.8, 0.85, 0.9])
def test_reviewers_needed_is_the_fewest_whose_expected_share_is_enough(share):
    prior, values = rc.Prior(blind_share=0), np.arange(5000)
    masses = rc.estimate(HARES, prior=prior).posterior.pmf(values)
    needed = rc.reviewers_needed(HARES, share, prior=prior)

    def expected_share(extra):
        caught = rc.forecast(HARES, extra, prior=prior).expected / (masses @ values)
        return masses @ ((HARES.found + caught * values) / (HARES.found + values))

    assert expected_share(needed - 1) < share < expected_share(needed) + 0.01


@both_paths
def test_reviewers_needed_in_a_batch(path):
    needed = path.reviewers_needed(BATCH[[0, 2, 3]], 0.8)
    np.testing.assert_array_equal(needed, [0, rc.reviewers_needed(BATCH[2], 0.8), math.nan])
    assert needed[1] > 0


def test_reviewers_needed_has_no_search_limit():
    assert 10**4 < rc.reviewers_needed(rc.Counts([10**6, 0, 0]), 0.5) < math.inf


def test_no_number_of_reviewers_reaches_into_the_blind_spot():
    assert rc.reviewers_needed(HARES, 0.9, prior="tool") == math.inf


@both_paths
def test_verdicts(path):
    decision = path.decide(BATCH)
    assert decision.verdict.tolist() == ["pass", "reinspect", "undecided", "undecided"]
    assert decision.status.tolist() == ["ok", "ok", "ok", "nothing-found"]
    assert decision.reason.tolist() == [rc.decide(BATCH[i]).reason for i in range(4)]


@pytest.mark.parametrize(
    ("found", "share", "allowed"), [(7, 0.7, 3), (6, 0.7, 2), (33, 0.55, 27), (9, 0.95, 0)]
)
def test_the_probability_counts_a_share_that_is_met_exactly(found, share, allowed):
    counts = rc.Counts([found - 3, 3])
    expected = rc.estimate(counts).posterior.cdf(allowed)
    assert rc.decide(counts, share).probability == pytest.approx(expected, rel=1e-12)


def test_the_confidence_level_sets_the_verdict():
    chance = rc.decide(HARES).probability
    assert rc.decide(HARES, confidence_level=chance).verdict == "pass"
    assert rc.decide(HARES, confidence_level=chance + 0.01).verdict == "undecided"


def test_it_never_says_that_nothing_remains():
    decision = rc.decide(rc.Counts([2, 10, 30, 30, 8]), 0.1)
    assert decision.reason.endswith("is over 99%, though some may remain.")


@pytest.mark.parametrize("extra", [None, 1])
def test_costs_decide_at_the_break_even_point(extra):
    saving = 8 * rc.forecast(HARES, extra or 6).expected
    cheap, dear = (
        rc.decide(HARES, reinspection_cost=factor * saving, escape_cost=8, extra_reviewers=extra)
        for factor in (0.99, 1.01)
    )
    assert (cheap.verdict, dear.verdict) == ("reinspect", "pass")
    assert cheap.expected_saving == saving
    assert cheap.probability == rc.decide(HARES).probability
    assert ", more than its cost" in cheap.reason
    assert ", no more than its cost" in dear.reason


@pytest.mark.parametrize("costs", [{}, {"reinspection_cost": 5, "escape_cost": 0}])
@pytest.mark.parametrize(
    ("matrix", "word"), [(np.zeros((3, 2)), "Nothing"), (np.ones((3, 1)), "One")]
)
def test_an_unusable_review_is_undecided(matrix, word, costs):
    decision = rc.decide(matrix, **costs)
    assert (decision.verdict, decision.reason.split()[0]) == ("undecided", word)
    assert np.isnan([decision.probability, rc.forecast(matrix).expected]).all()


@pytest.mark.parametrize("shape", [(0,), (1,), (5, 8)])
def test_batches_keep_their_shape(shape):
    batch = np.random.default_rng(1).random((*shape, 12, 3)) < 0.4
    forecast, decision = rc.forecast(batch, workers=2), rc.decide(batch, workers=2)
    assert forecast.upper.shape == forecast.status.shape == decision.reason.shape == shape
    for index in np.ndindex(shape):
        assert forecast.expected[index] == rc.forecast(batch[index]).expected
        assert decision.probability[index] == rc.decide(batch[index]).probability


@pytest.mark.parametrize("function", [rc.forecast, rc.decide])
@pytest.mark.parametrize("data", [HARES, BATCH[:3]])
def test_results_are_plain_data(function, data):
    result = function(data)
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == result.to_dict()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: rc.forecast(HARES, -1), ValueError, "extra_reviewers is -1"),
        (lambda: rc.forecast(HARES, 1.5), ValueError, "extra_reviewers is 1.5"),
        (lambda: rc.forecast([[0.8, 1]]), ValueError, r"data\[0, 0\] is 0.8"),
        (lambda: rc.forecast(HARES, grouped=True), ValueError, "no defect types"),
        (lambda: rc.reviewers_needed(HARES, 1), ValueError, "effectiveness is 1"),
        (lambda: rc.decide(HARES, 70), ValueError, "effectiveness is 70"),
        (lambda: rc.decide(HARES, "high"), TypeError, "effectiveness is 'high'"),
        (lambda: rc.decide(HARES, escape_cost=5), ValueError, "reinspection_cost is None"),
        (lambda: rc.decide(HARES, reinspection_cost=5), ValueError, "escape_cost is None"),
        (lambda: rc.decide(HARES, extra_reviewers=2), ValueError, "give both"),
        (lambda: rc.decide(HARES, reinspection_cost=-1, escape_cost=1), ValueError, "cost is -1"),
    ],
)
def test_invalid_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
