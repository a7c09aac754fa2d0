"""Which documents take part at each size, which are sampled, and the notes that say so."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from recapture._base.text import plural
from recapture._model.declarations import Panels
from recapture.evaluation._documents import Document


class Trial(NamedTuple):
    """The virtual inspections of one document at one size."""

    document: Document
    reviewers: int
    panels: int
    defects: int | None
    subsets: int

    @property
    def possible(self) -> int:
        return math.comb(self.document.pool, self.reviewers)

    @property
    def sampled(self) -> bool:
        return self.panels < self.possible

    def sources(self, seed: int) -> Iterator[Panels]:
        sizes = self.reviewers, self.panels, self.defects, self.subsets
        return self.document.inspections(*sizes, seed)


class Schedule:
    def __init__(
        self,
        documents: Sequence[Document],
        panel_sizes: Sequence[int],
        defect_counts: Sequence[int | None],
        subsets: int,
        most: int,
    ) -> None:
        self.documents, self.panel_sizes, self.defect_counts = documents, panel_sizes, defect_counts
        self.subsets, self.most = subsets, most
        self.trials = {
            (k, n): trials
            for k, n in product(panel_sizes, defect_counts)
            if (trials := [self._trial(d, k, n) for d in documents if _fits(d, k, n)])
        }
        if not self.trials:
            reasons = " ".join(self._omissions())
            raise ValueError(f"no review is large enough; give smaller sizes. {reasons}")
        self.inspections = sum(t.panels * t.subsets for ts in self.trials.values() for t in ts)

    def _trial(self, document: Document, reviewers: int, defects: int | None) -> Trial:
        subsets = 1 if defects is None else self.subsets
        panels = min(math.comb(document.pool, reviewers), self.most // subsets)
        return Trial(document, reviewers, panels, defects, subsets)

    def left_out(self, reviewers: int, defects: int | None) -> list[str]:
        return [d.name for d in self.documents if not _fits(d, reviewers, defects)]

    def notes(self) -> list[str]:
        notes = [*self._omissions()]
        sampled = [trial for trials in self.trials.values() for trial in trials if trial.sampled]
        if sampled:
            first = sampled[0]
            each = " for each subset" if first.defects else ""
            others = _names(dict.fromkeys(trial.document.name for trial in sampled))
            notes.append(
                f"{first.document.name!r} has {_large(first.possible)} panels of "
                f"{first.reviewers}; {first.panels:,} were sampled{each}."
                + f" Panels were sampled at some size in {others}."
                * (len(sampled) > 1)
            )
        if complete := [d.name for d in self.documents if 0 < d.found == d.total]:
            notes.append(
                f"Every known defect was found in {_names(complete)}. If more were there, "
                "add a row of zeros for each or give the true total."
            )
        return notes

    def _omissions(self) -> Iterator[str]:
        for k in self.panel_sizes:
            if small := [d.name for d in self.documents if d.pool < k]:
                yield f"Left out of panels of {k}, with too few reviewers: {_names(small)}."
        for n in self.defect_counts:
            if small := [d.name for d in self.documents if d.total < (n or 1)]:
                where = f" of subsets of {plural(n, 'defect')}, with too few" if n else ", with no"
                yield f"Left out{where} defects: {_names(small)}."


def _fits(document: Document, reviewers: int, defects: int | None) -> bool:
    return document.pool >= reviewers and document.total >= (defects or 1)


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _large(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{count:.2e}"
