"""Reading raw findings, and refusing to estimate from them."""

import copy
import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st

import recapture as rc
from collating import EXAMPLE, example, load, save
from recapture import cli
from recapture._collation.places import parse
from recapture.readers._raw.sources import gather


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*sources, **options):
    streams = [io.StringIO(s if isinstance(s, str) else json.dumps(s)) for s in sources]
    return gather(streams, options)


def fields(gathered):
    return [(f.reviewer, f.location, f.text) for f in gathered.findings]


def result(uri="a.py", line=1, text="Unused import", artifact=(), **rest):
    place = {"artifactLocation": {"uri": uri, **dict(artifact)}, "region": {"startLine": line}}
    return {
        "ruleId": "r",
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    } | rest


def run(*results, name="lint", **rest):
    return {"tool": {"driver": {"name": name}}, "results": list(results)} | rest


def log(*runs):
    return {"version": "2.1.0", "runs": list(runs)}


BASES = {
    "ROOT": {"uri": "file:///C:/my%20code/"},
    "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
    "HIDDEN": {"description": {"text": "not given"}},
    "LIB": {"uri": "lib/", "uriBaseId": "HIDDEN"},
}


@pytest.mark.parametrize(
    ("uri", "artifact", "path"),
    [
        ("a.py", {"uriBaseId": "SRC"}, "C:/my code/src/a.py"),
        ("a.py", {"uriBaseId": "LIB"}, "lib/a.py"),
        ("a.py", {"uriBaseId": "%SRCROOT%"}, "a.py"),
        ("file:///home/caf%C3%A9.py", {}, "/home/café.py"),
        ("file://localhost/a.py", {"uriBaseId": "SRC"}, "/a.py"),
        ("file://server/a.py", {}, "//server/a.py"),
        (None, {"index": 1}, "C:/my code/src/b.py"),
    ],
)
def test_sarif_paths(uri, artifact, path):
    listed = [{}, {"location": {"uri": "b.py", "uriBaseId": "SRC"}}]
    one = run(result(uri, 7, artifact=artifact), originalUriBaseIds=BASES, artifacts=listed)
    assert fields(read(log(one))) == [("lint", f"{path}:7", "Unused import")]


def test_sarif_results_that_are_left_out():
    marks = [
        {"suppressions": []},
        {"suppressions": [{"kind": "external", "status": "rejected"}]},
        {"suppressions": [{"kind": "external", "status": "underReview"}]},
        {"kind": "review", "baselineState": "new"},
        {"suppressions": [{"kind": "inSource"}]},
        {"suppressions": [{"kind": "external", "status": "accepted"}]},
        {"kind": "pass"},
        {"baselineState": "absent"},
    ]
    gathered = read(log(run(*(result(line=i, **mark) for i, mark in enumerate(marks, 1)))))
    assert [f.location for f in gathered.findings] == ["a.py:1", "a.py:2", "a.py:3", "a.py:4"]
    assert gathered.notes[0] == "Left out of 'lint': 2 results marked suppressed."


def test_sarif_messages_are_looked_up_and_filled_in():
    rules = [{"id": "r", "messageStrings": {"m": {"text": "{0} is {{unused}}"}}}]
    driver = {"name": "lint", "rules": rules, "globalMessageStrings": {"g": {"text": "Global"}}}
    extension = {"name": "pack", "rules": [{"id": "x", "messageStrings": {"m": {"text": "Pack"}}}]}
    results = [
        {"ruleId": "r", "message": {"id": "m", "arguments": ["x"]}},
        {"ruleIndex": 0, "message": {"id": "g"}},
        {"rule": {"index": 0, "toolComponent": {"index": 0}}, "message": {"id": "m"}},
    ]
    found = read(log(run(*results, tool={"driver": driver, "extensions": [extension]}))).findings
    assert [(f.rule, f.text) for f in found] == [
        ("r", "x is {unused}"),
        ("r", "Global"),
        ("x", "Pack"),
    ]


