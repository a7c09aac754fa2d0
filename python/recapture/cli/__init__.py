"""The `recapture` command.

Each subcommand is a module with a `register(subparsers)` that adds its parser and sets `run`, a
function from the parsed arguments to an exit code. It imports what is slow inside that function.
"""

from __future__ import annotations

import argparse
import errno
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from recapture._base.text import printable
from recapture._version import __version__

SUBCOMMANDS = ["estimate", "collate", "learn", "evaluate", "sweep", "reproduce", "crosscheck"]

BAD_INPUT, FAILED, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see '{self.prog} --help'")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="recapture", description="Estimate the defects that remain after a review."
    )
    parser.add_argument("--version", action="version", version=f"recapture {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in SUBCOMMANDS:
        import_module(f"{__name__}.{name}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _complain(str(message))
            code = _run(argv)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        if _is_closed_pipe(error):
            # Python flushes again as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        _complain(_message(error))
        return BAD_INPUT
    except Exception:  # Python would exit with 1, which a gate takes for "reinspect".
        import traceback

        lines = traceback.format_exc().splitlines()
        _tell(*lines, "recapture: an unexpected error, so there is no result")
        return FAILED


def _is_closed_pipe(error: Exception) -> bool:
    """Windows calls writing to one an invalid argument."""
    unnamed = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and unnamed)


def _complain(message: str) -> None:
    _tell(f"recapture: {message}")


def _tell(*lines: str) -> None:
    with suppress(OSError):  # The exit code must survive a full or closed standard error.
        print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = _parser().parse_args(argv)
    except SystemExit:  # After --help or --version.
        return 0
    if hasattr(arguments, "files"):
        arguments.files = [file for name in arguments.files for file in _matches(name)]
    return int(arguments.run(arguments) or 0)


def _matches(name: str) -> list[str]:
    """Windows leaves wildcards to the program."""
    from glob import glob

    return [name] if os.path.exists(name) else sorted(glob(name)) or [name]


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "out of memory; give a smaller input"
    return str(error)
