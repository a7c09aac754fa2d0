"""The renderer: whatever users wrote comes out as that text, in every form."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, strategies as st
from markdown_it import MarkdownIt

from recapture._base.sections import Section, as_html, as_markdown, as_text
from recapture._base.text import printable

MARKUP = ["<b>", "**", "|", "`", "[a](b)", "&amp;", "\\", "\n", "~~", "#", "@a", "_", "![", "1."]
texts = st.lists(st.sampled_from([*MARKUP, "- ", "---", "é", "a"]), min_size=1).map("".join)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data.replace("\N{WORD JOINER}", "")


def from_markdown(sections):
    return MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(sections))


@pytest.mark.parametrize("render", [as_html, from_markdown])
@given(texts)
def test_text_stays_text(render, text):
    def page(text):
        table = Section(text, [[text, "1"]], [text, "n"], numeric=[1], notes=[text])
        return Page(render([table, Section("", [["Label", text]])]))

    assert page(text).tags == page("word").tags
    assert page(text).text.count(printable(text).strip()) >= 5


@pytest.mark.parametrize("text", ["@someone", "#12", "GH-12", "https://a.test", "www.a.test"])
def test_markdown_mentions_and_links_nothing(text):
    assert text not in from_markdown([Section("", [["Label", text]])])


def test_numbers_are_set_flush_right():
    section = Section("Title", [["a", "1"], ["bcd", "100"]], ["Name", "N"], [1], ["A note."])
    assert as_text([section]) == "Title\nName    N\na       1\nbcd   100\nA note."
