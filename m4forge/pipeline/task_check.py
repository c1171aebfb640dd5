"""Tests a task for determinism, validity and leaks."""

import multiprocessing
import pickle
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from m4forge.imaging.pixels import Pixels, load_pixels
from m4forge.pipeline.recipe import CheckedRecipe, check_recipe
from m4forge.pipeline.runner import Job, Pending, Runner, Thing, ThreadRunner
from m4forge.pipeline.trial import Trial, try_task
from m4forge.rules.task import Generator
from m4forge.schemas.audit import TaskAudit
from m4forge.schemas.record import NONE_OF_THESE, Item
from m4forge.store.workspace import Workspace

Key = Callable[[Item, list[Pixels]], str | None]

_SOURCE = "source"


def check_task(
    task: type[Generator] | str,
    source: Mapping[str, Any],
    *,
    key: Key | None = None,
    count: int = 400,
    **settings: Any,
) -> TaskAudit:
    """Builds `count` items twice and audits them. Raises AssertionError, which names every fault.

    `task` is a class, or what a recipe would call it; `source` and `settings` are as in a recipe.
    `key` works the answer out again from an item and its released pixels.
    """
    name = task if isinstance(task, str) else _reference(task)
    entry = {"task": name, "source": _SOURCE, "count": count, **settings}
    recipe = check_recipe({"sources": {_SOURCE: dict(source)}, "tasks": [entry]}, Path(), name)
    recipe.require_inputs()
    with TemporaryDirectory(prefix="m4forge-") as folder:
        workspace = Workspace.at(folder)
        trial = try_task(recipe, workspace, ThreadRunner(), audits=True)
        faults = [*_shortfall(trial), *_differences(trial.items, recipe, workspace)]
        audit = trial.audit
        faults += _wrong_keys(trial.items, key, workspace) if key else []
    faults += _objections(audit) if audit else []
    if faults or not audit:
        raise AssertionError("\n  ".join([f"{recipe.tasks[0].config} fails its check:", *faults]))
    return audit


class BackwardsRunner(Runner):
    """Shows up a task whose draws depend on those before them."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[Job] = []

    def submit(self, job: Job) -> Pending:
        def wait() -> Path:
            while self._waiting:
                self._waiting.pop().run()
            return job.output

        self._waiting.append(job)
        return wait

    def batches(self, things: Sequence[Thing], fewest: int, most: int) -> list[Sequence[Thing]]:
        return [[thing] for thing in things]


def _reference(task: type[Generator]) -> str:
    try:
        pickle.dumps(task)
    except (pickle.PicklingError, AttributeError):
        raise AssertionError(
            f"Workers cannot import {task.__qualname__}. Define it at the top level of a file."
        ) from None
    return f"{task.__module__}:{task.__name__}"


def _backwards(recipe: CheckedRecipe, workspace: Workspace) -> list[Item]:
    for stage in ("partition", "generate", "select_and_audit"):
        shutil.rmtree(workspace.parts(stage), ignore_errors=True)
    return try_task(recipe, workspace, BackwardsRunner()).items


def _shortfall(trial: Trial) -> Iterator[str]:
    if (report := trial.report).shortfall:
        why = "".join(f"; {drop.count} x {drop.reason}" for drop in report.dropped)
        yield f"Shortfall: it made {report.built} of {report.requested} items{why}."


def _differences(items: list[Item], recipe: CheckedRecipe, workspace: Workspace) -> Iterator[str]:
    # Another process also has another order in its sets.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        again = pool.submit(_backwards, recipe, workspace).result()
    if again != items:
        by_id = {item.id: item for item in again}
        differing = sum(item != by_id.get(item.id) for item in items)
        yield (
            f"Not deterministic: {differing} of {len(items)} items came out differently the second "
            "time. Take all randomness from `studio.random`, keep no state, and sort any set."
        )


def _wrong_keys(items: Sequence[Item], key: Key, workspace: Workspace) -> list[str]:
    wrong = []
    for item in items:
        found = key(item, [load_pixels(workspace.images.path(one.file)) for one in item.images])
        if (found if found in item.options else NONE_OF_THESE) != item.answer:
            wrong.append(f"{item.images[0].sample} has {item.answer!r}, but `key` gives {found!r}")
    return [f"Wrong keys: {len(wrong)} of {len(items)}. {wrong[0]}."] if wrong else []


def _objections(audit: TaskAudit) -> Iterator[str]:
    for fault in audit.faults:
        yield f"Invalid: {fault.count} x {fault.reason}."
    for found in audit.blocking:
        yield (
            f"Leak: {found.probe} is right {found.accuracy:.0%} of the time, against "
            f"{audit.chance:.0%} by chance. {found.cue}."
        )
    if audit.verdict == "too_few":
        yield f"Too few to judge: {audit.doubt} Raise `count`, or give a larger source."
