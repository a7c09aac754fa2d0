"""The conclusions of Briand et al. (2000), each as checks on an evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import recapture as rc
from recapture.evaluation import BRIAND_METHODS

M0, MT, MT_CHAO, JACKKNIFE, MH_CHAO, MTH = BRIAND_METHODS
BIAS, AFTER = "median_relative_error", "calibrated_median_relative_error"
PANELS, SUBSETS = range(2, 7), (6, 12, 20)
VERDICTS = "Held", "Held in part", "Did not hold"


class Claim(NamedTuple):
    """One of the paper's conclusions, with the checks that stand for it and what we found."""

    section: str
    text: str
    checks: list[bool]
    finding: str

    @property
    def verdict(self) -> str:
        return VERDICTS[0 if all(self.checks) else 1 if any(self.checks) else 2]


class Figures:
    """A table's cells, by column, method, panel size and defect count."""

    def __init__(self, table: rc.Table) -> None:
        self.rows = {(r["method"], r["reviewers"], r["defects"]): r for r in table}

    def __call__(self, column: str, method: str, k: int, defects: int | None = None) -> Any:
        return self.rows[method, k, defects][column]

    def size(self, method: str, k: int, defects: int | None = None) -> Any:
        return abs(self(BIAS, method, k, defects))


def percent(value: float, sign: str = "") -> str:
    return f"{value:{sign}z.0%}" if value == value else "-"


def span(values: Iterable[float], sign: str = "") -> str:
    listed = list(values)
    ends = dict.fromkeys(percent(end(listed), sign) for end in (min, max))
    return " to ".join(ends)


def p_values(tests: Iterable[dict[str, Any]]) -> str:
    values = [test["p_value"] for test in tests]
    return f"{min(values):.2f} to {max(values):.2f}"


