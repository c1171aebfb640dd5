"""Links between the pages lead somewhere, and the generated pages are up to date."""

import re
import runpy
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("m4forge/**/*.md")])


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    for token in tokens_of(page):
        for one in (token, *(token.children or ())):
            if one.type in ("html_inline", "html_block"):
                yield from re.findall(r'(?:src|href)="([^"]*)"', one.content)
            yield from filter(None, (one.attrGet("href"), one.attrGet("src")))


def anchors_in(page):
    """As GitHub names headings."""
    tokens, anchors = tokens_of(page), set()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            anchors.add(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return anchors


def local_links(page):
    for link in map(urlsplit, links_in(page)):
        if not link.scheme:
            yield link, (page.parent / unquote(link.path)).resolve() if link.path else page


def broken_links(page):
    for link, target in local_links(page):
        anchor = unquote(link.fragment)
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield link.geturl()


@pytest.mark.slow
def test_every_link_and_anchor_resolves():
    assert [f"{page.name}: {link}" for page in PAGES for link in broken_links(page)] == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {t for _, t in local_links(page) if t in PAGES and t not in reached}
    assert [page.name for page in PAGES if page not in reached] == []


def test_broken_links_are_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `x`, y\n[1](#the-x-y) [2](a.md#z) `[3](no.md)`\n\n| a |\n|-|\n| ![4](b.png) |\n"
    )
    assert list(broken_links(page)) == ["a.md#z", "b.png"]


def test_the_reference_is_that_of_the_code():
    for name, text in runpy.run_path(ROOT / "docs/write_reference.py")["pages"]().items():
        found = (ROOT / "docs/reference" / name).read_text(encoding="utf-8")
        assert found == text, "Run docs/write_reference.py."
