"""Every panel of 10 out of 20 reviewers, on 100 simulated defects, beside vectorised NumPy."""

import timeit
import tracemalloc

import numpy as np
import pytest

import numpy_evaluation
import recapture as rc


@pytest.fixture(scope="module")
def matrix():
    rng = np.random.default_rng(1)
    return rng.random((100, 20)) < rng.beta(2, 3, (100, 1)) * np.linspace(0.3, 0.9, 20)


@pytest.mark.parametrize("version", ["direct", "tuned"])
def test_all_panels_of_ten_out_of_twenty(benchmark, matrix, version):
    def ours():
        return rc.evaluate(matrix, reviewers=10)

    def theirs():
        return numpy_evaluation.evaluate(matrix, 10, tuned=version == "tuned")

    table = benchmark.pedantic(ours, rounds=7, warmup_rounds=1)
    assert table["inspections"] == [184_756] * 6
    for row, expected in zip(table, theirs(), strict=True):
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-7)
    # Taking turns, so that a busy spell slows both.
    times = [
        [min(timeit.repeat(f, number=1, repeat=n)) for f, n in [(ours, 5), (theirs, 1)]]
        for _ in range(3)
    ]
    fast, slow = np.min(times, axis=0)
    benchmark.extra_info["speed_over_numpy"] = slow / fast
    assert slow / fast >= {"direct": 20, "tuned": 9}[version]


def test_memory_does_not_grow_with_the_inspections(benchmark, matrix):
    def peak(subsets):
        options = {"defects": 90, "subsets": subsets, "max_inspections": 10**9, "rng": 1}
        tracemalloc.start()
        try:
            table = rc.evaluate(matrix, reviewers=10, **options)
            assert table["inspections"] == [184_756 * subsets] * 6
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    one, ten, forty = peak(1), peak(10), benchmark.pedantic(peak, (40,))
    benchmark.extra_info["megabytes"] = [one / 1e6, ten / 1e6, forty / 1e6]
    assert forty < 1.2 * ten < 60e6
