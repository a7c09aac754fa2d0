"""The flags that say how to read a file, for every subcommand that reads reviews."""

from __future__ import annotations

import argparse
import csv
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from recapture.readers import Reading, ReadOptions, read_all
from recapture.readers._reading import CHOICES, LISTS


def _flags(options: Any) -> dict[str, str]:
    return {option.name: "--" + option.name.replace("_", "-") for option in fields(options)}


def add_reading_options(parser: argparse.ArgumentParser, options: Any = ReadOptions) -> None:
    group = parser.add_argument_group("reading the file")
    for option, flag in zip(fields(options), _flags(options).values(), strict=True):
        meaning = option.metadata["help"]
        if option.name in (*LISTS, "root"):
            group.add_argument(flag, type=_names, action="extend", metavar="A,B", help=meaning)
        elif option.name in CHOICES:
            group.add_argument(flag, choices=CHOICES[option.name], help=meaning)
        else:
            group.add_argument(
                flag, metavar="CHAR" if flag == "--separator" else "NAME", help=meaning
            )


def _names(text: str) -> list[str]:
    [names] = csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True)
    return [name.strip() for name in names if name.strip()]


def read_file(path: str | Sequence[str], arguments: argparse.Namespace) -> list[Reading]:
    """Read a file as the flags say, or several, one for each reviewer. "-" is standard input."""
    with options_as_flags():
        return read_all(opened([path] if isinstance(path, str) else path), **given(arguments))


def opened(paths: Sequence[str]) -> list[Any]:
    if "-" in paths and sys.stdin is None:
        raise ValueError("standard input is closed; give a file")
    return [sys.stdin.buffer if each == "-" else each for each in paths]


def given(arguments: argparse.Namespace, options: Any = ReadOptions) -> dict[str, Any]:
    return {name: getattr(arguments, name, None) for name in _flags(options)}


@contextmanager
def options_as_flags(options: Any = ReadOptions) -> Iterator[None]:
    """Reword "the na option" in an error as "--na"."""
    try:
        yield
    except ValueError as error:
        flags = _flags(options)
        pattern = f"the ({'|'.join(flags)}) option"
        raise ValueError(re.sub(pattern, lambda match: flags[match[1]], str(error))) from None
