import shutil

import httpx
import pytest

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page import links, render_page
from m4forge.errors import M4ForgeError
from m4forge.evaluation.browsing import views
from m4forge.evaluation.browsing.catalogue import Catalogue, Query
from m4forge.evaluation.browsing.server import BrowsingServer
from m4forge.exports.release import Release
from m4forge.review.queue import ReviewQueue
from tests.browser import chromium_tab
from tests.evaluation.support import oracle
from tests.review.browsing import running

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def release(in_text, tmp_path):
    """From elsewhere: the workspace has none of its images."""
    return Release.at(shutil.copytree(in_text.workspace.release("draft"), tmp_path / "given"))


@pytest.fixture
def catalogue(release, evaluate, workspace, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 5)
    evaluate(oracle(release), model="oracle")
    evaluate(lambda seen: MARKUP, "--task", "spatial_perception", model=f"{MARKUP}&x=1")
    return Catalogue(release.folder, workspace)


def serving(catalogue):
    return running(BrowsingServer(catalogue))


def found(catalogue, **query):
    return [catalogue.entries[number].key[1] for number in catalogue.matching(Query(**query))]


def test_filters_and_search_narrow_together(catalogue, release):
    ids = [row.item.id for row in release.tasks["spatial_perception"]]
    assert found(catalogue) == [row.item.id for row in release.rows]
    assert found(catalogue, task="spatial_perception") == ids
    assert found(catalogue, missed=f"{MARKUP}&x=1") == ids
    assert found(catalogue, search=f" CAR {ids[1][:9]}", status="pending") == [ids[1]]
    for nothing in ({"missed": "oracle"}, {"missed": "nobody"}, {"difficulty": "odd"}):
        assert found(catalogue, **nothing) == []
    assert views.sheet_view(catalogue, Query(), 99)["page"] == 3


def test_a_workspaces_own_draft_follows_the_review(in_text, workspace):
    shutil.copytree(in_text.workspace.root, workspace.root)
    catalogue = Catalogue(workspace.release("draft"), workspace)
    assert found(catalogue, status="rejected") == []
    ids = ReviewQueue(workspace).decide(found(catalogue)[:1], "r", "reject", "ambiguous")
    catalogue.read_statuses()
    assert found(catalogue, status="rejected") == ids


def test_damaged_and_stale_runs_are_named_and_a_rebuild_is_noticed(catalogue, release, workspace):
    first, second = sorted(workspace.evaluations.glob("*/*.json"))
    first.write_text("{")
    second.write_text(second.read_text().replace(release.manifest.content, "earlier"))
    again = Catalogue(release.folder, workspace)
    assert (again.replies, len(again.notes)) == ({}, 2)
    rows = release.folder / "items.jsonl"
    rows.write_bytes(b"".join(rows.read_bytes().splitlines(keepends=True)[1:]))
    with pytest.raises(M4ForgeError, match="has changed"):
        catalogue.row(0)


def test_the_command_needs_a_release(run):
    assert "There is no release 'draft'" in run("browse", code=2)


def test_only_the_link_opens_it(catalogue, release, in_text):
    with serving(catalogue) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        paths = "/api/about", "/api/sheets/1", "/api/items/x", "/tiles/0", "/images/0/0"
        assert {client.get(path).status_code for path in paths} == {401}
        client.headers["authorization"] = f"Bearer {server.link.partition('=')[2]}"
        for header in ({"host": "other.example"}, {"origin": "http://other.example"}):
            assert client.get("/api/about", headers=header).status_code == 403
        for path in ("/tiles/99", "/images/0/99", "/static/server.py"):
            assert client.get(path).status_code == 404
        file = in_text.workspace.images.path(release.rows[0].item.images[1].file)
        assert client.get("/images/0/1").content == file.read_bytes()
        shutil.rmtree(release.folder / "neutral")
        assert "missing or damaged" in client.get("/tiles/7").json()["error"]


def test_in_chromium_every_item_is_reached_from_the_pages(catalogue, release, run, monkeypatch):
    manifest, rows = release.manifest, release.rows
    with serving(catalogue) as server, chromium_tab() as tab:
        page = tab.page
        monkeypatch.setattr(links, "BROWSING_PORT", httpx.URL(server.url).port)
        board = run("leaderboard", "workspace/evaluations", "--json")["files"][1]
        audit = release.folder / "audit.html"
        audit.write_text(render_page(manifest.audit, Benchmark("other", {}), (), manifest.tasks))

        def shows(text):
            page.locator("body[aria-busy=false] .bar", has_text=text).wait_for()

        page.goto(server.link)
        shows("of 3 · 12 items")
        assert "token" not in page.url
        page.locator(".painted").nth(4).wait_for()
        page.locator(".tile").last.click()
        shows("Item 5 of 12")
        page.keyboard.press("ArrowRight")
        shows("Item 6 of 12")
        assert page.locator(".option.key").get_attribute("data-letter") == rows[5].item.letter
        page.keyboard.press("o")
        assert (
            page.locator("dialog canvas").first.bounding_box()["width"]
            == rows[5].item.images[0].size.width
        )
        page.keyboard.press("Escape")
        page.keyboard.press("s")
        shows("of 3")
        assert page.get_by_label("Page", exact=True).input_value() == "2"
        page.keyboard.press("/")
        page.keyboard.type(rows[0].item.id)
        shows("of 1 · 1 item")
        page.go_back()
        shows("of 3 · 12 items")

        page.goto(f"file://{board}")
        page.get_by_role("link", name="misses").last.click()
        shows("4 items")
        page.locator(".tile").first.click()
        shows("Item 1 of 4")
        assert (
            page.locator(".reply", has_text="unreadable").locator(".prose").inner_text() == MARKUP
        )
        assert page.locator(".warning").inner_text() == ""
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.goto(audit.as_uri())
        page.get_by_role("link", name="Browse its items").first.click()
        shows("That link is for other")
        assert (page.locator(".tile").count(), tab.errors) == (4, [])

        page.evaluate("localStorage.clear()")
        page.reload()
        shows("Open the link that `m4forge browse` printed.")
