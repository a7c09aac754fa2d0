"""From one review's tallies, by group, to an estimate with bounds."""

from __future__ import annotations

import math
from collections.abc import Callable

from recapture._model.declarations import BOUNDS, STATUSES, Spec
from recapture._model.methods import METHODS
from recapture.reference import (
    bayes,
    chao,
    coverage,
    detection_profile,
    jackknife,
    likelihood,
    mixture,
    two_reviewers,
)
from recapture.reference.loglinear import LogLinear
from recapture.reference.tallies import Case, Point, Tallies, failure

POINTS: dict[str, Callable[[Tallies, int], Point]] = {
    "m0-mle": likelihood.m0_mle,
    "mt-mle": likelihood.mt_mle,
    "mh-jackknife": jackknife.mh_jackknife,
    "mt-chao": chao.mt_chao,
    "mh-chao": chao.mh_chao,
    "mh-chao2": chao.mh_chao2,
    "mh-chao2-corrected": chao.mh_chao2_corrected,
    "mth-chao": chao.mth_chao,
    "lincoln-petersen": two_reviewers.lincoln_petersen,
    "chapman": two_reviewers.chapman,
    "dpm": detection_profile.dpm,
    "mh-ichao": coverage.mh_ichao,
    "mh-ice": coverage.mh_ice,
    "mh-mixture": mixture.mh_mixture,
}
# These give the remainder, its error, its bounds and a status.
ONE_AT_A_TIME = {"bayes": bayes.estimate}
ROUNDING = 1e-9  # Anything smaller is a zero that did not quite cancel.


def estimate(
    groups: list[Tallies], spec: Spec, with_lower: bool = True
) -> tuple[int, float, float, float, float, int]:
    """Return found, remaining, standard error, lower, upper and the status's code."""
    name, bound = METHODS[spec.estimator], BOUNDS[spec.bound]
    used = [group for group in groups if group.n]
    found = sum(group.n for group in groups)
    if groups[0].t < 2:
        point = failure("too-few-reviewers", math.nan)
    elif not used:
        point = failure("nothing-found", math.nan)
    elif name == "loglinear":
        models = [LogLinear(group, spec) for group in used]
        point = _add([model.point for model in models])
    else:
        point = _add([POINTS[name](group, spec.option) for group in used])
    f0, variance, status = point
    if not math.isfinite(f0):
        lower, upper = (0.0 if f0 > 0 else f0), f0
    elif bound == "likelihood-ratio" and name == "loglinear":
        lower = max(f0 - _distance(models, spec, -1), 0.0) if with_lower else 0.0
        upper = f0 + _distance(models, spec, 1)
    elif bound == "likelihood-ratio":
        curves = [likelihood.Likelihood(group, name == "m0-mle") for group in used]
        fall = spec.radius**2 / 2
        lower = likelihood.lower_bound(curves, fall) if with_lower else 0.0
        upper = likelihood.upper_bound(curves, fall)
    else:
        lower, upper = _bounds(f0, variance, spec.z, log_normal=bound == "log-normal")
    return found, f0, math.sqrt(variance), lower, upper, STATUSES.index(status)


def fit(case: Case, spec: Spec) -> tuple[int, float, float, float, float, int]:
    """Return the same, for a method that fits one review at a time."""
    remaining, error, lower, upper, status = ONE_AT_A_TIME[METHODS[spec.estimator]](case, spec)
    return case.found, remaining, error, lower, upper, STATUSES.index(status)


def _distance(models: list[LogLinear], spec: Spec, side: int) -> float:
    """The groups' distances to their bounds add as independent errors do."""
    gaps = (m.bound(spec.radius**2 / 2, side) - m.point.remaining for m in models)
    return math.hypot(*(max(side * gap, 0) for gap in gaps))


def _add(points: list[Point]) -> Point:
    remaining = sum(0.0 if p.remaining < ROUNDING else float(p.remaining) for p in points)
    variance = sum(0.0 if p.variance < ROUNDING else float(p.variance) for p in points)
    statuses = ["below-found" if p.remaining < -ROUNDING else p.status for p in points]
    if variance == 0 and set(statuses) == {"ok"}:
        statuses.append("zero-variance")
    if math.isnan(variance):
        statuses.append("needs-matrix")
    return Point(remaining, variance, max(statuses, key=STATUSES.index))


def _bounds(f0: float, variance: float, z: float, log_normal: bool) -> tuple[float, float]:
    if log_normal and f0 > 0:
        k = math.exp(z * math.sqrt(math.log1p(variance / f0**2)))
        return f0 / k, f0 * k
    margin = z * math.sqrt(variance)
    return max(f0 - margin, 0.0), f0 + margin
