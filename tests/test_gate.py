"""Limits on the remainder, rounds, many reviews together, and the reports to send."""

import base64
import csv
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import recapture as rc
from recapture import cli
from support import assert_paths_agree, assert_same_estimate

MARKS = np.random.default_rng(1).random((80, 6)) < 0.3
TYPES = np.where(np.arange(80) % 10, "minor", "major")
FOUND = MARKS.any(axis=1)
REVIEW = rc.Review(MARKS[FOUND], groups=TYPES[FOUND])
FIRST, SECOND = MARKS[MARKS[:, :3].any(axis=1), :3], MARKS[FOUND & ~MARKS[:, :3].any(axis=1), 3:]
HOSTILE = ["<script>x</script>", "a|b **c**", "@all #1", "[x](http://y.test)"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: (cli.main(["estimate", *flags]), *capsys.readouterr())


def save(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def labelled(label, matrix):
    return [[label, *row] for row in np.array(matrix, int).tolist()]


def test_a_limit_replaces_the_share_unless_both_are_given():
    posterior = rc.estimate(REVIEW).posterior
    assert rc.decide(REVIEW, max_remaining=90).probability == pytest.approx(posterior.cdf(90))
    assert rc.decide(REVIEW, 0.7, max_remaining=90).probability == rc.decide(REVIEW).probability
    assert "at most 1 defect remains" in rc.decide(REVIEW, max_remaining=1).reason


def test_a_limit_for_one_type():
    def chance(limit, review=REVIEW):
        return rc.decide(review, max_remaining=limit).probability

    assert chance({"minor": 5}) < chance({"Major": 5}) > chance({"major": 0}) > chance(0)
    assert chance({"major": 5, "all": 5}) == chance(5)
    assert chance({"blocker": 0}) > chance({"major": 0})
    escaped = rc.Review(np.pad(REVIEW.matrix, ((0, 1), (0, 0))), groups=[*REVIEW.groups, "major"])
    assert chance({"major": 0}, escaped) == 0
    with pytest.raises(ValueError, match="did you mean 'major'"):
        chance({"majr": 0})
    with pytest.raises(ValueError, match="no groups"):
        chance({"major": 0}, MARKS)


def test_the_gate_takes_limits_and_a_code_for_undecided(run):
    rows = [["logic", s, *row] for s, row in zip(REVIEW.groups, REVIEW.matrix * 1, strict=True)]
    path = save("review.csv", ["Type", "Severity", *"ABCDEF"], rows)
    assert [run(path, "--gate", "--max-remaining", n)[0] for n in ("99", "0", "18")] == [0, 1, 3]
    assert run(path, "--gate", "--max-remaining", "major=9")[0] == 0
    assert run(path, "--gate", "--max-remaining", "minor=0")[0] == 1
    assert run(path, "--gate", "--max-remaining", "logic=0", "--group", "Type")[0] == 1
    for code in 0, 1:
        assert run(path, "--max-remaining", "18", "--undecided-exit", str(code))[0] == code
    assert run(path, "--max-remaining", "0", "--undecided-exit", "0")[0] == 1
    assert "such as 5 or major=0" in run(path, "--max-remaining", "few")[2]


def test_the_cost_verdict_says_how_many_reviewers_it_assumes():
    assert "by 6 reviewers" in rc.decide(REVIEW, reinspection_cost=1, escape_cost=1).reason


def test_rounds_give_one_cumulative_answer():
    rounds = rc.Rounds([FIRST, SECOND])
    result = assert_paths_agree(rounds, rc.Method("bayes"))
    assert result.found == REVIEW.found
    assert result.upper < rc.estimate(FIRST).upper
    assert rc.decide(rounds).probability > rc.decide(SECOND).probability
    assert_same_estimate(rc.estimate(rc.Rounds([FIRST])), rc.estimate(FIRST))
    assert rc.estimate(rounds, "mt-mle").status == "needs-matrix"


def test_a_second_round_that_finds_nothing_is_good_news():
    assert rc.estimate(rc.Rounds([FIRST, np.zeros((0, 3))])).upper < rc.estimate(FIRST).upper


def test_rounds_follow_defects_by_name():
    first = rc.Review([[1, 1], [0, 0], [0, 0]], defects=["a", "b", "c"])
    rounds = rc.Rounds([first, rc.Review([[1, 0]], defects=["b"])])
    assert (rounds.found, rc.report(rounds).known) == (2, ("c",))
    with pytest.raises(ValueError, match="'a' is found in rounds 1 and 2"):
        rc.Rounds([first, rc.Review([[1, 0]], defects=["a"])])


def test_rounds_come_from_files_or_from_a_column(run):
    save("first.csv", "ABC", FIRST * 1), save("second.csv", "ABC", SECOND * 1)
    save("both.csv", ["round", *"ABC"], labelled(2, SECOND) + labelled(1, FIRST))
    expected = rc.decide(rc.Rounds([FIRST, SECOND])).probability
    for files in ["first.csv", "second.csv"], ["both.csv"]:
        result = json.loads(run(*files, "--rounds", "--json", "--plot", "rounds.png")[1])
        assert result["decision"]["probability"] == expected


def test_small_reviews_together_settle_what_none_does_alone(run):
    marks = np.random.default_rng(1).random((30, 3, 4)) < 0.55
    small = {f"PR {n}": matrix[matrix.any(axis=1)] for n, matrix in enumerate(marks)}
    rows = [row for name, matrix in small.items() for row in labelled(name, matrix)]
    code, out, _ = run(save("all.csv", ["review", *"ABCD"], rows), "--together", "--gate", "--json")
    result = json.loads(out)
    assert code == 0
    assert result["decision"]["probability"] == rc.decide(np.vstack([*small.values()])).probability
    assert [(row["review"], row["upper"]) for row in result["summary"]] == [
        (name, rc.estimate(matrix).upper) for name, matrix in small.items()
    ]
    assert run("all.csv", "--gate")[0] != 0


def test_together_keeps_the_names_of_known_misses_and_who_took_part():
    one = rc.Review([[1, 1], [0, 0]], ["A", "B"], ["x", "y"])
    whole = rc.report_together({"one": one, "two": rc.Review([[1, 0]], ["B", "C"])}).whole
    assert whole.known == ("y in one",)
    assert whole.data.seen.tolist() == [[1, 1, 0], [1, 1, 0], [0, 1, 1]]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.replace("\N{WORD JOINER}", ""))


def test_markdown_shows_names_as_text(run):
    path = save("review.csv", HOSTILE, MARKS[:, :4] * 1)
    out = run(path, "--format", "markdown")[1]
    page = Page(MarkdownIt("commonmark").enable("table").render(out))
    assert set(HOSTILE) <= set(page.texts)
    assert not page.tags & {"script", "a"}
    assert "@all" not in out


def test_the_page_is_self_contained_and_shows_names_as_text(run, tmp_path):
    assert run(save("review.csv", HOSTILE, MARKS[:, :4] * 1), "-o", "report.html") == (0, "", "")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    report = rc.report(rc.read("review.csv"))
    assert {*HOSTILE, "Unique finds", report.decision.verdict.capitalize()} <= set(page.texts)
    assert "script" not in page.tags
    images = [re.fullmatch(r"data:image/svg\+xml;base64,(.*)", each) for each in page.sources]
    assert [b"<script" in base64.b64decode(image[1]) for image in images] == [False] * 4
    alone = MARKS[MARKS[:, :4].sum(axis=1) == 1, :4].sum(axis=0)
    assert report.unique_finds == alone.tolist()


def test_no_output_replaces_the_review(run):
    path = save("review.csv", "ABC", FIRST * 1)
    assert run(path, "-o", f"./{path}")[0] == 2
    assert rc.read(path).found == len(FIRST)


@pytest.mark.parametrize("data", [REVIEW, rc.Rounds([FIRST, SECOND])], ids=repr)
def test_the_overview_shows_the_verdict(data):
    texts = [text.get_text().lower() for text in rc.plots.overview(data).texts]
    assert any(rc.decide(data).verdict in text for text in texts)


def test_evaluate_recommends_no_method_whose_bound_fails():
    model = rc.Scenario(60, [0.45] * 5, difficulty=rc.LogitNormal(2))
    table = rc.evaluate(rc.simulate(model, 8, rng=1).matrices(), ["mt-chao", "bayes"], 4)
    assert table["coverage"][0] < 0.9 <= table["coverage"][1]
    assert table.select().recommended == {4: "bayes"}
