"""From marks to a matrix, and from a matrix to a review with the right reviewers."""

from __future__ import annotations

import re
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from recapture._base.checks import MAX_DEFECTS, check_reviewers
from recapture._base.text import plural
from recapture._model.review import Review
from recapture.readers._reading import ReadOptions, folded, listing, quote
from recapture.readers._sheet import Column, Sheet, blank_rows
from recapture.readers._texts import Mask, Texts
from recapture.readers._words import (
    BLANK,
    CIRCLE,
    CROSS,
    DASH,
    ERROR,
    FOUND,
    MISSED,
    NA,
    OTHER,
    TICK,
    fold,
    mark_before_remark,
    number,
)

NOT_A_MARK = (
    "mark a defect 1 or x if found, and 0 or blank if missed, "
    "or leave out what is not a reviewer with the ignore option"
)
NA_REMEDY = (
    "set the na option to 'missed' if the reviewer missed the defect, to 'unseen' if they did not "
    "look at that part, or to 'absent' if they did not take part"
)


def meanings(columns: list[Column]) -> NDArray[np.intp]:
    """Return what each kind of cell means in these columns: FOUND, MISSED, or itself."""
    used = np.sum([column.cells.tally for column in columns], axis=0)
    meaning = np.arange(ERROR + 1)
    meaning[[TICK, DASH]] = FOUND, MISSED
    # A circle is an empty box beside a tick or a filled circle, and otherwise means yes.
    meaning[CIRCLE] = MISSED if used[FOUND] or used[TICK] else FOUND
    meaning[CROSS] = MISSED if used[TICK] or (used[CIRCLE] and not used[FOUND]) else FOUND
    return meaning


def read_marks(
    table: Sheet, columns: list[Column], options: ReadOptions, wanted: Mask
) -> tuple[Mask, Mask]:
    """Return which cells say "found", and which are NA. Only the `wanted` rows must make sense."""
    meaning = meanings(columns)
    for column in columns:
        _check_marks(table, column, meaning, wanted)
    tallies = [np.bincount(meaning, column.cells.tally, ERROR + 1) for column in columns]
    spelt_out = any(tally[MISSED] for tally in tallies)
    # A row of blanks is a defect that was raised some other way.
    asked = wanted.copy()
    asked[blank_rows(columns, len(table))] &= len(columns) == 1
    found, unknown = np.zeros((2, len(columns), len(table)), np.bool_)
    for j, (column, tally) in enumerate(zip(columns, tallies, strict=True)):
        found[j] = column.cells.among(meaning == FOUND)
        gaps = meaning == NA
        # Where misses are written out, a blank is something else: data frames save NA that way.
        gaps[BLANK] = tally[MISSED] or (spelt_out and (options.na == "unseen" or not tally[FOUND]))
        if tally[gaps].any():
            unknown[j] = column.cells.among(gaps) & asked
            if options.na is None:
                table.refuse(column, unknown[j], NA_REMEDY)
        elif spelt_out and tally[BLANK] and (column.cells.blank & asked).any():
            table.notes.append(f"The blanks under {quote(column.name)} were read as misses.")
    return found.T, unknown.T


def _check_marks(table: Sheet, column: Column, meaning: NDArray[np.intp], wanted: Mask) -> None:
    tally = column.cells.tally
    if any(tally[OTHER:]):
        table.refuse(column, (column.cells.kinds >= OTHER) & wanted, NOT_A_MARK)
    unpaired = meaning[CROSS] == MISSED and not (tally[TICK] or tally[CIRCLE])
    if unpaired and (tally[BLANK] or tally[MISSED]):
        remedy = (
            "beside ticks and other misses it could mean found or missed, so use one mark for each"
        )
        table.refuse(column, column.cells.kinds == CROSS, remedy)
    if tally[CIRCLE] and meaning[CIRCLE] == FOUND:
        table.notes.append("A circle was read as found, and any cross as missed.")
    if any(tally[:DASH]) and any(map(mark_before_remark, column.cells.sample)):
        table.notes.append("The remarks that follow some marks were left out.")


def whole_numbers(table: Sheet, column: Column, most: int = MAX_DEFECTS) -> list[int]:
    values = [_count(cell) for cell in column.cells]
    faulty = np.array([value is None or value > most for value in values], np.bool_)
    table.refuse(column, faulty, f"give a whole number from 0 to {most}, in digits alone")
    return [value or 0 for value in values]


def _count(text: str) -> int | None:
    """1.000 could be one or a thousand, so it is no count."""
    value = None if re.search(r"[1-9]\d*\.\d{3}$", text) else number(text)
    return int(value) if value is not None and value >= 0 and value.is_integer() else None


def group_labels(cells: Texts) -> list[str]:
    labels = np.array([name or "(none)" for name in cells.names], object)
    return list(labels[cells.identified[1]])


def assemble(
    table: Sheet,
    options: ReadOptions,
    found: Mask,
    unknown: Mask,
    reviewers: list[str],
    defects: Texts | None,
    groups: list[str] | None,
) -> Review:
    """Settle the `unknown` cells, and add those on the roster who found nothing."""
    gaps = np.asarray(unknown.any(0))
    silent = _silent(reviewers, options, gaps & (options.na == "absent"))
    if gaps.any() and options.na == "missed":
        cells = plural(int(unknown.sum()), "cell")
        table.notes.append(f"As asked, a miss was assumed for {cells} with NA or no entry.")
    elif gaps.any() and options.na == "absent":
        if gaps.all():
            raise ValueError("every reviewer has an NA; set the na option to 'unseen' or 'missed'")
        absent = listing(compress(reviewers, gaps))
        table.notes.append(
            f"These were left out, as absent for some or all of the review: {absent}."
        )
        found, reviewers = found[:, ~gaps], list(compress(reviewers, ~gaps))
    seen = ~unknown if gaps.any() and options.na == "unseen" else None
    check_reviewers("the review", len(reviewers) + len(silent))
    if silent:
        padding = (0, 0), (0, len(silent))
        found = np.pad(found, padding)
        seen = None if seen is None else np.pad(seen, padding, constant_values=True)
    names = [" ".join(name.split()) for name in reviewers + silent]
    review = Review(found, names, groups=groups, seen=seen)
    # These are known to be distinct, and stay packed until somebody asks for them.
    review._defects = defects and Texts(defects.spellings, defects.codes)
    return review


def _silent(reviewers: list[str], options: ReadOptions, absent: Mask) -> list[str]:
    """Return those on the roster whom the table does not name."""
    if options.roster is None:
        return []
    roster = {fold(name): name for name in options.roster}
    if strangers := [name for name in compress(reviewers, ~absent) if fold(name) not in roster]:
        raise ValueError(
            f"{quote(strangers[0])} is not on the roster; add them to the roster option, "
            "or correct the name"
        )
    listed = folded(reviewers)
    return [name for key, name in roster.items() if key not in listed]
