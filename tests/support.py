"""What several test modules share."""

import numpy as np
import pytest
from hypothesis import strategies as st

import recapture as rc
from recapture import _core
from recapture._model.declarations import ESTIMATORS

both_paths = pytest.mark.parametrize("path", [rc, rc.reference], ids=["compiled", "reference"])

CLASSICAL = [name for name in rc.METHODS if name != "bayes"]
FIELDS = "found", "remaining", "standard_error", "lower", "upper"


def classical_methods(**options):
    """Every classical estimator with every choice of its options."""
    return [
        rc.Method(name, bound=bound, order=order, variant=variant, **options)
        for name in CLASSICAL
        for bound in ESTIMATORS[name].bounds
        for order in ESTIMATORS[name].orders or [None]
        for variant in ESTIMATORS[name].variants or [None]
    ]


def on_every_instruction_set(function):
    results = []
    try:
        for name in _core.instruction_sets():
            _core.force_instruction_set(name)
            results.append(function())
    finally:
        _core.force_instruction_set(None)
    return results


def assert_same_estimate(ours, theirs, tolerance=1e-8):
    np.testing.assert_array_equal(ours.status, theirs.status, err_msg=ours.method.name)
    for field in FIELDS:
        np.testing.assert_allclose(
            getattr(ours, field),
            getattr(theirs, field),
            rtol=tolerance,
            atol=tolerance,
            err_msg=f"{field} by {ours.method.name}",
        )


def assert_paths_agree(data, method):
    """To 1e-8 with the reference, and to the bit between instruction sets."""
    first, *others = on_every_instruction_set(lambda: rc.estimate(data, method))
    assert_same_estimate(first, rc.reference.estimate(data, method))
    for other in others:
        assert_same_estimate(other, first, tolerance=0)
    return first


def assert_same_rows(ours, theirs):
    assert len(ours) == len(theirs)
    for row, expected in zip(ours.rows(), theirs.rows(), strict=True):
        for name, value in expected.items():
            if isinstance(value, float):
                assert row[name] == pytest.approx(value, rel=1e-8, abs=1e-8, nan_ok=True), name
            else:
                assert row[name] == value


def from_histories(histories):
    """{"101": 2} is two defects that the first and third reviewers found."""
    rows = np.array([[int(mark) for mark in history] for history in histories])
    return rows.repeat(list(histories.values()), axis=0)


probabilities = st.sampled_from([0, 1, 1e-9, 0.5]) | st.floats(0.01, 0.99)


@st.composite
def matrices(draw, reviewers=(1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 17)):
    t = draw(st.sampled_from(reviewers))
    defects = draw(st.sampled_from([63, 64, 65, 128, 129, 300]) | st.integers(0, 30))
    skill = np.resize(draw(st.lists(probabilities, min_size=1, max_size=9)), t)
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    ease = rng.random((defects, 1)) ** draw(st.sampled_from([0, 0, 1, 4]))
    return rng.random((defects, t)) < skill * ease
