"""File formats, data frames, and files that are damaged or too large."""

import gzip
import io
import json
import lzma
import sys
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st
from odf import opendocument, table, text

import recapture as rc
from recapture.readers import LAYOUTS

INPUTS = Path(__file__).parent / "data" / "inputs"
COLUMNS = {"defect": ["D1", "D2", "D3"], "R1": [1, 1, 0], "R2": [0, 1, 1]}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FINDERS = {"defect": COLUMNS["defect"], "found_by": [["R1"], ["R1", "R2"], ["R2"]]}


def check(review):
    assert (review.reviewers, review.defects) == (("R1", "R2"), ("D1", "D2", "D3"))
    assert review.matrix.tolist() == [[1, 0], [1, 1], [0, 1]]


def xlsx(hidden=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def ods(rows, copies=1):
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for values in rows:
        sheet.addElement(row := table.TableRow(numberrowsrepeated=copies))
        for value in values:
            row.addElement(
                cell := table.TableCell(valuetype="string", numbercolumnsrepeated=copies)
            )
            cell.addElement(text.P(text=str(value)))
    # LibreOffice pads a formatted sheet to its full size with empty cells.
    sheet.addElement(row := table.TableRow(numberrowsrepeated=10**6))
    row.addElement(table.TableCell(numbercolumnsrepeated=1024))
    document.spreadsheet.addElement(sheet)
    document.write(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["Équipe Zoë", "Réviewer A", "Sørøya"])
def test_encodings(encoding, name):
    content = (INPUTS / "clean.csv").read_text().replace("Reviewer A", name).encode(encoding)
    assert rc.read(io.BytesIO(content)).reviewers[0] == name


def test_encoding_and_separator_can_be_given():
    content = "defect:東:西\nD1:1:0\nD2:1:1\n".encode("euc-jp")
    assert rc.read(io.BytesIO(content), encoding="euc-jp", separator=":").reviewers == ("東", "西")


@pytest.mark.parametrize(
    "content",
    [
        *map(json.dumps, [RECORDS, COLUMNS, ROWS, FINDERS, {"title": "x", "defects": RECORDS}]),
        json.dumps(RECORDS, indent=2),
        json.dumps(dict(zip(*FINDERS.values(), strict=True))),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps([{key: value for key, value in r.items() if value} for r in RECORDS]),
    ],
)
def test_json(content):
    check(rc.read_all(io.StringIO(content))[0].data)


@pytest.mark.parametrize("columns", [COLUMNS, FINDERS, {**COLUMNS, "R1": [True, True, None]}])
@pytest.mark.parametrize("maker", ["pandas.DataFrame", "polars.DataFrame", "pyarrow.table"])
def test_data_frames(maker, columns):
    library, constructor = maker.split(".")
    make = getattr(pytest.importorskip(library), constructor)
    check(rc.read_all(make(columns))[0].data)
    with pytest.raises(ValueError, match="column 'R2' is blank; set the na option"):
        rc.read(make({**COLUMNS, "R2": [0, None, 1]}))


def test_pandas_indexes_and_numbered_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(COLUMNS).set_index("defect")
    check(rc.read(frame))
    check(rc.read(frame.rename_axis(None)))
    check(rc.read(frame.T))
    assert rc.read(pandas.DataFrame(frame.to_numpy())).frequencies.tolist() == [2, 1]


def test_frames_as_pandas_reshapes_them():
    pandas = pytest.importorskip("pandas")
    findings = pandas.DataFrame(FINDERS).explode("found_by").assign(found=1)
    finders = findings.groupby("defect")["found_by"]
    for collect in "unique", set, tuple, list, lambda names: [names.to_numpy()][0].tolist():
        check(rc.read(finders.agg(collect)))
        check(rc.read(finders.agg(collect).reset_index()))
        check(rc.read(io.StringIO(finders.agg(collect).to_csv())))
    check(rc.read(pandas.crosstab(findings.defect.array, findings.found_by.array)))
    pivot = {"index": "defect", "columns": "found_by", "fill_value": 0}
    check(rc.read(findings.pivot_table(["found"], **pivot)))
    for how in "max", "sum", "mean":
        margins = findings.pivot_table(["found"], **pivot, aggfunc=how, margins=True)
        check(rc.read_all(margins)[0].data)
    places = pandas.MultiIndex.from_tuples([("a.py", 1), ("a.py", 0), ("b.py", 1)])
    review = rc.read(pandas.DataFrame(COLUMNS, index=places).drop(columns="defect"))
    assert (review.defects, review.found) == (("a.py:1", "a.py:0", "b.py:1"), 3)


def test_the_items_of_a_list_are_never_split():
    content = json.dumps({"D1": ["Doe, J."], "D2": ["Roe; K.", "Doe, J."]})
    assert rc.read(io.StringIO(content)).reviewers == ("Doe, J.", "Roe; K.")


TABLE = "|defect|R1|R2|\n|-|:-:|-|\n|D1|x||\n|D2|x|x|\n|D3||x|\n"


@pytest.mark.parametrize(
    "content",
    [
        f'# Review, "final"; v2\n\nText with a | bar.\n\n{TABLE}\n- A list\n',
        f"```markdown\n{TABLE}```\n",
        "".join(f"> {line}\n" for line in TABLE.splitlines()),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("|D3", "\n|D3"),
        TABLE.replace("|-|:-:|-|\n", ""),
        TABLE.replace("R1", "**R1**").replace("D1", "[D1](d.md)").replace("D2", "`D2`"),
        TABLE.replace("|x|x|", "|<b>x</b>|&#10003;|").replace("x", "&#10003;"),
        "defect|found by\n-|-\nD1|_R1_\nD2|R1<br>R2\nD3|R2\n",
    ],
)
def test_markdown(content):
    check(rc.read(io.StringIO(content)))


def test_each_markdown_table_is_its_own_review():
    content = f"# Parser\n\n{TABLE[:-8]}\n# Lexer\n\n{TABLE}\n|Step|Owner|\n|-|-|\n|Fix|Ash|\n"
    readings = rc.read_all(io.StringIO(content))
    assert [(r.name, r.data.found) for r in readings] == [("Parser", 2), ("Lexer 2", 3)]
    assert "hold no review: 'Lexer 3'" in readings[0].notes[0]
    check(rc.read(io.StringIO(content), sheet="lexer 2"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("D2", "`a|b`"), "line 4 has more cells than its header"),
        (f"{TABLE}\nMore:\n|D4|x|x|\n", "line 8 is a row outside any table"),
        (TABLE.replace("|x|x|", "|x|~~x~~|"), "row 4, column 'R2' is '~~x~~'"),
    ],
)
def test_markdown_that_would_lose_cells(content, message):
    with pytest.raises(ValueError, match=message):
        rc.read(io.StringIO(content))


