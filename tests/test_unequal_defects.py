"""Trials under a difficulty are mostly settled in single precision, yet must be exact."""

import hashlib

import numpy as np
import pytest

import recapture as rc
from recapture import _core

P = [0.173, 0.412, 0.291, 0.358, 0.227]
EXTREME = [0, 1, 1e-30, 1 - 1e-12, 1e-15, 0.5]
UNTIDY = {"random_count": True, "dependence": 0.2, "undetectable": 0.1, "false_alarms": 1.5}
SCENARIOS = {
    "logit": rc.Scenario.mth(131, P, rc.LogitNormal(1)),
    "wide logit": rc.Scenario.mth(37, EXTREME, rc.LogitNormal(50)),
    "untidy logit": rc.Scenario((20, 70), (P, P[::-1]), difficulty=rc.LogitNormal(3), **UNTIDY),
    "beta": rc.Scenario.mh(131, 7, rc.Beta(0.1, 0.3)),
    "tiny beta": rc.Scenario.mth(9, EXTREME, rc.Beta(1e-300, 1e-300)),
    "untidy beta": rc.Scenario.mth(70, P, rc.Beta(9e11, 2e11), **UNTIDY),
    "matrix": rc.Scenario.from_matrix(np.arange(77 * 4).reshape(77, 4) / 307),
}


def digest(scenario):
    batch, few = (rc.simulate(scenario, count, rng=3) for count in (100_000, 40))
    arrays = batch.frequencies, batch.per_reviewer, few.matrices()
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


# From version 0.1.0, which made every trial in double precision.
RELEASED = {
    "logit": "c7e7cfc045d03197",
    "wide logit": "a77e9db7ab29243a",
    "untidy logit": "56acfb867694b142",
    "beta": "55a00146f7366699",
    "tiny beta": "099390884fa54dc1",
    "untidy beta": "c6c63fc598d85a68",
    "matrix": "adebc0be9d4f608e",
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_stream_is_the_released_one(instruction_set, name):
    assert digest(SCENARIOS[name]) == RELEASED[name]


def test_a_rough_normal_is_as_close_as_its_margin_assumes(instruction_set):
    rng = np.random.default_rng(1)
    words = rng.integers(2**64, size=300_000, dtype=np.uint64)
    # The high half gives the radius, which is least sure at its two ends.
    ends = words & np.uint64(2**32 - 1) | words >> np.uint64(46) << np.uint64(32)
    errors = np.concatenate([words, ends, ~ends]).view(np.float64)
    _core.special("rough_normal_error", errors)
    assert np.nanmax(abs(errors)) < 1e-5
    assert np.isnan(errors[: len(words)]).mean() < 1e-4
    assert 0.2 < np.isnan(errors[len(words) :]).mean() < 0.3


def test_a_rough_power_is_as_close_as_its_margin_assumes(instruction_set):
    points = np.r_[np.linspace(-120, 120, 99_999, dtype=np.float32), np.nan].astype(np.float64)
    values = points.copy()
    _core.special("rough_power", values)
    np.testing.assert_allclose(values, 2 ** np.clip(points, -100, 100), rtol=3e-6)