def test_each_run_is_a_reviewer_unless_it_only_took_other_files():
    first = log(run(result("a.py")), run(result("a.js")), run(name="quiet"))
    Path("first.sarif").write_text(json.dumps(first))
    Path("second.sarif.gz").write_bytes(gzip.compress(json.dumps(log(run(result()))).encode()))
    collation = rc.collate(["first.sarif", "second.sarif.gz"], output="s.csv")
    assert collation.defects == ["D1", "D2", "D1"]
    review = rc.read_all("s.csv")[0].data
    assert dict(zip(review.reviewers, review.per_reviewer, strict=True)) == {
        "lint": 2,
        "lint (run 2)": 1,
        "quiet": 0,
    }


def test_analysers_that_found_nothing_give_an_empty_review():
    for _ in range(2):
        review = rc.collate(io.StringIO(json.dumps(log(run(), run(name="B")))), output="s.csv").data
        assert (review.reviewers, review.found) == (("lint", "B"), 0)


def test_analysers_match_by_file_and_closest_line():
    ours = [result(f"file:///ci/{path}", n) for path in ("a.py", "tests/a.py") for n in (1, 2, 3)]
    theirs = [result("a.py", 2), result("tests/a.py", 3), result("tests/a.py", 90)]
    defects = rc.collate(io.StringIO(json.dumps(log(run(*ours), run(*theirs, name="B"))))).defects
    assert defects == ["D1", "D2", "D3", "D4", "D5", "D6", "D2", "D6", "D7"]


def test_checkouts_in_different_folders_need_their_roots():
    text = json.dumps(log(run(result("/ci/one/a.py")), run(result("/home/two/a.py"), name="B")))
    assert "root" in rc.collate(io.StringIO(text)).notes[0]
    both = rc.collate(io.StringIO(text), root=["/ci/one", Path("/home/two")])
    assert (both.defects, both.notes) == (["D1", "D1"], ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (json.dumps(log(run(result())))[:-9], "not valid JSON"),
        ("[1]", "the whole is '[1]' and should be an object"),
        ({"runs": []}, "version is missing"),
        ({"version": "1.0.0", "runs": []}, "its version is '1.0.0'"),
        ({"version": "2.1.0", "runs": None}, "runs is missing"),
        (log({"results": []}), "runs[0].tool.driver.name is missing"),
        (log(run(results=None)), "'lint' failed"),
        (log(run(3)), "runs[0].results[0] is '3'"),
        (log(run({"message": "text"})), "results[0].message is 'text' and should be an object"),
        (log(run({"message": {"id": "m"}})), "has no text"),
        (log(run(result(line="7"))), "region.startLine is '7' and should be a whole number"),
        (log(run(result(None, artifact={"index": 4}))), "artifacts has no element 4"),
        (
            log(
                run(
                    result(artifact={"uriBaseId": "A"}),
                    originalUriBaseIds={"A": {"uri": "a/", "uriBaseId": "A"}},
                )
            ),
            "by way of itself",
        ),
    ],
)
def test_malformed_sarif(content, message, capsys):
    Path("bad.sarif").write_text(content if isinstance(content, str) else json.dumps(content))
    assert cli.main(["collate", "bad.sarif", "-o", "s.csv"]) == 2
    error = capsys.readouterr().err
    assert error.startswith("recapture: cannot read bad.sarif: ")
    assert message in error
    assert not Path("s.csv").exists()


