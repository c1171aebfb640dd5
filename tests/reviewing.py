"""Small queues, and a reviewer who knows the keys."""

import shutil

from m4forge.review.queue import ReviewQueue
from m4forge.schemas.recipe import ReviewSettings
from m4forge.store.workspace import Workspace


def queue_of(items, folder, images_from, **settings):
    workspace = Workspace.at(folder / "workspace")
    workspace.create()
    for file in {picture.file for item in items for picture in item.images}:
        workspace.images.path(file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(images_from.images.path(file), workspace.images.path(file))
    queue = ReviewQueue(workspace)
    queue.replace_items(items, ReviewSettings(**settings))
    return queue


def key_of(desk):
    return ReviewQueue(desk.workspace).dossier(desk.card.id).item.letter


def judge(desk, decision="accept", reason=None):
    """Answers the card rightly and decides it. Returns its id."""
    id = desk.card.id
    desk.answer(id, key_of(desk))
    desk.decide(id, decision, reason)
    return id
