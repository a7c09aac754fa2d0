"""What goes into the readers, and what comes out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any

from recapture._base.checks import check_options
from recapture._model.counts import Counts
from recapture._model.review import Review
from recapture.readers._words import fold

LAYOUTS = {
    "wide": "a row for each defect, a column for each reviewer",
    "transposed": "a row for each reviewer, a column for each defect",
    "long": "a row for each finding",
    "lists": "a list of finders for each defect",
    "histories": "a count for each pattern of finders",
    "tallies": "tallies only",
}
CHOICES = {"layout": tuple(LAYOUTS), "na": ("missed", "absent", "unseen")}
LISTS = ("reviewers", "roster", "ignore", "escaped")
COLLATE = "group them with 'recapture collate' or rc.collate"


class ReadingWarning(UserWarning):
    """Something that could change the answer was left out or assumed in reading a review."""


class RefusalError(ValueError):
    """A refusal of ours, unlike the errors that a library raises for a damaged file."""


class NoReviewError(ValueError):
    """A table that holds no review at all, unlike one with a mistake in it."""


class EmptyError(NoReviewError):
    """A file with nothing in it, which among several is a reviewer's who found nothing."""


def option(meaning: str) -> Any:
    return field(default=None, metadata={"help": meaning})


@dataclass
class ReadOptions:
    """The settings that settle what a file leaves open. The command has a flag for each."""

    sheet: str | None = option("the sheet of a workbook, or the Markdown table, to read")
    review: str | None = option("the review to read from a file that holds several")
    layout: str | None = option("how the table is laid out")
    reviewers: Sequence[str] | None = option("the reviewers to read; the rest are left out")
    roster: Sequence[str] | None = option("all who took part, even if they found nothing")
    ignore: Sequence[str] | None = option("columns to leave out")
    escaped: Sequence[str] | None = option("finders, such as 'customer', that mark an escape")
    group: str | None = option("the column that gives each defect's type")
    defect_column: str | None = option("the column or columns, as A,B, that identify a defect")
    reviewer_column: str | None = option("the column that names the finders")
    outcome_column: str | None = option("the column that says found or missed")
    review_column: str | None = option("the column that says which review a row belongs to")
    count_column: str | None = option("the column that counts the defects with each pattern")
    na: str | None = option("what NA means: a miss, an absent reviewer, or a part not looked at")
    encoding: str | None = option("the encoding of a text file, such as cp1252")
    separator: str | None = option("the character between the cells of a text file")

    def __post_init__(self) -> None:
        if isinstance(self.escaped, str):
            self.escaped = [self.escaped]
        if isinstance(self.defect_column, list | tuple):
            self.defect_column = ",".join(self.defect_column)
        for name, value in vars(self).items():
            if value is None:
                continue
            if name in LISTS:
                if isinstance(value, str) or not isinstance(value, Iterable):
                    raise TypeError(f"{name} is {value!r}; give a list of names")
                setattr(self, name, tuple(map(str, value)))
            elif not isinstance(value, str):
                raise TypeError(f"{name} is {value!r}; give a string")
            elif name in CHOICES and value not in CHOICES[name]:
                raise ValueError(f"{name} is {value!r}; give one of {listing(CHOICES[name])}")
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"separator is {self.separator!r}; give one character")

    @classmethod
    def of(cls, options: dict[str, Any]) -> ReadOptions:
        check_options(options, [each.name for each in fields(cls)])
        return cls(**options)


@dataclass(frozen=True)
class Reading:
    """One review in a file, with an account of how it was read.

    `name` is its sheet, or its value in a review column. `layout` is a key of `LAYOUTS`.
    `ignored_rows` are numbered as in a spreadsheet. `notes` state whatever could change the answer
    and was left out or assumed. `rejected` counts the findings that triage left out.
    """

    data: Review | Counts[float]
    layout: str
    name: str | None = None
    ignored_rows: tuple[int, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    rejected: int = 0


def quote(text: str) -> str:
    """Show a cell in a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + rest


def folded(*names: Iterable[str] | None) -> set[str]:
    """Gather the names that some options give, ready to be matched."""
    return {fold(name) for given in names for name in given or ()}


def chosen_sheets(names: list[str], sheet: str | None) -> list[str]:
    chosen = [name for name in names if sheet is None or fold(name) == fold(sheet)]
    if sheet is not None and not chosen:
        raise RefusalError(f"sheet is {quote(sheet)}; give one of {listing(names)}")
    return chosen


@contextmanager
def damage_reported(what: str) -> Iterator[None]:
    """The archive and workbook parsers raise a dozen kinds of error for a damaged file."""
    try:
        yield
    except (RefusalError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise ValueError(
            f"it is damaged, cut short or not {what} ({error}); save it again"
        ) from None
