"""Grouping findings, asking about them, and keeping the answers and a person's corrections."""

import io
import itertools
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import real_findings as real
import recapture as rc
from collating import (
    EXAMPLE,
    TRUTH,
    Recorder,
    example,
    groups,
    load,
    row_at,
    rows_of,
    same,
    save,
    simulated,
)
from recapture import cli
from recapture._collation.answers import Answer, reconciled
from recapture._collation.sampler import Field, Sampler, popularity, share

SAME, APART = "may be same as", "may be apart"
STORED = Path(__file__).parent / "data" / "stored"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finding(reviewer, text, location="", **rest):
    return {"reviewer": reviewer, "text": text, "location": location, **rest}


def test_a_judge_settles_the_example():
    findings, shown = example(), []
    result = rc.collate(findings, ask=lambda a, b: shown.extend([a, b]) or same(a, b))
    assert groups(result.defects) == groups(TRUTH)
    assert (result.unsettled, result.questions) == (0, len(shown) / 2)
    assert all(any(each is given for given in findings) for each in shown)
    assert rc.estimate(result).found == rc.report(result).estimate.found == len(set(TRUTH))
    assert pickle.loads(pickle.dumps(result)).defects == result.defects


def test_the_order_of_the_findings_changes_nothing():
    findings = simulated(60)
    forward, backward = (rc.collate(each).defects for each in (findings, findings[::-1]))
    assert groups(forward) == groups(backward[::-1])
    assert 10 < len(set(forward)) < 50


def test_no_question_is_implied_by_the_answers_before_it():
    judge = Recorder()
    findings = example()
    keys = [(f["reviewer"], f["text"]) for f in findings]
    truth, label, differ = dict(zip(keys, TRUTH, strict=True)), {k: k for k in keys}, []
    rc.collate(findings, judge)
    assert len(judge.pairs) > 5
    for a, b in judge.pairs:
        assert label[a] != label[b]
        assert {label[a], label[b]} not in [{label[c], label[d]} for c, d in differ]
        if truth[a] == truth[b]:
            label = {k: label[a] if v == label[b] else v for k, v in label.items()}
        else:
            differ.append((a, b))


def test_single_finds_are_asked_about_first():
    """Both doubts are alike, but joining two crowds would hardly move the estimate."""
    crowds = [("alpha beta gamma delta", "ABCD"), ("alpha beta kappa sigma", "EFGH")]
    findings = [finding(name, text, truth=text) for text, names in crowds for name in names]
    findings += [finding("A", "north south east west", truth=1)]
    findings += [finding("B", "north south left right", truth=2)]
    judge = Recorder()
    rc.collate(findings, judge, max_questions=1)
    assert judge.pairs == [{("A", "north south east west"), ("B", "north south left right")}]


@pytest.mark.parametrize(
    ("first", "second", "defects"),
    [
        (("Typo", "a.py:3"), ("typo", "src/A.py#L3"), 1),
        (("Typo", "a.py:3"), ("Typo", "b.py:3"), 2),
        (("Missing null check", "a.py:3"), ("Missing null check", "a.py:300"), 2),
        (("The lock is never released", ""), ("The lock is not released on error", ""), 1),
        (("The lock is never released", ""), ("Totals are a cent out", ""), 2),
        (("缓存的锁没有被释放", ""), ("出错时缓存的锁没有释放", ""), 1),
        (("缓存的锁没有被释放", ""), ("发票总额计算错误", ""), 2),
        (("Блокировка кэша не освобождается", ""), ("Блокировка кэша не освобождена", ""), 1),
        (("!!!", ""), ("the", ""), 2),
    ],
)
def test_two_findings(first, second, defects):
    result = rc.collate([finding("A", *first), finding("B", *second)])
    assert len(set(result.defects)) == defects


