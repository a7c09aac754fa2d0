"""The options for reading raw findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from recapture.readers._reading import ReadOptions, option


@dataclass
class RawOptions:
    """The settings that settle what a source leaves open. The command has a flag for each."""

    text_column: str | None = option("the column or columns, as A,B, that describe a finding")
    location_column: str | None = option("the column or columns, as A,B, that say where it is")
    reviewer_column: str | None = option("the column that names its author")
    review_column: str | None = option("the column that says which review it belongs to")
    ignore: Sequence[str] | None = option("columns to leave out")
    root: Sequence[str] | None = option("folders to take off the front of each location")
    sheet: str | None = option("the sheet of a workbook, or the Markdown table, to read")
    encoding: str | None = option("the encoding of a text file, such as cp1252")
    separator: str | None = option("the character between the cells of a text file")

    def __post_init__(self) -> None:
        self.reading = ReadOptions(
            **{name: getattr(self, name) for name in vars(self) if hasattr(ReadOptions, name)}
        )
        for name in "text_column", "location_column":
            if not isinstance(value := getattr(self, name), str | None):
                raise TypeError(f"{name} is {value!r}; give a string")
