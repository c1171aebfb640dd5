import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from m4forge import InputError
from m4forge.cli import app
from m4forge.review.drafts import Draft
from m4forge.review.leases import Filters
from m4forge.review.packets.importing import import_returned
from m4forge.review.packets.packing import write_packet
from m4forge.review.session import ReviewSession
from tests.browser import chromium_tab
from tests.review.browsing import (
    MARKUP,
    SECRETS,
    TELLING,
    drawn_item,
    drawn_queue,
    press,
    queue_with,
    rows,
    verdicts,
)
from tests.reviewing import enqueue


@pytest.fixture
def pack(workspace, tmp_path):
    """Writes a packet, and returns the data in it."""

    def pack(count=10):
        (tmp_path / "p.html").unlink(missing_ok=True)
        file = write_packet(workspace, "remote", tmp_path / "p.html", Filters(), count, 7).file
        return json.loads(re.search(r'id="packet">(.*?)</script>', file.read_text("utf-8"))[1])

    return pack


@pytest.fixture
def send_back(workspace, tmp_path):
    def send_back(data, responses, encoding="utf-8", **changes):
        content = {"format": "m4forge-answers-1", "packet": data["packet"], "reviewer": "remote"}
        file = tmp_path / "answers.json"
        file.write_text(json.dumps(content | {"responses": responses} | changes), encoding)
        return import_returned(workspace, file)

    return send_back


def response(card, option=1, objection=None, minute=0):
    answer = None if option is None else card["options"][option]
    at = f"2020-01-01T00:{minute:02}:00.123Z"
    return {"id": card["id"], "answer": answer, "objection": objection, "at": at}


def ids_in(data):
    return {card["id"] for card in data["cards"]}


@pytest.mark.slow
def test_there_and_back_through_a_browser(workspace, tmp_path):
    drawn_queue(workspace, 4, context=MARKUP)
    packet, answers = tmp_path / "packet.html", tmp_path / "answers.json"

    def run(*arguments):
        arguments = ["review", *arguments, "--workspace", workspace.root, "--json"]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return json.loads(result.stdout)

    assert run("packet", "--reviewer", "remote", "--out", packet)["items"] == 4
    with chromium_tab() as tab:
        page = tab.page
        page.goto(packet.as_uri())
        expect(page.locator(".panel .context")).to_have_text(MARKUP)
        press(page, "3", "u", "2", "a")
        page.reload()
        expect(page.locator(".status")).to_contain_text("Item 3")
        press(page, "r")
        page.keyboard.type("2 cars are shown")
        press(page, "Enter")
        place = page.locator(".option").nth(1).bounding_box()
        for _ in range(2):
            page.mouse.click(place["x"] + 30, place["y"] + 10)
            page.wait_for_timeout(300)
        expect(page.locator(".status")).to_contain_text("Item 4")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save answers").click()
        download.value.save_as(answers)
    assert (set(tab.requests), tab.errors) == ({packet.as_uri()}, [])

    done = run("import", answers)
    assert (done["accepted"], done["mismatched"], done["rejected"]) == (1, 1, 1)
    assert verdicts(workspace) == [("accept", None), ("reject", "2 cars are shown")]
    assert rows(workspace, "SELECT count(*), sum(is_right::INT) FROM answers") == [(3, 2)]
    assert len(rows(workspace, "FROM leases")) == 1


@pytest.mark.slow
def test_an_objection_that_is_withdrawn_after_its_import_no_longer_counts(workspace, tmp_path):
    queue = drawn_queue(workspace, 1)
    packet = write_packet(workspace, "remote", tmp_path / "p.html", Filters(), 1, 7).file

    def imported():
        with page.expect_download() as download:
            page.get_by_role("button", name="Save answers").click()
        return import_returned(workspace, download.value.path()), queue.entries()[0].status

    with chromium_tab() as tab:
        (page := tab.page).goto(packet.as_uri())
        expect(page.locator(".intro")).to_contain_text("Answer each question")
        press(page, "r", "2", "Enter")
        assert imported()[1] == "rejected"
        page.get_by_role("button", name="Withdraw the objection").click()
        expect(page.locator(".status")).to_contain_text("0 of 1 done")
        done, status = imported()
        assert (done.withdrawn, status, imported()[0].known) == (1, "pending", 1)


def test_a_packet_is_never_overwritten_and_can_be_listed_reissued_and_cancelled(workspace, run):
    drawn_queue(workspace, 4)
    made = "review", "packet", "--reviewer", "remote", "--count", 2, "--out", "p.html"
    id = run(*made, "--json")["packet"]
    assert "exists" in run(*made, code=2)
    assert [(one["packet"], one["held"]) for one in run("review", "packets", "--json")] == [(id, 2)]
    run("review", "packets", "--reissue", id[:6], "--out", "again.html")
    assert Path("again.html").read_bytes() == Path("p.html").read_bytes()
    assert id in run("review", "packets", "--cancel", id[:6])
    assert rows(workspace, "FROM leases") == []
    assert "no single packet" in run("review", "packets", "--cancel", "zz", code=2)


