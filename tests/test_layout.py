"""What import-linter does not check of the package's layout."""

import ast
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "python" / "recapture"


def test_few_modules_lie_loose():
    assert 0 < len(list(PACKAGE.glob("*.py"))) <= 8


def test_each_public_class_name_means_one_thing():
    names = Counter(
        node.name
        for file in PACKAGE.rglob("*.py")
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert "Table" in names
    assert [name for name, count in names.items() if count > 1] == []
