"""No command replaces its input, or passes off a failure as a verdict."""

import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

import recapture as rc
from recapture import cli

EXAMPLE = Path(__file__).parent.parent / "examples" / "review.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "review.csv", "review.svg":
        shutil.copyfile(EXAMPLE, name)
    rc.Prior().save("team.json")
    Path("study.toml").write_text(
        'replicates = 9\nmethods = [{ estimator = "bayes", prior = "team.json" }]\n'
        "[[scenarios]]\ndefects = 9\nprobabilities = [0.5, 0.5]\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "estimate review.svg --plot ./review.svg",
        "estimate review.csv --prior team.json -o team.json",
        "estimate review.csv -o new.svg --plot new.svg",
        "evaluate review.csv --output review.csv",
        "learn review.csv --surfaced 1 -o review.csv",
        "sweep study.toml --checkpoint study.toml",
        "sweep study.toml --output team.json",
    ],
)
def test_no_output_replaces_an_input(command, capsys):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert cli.main(command.split()) == 2
    assert "which is also" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_no_output_replaces_the_file_behind_standard_input():
    with open("review.csv", "rb") as file:
        line = [sys.executable, "-m", "recapture", "estimate", "-", "-o", "review.csv"]
        assert subprocess.run(line, stdin=file, capture_output=True).returncode == 2
    assert rc.read("review.csv").found == 32


def test_an_unexpected_error_has_a_code_of_its_own(monkeypatch, capsys):
    monkeypatch.setattr("recapture.cli.estimate.report", lambda *_, **__: 1 / 0)
    assert cli.main(["estimate", "review.csv", "--gate"]) == 70
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_plots_need_no_latex_whatever_the_users_settings(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with matplotlib.rc_context({"text.usetex": True}):
        assert cli.main(["estimate", "review.csv", "--gate", "--plot", "out.png"]) == 3
    assert Path("out.png").exists()


def test_wildcards_work_without_a_shell(capsys):
    assert cli.main(["learn", "review.*", "--surfaced", "1"]) == 0
    assert "Learned from 2 reviews" in capsys.readouterr().out
