"""Rejected findings, duplicates, escapes, partial reading, and a file for each reviewer."""

import argparse
import io

import pytest

import recapture as rc
from reading import FLAG, NAMES, PLUS, ROWS, X, finds, lists, long, plus, reading, wide
from recapture.cli._input import read_file
from recapture.readers import ReadingWarning

STATUS = long("defect,reviewer,status", "D{i},{name},won't fix")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (STATUS + "D7,Ash,Rejected\nD7,Birch,false-positive\nD8,Ash,Closed: not a bug\n", 3),
        (STATUS + "D1,Birch,invalid\n", 1),
        (STATUS.replace("won't fix", "not a false positive"), 0),
        (STATUS.replace("status", "Urteil") + "D7,Ash,FP\n", 1),
        (long("defect,reviewer,valid", "D{i},{name},yes") + "D7,Ash,no\n", 1),
        (long("defect,reviewer,result", "D{i},{name},TP") + "D7,Ash,FP\n", 1),
        (
            long("defect,reviewer,found,status", "D{i},{name},{outcome},", "01")
            + "D7,Ash,1,rejected\nD7,Birch,0,\nD7,Cedar,0,\n",
            1,
        ),
        (lists(";", "defect,found by,resolution") + "D7,Ash;Birch,invalid\n", 1),
        (plus("Verdict", ["ok"] * 6) + "D7,1,?,0,rejected\n", 1),
        (plus("valid?", ["✓"] * 5 + [""]) + "D7,1,0,0,✗\n", 1),
        (plus("False positive", [""] * 6) + "D7,1,0,0,x\nD8,0,1,0,x\n", 2),
        (wide().replace("D2", "Invalid"), 0),
    ],
)
def test_rejected_findings_are_left_out_and_counted(text, count):
    result = reading(text)
    assert (result.data.reviewers, result.data.matrix.tolist()) == (NAMES, ROWS)
    assert result.rejected == count
    assert any(f"left out {count} finding" in note for note in result.notes) == (count > 0)


def test_triage_can_be_turned_off():
    result = reading(STATUS + "D7,Ash,rejected\n", ignore=["status"])
    assert (result.data.found, result.rejected) == (7, 0)


def test_a_reviewer_whose_findings_were_all_rejected_still_took_part():
    assert reading(STATUS + "D7,Elm,rejected\n").data.per_reviewer.tolist() == [4, 3, 3, 0]


def test_rejected_patterns_count_as_often_as_they_say():
    result = reading("A,B,status,count\n1,0,fixed,4\n1,1,fixed,2\n1,0,rejected,9\n")
    assert (result.data.frequencies.tolist(), result.rejected) == ([4, 2], 9)


@pytest.mark.parametrize(
    "text",
    [
        "id,reviewer,duplicate of\n1,Ash,\n2,Birch,1\n3,Cedar,#2\n4,Ash,-\n",
        "id,reviewer,duplicate_of\n0,Ash,\n1,Birch,0.0\n2,Cedar,1.0\n3,Ash,\n",
        "id,reviewer,duplicate_of\n1,Ash,0\n2,Birch,1\n3,Cedar,1\n4,Ash,0\n",
        "id,reviewer,same as\nT1,Ash,T3\nT2,Birch,t1\nT3,Cedar,T2\nT4,Ash,\n",
        "id,title,reviewer,dup of,status\n7,a,Ash,,\n8,b,Birch,7,rejected\n9,c,Cedar,7,\n5,d,Ash,,",
        "id,reviewer,status\nT1,Ash,\nT2,Birch,Duplicate of T1\nT3,Cedar,dup of T1\nT4,Ash,new\n",
        "id,reviewer,duplicate\n1,Ash,\n2,Birch,1\n3,Cedar,2\n4,Ash,\n",
        "defect,Ash,Birch,Cedar,duplicate of\nD1,1,0,0,\nD2,0,1,1,D1\nD3,1,0,0,\n",
    ],
)
def test_duplicates_join_their_original(text):
    assert reading(text).data.matrix.tolist() == [[1, 1, 1], [1, 0, 0]]


def test_a_duplicate_of_a_rejected_finding_is_rejected():
    result = reading("id,reviewer,status,duplicate of\n1,Ash,invalid,\n2,Birch,,1\n3,Ash,,\n")
    assert (result.data.defects, result.rejected) == (("3",), 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,reviewer,duplicate of\n1,Ash,\n2,Birch,9\n", "row 3, .* is '9'; no finding"),
        ("id,reviewer,status\n1,Ash,open\n2,Birch,duplicate\n", "say which finding it repeats"),
        ("id,reviewer,is duplicate\n1,Ash,no\n2,Birch,yes\n", "say which finding it repeats"),
        (plus("valid", ["x"] * 5 + [""], X), "row 7, column 'valid' is blank; write yes or no"),
        (long() + "D7,customer\n", "'customer'; give it in the escaped option"),
    ],
)
def test_unclear_triage_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        reading(text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (long() + "D7,Production\nD1,production\n", {}),
        (long() + "D7,customer\n", {"escaped": "Customer"}),
        (lists(";") + "D7,system test\n", {"escaped": ["system test"], "roster": NAMES}),
        (long("defect,reviewer,found", "D{i},{name},{outcome}", "01") + "D7,prod,1\n", {}),
        (plus("Found in production", "000000") + "D7,0,0,0,1\n", {}),
        (plus("QA", [""] * 6, X) + "Seen only after the release,,,,x\n", {"escaped": ["QA"]}),
    ],
)
def test_an_escape_is_a_row_of_zeros(text, options):
    with pytest.warns(ReadingWarning):
        review = rc.read(io.StringIO(text), **options)
    assert (review.reviewers, review.matrix.tolist()) == (NAMES, [*ROWS, [0, 0, 0]])


