"""A sweep's progress on disk. docs/reference/stored-data.md describes the format.

It is an SQLite file, because a large study cannot be rewritten whole every two seconds, and a
transaction replaces just the scenarios that have moved on, atomically.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import sqlite3
import struct
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import accumulate, pairwise
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from recapture._base.files import atomic_write, check_writable
from recapture._model.engine import Engine, kernels

APPLICATION_ID = b"RCPT"
FORMAT_VERSION = 2
SECONDS_BETWEEN_SAVES = 2.0
SECONDS_TO_WAIT = 10.0  # For another process's lock, where the run cannot go on meanwhile.
_MOST_UNSAVED_BYTES = 4 * 10**6  # So that the save after Ctrl-C is quick.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE study (description TEXT NOT NULL, digest BLOB NOT NULL);
CREATE TABLE progress (
    scenario INTEGER PRIMARY KEY, done INTEGER NOT NULL, summaries BLOB NOT NULL,
    digest BLOB NOT NULL
);
"""


class Checkpoint:
    """Holds, for each scenario, the summaries of its first `done` replicates."""

    def __init__(self, path: str | os.PathLike[str], engine: Engine = kernels) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint is {path!r}; give a path")
        check_writable(path)
        self.name, self.path = os.fspath(path), Path(path).resolve()
        self._engine = engine
        self.study: dict[str, Any] | None = None
        self.done: dict[int, int] = {}  # When the file was opened.
        self.outdated: dict[int, list[int]] = {}  # The methods to recompute, for some scenarios.
        self._study_digest = b""
        self._descriptions: dict[bytes, dict[str, Any]] = {}  # By digest, the current one first.
        self._saved_under: dict[int, bytes] = {}
        self._unsaved: dict[int, tuple[int, Sequence[bytes]]] = {}
        self._unsaved_study: list[tuple[str, bytes]] = []
        self._unsaved_bytes, self._saved_at = 0, monotonic()
        if self.path.exists():
            self._read()

    def begin(self, study: Mapping[str, Any], replicates: int) -> None:
        """Make the file, or refuse one that is not this study's."""
        if self.study is None:
            with suppress(FileExistsError):  # Another run has just made it.
                self._create(json.dumps(study))
            self._read()
        assert self.study is not None
        for key, value in study.items():
            if self.study.get(key) != value and not (
                key == "methods" and _revised(self.study[key], value) is not None
            ):
                raise self._refusal(f"belongs to another study, which differs in its {key}")
        if (most := max(self.done.values(), default=0)) > replicates:
            raise ValueError(
                f"replicates is {replicates:,}, but checkpoint {self.name} already holds "
                f"{most:,}; ask for at least as many, or give another path"
            )
        if self.study["methods"] != study["methods"]:
            self._supersede(json.dumps(study))
        for place, digest in self._saved_under.items():
            if digest != self._study_digest:
                methods = self._descriptions[digest]["methods"]
                self.outdated[place] = _revised(methods, study["methods"]) or []

    def _supersede(self, description: str) -> None:
        """Earlier descriptions stay, to vouch for the rows that have yet to be recomputed."""
        self._study_digest = hashlib.sha256(description.encode()).digest()
        self._unsaved_study.append((description, self._study_digest))

    def load(self, places: Iterable[int]) -> list[list[bytes]]:
        loaded = []
        with self._open() as database:
            for place in places:
                query = "SELECT summaries, digest FROM progress WHERE scenario = ?"
                blob, digest = database.execute(query, [place]).fetchone() or (b"", b"")
                if digest != self._digest(place, self.done[place], blob, self._saved_under[place]):
                    raise self._changed()
                loaded.append(_split(blob) if blob[0] == 2 else _upgrade(blob, self._engine))
        return loaded

    def note(self, place: int, done: int, summaries: Sequence[bytes]) -> None:
        if place not in self._unsaved:
            self._unsaved_bytes += sum(map(len, summaries))
        self._unsaved[place] = done, summaries
        due = monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES
        if due or (self._unsaved_bytes > _MOST_UNSAVED_BYTES and len(self._unsaved) > 1):
            with suppress(TimeoutError):  # A later save makes up for it.
                self._save(0.05)

    def save(self) -> None:
        """The run's result does not depend on this, so a lock is no reason to lose it."""
        try:
            self._save(SECONDS_TO_WAIT)
        except TimeoutError:
            message = f"Another process has locked checkpoint {self.name}, so it lacks recent work."
            warnings.warn(message, stacklevel=2)

    def _save(self, patience: float) -> None:
        self._unsaved_bytes, self._saved_at = 0, monotonic()
        if not self._unsaved:
            return
        with self._open(patience) as database, database:
            database.execute("BEGIN EXCLUSIVE")
            digests = database.execute("SELECT digest FROM study").fetchall()
            if (next(iter(self._descriptions)),) not in digests:
                raise self._changed()
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            rows = ((place, done, _join(each)) for place, (done, each) in self._unsaved.items())
            for study in self._unsaved_study:
                database.execute("INSERT INTO study VALUES (?, ?)", study)
            statement = "REPLACE INTO progress VALUES (?, ?, ?, ?)"
            database.executemany(statement, ((*row, self._digest(*row)) for row in rows))
        self._unsaved, self._unsaved_study, self._saved_at = {}, [], monotonic()

    def _create(self, description: str) -> None:
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(_SCHEMA)
            with database:
                row = description, hashlib.sha256(description.encode()).digest()
                database.execute("INSERT INTO study VALUES (?, ?)", row)
            with atomic_write(self.name, replace=False) as file:
                file.write(database.serialize())
                # SQLite would play the journal of a deleted checkpoint back into this one.
                if not self.path.exists():
                    Path(f"{self.path}-journal").unlink(missing_ok=True)

    def _read(self) -> None:
        self._check_header()
        self._verify()

    def _check_header(self) -> None:
        """Without SQLite, which may write to another program's database just by opening it."""
        with self.path.open("rb") as file:
            header = file.read(72)
        if header[68:] != APPLICATION_ID:
            raise self._refusal("is damaged, or is not a checkpoint")
        if (version := int.from_bytes(header[60:64])) not in range(1, FORMAT_VERSION + 1):
            raise self._refusal(f"has format {version}, which needs a newer recapture")

    def _verify(self) -> None:
        with self._open() as database:

            def pragma(name: str) -> Any:
                return database.execute(f"PRAGMA {name}").fetchone()[0]

            database.execute("BEGIN")  # One view of the file, even if a run is writing to it.
            whole = pragma("page_count") * pragma("page_size") == self.path.stat().st_size
            if not whole or pragma("quick_check") != "ok":
                raise self._refusal("is damaged")
            query = "SELECT CAST(description AS BLOB), digest FROM study ORDER BY rowid DESC"
            for description, digest in database.execute(query).fetchall() or [(b"", b"")]:
                if digest != hashlib.sha256(description).digest():
                    raise self._refusal("is damaged")
                self._descriptions[digest] = json.loads(description)
            query = "SELECT scenario, done, summaries, digest FROM progress"
            for place, done, summaries, digest in database.execute(query):
                for study in self._descriptions if type(summaries) is bytes else ():
                    if digest == self._digest(place, done, summaries, study):
                        self.done[place], self._saved_under[place] = done, study
                if place not in self.done:
                    raise self._refusal("is damaged")
        self._study_digest, self.study = next(iter(self._descriptions.items()))

    @contextmanager
    def _open(self, patience: float | None = None) -> Iterator[sqlite3.Connection]:
        """By its path, since a URI cannot name every file."""
        self.path.stat()  # SQLite would make an empty file in place of a deleted one.
        try:
            with closing(
                sqlite3.connect(self.path, timeout=patience or SECONDS_TO_WAIT)
            ) as database:
                yield database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            cause = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if cause in (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._refusal("is damaged") from None
            codes = {sqlite3.SQLITE_FULL: errno.ENOSPC, sqlite3.SQLITE_BUSY: errno.ETIMEDOUT}
            message = f"cannot use the checkpoint ({error})"
            raise OSError(codes.get(cause, errno.EIO), message, self.name) from None

    def _digest(self, place: object, done: object, summaries: bytes, study: bytes = b"") -> bytes:
        digest = hashlib.sha256((study or self._study_digest) + f"{place} {done} ".encode())
        digest.update(summaries)
        return digest.digest()

    def _changed(self) -> ValueError:
        return ValueError(f"another run has changed checkpoint {self.name}; run one at a time")

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"checkpoint {self.name} {reason}; give another path, or delete it")


