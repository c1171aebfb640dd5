"""What a manifest says of the recipe that it was built from.

No reader or task is loaded. A release may come from anyone, and a recipe can name code to run.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from m4forge.audit.judging import Terms
from m4forge.rules.own_tasks import is_own, usual_name
from m4forge.schemas.audit import TOO_FEW, Finding
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.recipe import Recipe, SourceEntry, TaskEntry


def recorded_recipe(manifest: Manifest, folder: Path) -> Recipe:
    """Its entries have only the settings that all sources and tasks have."""
    written: dict[str, Any] = manifest.recipe
    sources = {name: _common(SourceEntry, entry) for name, entry in written["sources"].items()}
    tasks = [_common(TaskEntry, entry) for entry in written["tasks"]]
    named = [{"name": usual_name(t["task"])} | t if is_own(t["task"]) else t for t in tasks]
    fields = written | {"sources": sources, "tasks": named}
    return Recipe.model_validate(fields, context={"folder": folder})


def recorded_terms(
    manifest: Manifest, leaks: Mapping[str, Sequence[Finding]] = {}
) -> dict[str, Terms]:
    """Those under which the release was audited when it was written, and what that found."""
    return {
        task.task: Terms(
            compares_images=not any(
                f.probe == "one_image" and f.role != "gate" for f in task.findings
            ),
            waivers={f.probe: f.waiver for f in task.findings if f.waiver}
            | ({TOO_FEW: task.waiver} if task.waiver else {}),
            wider=task,
            leaks=(*task.leaks, *leaks.get(task.task, ())),
        )
        for task in (manifest.audit.tasks if manifest.audit else ())
    }


def _common(model: type[BaseModel], entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in model.model_fields}