def test_findings_of_different_reviews_stay_apart():
    findings = [finding(r, "The lock is never released", review=n) for n in (1, 2) for r in "AB"]
    result = rc.collate(findings, ask=lambda a, b: True, output="s.csv")
    assert result.defects == ["D1", "D1", "D2", "D2"]
    assert result.data.frequencies.tolist() == [0, 2]
    assert [(r.name, r.data.found) for r in rc.read_all("s.csv")] == [("1", 1), ("2", 1)]


def test_the_same_words_are_one_defect_among_others_that_differ_by_a_digit():
    result = rc.collate(finding(i % 3, f"thing {i // 3} broken") for i in range(9))
    assert groups(result.defects) == groups(i // 3 for i in range(9))


def test_a_finding_repeated_word_for_word_counts_once():
    result = rc.collate([finding("A", "Lock leaks"), finding("a ", "Lock  leaks")])
    assert (result.defects, result.data.reviewers) == (["D1", "D1"], ("A",))
    assert "repeated word for word: 1 finding" in result.notes[0]


def test_answers_about_two_stock_messages_carry_over_to_their_other_places():
    findings = [
        finding(tool, text, f"a.py:{10 * line}", rule=text, truth=line)
        for line in range(1, 61)
        for tool, text in [("A", "Unchecked index"), ("B", "Possible overflow")]
    ]
    assert rc.collate(findings).unsettled == 60
    result = rc.collate(findings, same, max_questions=6)
    assert (result.data.frequencies.tolist(), result.unsettled) == ([0, 60], 0)


def test_the_sampler_draws_each_grouping_with_its_probability():
    first, second = np.triu_indices(5, 1)
    rng = np.random.default_rng(1)
    field = Field(first, second, 4 * rng.random(10), -rng.random(10), np.full(3000, -2.0), 0.7)
    exact = {}
    for labels in {tuple(groups((*g, g[0]))) for g in itertools.product(range(4), repeat=4)}:
        score = 0
        for group in set(labels):
            inside, size = (np.array(labels) == group)[[first, second]].all(0), labels.count(group)
            score += field.affinity[inside].sum() * share(size) + field.penalty[inside].sum()
            score += sum(-2 + 0.7 * popularity(others) for others in range(1, size))
        exact[labels] = np.exp(score)
    draws = Sampler(field, np.array([0, 1, 2, 3, 0]), rng).draw(5, 10, None)
    drawn = Counter(map(tuple, draws.T.tolist()))
    shares = {labels: weight / sum(exact.values()) for labels, weight in exact.items()}
    assert {k: n / drawn.total() for k, n in drawn.items()} == pytest.approx(shares, abs=0.01)


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde"), st.booleans())))
def test_contradictions_go_to_the_latest_answer(said):
    answers = [Answer(*each) for each in said if each[0] != each[1]]
    sets, noes = reconciled(answers)
    assert all(sets.root(a) != sets.root(b) for a, b, _ in noes)
    for a, b, is_same in answers[-1:]:
        assert (sets.root(a) == sets.root(b)) == is_same


def test_an_interrupted_run_and_one_with_more_findings_ask_nothing_twice():
    findings, first, second, third = example(), Recorder(patience=3), Recorder(), Recorder()
    with pytest.raises(KeyboardInterrupt):
        rc.collate(findings[:18], first, output="s.csv")
    assert not Path("s.csv").exists()
    with Path("s.answers.jsonl").open("a") as file:
        file.write('{"pair": ["cut sh')
    before = rc.collate(findings[:18], second, output="s.csv")
    after = rc.collate(findings[::-1], third, output="s.csv")
    asked = first.pairs + second.pairs + third.pairs
    assert second.pairs
    assert third.pairs
    assert len(asked) == len(set(asked))
    assert groups(after.defects[::-1]) == groups(TRUTH)
    assert after.defects[::-1][:18] == before.defects
    sheet = Path("s.csv").read_bytes()
    rc.collate(findings[::-1], output="s.csv")
    assert Path("s.csv").read_bytes() == sheet


def test_skipping_stopping_and_the_limit():
    assert rc.collate(example(), same, max_questions=2).questions == 2
    assert rc.collate(example(), lambda a, b: next(iter(()))).questions == 0
    skipped = rc.collate(example()[:12], lambda a, b: None, answers="a.jsonl")
    assert skipped.questions > 0
    assert skipped.defects == rc.collate(example()[:12]).defects
    assert not Path("a.jsonl").exists()


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("utf-16", ";")])
def test_corrections_outlast_another_run_and_overrule_answers(encoding, delimiter):
    findings = example()
    rc.collate(findings[:18], same, output="s.csv")
    rows = load("s.csv")
    lock, sql = (row_at(rows, "Ash", place)["defect"] for place in ("cache.py:41", "orders.py:120"))
    row_at(rows, "Cedar", "cache.py:40")["defect"] = "my own"
    row_at(rows, "Birch", "retry.py:22")["defect"] = sql
    row_at(rows, "Cedar", "export.py:52")["status"] = "false positive"
    row_at(rows, "Ash", "dates.py:9")["note"] = "Café,\nsee ticket"
    rows.remove(row_at(rows, "Birch", "export.py:30"))
    rows.append({"defect": lock, "reviewer": "Fir", "text": "said at the desk"})
    rows.append({"defect": "escaped one", "reviewer": "production"})
    save("s.csv", rows[::-1], encoding, delimiter)
    for _ in range(2):
        result = rc.collate(findings, output="s.csv")
        rows = load("s.csv")
        assert row_at(rows, "Cedar", "cache.py:40")["defect"] == "my own"
        assert row_at(rows, "Birch", "cache.py:44")["defect"] == lock
        assert row_at(rows, "Birch", "retry.py:22")["defect"] == sql
        assert row_at(rows, "Ash", "dates.py:9")["note"] == "Café,\nsee ticket"
        assert row_at(rows, "Birch", "export.py:30")["status"].startswith("rejected")
        assert row_at(rows, "Fir", "")["defect"] == lock
        assert result.rejected == 2
        assert rc.report(result).known == ("escaped one",)


