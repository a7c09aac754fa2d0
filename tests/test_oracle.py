"""Both paths against what other programs compute. docs/reference/methods.md names the programs."""

import json
from pathlib import Path

import pytest

import recapture as rc
from recapture.reference import jackknife
from recapture.reference.tallies import Tallies
from support import both_paths, from_histories

METHODS = {
    "m0_mle": ("m0-mle", {}),
    "mt_mle": ("mt-mle", {}),
    "jackknife_interpolated": ("mh-jackknife", {"order": "interpolated"}),
    **{f"jackknife{k}": ("mh-jackknife", {"order": k}) for k in range(1, 6)},
    "chao_mt": ("mt-chao", {}),
    "ichao2": ("mh-ichao", {}),
    "chao_mh": ("mh-chao", {}),
    "chao2": ("mh-chao2", {}),
    "chao2_bc": ("mh-chao2-corrected", {}),
    **{f"chao_mth{k}": ("mth-chao", {"variant": k}) for k in (1, 2, 3)},
    "lincoln_petersen": ("lincoln-petersen", {}),
    "chapman": ("chapman", {}),
}
LIMITS = {
    "lognormal": {"bound": "log-normal", "confidence_level": 0.975},
    "profile": {"bound": "likelihood-ratio"},
}
NOT_EXPOSED = {f"chao_mth{k}_gamma2" for k in (1, 2, 3)}


def compute(path, data, quantity):
    stem, _, part = quantity.rpartition("_")
    if part == "chi2":
        return jackknife.statistic(Tallies(data.frequencies.tolist(), [], [], []), int(stem[9]))
    options = {}
    if part in ("lower", "upper"):
        stem, _, kind = stem.rpartition("_")
        options = LIMITS[kind]
    name, own = METHODS[stem]
    result = path.estimate(data, name, **own, **options)
    beyond = {"total": result.remaining, "lower": result.lower, "upper": result.upper}
    return result.standard_error if part == "se" else result.found + beyond[part]


def check(path, file):
    checked = 0
    for case in json.loads(file.read_text()):
        data = rc.Counts(case["f"]) if "f" in case else rc.Review(from_histories(case["histories"]))
        for entry in case["expected"]:
            quantity, value = entry["quantity"], entry["value"]
            if quantity == "jackknife_selected_order":
                fixed = path.estimate(data, "mh-jackknife", order=int(value))
                assert path.estimate(data, "mh-jackknife").total == fixed.total
            elif quantity == f"jackknife{case['t']}_test_chi2":
                continue  # There is no higher order to test against.
            elif quantity not in NOT_EXPOSED:
                value = max(value, data.found) if quantity.endswith("total") else value
                error = abs(compute(path, data, quantity) - value)
                assert error <= entry["abs_tol"] + entry["rel_tol"] * value, (case["name"], entry)
                checked += 1
    return checked


@both_paths
def test_simulated_reviews(path):
    assert check(path, Path(__file__).parent / "data" / "oracle.json") > 1500


@both_paths
def test_classic_data_sets(path, reference_data):
    assert check(path, reference_data / "oracle" / "published.json") > 500


@both_paths
def test_lincoln_petersen_variance(path):
    result = path.estimate(rc.Counts([15, 5], [10, 15]), "lincoln-petersen")
    assert result.total == 30
    assert result.standard_error**2 == pytest.approx(10 * 15 * 5 * 10 / 5**3)


def check_models(path, file):
    checked = 0
    for case in json.loads(file.read_text()):
        matrix = from_histories(case["histories"])
        for entry in case["estimates"]:
            result = path.estimate(matrix, entry["method"], **entry["options"])
            ours = {"total": result.total}
            if entry["method"] == "loglinear":
                [ours] = path.compare_models(matrix, result.method).rows()
                assert (ours["total"], ours["df"]) == (result.total, entry["df"])
                assert result.standard_error == pytest.approx(entry["standard_error"], rel=2e-3)
            for name in {"total", "deviance", "aic"} & entry.keys():
                assert ours[name] == pytest.approx(entry[name], rel=entry["rel_tol"], abs=1e-7)
            checked += 1
        curve = case["sample_coverage"]
        table = path.rarefy(matrix, reviewers=curve["reviewers"])
        assert table["sample_coverage"] == pytest.approx(curve["values"], abs=1e-9)
    return checked


@both_paths
def test_models_of_simulated_reviews(path):
    assert check_models(path, Path(__file__).parent / "data" / "oracle-models.json") == 94


@both_paths
def test_models_of_classic_data_sets(path, reference_data):
    assert check_models(path, reference_data / "oracle" / "models-published.json") == 39
