"""Log-linear models of one review, side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from recapture._base.checks import one_or_many
from recapture._base.table import Table
from recapture._inference.per_review import tabulate_each
from recapture._model.bootstrap import patterns_of
from recapture._model.counts import Counts
from recapture._model.declarations import STATUSES
from recapture._model.engine import Engine, kernels
from recapture._model.listed import Many
from recapture._model.methods import Method
from recapture._model.observed import observe
from recapture._model.rounds import is_whole
from recapture._model.tallying import Data, count_arrays, lacking
from recapture._model.terms import HETEROGENEITIES, Pairs, linked

COLUMNS = ("model", "total", "standard_error", "deviance", "df", "aic", "bic", "status")
MOST_FOR_EVERY_MODEL = 5  # Reviewers, whose pairs make 1,024 models.
MOST_FOR_A_SEARCH, MOST_LINKED_IN_A_SEARCH = 20, 10


def compare_models(data: Data | Many, models: Method | Iterable[Method] | None = None) -> Table:
    """Fit log-linear models, and list them from the best AIC to the worst.

    By default they are M0, Mt, Mh and Mth with each kind of heterogeneity, and Mt with pairwise
    interactions: every set of them for up to 5 reviewers, and a stepwise search for up to 20. The
    model "Mt + 0:1" is `estimate(data, "loglinear", interactions=[(0, 1)])`. Give `models`, each a
    `Method("loglinear", ...)`, to fit just those.

    A deviance far above `df` says that a model does not fit. One with no estimate has a `status`.

    >>> matrix = np.repeat([[1, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [1, 0, 1],
    ...                     [0, 1, 1]], [40, 10, 9, 30, 21, 5, 4], axis=0)
    >>> best = compare_models(matrix).rows()[0]
    >>> best["model"], round(best["total"])
    ('Mt + 0:1', 178)
    """
    return compare_with(kernels, data, models)


def compare_with(
    engine: Engine, data: Data | Many, models: Method | Iterable[Method] | None
) -> Table:
    chosen = None if models is None else one_or_many(models)
    for model in chosen or ():
        if not isinstance(model, Method) or model.estimator != "loglinear" or model.grouped:
            shown = model.name if isinstance(model, Method) else model
            raise ValueError(f"models holds {shown!r}; give Method('loglinear', ...), not grouped")
    if chosen == []:
        raise ValueError("models is empty; give at least one, or leave it out")
    notes: dict[str, None] = {}

    def rows(reviews: Data) -> Iterator[list[list[Any]]]:
        batch, _ = observe(engine, reviews)
        for i in range(len(batch)):
            fits = _Fits(engine, batch[i], is_whole(reviews))
            if chosen:
                fits.add(chosen)
            else:
                fits.add(_standard_models())
                notes.update(dict.fromkeys(fits.search()))
            yield sorted(fits.rows.values(), key=_rank)

    table = tabulate_each(engine, data, COLUMNS, rows)
    table.notes = tuple(notes)
    return table


def _rank(row: Sequence[Any]) -> float:
    """Rounded, so that equivalent models keep their order."""
    aic = row[COLUMNS.index("aic")]
    return math.inf if math.isnan(aic) else round(aic, 6)


@cache
def _standard_models() -> list[Method]:
    return [
        Method("loglinear", heterogeneity=kind, equal_reviewers=equal)
        for kind in (None, *HETEROGENEITIES)
        for equal in (True, False)
    ]


def _label(heterogeneity: str | None, equal: bool, pairs: Pairs) -> str:
    base = f"M{'' if equal else 't'}h {heterogeneity}" if heterogeneity else "M0" if equal else "Mt"
    return " + ".join([base, *(f"{a}:{b}" for a, b in pairs)])


class _Fits:
    """The rows of the models that have been fitted to one review, by label."""

    def __init__(self, engine: Engine, counts: Counts, whole: bool) -> None:
        self.engine, self.counts, self.whole = engine, counts, whole
        self.t, self.n = len(counts.frequencies), counts.found
        self.rows: dict[str, list[Any]] = {}
        # What the patterns' counts add to every model's Poisson log-likelihood, and its limit.
        self.constant = self.saturated = math.nan
        if counts._cells is not None and self.n:
            sizes = patterns_of(counts._cells)[1].tolist()
            factorials = math.fsum(math.lgamma(y + 1) for y in sizes)
            self.constant = self.n * math.log(self.n) - self.n - factorials
            self.saturated = math.fsum(y * math.log(y / self.n) for y in sizes)

    def add(self, models: Iterable[Method]) -> None:
        for model in models:
            self._fit(model, [model.interactions])

    def _fit(self, model: Method, choices: Sequence[Pairs]) -> list[float]:
        """The model with each set of interactions in place of its own. Returns their ranks."""
        needs = (*model._traits.needs, *("pairs",) * any(choices))
        source, equal = count_arrays(self.counts, needs), bool(model.equal_reviewers)
        figures = np.full((len(choices), 4), math.nan)
        if status := lacking(source, needs) if self.whole else "needs-matrix":
            figures[:, 2] = STATUSES.index(status)
        else:
            spec = model._spec._replace(bound=0)
            self.engine.compare(source, [spec._replace(interactions=p) for p in choices], figures)
        ranks = []
        for pairs, (remaining, error, code, level) in zip(choices, figures.tolist(), strict=True):
            size = 1 + (1 if equal else self.t) + bool(model.heterogeneity) + len(pairs)
            df: float = 2**self.t - 1 - size
            level = level if math.isfinite(remaining) else math.nan
            misfit, deviance = -2 * (level + self.constant), 2 * (self.saturated - level)
            unscored = math.isnan(misfit) and math.isfinite(remaining)
            label = _label(model.heterogeneity, equal, pairs)
            self.rows[label] = row = [
                *(
                    label,
                    self.n + remaining,
                    error,
                    max(deviance, 0.0),
                    df if df < 2**53 else float(df),
                ),
                *(misfit + 2 * size, misfit + size * math.log(self.n or 1)),
                "needs-matrix" if unscored else STATUSES[int(code)],
            ]
            ranks.append(_rank(row))
        return ranks

    def search(self) -> Iterator[str]:
        """Add models with interactions. Yields a note where that is not all of them."""
        t, mt = self.t, _standard_models()[1]
        if t < 3 or math.isnan(self.constant) or not self.whole:
            return
        pairs = list(combinations(range(t), 2))
        if t <= MOST_FOR_EVERY_MODEL:
            self._fit(mt, [s for k in range(len(pairs)) for s in combinations(pairs, k + 1)])
        elif t <= MOST_FOR_A_SEARCH:
            self._stepwise(mt, pairs)
            yield (
                f"With more than {MOST_FOR_EVERY_MODEL} reviewers, interactions were added and "
                f"dropped one at a time, among at most {MOST_LINKED_IN_A_SEARCH} reviewers."
            )
        else:
            yield f"With more than {MOST_FOR_A_SEARCH} reviewers, interactions were not searched."

    def _stepwise(self, mt: Method, pairs: list[tuple[int, int]]) -> None:
        current: Pairs = ()
        best = _rank(self.rows["Mt"])
        while True:
            steps = (tuple(sorted({pair}.symmetric_difference(current))) for pair in pairs)
            nearby = [step for step in steps if len(linked(step)) <= MOST_LINKED_IN_A_SEARCH]
            rank, current = min(zip(self._fit(mt, nearby), nearby, strict=True))
            if rank >= best:
                return
            best = rank
