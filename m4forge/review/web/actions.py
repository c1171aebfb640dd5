"""What the page may ask of a ReviewSession."""

from abc import abstractmethod

from m4forge.review.authoring import AUTHORED
from m4forge.review.drafts import Draft
from m4forge.review.leases import Filters
from m4forge.review.log import Decision, Status
from m4forge.review.paths import Rewording
from m4forge.review.session import ReviewSession
from m4forge.schemas.base import Model


class Action(Model):
    turn: str
    """Names the screen that the reviewer was looking at."""

    @abstractmethod
    def apply(self, session: ReviewSession) -> object: ...


class Start(Action):
    task: str | None
    flagged: bool
    status: Status

    def apply(self, session: ReviewSession) -> object:
        return session.start(Filters(self.task, self.flagged, self.status))


class Undo(Action):
    def apply(self, session: ReviewSession) -> object:
        return session.undo()


class Back(Action):
    def apply(self, session: ReviewSession) -> object:
        return session.back()


class Skip(Action):
    id: str

    def apply(self, session: ReviewSession) -> object:
        return session.skip(self.id)


class Answer(Action):
    id: str
    letter: str
    aided: bool = False

    def apply(self, session: ReviewSession) -> object:
        return session.answer(self.id, self.letter, self.aided)


class Decide(Action):
    id: str
    decision: Decision
    reason: str | None = None

    def apply(self, session: ReviewSession) -> object:
        return session.decide(self.id, self.decision, self.reason)


class Edit(Action):
    id: str
    draft: Draft
    note: str | None = None

    def apply(self, session: ReviewSession) -> object:
        return session.edit(self.id, self.draft.with_options({}), self.note)


class Correct(Action):
    id: str
    steps: tuple[Rewording, ...]

    def apply(self, session: ReviewSession) -> object:
        return session.correct(self.id, self.steps)


class Author(Action):
    id: str
    draft: Draft
    task: str = AUTHORED

    def apply(self, session: ReviewSession) -> object:
        return session.author(self.id, self.draft.with_options({}), self.task)


ACTIONS: dict[str, type[Action]] = {
    "start": Start,
    "undo": Undo,
    "back": Back,
    "skip": Skip,
    "answer": Answer,
    "decide": Decide,
    "edit": Edit,
    "correct": Correct,
    "author": Author,
}
