"""Serves each reviewer a session of their own."""

from collections.abc import Sequence

from m4forge.review import log
from m4forge.review.leases import Filters
from m4forge.review.queue import ReviewQueue
from m4forge.review.session import ReviewSession
from m4forge.review.web.loopback import LoopbackServer
from m4forge.review.web.routes import routes
from m4forge.review.web.shared_session import SharedSession
from m4forge.review.web.tokens import tokens_for
from m4forge.store.workspace import Workspace


class ReviewServer(LoopbackServer):
    def __init__(
        self,
        workspace: Workspace,
        reviewers: Sequence[str],
        port: int = 0,
        task: str | None = None,
        answer_first: bool = True,
    ) -> None:
        ReviewQueue(workspace).require_task(task)
        tokens = tokens_for(workspace, [log.person(name) for name in reviewers])
        self._sessions = {
            name: SharedSession(ReviewSession(workspace, name, Filters(task), answer_first))
            for name in tokens
        }
        super().__init__(routes(self._sessions, tokens, workspace.images), port)
        self.links = {name: self.link_with(token) for name, token in tokens.items()}

    def run(self) -> None:
        try:
            super().run()
        finally:
            for shared in self._sessions.values():
                shared.close()
