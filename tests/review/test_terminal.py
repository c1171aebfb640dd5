"""The terminal reviewer, driven through Textual's pilot."""

import asyncio
import functools
import io
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from filelock import FileLock
from PIL import Image
from textual import events

from m4forge import Item, M4ForgeError
from m4forge.imaging.outlines import outlines_on
from m4forge.review.cards import Card
from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.queue import ReviewQueue
from m4forge.review.session import ReviewSession
from m4forge.review.terminal.blocks import draw
from m4forge.review.terminal.keys import letter_of
from m4forge.review.terminal.launch import reviewer_app
from m4forge.review.terminal.layout import arrange
from m4forge.review.terminal.views import close_ups, overview
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import Picture, Region
from m4forge.store.database import transaction
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace
from tests.reviewing import enqueue

pytestmark = pytest.mark.slow

RED, BLUE = (200, 0, 0), (0, 0, 200)


def item(workspace, number=0, images=2, **changes):
    """Its key is B. Both options share a box in the first image."""
    pictures = []
    for index in range(images):
        data = io.BytesIO()
        Image.new("RGB", (120, 90), BLUE if index % 2 else RED).save(data, "png")
        file = workspace.images.put(data.getvalue(), "png")
        pictures.append(Picture(file=file, size=(120, 90), sample="telltale", origin=str(index)))
    last = images - 1
    options = [f"<box:s> in image 1 and <box:{name}> in image {images}" for name in "ab"]
    fields = {
        "task": "parts",
        "question": "<image>" * images + f" Which, number {number}?",
        "options": [*options, "None of these"],
        "answer": options[1],
        "images": pictures,
        "regions": [
            Region(name="s", image=0, box=(40, 50, 70, 80)),
            Region(name="a", image=last, box=(0, 0, 30, 30)),
            Region(name="b", image=last, box=(80, 20, 120, 60)),
        ],
        "group_id": "g",
        "source": "drawn",
        "license": "CC0-1.0",
    }
    return Item.model_validate(fields | changes)


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.at(tmp_path / "workspace")
    workspace.create()
    return workspace


def fill(workspace, *items):
    items = items or [item(workspace, number) for number in range(3)]
    enqueue(ReviewQueue(workspace), items, ReviewSettings(guidelines="Mind the [b]edges."))


def rows(workspace, query="SELECT decision, reason FROM verdicts ORDER BY number"):
    with transaction(workspace) as database:
        return database.execute(query).fetchall()


class Person:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    def type_ahead(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))

    async def until(self, condition):
        async with asyncio.timeout(60):
            await self.pilot.pause(0.01)
            while not condition():
                await self.pilot.pause(0.01)

    async def settle(self):
        await self.until(lambda: self.app.keyboard.is_idle)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def sees(self, text):
        await self.until(lambda: text in self.screen)
        return True

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def colours(self):
        blocks = (part for strip in self.strips for part in strip if "▀" in part.text)
        return {tuple(block.style.color.triplet) for block in blocks}


@asynccontextmanager
async def reviewing(workspace, **settings):
    with reviewer_app(ReviewSession(workspace, "first", **settings)) as app:
        app.keyboard.reaction_seconds = 0
        async with app.run_test(size=(100, 30)) as pilot:
            person = Person(app, pilot)
            await person.settle()
            yield person


