"""Named priors in every interface, and saved ones."""

import json
from pathlib import Path

import pytest

import recapture as rc
from recapture import cli

EXAMPLE = Path(__file__).parent.parent / "examples" / "review.csv"
REVIEW = rc.read(EXAMPLE)
NAMES = "inspection", "contest", "llm", "tool"
MODEL = rc.Scenario(30, [0.4] * 3)


def test_machines_leave_more_unseen_than_people():
    people, models, tools = (
        rc.estimate(REVIEW, prior=name).upper for name in ("inspection", "llm", "tool")
    )
    assert people < rc.estimate(REVIEW).upper < models < tools


@pytest.mark.parametrize(
    "answer",
    [
        lambda prior: rc.estimate(REVIEW, prior=prior).upper,
        lambda prior: rc.reference.estimate(REVIEW, prior=prior).upper,
        lambda prior: rc.decide(REVIEW, prior=prior).probability,
        lambda prior: rc.forecast(REVIEW, prior=prior).expected,
        lambda prior: rc.reviewers_needed(REVIEW, 0.8, prior=prior),
        lambda prior: rc.report(REVIEW, prior=prior).estimate.upper,
        lambda prior: rc.plan(REVIEW, prior=prior, extra_reviewers=2)["pass_probability"],
        lambda prior: rc.sweep(MODEL, "bayes", 20, rng=1, prior=prior)["median_error"],
        lambda prior: rc.evaluate(REVIEW, "bayes", 3, prior=prior)["median_relative_error"],
        lambda prior: rc.plots.posterior(REVIEW, prior=prior).axes[0].get_xlim(),
    ],
)
def test_every_function_takes_a_name_or_a_prior(answer):
    assert answer("llm") == answer(rc.Prior.named("llm")) != answer(None) == answer("default")


def test_the_default_report_shows_what_naming_the_kind_would_change():
    bounds = [rc.estimate(REVIEW, prior=name).upper for name in NAMES]
    report = rc.report(REVIEW)
    assert [each["upper"] for each in report.to_dict()["by_kind"]] == bounds
    assert f"llm {bounds[2]:.0f} (reinspect)" in str(report)
    named = str(rc.report(REVIEW, prior="llm"))
    assert named.splitlines()[2].split()[:2] == ["Prior", "llm:"]
    assert "name the kind" not in named


def test_the_commands_take_a_name_or_a_file(tmp_path, capsys):
    rc.Prior.named("llm").save(path := tmp_path / "saved.json")
    (study := tmp_path / "study.toml").write_text(
        'replicates = 20\nseed = 1\nmethods = ["bayes"]\n'
        "[[scenarios]]\ndefects = 30\nprobabilities = [0.4, 0.4, 0.4]\n"
    )
    for command in ["estimate", EXAMPLE], ["evaluate", EXAMPLE], ["sweep", study]:
        outputs = []
        for flags in [], ["--prior", "llm"], ["--prior", path]:
            assert cli.main(list(map(str, command + flags))) == 0
            outputs.append(capsys.readouterr().out)
        assert outputs[0] != outputs[1] == outputs[2]


def test_an_unknown_name_gets_a_suggestion(capsys):
    with pytest.raises(ValueError, match="'contest'"):
        rc.estimate(REVIEW, prior="contests")
    assert cli.main(["estimate", str(EXAMPLE), "--prior", "tools"]) == 2
    assert "'tool'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "prior", [rc.Prior(), rc.Prior(detection=1 / 3, defects=7, learned_from=4)]
)
def test_a_saved_prior_loads_exactly(prior, tmp_path):
    prior.save(tmp_path / "team.json")
    assert rc.Prior.load(tmp_path / "team.json") == prior


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:90], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 10**5, "damaged"),
        (lambda text: "[1]", "not a saved prior"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 2}), "newer recapture"),
        (lambda text: json.dumps(json.loads(text) | {"prior": 1}), "damaged"),
        (lambda text: text.replace('"misfit"', '"misfi"'), "'misfi' missing or unknown"),
        (lambda text: text.replace("0.15", "15"), "misfit is 15"),
        (lambda text: text.replace("0.15", "NaN"), "misfit is nan"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(change, message, tmp_path):
    rc.Prior().save(path := tmp_path / "team.json")
    path.write_text(change(path.read_text()))
    with pytest.raises(ValueError, match=f"team.json: .*{message}"):
        rc.Prior.load(path)
