from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from m4forge.review.drafts import Draft
from tests.browser import chromium_tab
from tests.review.browsing import (
    MARKUP,
    SIZE,
    drawn_item,
    drawn_queue,
    press,
    queue_with,
    rows,
    serving,
    settle,
    shown_id,
    verdicts,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tab():
    with chromium_tab(viewport={"width": 1300, "height": 800}) as tab:
        yield tab


@pytest.fixture
def visit(tab, workspace):
    """Serves the workspace and opens the reviewer's link, once the test has filled the queue."""
    with ExitStack() as stack:

        def visit():
            server = stack.enter_context(serving(workspace))
            tab.errors.clear()
            tab.requests.clear()
            tab.page.goto(server.links["first"])
            settle(tab.page)
            return tab.page

        yield visit
        tab.page.goto("about:blank")
    # Chromium logs each refusal that a test provokes.
    assert [error for error in tab.errors if "Failed to load resource" not in error] == []


def frame_of(page, image):
    return page.locator(".frame").nth(image).bounding_box()


def drag(page, image, start, end):
    """In the image's pixels."""
    frame = frame_of(page, image)
    scale = frame["width"] / SIZE[0]
    page.mouse.move(frame["x"] + start[0] * scale, frame["y"] + start[1] * scale)
    page.mouse.down()
    page.mouse.move(frame["x"] + end[0] * scale, frame["y"] + end[1] * scale)
    page.mouse.up()


def hurry(page, *keys):
    """All before any reply can come."""
    page.evaluate(
        """(keys) => keys.forEach((key) =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))""",
        list(keys),
    )
    settle(page)


def test_a_session_by_keyboard(visit, workspace, tab):
    drawn_queue(workspace, 4)
    page = visit()
    assert "token" not in page.url + "".join(tab.requests)
    assert len({url for url in tab.requests if "/images/" in url}) == 4, "the next item's too"
    first = shown_id(page)

    press(page, "Enter")
    expect(page.locator(".notice")).to_have_text("Answer it first.")
    hurry(page, "2", "Enter", "Enter")
    expect(page.locator(".notice")).to_have_text(f"Saved: accepted {first}.")
    hurry(page, "a", "Enter")
    press(page, "Enter")
    page.reload()
    expect(page.locator(".mismatch")).to_contain_text("You answered A; the key is B")
    press(page, "2", "r", "3", "Enter", "u", "r")
    page.keyboard.type("2 squares are shown")
    press(page, "Enter", "s")

    expect(page.locator("h1")).to_have_text("Nothing is waiting.")
    expect(page.locator(".status")).to_contain_text("1 pending · 1 accepted · 2 rejected")
    assert verdicts(workspace) == [
        ("accept", None),
        ("reject", "wrong key"),
        ("reject", "hard to see"),
        ("undo", None),
        ("reject", "2 squares are shown"),
    ]


def test_held_hurried_and_stale_keys_judge_nothing(visit, workspace, tab):
    drawn_queue(workspace)
    page = visit()
    page.keyboard.down("1")
    settle(page)
    page.keyboard.down("1")
    page.keyboard.up("1")
    settle(page)
    assert verdicts(workspace) == [], "a repeat would have chosen 'my slip'"

    hurry(page, "1", "1", "s")
    assert verdicts(workspace) == [("accept", "my slip")]

    with page.expect_popup() as popup:
        page.evaluate("() => void open('/')")
    press(popup.value, "s")
    current = shown_id(popup.value)
    popup.value.close()
    press(page, "2")
    expect(page.locator(".notice")).to_contain_text("not applied")
    assert shown_id(page) == current
    assert len(rows(workspace, "FROM answers")) == 1


def test_an_unconfirmed_verdict_is_not_shown_as_saved_nor_doubled(visit, workspace):
    drawn_queue(workspace)
    page = visit()
    first = shown_id(page)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/api/decide", lose_the_reply, times=1)
    press(page, "2", "y")
    expect(page.locator(".notice")).to_contain_text("did not confirm")
    assert shown_id(page) == first
    press(page, "y")
    assert shown_id(page) != first
    assert verdicts(workspace) == [("accept", None)]


def test_an_item_with_a_missing_image_cannot_be_answered(visit, workspace):
    [(item, _)] = drawn_queue(workspace, 1).items()
    workspace.images.path(item.images[1].file).unlink()
    page = visit()
    press(page, "2")
    expect(page.locator(".notice")).to_contain_text("An image is missing")
    assert rows(workspace, "FROM answers") == []


def test_views_of_the_images(visit, workspace):
    drawn_queue(workspace, 1)
    page = visit()
    whole = frame_of(page, 0)["width"]
    page.locator(".option").nth(1).hover()
    expect(page.locator(".box.lit")).to_have_text(["B", "B"])

    page.locator(".window").first.hover()
    page.mouse.wheel(0, -300)
    expect(page.locator(".frame").first).not_to_have_css("width", f"{whole:g}px")
    drag(page, 0, (200, 150), (170, 130))
    placings = [frame.get_attribute("style") for frame in page.locator(".frame").all()]
    assert placings[0] == placings[1]
    assert frame_of(page, 1)["width"] > 2 * whole

    press(page, "z", "z", "z")
    expect(page.locator(".box.lit")).to_have_text(["C", "C"])
    press(page, "z", "v")
    assert frame_of(page, 0)["width"] == whole
    red_at = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[0]"
    compared = page.locator("canvas").nth(1)
    assert [compared.evaluate(red_at, point) for point in ([270, 80], [80, 80])] == [255, 0]

    press(page, "x")
    assert frame_of(page, 0) == frame_of(page, 1)
    page.wait_for_selector(".pane.front:last-child")
    press(page, "o")
    assert page.locator("dialog canvas").first.bounding_box()["width"] == SIZE[0]


def test_many_images_fit_and_data_is_text(visit, workspace):
    item = drawn_item(workspace, 0, images=12, context=MARKUP, flags=(MARKUP,))
    queue_with(workspace, [item], guidelines=MARKUP)
    page = visit()
    frames = [frame_of(page, image) for image in range(12)]
    assert all(frame["width"] > 150 and frame["y"] + frame["height"] < 800 for frame in frames)
    press(page, "B", "g")
    for place in (".panel .context", ".flag", "dialog"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_adjudicating_by_mouse(visit, workspace):
    queue = drawn_queue(workspace)
    id = queue.entries()[0].id
    queue.decide([id], "second", "accept")
    queue.decide([id], "third", "reject", "too dark")
    page = visit()
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Status").select_option("disputed")
    page.get_by_role("button", name="Apply").click()
    settle(page)
    expect(page.locator(".votes li")).to_have_text(["second: accept", "third: reject (too dark)"])
    page.get_by_role("button", name="Accept").click()
    settle(page)
    assert queue.dossier(id).status == "accepted"


def test_editing_keeps_boxes_and_text_in_step(visit, workspace):
    queue = drawn_queue(workspace, 1)
    page = visit()
    press(page, "2", "e")
    option = page.get_by_label("Option A")
    drag(page, 0, (80, 80), (90, 100))
    drag(page, 1, (130, 140), (150, 170))
    moved = "[50, 60, 150, 170] in image 1 and [50, 60, 150, 170] in image 2"
    expect(option).to_have_value(moved)

    option.fill("[0, 0, 900, 10] in image 1")
    expect(page.locator(".box[data-letters=A]")).to_have_count(1)
    press(page, "Control+Enter")
    expect(page.locator(".notice")).to_contain_text("outside image 1")
    expect(option).to_have_value("[0, 0, 900, 10] in image 1")

    option.fill(moved)
    press(page, "Control+s", "Enter")
    [(item, status)] = queue.items()
    assert (item.render(item.options[0]), status) == (moved, "accepted")


def test_writing_an_item_with_drawn_boxes(visit, workspace):
    queue = drawn_queue(workspace, 1)
    page = visit()
    press(page, "n")
    page.keyboard.type("Where is the red square?")
    drag(page, 1, (310, 110), (250, 50))
    page.get_by_label("Option B").click()
    drag(page, 1, (20, 200), (80, 260))
    page.get_by_label("A is the key").check()
    page.get_by_role("button", name="Save").click()
    settle(page)
    written, _ = queue.items()[-1]
    assert (written.task, len(written.options)) == ("authored", 2)
    assert written.render(written.answer) == "[250, 50, 310, 110] in image 2"


def test_typing_outlasts_escape_a_reload_and_a_restart(workspace, tab):
    queue, page = drawn_queue(workspace, 1), tab.page
    with serving(workspace) as server:
        page.goto(server.links["first"])
        expect(page.locator(".intro")).to_contain_text("Answer each question")
        press(page, "x", "2", "e")
        page.get_by_label("Context").fill("Look twice.")
        press(page, "Escape")
    with serving(workspace, port=int(server.url.rpartition(":")[2])):
        page.reload()
        press(page, "e")
        expect(page.get_by_label("Context")).to_have_value("Look twice.")
        press(page, "Control+s")
        assert queue.items()[0][0].context == "Look twice."
        assert page.evaluate("localStorage.length") == 0
        press(page, "u")
        expect(page.locator(".notice")).to_have_text("Undid your edit.")
        page.goto("about:blank")
    assert rows(workspace, "SELECT aided FROM answers") == [(True,)]


def test_the_next_item_gives_way_if_the_verdict_is_not_saved(visit, workspace):
    queue = drawn_queue(workspace)
    press(page := visit(), "2")
    old = queue.dossier(shown_id(page)).item
    new = queue.edit(old.id, Draft.of(old).model_copy(update={"context": "Look."}), "other")
    press(page, "Enter")
    expect(page.locator(".notice")).to_contain_text("edited meanwhile")
    assert (shown_id(page), verdicts(workspace)) == (new.id, [])
    press(page, "2", "Enter", "Backspace")
    expect(page.locator(".intro")).to_contain_text("You accepted it")
    expect(page.locator(".status")).to_contain_text("1 by you")


def test_a_phone_pinches_starts_each_item_at_the_top_and_reads_right_to_left(visit, workspace):
    drawn_queue(workspace, context="انظر إلى الصورتين.")
    page = visit()
    page.set_viewport_size({"width": 390, "height": 600})
    assert page.locator(".panel .context").evaluate("p => getComputedStyle(p).direction") == "rtl"
    before, touch = frame_of(page, 0), page.context.new_cdp_session(page)
    x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    for kind, reach in ("touchStart", 20), ("touchMove", 40), ("touchMove", 60), ("touchEnd", 0):
        fingers = [{"x": x + side * reach, "y": y} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert frame_of(page, 1)["width"] == pytest.approx(3 * before["width"], rel=0.1)
    page.get_by_role("button", name="Skip").click()
    settle(page)
    assert page.evaluate("[scrollY, document.body.scrollHeight > innerHeight]") == [0, True]
    page.set_viewport_size({"width": 1300, "height": 800})
