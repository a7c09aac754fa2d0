"""Calibration by past bias, cross-validated as in section 4.4 of Briand et al."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from recapture.evaluation._errors import TIE, Errors, ratio
from recapture.evaluation._rows import DocumentTable, Row, Samples

_SHOWN = (
    "factor",
    "median_relative_error",
    "calibrated_median_relative_error",
    "iqr_relative_error",
    "calibrated_iqr_relative_error",
    "predicted_variance_growth",
    "observed_variance_growth",
)


def calibrate(table: DocumentTable, samples: Samples, tolerance: float) -> DocumentTable:
    overall: list[Row] = []
    apart: list[Row] = []
    for setting, documents in samples.items():
        together, each = _cross_validate(documents, tolerance)
        overall.append(setting._asdict() | together)
        apart += [{"document": name, **setting._asdict(), **row} for name, row in each.items()]
    notes = list(table.notes)
    if any(row["documents"] == 0 for row in overall):
        notes.append("Cross-validation needs estimates from two documents; rows without are nan.")
    study = table.study | {"tolerance": tolerance}
    return DocumentTable(overall, apart, _SHOWN, notes, table.seed, study)


def _factor(errors: Errors) -> float:
    """Equation 6."""
    return ratio(1, 1 + errors.median)


def _cross_validate(
    documents: Mapping[str, Errors], tolerance: float
) -> tuple[Row, dict[str, Row]]:
    everything = Errors.pool(list(documents.values()))
    each, calibrated = {}, []
    for name, errors in documents.items():
        factor = _factor(everything.without(errors))
        calibrated.append(errors.scaled(factor))
        each[name] = _compare(errors, calibrated[-1], factor, factor**2, tolerance)
    used = [row for row, errors in zip(each.values(), calibrated, strict=True) if errors.size]
    predicted = _mean(row["predicted_variance_growth"] for row in used)
    after = Errors.pool(calibrated)
    together = _compare(everything, after, _factor(everything), predicted, tolerance)
    together["documents"] = len(used)
    for stage in "", "calibrated_":
        biases = [abs(row[f"{stage}median_relative_error"]) for row in used]
        together |= {
            f"{stage}mean_variance": _mean(row[f"{stage}variance"] for row in used),
            f"{stage}mean_absolute_bias": _mean(biases),
            f"{stage}documents_within": sum(bias <= tolerance + TIE for bias in biases),
        }
    return together, each


def _compare(before: Errors, after: Errors, factor: float, growth: float, tolerance: float) -> Row:
    row = {"factor": factor}
    for stage, errors in ("", before), ("calibrated_", after):
        inside = errors.size - errors.count_outside(-tolerance, tolerance)
        figures = {"variance": errors.variance, "share_within": ratio(inside, errors.size)}
        row |= {stage + name: value for name, value in (errors.spread() | figures).items()}
    observed = ratio(row["calibrated_variance"], row["variance"])
    return row | {"predicted_variance_growth": growth, "observed_variance_growth": observed}


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return ratio(sum(listed), len(listed))
