"""Other libraries, where they do the same job. The R ones need Rscript with vegan and VGAM."""

import shutil
import subprocess

import numpy as np
import pytest

import recapture as rc

MATRICES = rc.simulate(rc.Scenario(100, [0.17, 0.41, 0.29, 0.36, 0.23]), 2000, rng=1).matrices()
# Each is our method, how closely the totals agree, and an R function from a matrix to a total.
R_PEERS = {
    "vegan": ("mh-chao2", 1e-12, "function(x) specpool(t(x))$chao"),
    # VGAM maximises the conditional likelihood, whose estimate is about one defect higher.
    "VGAM": (
        "mt-mle",
        0.02,
        """function(x) {
          found <- x[rowSums(x) > 0, ]
          vglm(found ~ 1, posbernoulli.t, trace = FALSE)@extra$N.hat
        }""",
    ),
}
R_PROGRAM = """
suppressMessages(library({package}))
cells <- array(scan(file("stdin"), quiet = TRUE), c(5, 100, {count}))
matrices <- lapply(1:{count}, function(i) t(cells[, , i]))
total <- {function}
seconds <- Inf
for (round in 1:3) seconds <- min(seconds, system.time(totals <- sapply(matrices, total))[[3]])
cat(format(c(seconds, totals), digits = 17))
"""


def one_by_one(matrices, method):
    return [rc.estimate(matrix, method).total for matrix in matrices]


@pytest.mark.parametrize("batched", [False, True], ids=["calls", "batch"])
def test_scikit_bio(race, batched):
    chao1 = pytest.importorskip("skbio.diversity.alpha").chao1
    speed, ours, theirs = race(
        lambda: (
            rc.estimate(MATRICES, "mh-chao").total if batched else one_by_one(MATRICES, "mh-chao")
        ),
        lambda: [chao1(finders, bias_corrected=False) for finders in MATRICES.sum(axis=2)],
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    assert speed >= (40 if batched else 4)


@pytest.mark.parametrize("batched", [False, True], ids=["calls", "batch"])
@pytest.mark.parametrize(("package", "count"), [("vegan", 2000), ("VGAM", 100)])
def test_r(benchmark, package, count, batched):
    """R times its own loop, so its start-up and input do not count."""
    probe = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip(f"needs Rscript with {package}")
    method, tolerance, function = R_PEERS[package]
    program = R_PROGRAM.format(package=package, count=count, function=function)
    cells = " ".join(map(str, MATRICES[:count].astype(int).flat))
    output = subprocess.check_output(["Rscript", "-e", program.strip()], input=cells, text=True)
    seconds, *theirs = map(float, output.split())
    ours = benchmark(
        lambda: rc.estimate(MATRICES, method).total if batched else one_by_one(MATRICES, method)
    )
    speed = benchmark.extra_info["speed_over_baseline"] = (
        seconds / count / (benchmark.stats["min"] / len(MATRICES))
    )
    np.testing.assert_allclose(ours[:count], theirs, rtol=tolerance)
    assert speed >= {"vegan": 150, "VGAM": 2000}[package] * (10 if batched else 1)
