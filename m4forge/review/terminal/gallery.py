"""The widget that shows a card's images, zoomed or flickering."""

from textual.strip import Strip
from textual.widget import Widget

from m4forge.review.cards import Card
from m4forge.review.terminal.blocks import draw
from m4forge.review.terminal.views import View, close_ups, flickered, overview
from m4forge.store.images import ImageStore

_FLICKER_SECONDS = 0.45


class Gallery(Widget):
    def __init__(self, store: ImageStore) -> None:
        super().__init__()
        self._store = store
        self._card: Card | None = None
        self._close_up: int | None = None
        self._flickers, self._turn = False, 0
        self._frames: list[View] = []
        self._drawn: tuple[object, list[Strip]] = (None, [])

    def on_mount(self) -> None:
        self.set_interval(_FLICKER_SECONDS, self.next_frame)

    def show(self, card: Card | None) -> None:
        self._card = card
        self.reset()

    def reset(self) -> None:
        self._close_up, self._flickers = None, False
        self._change()

    def toggle_zoom(self) -> None:
        self._close_up = 0 if self._close_up is None else None
        self._change()

    def step(self, by: int) -> None:
        self._close_up = 0 if self._close_up is None else self._close_up + by
        self._change()

    def toggle_flicker(self) -> None:
        self._flickers = not self._flickers
        self._change()

    def next_frame(self) -> None:
        if len(self._frames) > 1:
            self._turn = (self._turn + 1) % len(self._frames)
            self.refresh()

    def preload(self, card: Card, columns: int, rows: int) -> None:
        """Safe in another thread."""
        draw(self._store, overview(card), columns, rows)

    def render_line(self, y: int) -> Strip:
        if not self._frames:
            return Strip.blank(self.size.width, self.rich_style)
        wanted = (self._frames[self._turn], self.size.width, self.size.height)
        if self._drawn[0] != wanted:
            self._drawn = (wanted, draw(self._store, *wanted))
        return self._drawn[1][y]

    def _change(self) -> None:
        self._frames, self._turn = [], 0
        if self._card:
            view = overview(self._card)
            if self._close_up is not None:
                views = close_ups(self._card)
                view = views[self._close_up % len(views)]
            self._frames = flickered(view) if self._flickers else [view]
        self.refresh()
