"""One review, written in the ways that people write it, and the ways that must be refused."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

import recapture as rc
from reading import FLAG, NAMES, PLUS, ROWS, X, finds, lists, long, plus, reading, turned, wide
from recapture.readers import ReadingWarning
from recapture.readers._headings import FLAGS

INPUTS = Path(__file__).parent / "data" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
AWKWARD = json.loads((INPUTS / "awkward" / "expected.json").read_text())

SAME = {
    "true and false": wide(marks=["FALSE", "TRUE"]),
    "decimals": wide(marks=["0.0", "1.0"]),
    "decimal commas": wide(marks=["0.0", "1.0"]).replace(",", ";").replace(".", ","),
    "ticks": wide(marks=["", "✔️"]),
    "ticks and crosses": wide(marks="✗✓"),
    "crosses alone": wide(marks=["", "✗"]),
    "dashes": wide(marks="-X"),
    "words": wide(marks=["Not found", " Found "]),
    "German": wide("Fehler,Ash,Birch,Cedar", marks=["nein", "ja"]).replace(",", ";"),
    "spaces": wide().replace(",", "   "),
    "markdown": "|defect|Ash|Birch|Cedar|\n|---|:---:|---|---|\n"
    + wide("", "| D{i} | {a} | {b} | {c} |"),
    "old Mac": wide().replace("\n", "\r"),
    "trailing blanks left off": "\n".join(s.rstrip(",") for s in wide(marks=X).split("\n")),
    "no defect column": wide("Ash,Birch,Cedar", "{a},{b},{c}"),
    "numeric id": wide("No.,Ash,Birch,Cedar", "{i},{a},{b},{c}"),
    "numeric id of unknown name": wide("Lfd,Ash,Birch,Cedar", "{i},{a},{b},{c}"),
    "frame index": wide(",Ash,Birch,Cedar", "{index},{a},{b},{c}"),
    "id last": wide("Ash,Birch,Cedar,defect", "{a},{b},{c},D{i}"),
    "id beside repeated titles": wide("id,defect,Ash,Birch,Cedar", "{i},Typo,{a},{b},{c}"),
    "fixed": plus("Fixed", FLAG),
    "is critical": plus("isCritical", FLAG),
    "question": plus("Shipped?", FLAG),
    "triaged": plus("Triaged", FLAG),
    "no false positives": plus("false_positive", "000000"),
    "meeting": plus("Found at meeting", FLAG),
    "binary severity": plus("severity", "111111"),
    "one round": plus("round", "111111"),
    "margins": plus("All", "111111") + "All,1,1,1,1\n",
    "margins that add up": wide(PLUS[0] + "All", PLUS[1] + "{n}") + "All,4,3,3,10\n",
    "remarks and dashes": plus("Bemerkung", ["-", "see above", "-", "n/a", "-", "-"]),
    "circles and crosses": wide(marks="\N{MULTIPLICATION SIGN}○"),
    "circles alone": wide(marks=["", "◯"]),
    "filled circles": wide(marks="○●"),
    "ticks with remarks": wide(marks=["❌", "✅ major"]),
    "words with remarks": wide(marks=["no", "yes (page 3)"]),
    "scores": wide(marks="✗✓") + "Tulos,4/6,3/6,3/6\nOsuus,67%,50%,50%\n",
    "defect called count": wide().replace("D2", "Count"),
    "header one short": wide("Ash,Birch,Cedar"),
    "long, header one short": long("defect,reviewer", "{line},D{i},{name}"),
    "long, file and line": long("file,line,tool", "a.py,{i},{name}"),
    "long, stray punctuation": long() + "D1,Ash.\nD2,**Birch**\n",
    "margins of another name": wide(PLUS[0] + "Razem", PLUS[1] + "{n}") + "Razem,4,3,3,10\n",
    "transposed, units row": turned().replace("Ash", ",-,-,-,-,-,-\nAsh"),
    "transposed, runs": turned("Run", "typo,leak,race,hang,overflow,crash"),
    "long, flagged by": long("finding,flagged by"),
    "file and line": wide("path,line,Ash,Birch,Cedar", "a.py,{i},{a},{b},{c}"),
    "printed arrays": lists("' '", row="D{i},\"['{names}']\""),
    "printed sets": lists("', '", row="D{i},\"{{'{names}'}}\""),
    "transposed, lettered": turned("Pass", "Bug A,Bug B,Bug C,Bug D,Bug E,Bug F"),
    "transposed, a flag": turned() + "fixed,1,1,0,1,0,1\n",
    "many empty rows first": "\n" * 300 + wide(),
    "numbers of unknown name": plus("Schwere", "132432"),
    "a scale of mostly ones": plus("Schwere", "112131"),
    "blank comments": plus("Comments", [""] * 6, X),
    "blank column beside zeros": plus("Follow-up", [""] * 6),
    "sparse remarks": plus("Bemerkung", ["", "see above", "", "", "", ""], X),
    "first finder": plus("found by", ["Ash"] * 6),
    "totals of unknown name": wide(PLUS[0] + "Yhteensä", PLUS[1] + "{n}"),
    "totals with no heading": wide(PLUS[0], PLUS[1] + "{n}"),
    "count": wide("Ash,Birch,Cedar,count", "{a},{b},{c},{n}"),
    "a comment for each": wide("id,Ash,Ash note,Birch,Birch note,Cedar", "{i},{a},ok,{b},,{c}"),
    "totals row": wide() + "Total found,4,3,3\nDetection rate,67%,50%,50%\n",
    "totals row on top": wide().replace("D1,", "Total,4,3,3\nD1,"),
    "totals row of unknown name": wide() + "Yhteensä,4,3,3\n",
    "totals row with no label": wide() + ",4,3,3\n",
    "defect called total": wide().replace("D2", "Total is wrong"),
    "footnote": wide() + "\nExported from the tracker\n",
    "section headings": wide(marks=X).replace("D4", "Second part,,,\nD4"),
    "metadata": "Project:,Billing,Date:,2024-05-01,Pages:,12\nVersion,1\n\n" + wide(),
    "banner row": ",Reviewers,,\n" + wide(),
    "units row": wide().replace("D1,", ",-,-,-\nD1,"),
    "long": long(),
    "long, two names for each": long("defect,reviewer,user id", "D{i},{name},u{name}"),
    "long, banner row": "Finding,,Result\n"
    + long("defect,reviewer,found", "D{i},{name},{outcome}", "01"),
    "long, swapped": long("Inspector Name;Bug ID", "{name};{i}"),
    "long, numbered rows": long("id,defect_id,reviewer", "{line},{i},{name}"),
    "long, flags": long("defect,reviewer,fixed,critical", "D{i},{name},1,0"),
    "long, words": long("defect,reviewer,status", "D{i},{name},{outcome}", ["missed", "found"]),
    "long, x": long("defect,reviewer,detected", "D{i},{name},{outcome}", X),
    "long, missed": long("defect,reviewer,missed", "D{i},{name},{outcome}", "10"),
    "long, date found": long("defect,reviewer,found", "D{i},{name},2024-05-01"),
    "long, case and spaces": long() + "d1 , ASH\n",
    "long, title": "Project,Billing\n\n" + long() + "Total,10\nExported from the tracker\n",
    "long, meeting": long() + "D7,meeting\nD8,\n",
    "commas": lists(", "),
    "slashes": lists("/"),
    "and": lists(" and "),
    "spaces between names": lists(" "),
    "lines": lists("\n"),
    "mixed separators": lists("; ").replace("Ash; Birch", "Ash, Birch"),
    "Python lists": lists("', '", row="D{i},\"['{names}']\""),
    "lists under a singular heading": lists(";", "defect,reviewer"),
    "transposed": turned(),
    "transposed, blank corner": turned(""),
    "transposed, wrong corner": turned("name"),
    "transposed, titles": turned("Inspector", "typo,leak,race,bad status,overflow,crash"),
    "transposed, totals": turned(defects="D1,D2,D3,D4,D5,D6,Total", after=",3")
    + "Total,1,2,2,3,1,1,10\n",
    "transposed, severity": turned() + "severity,1,1,2,1,3,1\n",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_files(name):
    expected = EXPECTED[name]
    if "refused_naming" in expected:
        with pytest.raises(
            ValueError, match=rf"row \d+, column .* '{expected['refused_naming']}'; "
        ):
            rc.read(INPUTS / name)
    else:
        check_sample(rc.read_all(INPUTS / name), expected)


def check_sample(readings, expected):
    [review] = (each.data for each in readings)
    assert len(review.reviewers) == expected["reviewers"]
    assert review.found == expected["found"]
    assert review.frequencies.tolist() == expected["frequencies"]
    if "known_unfound" in expected:
        assert len(review.matrix) - review.found == expected["known_unfound"]


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_files(name):
    path, expected = INPUTS / "awkward" / name, AWKWARD[name]
    if "refused_naming" in expected:
        with pytest.raises(ValueError, match=f": .*{expected['refused_naming']}.*; "):
            rc.read_all(path)
    elif "reviews" in expected:
        assert len(rc.read_all(path)) == expected["reviews"]
    elif name == "finder-notes.md":
        with pytest.raises(ValueError, match="the roster option"):
            rc.read_all(path)
        check_sample(rc.read_all(path, roster=["Heron", "Ibis", "Stork"]), expected)
    else:
        check_sample(rc.read_all(path), expected)


@pytest.mark.parametrize("name", SAME)
def test_the_same_review_however_it_is_written(name):
    assert finds(reading(SAME[name]).data) == (NAMES, ROWS)


REFUSED = {
    "typo": (wide().replace("D3,0,1", "D3,0,l"), "row 4, column 'Birch' is 'l'; mark"),
    "two": (wide().replace("D3,0,1", "D3,0,2"), "'Birch' is '2'"),
    "only mark mistyped": (plus("Dogwood", ["", "z", "", "", "", ""], X), "'Dogwood' is 'z'"),
    "own marks": (wide(row="D{i},{a},{v},{c}", v=["p3", "-"] * 3), "'Birch' is 'p3'"),
    "one mark among scores": (plus("Elm", [0.7, 0.4, 0, 0.9, 0.8, 0.6]), "'Elm' is '0.7'"),
    "partly marks, at the left": (wide("Ash,Birch,Cedar", "{v},{b},{c}", v="012345"[::-1]), "'5'"),
    "partly marks, under a known heading": (plus("PR", "10l001"), "'PR' is 'l'"),
    "a column of errors": (plus("Elm", ["#REF!"] * 6), "'Elm' is '#REF!'; mend"),
    "an error for a name": (wide().replace("D3", "#NAME?"), "'defect' is '#NAME.'; mend"),
    "shares that are no totals": (wide() + "D7,2/3,1/3,3/3\n", "'Ash' is '2/3'"),
    "marks with no heading": (plus("", FLAG), "'column 5' holds marks but has no heading"),
    "a heading missing": (wide("defect,Ash,Birch"), "'column 4' holds marks but has no heading"),
    "merged finders": (
        "reviewer,defect\nAsh,D1\n,D2\nBirch,D2\n,D3\n",
        "row 3, column 'reviewer' is blank; name the finder",
    ),
    "a gap among counts": ("A,B,size\n1,0,5\n0,1,\n1,1,2\n", "'size' is blank; give a whole"),
    "a count among the finders": (lists(";") + "D9,2\n", "'2'; name each reviewer"),
    "one finder only": (lists(";") + "D9,Ash only\n", "'Ash', 'Ash only' may be one reviewer"),
    "rounds 0 and 1": ("round,defect,reviewer\n0,D1,Ash\n1,D1,Birch\n", "the review_column option"),
    "a share for the finders": (lists(";") + "D9,2/3\n", "'2/3'; name each reviewer"),
    "finders with remarks": (
        long(row="D{i},{name} #{line}"),
        "'Ash #1', 'Ash #2', .* may be one reviewer .* roster option",
    ),
    "a pair with no row": (
        SAME["long, words"].replace("D3,Ash,missed\n", ""),
        "no row says whether 'Ash' found 'D3'; set the na option",
    ),
    "descriptions differ but places repeat": (
        long("file,line,tool,description", "a.py,{i},{name},text {line}"),
        "'file,line' repeats",
    ),
    "prose from a reviewer": (plus("Reviewer D", ["on leave today"] * 6), "is 'on leave today'"),
    "times seen": (plus("Dogwood", "023032"), "'Dogwood' is '2'"),
    "error value": (wide().replace("D3,0", "D3,#REF!"), "'#REF!'"),
    "gap among zeros": (wide().replace("D3,0", "D3,"), "row 4, column 'Ash' is blank; set the na"),
    "blank reviewer among zeros": (plus("R4", [""] * 6), "'R4' is blank; set the na"),
    "all NA": (plus("Dogwood", ["n/a"] * 6), "'n/a'; set the na option"),
    "crosses, ticks and blanks": (
        wide(row="D{i},{a},{v},{c}", marks=X, v="✓" * 6),
        "is 'x'; beside ticks",
    ),
    "reviewer twice": (wide("defect,Ash,Birch,ash "), "'ash' appears twice"),
    "defect twice": (wide().replace("D5", "d2"), "row 6, column 'defect' is 'd2'; so is row 3"),
    "defect twice, titles differ": (plus("title", "abcdeg").replace("D5", "D2"), "so is row 3"),
    "defect twice, rows numbered": (plus("id", "123456").replace("D5", "D2"), "so is row 3"),
    "mistyped outcome": ("defect,reviewer,found\nD1,Ash,#REF!\nD1,Birch,1\nD2,Ash,0\n", "'#REF!'"),
    "two columns of finders": (
        long("defect,tool,reviewer", "D{i},lint,{name}"),
        "either 'tool' or",
    ),
    "more finders": ("defect,found by,also found by\nD1,Ash,Birch\n", "in one column"),
    "reviews of unknown name": (
        long("Objekt,defect,reviewer", "p,D{i},{name}") + long("", "q,D{i},{name}"),
        "different values of 'Objekt'",
    ),
    "finders counted": ("defect,found by\nD1,1\nD2,2\nD3,1\n", "may count the finders"),
    "cut row": (wide(marks=X)[:-3], "row 7 stops after 2 of 4 cells"),
    "cut label": (wide()[:-8], "row 7 stops after 1 of 4 cells"),
    "cut last cell": (wide()[:-2], "row 7, column 'Cedar' is blank"),
    "cut name": (long()[:-2], "'As'; it may be 'Ash' cut short"),
    "cut finding": (long()[:-5], "row 11 stops after 1 of 2 cells"),
    "cut quote": (lists(", ")[:-3], "line 7: unexpected end of data"),
    "two tables": (wide() + "\n" + wide("defect,Elm,Fir,Gum"), "row 9, column 'Ash' is 'Elm'"),
    "two long tables": (long() + long(), "the header is repeated"),
    "either way round": (turned("", "a,b,c,d,e,g"), "set the layout option"),
    "unquoted list": (lists(",", row="D{i},{names}"), "column 3 is 'Birch'; it has no heading"),
    "everyone": (lists(";") + "D9,all\n", "'all'; name each reviewer"),
    "unknown finder": (long() + "D9,NA\n", "'NA'; name the finder"),
    "no defect": (long() + ",Ash\n", "row 12, column 'defect' is blank"),
    "unexplained outcome": (
        long("defect,reviewer,ok", "D{i},{name},{outcome}", "01"),
        "outcome_column",
    ),
    "odd outcome": (SAME["long, words"] + "D9,Ash,partly\n", "'partly'"),
    "found and missed": (SAME["long, words"] + "D1,Ash,missed\n", "another row says"),
    "row numbers as defects": (long("id,title,reviewer", "{line},T{i},{name}"), "'title' repeats"),
    "totals for each reviewer": ("reviewer,defects\nAsh,4\nBirch,3\n", "list or count"),
    "defects for each reviewer": ("reviewer,defect\nAsh,D1;D2\nBirch,D2\n", "list or count"),
    "prose": ("Nothing here\nbut two lines\n", "no columns of marks"),
    "fractional tally": ("finders,defects\n1,3.5\n2,1\n", "'3.5'; give a whole number"),
    "thousands": ("finders;defects\n1;1.000\n2;7\n", "'1.000'; give a whole number"),
    "tally twice": ("finders,defects\n1,3\n1,4\n", "give each number one row"),
    "lost zeros": ("ch,freq\n101,3\n11,2\n", "'11'; .* keep leading zeros"),
    "unassigned row": (
        plus("revision", ["a", "a", "", "b", "b", "b"]),
        "row 4, column 'revision' is blank",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_doubt_is_refused_with_its_cause(name):
    text, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        reading(text)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("one mark among scores", {"ignore": ["elm"]}),
        ("times seen", {"reviewers": ["ash", "Birch", "Cedar"]}),
        ("finders with remarks", {"roster": NAMES}),
        ("a pair with no row", {"na": "missed"}),
        ("descriptions differ but places repeat", {"defect_column": "file,line"}),
        ("descriptions differ but places repeat", {"defect_column": ["file", "line"]}),
        ("gap among zeros", {"na": "missed"}),
        ("all NA", {"na": "absent"}),
        ("either way round", {"layout": "transposed"}),
        ("unexplained outcome", {"outcome_column": "ok"}),
        ("row numbers as defects", {"defect_column": "title"}),
        ("unassigned row", {"ignore": ["revision"]}),
    ],
)
def test_the_remedy_works(name, options):
    assert finds(reading(REFUSED[name][0], **options).data) == (NAMES, ROWS)


@pytest.mark.parametrize("row", ["{a},{b},{c}", "D{i},{a},{b},{c}", "{i},{a},{b},{c}"])
def test_without_a_header_the_first_row_is_data(row):
    result = reading(wide("", row))
    assert finds(result.data) == (("R1", "R2", "R3"), ROWS)
    assert "no header" in result.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        "1,2,3",
        "X,Y,Z",
        "A found?,B found?,C found?",
        "M,N,K",
        "User,Tester,Author",
        "JS,PR,NR",
        "=SUM(A1),<b>x</b>,$total$",
    ],
)
def test_reviewers_whose_names_look_like_something_else(names):
    assert finds(reading(wide(f"defect,{names}")).data) == (tuple(names.split(",")), ROWS)


def test_a_long_table_of_many_defects():
    rng = np.random.default_rng(1)
    matrix = rng.random((500, 3)) < 0.5
    pairs = rng.permutation(np.argwhere(matrix)).tolist()
    text = "defect,reviewer\n" + "".join(f"{i},{NAMES[j]}\n" for i, j in pairs)
    review = reading(text, reviewers=NAMES).data
    assert review.defects == tuple(dict.fromkeys(str(i) for i, _ in pairs))
    assert np.array_equal(review.matrix, matrix[list(map(int, review.defects))])


def test_a_comma_within_a_name_is_kept():
    text = long(row='D{i},"Team, {name}"')
    assert finds(reading(text).data) == (tuple(f"Team, {name}" for name in NAMES), ROWS)


def test_a_blank_column_among_blank_misses_is_a_reviewer_who_found_nothing():
    result = reading(plus("Dogwood", [""] * 6, X))
    assert result.data.per_reviewer.tolist() == [4, 3, 3, 0]
    assert "No marks at all from 'Dogwood'" in result.notes[0]


def test_a_name_that_may_be_misspelt_is_pointed_out():
    assert reading(long() + "D1,Brich\n").notes == (
        "'Brich' appears once, and was not taken for 'Birch'.",
    )
    assert not reading("defect,reviewer\nD1,Reviewer A\nD1,Reviewer B\nD1,R10\nD1,R1\n").notes


@pytest.mark.parametrize(
    "text",
    [
        plus("semgrep", FLAG),
        plus("Shipped", ["yes", "no", "no", "yes", "yes", "no"]),
        plus("Critical reader", FLAG),
        plus("Found by Group North", FLAG),
        wide("id,Ash,Birch,Cedar,title,Elm", PLUS[1] + "t{i},{v}", v=FLAG),
        wide("id,R1,R2,R3,lint", PLUS[1] + "{v}", v=FLAG),
    ],
)
def test_case_position_and_style_decide_nothing(text):
    result = reading(text)
    assert (result.data.per_reviewer.tolist(), result.notes) == ([4, 3, 3, 3], ())


@pytest.mark.parametrize("heading", ["Page", "PR", "Round", "type", "Group", "Gold"])
def test_marks_never_split_a_file_or_give_groups(heading):
    result = reading(plus(heading, FLAG))
    assert (result.data.reviewers, result.data.groups) == ((*NAMES, heading), None)
    assert result.notes == (f"These hold marks, so were read as reviewers: {heading!r}.",)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (plus("Major", FLAG), "Major"),
        (plus("Elm", ["p3", "p4"] * 3), "Elm"),
        (plus("Elm", "112131"), "Elm"),
        (plus("Elm", [""] * 6), "Elm"),
        (wide() + "Exported from the tracker\n", "Exported from the tracker"),
        (wide() + "All,1,1,1\n", "All"),
    ],
)
def test_what_could_have_counted_and_was_left_out_is_warned_of(text, name):
    with pytest.warns(ReadingWarning, match=f"left out: '{name}'"):
        assert finds(rc.read(io.StringIO(text))) == (NAMES, ROWS)


def test_a_reviewer_with_the_name_of_a_flag_can_be_listed():
    for option in "roster", "reviewers":
        result = reading(plus("Major", FLAG), **{option: [*NAMES, "Major"]})
        assert result.data.per_reviewer.tolist() == [4, 3, 3, 3]


def test_the_manual_lists_every_flag():
    page = (Path(__file__).parent.parent / "docs" / "reference" / "input-files.md").read_text(
        "utf-8"
    )
    assert ", ".join(FLAGS.split()) in " ".join(page.split())


def test_a_totals_row_of_ones_is_not_a_defect():
    assert reading("defect,A,B\nD1,1,0\nD2,0,1\nTotal,1,1\n").data.frequencies.tolist() == [2, 0]


def test_the_account_of_what_was_read():
    result = reading("Title\n\n" + plus("Fixed", FLAG) + "M1,,,,\nTotal,4,3,3,\nSee the minutes\n")
    assert (result.layout, result.ignored_columns) == ("wide", ("Fixed",))
    assert result.ignored_rows == (1, 11, 12)
    assert (result.data.found, result.data.defects[-1]) == (6, "M1")
    layouts = [reading(text).layout for text in (long(), lists(";"), turned())]
    assert layouts == ["long", "lists", "transposed"]


@pytest.mark.parametrize("text", [wide(), long(), lists(";"), turned()])
def test_roster_and_selection(text):
    review = reading(text, roster=["ash", "Birch", "Cedar", "Dogwood"]).data
    assert review.reviewers == (*NAMES, "Dogwood")
    assert review.frequencies.tolist() == [3, 2, 1, 0]
    assert reading(text, reviewers=["Cedar", "Ash"]).data.per_reviewer.tolist() == [3, 4]
    with pytest.raises(ValueError, match="'Cedar' is not on the roster"):
        reading(text, roster=["Ash", "Birch"])
    with pytest.raises(ValueError, match="reviewers option names 'Elm'"):
        reading(text, reviewers=["Ash", "Elm"])


def test_groups():
    assert reading(plus("Type", ["a", "A ", "b", "", "b", "a"])).data.groups == (
        *"aab",
        "(none)",
        *"ba",
    )
    assert reading(plus("severity", "121212"), group="severity").data.groups == tuple("121212")
    result = reading("defect,reviewer,type\nD1,A,\nD1,B,ui\nD2,A,db\nD2,B,ui\n")
    assert result.data.groups == ("ui", "db")
    assert "disagree" in result.notes[0]


@pytest.mark.parametrize(
    "table",
    [
        lambda r: wide("Revision,defect,Ash,Birch,Cedar", r + ",D{i},{a},{b},{c}"),
        lambda r: long("defect,reviewer,review_id", "D{i},{name}," + r),
        lambda r: turned(defects="D1,D2,D3,D4,D5,D6,document", after="," + r),
    ],
)
def test_several_reviews_are_never_pooled(table):
    text = table("1") + table("2").split("\n", 1)[1]
    readings = rc.read_all(io.StringIO(text))
    assert [(r.name, finds(r.data)) for r in readings] == [(n, (NAMES, ROWS)) for n in "12"]
    with pytest.raises(ValueError, match=r"holds 2 reviews \('1', '2'\); choose one"):
        rc.read(io.StringIO(text))
    assert reading(text, review="2").name == "2"
    with pytest.raises(ValueError, match="names '3'; give one of '1', '2'"):
        reading(text, review="3")


@pytest.mark.parametrize(
    ("text", "per_reviewer"),
    [
        ("finders,defects\n1,11\n2,8\n3,0\n", None),
        ("k,f\n2,8\n1,11\n3,0\n0,4\n", None),
        ("Times found;Count\n1;11\n2;8\n3;0\nTotal;19\n", None),
        ("found by,number of defects\n1,11\n2,8\n3,0\n", None),
        ("f1,f2,f3\n11,8,0\n", None),
        ("f1,f2,f3,n1,n2,n3\n11,8,0,10,9,8\n", [10, 9, 8]),
        ('{"frequencies": [11, 8, 0], "per_reviewer": [10, 9, 8]}', [10, 9, 8]),
    ],
)
def test_tallies(text, per_reviewer):
    counts = reading(text).data
    assert isinstance(counts, rc.Counts)
    assert counts.frequencies.tolist() == [11, 8, 0]
    assert np.array_equal(counts.per_reviewer, per_reviewer)


def test_a_roster_pads_tallies():
    assert reading("k,f\n1,5\n2,3\n", roster=NAMES).data.frequencies.tolist() == [5, 3, 0]


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C,count\n1,0,0,3\n1,1,0,2\n0,1,1,1\n",
        "A,B,C,size\n1,0,0,3\n1,1,0,2\n0,1,1,1\n",
        "A,B,C,0\n1,0,0,3\n1,1,0,2\n0,1,1,1\n",
        "F,N,T,n\n1,0,0,3\n1,1,0,2\n0,1,1,1\n",
        '"","A","B","C","Freq"\n"1",1,0,0,3\n"2",1,1,0,2\n"3",0,1,1,1\n',
        "A,B,C,Anzahl\n1,0,0,3\n1,1,0,2\n0,1,1,1\n0,0,1,0\n0,1,0,0\n",
        "100\n100\n100\n110\n110\n011\n",
        "100 3\n110 2\n011 1\n",
        "100 3 2.5; 110 2 4; 011 1 9;",
        "comment three readers; glabel(1)=Code; 100 3 25; 110 2 30; 011 1 27;",
        "ch,freq\n100,3\n110,2\n011,1\n",
        "/* two groups */ 100 1 2; 110 2 0;\n011 0 1;",
        "100 1 25;\n100 1 30;\n100 1 2.5;\n110 1 4;\n110 1 4;\n011 1 9;\n",
    ],
)
def test_histories_count_as_often_as_they_say(text):
    assert reading(text).data.per_reviewer.tolist() == [5, 3, 1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A,B,C,Anzahl\n1,0,0,3\n1,1,0,2\n0,1,1,1\n", "Anzahl"),
        ("id,A,B,C,count\np,1,0,0,3\nq,1,1,0,2\nr,0,1,1,1\n", "count"),
        ("100 3 25; 110 2 30; 011 1 27;", "1"),
        ("100 2 1; 100 1 0; 110 2 1; 011 1 1;", "1"),
    ],
)
def test_numbers_that_may_be_counts_are_refused_until_named(text, name):
    with pytest.raises(ValueError, match="the count_column option"):
        reading(text)
    assert reading(text, count_column=name).data.per_reviewer.tolist() == [5, 3, 1]


def test_line_1_and_round_1_are_numbers():
    text = "round,file,line,tool\n1,a.py,1,Ash\n1,a.py,1,Birch\n1,b.py,1,Ash\n"
    assert reading(text).data.defects == reading(text, review="1").data.defects
    assert reading(text).data.defects == ("a.py:1", "b.py:1")


def test_named_defects_have_no_count():
    review = reading("defect,A,B,size\nD1,1,0,30\nD2,1,1,20\nD3,0,1,20\n").data
    assert review.frequencies.tolist() == [2, 1]


def test_the_labels_of_groups():
    text = "glabel(1)=Logic;\nglabel(2)=Style;\n10 2 0 7;\n11 1 1 9;\n"
    assert reading(text).data.groups == (*["Logic"] * 3, "Style")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"reviewers": "Ash"}, TypeError, "reviewers is 'Ash'; give a list"),
        ({"sheet": 1}, TypeError, "sheet is 1; give a string"),
        ({"colour": "red"}, TypeError, "colour is not an option"),
        ({"na": "zero"}, ValueError, "na is 'zero'; give one of 'missed', 'absent'"),
        ({"separator": ";;"}, ValueError, "give one character"),
        ({"sheet": "Data"}, ValueError, "not a workbook"),
        ({"ignore": ["Elm"]}, ValueError, "ignore option names 'Elm'"),
        ({"encoding": "utf-99"}, ValueError, "unknown encoding"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        reading(wide(), **options)


CALLED = ["semgrep", "Ann Lee", "F", "D1", "gpt-5 (high)", "Tester", "0xdead", "7", "N"]


@pytest.mark.parametrize("folder", ["inspections", "reviews", "verdicts"])
def test_real_reviews_read_whole_with_no_warning(reference_data, folder):
    paths = sorted((reference_data / folder).rglob("*.csv"))
    assert paths
    for path in paths:
        header, *rows = (line.split(",") for line in path.read_text().splitlines())
        first = header.index("R1")
        review = rc.read(path)
        assert review.reviewers == tuple(header[first:])
        assert review.matrix.tolist() == [[cell == "1" for cell in row[first:]] for row in rows]
        groups = tuple(row[1] or "(none)" for row in rows)
        assert review.groups == (groups if first == 2 else None), path
        names = [*CALLED, *header[first + len(CALLED) :]][: len(header) - first]
        renamed = "\n".join(map(",".join, [header[:first] + names, *rows]))
        assert wide_form(rc.read(io.StringIO(renamed))) == (names, review.matrix.tolist()), path


def wide_form(review):
    return list(review.reviewers), review.matrix.tolist()
