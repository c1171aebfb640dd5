"""One reviewer's ReviewSession, shared by however many tabs they open."""

import secrets
import threading
from dataclasses import asdict

from m4forge.errors import InputError
from m4forge.review.authoring import AUTHORED
from m4forge.review.session import INSTRUCTIONS, MISMATCHES, REASONS, ReviewSession
from m4forge.review.web.actions import Action, Undo
from m4forge.review.web.views import View, card_view


class StaleTurn(Exception):
    """The session has moved on from the screen that an action was meant for."""


class SharedSession:
    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._turn: str | None = None

    def state(self) -> View:
        """The first call takes up items, so someone who never opens their link holds none."""
        with self._lock:
            if self._turn is None:
                self._session.start()
                self._next_turn()
            return self._view()

    def act(self, action: Action) -> View:
        with self._lock:
            if action.turn != self._turn:
                raise StaleTurn(
                    "That was not applied: your session had moved on. This is where it stands."
                )
            shown = self._session.card
            try:
                result = action.apply(self._session)
            except InputError as error:
                if self._session.card is shown:
                    raise
                self._next_turn()
                raise StaleTurn(str(error)) from error
            self._next_turn()
            return self._view() | {"undone": result if isinstance(action, Undo) else None}

    def progress(self) -> View:
        with self._lock:
            return self._session.progress()._asdict()

    def close(self) -> None:
        with self._lock:
            if self._turn is not None:
                self._session.close()

    def _next_turn(self) -> None:
        # Not a count, which would come round again after a restart.
        self._turn = secrets.token_hex(8)

    def _view(self) -> View:
        session = self._session
        return {
            "turn": self._turn,
            "reviewer": session.reviewer,
            "card": session.card and card_view(session.card),
            "upcoming": session.upcoming and card_view(session.upcoming),
            "filters": asdict(session.filters),
            "tasks": session.tasks,
            "guidelines": session.guidelines,
            "instructions": INSTRUCTIONS,
            "reasons": REASONS,
            "mismatches": MISMATCHES,
            "authoredTask": AUTHORED,
        }
