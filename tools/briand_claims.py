"""The conclusions of Briand et al. (2000), each as checks on an evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import recapture as rc
from recapture.evaluation import BRIAND_METHODS

M0, MT, MT_CHAO, JACKKNIFE, MH_CHAO, MTH = BRIAND_METHODS
BIAS, AFTER = "median_relative_error", "calibrated_median_relative_error"
PANELS, SUBSETS = range(2, 7), range(6, 21, 2)


class Claim(NamedTuple):
    """One of the paper's conclusions, with the checks that stand for it and what we found."""

    section: str
    text: str
    checks: list[bool]
    finding: str

    @property
    def verdict(self) -> str:
        return "Held" if all(self.checks) else "Partly" if any(self.checks) else "Did not hold"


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
    finding = "; ".join(f"{sum(below)} of {len(below)} in {name}" for name, below in signs.items())
    checks = [sum(below) > len(below) / 2 for below in signs.values()]
    finding = f"Pairs of method and k with a negative bias: {finding}."
    yield Claim("4.1", "The estimators mostly underestimate.", checks, finding)

    groups = (JACKKNIFE, MH_CHAO, MTH), (M0, MT, MT_CHAO)
    sizes = {
        name: [[Figures(table).size(m, 4) for m in group] for group in groups]
        for name, table in studies.items()
    }
    finding = "; ".join(f"{span(h)} against {span(t)} in {name}" for name, (h, t) in sizes.items())
    text = "With 4 reviewers, the models that let defects differ have the least bias."
    yield Claim("4.2", text, [max(h) < min(t) for h, t in sizes.values()], f"In size, {finding}.")


def accuracy(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)
    close = [(m, k) for m, k in product(BRIAND_METHODS, (2, 3)) if at.size(m, k) <= 0.2]
    risks = [at("extreme_outlier_rate", *pair) for pair in close]
    listed = "; ".join(
        f"{m} at k = {k}, with {risk:.1%} extreme outliers"
        for (m, k), risk in zip(close, risks, strict=True)
    )
    text = "Below 4 reviewers, no estimator is both within 20% and free of extreme outliers."
    yield Claim("4.1", text, [all(risks)], f"Within 20%: {listed or 'none'}.")

    sizes = [at.size(m, k) for m, k in product((JACKKNIFE, MH_CHAO), (4, 5, 6))]
    text = "From 4 reviewers up, model Mh's bias is 5% to 16% in size."
    yield Claim("5", text, [0.05 <= size <= 0.16 for size in sizes], f"It is {span(sizes)}.")

    gains = [[at.size(m, k) - at.size(m, k + 2) for m in BRIAND_METHODS[:5]] for k in (2, 4)]
    checks = [early > 2 * late for early, late in zip(*gains, strict=True)]
    finding = f"The gain from 2 to 4 is over twice that from 4 to 6 for {sum(checks)} of 5 methods."
    yield Claim("4.2", "Bias falls fast up to 4 reviewers, and little after.", checks, finding)


def variability(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)

    def ranked(column: str, k: int) -> list[str]:
        return sorted(BRIAND_METHODS, key=lambda method: at(column, method, k))

    worst = {k: ranked("max_relative_error", k)[-1] for k in (3, 4, 5)}
    finding = "; ".join(
        f"{percent(at('max_relative_error', m, k), '+')} by {m} at k = {k}"
        for k, m in worst.items()
    )
    text = "Chao's Mh and Mth estimators make the wildest overestimates."
    yield Claim("4.1", text, [m in (MH_CHAO, MTH) for m in worst.values()], f"Largest: {finding}.")

    checks = [set(ranked("iqr_relative_error", k)[:2]) == {M0, MT} for k in (4, 5, 6)]
    ours, rest = (
        span(at("iqr_relative_error", m, k) for m, k in product(group, (4, 5, 6)))
        for group in (BRIAND_METHODS[:2], BRIAND_METHODS[2:])
    )
    finding = f"From 4 reviewers up, their interquartile ranges are {ours}, against {rest}."
    yield Claim("4.2", "The maximum-likelihood estimators vary least.", checks, finding)

    rows = [r for r in table.by_document if (r["method"], r["reviewers"]) == (JACKKNIFE, 4)]
    checks = [row[BIAS] <= 0.2 for row in rows]
    finding = f"At k = 4 its bias by document is {span((r[BIAS] for r in rows), '+')}."
    yield Claim("4.5", "The jackknife does not overestimate severely.", checks, finding)

    gaps = [at.size(MT, k) - at.size(M0, k) for k in PANELS]
    text = "M0 and Mt differ little, and M0 is the less biased where they do."
    finding = f"Mt's bias exceeds M0's by {span(gaps)} of the total."
    yield Claim("4.4", text, [-1e-9 < gap < 0.05 for gap in gaps], finding)


