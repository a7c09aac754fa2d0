"""Draws ways to group the findings, by Gibbs sampling in many chains at once.

A grouping's log probability is a sum over its groups. Each adds its pairs' affinities times
`share(size)`, its pairs' penalties as they are, and a term for its size.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from recapture._base.arrays import Floats, Integers
from recapture._collation.pairs import NEIGHBOURS


def share(size: Any) -> Any:
    """With this weight, a group counts its mean affinity once for each member but the first."""
    return 2 / np.minimum(np.maximum(size, 1), NEIGHBOURS + 1)


def popularity(size: Any) -> Any:
    """A defect that many found is likelier to be found again."""
    return np.log(np.clip(size, 1, NEIGHBOURS))


class Field(NamedTuple):
    """Pairs of findings with what they add to a group, and the weights of joining and of size.

    `joining` has an entry for each chain. Their spread stands for doubt about the model itself.
    """

    first: Integers
    second: Integers
    affinity: Floats
    penalty: Floats
    joining: Floats
    popularity: float


class _Turn(NamedTuple):
    """Blocks that share no pair, and so can move at once, with the links from each."""

    blocks: Integers
    source: Integers  # A place in `blocks`.
    target: Integers
    weight: Any  # A complex number carries an affinity and a penalty through each sum.


class Sampler:
    """Findings that are known to be the same form a block, which is named by the least of them."""

    def __init__(self, field: Field, blocks: Integers, rng: np.random.Generator) -> None:
        self.field, self.blocks, self.rng = field, blocks, rng
        count, a, b = len(blocks), blocks[field.first], blocks[field.second]
        self.sizes = np.bincount(blocks, minlength=count)
        self.inner: Any = np.bincount(a[a == b], field.affinity[a == b], count)
        self.by_size = field.popularity * np.r_[0, popularity(np.arange(2 * count)).cumsum()]
        weights = (field.affinity + 1j * field.penalty)[a != b]
        links = coo_array((weights, (a[a != b], b[a != b])), (count, count)).tocsr()
        self.turns = list(_turns(links + links.T))

    def draw(self, sweeps: int, discarded: int, earlier: Integers | None) -> Integers:
        """A column for each chain and sweep, which names each finding's group.

        The chains go on from the end of the `earlier` draws, or start with every block alone.
        """
        chains = len(self.field.joining)
        draws = [
            self.blocks[:, None].repeat(chains, 1) if earlier is None else earlier[:, -chains:]
        ]
        for _ in range(discarded + sweeps):
            draws.append(self._sweep(draws[-1]))
        return np.hstack(draws[-sweeps:])

    def _sweep(self, groups: Integers) -> Integers:
        count, chains = groups.shape
        # Each chain has numbers of its own, with a spare for each block that leaves to be alone.
        starts = 2 * count * np.arange(chains)
        groups = groups[self.blocks] + starts
        first, second, cells = groups[self.field.first], groups[self.field.second], 2 * groups.size
        sizes = np.bincount(groups.ravel(), minlength=cells)
        sums: Any = np.bincount(
            first.ravel(), ((first == second).T * self.field.affinity).T.ravel(), cells
        )
        for turn in self.turns:
            self._move(turn, groups, sizes, sums, starts + count)
        groups, least = groups[self.blocks].ravel(), np.full(cells, count)
        np.minimum.at(least, groups, np.arange(count).repeat(chains))
        return np.asarray(least[groups]).reshape(count, chains)

    def _move(
        self, turn: _Turn, groups: Integers, sizes: Integers, sums: Floats, spares: Integers
    ) -> None:
        chains, shift = len(spares), len(turn.target).bit_length()
        # Sorting adds up each block's links to each group, which are its options in that chain.
        keys = (turn.source * len(sizes))[:, None] + groups[turn.target]
        keys = np.sort((keys << shift) + np.arange(len(keys))[:, None], axis=None)
        starts = _runs(keys >> shift)
        weight = np.add.reduceat(turn.weight[keys & ((1 << shift) - 1)], starts)
        place, group = np.divmod(keys[starts] >> shift, len(sizes))
        chain = group // (len(sizes) // chains)
        mover = place * chains + chain

        was = groups[turn.blocks].ravel()
        size, inner = (each[turn.blocks].repeat(chains) for each in (self.sizes, self.inner))
        home = group == was[mover]
        brought, taken = inner[mover] + weight.real, inner.copy()
        taken[mover[home]] = brought[home]
        others, theirs = sizes[group] - home * size[mover], sums[group] - home * brought
        gain = (
            self._score(theirs + brought, others + size[mover])
            - self._score(theirs, others)
            - self._score(inner, size)[mover]
            + weight.imag
            + self.field.joining[chain]
        )
        # The greatest of the gains with Gumbel noise is a draw in proportion to their exponentials.
        gain -= np.log(self.rng.standard_exponential(len(gain)))
        alone = -np.log(self.rng.standard_exponential(len(was)))
        chosen = gain == np.maximum(np.maximum.reduceat(gain, _runs(mover)), alone)[mover]
        now, given = (turn.blocks[:, None] + spares).ravel(), inner.copy()
        now[mover[chosen]], given[mover[chosen]] = group[chosen], brought[chosen]
        for totals, lost, won in (sizes, size, size), (sums, taken, given):
            np.subtract.at(totals, was, lost)
            np.add.at(totals, now, won)
        groups[turn.blocks] = now.reshape(-1, chains)

    def _score(self, affinity: Any, size: Integers) -> Any:
        return affinity * share(size) + self.by_size[size]


def _runs(ordered: Integers) -> Integers:
    """Where each run of equal numbers starts."""
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))


def _turns(links: Any) -> Iterator[_Turn]:
    """Colour the graph greedily."""
    degrees, starts, targets = np.diff(links.indptr), links.indptr.tolist(), links.indices
    colours = np.full(len(degrees), -1)
    for block in np.flatnonzero(degrees).tolist():
        used = set(colours[targets[starts[block] : starts[block + 1]]].tolist())
        colours[block] = next(c for c in range(len(used) + 1) if c not in used)
    sources = np.arange(len(degrees)).repeat(degrees)
    order = colours[sources].argsort(kind="stable")
    for rows in np.split(order, np.bincount(colours[sources]).cumsum())[:-1]:
        blocks, source = np.unique(sources[rows], return_inverse=True)
        yield _Turn(blocks, source, targets[rows], links.data[rows])
