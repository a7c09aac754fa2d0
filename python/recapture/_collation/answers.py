"""What the judge has said, and the file in which it is kept. See docs/reference/stored-data.md."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from recapture._base.disjoint import DisjointSets
from recapture._base.files import atomic_write

_HEADER = {"format": "recapture-answers", "format_version": 1}


class Answer(NamedTuple):
    """About the findings with these keys."""

    first: str
    second: str
    same: bool


class Answers:
    """Answers in the order given. With a `path`, each is on disk as soon as it is added.

    `listed` holds the keys that each sheet was last written with, which shows any deleted row.
    """

    def __init__(self, path: Path | None) -> None:
        self.path, self._synced = path, 0.0
        # What the file must hold before it can be added to, if it does not yet.
        self._start: bytes | None = f"{json.dumps(_HEADER)}\n".encode()
        self.given: list[Answer] = []
        self.listed: defaultdict[str, set[str]] = defaultdict(set)
        if path is not None and path.exists() and (content := path.read_bytes()):
            self._load(content)

    def add(self, answers: Sequence[Answer]) -> None:
        self.given += answers
        self._append({"pair": [a, b], "same": same} for a, b, same in answers)

    def note_listed(self, sheet: str, keys: set[str]) -> None:
        before, self.listed[sheet] = self.listed[sheet], keys
        if keys != before:
            changes = {"added": sorted(keys - before), "dropped": sorted(before - keys)}
            self._append([{"sheet": sheet, **changes}])

    def _load(self, content: bytes) -> None:
        lines = content.splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() or number == 1:
                    self._take(json.loads(line), number)
            except (ValueError, KeyError, TypeError, RecursionError):
                if number == len(lines) > 1 and not line.endswith(b"\n"):
                    self._start = content.removesuffix(line)  # A crash cut it short.
                    return
                remedy = "mend or delete that line" if number > 1 else "give another file"
                raise ValueError(
                    f"line {number} of {self.path} is not from a file of answers in format 1; "
                    f"{remedy}, or upgrade recapture if a later version wrote it"
                ) from None
        self._start = None if content.endswith(b"\n") else content + b"\n"

    def _take(self, entry: Any, number: int) -> None:
        if number == 1:
            if any(entry[name] != value for name, value in _HEADER.items()):
                raise ValueError
        elif "sheet" in entry:
            self.listed[entry["sheet"]].update(entry["added"])
            self.listed[entry["sheet"]].difference_update(entry["dropped"])
        else:
            answer = Answer._make([*entry["pair"], entry["same"]])
            if list(map(type, answer)) != [str, str, bool]:
                raise TypeError
            self.given.append(answer)

    def _append(self, entries: Iterable[dict[str, Any]]) -> None:
        lines = "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()
        if self.path is None or not lines:
            return
        if self._start is not None:
            with atomic_write(self.path) as file:
                file.write(self._start)
            self._start = None
        with self.path.open("ab") as file:
            file.write(lines)
            # Each of a person's answers is synced, but not each of a program's.
            if monotonic() - self._synced > 1:
                file.flush()
                os.fsync(file.fileno())
                self._synced = monotonic()


def reconciled(answers: Sequence[Answer]) -> tuple[DisjointSets[str], list[Answer]]:
    """The sets of keys that are one defect, and the noes that stand. The latest answer wins."""
    sets, noes = DisjointSets[str](), []
    rivals: defaultdict[str, set[str]] = defaultdict(set)
    for answer in reversed(answers):
        a, b = sorted(map(sets.root, answer[:2]), key=lambda root: len(rivals[root]))
        if a == b:
            continue
        if not answer.same:
            noes.append(answer)
            rivals[a].add(b)
            rivals[b].add(a)
        elif all(sets.root(rival) != b for rival in rivals[a]):
            sets.join(a, b)
            rivals[b] |= rivals.pop(a)
    return sets, noes
