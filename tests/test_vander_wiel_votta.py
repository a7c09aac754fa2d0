"""Our figures against those that Vander Wiel & Votta (1993) published."""

import numpy as np
import pytest

import recapture as rc
from recapture._simulation import vander_wiel_votta as paper
from recapture.cli import main

TOLERANCES = {"Wald": 4, "likelihood ratio": 6, 3: 1.0, 4: 4.5}
OUTLIER = 7, 1, "likelihood ratio", (25, 75)


@pytest.fixture(scope="module")
def cells():
    return list(paper.compare(paper.run(rc.sweep, 50_000, rng=1993)))


def test_table_2_is_the_expected_remainder(cells):
    table = [cell for cell in cells if cell.table == 2]
    assert len(table) == 20
    for cell in table:
        missed = np.prod(1 - np.array(paper.CASES[cell.case]), axis=1)
        exact, variance = cell.mix @ missed, cell.mix @ (missed * (1 - missed))
        assert cell.ours == pytest.approx(exact, abs=4 * np.sqrt(variance / 50_000))
        assert cell.standard_error == pytest.approx(np.sqrt(variance / 50_000), rel=0.2)
        assert float(cell.published) == pytest.approx(exact, abs=0.06)


@pytest.mark.parametrize(
    ("kind", "count"), [(3, 40), (4, 40), ("Wald", 52), ("likelihood ratio", 51)]
)
def test_published_figures_are_met(cells, kind, count):
    chosen = [cell for cell in cells if kind in (cell.table, cell.line) and cell[:4] != OUTLIER]
    assert len(chosen) == count
    assert not [c for c in chosen if not abs(c.ours - float(c.published)) <= TOLERANCES[kind]]


def test_the_reference_gives_the_same_figures():
    ours, theirs = (
        [cell.ours for cell in paper.compare(paper.run(path.sweep, 11, rng=1))]
        for path in (rc, rc.reference)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-7)


def test_the_command_prints_six_tables_and_draws_five_figures(tmp_path, capsys):
    assert main(["reproduce", "--replicates", "2000", "--figures", str(tmp_path / "new")]) == 0
    printed = capsys.readouterr().out
    assert "Vander Wiel and L. Votta (1993)" in printed
    assert all(f"\nTable {number}. " in printed for number in range(2, 8))
    cells = paper.compare(paper.run(rc.sweep, 2000, rng=1993))
    [cell] = [cell for cell in cells if cell[:4] == (3, 1, "pooled", (75, 25))]
    assert f" {cell.ours:.1f} [-38.9]" in printed
    assert sorted(file.name for file in (tmp_path / "new").iterdir()) == [
        f"figure-{number}.png" for number in range(1, 6)
    ]


def test_the_reference_option_leaves_the_kernels_out(capsys, monkeypatch):
    for name in "summarise", "tally", "score", "describe":
        monkeypatch.delattr(rc._core, name)
    assert main(["reproduce", "--reference", "--replicates", "2"]) == 0
    assert "reference path" in " ".join(capsys.readouterr().out.split())
