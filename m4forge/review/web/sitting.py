"""One reviewer's Desk, shared by however many tabs they open."""

import secrets
import threading
from dataclasses import asdict

from m4forge.review.authoring import AUTHORED
from m4forge.review.desk import MISMATCHES, REASONS, Desk
from m4forge.review.web.actions import Action
from m4forge.review.web.views import View, card_view


class StaleTurn(Exception):
    """The desk has moved on from the screen that an action was meant for."""


class Sitting:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._lock = threading.Lock()
        self._turn: str | None = None

    def state(self) -> View:
        """The first call takes up items, so someone who never opens their link holds none."""
        with self._lock:
            if self._turn is None:
                self._desk.start()
                self._next_turn()
            return self._view()

    def act(self, action: Action) -> View:
        with self._lock:
            if action.turn != self._turn:
                raise StaleTurn
            action.apply(self._desk)
            self._next_turn()
            return self._view()

    def progress(self) -> View:
        with self._lock:
            return self._desk.progress()._asdict()

    def close(self) -> None:
        with self._lock:
            if self._turn is not None:
                self._desk.close()

    def _next_turn(self) -> None:
        # Not a count, which would come round again after a restart.
        self._turn = secrets.token_hex(8)

    def _view(self) -> View:
        desk = self._desk
        return {
            "turn": self._turn,
            "reviewer": desk.reviewer,
            "card": desk.card and card_view(desk.card),
            "upcoming": [image.file for image in desk.upcoming.images] if desk.upcoming else [],
            "filters": asdict(desk.filters),
            "tasks": desk.tasks,
            "guidelines": desk.guidelines,
            "reasons": REASONS,
            "mismatches": MISMATCHES,
            "authoredTask": AUTHORED,
        }
