"""The one renderer: sections as text, Markdown or HTML, in which users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from recapture._base.text import align, printable


class Section(NamedTuple):
    """A table under `columns` or, without them, pairs of a label and a line. `notes` follow it."""

    title: str
    rows: Sequence[Sequence[str]]
    columns: Sequence[str] = ()
    numeric: Collection[int] = ()  # The columns that are set flush right.
    notes: Sequence[str] = ()


def as_text(sections: Iterable[Section]) -> str:
    def block(title: str, rows: list[Sequence[str]], numeric: Collection[int], *notes: str) -> str:
        lines = align(rows, [j for j in range(len(rows[0])) if j not in numeric]) if rows else []
        return "\n".join(filter(None, [printable(title), *lines, *map(printable, notes)]))

    return "\n\n".join(
        block(s.title, [*filter(None, [s.columns, *s.rows])], s.numeric, *s.notes) for s in sections
    )


def as_markdown(sections: Iterable[Section]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = []
    for title, rows, columns, numeric, notes in sections:
        lines = [f"- **{_literal(row[0])}** {_literal(row[-1])}" for row in rows]
        if columns:
            header, *body = (line(map(_literal, row)) for row in (columns, *rows))
            rule = line("--:" if j in numeric else "---" for j in range(len(columns)))
            lines = [header, rule, *body]
        blocks += [title and f"### {_literal(title)}", "\n".join(lines), *map(_literal, notes)]
    return "\n\n".join(filter(None, blocks))


def _literal(text: str) -> str:
    """Forges link addresses, mentions and issues even when escaped, but not across a joiner."""
    text = re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", printable(text).strip())
    text = re.sub(r"^(\d*)([-+]|[.)](?!\S))", r"\1\\\2", text)  # It could start a list.
    return re.sub(r"(?i)([@#:]|\bwww|\bGH)(?=[\w/.\\-])", r"\1&#8288;", text)


def as_html(sections: Iterable[Section]) -> str:
    from html import escape

    def element(tag: str, text: str, right: bool = False) -> str:
        side = "right" if right else "left"
        return f'<{tag} style="text-align:{side}">{escape(printable(text))}</{tag}>'

    parts = []
    for title, rows, columns, numeric, notes in sections:
        head = "".join(element("th", c, j in numeric) for j, c in enumerate(columns))
        body = (
            "".join(element("td" if j else "th", c, j in numeric) for j, c in enumerate(row))
            for row in rows
        )
        table = "".join(f"<tr>{row}</tr>" for row in (head, *body) if row)
        parts += [title and element("h4", title), table and f"<table>{table}</table>"]
        parts += [element("p", note) for note in notes]
    # The classes keep notebooks from reading $ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