def members(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from members(value[key])


COMMENT = {
    "user": {"login": "ash"},
    "body": "The lock leaks",
    "path": "a.py",
    "line": 30,
    "original_start_line": 3,
    "original_line": 5,
    "pull_request_url": "https://example.org/repos/team/shop/pulls/12",
}
FULL = result(artifact={"uriBaseId": "SRC"}, suppressions=[{"status": "rejected"}], ruleIndex=0)


@given(st.data(), st.sampled_from([None, True, -2, 1.5, "", "x", [], [None], {}, {"a": 1}]))
def test_any_damage_to_json_is_read_or_refused(data, value):
    whole = [log(run(FULL, originalUriBaseIds=BASES)), [COMMENT, dict(COMMENT)]]
    document = copy.deepcopy(data.draw(st.sampled_from(whole)))
    parent, key = data.draw(st.sampled_from(list(members(document))))
    parent[key] = value
    try:
        found = fields(read(document))
    except ValueError as error:
        found = [(str(error),)]
    assert all(isinstance(cell, str) for each in found for cell in each)


def test_the_real_sarif_of_two_analysers_goes_through_to_a_report(capsys):
    tests = Path(__file__).parent
    files = [path.name for path in sorted(tests.glob("test_[a-e]*.py"))]
    for command in (
        ["ruff", "check", "--isolated", "--no-cache", "--select=S", "--output-format=sarif"],
        ["bandit", "--format=sarif"],
    ):
        output = ["-o", str(Path(f"{command[0]}.sarif").absolute())]
        subprocess.run([sys.executable, "-m", *command, "-q", *output, *files], cwd=tests)
    assert cli.main(["collate", "ruff.sarif", "bandit.sarif", "-o", "s.csv"]) == 0
    assert cli.main(["estimate", "s.csv", "--prior", "tool", "-o", "report.json"]) == 0
    # Ruff numbers these rules as Bandit does, which gives the right groups.
    rows = load("s.csv")
    truth = [(Path(r["location"]).name.split(":")[:2], r["rule"][1:]) for r in rows]
    pairs = {(row["defect"], str(true)) for row, true in zip(rows, truth, strict=True)}
    report = json.loads(Path("report.json").read_text())
    assert len(pairs) == len({*map(str, truth)}) == report["found"]
    assert report["frequencies"][1] > 200
    assert cli.main(["estimate", "ruff.sarif", "bandit.sarif"]) == 2
    assert "'recapture collate'" in capsys.readouterr().err


PAGES = [
    [COMMENT, COMMENT | {"in_reply_to_id": 1, "user": {"login": "author"}}],
    [COMMENT | {"user": None, "original_line": None, "line": None, "body": "Too long"}],
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PAGES[0] + PAGES[1]),
        json.dumps(PAGES),
        "".join(map(json.dumps, PAGES)),
        "\n".join(map(json.dumps, PAGES[0] + PAGES[1])),
    ],
    ids=["list", "slurped", "pages", "lines"],
)
def test_github_comments(text):
    gathered = read(text, log(run(result())))
    assert fields(gathered) == [
        ("ash", "a.py:3-5", "The lock leaks"),
        ("ghost", "a.py", "Too long"),
        ("lint", "a.py:1", "Unused import"),
    ]
    assert {finding.review for finding in gathered.findings} == {"team/shop#12"}
    with pytest.raises(ValueError, match="collate"):
        rc.read(io.StringIO(text))


@pytest.mark.parametrize(
    ("text", "options", "location"),
    [
        (
            "Audit\n\nid;auditor;file;line;title;description\n1;A;a.py;3;Leak;It leaks\nEnd\n",
            {},
            "a.py:3",
        ),
        ("finding,author,where,message,summary\nF1,A,a.py:3,It leaks,Leak\n", {}, "a.py:3"),
        ('[{"tool": "A", "line": 3, "body": "Leak\\nIt leaks"}]', {}, "line 3"),
        (
            "wer,wo,was,warum\nA,a.py:3,Leak,It leaks\n",
            {"reviewer_column": "wer", "location_column": "wo", "text_column": "was,warum"},
            "a.py:3",
        ),
    ],
)
def test_tables(text, options, location):
    assert fields(read(text, **options)) == [("A", location, "Leak\nIt leaks")]