def series(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def conclusions(
    table: rc.Evaluation,
    studies: dict[str, rc.Evaluation],
    subsets: rc.Evaluation,
    calibrated: list[dict[str, Any]],
) -> list[Claim]:
    claims = [*by_study(studies), *accuracy(table), *variability(table)]
    claims += selection(table, studies)
    return [*claims, *defects(subsets), *failures(table), *calibration(calibrated)]


def by_study(studies: dict[str, rc.Evaluation]) -> Iterator[Claim]:
    """The two main conclusions, which pooling would leave to the larger study."""
    signs = {
        name: [row[BIAS] < 0 for row in table if row["failure_rate"] < 1]
        for name, table in studies.items()
    }
    finding = " and ".join(f"{sum(b)} of {len(b)} cases for {name}" for name, b in signs.items())
    checks = [sum(below) > len(below) / 2 for below in signs.values()]
    finding = f"Over all methods and panel sizes, the bias is negative in {finding}."
    yield Claim("4.1", "The estimators mostly underestimate.", checks, finding)

    groups = (JACKKNIFE, MH_CHAO, MTH), (M0, MT, MT_CHAO)
    sizes = {
        name: [[Figures(table).size(m, 4) for m in group] for group in groups]
        for name, table in studies.items()
    }
    finding = ", and ".join(
        f"{span(h)} against the others' {span(t)} for {name}" for name, (h, t) in sizes.items()
    )
    text = "With 4 reviewers, the models that let defects differ have the least bias."
    checks = [max(h) < min(t) for h, t in sizes.values()]
    yield Claim("4.2", text, checks, f"They are off by {finding}.")


def accuracy(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)
    close = [(m, k) for m, k in product(BRIAND_METHODS, (2, 3)) if at.size(m, k) <= 0.2]
    risks = [at("extreme_outlier_rate", *pair) for pair in close]
    listed = " ".join(
        f"With {k} reviewers `{m}` is that close, but {risk:.1%} of its estimates are outliers."
        for (m, k), risk in zip(close, risks, strict=True)
    )
    text = "Below 4 reviewers, no estimator is both within 20% and free of extreme outliers."
    yield Claim("4.1", text, [all(risks)], listed or "None is that close.")

    sizes = [at.size(m, k) for m, k in product((JACKKNIFE, MH_CHAO), (4, 5, 6))]
    text = "From 4 reviewers up, model Mh is off by 5% to 16%."
    yield Claim(
        "5", text, [0.05 <= size <= 0.16 for size in sizes], f"Here it is off by {span(sizes)}."
    )

    gains = [[at.size(m, k) - at.size(m, k + 2) for m in BRIAND_METHODS[:5]] for k in (2, 4)]
    checks = [early > 2 * late for early, late in zip(*gains, strict=True)]
    finding = f"For {sum(checks)} of 5 methods, it falls twice as far from 2 to 4 as from 4 to 6."
    yield Claim("4.2", "Bias falls fast up to 4 reviewers, and little after.", checks, finding)


def variability(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)

    def ranked(column: str, k: int) -> list[str]:
        return sorted(BRIAND_METHODS, key=lambda method: at(column, method, k))

    worst = {k: ranked("max_relative_error", k)[-1] for k in (3, 4, 5)}
    peak, method, k = max((at("max_relative_error", m, k), m, k) for k, m in worst.items())
    finding = f"The worst is {percent(peak, '+')}, by `{method}` with {k} reviewers."
    text = "Chao's Mh and Mth estimators make the wildest overestimates."
    yield Claim("4.1", text, [m in (MH_CHAO, MTH) for m in worst.values()], finding)

    checks = [set(ranked("iqr_relative_error", k)[:2]) == {M0, MT} for k in (4, 5, 6)]
    ours, rest = (
        span(at("iqr_relative_error", m, k) for m, k in product(group, (4, 5, 6)))
        for group in (BRIAND_METHODS[:2], BRIAND_METHODS[2:])
    )
    finding = (
        f"With 4 to 6 reviewers, their interquartile ranges are {ours}, and the others' {rest}."
    )
    yield Claim("4.2", "The maximum-likelihood estimators vary least.", checks, finding)

    rows = [r for r in table.by_document if (r["method"], r["reviewers"]) == (JACKKNIFE, 4)]
    checks = [row[BIAS] <= 0.2 for row in rows]
    finding = f"With 4 reviewers it is within +20% on {sum(checks)} of {len(rows)} documents."
    yield Claim("4.5", "The jackknife does not overestimate severely.", checks, finding)

    gaps = [at.size(MT, k) - at.size(M0, k) for k in PANELS]
    text = "M0 and Mt differ little, and M0 is the less biased where they do."
    finding = f"Mt is further off by {span(gaps)} of the total."
    yield Claim("4.4", text, [-1e-9 < gap < 0.05 for gap in gaps], finding)


def selection(table: rc.Evaluation, studies: dict[str, rc.Evaluation]) -> Iterator[Claim]:
    chosen = table.select()
    tests = [test for test in chosen.tests if test["reviewers"] in (4, 5)]

    def claim(text: str, firsts: Sequence[str], seconds: Sequence[str], wins: bool = True) -> Claim:
        rows = [t for t in tests if t["first"] in firsts and t["second"] in seconds]
        checks = [(test["better"] == test["second"]) == wins for test in rows]
        return Claim("4.2", text, checks, f"The one-tailed p-values are {p_values(rows)}.")

    duels = [test for test in tests if test["question"] == "estimators of Mt"]
    checks = [test["better"] == MT_CHAO for test in duels]
    text = "Chao's Mt estimator is significantly better than the maximum-likelihood one."
    yield Claim("4.2", text, checks, f"The two-tailed p-values are {p_values(duels)}.")
    yield claim("Mh is significantly better than M0.", [M0], [JACKKNIFE, MH_CHAO])
    yield claim("Mth is significantly better than Mt.", [MT, MT_CHAO], [MTH])
    yield claim("Mth is not significantly better than Mh.", [JACKKNIFE, MH_CHAO], [MTH], False)
    picks = {"all eight": chosen} | {name: study.select() for name, study in studies.items()}
    fours = {name: pick.paper_choice[4] for name, pick in picks.items()}
    finding = series(f"`{method}` for {name}" for name, method in fours.items())
    checks = [method == JACKKNIFE for method in fours.values()]
    text = "The jackknife is the method to use with 4 reviewers."
    yield Claim("5", text, checks, f"The paper's procedure picks {finding}.")


def defects(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)
    changes = [abs(at(BIAS, m, 4, 20) - at(BIAS, m, 4, 12)) for m in BRIAND_METHODS]
    finding = f"From 12 to 20 defects, it moves by {span(changes)} of the total."
    text = "Past 12 defects, more make little difference to the bias."
    yield Claim("4.2", text, [change < 0.05 for change in changes], finding)

    pairs = {m: [at(BIAS, m, 4, n) for n in (6, 12)] for m in (MT_CHAO, MH_CHAO, MTH)}
    checks = [abs(few) - abs(more) >= 0.05 for few, more in pairs.values()]
    finding = (
        f"The bias grows for {sum(abs(b) > abs(a) for a, b in pairs.values())} of 3 estimators."
    )
    yield Claim("4.2", "Chao's estimators improve much from 6 to 12 defects.", checks, finding)

    peaks = [[at("max_relative_error", m, 4, n) for n in (6, 20)] for m in BRIAND_METHODS]
    checks = [many < few for few, many in peaks]
    finding = (
        f"The largest error is smaller at 20 defects than at 6 for {sum(checks)} of 6 methods."
    )
    yield Claim("4.1", "More defects mean fewer wild estimates.", checks, finding)

    rates = [[at("failure_rate", m, 4, n) for m in (JACKKNIFE, MH_CHAO, MTH)] for n in (6, 20)]
    checks = [many < few for few, many in zip(*rates, strict=True)]
    finding = (
        f"Mh and Mth fail {span(rates[0])} of the time on 6 defects, and {span(rates[1])} on 20."
    )
    yield Claim("4.3", "Estimators fail more often on few defects.", checks, finding)


def failures(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)

    def rate(method: str, sizes: Iterable[int]) -> float:
        counts = {k: at("inspections", method, k) for k in sizes}
        failed = sum(count * at("failure_rate", method, k) for k, count in counts.items())
        return float(failed / sum(counts.values()))

    rates = {
        m: (rate(m, [3] if m == MTH else [2, 3]), rate(m, [4, 5, 6]))
        for m in (JACKKNIFE, MH_CHAO, MTH)
    }
    checks = [few > many for few, many in rates.values()]
    finding = f"That is so for {sum(checks)} of the 3 estimators of Mh and Mth."
    yield Claim("4.3", "Estimators fail more often below 4 reviewers.", checks, finding)
    ours, theirs = rate(JACKKNIFE, PANELS), rate(MH_CHAO, PANELS)
    text = "The jackknife fails less often than Chao's Mh estimator."
    yield Claim(
        "4.3", text, [ours < theirs], f"Their failure rates are {ours:.1%} and {theirs:.1%}."
    )


def calibration(rows: list[dict[str, Any]]) -> Iterator[Claim]:
    checks = [abs(row[AFTER]) < abs(row[BIAS]) / 2 for row in rows]
    before, after = (span((row[column] for row in rows), "+") for column in (BIAS, AFTER))
    text = "Calibration removes most of the pooled bias with 2 or 3 reviewers."
    yield Claim("4.4", text, checks, f"The bias is {before} before, and {after} after.")

    ratios = [row["observed_variance_growth"] / row["predicted_variance_growth"] for row in rows]
    text = "Calibration multiplies the variance by about the square of the factor."
    finding = f"The pooled growth is {span(ratios)} of that."
    yield Claim("4.4", text, [0.8 <= ratio <= 1.2 for ratio in ratios], finding)

    for k, text, wanted in [
        (2, "With 2 reviewers, the calibrated quartiles reach past 20%.", False),
        (3, "With 3 reviewers, the calibrated quartiles lie within 20%.", True),
    ]:
        ends = [
            max(-row["calibrated_p25_relative_error"], row["calibrated_p75_relative_error"])
            for row in rows
            if row["reviewers"] == k
        ]
        checks = [(end <= 0.2) == wanted for end in ends]
        yield Claim("4.4", text, checks, f"The further quartile is {span(ends)} from 0.")

    within = [row["calibrated_documents_within"] for row in rows]
    checks = [count <= row["documents"] / 2 for count, row in zip(within, rows, strict=True)]
    text = "Calibration leaves half or more of the documents biased by over 20%."
    yield Claim("4.4", text, checks, f"It leaves {8 - max(within)} to {8 - min(within)} of the 8.")
