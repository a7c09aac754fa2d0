"""Reading reviews from the files and tables in which people keep them."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from typing import Any

from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers._reading import (
    LAYOUTS,
    NoReviewError,
    Reading,
    ReadingWarning,
    ReadOptions,
    listing,
    quote,
)
from recapture.readers._words import fold

__all__ = ["LAYOUTS", "ReadOptions", "Reading", "ReadingWarning", "read", "read_all"]


def read(source: Any, **options: Any) -> Review | Counts[float]:
    """Read one review from a path, an open file, or a pandas, polars or Arrow table.

    Files may be delimited text, Markdown, workbooks, JSON or program MARK's `.inp`. A list of
    files, one for each reviewer, is one review. A table of tallies gives `Counts`.

    Whatever is ambiguous raises a `ValueError` that names the option that settles it; `ReadOptions`
    lists them. Whatever could change the answer and was left out or assumed is a `ReadingWarning`.

    >>> import io
    >>> review = read(io.StringIO("defect,found by\\nD1,R1; R2\\nD2,R2\\n"))
    >>> review.reviewers, review.frequencies.tolist()
    (('R1', 'R2'), [1, 1])
    """
    readings = read_all(source, **options)
    if len(readings) > 1:
        names = listing(reading.name or "" for reading in readings)
        raise ValueError(
            f"cannot read {_name(source)}: it holds {len(readings):,} reviews ({names}); choose "
            "one with the review option, or call read_all()"
        )
    if notes := readings[0].notes:
        message = " ".join([f"in reading {_name(source)}:", *notes])
        warnings.warn(message, ReadingWarning, stacklevel=2)
    return readings[0].data


def read_all(source: Any, **options: Any) -> list[Reading]:
    """Read every review in a source, each with an account of how it was read.

    >>> import io
    >>> [reading] = read_all(io.StringIO("Sprint 4\\ndefect,fixed,R1,R2\\nD1,1,1,1\\nD2,0,0,1\\n"))
    >>> reading.layout, reading.ignored_rows, reading.ignored_columns
    ('wide', (1,), ('fixed',))
    """
    settings = ReadOptions.of(options)
    try:
        readings = _read_source(source, settings)
        _check_ignored(readings, settings)
        return _choose(readings, settings.review)
    except ValueError as error:
        raise ValueError(f"cannot read {_name(source)}: {error}") from None


def _name(source: Any) -> str:
    if isinstance(source, list | tuple):
        return _name(source[0]) if len(source) == 1 else f"the {len(source):,} files"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the input"


def _read_source(source: Any, options: ReadOptions) -> list[Reading]:
    from recapture.readers._several import read_several

    if not isinstance(source, list | tuple):
        return _read_sheets(source, options)
    if not source:
        raise ValueError("the list of files is empty; give one for each reviewer")
    return _read_sheets(source[0], options) if len(source) == 1 else read_several(source, options)


def _read_sheets(source: Any, options: ReadOptions) -> list[Reading]:
    from recapture.readers._formats import grids
    from recapture.readers._layout.header import find_table
    from recapture.readers._reviews import read_table

    readings: list[Reading] = []
    skipped: list[str] = []
    reason, largest = "it has no visible sheet; set the sheet option", -1
    sheets = grids(source, options)
    for grid in sheets:
        if options.sheet is not None and grid.name is None:
            raise ValueError("it is not a workbook; leave out the sheet option")
        where = "" if grid.name is None else f"sheet {quote(grid.name)}: "
        try:
            readings += read_table(find_table(grid, options), options)
        except NoReviewError as error:
            skipped += [grid.name or ""] if grid.columns else []
            if (size := sum(map(len, grid.columns))) > largest:
                reason, largest = f"{where}{error}", size
        except ValueError as error:
            other = ", or choose another sheet with the sheet option" if len(sheets) > 1 else ""
            raise ValueError(f"{where}{error}{other}") from None
    if not readings:
        raise ValueError(reason)
    # A sheet that has only headings is a template, unless there is nothing else.
    empty = [r for r in readings if isinstance(r.data, Review) and not len(r.data.matrix)]
    if len(empty) < len(readings):
        skipped += [reading.name or "" for reading in empty]
        readings = [reading for reading in readings if reading not in empty]
    notes = [f"These sheets or tables hold no review: {listing(skipped)}."] if skipped else []
    return [replace(reading, notes=(*reading.notes, *notes)) for reading in readings]


def _check_ignored(readings: list[Reading], options: ReadOptions) -> None:
    ignored = {fold(name) for reading in readings for name in reading.ignored_columns}
    for name in options.ignore or ():
        if fold(name) not in ignored:
            raise ValueError(f"the ignore option names {quote(name)}; give the heading of a column")


def _choose(readings: list[Reading], review: str | None) -> list[Reading]:
    if review is None:
        return readings
    # In a workbook, a review's name starts with its sheet's, which may be left off.
    names = [f", {fold(reading.name or '')}" for reading in readings]
    chosen = [
        r for r, name in zip(readings, names, strict=True) if name.endswith(f", {fold(review)}")
    ]
    if not chosen:
        known = listing(reading.name for reading in readings if reading.name)
        remedy = f"give one of {known}" if known else "leave it out, as there is only one"
        raise ValueError(f"the review option names {quote(review)}; {remedy}")
    return chosen