def piloted(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@piloted
async def test_nothing_tells_the_key_until_it_is_answered(workspace):
    fill(workspace, item(workspace, flags=["doubtful"]))
    async with reviewing(workspace) as person:
        assert "Mind the [b]edges." in person.screen
        for key in ("enter", "e", "z", "g", "escape"):
            await person.press(key)
            assert not any(word in person.screen for word in ("✓", "telltale", "doubt", "Flag"))
        await person.press("b")
        assert all(word in person.screen for word in ("✓ key", "telltale", "doubtful"))
        await person.press("enter")
        assert "Nothing is left" in person.screen
        assert await person.sees("1 accepted")
    assert rows(workspace) == [("accept", None)]


@piloted
async def test_a_mismatch_must_be_explained(workspace):
    fill(workspace)
    async with reviewing(workspace) as person:
        await person.press("1", "enter")
        assert "You said A; the key is B" in person.screen
        await person.press("1", "C", "2", "a", "3")
    expected = [("accept", "my slip"), ("reject", "wrong key"), ("reject", "ambiguous")]
    assert rows(workspace) == expected


@piloted
async def test_reject_skip_undo_and_quit(workspace):
    fill(workspace)
    async with reviewing(workspace) as person:
        await person.press("r", "escape", "s", "r", "3", "enter")
        rejected_last = person.app.session.card.id
        person.type_ahead("r", *"2 quits2", "backspace", "enter", "u", "u")
        await person.settle()
        assert person.app.session.card.id == rejected_last
        await person.pilot.press("q")
    assert person.app.return_code == 0
    assert rows(workspace) == [("reject", "hard to see"), ("reject", "2 quits"), ("undo", None)]
    assert rows(workspace, "SELECT * FROM leases") == []


@piloted
async def test_an_edit_outlasts_escape_and_backspace_goes_back(workspace):
    fill(workspace)
    async with reviewing(workspace) as person:
        assert await person.sees("Answer each question")
        first = person.app.session.card.id
        await person.press("x", "2", "e", "!", "escape", "enter", "backspace")
        assert person.app.session.card.id == first
        assert await person.sees("You accepted this item")
        await person.press("e")
        assert await person.sees("?!")
        await person.press("escape")
    assert rows(workspace) == [("accept", None)]
    assert rows(workspace, "SELECT aided FROM answers") == [(True,)]


@piloted
async def test_keys_wait_for_a_busy_database_but_never_reach_an_unseen_item(workspace):
    fill(workspace)
    async with reviewing(workspace) as person:
        with FileLock(workspace.root / "database.lock"):
            person.type_ahead("2", "enter", "2", "enter", "s")
            assert await person.sees("Waiting for the database")
            await person.pilot.resize_terminal(60, 24)
            await person.until(lambda: person.strips[0].cell_length == 60)
            assert {RED, BLUE} <= person.colours
        await person.settle()
        assert "Ignored s" in person.screen
        person.type_ahead("1", "1")
        await person.settle()
        assert "You said A" in person.screen
    assert rows(workspace) == [("accept", None)]
    assert rows(workspace, "SELECT count(*) FROM answers") == [(2,)]


@piloted
async def test_a_bounced_key_does_not_accept_the_next_item(workspace):
    fill(workspace)
    async with reviewing(workspace, answer_first=False) as person:
        assert "The key is B" in person.screen
        await person.press("enter")
        person.app.keyboard.reaction_seconds = 3600
        await person.press("enter")
    assert rows(workspace) == [("accept", None)]


@piloted
async def test_a_failed_call_is_shown_and_can_be_repeated(workspace, monkeypatch):
    def refuse(_):
        raise M4ForgeError("Another program has it [open].")

    fill(workspace)
    async with reviewing(workspace) as person:
        await person.press("2")
        with monkeypatch.context() as patch:
            patch.setattr("m4forge.store.database._connect", refuse)
            await person.press("y")
        assert "Another program has it [open]." in person.screen
        await person.press("y")
    assert rows(workspace) == [("accept", None)]


def test_a_crash_returns_the_leases(workspace):
    fill(workspace)
    with pytest.raises(ZeroDivisionError), reviewer_app(ReviewSession(workspace, "first")):
        raise ZeroDivisionError
    assert rows(workspace, "SELECT * FROM leases") == []


@piloted
async def test_a_refused_edit_keeps_the_text_and_a_good_one_is_shown(workspace):
    fill(workspace, item(workspace, context="Odd\x07 text"))
    async with reviewing(workspace) as person:
        await person.press("2")
        person.type_ahead("e", *" Surex", "backspace", "?", *["tab"] * 6, "Q", "ctrl+s")
        assert await person.sees("The key must be one of")
        assert "number 0? Sure?" in person.screen
        person.type_ahead("backspace", "a", "ctrl+s", "ctrl+s")
        assert await person.sees("Saved.")
        assert "The key is A" in person.screen
    [(edited, status)] = ReviewQueue(workspace).items()
    assert (edited.letter, edited.context, status) == ("A", "Odd\x07 text", Status.PENDING)
    assert edited.question.endswith("Sure?")


@piloted
async def test_a_new_item_is_queued_and_the_card_stays(workspace):
    fill(workspace)
    async with reviewing(workspace) as person:
        card = person.app.session.card
        person.type_ahead("n", "escape")
        person.type_ahead("n", *"Red?", "tab", "tab", *"One", "tab", *"Two", *["tab"] * 3, "a")
        person.type_ahead("ctrl+s")
        assert await person.sees("Queued your item")
        assert person.app.session.card == card
    written, _ = ReviewQueue(workspace).items()[-1]
    assert (written.task, written.options, written.answer) == ("authored", ("One", "Two"), "One")


@piloted
async def test_filters_and_help(workspace):
    fill(workspace, item(workspace), item(workspace, 1, task="other", flags=["doubtful"]))
    async with reviewing(workspace) as person:
        await person.press("?")
        assert "undo your last step" in person.screen
        await person.press("escape", "f", "right", "enter")
        assert "number 0" in person.screen
        await person.press("f", "left", "down", "right", "enter")
        assert person.app.session.filters == Filters(flagged=True)
        assert "number 1" in person.screen


@piloted
async def test_a_narrow_window_gives_the_options_its_whole_width(workspace):
    fill(workspace, item(workspace, flags=["doubtful"]))
    async with reviewing(workspace, answer_first=False) as person:
        await person.pilot.resize_terminal(80, 24)
        assert await person.sees("[80, 20, 120, 60] in image 2  ✓ key")
        assert "Flagged: g" in person.screen
        await person.press("g")
        assert "doubtful" in person.screen


@piloted
async def test_data_stays_text(workspace):
    nasty = "[red]x[/] [@click=app.quit]y\x1b[2J"
    fill(workspace, item(workspace, question=nasty, options=[nasty, "No"], answer="No"))
    async with reviewing(workspace, answer_first=False) as person:
        assert person.screen.count(nasty.replace("\x1b", "\\x1b")) == 2
        await person.press("e")
        assert "\x1b" not in person.screen


@piloted
async def test_zoom_flicker_and_full_size(workspace, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "yes")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    fill(workspace)
    async with reviewing(workspace) as person:
        await person.press("z")
        assert all(name in person.screen for name in ("Image 1", "A in image 2", "B in image 2"))
        assert "in image 1" not in person.screen.partition("Which")[0]
        await person.press("right")
        assert "B in image" not in person.screen
        await person.press("escape", "x")
        for colour in (BLUE, RED):
            await person.until(lambda only={colour}: person.colours & {RED, BLUE} == only)
        await person.press("o")
        notice = str(person.app.window.query_one("#notice").content)
        assert notice.startswith("No viewer here")
        with Image.open(notice.partition("see ")[2]) as sheet:
            assert {RED, BLUE, (255, 215, 0)} <= {colour for _, colour in sheet.getcolors(9999)}


@pytest.mark.parametrize("images", [1, 2, 5, 11, 26])
@pytest.mark.parametrize("size", [(200, 45), (80, 15), (40, 60)])
def test_every_image_fits_without_overlap(workspace, images, size):
    card = Card.of(item(workspace, images=images))
    for view in (overview(card), *close_ups(card)):
        places = arrange(view, *size)
        cells = [
            (column, row)
            for place in places
            for column in range(place.column, place.column + place.columns)
            for row in range(place.row - 1, place.row + place.rows)
        ]
        assert len(places) == sum(map(len, view))
        assert len(set(cells)) == len(cells)
        assert all(0 <= column < size[0] and 0 <= row < size[1] for column, row in cells)


def test_boxes_are_lettered_and_a_shared_one_is_drawn_once(workspace):
    card = Card.of(item(workspace))
    assert [outline.label for outline in outlines_on(card.marks, 0)] == [""]
    drawn = "".join(strip.text for strip in draw(workspace.images, overview(card), 80, 20))
    assert (drawn.count("A"), drawn.count("B")) == (1, 1)


def test_a_box_in_one_image_is_enlarged_from_all(workspace):
    options = ["<box:a> in image 2", "<box:b> in image 2"]
    [first, second] = close_ups(Card.of(item(workspace, options=options, answer=options[0])))[0]
    assert first[0].crop == first[1].crop != second[0].crop == second[1].crop
    assert [len(panel.outlines) for panel in first] == [0, 1]


def test_a_lost_file_or_a_tiny_window_is_said(workspace):
    card = Card.of(item(workspace))
    workspace.images.path(card.images[0].file).unlink()
    assert any("Unreadable" in s.text for s in draw(workspace.images, overview(card), 80, 20))
    assert "No room" in draw(workspace.images, overview(card), 40, 1)[0].text


def test_an_image_that_its_url_cannot_give_is_said(workspace, tmp_path):
    card = Card.of(item(workspace))
    workspace.images.keep_at(remote := Remote.named(str(tmp_path / "bucket")))
    workspace.images.path(card.images[0].file).unlink()
    remote.write(card.images[0].file, b"damaged")
    assert any("Unreadable" in s.text for s in draw(workspace.images, overview(card), 80, 20))


def test_the_answer_keys():
    assert [letter_of(key) for key in "190adEZe"] == [*"AIJADEZ", None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "m4forge review list"), (["--workspace", "other", "list"], "after the subcommand")],
)
def test_misuse_gets_a_message(tmp_path, arguments, message):
    command = [sys.executable, "-m", "m4forge", "review", *arguments]
    run = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)
    assert run.returncode == 2
    assert message in run.stderr


def test_showing_an_item_imports_nothing_heavy(workspace):
    fill(workspace)
    script = """
import sys, m4forge.cli
from m4forge.review.session import ReviewSession
from m4forge.review.terminal.launch import reviewer_app
from m4forge.store.workspace import Workspace

async def leave(pilot):
    await pilot.press("q")

with reviewer_app(ReviewSession(Workspace.at(sys.argv[1]), "first")) as app:
    app.run(headless=True, auto_pilot=leave)
print(app.return_code, {"prefect", "cv2", "scipy", "datasets"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, workspace.root]
    assert subprocess.check_output(command, text=True, timeout=120).strip() == "0 set()"
