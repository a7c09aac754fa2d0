"""From any data to the tallies that count as evidence.

A reviewer who found nothing, or just what another did, may not have worked at all or apart, so
such columns are left out. In a small review they also arise by chance, and a prior that knows the
usual size of a review, or an earlier round, can weigh them: there, every column counts.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Integers
from recapture._model.counts import Counts
from recapture._model.declarations import SMALL_REVIEW, Evidence, Listed, Spec
from recapture._model.engine import Engine
from recapture._model.review import Review
from recapture._model.rounds import Rounds, is_whole
from recapture._model.tallying import Data, as_counts, require_groups


def gather(engine: Engine, data: Data, spec: Spec) -> tuple[Evidence, tuple[int, ...], Any]:
    """The evidence, the batch's shape, and the share of each review's columns that count."""
    if isinstance(data, Review) and (spec.grouped or not is_whole(data)):
        return _by_parts(engine, data, spec)
    counts = as_counts(engine, data, spec.grouped, ("distinct",))
    shape, t = counts.shape[: -1 if spec.grouped else None], counts.frequencies.shape[-1]
    layout = math.prod(shape), counts.shape[-1] if spec.grouped else 1
    every = counts.frequencies.reshape(*layout, t)
    finds = (
        np.zeros_like(counts.frequencies) if counts.per_reviewer is None else counts.per_reviewer
    )
    finds = finds.reshape(*layout, t).sum(axis=1, dtype=np.float64)
    if counts.distinct is None:
        frequencies, counted = _provably_distinct(counts)
    else:
        frequencies, counted = counts.distinct[..., :t], counts.distinct[..., t:] > 0
    frequencies, counted = frequencies.reshape(*layout, t), counted.reshape(*layout, t)
    if spec.every_column_below:
        small = every.sum(axis=(1, 2), keepdims=True) < spec.every_column_below
        frequencies, counted = np.where(small, every, frequencies), counted | small
    panels, squares = counted.sum(axis=2, keepdims=True), (finds**2 * counted[:, 0]).sum(axis=1)
    known: Any = len(data.matrix) - int(every.sum()) if isinstance(data, Review) else 0
    if isinstance(data, Listed):
        known = np.maximum(data.rows[data.places] - counts.found, 0)
    arrays = panels, frequencies, squares, np.full(layout[0], known), np.full(layout[0], t)
    return Evidence._make(map(np.ascontiguousarray, arrays)), shape, panels[:, 0, 0] / t


def _provably_distinct(counts: Counts) -> tuple[Integers, NDArray[np.bool_]]:
    """Tallies show who found nothing, and that all who found everything are alike."""
    f, found = counts.frequencies, np.expand_dims(counts.found, -1)
    t, finds = f.shape[-1], counts.per_reviewer
    if finds is None:
        finds = np.where(f[..., -1:] == found, found, -1).repeat(t, axis=-1)
    complete = (finds == found) & (finds > 0)
    copies = complete & (complete.cumsum(axis=-1) > 1)
    if copies.any():
        f = np.take_along_axis(f, (np.arange(t) + copies.sum(axis=-1, keepdims=True)) % t, axis=-1)
    return f, (finds != 0) & ~copies


def counted_columns(engine: Engine, review: Review, spec: Spec) -> NDArray[np.bool_]:
    masks = []
    for number, columns in enumerate(_rounds(review)):
        counts = as_counts(engine, review.matrix[:, columns], needs=("distinct",))
        assert counts.distinct is not None
        every = counts.found < (SMALL_REVIEW if number else spec.every_column_below)
        masks.append(counts.distinct[len(counts.frequencies) :].astype(np.bool_) | every)
    return np.concatenate(masks)


def _rounds(review: Review) -> list[slice]:
    return review._columns if isinstance(review, Rounds) else [slice(None)]


def _by_parts(engine: Engine, review: Review, spec: Spec) -> tuple[Evidence, tuple[()], Any]:
    """Defects form a group if they are of one type, and as many reviewers looked at each."""
    counted, rounds = counted_columns(engine, review, spec), _rounds(review)
    sizes = [int(counted[columns].sum()) for columns in rounds]
    width, rows = sum(sizes), len(review.matrix)
    # Each defect's place in the frequencies, from 1, or 0 if nobody found it.
    places = np.zeros(rows, np.int64)
    for number, columns in enumerate(rounds):
        finders = review.matrix[:, columns][:, counted[columns]].sum(axis=1)
        places += np.where(finders, finders + sum(sizes[:number]), 0)
    types = np.zeros(rows, np.int64)
    if spec.grouped:
        for code, members in enumerate(require_groups(review)._group_rows().values()):
            types[members] = code
    lookers = np.full(rows, width) if review.seen is None else review.seen[:, counted].sum(axis=1)
    found = places > 0
    keys, groups = np.unique((types * (width + 1) + lookers)[found], return_inverse=True)
    frequencies = np.zeros((1, max(len(keys), 1), max(width, 1)), np.int64)
    np.add.at(frequencies[0], (groups, places[found] - 1), 1)
    panels, most = (
        np.tile(sizes, (*frequencies.shape[:2], 1)),
        max(map(len, (counted[c] for c in rounds))),
    )
    squares = (review.per_reviewer * counted)[rounds[0]].astype(np.float64) ** 2
    if review.seen is not None:
        squares *= 0  # The counts also reflect how much each reviewer read.
        panels[0, :, 0] = keys % (width + 1) if len(keys) else max(lookers.max(), 1)
        most = int(review.seen.sum(axis=1).max())
    rest = (np.array([value]) for value in (squares.sum(), rows - found.sum(), most))
    evidence = Evidence(panels, frequencies, *rest)
    return evidence, (), np.array([counted.mean()])
