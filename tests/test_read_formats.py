"""File formats, data frames, and files that are damaged or too large."""

import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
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
    check(rc.read(io.StringIO(content)))


@pytest.mark.parametrize("columns", [COLUMNS, FINDERS, {**COLUMNS, "R1": [True, True, None]}])
@pytest.mark.parametrize("maker", ["pandas.DataFrame", "polars.DataFrame", "pyarrow.table"])
def test_data_frames(maker, columns):
    library, constructor = maker.split(".")
    make = getattr(pytest.importorskip(library), constructor)
    check(rc.read(make(columns)))
    with pytest.raises(ValueError, match="column 'R2' is blank; set the na option"):
        rc.read(make({**COLUMNS, "R2": [0, None, 1]}))


def test_pandas_indexes_and_numbered_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(COLUMNS).set_index("defect")
    check(rc.read(frame))
    check(rc.read(frame.rename_axis(None)))
    check(rc.read(frame.T))
    assert rc.read(pandas.DataFrame(frame.to_numpy())).frequencies.tolist() == [2, 1]


def test_what_is_not_a_source():
    with pytest.raises(TypeError, match="source is a list; give a path"):
        rc.read([[1, 0]])


def test_workbooks():
    check(rc.read(ods(ROWS)))
    notes = [["Approved", "yes"], ["Pages", 12]]
    book = xlsx(hidden=["Old"], Notes=notes, Blank=[], Template=ROWS[:1], Data=ROWS, Old=ROWS)
    [reading] = rc.read_all(book)
    check(reading.data)
    assert reading.name == "Data"
    assert "'Notes', 'Blank', 'Template'" in reading.notes[-1]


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
        (lambda: xlsx(Data=[{"XFD": 1}, *[[]] * 5000, [1]]).getvalue(), "sheets span 81,952,768"),
        (lambda: ods([["x"]], copies=9000).getvalue(), "sheets span 81,000,000"),
        (lambda: json.dumps(RECORDS).encode()[:-5], "not valid JSON"),
        (lambda: b"[" * 10**5, "not valid JSON"),
        (lambda: b'[{"defect": "D1", "R1": 1, "R1": 0}]', "the key 'R1' twice"),
        (lambda: b"0101 2;\n011", "'011' has no ';'"),
        (lambda: b"0101 2;\n011 1;", "'011 1' lacks a count or differs"),
        (lambda: b"0101 2;\n0110 -1;", "'-1'; give a whole number"),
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
HEADING = st.sampled_from([*HEADINGS.split(), "", "fixed", "frequencies", "Ash"])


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
            "na": st.sampled_from(["missed", "absent"]),
            "roster": st.just(["R1", "R2", "Ash"]),
        },
    ),
)
def test_any_table_is_read_or_refused(header, rows, options):
    read_or_refuse("\n".join(map(",".join, [header, *rows])).encode(), **options)
