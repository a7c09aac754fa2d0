"""Reading files and starting the command, each as a ratio to the least that Python could do."""

import csv
import json
import subprocess
import sys
import timeit
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import recapture as rc

NAMES = [f"Reviewer {letter}" for letter in "ABCDE"]
EXAMPLE = Path(__file__).parent.parent / "examples" / "review.csv"


def write(path, layout, rows):
    """Write a simulated review of about that many rows, and return its matrix."""
    matrix = np.random.default_rng(1).random((rows // 2 if layout == "long" else rows, 5)) < 0.4
    defects = enumerate(matrix.tolist())
    with path.open("w", newline="") as file:
        writer = csv.writer(
            file, quoting=csv.QUOTE_ALL if layout == "quoted" else csv.QUOTE_MINIMAL
        )
        if layout == "long":
            writer.writerow(["defect", "reviewer"])
            writer.writerows((f"D{i}", NAMES[j]) for i, j in np.argwhere(matrix).tolist())
        elif layout == "lists":
            writer.writerow(["defect", "found by"])
            finders = ((i, [n for n, x in zip(NAMES, row, strict=True) if x]) for i, row in defects)
            writer.writerows((f"D{i}", "; ".join(names)) for i, names in finders)
        else:
            marks = ("", "x") if layout == "crosses" else "01"
            writer.writerow(["defect", *NAMES])
            writer.writerows([f"D{i}", *(marks[x] for x in row)] for i, row in defects)
    return matrix


def bare_pass(path):
    with path.open(newline="") as file:
        for _ in csv.reader(file):
            pass


def ratio(call, baseline, rounds=7):
    """Compare the best times, taking turns so that a busy spell slows both."""
    times = [
        [timeit.timeit(f, "gc.enable()", number=1) for f in (call, baseline)] for _ in range(rounds)
    ]
    ours, theirs = np.min(times, axis=0)
    return ours / theirs


def peak_memory(path):
    tracemalloc.start()
    try:
        rc.read(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", ["wide", "crosses", "quoted", "long", "lists"])
def test_a_million_rows(benchmark, tmp_path, layout):
    small, large = tmp_path / "small.csv", tmp_path / "large.csv"
    write(small, layout, 10**5)
    matrix = write(large, layout, 10**6)
    review = benchmark.pedantic(rc.read, (large,), rounds=3)
    assert review.frequencies.tolist() == rc.Review(matrix).frequencies.tolist()
    ratios = {
        "time_over_csv_reader": ratio(lambda: rc.read(large), lambda: bare_pass(large)),
        "time_over_a_tenth_of_the_rows": ratio(lambda: rc.read(large), lambda: rc.read(small), 3),
        "memory_over_a_tenth_of_the_rows": peak_memory(large) / peak_memory(small),
    }
    benchmark.extra_info.update(ratios)
    assert ratios["time_over_csv_reader"] <= 4
    assert ratios["time_over_a_tenth_of_the_rows"] <= 15
    assert ratios["memory_over_a_tenth_of_the_rows"] <= 12


def test_memory_of_a_large_file(benchmark, tmp_path):
    """Rows of 48 bytes, as in the largest file that is within both limits."""
    matrix = np.random.default_rng(1).random((10**6, 20)) < 0.4
    with (path := tmp_path / "large.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["defect", *(f"R{j}" for j in range(20))])
        writer.writerows([f"D{i}", *row] for i, row in enumerate(matrix.astype(int).tolist()))
    assert np.array_equal(benchmark.pedantic(rc.read, (path,)).matrix, matrix)
    size = benchmark.extra_info["memory_over_file_size"] = peak_memory(path) / path.stat().st_size
    assert size <= 4


def test_a_stray_cell_in_a_workbook(benchmark, tmp_path):
    plain, stray = tmp_path / "plain.xlsx", tmp_path / "stray.xlsx"
    sheet = openpyxl.Workbook().active
    for row in csv.reader(EXAMPLE.read_text().splitlines()):
        sheet.append(row)
    sheet.parent.save(plain)
    sheet["A1000000"] = "Left here by mistake"
    sheet.parent.save(stray)
    [reading] = benchmark(rc.read_all, stray)
    assert np.array_equal(reading.data.matrix, rc.read(plain).matrix)
    slower = ratio(lambda: rc.read_all(stray), lambda: rc.read_all(plain))
    benchmark.extra_info["time_over_the_plain_workbook"] = slower
    assert slower <= 3


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["report", "json"])
def test_start_up(benchmark, flags):
    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout

    command = "-m", "recapture", "estimate", str(EXAMPLE), *flags
    output = benchmark.pedantic(python, command, rounds=5, warmup_rounds=1)
    found = json.loads(output)["found"] if flags else int(output.split()[1])
    assert found == rc.read(EXAMPLE).found
    slower = ratio(lambda: python(*command), lambda: python("-c", "import numpy"), 10)
    benchmark.extra_info["time_over_import_numpy"] = slower
    assert slower <= 5
