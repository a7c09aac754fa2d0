"""Sweeps on a GPU, against one core of the same machine."""

import numpy as np
import pytest

import recapture as rc
from test_gpu import has_gpu

pytestmark = pytest.mark.skipif(not has_gpu(), reason="needs a GPU")

P = [0.173, 0.412, 0.291, 0.358, 0.227, 0.119, 0.463, 0.305]
HEADLINE = rc.Scenario(100, [0.3] * 5)
JOBS = {
    "headline": (HEADLINE, "mt-mle"),
    "jackknife": (HEADLINE, "mh-jackknife"),
    "four methods": (HEADLINE, ["mt-mle", "mh-chao", "mth-chao", "dpm"]),
    "500 by 8": (rc.Scenario(500, P), "mt-mle"),
    "30 reviewers": (rc.Scenario(100, np.linspace(0.02, 0.1, 30)), "mt-mle"),
    "logit-normal": (rc.Scenario.mth(100, P[:5], rc.LogitNormal(1)), "mt-mle"),
    "beta": (rc.Scenario.mth(100, P[:5], rc.Beta(2, 2)), "mt-mle"),
    "untidy": (rc.Scenario(100, P[:5], random_count=True, false_alarms=1), "mt-mle"),
    "a million defects": (rc.Scenario(10**6, P[:5]), "mt-mle"),
    "grouped": (rc.Scenario((60, 40), (P[:5], [0.45] * 5)), rc.Method("mt-mle", grouped=True)),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_gpu_against_one_core(race, job):
    def sweep(replicates, device):
        return rc.sweep(*JOBS[job], replicates, rng=1, device=device)

    count = 10**7 if job == "headline" else 10**6
    speed, _, table = race(
        lambda: sweep(300 * count, "cuda"), lambda: sweep(count, "cpu"), work=300, rounds=2
    )
    assert sweep(count, "cuda").to_json() == table.to_json()
    assert speed >= (100 if job == "headline" else 30)
