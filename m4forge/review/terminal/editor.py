"""The form that corrects an item or writes a new one."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Input, Label, Static, TextArea

from m4forge.review.drafts import Draft
from m4forge.review.terminal.form import Form
from m4forge.review.terminal.wording import plain
from m4forge.schemas.record import LETTERS

_HINTS = "Ctrl+S saves  Esc closes  Tab moves  A box: [x1, y1, x2, y2] in image 1"


class Editor(Form):
    AUTO_FOCUS = "#question"
    DEFAULT_CSS = """
    Editor VerticalScroll { height: auto; max-height: 60vh; }
    Editor Label { width: 10; padding-left: 1; }
    """

    def __init__(self, title: str, draft: Draft, save: Callable[[Draft], Awaitable[None]]) -> None:
        super().__init__()
        self._heading, self._draft, self._save = title, draft, save
        self._options: list[Input] = []
        self.unsaved: Draft | None = None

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

    async def save(self) -> None:
        await self._save(self._typed().with_options({}))

    def action_cancel(self) -> None:
        if not self._saving:
            typed = self._typed()
            self.unsaved = typed.model_copy(
                update={"options": typed.options[:-1] + tuple(filter(None, typed.options[-1:]))}
            )
        super().action_cancel()

    def _typed(self) -> Draft:
        question, context = (
            self._meant(name, self.query_one(f"#{name}", TextArea).text)
            for name in ("question", "context")
        )
        options = tuple(map(self._meant, LETTERS, (field.value for field in self._options)))
        key = self.query_one("#key", Input).value
        return Draft(question=question, context=context, options=options, key=key)

    def _option_row(self, option: str) -> Horizontal:
        letter = LETTERS[len(self._options)]
        text = self._shown(letter, option, one_line=True)
        self._options.append(
            Input(text, id=f"option-{letter}", compact=True, select_on_focus=False)
        )
        return Horizontal(Label(letter), self._options[-1])