@pytest.mark.parametrize("packer", [gzip, lzma])
def test_packed_files(packer, tmp_path, monkeypatch):
    content = json.dumps(RECORDS).encode() + b" " * 5000
    (path := tmp_path / "review").write_bytes(packer.compress(content))
    check(rc.read(path))
    monkeypatch.setattr("recapture.readers._formats.MAX_FILE_BYTES", 5000)
    with pytest.raises(ValueError, match="over the limit"):
        rc.read(path)


def test_a_large_file_takes_a_few_times_its_size():
    rows = (f"D{i},{i * 7919},{'1,0,' * 10}{i % 2}\n" for i in range(10**5))
    content = (
        "defect,line," + ",".join(f"R{j}" for j in range(21)) + "\n" + "".join(rows)
    ).encode()
    tracemalloc.start()
    review = rc.read(io.BytesIO(content))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (review.per_reviewer[-1], review.defects[-1]) == (50_000, "D99999")
    assert peak < 4 * len(content)


def written(write):
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for i, row in enumerate(ROWS):
            sheet.write_row(i + 1, 0, row)
        write(sheet)
    return io.BytesIO(file.getvalue())


def test_a_stray_cell_far_below_the_table():
    book = written(lambda sheet: sheet.write("XFD1000000", "stray"))
    [reading] = rc.read_all(book)
    check(reading.data)
    assert reading.ignored_rows == (1_000_000,)


