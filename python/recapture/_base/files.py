"""Writing files atomically, and refusing a path that a result could not or should not go to."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, replace: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that becomes `path` once it is complete and on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else _publish)(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _publish(draft: Path, target: Path) -> None:
    """Raise `FileExistsError` if another process got there first."""
    try:
        os.link(draft, target)
    except OSError:  # It may be a file system with no links.
        if target.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        draft.rename(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Try what `atomic_write` will do, and leave nothing behind."""
    name, target = os.fspath(path), Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        raise ValueError(f"{name!r} is not an ordinary file; give a file's name")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    try:
        NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", suffix=".tmp").close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None


def check_distinct(paths: Mapping[str, str | None]) -> None:
    """Refuse to use one file in two roles, which are the keys."""
    given = [(role, path) for role, path in paths.items() if path is not None]
    for (first, one), (second, other) in combinations(given, 2):
        if os.path.realpath(one) == os.path.realpath(other) or _same_file(one, other):
            raise ValueError(f"{second} is {other!r}, which is also {first}; give another path")


def _same_file(*paths: str) -> bool:
    """Standard input, which is "-", may come from a file too."""
    try:
        first, second = (os.stat(0 if path == "-" else path) for path in paths)
    except OSError:
        return False
    return os.path.samestat(first, second) and stat.S_ISREG(first.st_mode)
