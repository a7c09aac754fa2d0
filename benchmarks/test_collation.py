"""Collation, on simulated findings."""

import subprocess
import sys
from time import perf_counter

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

import recapture as rc
from collating import same, save, simulated


def test_beside_tf_idf_with_average_linkage(race):
    """The few lines that one would write otherwise, which ask nothing and state no doubt."""
    findings = simulated(10_000)

    def plain():
        rows = TfidfVectorizer().fit_transform(finding["text"] for finding in findings)
        linkage = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=0.8
        )
        return linkage.fit_predict(1 - (rows @ rows.T).toarray())

    speed, ours, theirs = race(lambda: rc.collate(findings), plain, rounds=1, warm_up=False)
    assert len(ours.defects) == len(theirs)
    assert speed >= 0.3


def test_questions_add_little_to_a_large_run(race):
    findings = simulated(10_000)
    speed, asked, unasked = race(
        lambda: rc.collate(findings, same, max_questions=5000),
        lambda: rc.collate(findings),
        rounds=1,
        warm_up=False,
    )
    assert asked.unsettled < unasked.unsettled / 4
    assert speed >= 0.3


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")
@pytest.mark.parametrize("questions", [0, 5000])
def test_the_command_on_ten_thousand_long_findings(questions, benchmark, tmp_path):
    save(tmp_path / "raw.csv", simulated(10_000, words=200))
    (tmp_path / "judge.py").write_text("def same(a, b): return a['truth'] == b['truth']")
    program = (
        "import sys; from recapture import cli; assert cli.main(sys.argv[1:]) == 0\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    options = ["-o", "s.csv", "--ask", "judge:same", "--max-questions", str(questions)]
    command = [sys.executable, "-c", program, "collate", "raw.csv", *options]
    output = benchmark.pedantic(subprocess.check_output, [command], {"cwd": tmp_path}, rounds=1)
    benchmark.extra_info["megabytes"] = megabytes = int(output.split()[-1]) / 1000
    assert benchmark.stats["min"] < 30
    assert megabytes < 1000


def test_what_would_change_the_verdict_adds_little_to_a_report(benchmark):
    review = rc.read("examples/review.csv")

    def share():
        began = perf_counter()
        report = rc.report(review)
        made = perf_counter()
        assert report.tipping.single_finds == review.frequencies[0]
        tipped = perf_counter()
        repr(report)
        return (tipped - made) / (perf_counter() - began)

    benchmark(share)
    benchmark.extra_info["share_of_the_report"] = part = np.median([share() for _ in range(20)])
    assert part < 0.15
