"""From marks to a matrix, and from a matrix to a review with the right reviewers."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from recapture._base.checks import check_reviewers
from recapture._model.review import Review
from recapture.readers._reading import ReadOptions, listing, quote
from recapture.readers._sheet import Column, Mask, Sheet, unmarked
from recapture.readers._words import BLANK, CROSSES, FOUND, MISSED, NA, OTHER, TICKS, fold

NA_REMEDY = (
    "set the na option to 'missed' if the reviewer missed the defect, "
    "or to 'absent' if they did not take part"
)


def read_marks(table: Sheet, columns: list[Column], options: ReadOptions) -> tuple[Mask, Mask]:
    """Return which cells say "found", and which say that the reviewer was absent."""
    spellings = {fold(cell) for column in columns for cell in column.distinct}
    ticked = bool(spellings & TICKS)
    spelt_out = any(column.tally[MISSED] for column in columns)
    found = np.zeros((len(table), len(columns)), np.bool_)
    unknown = found.copy()
    for j, column in enumerate(columns):
        marks = _crosses_as_misses(table, column) if ticked else column.marks
        if column.tally[OTHER]:
            remedy = (
                "mark a defect 1 or x if found, and 0 or blank if missed, "
                "or leave out what is not a reviewer with the ignore option"
            )
            raise table.error(column, int(np.argmax(marks == OTHER)), remedy)
        found[:, j] = marks == FOUND
        unknown[:, j] = marks == NA
        # Where misses are written out, a blank is something else: data frames save NA that way.
        if column.tally[MISSED] or (spelt_out and not column.tally[FOUND]):
            unknown[:, j] |= marks == BLANK
    if len(columns) > 1:
        unknown[unmarked(columns)] = False  # A defect that was raised some other way.
    if unknown.any() and options.na != "absent":
        if options.na is None:
            row, j = divmod(int(unknown.argmax()), len(columns))
            raise table.error(columns[j], row, NA_REMEDY)
        table.notes.append(f"Cells that are NA or blank were read as missed: {unknown.sum():,}.")
        unknown[:] = False
    return found, unknown


def _crosses_as_misses(table: Sheet, column: Column) -> NDArray[np.uint8]:
    crosses = {cell for cell in column.distinct if fold(cell) in CROSSES}
    if not crosses:
        return column.marks
    crossed = np.array([cell in crosses for cell in column.cells])
    if column.tally[BLANK] or column.tally[MISSED]:
        remedy = (
            "beside ticks and other misses it could mean found or missed, so use one mark for each"
        )
        raise table.error(column, int(crossed.argmax()), remedy)
    table.notes.append("Beside ticks, a cross was read as missed.")
    return np.where(crossed, MISSED, column.marks).astype(np.uint8)


def group_labels(column: Column) -> list[str]:
    labels: dict[str, str] = {"": "(none)"}
    names = {c: labels.setdefault(fold(c), c.strip()) for c in dict.fromkeys(column.cells)}
    return list(map(names.__getitem__, column.cells))


def assemble(
    table: Sheet,
    options: ReadOptions,
    matrix: Mask,
    reviewers: list[str],
    absent: Mask,
    defects: list[str] | None,
    groups: list[str] | None,
) -> Review:
    """Leave out absent reviewers, and add those on the roster who found nothing."""
    if absent.any():
        names = listing(np.array(reviewers, object)[absent])
        table.notes.append(f"Left out, as absent for some or all of the review: {names}.")
        if absent.all():
            raise ValueError("every reviewer was absent for some defects; split up the review")
    present = {fold(name): j for j, name in enumerate(reviewers) if not absent[j]}
    chosen = [reviewers[j] for j in present.values()]
    if options.roster is not None:
        roster = {fold(name): name for name in options.roster}
        if strangers := [name for name in chosen if fold(name) not in roster]:
            raise ValueError(
                f"{quote(strangers[0])} is not on the roster; add them to the roster option, "
                "or correct the name"
            )
        listed = set(map(fold, reviewers))
        chosen += [name for key, name in roster.items() if key not in listed]
    check_reviewers("the review", len(chosen))
    if chosen != reviewers:
        matrix = np.pad(matrix[:, ~absent], ((0, 0), (0, len(chosen) - len(present))))
    review = Review(matrix, [" ".join(name.split()) for name in chosen], groups=groups)
    # The readers have shown these names to be distinct, which takes a fifth of a large read.
    review._defects = None if defects is None else tuple(defects)
    return review
