"""The queue of keypresses, and which of them came too soon to be meant."""

import asyncio
import math
from typing import NamedTuple

from textual import events

REACTION_SECONDS = 0.2
"""Nobody judges an item, or means a second press, sooner than this."""


class Press(NamedTuple):
    key: str = ""
    """Its character, or Textual's name for it. Blank for a paste, which is never a command."""
    text: str = ""
    """What it types."""
    event: events.Event | None = None
    time: float = 0
    since_same: float = math.inf
    """Seconds since the press before it, if that was of the same key."""


class Keyboard:
    def __init__(self) -> None:
        self.reaction_seconds = REACTION_SECONDS
        self.is_idle = False
        """Whether every press so far has been dealt with."""
        self._presses: asyncio.Queue[Press] = asyncio.Queue()
        self._last = Press()

    @staticmethod
    def now() -> float:
        """By the clock that Textual stamps keys with as it reads them."""
        return events.Event().time

    def put(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            key, text = "", " ".join(event.text.split())
        else:
            text = (event.character or "") if event.is_printable else ""
            key = text or event.key
        since_same = event.time - self._last.time if key == self._last.key else math.inf
        self._last = Press(key, text, event, event.time, since_same)
        self._add(self._last)

    def interrupt(self) -> None:
        """Wakes whoever waits for a key, with a press that has no event."""
        self._add(Press())

    async def get(self) -> Press:
        self.is_idle = self._presses.empty()
        return await self._presses.get()

    def is_early(self, press: Press, drawn_at: float) -> bool:
        """Whether it cannot be a reply to what was drawn then, or its key is held down."""
        return min(press.time - drawn_at, press.since_same) < self.reaction_seconds

    def is_doubled(self, press: Press, drawn_at: float) -> bool:
        return press.since_same < math.inf and self.is_early(press, drawn_at)

    def _add(self, press: Press) -> None:
        self.is_idle = False
        self._presses.put_nowait(press)
