"""Classical estimates where reviewers read different parts.

Models M0 and Mt are fitted to all parts at once, by the conditional likelihood of Huggins (1989).
Any other method runs on the defects that equally many reviewers looked at. Where it has no
estimate, as where only one looked, the fit of Mt stands in.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.arrays import Floats
from recapture._model.declarations import STATUSES
from recapture._model.engine import Engine, Figures
from recapture._model.methods import Method
from recapture._model.review import Review
from recapture._model.tallying import require_groups

# Skills are held loosely to their mean, which then stands for a reviewer who only read alone.
_SKILL_SD = {"m0-mle": 1e-4, "mt-mle": 1.5}


def estimate_parts(engine: Engine, review: Review, method: Method) -> Figures:
    reviews = require_groups(review).by_group().values() if method.grouped else [review]
    parts = [part for each in reviews if each.found for part in _parts(engine, each, method)]
    if not parts:
        return 0, math.nan, math.nan, math.nan, math.nan, STATUSES.index("nothing-found")
    _, remaining, error, lower, upper, codes = np.array(parts).T
    total, code = float(remaining.sum()), int(codes.max())
    if not math.isfinite(total):
        return review.found, total, total, 0.0 if total > 0 else total, total, code
    # The parts' distances to their bounds add as independent errors do.
    low, high = total - math.hypot(*remaining - lower), total + math.hypot(*upper - remaining)
    return review.found, total, math.hypot(*error), max(low, 0.0), high, code


def _parts(engine: Engine, review: Review, method: Method) -> Iterator[Figures]:
    rows = review.matrix.any(axis=1)
    matrix = review.matrix[rows]
    seen = np.ones_like(matrix) if review.seen is None else review.seen[rows]
    lookers, rest = seen.sum(axis=1), np.ones(len(matrix), np.bool_)
    if method.estimator not in _SKILL_SD:
        # The most successful of a defect's lookers takes the first column, and so on.
        order = np.argsort(-matrix.sum(axis=0) / np.maximum(seen.sum(axis=0), 1), kind="stable")
        for count in np.unique(lookers):
            chosen = np.ix_(lookers == count, order)
            marks = matrix[chosen][seen[chosen]].reshape(-1, count)
            figures = engine.estimate_one(marks, method._spec._replace(grouped=False))
            if math.isfinite(figures[1]):
                rest &= lookers != count
                yield figures
        if rest.all():
            yield figures
            return
    if rest.any():
        yield _by_skills(matrix, seen, rest, method)


def _by_skills(matrix: Any, seen: Any, wanted: NDArray[np.bool_], method: Method) -> Figures:
    """The defects that were missed alongside the `wanted` ones."""
    if matrix.sum(axis=1).max() < 2:
        shared = seen.sum(axis=1).max() > 1
        value, status = (math.inf, "no-overlap") if shared else (math.nan, "too-few-reviewers")
        return 0, value, value, 0.0, value, STATUSES.index(status)
    packed = np.packbits(seen, axis=1)
    _, first, kinds = np.unique(
        np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel(), True, True
    )
    sd = _SKILL_SD.get(str(method.estimator), _SKILL_SD["mt-mle"])
    chances, odds, information = _fit(seen[first], np.bincount(kinds), matrix.sum(axis=0), sd)
    counts = np.bincount(kinds, wanted)
    slope = (counts * odds * (1 + odds)) @ chances
    remaining = float(counts @ odds)
    variance = float(counts @ (odds * (1 + odds)) + slope @ _solve(information, slope))
    if remaining < 1e-6:
        return 0, 0.0, 0.0, 0.0, 0.0, STATUSES.index("zero-variance")
    error, z = math.sqrt(variance), method._spec.z
    factor = math.exp(z * math.sqrt(math.log1p(variance / remaining**2)))
    if method.bound == "wald":
        return 0, remaining, error, max(remaining - z * error, 0), remaining + z * error, 0
    return 0, remaining, error, remaining / factor, remaining * factor, 0


def _fit(patterns: Any, counts: Any, finds: Any, sd: float) -> tuple[Floats, Floats, Floats]:
    """Each pattern's chances of a find and odds of a miss, and the information."""
    t = len(finds)
    tie = (np.eye(t) - 1 / t) / sd**2 + 1e-9 * np.eye(t)
    skills = np.zeros(t)
    for _ in range(200):
        chances = patterns / (1 + np.exp(-skills))
        odds = 1 / np.expm1(np.minimum(patterns @ np.logaddexp(0, skills), 300))
        totals = counts * (1 + odds)
        information = np.diag(totals @ (chances * (1 - chances))) + tie
        information -= chances.T * (totals * odds) @ chances
        step = _solve(information, finds - totals @ chances - tie @ skills)
        if np.abs(step).max() < 1e-7:
            break
        skills += step / max(1, np.abs(step).max())
    return chances, odds, information


def _solve(information: Floats, right: Floats) -> Any:
    """Reviewers who missed nothing that they saw leave their skill with no information at all."""
    try:
        return np.linalg.solve(information, right)
    except np.linalg.LinAlgError:
        return np.linalg.lstsq(information, right)[0]
