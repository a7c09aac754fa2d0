"""Which method to use: that of section 3.4 of Briand et al., unless its bound fails."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from recapture._base.table import Table
from recapture._base.text import plural, printable
from recapture.evaluation._comparison import MethodComparison, Rules, loser
from recapture.evaluation._paired import FEWEST_DOCUMENTS
from recapture.evaluation._rows import DocumentTable, Samples, tabulate

PAPER_HEADING = "The selection of Briand et al., by bias alone"
_SHOWN = "reviewers", "question", "first", "second", "test", "p_value", "alpha", "better"


@dataclass(frozen=True, repr=False)
class Selection:
    """The method to use, with the evidence.

    - `smallest_panel`: each method's fewest reviewers with a usable bias, or None.
    - `tests`: a row for each comparison of two methods.
    - `recommended`: each panel size's method, or None. It is never one whose bound fails.
    - `paper_choice`: the same by the paper's procedure, which ignores bounds.
    - `recommendation`: both in words, a paragraph to a line, with a heading before the paper's.
    """

    smallest_panel: dict[str, int | None]
    tests: Table
    recommended: dict[int, str | None]
    recommendation: str
    paper_choice: dict[int, str | None]

    def __repr__(self) -> str:
        return self.recommendation


def select(table: DocumentTable, samples: Samples, rules: Rules) -> Selection:
    rows = [row for row in table if row["defects"] is None]
    if not rows:
        raise ValueError("selection is made on whole reviews; add None to defects, or leave it out")
    smallest: dict[str, int | None] = dict.fromkeys(row["method"] for row in rows)
    for row in reversed(rows):
        if rules.usable(row["median_relative_error"]):
            smallest[row["method"]] = row["reviewers"]
    by_size = {
        k: MethodComparison(
            [r for r in rows if r["reviewers"] == k], samples, table.study["models"], rules
        )
        for k in dict.fromkeys(row["reviewers"] for row in rows)
    }
    tests = [test for rivals in by_size.values() for test in rivals.tests]
    paragraphs = [_threshold(smallest, rules), *map(_verdict, by_size.values())]
    if few := [
        rivals.documents for rivals in by_size.values() if rivals.documents < FEWEST_DOCUMENTS
    ]:
        where = "" if len(few) == len(by_size) else " at some sizes"
        paragraphs.append(
            f"There are too few documents{where} to test the differences: {max(few)}, "
            f"where {FEWEST_DOCUMENTS} are needed."
        )
    return Selection(
        smallest,
        tabulate(tests, _SHOWN, seed=table.seed, study=table.study),
        {k: rivals.recommended for k, rivals in by_size.items()},
        "\n".join(
            map(printable, [*map(_recommendation, by_size.values()), PAPER_HEADING, *paragraphs])
        ),
        {k: rivals.winner for k, rivals in by_size.items()},
    )


def _recommendation(rivals: MethodComparison) -> str:
    opening, name = f"With {plural(rivals.reviewers, 'reviewer')},", rivals.recommended
    if name is None:
        least = rivals.rules.coverage
        return f"{opening} no method gave a bound that held on {least:.0%} of the inspections."
    row = rivals.rows[name]
    held = f"Its bound held on {row['coverage']:.0%}" if row["coverage"] >= 0 else "It has no bound"
    text = f"{opening} use {name}. {held}, and its bias is {row['median_relative_error']:+.1%}."
    if rivals.winner not in (None, name):
        share = rivals.held(rivals.winner)
        text += f" The bound of {rivals.winner}, the paper's choice, held on only {share:.0%}."
    return text


def _verdict(rivals: MethodComparison) -> str:
    sentences = [f"With {plural(rivals.reviewers, 'reviewer')}, {_advice(rivals)}"]
    close = {m: sum(map(rivals.rules.usable, biases)) for m, biases in rivals.biases.items()}
    if rivals.winner and close[rivals.winner] < min(rivals.documents / 2, max(close.values())):
        steadiest = max(close, key=close.__getitem__)
        sentences.append(
            f"The documents disagree, and {steadiest} is within {rivals.rules.limit} on "
            f"{close[steadiest]} of them, so look at each one."
        )
    if rivals.documents >= FEWEST_DOCUMENTS and rivals.tests:
        sentences += _findings(rivals)
    return " ".join(sentences)


def _advice(rivals: MethodComparison) -> str:
    if rivals.winner:
        row = rivals.rows[rivals.winner]
        close = sum(map(rivals.rules.usable, rivals.biases[rivals.winner]))
        documents = plural(rivals.documents, "document")
        return (
            f"it picks {rivals.winner}. Its bias is {row['median_relative_error']:+.1%} overall, "
            f"and within {rivals.rules.limit} on {close} of {documents}. "
            f"It fails in {row['failure_rate']:.1%} of inspections, and "
            f"{row['extreme_outlier_rate']:.1%} of its estimates are extreme outliers."
        )
    if not rivals.losses:
        return "no method gives an estimate."
    biases = {name: rivals.rows[name]["median_relative_error"] for name in rivals.losses}
    nearest = min(biases, key=lambda name: abs(biases[name]))
    bias = biases[nearest]
    return f"no method is accurate enough; the least biased is {nearest}, at {bias:+.1%}."


def _findings(rivals: MethodComparison) -> list[str]:
    wins = dict.fromkeys(f"{t['better']} beats {loser(t)}" for t in rivals.tests if t["better"])
    untested = sum(test["test"] is None for test in rivals.tests)
    sentences = []
    if wins:
        sentences.append(f"On {rivals.documents} documents, {_series(wins)}.")
    elif untested < len(rivals.tests):
        sentences.append(f"On {rivals.documents} documents, no test finds a difference.")
    if untested:
        sentences.append(f"Too few documents have estimates for {plural(untested, 'test')}.")
    return sentences


def _threshold(smallest: Mapping[str, int | None], rules: Rules) -> str:
    sizes = sorted({k for k in smallest.values() if k})
    if not sizes:
        return f"No method's bias is within {rules.limit} at any panel size that was tried."
    parts = (f"{k} for {_series(m for m in smallest if smallest[m] == k)}" for k in sizes)
    never = [method for method, k in smallest.items() if k is None]
    rest = f" No size that was tried is enough for {_series(never, 'or')}." if never else ""
    return f"The smallest panel with a bias within {rules.limit} is {'; '.join(parts)}.{rest}"


def _series(items: Iterable[str], joint: str = "and") -> str:
    *most, last = items
    return f"{', '.join(most)} {joint} {last}" if most else last
