"""The form that corrects an item or writes a new one. It leaves the images in sight."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Label, Static, TextArea

from m4forge.errors import M4ForgeError, printable
from m4forge.review.drafts import Draft
from m4forge.review.terminal.wording import plain
from m4forge.schemas.record import LETTERS

_HINTS = "Ctrl+S saves  Esc cancels  Tab moves  A box: [x1, y1, x2, y2] in image 1"


class Editor(ModalScreen[None]):
    AUTO_FOCUS = "#question"
    BINDINGS = [
        Binding("ctrl+s", "save", priority=True),
        Binding("escape", "cancel", priority=True),
        # With priority, focus has moved before the next key is routed.
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
    ]
    DEFAULT_CSS = """
    Editor { background: transparent; align-vertical: bottom; }
    Editor > Vertical { height: auto; background: $panel; }
    Editor VerticalScroll { height: auto; max-height: 60vh; }
    Editor Horizontal { height: auto; }
    Editor Label { width: 10; padding-left: 1; }
    Editor Input, Editor TextArea { width: 1fr; }
    Editor TextArea { height: auto; max-height: 6; }
    """

    def __init__(self, title: str, draft: Draft, save: Callable[[Draft], Awaitable[None]]) -> None:
        super().__init__()
        self._heading, self._draft, self._save = title, draft, save
        self._saving = False
        self._options: list[Input] = []
        self._originals: dict[tuple[str, str], str] = {}

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(plain(f" {self._heading}", "bold"))
            with VerticalScroll(can_focus=False):
                for name in ("question", "context"):
                    text = self._shown(name, getattr(self._draft, name))
                    field = TextArea(text, id=name, compact=True, highlight_cursor_line=False)
                    field.move_cursor(field.document.end)
                    yield Horizontal(Label(name.title()), field)
                for option in (*self._draft.options, "")[: len(LETTERS)]:
                    yield self._option_row(option)
                key = Input(self._draft.key, id="key", compact=True)
                yield Horizontal(Label("Key"), key, id="key-row")
            yield Static(id="problem")
            yield Static(plain(f" {_HINTS}", "dim"))

    def on_input_changed(self) -> None:
        if self._options[-1].value and len(self._options) < len(LETTERS):
            self.query_one(VerticalScroll).mount(self._option_row(""), before="#key-row")

    def action_cancel(self) -> None:
        if not self._saving:
            self.dismiss()

    def action_save(self) -> None:
        if not self._saving:
            self._saving = True
            self.run_worker(self._submit())

    async def _submit(self) -> None:
        problem = self.query_one("#problem", Static)
        problem.update(plain(" Saving…"))
        try:
            await self._save(self._typed())
        except M4ForgeError as error:
            problem.update(plain(f" {error}", "bold red"))
            self._saving = False
        else:
            self.dismiss()

    async def catch_up(self) -> None:
        """Waits for the last key to take effect, so that the next cannot overtake it."""
        # A key such as Backspace acts only once it has bubbled from the field up to the app.
        for node in self.focused.ancestors_with_self if self.focused else [self]:
            done = asyncio.Event()
            if self.is_active and not self._saving and node.call_later(done.set):
                await done.wait()

    def _typed(self) -> Draft:
        question, context = (
            self._meant(name, self.query_one(f"#{name}", TextArea).text)
            for name in ("question", "context")
        )
        options = {
            letter: self._meant(letter, field.value)
            for letter, field in zip(LETTERS, self._options, strict=False)
        }
        key = self.query_one("#key", Input).value
        return Draft(question=question, context=context, options=(), key=key).with_options(options)

    def _option_row(self, option: str) -> Horizontal:
        letter = LETTERS[len(self._options)]
        text = self._shown(letter, option, one_line=True)
        self._options.append(
            Input(text, id=f"option-{letter}", compact=True, select_on_focus=False)
        )
        return Horizontal(Label(letter), self._options[-1])

    def _shown(self, field: str, text: str, one_line: bool = False) -> str:
        shown = printable(text).replace("\n", "\\n") if one_line else printable(text)
        self._originals[field, shown] = text
        return shown

    def _meant(self, field: str, shown: str) -> str:
        """An untouched field keeps the characters that had to be spelt out on the screen."""
        return self._originals.get((field, shown), shown)
