"""`recapture estimate`: the report, the JSON, the gate and the exit codes."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import recapture as rc
from recapture import cli

INPUTS = Path(__file__).parent / "data" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
CLEAN = INPUTS / "clean.csv"
EXAMPLE = Path(__file__).parent.parent / "examples" / "review.csv"
THOROUGH = [[1, 1, 1, 1]] * 40 + [[1, 1, 1, 0], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 0, 1]] * 3
SPARSE = np.eye(4, dtype=int).tolist() * 10 + [[1, 1, 0, 0]]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code = cli.main(["estimate", *map(str, arguments)])
        return code, *capsys.readouterr()

    return run


def strict(text):
    return json.loads(text, parse_constant=lambda token: pytest.fail(f"{token} is not JSON"))


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def reviews(tmp_path, **matrices):
    rows = [[name, *row] for name, matrix in matrices.items() for row in matrix]
    return save(tmp_path / "reviews.csv", [["review", "R1", "R2", "R3", "R4"], *rows])


def command(*arguments, **options):
    line = [sys.executable, *arguments]
    return subprocess.run(line, stderr=subprocess.PIPE, check=False, **options)


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_files(run, name):
    expected = EXPECTED[name]
    code, out, err = run(INPUTS / name, "--json")
    if "refused_naming" in expected:
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert expected["refused_naming"] in err
    else:
        result = strict(out)
        assert (code, err, len(result["reviewers"])) == (0, "", expected["reviewers"])
        assert (result["found"], result["frequencies"]) == (
            expected["found"],
            expected["frequencies"],
        )
        assert (
            f"{expected['found']} defects, by {expected['reviewers']} reviewers"
            in run(INPUTS / name)[1]
        )


def test_real_inspections(run, reference_data):
    for path in (reference_data / "inspections").rglob("*.csv"):
        header, *rows = csv.reader(path.read_text().splitlines())
        result = strict(run(path, "--json")[1])
        assert result["reviewers"] == header[header.index("R1") :]
        assert result["found"] + len(result["known_unfound"]) == len(rows)
        assert result["estimates"][0]["upper"] is not None


def test_json_holds_what_the_library_computes(run):
    result = strict(
        run(EXAMPLE, "--json", "--by-group", "--confidence-level=0.9", "--effectiveness=0.8")[1]
    )
    review = rc.read(EXAMPLE)
    assert list(result) == [
        *("format", "format_version", "version", "name", "reviewers", "found", "frequencies"),
        *("per_reviewer", "unique_finds", "known_unfound", "prior", "estimates", "decision"),
        *("by_kind", "unsettled", "tipping", "next_step", "forecast", "diagnostics", "groups"),
        "input",
    ]
    assert (result["format"], result["format_version"]) == ("recapture-estimate", 1)
    methods = [entry["method"] for entry in result["estimates"]]
    assert methods[0] == "bayes"
    assert set(methods) == set(rc.METHODS) - {"lincoln-petersen", "chapman"}
    for entry in result["estimates"]:
        expected = rc.estimate(review, entry["method"], confidence_level=0.9)
        assert (entry["remaining"], entry["upper"]) == (expected.remaining, expected.upper)
    assert result["decision"]["probability"] == rc.decide(review, effectiveness=0.8).probability
    assert result["forecast"]["expected"] == rc.forecast(review).expected
    assert {entry["group"]: entry["upper"] for entry in result["groups"]} == {
        name: rc.estimate(part, confidence_level=0.9).upper
        for name, part in review.by_group().items()
    }


def test_a_method_that_fails_gives_null_and_its_reason(run):
    estimates = strict(run(INPUTS / "no-overlap.csv", "--json")[1])["estimates"]
    [mt] = [entry for entry in estimates if entry["method"] == "mt-mle"]
    assert (mt["remaining"], mt["upper"], mt["status"]) == (None, None, "no-overlap")


def test_the_report_leads_with_the_answer_and_says_what_was_read(run):
    out = " ".join(run(INPUTS / "title-and-totals.csv")[1].split())
    result = rc.estimate(rc.read(CLEAN))
    parts = [
        "Found 22 defects, by 4 reviewers",
        "Reviewer A (6), Reviewer B (7)",
        "Prior default",
        f"probably {result.remaining:.0f}, and at most {result.upper:.0f} with 95% confidence",
        f"Verdict {rc.decide(rc.read(CLEAN)).verdict.upper()}",
        "If you name the kind",
        "One more reviewer",
        "Layout wide",
        "Ignored columns Total Ignored rows 1, 26",
        "mt-mle",
    ]
    places = [out.index(part) for part in parts]
    assert places == sorted(places)


def test_known_defects_are_shown_and_count(run, tmp_path):
    assert "1 that no reviewer found: M1" in run(INPUTS / "defect-found-at-meeting.csv")[1]
    result = strict(run(reviews(tmp_path, only=THOROUGH + [[0, 0, 0, 0]] * 200), "--json")[1])
    assert result["estimates"][0]["lower"] >= 200
    assert result["decision"]["verdict"] == "reinspect"


def test_tallies_get_the_methods_that_they_can_feed(run, tmp_path):
    path = save(tmp_path / "tallies.csv", [["finders", "defects"], [1, 11], [2, 8], [3, 3]])
    result = strict(run(path, "--json")[1])
    methods = {entry["method"] for entry in result["estimates"]}
    assert (result["reviewers"], result["per_reviewer"]) == (["R1", "R2", "R3"], None)
    assert {"bayes", "m0-mle"} <= methods
    assert not methods & {"mt-mle", "mt-chao"}
    assert "22 defects, by 3 reviewers" in run(path)[1]


def test_the_gate(run, tmp_path):
    path = reviews(tmp_path, good=THOROUGH, poor=SPARSE, tiny=[[1, 1, 0, 0], [0, 0, 1, 0]])
    codes = [run(path, "--gate", "--review", name)[0] for name in ("good", "poor", "tiny")]
    assert codes == [0, 1, 3]
    assert (run(path, "--gate")[0], run(path)[0]) == (1, 0)
    assert (
        run(path, "--gate", "--review=poor", "--reinspection-cost=1e6", "--escape-cost=1")[0] == 0
    )


def test_each_review_in_a_file_is_reported(run, tmp_path):
    path = reviews(tmp_path, good=THOROUGH, poor=SPARSE)
    result = strict(run(path, "--json")[1])
    assert [(each["name"], each["found"]) for each in result["reviews"]] == [
        ("good", 52),
        ("poor", 41),
    ]
    assert run(path)[1].count("Verdict") == 2
    assert "add --review" in run(path, "--plot", tmp_path / "out.png")[2]


@pytest.mark.parametrize("terminal", [False, True])
def test_names_stay_text(run, tmp_path, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "xterm")
    names = ["[bold]A[/bold]", "\x1b[2J\x9b0m", ":smile: $x$", "=1+1", "[/]\u202e"]
    rows = [["review", "defect", "type", *names]]
    rows += [[names[1], name, name, *np.roll([1, 1, 0, 0, 0], i)] for i, name in enumerate(names)]
    path = save(tmp_path / "names.csv", [*rows, [names[1], "\x1b]0;x\x07", "[red]", 0, 0, 0, 0, 0]])
    code, out, _ = run(path, "--by-group")
    out, styles = re.subn(r"\x1b\[[\d;]*m", "", out)
    assert (code, styles > 0) == (0, terminal)
    assert all(character.isprintable() or character == "\n" for character in out)
    for shown in "[bold]A[/bold] (2)", r"\x1b[2J\x9b0m (2)", ":smile: $x$ (2)", "=1+1 (2)", "[red]":
        assert shown in out
    assert strict(run(path, "--json")[1])["reviewers"] == names
    assert "\x1b" not in run(tmp_path / "\x1b[2J.csv")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        ([INPUTS], "Is a directory" if os.name == "posix" else "Permission denied"),
        ([], "required: FILE"),
        ([CLEAN, "--colour"], "unrecognized arguments"),
        ([CLEAN, "--effectiveness", "70"], "effectiveness is 70"),
        ([CLEAN, "--confidence-level", "nan"], "confidence_level is nan"),
        ([CLEAN, "--escape-cost", "5"], "reinspection_cost"),
        ([CLEAN, "--by-group"], "name their column with --group"),
        ([CLEAN, "--reviewers", "Reviewer A,R9"], "--reviewers names 'R9'"),
        ([CLEAN, "--plot", "out.bmp"], "end it in .png"),
        ([CLEAN, "--plot-kind", "overlap"], "add --plot"),
        (
            [CLEAN, "--plot-kind", "overlap", "--plot", "missing/out.png"],
            "missing/out.png: No such",
        ),
        ([INPUTS / "bad-not-available.csv"], "set --na to 'missed'"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO((INPUTS / "second-sheet.xlsx").read_bytes()))
    )
    assert strict(run("-", "--json")[1])["found"] == 22
    monkeypatch.setattr(sys, "stdin", None)
    assert run("-") == (2, "", "recapture: standard input is closed; give a file\n")


def test_the_report_never_promises_that_nothing_remains(run, tmp_path):
    marks = np.random.default_rng(1).random((500, 30)) < 0.9
    path = save(tmp_path / "easy.csv", [[f"R{j}" for j in range(30)], *marks.astype(int)])
    result = strict(run(path, "--json")[1])
    assert result["decision"]["reason"].endswith("though some may remain.")
    assert result["estimates"][0]["upper"] > 0


def test_plot(run, tmp_path):
    code, out, _ = run(CLEAN, "--json", "--plot", tmp_path / "out.png")
    assert (code, strict(out)["found"]) == (0, 22)
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_version_and_help(capsys):
    assert cli.main(["--version"]) == 0
    assert capsys.readouterr().out == f"recapture {rc.__version__}\n"
    assert cli.main(["estimate", "--help"]) == 0
    assert "--defect-column" in capsys.readouterr().out


def test_an_interrupt_is_quiet(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("recapture.cli.estimate.read_file", interrupt)
    assert run(CLEAN) == (130, "", "")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_quiet(flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = command("-m", "recapture", "estimate", CLEAN, *flags, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_that_shows_only_ascii(tmp_path):
    path = save(tmp_path / "names.csv", [["defect", "Zoë", "東"], ["D1", 1, 1]])
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = command("-m", "recapture", "estimate", path, stdout=subprocess.PIPE, env=environment)
    assert done.returncode == 0
    assert rb"Zo\xeb" in done.stdout


def test_the_command_loads_nothing_slow():
    done = command("-X", "importtime", "-m", "recapture", "estimate", CLEAN, stdout=subprocess.PIPE)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "matplotlib", "narwhals", "pandas", "python_calamine"}
