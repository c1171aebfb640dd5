"""How each of MMIU's tasks has its key worked out again, apart from the code that made it."""

from collections.abc import Callable
from dataclasses import dataclass

from m4forge.imaging.pixels import load_pixels
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.trial import try_task
from m4forge.store.workspace import Workspace


@dataclass
class Tried:
    items: list
    report: object
    samples: object
    workspace: Workspace

    def pixels(self, picture):
        """As released."""
        return load_pixels(self.workspace.images.path(picture.file))

    def sample(self, picture):
        return self.samples[picture.sample]

    def index(self, picture):
        """Which of its sample's images it was made from."""
        return [image.sha256 for image in self.sample(picture).images].index(picture.origin)

    def dropped(self):
        return {drop.reason: drop.count for drop in self.report.dropped}


def try_entry(folder, source, task, count, runner=None, **settings):
    """The items of one task entry, without the audit. Drawings are cached in `folder`."""
    entry = {"task": task, "source": "s", "count": count, **settings}
    recipe = check_recipe({"sources": {"s": source}, "tasks": [entry]}, folder, "recipe")
    workspace, runner = Workspace.at(folder / "workspace"), runner or Runner()
    trial = try_task(recipe, workspace, runner)
    return Tried(trial.items, trial.report, trial.samples, workspace)


@dataclass(frozen=True)
class Check:
    source: dict | Callable
    """A source entry, or a function that writes files into a folder and returns one."""
    right_options: Callable
    """From an item and its Tried: every option that is right. For a twin, none."""
    count: int
    settings: dict


CHECKS = {}


def key_of(*names, source, count=10, **settings):
    def register(right_options):
        CHECKS.update(dict.fromkeys(names, Check(source, right_options, count, settings)))
        return right_options

    return register