def test_merged_cells():
    def merge(sheet):
        sheet.merge_range("A1:C1", "Billing review", None)
        sheet.merge_range("B6:C6", 1, None)
        sheet.write("A6", "D4")
        sheet.merge_range("A7:C7", "Signed by the moderator", None)

    [reading] = rc.read_all(written(merge))
    assert (reading.data.frequencies.tolist(), reading.ignored_rows) == ([2, 2], (1, 7))


def test_formulas():
    check(rc.read(written(lambda sheet: sheet.write_formula("B3", "=2-1", None, 1))))
    check(rc.read(xlsx(Data=[*ROWS, ["Total", "=SUM(B2:B4)", "=SUM(C2:C4)"]])))
    check(rc.read(xlsx(Data=[[*ROWS[0], "Total"], *([*row, "=1+1"] for row in ROWS[1:])])))
    for book in (
        written(lambda sheet: sheet.write_formula("B3", "=2-1")),
        xlsx(Data=[*ROWS[:2], ["D2", "=2-1", 1]]),
    ):
        with pytest.raises(ValueError, match="row 3, column 'R1' is a formula with no saved"):
            rc.read(book)


def test_a_workbook_that_libreoffice_saved():
    for name in "saved.ods", "saved.xlsx", "saved.xls":
        path = INPUTS / "libreoffice" / name
        check(rc.read(path, sheet="Merged"))
        check(rc.read(path, sheet="Formulas"))
        with pytest.raises(ValueError, match="sheet 'Errors': row 3, column 'R1' is '#DIV/0!'"):
            rc.read_all(path)


def test_what_is_not_a_source():
    with pytest.raises(TypeError, match="source is a list; give a path"):
        rc.read([[1, 0]])
    with pytest.raises(ValueError, match="the list of files is empty"):
        rc.read([])


def test_workbooks():
    check(rc.read(ods(ROWS)))
    notes = [["Approved", "yes"], ["Pages", 12]]
    book = xlsx(hidden=["Old"], Notes=notes, Blank=[], Template=ROWS[:1], Data=ROWS, Old=ROWS)
    [reading] = rc.read_all(book)
    check(reading.data)
    assert reading.name == "Data"
    assert "'Notes', 'Template'" in reading.notes[-1]


def test_each_sheet_is_its_own_review():
    sheets = {"First": ROWS[:3], "Second": ROWS}
    assert [(r.name, r.data.found) for r in rc.read_all(xlsx(**sheets))] == [
        ("First", 2),
        ("Second", 3),
    ]
    check(rc.read(xlsx(**sheets), sheet="second"))
    with pytest.raises(ValueError, match="sheet is 'Third'; give one of 'First', 'Second'"):
        rc.read(xlsx(**sheets), sheet="Third")


def test_a_sheet_with_a_mistake_is_not_passed_over():
    with pytest.raises(ValueError, match="sheet 'Bad': row 5, column 'R1' is '#N/A'"):
        rc.read(xlsx(Good=ROWS, Bad=[*ROWS, ["D4", "#N/A", 1]]))


