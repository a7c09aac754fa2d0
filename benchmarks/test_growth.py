"""No cliffs: what ten times the input costs, for every method and bound, at every interface."""

import timeit
from itertools import pairwise

import numpy as np
import pytest

import recapture as rc
from support import classical_methods

METHODS = [
    method
    for grouped in (False, True)
    for method in [*classical_methods(grouped=grouped), rc.Method("bayes", grouped=grouped)]
    if method.order in (None, "selected", "interpolated") and method.variant in (None, 3)
]


def scenario(defects, reviewers, **extras):
    skills = np.linspace(0.5, 1.5, reviewers) * min(0.4, 2 / reviewers)
    return rc.Scenario([defects // 2] * 2, [skills, 1.3 * skills], **extras)


def review(defects, reviewers):
    matrix = rc.simulate(scenario(defects, reviewers, every_trial=True), 1, rng=1).matrices()[0]
    return rc.Review(matrix, groups=np.arange(defects) >= defects // 2)


def one_call(defects, reviewers):
    data = review(defects, reviewers)
    return lambda method: rc.estimate(data, method).found == data.found


def batch(defects, reviewers):
    data = rc.simulate(scenario(defects, reviewers), 32, rng=1)
    return lambda method: (rc.estimate(data, method).found == data.found).all()


def sweep(defects, reviewers):
    data = scenario(defects, reviewers)
    return lambda method: rc.sweep(data, method, 32, rng=1)["replicates"] == [32]


def evaluation(defects, reviewers):
    data, options = review(defects, reviewers), {"max_inspections": 32, "rng": 1}
    return lambda method: rc.evaluate([data], method, reviewers // 2, **options)["inspections"][0]


def worst_growth(benchmark, make, shapes, methods):
    def measure():
        times = []
        for shape in shapes:
            call = make(*shape)
            assert all(map(call, methods))
            times.append(
                [min(timeit.repeat(lambda m=m, c=call: c(m), number=1, repeat=3)) for m in methods]
            )
        return np.array([np.divide(large, small) for small, large in pairwise(times)])

    growth = benchmark.pedantic(measure, rounds=1)
    step, method = np.unravel_index(growth.argmax(), growth.shape)
    benchmark.extra_info["worst_growth"] = growth.max()
    benchmark.extra_info["at"] = f"{methods[method].name}, {shapes[step + 1]}"
    return growth.max()


@pytest.mark.parametrize("make", [one_call, batch, sweep, evaluation])
def test_ten_times_the_defects(benchmark, make):
    shapes = [(10**power, 6) for power in range(1, 7 if make is evaluation else 8)]
    growth = worst_growth(benchmark, make, shapes, METHODS)
    outgrows_the_cache = benchmark.extra_info["at"].endswith(str((10**7, 6)))
    assert growth <= (15 if outgrows_the_cache else 13)


@pytest.mark.parametrize("make", [one_call, batch, sweep, evaluation])
def test_ten_times_the_reviewers(benchmark, make):
    """Counting a defect's finders takes t log t. The default method's work grows faster still."""
    classical = [method for method in METHODS if not method.prior]
    assert worst_growth(benchmark, make, [(1000, t) for t in (10, 100, 1000)], classical) <= 15
