"""The table of results that sweeps and evaluations return."""

from __future__ import annotations

import csv
import io
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from recapture._base.checks import suggestion
from recapture._base.files import atomic_write
from recapture._base.sections import Section, as_html, as_text
from recapture._base.strict_json import json_ready, json_text
from recapture._base.text import inert
from recapture._version import __version__

FORMAT, FORMAT_VERSION = "recapture-table", 1
SUFFIXES = ".csv", ".json"
BACKENDS = "pandas", "polars", "pyarrow"
Backend = Literal["pandas", "polars", "pyarrow"]
_MOST_SHOWN = 60


class Table:
    """Rows of plain values, with the `seed`, `version` and `study` that produced them.

    Printing shows the columns in `shown`. Every export has them all. Two tables are equal
    when their columns and rows are the same to the bit.
    """

    notes: tuple[str, ...] = ()  # Printed below the rows.

    def __init__(
        self,
        columns: Sequence[str],
        rows: Sequence[Sequence[Any]],
        *,
        seed: int | None = None,
        study: Mapping[str, Any] | None = None,
        shown: Sequence[str] = (),
        version: str = __version__,
    ) -> None:
        self.columns = tuple(columns)
        self.shown = tuple(shown or columns)
        self.seed, self.study, self.version = seed, dict(study or {}), version
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> list[Any]:
        """One column's values."""
        if column not in self.columns:
            raise KeyError(
                f"no column is named {column!r}; {suggestion(str(column), self.columns)}"
            )
        place = self.columns.index(column)
        return [row[place] for row in self._rows]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (self.columns, repr(self.rows())) == (
            other.columns,
            repr(other.rows()),  # As text, in which NaN equals itself.
        )

    def rows(self) -> list[dict[str, Any]]:
        """A plain dict for each row."""
        return list(self)

    def to_dict(self) -> dict[str, Any]:
        """The rows and their origin, as plain data."""
        study = json_ready(self.study)
        return {"version": self.version, "seed": self.seed, "study": study, "rows": self.rows()}

    def to_frame(self, backend: Backend = "pandas") -> Any:
        """A data frame of the library named, which must be installed."""
        columns = {name: _one_type(self[name]) for name in self.columns}
        columns |= {name: [value] * len(self) for name, value in self._origin().items()}
        return as_frame(columns, backend)

    def to_csv(self) -> str:
        """Text that a spreadsheet could take for a formula gets a leading apostrophe."""
        text, origin = io.StringIO(), self._origin()
        lines = [[*self.columns, *origin], *([*row, *origin.values()] for row in self._rows)]
        csv.writer(text).writerows([_inert(cell) for cell in line] for line in lines)
        return text.getvalue()

    def to_json(self) -> str:
        """Strict JSON, which `Table.load` reads back. See docs/reference/stored-data.md."""
        special = [name for name in self.columns if any(map(_is_special, self[name]))]
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, "columns": self.columns}
        content |= {"shown": self.shown, "non_finite_columns": special} | self.to_dict()
        return json_text(content) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv or .json file, atomically."""
        text = self.to_csv() if check_suffix(path) == ".csv" else self.to_json()
        with atomic_write(path) as file:
            file.write(text.encode(errors="backslashreplace"))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Table:
        """Read a table that was saved as JSON."""
        try:
            content = json.loads(Path(path).read_bytes())
            if (content["format"], content["format_version"]) == (FORMAT, FORMAT_VERSION):
                return _from_json(content)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        raise ValueError(
            f"{path} is not a table in format {FORMAT_VERSION}; give a .json file that "
            "Table.save wrote, or upgrade recapture if a later version wrote it"
        )

    def __repr__(self) -> str:
        return as_text([self._section()])

    def _repr_html_(self) -> str:
        return as_html([self._section()])

    def _section(self) -> Section:
        columns = [self[name] for name in self.shown]
        rows = [*zip(*(map(format_cell, column[:_MOST_SHOWN]) for column in columns), strict=True)]
        numeric = [j for j, column in enumerate(columns) if str not in map(type, column)]
        size = f"[{len(rows)} of {len(self)} rows, {len(columns)} of {len(self.columns)} columns]"
        return Section("", rows, self.shown, numeric, [size, *self.notes])

    def _origin(self) -> dict[str, Any]:
        seed = self.seed if self.seed is None or self.seed < 2**63 else str(self.seed)
        return {"seed": seed, "version": self.version}


def as_frame(columns: Mapping[str, Any], backend: Backend) -> Any:
    import narwhals

    if backend not in BACKENDS:
        raise ValueError(f"backend is {backend!r}; {suggestion(str(backend), BACKENDS)}")
    if not find_spec(backend):
        raise ModuleNotFoundError(f"to_frame needs {backend}; run 'pip install {backend}'")
    return narwhals.from_dict(columns, backend=backend).to_native()


def check_suffix(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"the output is {os.fspath(path)!r}; give a name ending in .csv or .json")
    return suffix


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 9999 < abs(value) < 1e9 else f"{value:.4g}"
    return "" if value is None else str(value)


def _inert(cell: object) -> object:
    return cell if cell is None or isinstance(cell, Real) else inert(cell)


def _is_special(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _one_type(values: list[Any]) -> list[Any]:
    """A frame's column has one type, but a grid's axis may mix 0 with 0.5, or 1 with "all"."""
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) <= 1:
        return values
    convert = float if all(issubclass(kind, Real) for kind in kinds) else str
    return [None if value is None else convert(value) for value in values]


def _from_json(content: dict[str, Any]) -> Table:
    special = {None: math.nan, "inf": math.inf, "-inf": -math.inf}
    for row in content["rows"]:
        row.update({c: special.get(row[c], row[c]) for c in content["non_finite_columns"]})
    rows = [[row[name] for name in content["columns"]] for row in content["rows"]]
    rest = {name: content[name] for name in ("seed", "study", "shown", "version")}
    if not set(content["shown"]) <= set(content["columns"]):
        raise KeyError("shown")
    return Table(content["columns"], rows, **rest)
