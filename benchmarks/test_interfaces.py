"""Single calls and batches of matrices, against NumPy's row and column sums of the same data."""

import subprocess
import sys

import numpy as np
import pytest

import recapture as rc

DTYPES = "bool", "int8", "int32", "int64", "float32", "float64"
# For one call and for a batch. NumPy's own sums are several times faster in Fortran order.
FLOORS = {"C": (2, 5), "F": (0.85, 0.65)}


def cells(shape, dtype, order):
    marks = np.random.default_rng(1).integers(0, 10, shape, np.uint8) < 3
    return np.array(marks, dtype, order=order)


def sums(matrix):
    return matrix.sum(axis=-1), matrix.sum(axis=-2)


def assert_same(result, rows, columns):
    frequencies = np.stack([(rows == k + 1).sum(axis=-1) for k in range(columns.shape[-1])], -1)
    np.testing.assert_equal(
        result.upper, rc.estimate(rc.Counts(frequencies, columns), "mt-mle").upper
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", DTYPES)
def test_one_call(race, dtype, order):
    matrix = cells((100, 5), dtype, order)

    def ours():
        for _ in range(2000):
            result = rc.estimate(matrix, "mt-mle")
        return result

    def theirs():
        for _ in range(2000):
            rows, columns = matrix.sum(axis=1), matrix.sum(axis=0)
        return rows, columns

    speed, result, tallies = race(ours, theirs, rounds=25)
    assert_same(result, *tallies)
    assert speed >= FLOORS[order][0]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_batch(race, dtype, order):
    batch = cells((10**5, 100, 5), dtype, order)
    speed, result, tallies = race(lambda: rc.estimate(batch, "mt-mle"), lambda: sums(batch))
    assert_same(result, *tallies)
    assert speed >= FLOORS[order][1]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["bool", "float64"])
@pytest.mark.parametrize("shape", [(10**7, 5), (10**4, 1000)], ids=["tall", "wide"])
def test_one_large_matrix(race, shape, dtype, order):
    matrix = cells(shape, dtype, order)
    speed, result, tallies = race(
        lambda: rc.estimate(matrix, "mt-mle"), lambda: sums(matrix), rounds=3
    )
    assert_same(result, *tallies)
    assert speed >= {"bool": 2, "float64": 0.65}[dtype]


IMPORT = """
import time, numpy
began = time.perf_counter()
import recapture
print(time.perf_counter() - began, recapture.estimate([[1, 1], [1, 0]], "chapman").found)
"""


def test_import(benchmark):
    outputs = []

    def run():
        outputs.append(subprocess.check_output([sys.executable, "-c", IMPORT]).split())

    benchmark.pedantic(run, rounds=10)
    benchmark.extra_info["milliseconds_after_numpy"] = added = 1000 * min(
        float(o[0]) for o in outputs
    )
    assert outputs[0][1] == b"2"
    assert added <= 30
