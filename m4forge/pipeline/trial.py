"""Makes a task's items and nothing else: no audit, no queue and no release."""

from dataclasses import dataclass

from m4forge.pipeline.filling import Filler
from m4forge.pipeline.making import Maker
from m4forge.pipeline.pulling import pull
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.stock import Stock
from m4forge.rules.options import assign_letters
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Task
from m4forge.rules.twins.families import make_items
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item
from m4forge.schemas.report import TaskReport
from m4forge.sources.base import Source
from m4forge.store.cache import NO_CACHE, Cache
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    items: list[Item]
    report: TaskReport


def open_stock(
    name: str,
    source: Source,
    recipe: Recipe,
    workspace: Workspace,
    runner: Runner,
    cache: Cache = NO_CACHE,
) -> Stock:
    pulled = pull(name, source, recipe.seed, workspace, runner)
    return Stock(name, source, pulled, recipe, workspace, runner, cache)


def try_task(task: Task, stock: Stock, seed: int, store: ImageStore, runner: Runner) -> Trial:
    rng = KeyedRng(seed, task.config)
    filler = Filler(Maker(task, rng, store), stock, runner, task.record_count, set())
    families = make_items(filler.fill(), task, rng, rejected=())
    items = assign_letters([made.item for made in families.made], rng)
    return Trial(items, filler.report(len(items), families.dropped))
