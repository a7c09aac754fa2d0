"""Tables, and the files and frames that they become."""

import csv
import io
import json
import math
import os
import pickle
from importlib import import_module

import narwhals
import numpy as np
import pytest

import recapture as rc
from recapture._base import table as _table


@pytest.fixture(scope="module")
def table():
    """With infinite and undefined figures, and parameters that are mixed, missing and odd."""
    scenarios = rc.grid(rc.Scenario.m0, defects=5, reviewers=2, probability=[0, 0.2, 1])
    odd = {"defects": "few", "limit": math.inf, "size": np.int64(3)}
    scenarios.append(rc.Scenario(9, [0.5] * 3, name="=1+1\x1b[2J<b>é", parameters=odd))
    return rc.sweep(scenarios, ["mt-mle", rc.Method("mh-chao", name="@x")], 200, rng=3)


def test_columns_rows_and_origin(table):
    assert table.columns[:7] == (
        "scenario",
        *("defects", "reviewers", "probability", "limit", "size"),
        "method",
    )
    assert len(table) == len(table.rows()) == 8
    assert table["probability"] == [0, 0, 0.2, 0.2, 1, 1, None, None]
    assert math.isnan(table["median_error"][0])
    assert table["median_error"][2] == math.inf
    assert (table.seed, table.version, table.study["replicates"]) == (3, rc.__version__, 200)
    with pytest.raises(KeyError, match="did you mean 'coverage'"):
        table["covrage"]


def test_equality_is_to_the_bit(table):
    assert pickle.loads(pickle.dumps(table)) == table
    assert rc.Table(["x"], [[0.1]]) != rc.Table(["x"], [[math.nextafter(0.1, 1)]])
    assert rc.Table(["x"], []) != rc.Table(["y"], [])


def test_json_is_strict_and_reads_back(table, tmp_path):
    table.save(path := tmp_path / "out.JSON")
    content = json.loads(path.read_bytes(), parse_constant=pytest.fail)
    assert [row["median_error"] for row in content["rows"]][0:3:2] == [None, "inf"]
    assert content["study"]["scenarios"][1]["probabilities"] == [[0.2, 0.2]]
    assert content["study"]["methods"][0]["bound"] == "likelihood-ratio"
    loaded = rc.Table.load(path)
    for column in set(table.columns) - {"limit"}:
        np.testing.assert_equal(loaded[column], table[column])
    assert loaded.to_json() == table.to_json()
    assert repr(loaded) == repr(table)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-20],
        lambda text: "[]",
        lambda text: "[" * 10**5,
        lambda text: text.replace('"format_version": 1', '"format_version": 2'),
        lambda text: text.replace('"rows": [', '"rows": [1, '),
        lambda text: text.replace('"shown": [', '"shown": ["other", '),
    ],
)
def test_other_json_is_refused(table, tmp_path, spoil):
    (path := tmp_path / "out.json").write_text(spoil(table.to_json()))
    with pytest.raises(ValueError, match="is not a table in format 1"):
        rc.Table.load(path)


def test_csv_keeps_every_digit_and_no_formula(table, tmp_path):
    table.save(path := tmp_path / "out.csv")
    rows = list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))
    assert list(rows[0]) == [*table.columns, "seed", "version"]
    for column in "bias", "median_error", "coverage_se":
        np.testing.assert_equal([float(row[column]) for row in rows], table[column])
    assert [rows[-1][key] for key in ("scenario", "method", "probability", "seed")] == [
        "'=1+1\\x1b[2J<b>é",
        "'@x",
        "",
        "3",
    ]


@pytest.mark.parametrize("backend", _table.BACKENDS)
def test_frames(table, backend):
    pytest.importorskip(backend)
    native = table.to_frame(backend)
    assert type(native).__module__.startswith(import_module(backend).__name__)
    frame = narwhals.from_native(native)
    assert frame.columns == [*table.columns, "seed", "version"]
    assert frame["probability"].to_list()[:6] == [0, 0, 0.2, 0.2, 1, 1]
    assert frame["defects"].to_list()[-3:] == ["5", "few", "few"]
    np.testing.assert_equal(frame["median_error"].to_numpy(), table["median_error"])


def test_a_missing_or_unknown_frame_library_is_named(table, monkeypatch):
    with pytest.raises(ValueError, match="did you mean 'polars'"):
        table.to_frame("polar")
    monkeypatch.setattr(_table, "find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match="pip install pandas"):
        table.to_frame()


def test_display_is_short_and_inert(table):
    assert repr(table).splitlines()[0].split() == list(table.shown)
    assert "\x1b" not in repr(table)
    assert "<b>" not in table._repr_html_()
    long = rc.Table(["x", ""], [[number, ""] for number in range(100)])
    assert repr(long).splitlines()[-2:] == ["59", "[60 of 100 rows, 2 of 2 columns]"]


def test_a_failed_save_leaves_the_old_file(table, tmp_path, monkeypatch):
    (path := tmp_path / "out.csv").write_text("old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        table.save(path)
    with pytest.raises(ValueError, match=r"ending in \.csv or \.json"):
        table.save(tmp_path / "out.xlsx")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
