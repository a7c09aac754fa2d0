"""Plots of one review, and how results show in a notebook."""

import itertools
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import recapture as rc
from recapture import plots

matplotlib = pytest.importorskip("matplotlib")

REVIEW = rc.read(Path(__file__).parent.parent / "examples" / "review.csv")
NAMES = ["$x^{$", "<script>", "_a & b", "\x1b[2J", "東"]
ODD = rc.Review(np.eye(5, dtype=int) | np.eye(5, k=1, dtype=int), NAMES, NAMES, NAMES)


def axes(figure):
    [ax] = figure.axes
    return ax


def test_overlap_shows_every_find():
    ax = axes(plots.overlap(REVIEW))
    cells = ax.collections[0].get_array()
    assert cells.sum(1).tolist() == REVIEW.per_reviewer.tolist()
    defects = [REVIEW.defects.index(text.get_text()) for text in ax.get_xticklabels()]
    assert np.array_equal(cells.T, REVIEW.matrix[defects])


def test_estimates_marks_each_method():
    ax = axes(plots.estimates(REVIEW))
    methods = [text.get_text() for text in ax.get_yticklabels()]
    dots = {
        methods[line.get_ydata()[0]]: line.get_xdata()[0]
        for line in ax.lines
        if line.get_marker() == "o"
    }
    assert dots == {method: rc.estimate(REVIEW, method).remaining for method in methods}


def test_posterior_shows_its_probabilities():
    result = rc.estimate(REVIEW)
    ax = axes(plots.posterior(REVIEW))
    heights = ax.patches[0].get_data().values
    assert heights == pytest.approx(result.posterior.pmf(np.arange(len(heights))), abs=1e-12)
    assert [line.get_xdata()[0] for line in ax.lines] == [result.remaining, result.upper]


def test_likelihood_is_cut_at_the_bound():
    curve, _, cut = axes(plots.likelihood(REVIEW)).lines
    assert curve.get_ydata() == pytest.approx(rc.profile_likelihood(REVIEW, curve.get_xdata()))
    assert cut.get_ydata()[0] == pytest.approx(-3.8415 / 2, abs=1e-3)


def test_discovery_averages_over_every_panel():
    observed, ahead = axes(plots.discovery(REVIEW)).lines
    panels = (itertools.combinations(range(4), size) for size in range(5))
    means = [np.mean([REVIEW.matrix[:, list(p)].any(1).sum() for p in each]) for each in panels]
    assert observed.get_ydata() == pytest.approx(means)
    assert ahead.get_xydata()[1] == pytest.approx([5, REVIEW.found + rc.forecast(REVIEW).expected])


@pytest.mark.parametrize(
    "data",
    [
        np.zeros((0, 3)),
        np.eye(3),
        np.ones((4, 3)),
        np.ones((4, 1)),
        rc.Counts([4 * 10**5, 10**5, 9]),
    ],
    ids=["nothing found", "no overlap", "all found by all", "one reviewer", "large tallies"],
)
def test_awkward_reviews_are_drawn(data, tmp_path):
    figure = plots.overview(data)
    plots.save(figure, tmp_path / "out.pdf")
    assert len(figure.axes) == (4 if isinstance(data, rc.Counts) else 5)
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


def test_names_stay_text_in_a_plot(tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plots.save(plots.overlap(ODD), tmp_path / "out.SVG")
    texts = {
        element.text.strip()
        for element in ElementTree.parse(tmp_path / "out.SVG").findall(".//{*}text")
    }
    assert {"$x^{$", "<script>", "_a & b", r"\x1b[2J", "東"} <= texts


def test_what_cannot_be_drawn():
    with pytest.raises(ValueError, match="tallies do not say who found what"):
        plots.overlap(rc.Counts([3, 2]))
    with pytest.raises(ValueError, match="give one review"):
        plots.posterior(rc.Counts([[3, 2], [1, 1]]))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "recapture.plots._canvas", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        plots.overlap(REVIEW)


def test_a_figure_shows_in_a_notebook_without_pyplot():
    figure = plots.overlap(ODD)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None


@pytest.mark.parametrize("thing", [ODD, rc.report(ODD, by_group=True)], ids=["review", "report"])
def test_names_stay_text_in_a_notebook(thing):
    page = ElementTree.fromstring(thing._repr_html_())
    assert "mathjax_ignore" in page.get("class")
    assert page.find(".//script") is None
    assert {"$x^{$", "<script>", "_a & b", r"\x1b[2J"} <= {cell.text for cell in page.iter("th")}


def test_results_in_a_notebook():
    result = rc.estimate(REVIEW, "mt-mle")
    assert f">{result.interval(0.9).upper:.1f}<" in result._repr_html_()
    assert rc.estimate(np.ones((2, 3, 2)), "mt-mle")._repr_html_() is None
    assert rc.Review(np.ones((1000, 50)))._repr_html_().count("<tr>") == 31
    assert repr(rc.report(REVIEW)).split()[:5] == ["Found", "32", "defects,", "by", "4"]