@settings(max_examples=8)
@given(st.dictionaries(st.integers(0, 15), st.sampled_from(["D1", "d2", "D3", "D5", "new", "=x"])))
def test_a_finding_that_was_moved_stays_with_those_it_was_moved_to(moves):
    with TemporaryDirectory() as folder:
        findings, path = example()[:16], Path(folder, "s.csv")
        rc.collate(findings, lambda a, b: len(a["text"]) % 2, max_questions=3, output=path)
        before = load(path)
        rows = [row | {"defect": moves.get(i, row["defect"])} for i, row in enumerate(before)]
        save(path, rows)
        rc.collate(findings, output=path)
        now = {row["text"]: row["defect"].lower().strip("'") for row in load(path)}
    then = {row["text"]: row["defect"].lower() for row in rows}
    for row in (row for row in before if row["defect"].lower() != then[row["text"]]):
        assert now[row["text"]] == then[row["text"]]
        left = (r["text"] for r in before if r["defect"] == row["defect"])
        assert all(
            now[text] != now[row["text"]] for text in left if then[text] != then[row["text"]]
        )


def test_clearing_a_doubt_settles_it_as_the_sheet_has_it():
    findings = simulated(80, words=16)
    before = rc.collate(findings, output="s.csv")
    rows = load("s.csv")
    assert all(any(row[name] for row in rows) for name in (SAME, APART))
    save("s.csv", [row | {SAME: "", APART: ""} for row in rows])
    assert rc.read_all("s.csv")[0].data.unsettled == 0
    rc.collate(findings, output="s.csv")
    now = {row["text"]: row for row in load("s.csv")}
    for row in rows:
        mates = (now[each["text"]] for each in rows if each["defect"] == row["defect"])
        assert not row[APART] or len({(mate["defect"], mate[APART]) for mate in mates}) == 1
        assert not (row[SAME] and row[SAME] in (now[row["text"]][n] for n in (SAME, "defect")))
    assert rc.read_all("s.csv")[0].data.unsettled < before.unsettled


