"""A dozen items of each entry on one page, with no audit and no paid request."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from m4forge.audit.items import as_question
from m4forge.audit.page.exhibits import Exhibit, exhibit_of
from m4forge.audit.page.templating import sealed_page
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.summary import why_short
from m4forge.pipeline.trial import try_tasks
from m4forge.rules.task import Generator
from m4forge.rules.wording import without_images
from m4forge.schemas.record import Item
from m4forge.store.files import write_file
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace

_MOST_ANNOTATED = 24
_SIDE = 448


class Shown(NamedTuple):
    task: str
    exhibits: list[Exhibit]
    remarks: list[str]


def preview(
    recipe: CheckedRecipe, count: int, workspace: Workspace, runner: Runner
) -> tuple[list[Shown], Path]:
    """It shares the build's cache, and leaves the draft and the queue alone."""
    recipe.require_inputs()
    # Look-alikes need every image, and change only which are paired.
    sources = {
        name: one.model_copy(update={"annotate": ("objects",) * ("objects" in one.annotate)})
        for name, one in recipe.sources.items()
    }
    tasks = [
        task.model_copy(update={"count": min(count, task.count), "distractors": "rule"})
        for task in recipe.tasks
    ]
    with workspace.sole_build():
        small = replace(recipe, sources=sources, tasks=tasks)
        trials = try_tasks(small, workspace, runner, most_annotated=_MOST_ANNOTATED)
    shown = [
        Shown(
            task.config,
            [_exhibit(item, workspace.images) for item in trial.items],
            [*why_short(trial.report), *_differences(task, recipe)],
        )
        for task, trial in zip(recipe.tasks, trials, strict=True)
    ]
    packages = [__name__, "m4forge.audit.page"]
    page = sealed_page(packages, "", {}, "", name=recipe.settings.name, shown=shown)
    write_file(workspace.preview, page.encode())
    return shown, workspace.preview


def _exhibit(item: Item, store: ImageStore) -> Exhibit:
    question = as_question(item, store)
    text = "\n".join(filter(None, [question.context, without_images(question.text).strip()]))
    places = () if item.shows_its_boxes else question.places
    return exhibit_of(replace(question, text=text, context="", places=places), _SIDE)


def _differences(task: Generator, recipe: CheckedRecipe) -> Iterator[str]:
    if task.distractors == "llm":
        yield "These options are a rule's. In a build, the model writes them."
    if task.difficulty == "hard":
        yield "A build keeps only the items that simple comparisons fail."
    if recipe.settings.editor and task.task == "detailed_difference":
        yield "These edits are a rule's. In a build, the editor makes them."
    if "objects" in recipe.sources[task.source].annotate:
        yield f"Models labelled only the first {_MOST_ANNOTATED} images. A build labels them all."
