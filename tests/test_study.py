"""Study files, and the command that runs them."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

import recapture as rc
import sweeping
from recapture.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"
HEAD = 'replicates = 200\nseed = 5\nmethods = ["mt-mle"]\n'
SCENARIO = "[[scenarios]]\ndefects = 20\nreviewers = 3\nprobability = 0.4\n"
PLAIN = HEAD + SCENARIO


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.toml").write_text(PLAIN)


def load(text):
    Path("study.toml").write_text(text, encoding="utf-8")
    return rc.Study.load("study.toml")


def with_methods(methods):
    return PLAIN.replace('"mt-mle"', methods)


def refusal(capsys, *options):
    assert main(["sweep", "study.toml", *options]) == 2
    printed, message = capsys.readouterr()
    assert (printed, message.count("\n")) == ("", 1)
    return message


def test_every_kind_of_scenario():
    study, unequal = rc.Study.load(EXAMPLES / "every-scenario.toml"), [0.6, 0.4, 0.3, 0.1]
    untidy = {"random_count": True, "dependence": 0.1, "undetectable": 0.05, "false_alarms": 0.5}
    assert [replace(scenario, name="") for scenario in study.scenarios] == [
        rc.Scenario.m0(50, 4, 0.35),
        rc.Scenario.mt(50, unequal),
        rc.Scenario.mh(50, 4, rc.Beta(2, 4)),
        rc.Scenario.mth(50, unequal, rc.LogitNormal(1)),
        rc.Scenario((30, 20), ([0.7, 0.7, 0.2, 0.2], [0.2, 0.2, 0.7, 0.7])),
        rc.Scenario.from_matrix(
            [[0.9, 0.8, 0.7], [0.6, 0.5, 0.4], [0.4, 0.5, 0.6], [0.1, 0.2, 0.3]]
        ),
        rc.Scenario.m0(50, 4, 0.35, **untidy),
    ]
    assert (study.replicates, study.seed, study.effectiveness) == (100_000, 1, 0.8)


def test_grids_become_columns():
    study = load(
        HEAD
        + """
        [[scenarios]]
        name = "Mh"
        defects = [10, 5]
        probability = [0.5, 1]
        difficulty.a = 2
        parameters = { team = "A" }
        grid = { reviewers = [2, 3], difficulty.b = [1, 4] }
        [[scenarios]]
        defects = 9
        grid = { probabilities = [[0.1, 0.2]], difficulty = [{ sd = 1 }, { a = 1, b = 2 }] }
        """
    )
    assert study.scenarios[2] == rc.Scenario(
        (10, 5),
        ([0.5] * 3, [1] * 3),
        difficulty=rc.Beta(2, 1),
        name="Mh (reviewers=3, difficulty.b=1)",
        parameters={"team": "A", "reviewers": 3, "difficulty.b": 1},
    )
    assert [s.difficulty for s in study.scenarios[4:]] == [rc.LogitNormal(1), rc.Beta(1, 2)]
    assert study.run()["difficulty.b"] == [1, 4, 1, 4, None, None]


def test_methods_take_options():
    methods = """{ estimator = "mh-jackknife", order = 2, grouped = true, name = "J2" },
        { estimator = "bayes", prior = { detection = 0.2 } }, "sweeping:singletons" """
    assert load(with_methods(methods)).methods == [
        rc.Method("mh-jackknife", order=2, grouped=True, name="J2"),
        rc.Method("bayes", prior=rc.Prior(detection=0.2)),
        rc.Method(sweeping.singletons, name="sweeping:singletons"),
    ]


def test_two_studies_files_of_one_name_are_not_confused():
    for excess in 1, 2:
        (folder := Path(str(excess))).mkdir()
        (folder / "mine.py").write_text(f"def guess(counts): return {20 + excess} - counts.found")
        (folder / "study.toml").write_text(with_methods('"mine:guess"'))
    studies = [rc.Study.load(f"{folder}/study.toml") for folder in "12"]
    assert [study.run()["median_error"] for study in studies] == [[1], [2]]


def test_a_file_as_windows_saves_it():
    Path("windows.toml").write_text(PLAIN, encoding="utf-8-sig", newline="\r\n")
    assert rc.Study.load("windows.toml") == rc.Study.load("study.toml")
    Path("windows.toml").write_text(PLAIN, encoding="utf-16")
    with pytest.raises(ValueError, match="save it as UTF-8"):
        rc.Study.load("windows.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("replicates", "replicate"), "key 'replicate'; did you mean 'replicates'?"),
        (PLAIN.replace("scenarios", "scenario"), "did you mean 'scenarios'?"),
        (PLAIN + SCENARIO + "dependance = 1", "scenario 2: unknown key 'dependance'; did you mean"),
        (PLAIN + "grid.undetectible = [0]", "grid: unknown key 'undetectible'; did you mean 'und"),
        (PLAIN + "difficulty.sdd = 1", "difficulty: unknown key 'sdd'; did you mean 'sd'?"),
        (with_methods('"mt_mle"'), "method 1: method is 'mt_mle'; did you mean 'mt-mle'?"),
        (with_methods('{ estimator = "mt-mle", bond = "wald" }'), "did you mean 'bound'?"),
        (with_methods('{ estimator = "bayes", prior.detecton = 1 }'), "did you mean 'detection'?"),
        (with_methods('{ estimator = "bayes", prior = 1 }'), "prior: 1 is not a table"),
        (with_methods('{ name = "mt-mle" }'), "estimator is missing"),
        (with_methods("3"), "method 1: 3 is not a table"),
        (with_methods(""), "methods is empty"),
        (with_methods('"absent_module:f"'), "put absent_module.py beside the study"),
        (with_methods('"sweeping:singleton"'), "did you mean 'singletons'?"),
        (with_methods('"../mine.py:f"'), "give 'module:function'"),
        ("", "scenarios is missing"),
        (SCENARIO + HEAD, "methods is missing; add it above the first"),
        (PLAIN + "effectiveness = 0.8", "effectiveness belongs to the whole study; move it above"),
        ("format = 2\nnew = 1\n" + PLAIN, "format is 2; give 1, or upgrade"),
        (PLAIN.replace("0.4", "0,4"), "not valid TOML: .* line 7"),
        (PLAIN.replace("0.4", "40"), "probability is 40; give a number from 0 to 1"),
        (PLAIN.replace("0.4", "nan"), "probability is nan"),
        (PLAIN.replace("0.4", '"0.4"'), "probability is '0.4'; give a number"),
        (PLAIN.replace("0.4", "[0.1, 0.2, 0.3]"), "move the values to try under"),
        (PLAIN.replace("= 20\n", "= [20, 30]\n"), "one entry for each defect type"),
        (PLAIN.replace("= 3", "= [3, 4]"), "reviewers is .3, 4."),
        (PLAIN.replace("= 200", "= 0.5"), "replicates is 0.5"),
        (PLAIN.replace("= 5", "= -1"), "seed is -1"),
        (PLAIN.replace("defects = 20", ""), "defects is missing"),
        (PLAIN.replace("reviewers = 3", ""), "it has probability; give either"),
        (PLAIN + "probabilities = [0.1]", "give either probabilities"),
        (PLAIN + "difficulty.a = 1", "for a beta distribution"),
        (PLAIN + 'difficulty = "beta"', "difficulty is 'beta'"),
        (PLAIN + "grid = 3", "grid: 3 is not a table"),
        (PLAIN + "grid.dependence = 0.1", "dependence is 0.1; give a list"),
        (PLAIN + "grid.dependence = []", "give a list"),
        (PLAIN + "grid.reviewers = [2]", "reviewers is also given outside the grid"),
        (PLAIN + "difficulty.sd = 1\ngrid.difficulty = [{ sd = 2 }]", "also given outside"),
        (PLAIN + "parameters = 3", "parameters is 3"),
        (PLAIN + "parameters.coverage = 3", "named 'coverage', as a column is"),
        (PLAIN + f"grid = {{ dependence = {[0] * 1001}, undetectable = {[0] * 1000} }}", "large"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_the_file_is_named(capsys, text, message):
    Path("study.toml").write_text(text)
    assert re.match(f"recapture: study.toml: .*{message}", refusal(capsys))


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.toml")), ids=lambda file: file.name)
def test_the_command_gives_the_librarys_table(file, capsys):
    options = ["--replicates", "1e2", "--output", "out.json", "--checkpoint", "saved"]
    assert main(["sweep", str(file), *options]) == 0
    table = replace(rc.Study.load(file), replicates=100).run()
    assert rc.Table.load("out.json") == table
    printed, noise = capsys.readouterr()
    assert noise == ""
    assert all(name in printed for name in table["scenario"] + table["method"])
    assert f"{table['coverage'][-1]:.1%}" in printed
    assert sweeping.saved("saved")[0] == 100


def test_the_command_plots_and_prints_names_as_text(capsys):
    load(PLAIN + r'name = "\u001b[2J[bold]$\\oops$"')
    assert main(["sweep", "study.toml", "--plot", "out.png"]) == 0
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert r"\x1b[2J[bold]$\oops$" in capsys.readouterr().out


def test_a_long_table_is_cut_short_only_when_a_file_has_it_all(capsys):
    load(PLAIN + f"grid.dependence = {[n / 30 for n in range(30)]}")
    for options, lines in ([], 30), (["--output", "out.csv"], 20):
        assert main(["sweep", "study.toml", *options]) == 0
        assert capsys.readouterr().out.count("mt-mle") == lines


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output nowhere/out.csv", "nowhere/out.csv: No such file"),
        ("--output study.toml/out.csv", "study.toml/out.csv: No"),
        ("--output folder.csv", "not an ordinary file"),
        ("--output loop.csv", "not an ordinary file"),
        (f"--output {'x' * 245}.csv", "too long" if os.name == "posix" else "xxx.csv: "),
        ("--output out.xlsx", ".csv or .json"),
        ("--output=", ".csv or .json"),
        ("--output study.toml", "also the study"),
        ("--output link.csv", "also the study"),
        ("--output twin.csv", "also the study"),
        ("--checkpoint ./study.toml", "also the study"),
        ("--output out.json --checkpoint folder.csv/../out.json", "also --checkpoint"),
        ("--checkpoint nowhere/saved", "No such file"),
        ("--checkpoint=", "not an ordinary file"),
        ("--plot out.bmp", ".png, .svg or .pdf"),
        ("--plot nowhere/out.png", "No such file"),
        ("--workers 0", "workers is 0"),
        ("--replicates 1.5", "replicates is 1.5"),
        ("--scheduler=", "--scheduler is ''"),
        ("--scheduler tpc://127.0.0.1:0", "give one like tcp://"),
        ("--scheduler 127.0.0.1:99999", "give one like tcp://"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_options_are_refused_before_the_run(capsys, options, message, monkeypatch):
    monkeypatch.setattr(rc._simulation.sweep, "run_pieces", lambda *_: pytest.fail("the run began"))
    Path("folder.csv").mkdir()
    for link, target in ("link.csv", "study.toml"), ("loop.csv", "loop.csv"):
        if link in options:
            if os.name != "posix":
                pytest.skip("links need privileges on Windows")
            Path(link).symlink_to(target)
    if "--scheduler" in options:
        pytest.importorskip("distributed")
    Path("twin.csv").hardlink_to("study.toml")
    before = sorted(os.listdir())
    assert message in refusal(capsys, *options.split())
    assert (sorted(os.listdir()), Path("study.toml").read_text()) == (before, PLAIN)


def test_a_plot_too_large_to_read_is_refused_before_the_run(capsys):
    load(PLAIN + f"grid.dependence = {[0] * 401}")
    assert "401 boxes" in refusal(capsys, "--plot", "out.png", "--replicates", "1e12")


@pytest.mark.parametrize(
    ("modules", "options", "extra"),
    [
        (["distributed"], "--scheduler tcp://127.0.0.1:0", "dask"),
        (["matplotlib", "matplotlib.figure"], "--plot out.png", "plot"),
    ],
)
def test_a_missing_extra_names_its_install_command(capsys, monkeypatch, modules, options, extra):
    monkeypatch.delitem(sys.modules, "recapture.plots._canvas", raising=False)
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refusal(capsys, *options.split())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(counts): raise KeyError('a\\nb')", "mine:f failed on scenario '20 at 0.4, 3 rev"),
        ("def f(counts) return 1", "cannot import mine (SyntaxError"),
        ("f = 1 / 0", "cannot import mine (ZeroDivisionError"),
        ("f = 1", "mine has no function 'f'"),
    ],
)
def test_an_estimators_fault_is_one_line(capsys, source, message):
    Path("mine.py").write_text(source)
    Path("study.toml").write_text(with_methods('"mine:f"'))
    assert message in refusal(capsys)


def test_the_table_is_printed_even_if_the_disk_fills(capsys, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert main(["sweep", "study.toml", "--output", "out.csv"]) == 2
    printed, message = capsys.readouterr()
    assert "mt-mle" in printed
    assert message == "recapture: out.csv: No space left on device\n"


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pytest.importorskip("pty").openpty()
    with sweeping.python("-m", "recapture", "sweep", "study.toml", stderr=theirs) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Which is how Linux ends a terminal's output.
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        assert child.wait(60) == 0
        assert "\x1b" not in child.stdout.read()
    assert b"remaining" in shown


def test_the_manual_names_every_column_and_its_study_loads():
    manual = (EXAMPLES.parent / "docs" / "reference" / "sweeps.md").read_text(encoding="utf-8")
    columns = rc.Study.load("study.toml").run().columns
    assert [name for name in columns if f"`{name.removesuffix('_se')}`" not in manual] == []
    assert len(load(re.search("```toml(.*?)```", manual, re.DOTALL)[1]).scenarios) == 10
