"""Turns keys into calls on the ReviewSession.

Keys wait in one queue and are obeyed in order, so none is lost while the database is busy. The
session works in a thread of its own, so the screen still draws.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.app import App

from m4forge.errors import InputError, M4ForgeError
from m4forge.review.cards import Card
from m4forge.review.drafts import Draft
from m4forge.review.log import Decision
from m4forge.review.paths import Rewording
from m4forge.review.progress import Progress
from m4forge.review.session import INSTRUCTIONS, MISMATCHES, REASONS, ReviewSession
from m4forge.review.terminal import wording
from m4forge.review.terminal.editor import Editor
from m4forge.review.terminal.filtering import FilterMenu
from m4forge.review.terminal.form import Form
from m4forge.review.terminal.full_size import open_full_size
from m4forge.review.terminal.keyboard import Keyboard, Press
from m4forge.review.terminal.keys import letter_of, numbered
from m4forge.review.terminal.path_editor import PathEditor
from m4forge.review.terminal.window import Window

Result = TypeVar("Result")

_NOTICEABLE_SECONDS = 0.5
_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}
_QUITS = ("ctrl+c", "ctrl+q")


class Reviewer(App[None]):
    """Takes a ReviewSession that was started, and leaves closing it to the caller."""

    TITLE = "m4forge review"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, session: ReviewSession, session_thread: ThreadPoolExecutor, scratch: Path
    ) -> None:
        super().__init__()
        self.session, self._session_thread, self._scratch = session, session_thread, scratch
        self.window = Window(session.workspace.images)
        self.keyboard = Keyboard()
        self._card: Card | None = None
        self._progress: Progress | None = None
        self._item_drawn = self._key_drawn = math.inf
        self._is_aided = False
        self._unsaved: dict[tuple[str, str], Draft] = {}

    def get_default_screen(self) -> Window:
        return self.window

    def on_ready(self) -> None:
        self.run_worker(self._take_keys())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.put(event)
        else:
            await super().on_event(event)

    async def _take_keys(self) -> None:
        self.window.tell(INSTRUCTIONS, "italic")
        await self._show(self.session.card)
        while True:
            press = await self._next_press()
            self.window.tell()
            try:
                await self._obey(press)
            except M4ForgeError as error:
                if self.session.card is not self._card:
                    await self._show(self.session.card)
                self.window.tell(str(error), "bold red")

    async def _next_press(self) -> Press:
        while not (press := await self.keyboard.get()).event:
            pass
        if press.key in _QUITS:
            self.exit()
        return press

    async def _obey(self, press: Press) -> None:
        gallery = self.window.gallery
        match press.key:
            case "q":
                self.exit()
            case "z":
                gallery.toggle_zoom()
            case "left" | "right":
                gallery.step(1 if press.key == "right" else -1)
            case "x":
                gallery.toggle_flicker()
                self._is_aided = True
            case "escape":
                gallery.reset()
            case key if key in _SCROLLS:
                self.window.scroll_text(_SCROLLS[key])
            case "?":
                await self._read(wording.help_page())
            case "g":
                await self._read(wording.guidelines(self.session.guidelines, self._card))
            case "f":
                await self._filter()
            case "u":
                if not self.keyboard.is_doubled(press, self._item_drawn):
                    undone = await self._in_session(self.session.undo)
                    await self._show(self.session.card)
                    self.window.tell(undone)
            case "backspace":
                await self._show(await self._in_session(self.session.back))
            case key if self._card and key:
                if self.keyboard.is_early(press, self._item_drawn):
                    self.window.tell(f"Ignored {press.key}: this item had only just come up.")
                else:
                    await self._obey_on(self._card, press)

    async def _obey_on(self, card: Card, press: Press) -> None:
        match press.key:
            case "s":
                await self._go_on(partial(self.session.skip, card.id))
            case "r":
                if reason := await self._ask_reason():
                    await self._decide(card, "reject", reason)
            case "e":
                await self._edit(card)
            case "p":
                await self._correct(card)
            case "n":
                await self._author(card)
            case "o":
                store = self.session.workspace.images
                self.window.tell(
                    await asyncio.to_thread(open_full_size, card, store, self._scratch)
                )
            case _ if card.key and card.key.is_mismatch:
                if self.keyboard.is_early(press, self._key_drawn):
                    self.window.tell(f"Ignored {press.key}: your answer missed the key.")
                elif why := numbered(press.key, tuple(MISMATCHES)):
                    await self._decide(card, MISMATCHES[why], why)
                else:
                    raise InputError("Your answer missed the key. Say why: 1, 2 or 3.")
            case "enter" | "y":
                await self._decide(card, "accept")
            case key if card.key is None and (letter := letter_of(key)):
                answer = partial(self.session.answer, card.id, letter, self._is_aided)
                await self._show_key(await self._in_session(answer))

    async def _decide(self, card: Card, decision: Decision, reason: str | None = None) -> None:
        await self._go_on(partial(self.session.decide, card.id, decision, reason))

    async def _go_on(self, call: Callable[[], Card | None]) -> None:
        """Draws the next item while the verdict is being saved. Keys wait for both."""
        upcoming, result = self.session.upcoming, self._session_thread.submit(call)
        if upcoming:
            await self._draw(upcoming)
        card = await self._awaited(result)
        if card and upcoming and card.id == upcoming.id:
            if card != upcoming:
                await self._show_key(card)
            self._look_ahead()
        else:
            await self._show(card)

    async def _ask_reason(self) -> str | None:
        typed = ""
        try:
            while True:
                self.window.put("prompt", wording.reasons(typed))
                press = await self._next_press()
                if press.key == "escape":
                    return None
                # A number waits for Enter, as it may be the start of "2 cars are shown".
                if press.key == "enter" and typed.strip():
                    return numbered(typed.strip(), REASONS) or typed
                typed = typed[:-1] if press.key == "backspace" else typed + press.text
        finally:
            self.window.put("prompt", wording.prompt(self._card))

    async def _read(self, page: Text) -> None:
        self.window.show_page(page)
        self.window.tell("Up and Down scroll; any other key goes back.", "dim")
        while lines := _SCROLLS.get((await self._next_press()).key):
            self.window.scroll_text(lines)
        self.window.show_page(None)
        self.window.tell()

    async def _filter(self) -> None:
        menu, key = FilterMenu(self.session.filters, self.session.tasks), ""
        self.window.tell("Arrows choose; Enter applies, and brings back skipped items.", "dim")
        while key not in ("enter", "escape"):
            menu.press(key)
            self.window.show_page(menu.text())
            key = (await self._next_press()).key
        self.window.show_page(None)
        self.window.tell()
        if key == "enter":
            await self._show(await self._in_session(partial(self.session.start, menu.filters)))

    async def _edit(self, card: Card) -> None:
        async def save(draft: Draft) -> None:
            await self._in_session(partial(self.session.edit, card.id, draft))

        await self._write("Edit this item", card, self.session.draft(card.id), save)
        if self.session.card is not card:
            await self._show(self.session.card)
            self.window.tell("Saved. The new version needs a verdict.")

    async def _correct(self, card: Card) -> None:
        async def save(rewordings: Sequence[Rewording]) -> None:
            await self._in_session(partial(self.session.correct, card.id, rewordings))
            self.window.tell("Saved your corrections.")

        if not (card.key and card.key.paths):
            raise InputError("It has no reasoning paths." if card.key else "Answer it first.")
        self.window.add_class("halved")
        await self.window.painted()
        await self._fill_in(PathEditor(card, save))
        self.window.remove_class("halved")
        await self._show_key(self.session.card)

    async def _author(self, card: Card) -> None:
        async def save(draft: Draft) -> None:
            id = await self._in_session(partial(self.session.author, card.id, draft))
            self.window.tell(f"Queued your item as {id}.")

        blank = Draft(question="", options=("",) * 3, key="")
        await self._write("Write a new item on these images", card, blank, save)
        self.run_worker(self._count())

    async def _write(
        self, title: str, card: Card, draft: Draft, save: Callable[[Draft], Awaitable[None]]
    ) -> None:
        """What was typed before Esc is there again when the form is next opened."""
        editor = Editor(title, self._unsaved.pop((title, card.id), draft), save)
        await self._fill_in(editor)
        if editor.unsaved:
            self._unsaved[title, card.id] = editor.unsaved

    async def _fill_in(self, editor: Form) -> None:
        """Hands the keys to Textual's own routing for as long as the form is open."""
        await self.push_screen(editor, lambda _: self.keyboard.interrupt())
        await editor.catch_up()
        while editor.is_active:
            if (press := await self.keyboard.get()).event and editor.is_active:
                await super().on_event(press.event)
                await editor.catch_up()

    async def _show(self, card: Card | None) -> None:
        await self._draw(card)
        self._look_ahead()

    async def _draw(self, card: Card | None) -> None:
        with self.batch_update():
            self._is_aided &= bool(card and self._card and card.id == self._card.id)
            self._card = card
            self.window.show_images(card)
            self._show_heading()
        await self._show_key(card)
        self._item_drawn = self._key_drawn

    def _look_ahead(self) -> None:
        self.run_worker(self._count())
        if upcoming := self.session.upcoming:
            gallery = self.window.gallery
            self.run_worker(asyncio.to_thread(gallery.preload, upcoming, *gallery.size))

    async def _show_key(self, card: Card | None) -> None:
        self._card = card
        self.window.show_text(card, self.session.guidelines)
        await self.window.painted()
        self._key_drawn = self.keyboard.now()

    def _show_heading(self) -> None:
        session = self.session
        self.window.put(
            "heading",
            wording.heading(session.reviewer, self._card, session.filters, self._progress),
        )

    async def _count(self) -> None:
        # The next verdict will meet the same trouble, and report it.
        with suppress(M4ForgeError):
            self._progress = await asyncio.wrap_future(
                self._session_thread.submit(self.session.progress)
            )
            self._show_heading()

    async def _in_session(self, call: Callable[[], Result]) -> Result:
        return await self._awaited(self._session_thread.submit(call))

    async def _awaited(self, work: Future[Result]) -> Result:
        result = asyncio.wrap_future(work)
        await asyncio.wait([result], timeout=_NOTICEABLE_SECONDS)
        if not result.done():
            self.window.tell("Waiting for the database…", "yellow")
            await asyncio.wait([result])
            self.window.tell()
        return result.result()
