"""The examples in docstrings and docs run, and the docs' links lead somewhere."""

import doctest
import importlib
import json
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recapture as rc
from recapture import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CODE = {
    str(page.relative_to(ROOT)): "\n".join(blocks)
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(rc.__path__, "recapture.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 30
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", CODE)
def test_a_page_runs_as_one_script(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(CODE[page], "utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_page_names_everything_public():
    page = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    assert [name for name in rc.__all__ if not re.search(rf"`{name}\b", page)] == []


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/guides/learning.md", "docs/guides/collating.md"]
)
def test_the_output_shown_is_the_commands_own(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pattern = r"^```sh\n[^`]*?recapture ([^`\n]*)\n```\n\n```text\n([^`]*)```"
    examples = re.findall(pattern, (ROOT / page).read_text("utf-8"), re.M)
    assert examples
    for command, shown in examples:
        cli.main(shlex.split(command))
        lines = capsys.readouterr().out.splitlines()
        assert [line for line in shown.splitlines() if line not in lines] == []


def test_the_worked_examples_print_what_the_guide_shows(
    reference_data, tmp_path, monkeypatch, capsys
):
    """The files are written as R writes them."""
    cases = json.loads((reference_data / "oracle" / "models-published.json").read_text())
    hares, hiv = (
        {c["name"]: c for c in cases}[n]["histories"] for n in ("snowshoe_hare", "hiv_rome")
    )
    monkeypatch.chdir(tmp_path)
    rows = [",".join(pattern) for pattern, count in hares.items() for _ in range(count)]
    Path("hare.csv").write_text("\n".join(['"c1","c2","c3","c4","c5","c6"', *rows]))
    rows = [",".join([*pattern, str(count)]) for pattern, count in hiv.items()]
    Path("hiv.csv").write_text("\n".join(['"c1","c2","c3","c4","Freq"', *rows]))
    page, names = (ROOT / "docs" / "guides" / "models.md").read_text("utf-8"), {"rc": rc}
    examples = re.findall(r"```py\n([^`]*)```\n\n```text\n([^`]*)```", page)
    assert len(examples) == 4
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