def test_frames_workbooks_and_a_file_for_each_reviewer_agree():
    frame = pd.read_csv(EXAMPLE)
    frame.to_excel("all.xlsx", index=False)
    for name, part in frame.groupby("reviewer"):
        part.drop(columns="reviewer").to_csv(f"{name}.csv", index=False)
    Path("Fir.csv").write_text("location,text\n")
    each = [f"{name}.csv" for name in ("Ash", "Birch", "Cedar", "Elm", "Fir")]
    expected = [(f["reviewer"], f["location"], f["text"]) for f in example()]
    for sources in [frame], [pl.read_csv(EXAMPLE)], ["all.xlsx"], each:
        assert fields(gather(sources, {})) == expected
    assert gather(each, {}).silent == ["Fir"]


def test_a_long_text_full_of_code_does_not_choose_the_separator():
    text = "Leak\n" + "a = b; c = d | e;\n" * 600 + "end"
    save("raw.csv", [{"reviewer": "A", "text": text}])
    assert fields(gather(["raw.csv"], {})) == [("A", "", text)]


def test_a_table_keeps_its_triage_and_severities():
    text = """id,reviewer,title,severity,status,duplicate of
1,A,The lock leaks,major,,
2,B,Hangs on errors,major,closed,1
3,B,The lock leaks here,minor,false positive,
"""
    collation = rc.collate(io.StringIO(text), output="s.csv")
    assert (collation.defects, collation.rejected) == (["D1", "D1", "D2"], 1)
    assert rc.read_all("s.csv", group="severity")[0].data.groups == ("major",)
    later = rc.collate(io.StringIO(text.replace("false positive", "open")), output="s.csv")
    assert later.rejected == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reviewer,place\nA,a.py\n", "text_column option"),
        ("text,location\nIt leaks,a.py\n", "reviewer_column option"),
        ("tool,model,text\nA,B,It leaks\n", "either 'tool' or 'model'"),
        ("reviewer,text\nA,It leaks\n,It hangs\n", "row 3, column 'reviewer' is blank"),
        ("reviewer,text\nA,It leaks, badly\n", "put quotes around each text"),
        ("reviewer,text\nA,It leaks\nreviewer,text\n", "the header is repeated"),
    ],
)
def test_tables_that_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "location",
    ["a.py:12-14", "./a.py#L12-L14", "A.py:12:5-14", "a.py, lines 12 - 14", "x/../a.py L12-14"],
)
def test_locations(location):
    assert parse(location) == (("a.py",), 12, 14)


def raw(**columns):
    """The example's findings under other headings. "all" numbers them, and "own" does for each."""
    rows = [
        f
        | {"all": i + 1, "own": i % 6 + 1}
        | dict(zip("fl", f["location"].split(":"), strict=True))
        for i, f in enumerate(example())
    ]
    return pd.DataFrame([{new: row[old] for new, old in columns.items()} for row in rows])


@pytest.mark.parametrize(
    "columns",
    [
        {"text": "text"},
        {"finding": "text"},
        {"defect": "text"},
        {"description": "text", "location": "location"},
        {"what is wrong": "text"},
        {"id": "all", "title": "text"},
        {"id": "own", "comment": "text"},
        {"file": "f", "line": "l", "message": "text"},
    ],
    ids=",".join,
)
def test_estimating_from_raw_findings_is_refused(columns):
    frame = raw(reviewer="reviewer", **columns)
    for name, part in frame.groupby("reviewer"):
        part.drop(columns="reviewer").to_csv(f"{name}.csv", index=False)
    for source in frame, sorted(Path().glob("*.csv")):
        with pytest.raises(ValueError, match="recapture collate"):
            rc.read(source)


def test_findings_that_were_matched_are_still_read():
    assert rc.read(raw(reviewer="reviewer", defect="truth", text="text")).found == 10
    named = raw(reviewer="reviewer", title="truth")
    assert rc.read(named.assign(title=named.title + " is what went wrong here")).found == 10
    assert rc.read(raw(reviewer="reviewer", title="text"), defect_column="title").found == 24
