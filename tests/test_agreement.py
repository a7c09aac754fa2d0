"""The kernels against the reference, on every instruction set that this processor has."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import recapture as rc
from support import (
    assert_paths_agree,
    assert_same_rows,
    classical_methods,
    matrices,
    on_every_instruction_set,
    probabilities,
)

METHODS = classical_methods()
GROUPED = classical_methods(grouped=True)
levels = st.sampled_from([0.5, 0.8, 0.95, 0.999, 1 - 1e-9])


@settings(max_examples=150)
@given(matrices())
def test_every_method(matrix):
    for method in METHODS:
        assert_paths_agree(matrix, method)


@settings(max_examples=12)
@given(matrices(reviewers=(63, 64, 65, 255, 1000)))
def test_many_reviewers(matrix):
    for name in "m0-mle", "mt-mle", "mt-chao", "mth-chao", "dpm":
        assert_paths_agree(matrix, rc.Method(name))
    assert_paths_agree(matrix, rc.Method("mh-jackknife", order="interpolated"))


@settings(max_examples=60)
@given(matrices(), st.integers(1, 4))
def test_every_method_by_group(matrix, count):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) ** 2 % 7 % count)
    for method in GROUPED:
        assert_paths_agree(review, method)


@settings(max_examples=100)
@given(matrices(), st.sampled_from(["m0-mle", "mt-mle", "mh-chao"]), levels, st.booleans())
def test_confidence_levels(matrix, name, level, grouped):
    review = rc.Review(matrix, groups=np.arange(len(matrix)) % 2)
    assert_paths_agree(review, rc.Method(name, confidence_level=level, grouped=grouped))


@settings(max_examples=40)
@given(
    st.sampled_from([10**4, 10**6, 10**9]),
    st.lists(st.sampled_from([0, 1e-9, 1e-5, 1e-3, 0.3, 0.9999, 1]), min_size=2, max_size=5),
)
def test_large_reviews(defects, chances):
    batch = rc.simulate(rc.Scenario(defects, chances), 1, rng=1)
    counts = rc.Counts(batch.frequencies, batch.per_reviewer, alone=batch.alone)
    for method in METHODS:
        assert_paths_agree(counts, method)


@st.composite
def scenarios(draw, sizes=(0, 1, 7, 63, 64, 65, 130, 5000, 10**8)):
    t = draw(st.sampled_from([1, 2, 3, 5, 8]))
    defects = draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=3))
    chances = [draw(st.lists(probabilities, min_size=t, max_size=t)) for _ in defects]
    extras = {
        "undetectable": draw(st.sampled_from([0, 0, 0.2, 1])),
        "false_alarms": draw(st.sampled_from([0, 0, 0.5, 40])),
        "random_count": draw(st.booleans()),
    }
    if max(defects) < 1000:
        extras["dependence"] = draw(st.sampled_from([0, 0, 0.3, 1]))
        extras["difficulty"] = draw(st.sampled_from([None, rc.Beta(0.5, 2), rc.LogitNormal(1.5)]))
        if not extras["difficulty"] and not extras["random_count"] and draw(st.booleans()):
            chances[0] = np.random.default_rng(1).random((defects[0], t)) * chances[0]
    return rc.Scenario(defects, chances, **extras)


def tallies(batch):
    groups = batch.groups
    counts = batch.frequencies, batch.per_reviewer, batch.alone, groups.frequencies, groups.alone
    return [*counts, batch.missed, batch.total], [batch.overlap, groups.overlap]


@settings(max_examples=120)
@given(scenarios(), st.integers(0, 2**70), st.sampled_from([0, 31, 10**12 - 40]))
def test_a_seed_gives_the_same_counts(scenario, seed, start):
    expected, expected_overlaps = tallies(rc.reference.simulate(scenario, 2, rng=seed, start=start))
    first, *others = on_every_instruction_set(
        lambda: tallies(rc.simulate(scenario, 37, rng=seed, start=start))
    )
    np.testing.assert_equal([counts[:2] for counts in first[0]], expected)
    for overlap, reference in zip(first[1], expected_overlaps, strict=True):
        np.testing.assert_allclose(
            overlap[:2], reference, rtol=1e-10, atol=1e-10 * overlap[..., :-1].max()
        )
    np.testing.assert_equal(others, [first] * len(others))


def test_a_seed_gives_the_same_counts_for_1000_reviewers(instruction_set):
    scenario = rc.Scenario(65, np.resize([0.002, 1e-9, 0, 1, 0.3], 1000))
    ours, theirs = (path.simulate(scenario, 2, rng=5) for path in (rc, rc.reference))
    np.testing.assert_equal(ours.frequencies, theirs.frequencies)
    np.testing.assert_equal(ours.per_reviewer, theirs.per_reviewer)


@settings(max_examples=40)
@given(scenarios(sizes=(0, 1, 64, 70)))
def test_a_seed_gives_the_same_matrices(scenario):
    expected = rc.reference.simulate(scenario, 3, rng=2).matrices()
    for ours in on_every_instruction_set(lambda: rc.simulate(scenario, 3, rng=2).matrices()):
        np.testing.assert_array_equal(ours, expected)


@settings(max_examples=25)
@given(scenarios(sizes=(0, 3, 20, 65)))
def test_sweeps(scenario):
    methods = ["mt-mle", "mh-jackknife", "mh-chao", rc.Method("mth-chao", grouped=True)]
    first, *others = on_every_instruction_set(lambda: rc.sweep(scenario, methods, 45, rng=3))
    assert_same_rows(first, rc.reference.sweep(scenario, methods, 45, rng=3))
    assert all(other.rows() == first.rows() for other in others)


@pytest.mark.parametrize("name", rc.reference.__all__)
def test_the_signatures_are_the_same(name):
    assert inspect.signature(getattr(rc, name)) == inspect.signature(getattr(rc.reference, name))


def test_the_reference_never_calls_the_extension():
    program = """
import recapture as rc
import recapture._core
for name in dir(rc._core):
    if not name.startswith("_") and name != "on_heartbeat":
        setattr(rc._core, name, None)
scenario = rc.Scenario((20, 10), ([0.3] * 3, [0.6] * 3))
batch = rc.reference.simulate(scenario, 2, rng=1)
review = rc.Review(batch.matrices()[0], groups=[0] * 20 + [1] * 10)
for name in rc.METHODS:
    rc.reference.estimate(batch, name)
    rc.reference.estimate(review, name, grouped=True)
print(len(rc.reference.sweep(scenario, [*rc.METHODS, lambda counts: counts.found], 2)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == str(len(rc.METHODS) + 1), done.stderr
