"""A large study makes its scenarios as it goes, and gives the table that it would otherwise."""

import pytest

import recapture as rc
from recapture._simulation import lazy_scenarios, sweep, tasks
from sweeping import interrupt_at

STUDY = """
replicates = 40
seed = 1
methods = ["mt-mle"]
[[scenarios]]
name = "{name}"
grid.defects = {defects}
grid.reviewers = [2, 3, 4, 5]
grid.probability = {chances}
[[scenarios]]
defects = 9
probabilities = [0.5, 0.2]
parameters.team = "B"
"""


@pytest.fixture
def load(tmp_path):
    def load(name="A", defects=(10, 20, 30), chances=(0.2, 0.4)):
        text = STUDY.format(name=name, defects=list(defects), chances=list(chances))
        (tmp_path / "study.toml").write_text(text)
        return rc.Study.load(tmp_path / "study.toml")

    return load


def be_lazy(monkeypatch):
    monkeypatch.setattr(lazy_scenarios, "MOST_AT_ONCE", 10)
    for module in sweep, tasks:
        monkeypatch.setattr(module, "MOST_WAITING", 3)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_table_is_the_same(load, monkeypatch, workers):
    eager, shares = load(), []
    expected = eager.run()
    be_lazy(monkeypatch)
    lazy = load()
    assert lazy.run(workers=workers, progress=shares.append).to_json() == expected.to_json()
    assert (shares[0], shares[-1]) == (0, 1)
    assert (lazy.scenarios[-2], lazy.scenarios[3:6]) == (eager.scenarios[-2], eager.scenarios[3:6])


@pytest.mark.parametrize("begun_lazily", [False, True])
def test_a_checkpoint_resumes_and_knows_its_study(load, monkeypatch, tmp_path, begun_lazily):
    path = tmp_path / "run.ckpt"
    if begun_lazily:
        be_lazy(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        load().run(checkpoint=path, progress=interrupt_at(0.5))
    be_lazy(monkeypatch)
    assert load("renamed").run(checkpoint=path) == load("renamed").run()
    with pytest.raises(ValueError, match="differs in its scenarios"):
        load(chances=(0.2, 0.5)).run(checkpoint=path)


def test_a_million_scenarios_start_work_before_most_are_made(load, tmp_path):
    study = load(defects=range(1, 500), chances=[k / 500 for k in range(500)])
    with pytest.raises(KeyboardInterrupt):
        study.run(checkpoint=tmp_path / "run.ckpt", progress=interrupt_at(1e-9))
    assert len(study.scenarios) == 998_001
    assert study.scenarios._made.count(None) > 990_000


def test_a_mistake_on_any_axis_is_refused_at_once(load):
    with pytest.raises(ValueError, match=r"scenario 1: probability is 7"):
        load(defects=range(1, 500), chances=[0.1] * 250 + [7] + [0.2] * 200)
