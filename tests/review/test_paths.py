"""Reading and correcting reasoning paths, in the real terminal app and in Chromium."""

import pytest
from playwright.sync_api import expect

from m4forge import InputError
from m4forge.review.paths import Rewording, replace_paths
from m4forge.review.session import ReviewSession
from m4forge.schemas.reasoning import ReasoningPath, Step
from tests.browser import chromium_tab
from tests.review.browsing import MARKUP, drawn_item, press, queue_with, rows, serving, settle
from tests.review.test_terminal import piloted, reviewing

SEEN = "Image 2 has a [b]blue square."


def path(seen):
    steps = {"Task Understanding": "Find it.", "Information Grounding": seen}
    steps |= {"Draw Conclusion": "It is at the top right."}
    return ReasoningPath(model="m", steps=[Step(type=t, original=o) for t, o in steps.items()])


@pytest.fixture
def item(workspace):
    queue_with(workspace, [item := drawn_item(workspace, 0)])
    replace_paths(workspace, {item.id: (path(SEEN), path(MARKUP))})
    return item


def corrections(workspace):
    return rows(workspace, "SELECT reviewer, step, text FROM corrections ORDER BY number")


def test_corrections_need_an_answer_and_the_path_that_was_shown(workspace, item):
    session, fix = ReviewSession(workspace, "one"), Rewording(1, 2, "It is red.")
    session.start()
    with pytest.raises(InputError, match="Answer it first"):
        session.correct(item.id, [fix])
    session.answer(item.id, "B")
    with pytest.raises(InputError, match="assigned anew"):
        session.correct(item.id, [fix, Rewording(1, 3, "The answer is B.")])
    replace_paths(workspace, {item.id: (path("Another."),)})
    with pytest.raises(InputError, match="A build has replaced path 1"):
        session.correct(item.id, [fix])
    assert corrections(workspace) == []


@piloted
async def test_in_the_terminal(workspace, item):
    async with reviewing(workspace) as person:
        await person.press("p")
        assert "Answer it first" in person.screen
        await person.press("b", "p")
        assert await person.sees(SEEN)
        await person.press("tab", "backspace", "!", "ctrl+s")
        assert await person.sees("Saved your corrections")
        await person.press("p")
        assert await person.sees("Corrected by first")
        await person.press("tab", "ctrl+r", "ctrl+s")
        await person.until(lambda: "Corrected by" not in person.screen)
        await person.settle()
        await person.press("enter")
    assert corrections(workspace) == [("first", 2, SEEN[:-1] + "!"), ("first", 2, None)]
    assert rows(workspace, "SELECT decision FROM verdicts") == [("accept",)]


@pytest.mark.slow
def test_in_a_browser(workspace, item):
    with chromium_tab() as tab, serving(workspace) as server:
        page = tab.page
        with page.expect_response("**/api/state") as unanswered:
            page.goto(server.links["first"])
        assert "square" not in unanswered.value.text()
        press(page, "p")
        expect(page.locator(".notice")).to_have_text("Answer it first.")
        press(page, "2", "p")
        expect(page.get_by_label("2.2 Information Grounding")).to_have_value(MARKUP)
        step = page.get_by_label("1.2 Information Grounding")
        step.fill("Option B is red.")
        press(page, "Control+s")
        expect(page.locator(".notice")).to_contain_text("assigned anew")
        step.fill("It is red.")
        press(page, "Control+s", "p")
        expect(page.locator(".was")).to_contain_text(f"Corrected by first. The model wrote: {SEEN}")
        page.get_by_role("button", name="Restore").click()
        page.get_by_role("button", name="Save").click()
        settle(page)
        press(page, "Enter")
        page.goto("about:blank")
    assert [error for error in tab.errors if "Failed to load resource" not in error] == []
    assert corrections(workspace) == [("first", 2, "It is red."), ("first", 2, None)]
    assert rows(workspace, "SELECT decision FROM verdicts") == [("accept",)]
