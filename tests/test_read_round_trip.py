"""Any review, in any layout and format, reads back the same or is refused with the cause."""

import csv
import gzip
import io
import json
import lzma
import re

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st
from odf import opendocument, table, text

import recapture as rc
from recapture.readers._headings import IDENTIFIERS, Role, names_a_total, role
from recapture.readers._words import OTHER, fold, kind

# Words that mean something to the readers, and the punctuation that separates things.
WORDS = "Ash semgrep R1 D1 Page PR Round type Tester id f1 k n F x yes 0 1 2 07 1.5 ✓ NA Zoë 東"
WORDS += " count Total fixed none meeting production"
PIECE = st.sampled_from([*WORDS.split(), *" ,;|/&'\"\\*_`#()[]<>-.:?"])
PRINTABLE = st.characters(exclude_categories=["C", "Z"])
NAME = st.one_of(
    st.sampled_from(WORDS.split()),
    st.lists(PIECE | PRINTABLE, min_size=1, max_size=4).map("".join),
    st.text(st.characters(categories=["L"], max_codepoint=0x17F), min_size=2, max_size=6),
).map(lambda name: " ".join(name.split()))


@st.composite
def reviews(draw):
    reviewers = draw(st.lists(NAME.filter(fold), min_size=2, max_size=4, unique_by=fold))
    defects = draw(st.lists(NAME.filter(fold), min_size=1, max_size=6, unique_by=fold))
    row = st.lists(st.booleans(), min_size=len(reviewers), max_size=len(reviewers))
    return rc.Review([draw(row) for _ in defects], reviewers, defects)


def cells(review):
    return zip(review.defects, review.matrix.astype(int).tolist(), strict=True)


def wide(review):
    return [["defect", *review.reviewers], *([defect, *row] for defect, row in cells(review))]


def transposed(review):
    return [["reviewer", *review.defects], *[*map(list, zip(*wide(review), strict=True))][1:]]


def outcomes(review):
    rows = (
        [d, *pair] for d, row in cells(review) for pair in zip(review.reviewers, row, strict=True)
    )
    return [["defect", "reviewer", "found"], *rows]


def long(review):
    return [["defect", "reviewer"], *(row[:2] for row in outcomes(review)[1:] if row[2])]


def lists(review):
    rows = ([d, "; ".join(np.compress(row, review.reviewers))] for d, row in cells(review))
    return [["defect", "found by"], *(row for row in rows if row[1])]


def histories(review):
    patterns, counts = np.unique(review.matrix.astype(int), axis=0, return_counts=True)
    return [[*review.reviewers, "count"], *np.column_stack([patterns, counts]).tolist()]


def delimited(rows, separator=","):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    return file.getvalue().encode()


def markdown(rows):
    lines = [" | ".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(c)) for c in row) for row in rows]
    lines.insert(1, "|".join("-" * len(rows[0])))
    return "".join(f"| {line} |\n" for line in lines).encode()


def xlsx(rows):
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as workbook:
        sheet = workbook.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    return file.getvalue()


def ods(rows):
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for values in rows:
        sheet.addElement(row := table.TableRow())
        for value in values:
            row.addElement(cell := table.TableCell(valuetype="string"))
            cell.addElement(text.P(text=str(value)))
    document.spreadsheet.addElement(sheet)
    document.write(file := io.BytesIO())
    return file.getvalue()


def records(rows):
    return json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]).encode()


FORMATS = {
    "commas": delimited,
    "semicolons, gzip": lambda rows: gzip.compress(delimited(rows, ";")),
    "tabs, xz": lambda rows: lzma.compress(delimited(rows, "\t"), preset=0),
    "markdown": markdown,
    "xlsx": xlsx,
    "ods": ods,
    "json": records,
    "pandas": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]),
    "polars": lambda rows: pytest.importorskip("polars").DataFrame(rows[1:], rows[0], orient="row"),
}


def pairs(review):
    return {(review.defects[i], review.reviewers[j]) for i, j in np.argwhere(review.matrix)}


def is_same(layout, result, review):
    if not isinstance(result, rc.Review):
        return False
    if layout in (long, lists):  # These show only the finds.
        return pairs(result) == pairs(review)
    if layout is histories:
        rows = sorted(result.matrix.tolist()) == sorted(review.matrix.tolist())
        return rows and result.reviewers == review.reviewers
    return wide(result) == wide(review)


def is_reserved(name):
    """The manual gives these names a meaning of their own."""
    flag = role(name) not in (None, Role.FINDER)
    return flag or names_a_total(name, loosely=True) or kind(name) != OTHER or name == "meeting"


@pytest.mark.parametrize("layout", [wide, transposed, outcomes, long, lists, histories])
@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=25)
@given(review=reviews())
def test_round_trip(layout, form, review):
    rows = layout(review)
    if form in ("json", "polars") and len(set(rows[0])) < len(rows[0]):
        return  # These cannot be written.
    saved = FORMATS[form](rows)
    try:
        [result] = rc.read_all(io.BytesIO(saved) if isinstance(saved, bytes) else saved)
    except ValueError as error:
        refusal = str(error)
    else:
        if not is_same(layout, result.data, review):
            # Only the manual's own words and list separators may read otherwise, and not silently.
            names = *review.reviewers, *review.defects
            separated = layout in (long, lists, outcomes) and re.search(
                "[;|,/&+]", "".join(review.reviewers)
            )
            # A defect called "id" turns a transposed table into a true table of findings.
            long_too = layout is transposed and set(map(role, review.defects)) & {*IDENTIFIERS}
            assert separated or long_too or (result.notes and any(map(is_reserved, names))), rows
        return
    assert re.fullmatch("cannot read the input: .+; .+", refusal)


@pytest.mark.parametrize("layout", [wide, transposed, outcomes, long, lists, histories])
@pytest.mark.parametrize("form", FORMATS)
def test_ordinary_names_are_not_refused(layout, form):
    matrix = np.random.default_rng(1).random((12, 4)) < 0.6
    names = "Zoë O'Neil", "semgrep", "gpt-4.1 (high)", "東"
    review = rc.Review(matrix, names, [f'`a | b`, "{i}" <T>' for i in range(12)])
    saved = FORMATS[form](layout(review))
    assert is_same(
        layout, rc.read(io.BytesIO(saved) if isinstance(saved, bytes) else saved), review
    )
