"""What a build would ask of its model, from the recipe alone: no source is read."""

from collections.abc import Iterator

from m4forge.audit.model_probes import INSTRUCTION, REPLY_TOKENS
from m4forge.llm.client import Sketch, estimate
from m4forge.pipeline import retouch
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.rules import reasoning
from m4forge.rules.distractors.model import sketches
from m4forge.rules.task import Generator
from m4forge.rules.tasks.m4bench.detailed_difference import DetailedDifference
from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import Estimate, LlmSettings

_QUESTION_CHARACTERS = 120
_ITEM_CHARACTERS = 500


def estimate_calls(recipe: CheckedRecipe) -> Estimate | None:
    """Takes every count as filled and every answer as open, with no reply cached or retried."""
    llm = recipe.settings.llm
    if llm is None:
        return None
    return estimate(llm, (one for task in recipe.tasks for one in _sketches(task, recipe, llm)))


def estimate_edits(recipe: CheckedRecipe) -> Estimate | None:
    """Takes every source of `detailed_difference` for single photos, with three objects in each."""
    tasks = (task for task in recipe.tasks if isinstance(task, DetailedDifference))
    editor = recipe.settings.editor
    calls = (one for task in tasks for one in retouch.sketches(task))
    return estimate(editor, calls) if editor else None


def _sketches(task: Generator, recipe: CheckedRecipe, llm: LlmSettings) -> Iterator[Sketch]:
    image = Size(task.max_side, task.max_side * 3 // 4)
    frames = getattr(recipe.sources[task.source], "frames", None)
    if paths := recipe.settings.paths_for(task.config):
        seen = (image,) * (frames.views if frames else _images_of(task))
        yield from [reasoning.sketch(_ITEM_CHARACTERS, seen, paths)] * task.count
    if task.distractors == "llm":
        images = (image,) * (frames.views if frames else 1)
        wanted = getattr(task, "options", 4) - 1
        yield from sketches(_QUESTION_CHARACTERS, images, wanted, llm) * task.record_count
    for shown in [(), (image,)][: 1 + task.compares_images]:
        probe = Sketch(len(INSTRUCTION) + _ITEM_CHARACTERS, shown, REPLY_TOKENS)
        yield from [probe] * min(task.count, recipe.settings.audit.model_items)


def _images_of(task: Generator) -> int:
    """A guess, as only its items would tell: its `frames`, or else a pair if it compares any."""
    stated = getattr(task, "frames", None)
    return max(stated if isinstance(stated, int) else 0, 1 + task.compares_images)