def test_a_sheet_that_is_edited_during_the_questions_keeps_the_edit():
    rc.collate(example(), output="s.csv")

    def judge(a, b):
        save("s.csv", [row | {"note": "seen"} for row in load("s.csv")])
        return same(a, b)

    rc.collate(example(), judge, max_questions=1, output="s.csv")
    assert {row["note"] for row in load("s.csv")} == {"seen"}


def test_findings_that_left_the_sources_go_unless_someone_wrote_on_them():
    findings = example()
    rc.collate(findings, output="s.csv")
    assert "in no source now: 6 findings" in rc.collate(findings[:18], output="s.csv").notes[0]
    assert rc.collate(findings, output="s.csv").rejected == 0
    save("s.csv", [row | {"status": "fixed"} for row in load("s.csv")])
    with pytest.raises(ValueError, match="notes on 6 findings"):
        rc.collate(findings[:18], output="s.csv")
    assert len(load("s.csv")) == 24


def test_a_sheet_and_answers_of_format_1_open():
    for name in "sheet-1.csv", "sheet-1.answers.jsonl":
        shutil.copyfile(STORED / name, name)
    review = rc.read_all("sheet-1.csv")[0].data
    assert (review.found, review.unsettled) == (3, 1)
    findings = [finding("A", "Lock leaks"), finding("B", "Deadlock"), finding("C", "Lock leaks")]
    assert rc.collate(findings, output="sheet-1.csv").defects == ["D1", "D1", "D2"]
    Path("later.csv").write_text(Path("sheet-1.csv").read_text().replace("collate 1", "collate 2"))
    with pytest.raises(ValueError, match="upgrade"):
        rc.read("later.csv")


NAMES = "=cmd()|@ash|Doe, J.|all|customer|NA|0|1|x|A; B|Ash (high)|Ash (low)|reviewer|total|\x1b[2J"
TEXTS = (
    '=1+1|-2|invalid|x|1|total|#REF!|a "b" ,;\t|text|\x00\x1b[31m|duplicate of D1|defect|é\r\n+1'
)


