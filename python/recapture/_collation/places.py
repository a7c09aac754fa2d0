"""Where findings point: which name the same file, and how many lines lie between them."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats, Integers
from recapture.readers._raw.finding import Finding
from recapture.readers._texts import Codes, Mask, encode
from recapture.readers._words import DASH, NA, fold, kind

_LINE = re.compile(
    r"(?i)(?::L?|#L?|\(|\b(?:lines? ?|L))(\d{1,9})(?:[:,]\d+)?(?: ?- ?L?(\d{1,9}))?(?!\w|[./]\w)"
)
_WITHIN_A_FILE = 3  # The gap that is assumed where a finding names no line.
_LONGEST = 20  # A finding that spans more lines than this is about the first of them.

Path = tuple[str, ...]


def parse(location: str) -> tuple[Path, int, int]:
    r"""The parts of a path or the name of a section, with the first and last line, or else 0.

    >>> parse(r".\src\Bank.sol#L12-L14"), parse("a.py, line 7")
    ((('src', 'bank.sol'), 12, 14), (('a.py',), 7, 7))
    """
    if kind(location) in (NA, DASH):
        return (), 0, 0
    line = _LINE.search(location)
    name = fold(location[: line.start()] if line else location).strip(" ,:`")
    parts = posixpath.normpath(name.replace("\\", "/")).split("/")
    first, last = (int(line[1]), int(line[2] or 0)) if line else (0, 0)
    return tuple(part for part in parts if part.strip(".")), first, max(first, last)


class Places(NamedTuple):
    """For each finding: whether it has a location, a number for its file, and its lines."""

    known: Mask
    file: Codes
    first: Integers
    last: Integers

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> Places:
        paths, firsts, lasts = zip(*(parse(f.location) for f in findings), strict=True)
        files = _files(paths, findings)
        file = encode((fold(f.review), files[p]) for f, p in zip(findings, paths, strict=True))
        first, known = np.array(firsts), np.array(list(map(bool, paths)))
        return cls(known | (first > 0), file, first, np.minimum(lasts, first + _LONGEST))

    def gaps(self, a: Integers, b: Integers) -> Floats:
        """Lines between the two: inf for different files, and nan if either has no location."""
        lines = np.maximum(self.first[a], self.first[b]) - np.minimum(self.last[a], self.last[b])
        whole = (self.first[a] == 0) | (self.first[b] == 0)
        gaps = np.where(whole, _WITHIN_A_FILE, np.maximum(lines, 0))
        apart = np.where(self.file[a] == self.file[b], gaps, np.inf)
        return np.where(self.known[a] & self.known[b], apart, np.nan)

    def nearby(self, count: int) -> Iterator[tuple[Integers, Integers]]:
        """Each finding paired with the `count` that follow it in its file."""
        order = np.lexsort([self.first, self.file])
        order = order[self.known[order]]
        for step in range(1, count + 1):
            a, b = order[:-step], order[step:]
            together = self.file[a] == self.file[b]
            yield a[together], b[together]

    def strangers(self, findings: Sequence[Finding]) -> list[str]:
        """The analysers that share no file with any other reviewer who names files."""
        readers = defaultdict(set)
        for finding, file in compress(zip(findings, self.file.tolist(), strict=True), self.known):
            readers[file].add(finding.reviewer)
        located = set().union(*readers.values())
        lone = located.difference(*(names for names in readers.values() if len(names) > 1))
        return sorted(lone & {f.reviewer for f in findings if f.rule}) if len(located) > 1 else []


def _files(paths: Sequence[Path], findings: Sequence[Finding]) -> dict[Path, Path]:
    """A path names the same file as its longest ending that is also in use.

    An analyser has only one name for a file, so two of its paths are never joined.
    """
    tools: dict[Path, set[str]] = {path: set() for path in paths}
    for path, finding in zip(paths, findings, strict=True):
        tools[path] |= {finding.reviewer} if finding.rule else set()
    files: dict[Path, Path] = {}
    for path in sorted(tools, key=lambda path: (len(path), path)):
        file = next((files[path[k:]] for k in range(1, len(path)) if path[k:] in files), path)
        files[path] = file = file if tools[file].isdisjoint(tools[path]) else path
        tools[file] |= tools[path]
    return files
