"""Says why a build has not made items again that reviewers had worked on."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from m4forge.errors import M4ForgeError
from m4forge.exports.release import read_manifest
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.schemas.manifest import DRAFT, RELEASE_FORMAT, Manifest
from m4forge.schemas.report import Departure
from m4forge.store.workspace import Workspace


def departures(
    gone: Mapping[str, int], recipe: CheckedRecipe, workspace: Workspace
) -> tuple[Departure, ...]:
    """`gone` counts them by task. The draft must still be the last build's."""
    try:
        last = read_manifest(workspace.release(DRAFT)) if gone else None
    except (M4ForgeError, OSError):
        last = None
    return tuple(
        Departure(task=task, count=count, reason=_reason(task, recipe, last))
        for task, count in sorted(gone.items())
    )


def _reason(name: str, recipe: CheckedRecipe, last: Manifest | None) -> str:
    now = [task.config for task in recipe.tasks]
    if name not in now:
        return "the recipe no longer has this entry"
    if last is None or name not in last.rules:
        return "its entry, its source or m4forge has changed"
    causes = []
    if (last.tool_version, last.format_version) != (version("m4forge"), RELEASE_FORMAT):
        causes.append("m4forge was upgraded, and its changelog says which items are new")
    before = _inputs(last.recipe, list(last.rules).index(name))
    after = _inputs(recipe.written, now.index(name))
    if changed := sorted(key for key in before | after if before.get(key) != after.get(key)):
        causes.append(f"the recipe has another {', '.join(changed)}")
    return "; ".join(causes) or "its source's files have changed, or the audit replaced them"


def _inputs(written: Mapping[str, Any], number: int) -> dict[str, Any]:
    """What the recipe says that an entry's items depend on."""
    entry = written["tasks"][number]
    source = written["sources"].get(entry["source"], {})
    shared = ("seed", "splits", "licenses", "vision", "editor", *["llm"] * ("distractors" in entry))
    return (
        {f"`{key}`": written.get(key) for key in shared}
        | {f"`{key}`": value for key, value in entry.items() if key != "waive"}
        | {f"`{key}` for its source": value for key, value in source.items()}
    )