def archive(size, claimed=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(size))
        book.filelist[0].file_size = claimed or size
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "it is empty"),
        (lambda: b"\xef\xbb\xbf \n", "it is empty"),
        (lambda: b",,\n,,\n", "holds no table"),
        (lambda: bytes(range(256)) * 8, "it is binary"),
        (lambda: xlsx(Data=ROWS).getvalue()[:-200], "damaged, cut short or not a workbook"),
        (lambda: archive(10), "damaged, cut short or not a workbook"),
        (lambda: archive(10, claimed=3 * 10**9), "unpacks to 3,000 MB"),
        (lambda: archive(10**6, claimed=10), "damaged"),
        (lambda: xlsx(Data=[{"XFD": 1}, *[[1]] * 1300]).getvalue(), "sheets span 21,315,584"),
        (lambda: ods([["x"]], copies=9000).getvalue(), "sheets span 81,000,000"),
        (lambda: json.dumps(RECORDS).encode()[:-5], "not valid JSON"),
        (lambda: gzip.compress(b"defect,R1,R2\nD1,1,1\n")[:-6], "damaged, cut short"),
        (lambda: b"defect,R1,R2\n" + b"D1,1,1\n" * 20000 + b"\0\0\n", "binary|NUL"),
        (lambda: b"[" * 10**5, "not valid JSON"),
        (lambda: b'[{"defect": "D1", "R1": 1, "R1": 0}]', "the key 'R1' twice"),
        (lambda: b"0101 2;\n011", "'011' has no ';'"),
        (lambda: b"0101 2;\n011 1;", "'011 1' lacks a count or differs"),
        (lambda: b"0101 2;\n0110 -1;", "'0110 -1' has a count that is not a whole number"),
        (lambda: b"01.1 2;\n0110 1;", "na option"),
        (lambda: b"0101 20000000;", "counts 20,000,000 defects"),
        (lambda: b"1\n" * (10**7 + 2000), "10,002,000 rows"),
        (lambda: b"," * 10**4 + b"\nD1,1" * 10**4, "rows differ in length"),
        (
            lambda: b"defect,reviewer\n" + b"".join(b"D1,R%d\n" % j for j in range(1001)),
            "1,001 rev",
        ),
    ],
)
def test_bad_files(content, message):
    with pytest.raises(ValueError, match=message):
        rc.read(io.BytesIO(content()))


def test_a_file_past_the_size_limit(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(501 * 10**6)
    with pytest.raises(ValueError, match=r"large\.csv: it is over the limit of 500 MB"):
        rc.read(tmp_path / "large.csv")


def read_or_refuse(content, **options):
    refusal = None
    try:
        readings = rc.read_all(io.BytesIO(content), **options)
    except ValueError as error:
        refusal = str(error)
    if refusal is None:
        assert readings
        assert all(isinstance(reading.data, rc.Review | rc.Counts) for reading in readings)
    else:
        assert refusal.startswith("cannot read the input: ")
        assert "; " in refusal  # The remedy follows: a stray error from a library has none.
        assert "\n" not in refusal


SAMPLES = [path.read_bytes() for path in sorted(INPUTS.rglob("*.*"))]
SAMPLES += [json.dumps(RECORDS).encode(), ods(ROWS).getvalue()]
HEADINGS = "defect id title reviewer reviewers found missed review type count k f1 f2 ch R1 R2 D1"
CELLS = ["", "", "0", "0", "1", "1", "1", "2", "x", "NA", "Total", "R1; R2", "011", "✓", " ", "inf"]
HEADING = st.sampled_from(
    [*HEADINGS.split(), "", "fixed", "frequencies", "Ash", "valid", "duplicate of"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 2000), st.binary(max_size=8))
def test_a_damaged_file_is_read_or_refused(sample, where, cut, noise):
    start = int(where * len(sample))
    read_or_refuse(sample[:start] + noise + sample[start + cut :])


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.lists(HEADING, max_size=5),
    st.lists(st.lists(st.sampled_from(CELLS) | HEADING, max_size=5), max_size=6),
    st.fixed_dictionaries(
        {},
        optional={
            "layout": st.sampled_from(list(LAYOUTS)),
            "na": st.sampled_from(["missed", "absent", "unseen"]),
            "roster": st.just(["R1", "R2", "Ash"]),
        },
    ),
)
def test_any_table_is_read_or_refused(header, rows, options):
    read_or_refuse("\n".join(map(",".join, [header, *rows])).encode(), **options)


def test_a_library_that_cannot_load_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ImportError, match="python_calamine"):
        rc.read(INPUTS / "second-sheet.xlsx")