@settings(max_examples=40)
@given(
    st.lists(
        st.builds(
            finding,
            st.sampled_from(NAMES.split("|")),
            st.sampled_from(TEXTS.split("|")) | st.text(min_size=1).filter(str.strip),
            st.sampled_from(["", "1", "=A1", "a.py:1"]),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([None, ["0", "1"], ["=x", "x"]]),
)
def test_any_text_stays_text_and_the_sheet_reads_back(findings, reviews):
    findings = [f | {"review": reviews and reviews[i % 2]} for i, f in enumerate(findings)]
    result = rc.collate(findings)
    cells = [cell for row in rows_of(result.to_csv()) for cell in row.values()]
    assert not [c for c in cells if c.startswith(("=", "+", "-", "@")) or "\x1b" in c]
    pairs = zip(result.defects, findings, strict=True)
    expected = {(defect, f["reviewer"].replace("\x1b", "\\x1b")) for defect, f in pairs}
    for reviews in [result.data], [r.data for r in rc.read_all(io.StringIO(result.to_csv()))]:
        marks = ((r, place) for r in reviews for place in np.argwhere(r.matrix))
        assert {(r.defects[i], r.reviewers[j]) for r, (i, j) in marks} == expected


@pytest.mark.parametrize(
    ("findings", "options", "message"),
    [
        ([], {}, "no findings"),
        ({"reviewer": "A", "text": "x"}, {}, "one dict"),
        ([{"text": "x"}], {}, r"findings\[0\] has no reviewer"),
        ([finding("A", "x"), finding("A", float("nan"))], {}, r"findings\[1\] has no text"),
        ([finding("A", "x"), "y"], {}, r"findings\[1\] is 'y'"),
        ([finding("A", "x")] * 50_001, {}, "more than 50,000 findings"),
        ([finding(f"R{j}", "x") for j in range(1001)], {}, "1,001 reviewers"),
        ([finding("A", "x", review=r) for r in ("", "a", "b")], {}, "name no review"),
        (EXAMPLE, {"ask": "me"}, "ask is 'me'"),
        (EXAMPLE, {"ask": lambda a, b: "no"}, "ask returned 'no'"),
        (EXAMPLE, {"max_questions": -1}, "max_questions is -1"),
        (EXAMPLE, {"text": "a"}, "text is not an option"),
        (EXAMPLE, {"output": "s.xlsx"}, "ending in .csv"),
        (EXAMPLE, {"output": "mine.csv"}, "could lose someone's work"),
        (EXAMPLE, {"answers": "mine.csv"}, "line 1 of mine.csv"),
        ("mine.csv", {"output": "./mine.csv"}, "also a source"),
        (["mine.csv", "./mine.csv"], {}, "given twice"),
    ],
)
def test_refusals(findings, options, message):
    shutil.copyfile(EXAMPLE, "mine.csv")
    with pytest.raises((ValueError, TypeError), match=message):
        rc.collate(findings, **options)
    assert [path.name for path in Path().iterdir()] == ["mine.csv"]
    assert Path("mine.csv").read_bytes() == EXAMPLE.read_bytes()


def test_a_person_answers_in_the_terminal(monkeypatch, capsys):
    findings = [f | {"text": f["text"] + "\x1b[2J"} for f in example()]
    save("raw.csv", findings)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\nwhat\nNo\ns\nq\ny\n"))
    assert cli.main(["collate", "raw.csv", "-o", "s.csv"]) == 0
    assert "Question 1" not in capsys.readouterr().out  # There is no terminal to ask at.
    sys.stdin.isatty = lambda: True
    assert cli.main(["collate", "raw.csv", "-o", "s.csv"]) == 0
    shown = capsys.readouterr().out
    assert "Question 4" in shown
    assert "3 asked" in shown
    assert "\x1b" not in shown
    saved = Path("s.answers.jsonl").read_text()
    assert (saved.count('"same": true'), saved.count('"same": false')) == (1, 1)


def test_the_command_takes_a_function_as_its_judge(monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", [*sys.path])
    save("raw.csv", example())
    Path("my_judge.py").write_text("def same(a, b): return a['truth'] == b['truth']")
    assert cli.main(["collate", "raw.csv", "-o", "s.csv", "--ask", "my_judge:same"]) == 0
    assert rc.read_all("s.csv")[0].data.found == len(set(TRUTH))
    assert cli.main(["collate", "raw.csv", "-o", "s.csv", "--ask", "my_judge:other"]) == 2
    assert "--ask is 'my_judge:other'" in capsys.readouterr().err


def test_only_collating_needs_scikit_learn():
    program = f"""
import sys; sys.modules["sklearn"] = None
from recapture import cli
print(cli.main(["estimate", {str(STORED / "sheet-1.csv")!r}, "-o", "report.txt"]))
print(cli.main(["collate", {str(EXAMPLE)!r}, "-o", "s.csv"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "2"]
    assert "pip install scikit-learn" in done.stderr


def test_real_findings(reference_data):
    """A small sample of what benchmarks/collation_figures.py measures."""
    errors, held = [], []
    for rows in real.load(reference_data).values():
        for number, panel in enumerate(real.panels(rows, 6, seed=1)):
            truth, unasked = rc.estimate(real.judged(panel)), rc.estimate(rc.collate(panel))
            held.append(unasked.lower <= truth.remaining <= unasked.upper)
            if number < 3:
                asked = rc.collate(panel, real.same, max_questions=len(panel) // 2)
                errors.append(abs(rc.estimate(asked).total / truth.total - 1))
    assert np.median(errors) <= 0.1
    assert np.mean(held) >= 0.9
