"""Has the recipe's model write reasoning paths for a task's finished items."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from m4forge.llm.client import Client, Reply
from m4forge.pipeline.runner import Runner
from m4forge.rules.reasoning import paths_in, request_for
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.record import Item
from m4forge.schemas.report import ReasoningReport
from m4forge.store.images import ImageStore

_STAGE = "ask for reasoning"


class Reasoned(NamedTuple):
    paths: dict[str, Paths]
    """By id, for the items that got a reply. A failed request must not erase earlier paths."""
    report: ReasoningReport


def reason_about(
    items: Sequence[Item], count: int, client: Client, store: ImageStore, runner: Runner
) -> Reasoned:
    """`items` are one or more, of one task."""
    task = items[0].task
    requests = [
        request_for(item, [store.path(picture.file) for picture in item.images], count)
        for item in items
    ]
    work = partial(client.ask_all, requests, partial(runner.progress, _STAGE, task))
    paths, drops = {}, []
    for item, reply in zip(items, runner.call(_STAGE, task, work), strict=True):
        written = paths_in(reply, item, count, client.name)
        drops += [Drop(reason, item.id) for reason in written.drops]
        if isinstance(reply, Reply):
            paths[item.id] = written.paths
    return Reasoned(paths, ReasoningReport(asked=count * len(items), dropped=count_drops(drops)))
