"""The options of a log-linear model, and what follows from them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from recapture._base.checks import MAX_REVIEWERS, whole_number
from recapture._model.declarations import MOST_LINKED, Heterogeneity, Traits

Pairs: TypeAlias = tuple[tuple[int, int], ...]
HETEROGENEITIES = tuple(kind.name.lower() for kind in Heterogeneity if kind)


def check_interactions(given: Any) -> Pairs:
    """Each pair once and in order, so that equal models compare equal."""
    remedy = "give pairs of reviewers' columns, counted from 0, such as [(0, 1), (1, 2)]"
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"interactions is {given!r}; {remedy}")
    pairs = set()
    for entry in given:
        members = [] if isinstance(entry, str) or not isinstance(entry, Iterable) else list(entry)
        if len(members) != 2 or members[0] == members[1]:
            raise ValueError(f"interactions holds {entry!r}; {remedy}")
        name = "a reviewer in interactions"
        a, b = sorted(whole_number(name, j, 0, MAX_REVIEWERS - 1) for j in members)
        pairs.add((a, b))
    if (count := len(linked(pairs))) > MOST_LINKED:
        raise ValueError(
            f"interactions links {count} reviewers, which takes 2^{count} cells; "
            f"link at most {MOST_LINKED}"
        )
    return tuple(sorted(pairs))


def linked(pairs: Iterable[tuple[int, int]]) -> list[int]:
    return sorted({j for pair in pairs for j in pair})


def traits_with(traits: Traits, pairs: Pairs, heterogeneous: bool, equal: bool) -> Traits:
    needs = ("per_reviewer",) * (not equal) + ("pairs",) * bool(pairs)
    cost = 1000 + (50 << len(linked(pairs))) if pairs or heterogeneous else traits.cost
    return traits._replace(needs=needs, required=needs, cost=cost)