def selection(table: rc.Evaluation, studies: dict[str, rc.Evaluation]) -> Iterator[Claim]:
    chosen = table.select()
    tests = [test for test in chosen.tests if test["reviewers"] in (4, 5)]

    def claim(text: str, firsts: Sequence[str], seconds: Sequence[str], wins: bool = True) -> Claim:
        rows = [t for t in tests if t["first"] in firsts and t["second"] in seconds]
        checks = [(test["better"] == test["second"]) == wins for test in rows]
        values = ", ".join(f"{t['p_value']:.2f}" for t in rows)
        return Claim("4.2", text, checks, f"At k = 4 and 5, one-tailed p = {values}.")

    duels = [test for test in tests if test["question"] == "estimators of Mt"]
    finding = " and ".join(f"{test['p_value']:.2f}" for test in duels)
    checks = [test["better"] == MT_CHAO for test in duels]
    text = "Chao's Mt estimator is significantly better than the maximum-likelihood one."
    yield Claim("4.2", text, checks, f"At k = 4 and 5, two-tailed p = {finding}.")
    yield claim("Mh is significantly better than M0.", [M0], [JACKKNIFE, MH_CHAO])
    yield claim("Mth is significantly better than Mt.", [MT, MT_CHAO], [MTH])
    yield claim("Mth is not significantly better than Mh.", [JACKKNIFE, MH_CHAO], [MTH], False)
    picks = {"all eight": chosen} | {name: study.select() for name, study in studies.items()}
    fours = {name: pick.paper_choice[4] for name, pick in picks.items()}
    finding = "; ".join(f"{method} for {name}" for name, method in fours.items())
    checks = [method == JACKKNIFE for method in fours.values()]
    text = "The jackknife is the method to use with 4 reviewers."
    yield Claim("5", text, checks, f"The paper's procedure picks {finding}.")


def defects(table: rc.Evaluation) -> Iterator[Claim]:
    at = Figures(table)
    changes = [abs(at(BIAS, m, 4, 20) - at(BIAS, m, 4, 12)) for m in BRIAND_METHODS]
    finding = f"From 12 to 20 defects it moves by {span(changes)} of the total."
    text = "Past 12 defects, more make little difference to the bias."
    yield Claim("4.2", text, [change < 0.05 for change in changes], finding)

    pairs = {m: [at(BIAS, m, 4, n) for n in (6, 12)] for m in (MT_CHAO, MH_CHAO, MTH)}
    finding = "; ".join(
        f"{m}: {percent(a, '+')} to {percent(b, '+')}" for m, (a, b) in pairs.items()
    )
    checks = [abs(few) - abs(more) >= 0.05 for few, more in pairs.values()]
    yield Claim(
        "4.2", "Chao's estimators improve much from 6 to 12 defects.", checks, f"{finding}."
    )

    peaks = [[at("max_relative_error", m, 4, n) for n in (6, 20)] for m in BRIAND_METHODS]
    checks = [many < few for few, many in peaks]
    finding = (
        f"The largest error is smaller at 20 defects than at 6 for {sum(checks)} of 6 methods."
    )
    yield Claim("4.1", "More defects mean fewer wild estimates.", checks, finding)

    rates = [[at("failure_rate", m, 4, n) for m in (JACKKNIFE, MH_CHAO, MTH)] for n in (6, 20)]
    checks = [many < few for few, many in zip(*rates, strict=True)]
    finding = f"Mh and Mth fail in {span(rates[0])} at 6 defects, and {span(rates[1])} at 20."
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
    finding = "; ".join(f"{m}: {few:.2%} against {many:.2%}" for m, (few, many) in rates.items())
    checks = [few > many for few, many in rates.values()]
    yield Claim("4.3", "Estimators fail more often below 4 reviewers.", checks, f"{finding}.")
    ours, theirs = rate(JACKKNIFE, PANELS), rate(MH_CHAO, PANELS)
    text = "The jackknife fails less often than Chao's Mh estimator."
    yield Claim("4.3", text, [ours < theirs], f"{ours:.2%} against {theirs:.2%}.")


def calibration(rows: list[dict[str, Any]]) -> Iterator[Claim]:
    checks = [abs(row[AFTER]) < abs(row[BIAS]) / 2 for row in rows]
    before, after = (span((row[column] for row in rows), "+") for column in (BIAS, AFTER))
    text = "Calibration removes most of the pooled bias with 2 or 3 reviewers."
    yield Claim("4.4", text, checks, f"Before: {before}. After: {after}.")

    ratios = [row["observed_variance_growth"] / row["predicted_variance_growth"] for row in rows]
    text = "It multiplies the variance by about the square of the factor."
    finding = f"The pooled variance grows by {span(ratios)} of the prediction."
    yield Claim("4.4", text, [0.8 <= ratio <= 1.2 for ratio in ratios], finding)

    for k, text, wanted in [
        (2, "With 2 reviewers, the calibrated quartiles reach past 20%.", False),
        (3, "With 3 reviewers, they lie within 20%.", True),
    ]:
        ends = [
            max(-row["calibrated_p25_relative_error"], row["calibrated_p75_relative_error"])
            for row in rows
            if row["reviewers"] == k
        ]
        checks = [(end <= 0.2) == wanted for end in ends]
        yield Claim("4.4", text, checks, f"The further quartile is {span(ends)} from 0.")

    before, after = (
        [row[f"{stage}documents_within"] for row in rows] for stage in ("", "calibrated_")
    )
    checks = [count <= row["documents"] / 2 for count, row in zip(after, rows, strict=True)]
    finding = f"Of 8, {min(before)} to {max(before)} are within 20% before, "
    finding += f"and {min(after)} to {max(after)} after."
    yield Claim(
        "4.4", "It leaves half or more of the documents biased by over 20%.", checks, finding
    )
