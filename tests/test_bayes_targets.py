"""The quick targets of benchmarks/bayes_figures.py, and smaller runs of the slow ones."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import bayes_oracle as oracle
import fit_priors
import real_figures
import recapture as rc
import simulated_figures as simulated


def assert_met(targets):
    targets = list(targets)
    assert targets
    for name, value, low, high in targets:
        assert low <= value <= high, name


@pytest.mark.parametrize(
    "part",
    [
        real_figures.kinds,
        real_figures.methods,
        real_figures.forecast,
        partial(real_figures.learning, splits=3),
        partial(real_figures.pull_requests, splits=10),
    ],
)
def test_real_reviews(part, reference_data):
    assert_met(part(reference_data))


def test_the_named_priors_are_what_the_script_fits(reference_data):
    assert fit_priors.source_text(reference_data) == fit_priors.TARGET.read_text("utf-8")


@pytest.mark.parametrize(
    "part",
    [
        partial(simulated.study, 500),
        partial(simulated.textbook, 300),
        partial(simulated.groups, 200),
        partial(simulated.rounds, 100),
        partial(simulated.partial_reading, 60),
    ],
)
def test_simulated_reviews(part):
    assert_met(part())


@pytest.mark.parametrize(
    "prior",
    [
        rc.Prior(),
        rc.Prior.named("llm"),
        rc.Prior(detection=0.1, detection_sd=0.5, reviewer_sd=0.3, difficulty_sd=0.6, misfit=0.1),
    ],
    ids=lambda prior: prior.name,
)
def test_it_is_calibrated_under_its_prior(prior):
    ranks = oracle.ranks(40, 3, 500, np.random.default_rng(1), prior)
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    "counts",
    [
        rc.Counts([1, 0], [1, 0]),
        rc.Counts([30, 0, 0], [10, 10, 10]),
        rc.Counts([49, 41, 7], [86, 54, 12]),
        rc.Counts([30, 2, 0, 0, 0, 0], [28, 2, 1, 1, 1, 1]),
        rc.Counts([25, 22, 13, 5, 1, 2], [16, 28, 20, 26, 23, 32]),
    ],
    ids=repr,
)
def test_the_quantiles_are_those_of_mcmc(counts):
    assert oracle.gaps(counts, np.random.default_rng(1)).max() <= 1