def test_a_packet_tells_nothing(workspace, pack, tmp_path):
    items = [drawn_item(workspace, n, **TELLING | {"counterpart_id": None}) for n in range(12)]
    queue_with(workspace, [*items, drawn_item(workspace, 12, **TELLING)])
    cards = pack(20)["cards"]
    page = (tmp_path / "p.html").read_text("utf-8")
    assert not [secret for secret in SECRETS if secret in page]
    assert set(cards[0]) == {"id", "task", "context", "question", "options", "images", "marks"}
    order = [card["id"] for card in cards]
    assert order != sorted(order), "the queue's order"


def test_twins_travel_apart(workspace, pack):
    original = drawn_item(workspace, 0)
    twin = drawn_item(workspace, 1, answerable=False, counterpart_id=original.id)
    queue_with(workspace, [original.changed(counterpart_id=twin.id), twin])
    assert [len(pack()["cards"]) for _ in range(2)] == [1, 1]


def test_packed_items_go_to_nobody_else_and_live_leases_stay(workspace, pack):
    drawn_queue(workspace, 5)
    session = ReviewSession(workspace, "remote")
    live = {session.start().id, session.upcoming.id}
    first, second = ids_in(pack(2)), ids_in(pack(2))
    assert len(live | first | second) == 5
    assert ReviewSession(workspace, "other").start() is None
    with pytest.raises(InputError, match="No such items wait"):
        pack()
    session.close()
    assert {id for (id,) in rows(workspace, "SELECT item_id FROM leases")} == first | second


def test_a_packet_that_cannot_be_written_holds_no_items(workspace, tmp_path):
    drawn_queue(workspace)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        write_packet(workspace, "remote", tmp_path / "file/p.html", Filters(), 10, 7)
    assert rows(workspace, "FROM leases") == []


def test_nothing_is_recorded_twice(workspace, pack, send_back):
    queue = drawn_queue(workspace)
    data = pack()
    one, two, three = data["cards"]
    early = [response(one), response(two, 0)]
    assert send_back(data, early, "utf-8").accepted == 1
    assert send_back(data, early, "utf-8-sig").known == 2
    assert ReviewSession(workspace, "other").start().id == two["id"]

    later = [response(one, 1, "blurred", 5), response(two, 1, None, 5), response(three, None, "?")]
    done = send_back(data, later)
    assert (done.accepted, done.rejected, done.known) == (0, 2, 1)
    queue.undo("remote")
    assert (send_back(data, early).known, send_back(data, later).known) == (2, 3)
    assert [decision for decision, _ in verdicts(workspace)] == ["accept", *["reject"] * 2, "undo"]
    assert len(rows(workspace, "FROM answers")) == 2


def test_after_a_rebuild_and_an_edit(workspace, pack, send_back):
    kept, edited, gone = (drawn_item(workspace, number) for number in range(3))
    queue = queue_with(workspace, [kept, edited, gone])
    data = pack()
    enqueue(queue, [kept.changed(options=(*kept.options[1:], kept.options[0])), edited])
    queue.edit(edited.id, Draft.of(edited).model_copy(update={"context": "Look."}), "other")
    done = send_back(data, [response(card) for card in data["cards"]])
    assert (done.accepted, done.edited, done.gone) == (1, [edited.id], [gone.id])


def test_a_damaged_or_foreign_file_changes_nothing(workspace, pack, send_back, tmp_path):
    drawn_queue(workspace)
    data = pack()
    good, other = (response(card) for card in data["cards"][:2])
    for problem, second, changes in (
        ("was not made in", other, {"packet": "0" * 24}),
        ("packet: String should match", other, {"packet": "../settings"}),
        ("was made for remote", other, {"reviewer": "other"}),
        ("was not in its packet", other | {"id": "f" * 20}, {}),
        ("none of its options", other | {"answer": "B"}, {}),
        ("responses.1.at", other | {"at": "0001-01-01T00:00:00+05:00"}, {}),
        ("there twice", good, {}),
    ):
        with pytest.raises(InputError, match=problem):
            send_back(data, [good, second], **changes)
    for text in ("", "[]", '{"format": "m4forge-ans'):
        (tmp_path / "cut.json").write_text(text)
        with pytest.raises(InputError, match=r"cut\.json"):
            import_returned(workspace, tmp_path / "cut.json")
    with pytest.raises(InputError, match="holds no answers"):
        import_returned(workspace, tmp_path / "p.html")
    assert verdicts(workspace) == rows(workspace, "FROM answers") == []