def test_the_roster_makes_production_a_reviewer():
    review = reading(long() + "D7,production\n", roster=[*NAMES, "production"]).data
    assert review.per_reviewer.tolist() == [4, 3, 3, 1]


def test_an_escape_that_is_not_in_the_file_is_pointed_out():
    assert "'custmer'" in reading(long(), escaped=["custmer"]).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "defect,R1,R2,R3\nD1,1,0,NA\nD2,n/a,1,1\nD3,0,1,1\n",
        "defect,R1,R2,R3\nD1,1,0,\nD2,,1,1\nD3,0,1,1\n",
        "defect,R1,R2,R3\nD1,✓,✗,\nD2,,✓,✓\nD3,✗,✓,✓\n",
        "reviewer,D1,D2,D3\nR1,1,NA,0\nR2,0,1,1\nR3,NA,1,1\n",
        "defect,reviewer,found\nD1,R1,1\nD1,R2,0\nD2,R2,1\nD2,R3,1\nD3,R1,0\nD3,R2,1\nD3,R3,1\n"
        "D1,R3,NA\n",
        "10. 1;\n.11 1;\n011 1;\n",
    ],
)
def test_na_can_mean_unseen(text):
    review = rc.read(io.StringIO(text), na="unseen")
    assert review.matrix.tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 1]]
    assert review.seen.tolist() == [[1, 1, 0], [0, 1, 1], [1, 1, 1]]
    assert reading(text, na="missed").data.seen is None
    with pytest.raises(ValueError, match="to 'unseen' if they did not look"):
        reading(text)


def test_unseen_with_a_roster_and_with_nothing_unseen():
    review = reading("defect,A,B\nD1,1,NA\nD2,0,1\n", na="unseen", roster=[*"ABC"]).data
    assert review.seen.tolist() == [[1, 0, 1], [1, 1, 1]]
    assert reading(wide(PLUS[0] + "fixed", PLUS[1] + "{v}", v=FLAG), na="unseen").data.seen is None
    with pytest.raises(ValueError, match="lists only finds"):
        reading(long(), na="unseen")


def save(folder, header, row, pattern="{name}.csv"):
    paths = [folder / pattern.format(name=name) for name in NAMES]
    for j, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        rows = (row.format(i=i + 1, name=NAMES[j]) for i, marks in enumerate(ROWS) if marks[j])
        path.write_text("".join(f"{line}\n" for line in [header, *rows] if line))
    return paths


@pytest.mark.parametrize(
    ("header", "row", "pattern", "options"),
    [
        ("defect,severity", "D{i},high", "{name}.csv", {}),
        ("", "Flaw in step {i}", "{name}.txt", {}),
        ("", "{i}", "{name}.txt", {}),
        ("file,line", "a.py,{i}", "{name}/findings.csv", {}),
        ("id,who", "T{i},{name}", "by-{name}.csv", {}),
        ("Regel", "E{i}", "{name}.csv", {"defect_column": "Regel"}),
        ("path,rule,text", "a.py,E{i},{name}", "{name}.csv", {"defect_column": "path,rule"}),
    ],
)
def test_a_file_for_each_reviewer(tmp_path, header, row, pattern, options):
    [result] = rc.read_all(save(tmp_path, header, row, pattern), **options)
    names, rows = finds(result.data)
    assert (names, sorted(rows)) == (NAMES, sorted(ROWS))


def test_several_files_with_triage_an_escape_and_an_empty_one(tmp_path):
    more = {
        "Elm.csv": "",
        "Fir.json": '[{"bug": "D9", "status": "rejected"}]',
        "production.csv": "defect\nD8\n",
    }
    for name, text in more.items():
        (tmp_path / name).write_text(text)
    paths = [*save(tmp_path, "defect", "D{i}"), *(tmp_path / name for name in more)]
    [result] = read_file(list(map(str, paths)), argparse.Namespace())
    review = result.data
    per_reviewer = dict(zip(review.reviewers, review.per_reviewer.tolist(), strict=True))
    assert per_reviewer == {"Ash": 4, "Birch": 3, "Cedar": 3, "Fir": 0, "Elm": 0}
    assert (result.rejected, review.found, len(review.matrix)) == (1, 6, 7)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["id,title\n1,a\n2,b\n", "id,title\n1,b\n2,c\n"], "each numbers its own rows in 'id'"),
        (["defect\nD1\n", "colour,size\nred,2\n"], "in 'R2', no column identifies"),
        (["Regel\nE1\n", "Regel\nE2\n"], "each starts with 'Regel'"),
        (["defect,note\nD1,\n", "defect,note\nD1,\n,lost\n#REF!,\n"], "row 4 of 'R2'"),
        ([wide(), wide()], "in 'R1', .* several reviewers"),
    ],
)
def test_files_that_make_no_review(texts, message):
    with pytest.raises(ValueError, match=f"cannot read the 2 files: {message}"):
        rc.read([io.StringIO(text) for text in texts])