def _revised(saved: list[dict[str, Any]], wanted: list[dict[str, Any]]) -> list[int] | None:
    """The places of the methods whose answers have changed, or None if some are other methods.

    A prior's constants are part of a revision, so they may differ along with it. A user's function
    has a digest of its code in place of a revision.
    """
    changed = [i for i, pair in enumerate(zip(saved, wanted, strict=False)) if pair[0] != pair[1]]
    apart = dict.fromkeys(("revision", "prior", "code"))
    revised = all(
        ("code" in wanted[i] or saved[i].get("revision", 1) < wanted[i].get("revision", 1))
        and saved[i] | apart == wanted[i] | apart
        for i in changed
    )
    return changed if revised and len(saved) == len(wanted) else None


def _join(summaries: Sequence[bytes]) -> bytes:
    sizes = struct.pack(f"<BI{len(summaries)}I", 2, len(summaries), *map(len, summaries))
    return b"".join([sizes, *summaries])


def _split(blob: bytes) -> list[bytes]:
    [count] = struct.unpack_from("<I", blob, 1)
    edges = accumulate(struct.unpack_from(f"<{count}I", blob, 5), initial=5 + 4 * count)
    return [blob[start:stop] for start, stop in pairwise(edges)]


def _upgrade(blob: bytes, engine: Engine) -> list[bytes]:
    """From format 1, in which each summary starts at key 0 and may have empty counters."""
    planes = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(24, -1)
    bins = np.ascontiguousarray(planes.T).view("<i8").astype(np.int64)
    bins[:, 0] = np.cumsum(bins[:, 0])
    summaries = np.split(bins, np.flatnonzero(bins[:, 0] == 0)[1:])
    return [engine.pack(each[each[:, 1] > 0]) for each in summaries]
