"""The method "bayes" on simulated reviews by 5 reviewers, beside its NumPy reference and MCMC."""

import timeit

import numpy as np
import pytest

import bayes_oracle
import recapture as rc

CHANCES = np.linspace(0.2, 0.4, 5)


def fastest(call, repeat):
    return min(timeit.repeat(call, number=1, repeat=repeat))


@pytest.mark.parametrize("defects", [20, 100, 10**6])
def test_one_review_beside_the_reference(benchmark, defects):
    counts = rc.simulate(rc.Scenario(defects, CHANCES), 1, rng=1)[0]
    ours = benchmark(rc.estimate, counts)
    theirs = rc.reference.estimate(counts)
    for field in "remaining", "standard_error", "lower", "upper":
        assert getattr(ours, field) == pytest.approx(getattr(theirs, field), rel=1e-8)
    ratio = fastest(lambda: rc.reference.estimate(counts), 3) / fastest(
        lambda: rc.estimate(counts), 100
    )
    benchmark.extra_info["speed_over_reference"] = ratio
    assert ratio >= 30


def test_one_review_beside_mcmc(benchmark):
    counts, rng = rc.simulate(rc.Scenario(100, CHANCES), 1, rng=1)[0], np.random.default_rng(1)
    benchmark(rc.estimate, counts)
    began = timeit.default_timer()
    assert bayes_oracle.gaps(counts, rng).max() <= 1
    ratio = (timeit.default_timer() - began) / fastest(lambda: rc.estimate(counts), 100)
    benchmark.extra_info["speed_over_mcmc"] = ratio
    assert ratio >= 1000


def test_a_batch_of_small_reviews_beside_a_loop(benchmark):
    batch = rc.simulate(rc.Scenario(8, CHANCES), 20_000, rng=1)
    reviews = [batch[i] for i in range(len(batch))]

    def loop():
        return [rc.estimate(review).upper for review in reviews]

    np.testing.assert_array_equal(benchmark.pedantic(rc.estimate, (batch,), rounds=3).upper, loop())
    ratio = fastest(loop, 2) / fastest(lambda: rc.estimate(batch), 3)
    benchmark.extra_info["speed_over_loop"] = ratio
    assert ratio >= 2
