"""Small queues, and a reviewer who knows the keys."""

import shutil

from m4forge.review.queue import ReviewQueue
from m4forge.review.requeue import Queued, requeue
from m4forge.schemas.recipe import ReviewSettings
from m4forge.store.workspace import Workspace


def enqueue(queue, items, settings=None, guessable=()):
    requeue(queue.workspace, map(Queued.of, items), settings or ReviewSettings(), guessable)


def queue_of(items, folder, images_from, **settings):
    workspace = Workspace.at(folder / "workspace")
    workspace.create()
    for file in {picture.file for item in items for picture in item.images}:
        workspace.images.path(file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(images_from.images.path(file), workspace.images.path(file))
    queue = ReviewQueue(workspace)
    enqueue(queue, items, ReviewSettings(**settings))
    return queue


def key_of(session):
    return ReviewQueue(session.workspace).dossier(session.card.id).item.letter


def judge(session, decision="accept", reason=None):
    """Answers the card rightly and decides it. Returns its id."""
    id = session.card.id
    session.answer(id, key_of(session))
    session.decide(id, decision, reason)
    return id
