"""`evaluate`: checks a request, runs it, and gathers the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from recapture._base.checks import (
    MAX_DEFECTS,
    MAX_REPLICATES,
    MAX_REVIEWERS,
    check_options,
    flag,
    number,
    one_or_many,
    whole_number,
)
from recapture._base.progress import Meter
from recapture._base.seeds import Seed, settle_seed
from recapture._base.threads import worker_count
from recapture._model.collection import Reviews
from recapture._model.engine import COMPILED
from recapture._model.methods import Method, MethodLike, resolve_all
from recapture._model.prior import Prior
from recapture._simulation.summary import RESOLUTION
from recapture.evaluation._documents import Document, Totals, as_documents
from recapture.evaluation._evaluation import Evaluation
from recapture.evaluation._filters import Filter
from recapture.evaluation._rows import Row, Setting
from recapture.evaluation._schedule import Schedule
from recapture.evaluation._scores import Entry, Score, Scorer, rows_of

BRIAND_METHODS = ("m0-mle", "mt-mle", "mt-chao", "mh-jackknife", "mh-chao", "mth-chao")
MAX_INSPECTIONS = 250_000
MOST_EXACT = 10**7  # Estimates whose errors are kept unrounded, at 16 bytes each at worst.
_MODELS = {"m0": "M0", "mt": "Mt", "mh": "Mh", "mth": "Mth", "lincoln": "Mt", "chapman": "Mt"}


class EvaluationOptions(TypedDict, total=False):
    """The keywords of `evaluate`."""

    totals: Totals
    defects: int | Iterable[int | None] | None
    subsets: int
    filters: Filter | Iterable[Filter]
    max_inspections: int
    effectiveness: float
    detailed: bool
    prior: Prior | str | None
    rng: Seed
    workers: int
    progress: Callable[[float], object] | None


def evaluate(
    reviews: Reviews,
    methods: MethodLike | Iterable[MethodLike] = BRIAND_METHODS,
    reviewers: int | Iterable[int] | None = None,
    **options: Unpack[EvaluationOptions],
) -> Evaluation:
    """Score methods on every panel of so many `reviewers` (by default 2 to 6) of each review.

    `reviews` are `Review` objects or 0/1 arrays, in a list or a mapping from their names. A
    review's true total is its number of rows, with the rows of zeros. The table has a row for each
    method and size, over all documents; docs/reference/evaluation.md lists its columns.

    - `totals`: true totals that exceed the rows, as a list or a mapping from the names.
    - `defects`: sizes at which to draw `subsets` (50) random sets of each review's defects.
      None stands for the whole review.
    - `filters`: each built-in, ungrouped method runs again on each filter's groups.
    - `max_inspections` (250,000): past this many of one review at one size, panels are sampled.
    - `effectiveness` (0.7): the share found at which a review should pass.
    - `detailed`, `prior`, `rng`, `workers` and `progress`: as in `sweep`.

    >>> from recapture import Scenario, simulate
    >>> reviews = simulate(Scenario(30, [0.4] * 6), 8, rng=1).matrices()
    >>> table = evaluate(reviews, "mt-mle", reviewers=[3, 4])
    >>> table["inspections"], table.by_document["inspections"][0]
    ([160, 120], 20)
    """
    return evaluate_with(COMPILED, reviews, methods, reviewers, options)


def evaluate_with(
    engine: str,
    reviews: Reviews,
    methods: MethodLike | Iterable[MethodLike],
    reviewers: int | Iterable[int] | None,
    options: EvaluationOptions,
) -> Evaluation:
    check_options(options, EvaluationOptions.__annotations__)
    resolved = resolve_all(methods, options.get("prior"))
    entries = _entries(resolved, options.get("filters", ()))
    documents = _documents(reviews, options.get("totals"), resolved)
    schedule = _schedule(documents, reviewers, options)
    estimates = schedule.inspections * len(entries)
    scorer = Scorer(
        engine,
        entries,
        number("effectiveness", options.get("effectiveness", 0.7), 0, 1),
        settle_seed(options.get("rng")),
        worker_count(options.get("workers", 1)),
        exact=estimates <= MOST_EXACT,
        detailed=flag("detailed", options.get("detailed", False)),
        report=Meter(options.get("progress"), schedule.inspections).advance,
    )
    notes = schedule.notes()
    if not scorer.exact:
        notes.append(
            f"With {estimates:,} estimates, relative errors were rounded to 1 part in "
            f"{1 / RESOLUTION:,.0f} of their size."
        )
    study = {
        "documents": {d.name: {"reviewers": d.pool, "total": d.total} for d in documents},
        "models": {entry.method.name: _model(entry.method) for entry in entries},
        "effectiveness": scorer.effectiveness,
        "subsets": schedule.subsets,
        "max_inspections": schedule.most,
        "resolution": 0.0 if scorer.exact else RESOLUTION,
    }
    return Evaluation(*_run(schedule, scorer), notes, scorer.seed, study)


def _run(schedule: Schedule, scorer: Scorer) -> tuple[list[Row], list[Row], dict[Setting, Any]]:
    """Rows come by method, then panel size, defect count and document."""
    results: dict[Setting, tuple[Row, list[Row], Any]] = {}
    for (reviewers, defects), trials in schedule.trials.items():
        scores = [scorer.score(trial) for trial in trials]
        sampled = any(trial.sampled for trial in trials)
        names = [trial.document.name for trial in trials]
        left_out = "; ".join(schedule.left_out(reviewers, defects))
        for entry, *parts in zip(scorer.entries, *scores, strict=True):
            setting = Setting(entry.method.name, reviewers, defects)
            head = setting._asdict()
            tail = {"documents": len(trials), "sampled": sampled, "left_out": left_out}
            pooled = Score.pool(scorer.engine, parts)
            whole, *rows = rows_of(scorer.engine, [pooled, *parts], scorer.detailed)
            apart = [
                {"document": name, **head, **row, "sampled": trial.sampled}
                for name, trial, row in zip(names, trials, rows, strict=True)
            ]
            errors = {name: part.errors for name, part in zip(names, parts, strict=True)}
            results[setting] = head | whole | tail, apart, errors
    order = [entry.method.name for entry in scorer.entries]
    settings = sorted(results, key=lambda setting: order.index(setting.method))
    return (
        [results[setting][0] for setting in settings],
        [row for setting in settings for row in results[setting][1]],
        {setting: results[setting][2] for setting in settings},
    )


def _entries(methods: Sequence[Method], filters: Filter | Iterable[Filter]) -> list[Entry]:
    entries = [Entry(method, None) for method in methods]
    pooled = [m for m in methods if isinstance(m.estimator, str) and not m.grouped]
    for chosen in one_or_many(filters):
        if not isinstance(chosen, Filter):
            raise TypeError(f"filters holds {chosen!r}; give PercentageFilter or ExtremeFilter")
        if not pooled:
            raise ValueError("filters apply to built-in methods that are not grouped; give one")
        entries += [
            Entry(replace(m, grouped=True, name=f"{m.name}, {chosen}"), chosen) for m in pooled
        ]
    taken: set[str] = set()
    for place, (method, chosen) in enumerate(entries):  # Two lambdas have one name.
        while method.name in taken:
            method = replace(method, name=f"{method.name} #{place + 1}")
        taken.add(method.name)
        entries[place] = Entry(method, chosen)
    return entries


def _documents(reviews: Reviews, totals: Totals, methods: Sequence[Method]) -> list[Document]:
    grouped = any(method.grouped for method in methods)
    documents = as_documents(
        reviews, totals, grouped or any(callable(m.estimator) for m in methods)
    )
    for document in documents:
        if grouped and not document.has_groups:
            raise ValueError(
                f"a method is grouped but {document.name!r} has no defect types; "
                "give a Review with groups=, or use a filter"
            )
    return documents


def _schedule(documents: list[Document], reviewers: Any, options: EvaluationOptions) -> Schedule:
    if reviewers is None:
        reviewers = range(2, max(2, min(6, max(document.pool for document in documents))) + 1)
    panel_sizes = {whole_number("reviewers", k, 1, MAX_REVIEWERS) for k in one_or_many(reviewers)}
    defect_counts = {
        n if n is None else whole_number("defects", n, 1, MAX_DEFECTS)
        for n in one_or_many(options.get("defects"))
    }
    for name, sizes in ("reviewers", panel_sizes), ("defects", defect_counts):
        if not sizes:
            raise ValueError(f"{name} is empty; give at least one size, or leave it out")
    most = options.get("max_inspections", MAX_INSPECTIONS)
    most = whole_number("max_inspections", most, 1, MAX_REPLICATES)
    subsets = whole_number("subsets", options.get("subsets", 50), 1, MAX_REPLICATES)
    if subsets > most and any(defect_counts):
        raise ValueError(f"subsets is {subsets:,}; give at most max_inspections, {most:,}")
    by_size = sorted(defect_counts, key=lambda count: count or 0)
    return Schedule(documents, sorted(panel_sizes), by_size, subsets, most)


def _model(method: Method) -> str | None:
    """The paper's model that a method fits, if it fits one to all the defects together."""
    if callable(method.estimator) or method.grouped:
        return None
    return _MODELS.get(method.estimator.split("-")[0])
