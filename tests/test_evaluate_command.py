"""`recapture evaluate`, and the plots of an evaluation."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import recapture as rc
from recapture import cli, plots

INPUTS = Path(__file__).parent / "data" / "inputs"
REVIEWS = {
    f"spec{i}": rc.simulate(rc.Scenario(20 + i, [0.3] * t), 1, rng=i).matrices()[0]
    for i, t in enumerate([3, 5, 5, 5, 6, 6])
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, matrix in REVIEWS.items():
        header = ["defect", *(f"R{j + 1}" for j in range(matrix.shape[1]))]
        rows = [[f"D{i}", *row] for i, row in enumerate(matrix.astype(int).tolist())]
        with open(f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows([header, *rows])


@pytest.fixture
def run(capsys):
    def run(*flags, files=tuple(f"{name}.csv" for name in REVIEWS)):
        return cli.main(["evaluate", *map(str, files), *flags]), *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def table():
    methods = ["mt-mle", rc.Method("mth-chao", name="$a$")]
    return rc.evaluate(REVIEWS, methods, [2, 4], defects=[None, 6, 12], subsets=5, rng=1)


def test_the_report_recommends_and_names_what_was_left_out(run):
    code, out, err = run()
    assert (code, err) == (0, "")
    assert "With 4 reviewers, use " in out
    assert "Left out of panels of 4, with too few reviewers: 'spec0'." in out
    assert " ".join(out.split()).count("too few documents") == 1
    [row] = rc.evaluate(REVIEWS, "bayes", 3)
    cells = ["bayes", "3", "71", f"{row['median_relative_error']:+.1%}"]
    assert cells in [line.split()[:4] for line in out.splitlines()]


def test_json_is_strict_and_equals_the_library(run):
    flags = "-k 2,3 --methods mt-mle,mth-chao --defects 8 --subsets 3 --filter 50% --seed 7"
    _, out, _ = run(*flags.split(), "--calibrate", "--cost-under", "3", "--json")
    content = json.loads(out, parse_constant=pytest.fail)
    options = {"defects": [None, 8], "subsets": 3, "filters": rc.PercentageFilter(50), "rng": 7}
    table = rc.evaluate(REVIEWS, ["mt-mle", "mth-chao"], [2, 3], **options)
    for part, expected in [
        (content["rows"], table),
        (content["by_document"], table.by_document),
        (content["calibration"]["rows"], table.calibrate()),
        (content["costs"]["by_document"], table.costs(under=3).by_document),
        (content["selection"]["tests"], table.select(under=3).tests),
    ]:
        assert part == json.loads(expected.to_json())["rows"]


def test_every_table_can_be_shown_and_saved_by_document(run):
    flags = "-k 2 --methods mt-mle --by-document --calibrate --cost-over 2 --output out.json"
    _, out, _ = run(*flags.split())
    assert out.count("\nspec3 ") == 3
    assert rc.Table.load("out.json")["document"] == list(REVIEWS)


def test_totals_and_sampling_are_passed_on(run):
    flags = "--totals 90 --max-inspections 4 -k 3 --methods mt-chao --output out.json"
    _, out, _ = run(*flags.split(), files=["spec5.csv"])
    assert "has 20 panels of 3; 4 were sampled" in out
    assert "seed 1" in out
    assert rc.Table.load("out.json").study["documents"] == {"spec5": {"reviewers": 6, "total": 90}}


def test_the_slow_default_method_is_sampled_sooner(run):
    for flags, limit in ([], 20_000), (["--methods", "dpm"], 250_000):
        _, out, _ = run("--json", *flags, files=["spec0.csv"])
        assert json.loads(out)["study"]["max_inspections"] == limit


def test_files_of_one_name_stay_apart(run):
    Path("old").mkdir()
    shutil.copy("spec2.csv", "old/spec1.csv")
    _, out, _ = run("--json", files=["spec1.csv", "old/spec1.csv"])
    assert list(json.loads(out)["study"]["documents"]) == ["spec1.csv", "old/spec1.csv"]


@pytest.mark.parametrize("kind", ["boxes", "bias", "defect-boxes", "defect-bias", "calibration"])
def test_each_plot_is_written(run, kind):
    flags = "-k 2 --methods mt-mle,mth-chao --defects 6 --subsets 2 --plot out.svg --plot-kind"
    assert run(*flags.split(), kind)[0] == 0
    assert "mth-chao" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("missing.csv", "missing.csv"),
        ("./spec1.csv", "given twice"),
        ("--output spec1.csv", "also a review"),
        ("--output out.txt", "ending in .csv"),
        ("--output nowhere/out.csv", "nowhere"),
        ("-k 9", "too few reviewers: 'spec0'"),
        ("-k two", "--panel-sizes"),
        ("--methods mt-mel", "did you mean 'mt-mle'"),
        ("--totals 50", "give 6"),
        ("--filter 0.4", "no filter"),
        ("--cost-over -1", "over is -1"),
        ("--plot-kind bias", "add --plot"),
        ("--plot out.png --plot-kind defect-bias", "needs --defects"),
    ],
)
def test_bad_input_gets_one_message(run, flags, message):
    code, out, err = run(*flags.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def medians(axes):
    return [line.get_ydata()[0] for line in axes.lines if line.get_color() == "black"]


def test_boxes_show_each_method_at_each_panel_size(table):
    [axes] = plots.panel_boxes(table).axes
    expected = [
        r["median_relative_error"] for r in table if not r["defects"] and r["failure_rate"] < 1
    ]
    assert medians(axes) == expected
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["2", "4"]
    assert r"\$a\$" in [text.get_text() for text in axes.figure.legends[0].texts]


def test_bias_is_drawn_against_reviewers_and_defects(table):
    rows = {(r["reviewers"], r["defects"]): r for r in table if r["method"] == "mt-mle"}
    [axes] = plots.bias(table).axes
    expected = [[k, rows[k, None]["median_relative_error"]] for k in (2, 4)]
    assert axes.lines[0].get_xydata().tolist() == expected
    for k, axes in zip((2, 4), plots.bias(table, "defects").axes, strict=True):
        assert axes.get_title() == f"{k} reviewers"
        expected = [[n, rows[k, n]["median_relative_error"]] for n in (6, 12)]
        assert axes.lines[0].get_xydata().tolist() == expected


def test_calibration_is_drawn_before_and_after_for_each_document():
    report = rc.evaluate(REVIEWS, "mh-jackknife", 3).calibrate()
    for rows in report, report.by_document:
        [axes] = plots.calibration(rows).axes
        pairs = rows["median_relative_error"], rows["calibrated_median_relative_error"]
        assert medians(axes) == np.ravel(pairs, "F").tolist()


def test_plots_refuse_what_they_cannot_draw(table):
    with pytest.raises(ValueError, match="by is 'panels'"):
        plots.bias(table, "panels")
    with pytest.raises(ValueError, match="no subsets"):
        plots.bias(rc.evaluate(REVIEWS), "defects")
    with pytest.raises(ValueError, match="calibrate"):
        plots.calibration(table.by_document)
