"""Which model a command asks: the recipe's, or the one on the command line."""

from collections.abc import Mapping

from pydantic import ValidationError

from m4forge.errors import InputError, suggest
from m4forge.llm.client import Budget, Client
from m4forge.pipeline.recorded import recorded_recipe
from m4forge.schemas.base import Problem
from m4forge.schemas.llm import LlmSettings
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.recipe import AuditSettings, Recipe
from m4forge.store.workspace import Workspace


def client_for(recipe: Recipe, workspace: Workspace) -> Client | None:
    return Client(recipe.llm, workspace.replies) if recipe.llm else None


def editor_for(recipe: Recipe, workspace: Workspace, beside: Client | None) -> Client | None:
    """It spends from the `llm`'s budget too."""
    if recipe.editor is None:
        return None
    settings, budget = recipe.editor, beside.budget if beside else None
    if budget and settings.budget_usd is None:
        settings = settings.model_copy(update={"budget_usd": budget.limit})
    return Client(settings, workspace.replies, budget)


def client_with(
    section: Mapping[str, object], workspace: Workspace, flag: str, budget: Budget | None = None
) -> Client:
    """From an `llm` section that was given with `flag`. `budget` is the whole command's."""
    if budget and section.get("budget_usd") is None:
        section = {**section, "budget_usd": budget.limit}
    try:
        client = Client(LlmSettings.model_validate(dict(section)), workspace.replies, budget)
    except ValidationError as error:
        key, fault = Problem.of(error)
        if error.errors()[0]["type"] == "extra_forbidden":
            fault = f"there is no such key. {suggest(key, LlmSettings.model_fields)}"
        raise InputError(": ".join(filter(None, (flag, key, fault)))) from None
    client.require_access()
    return client


def model_for(
    given: Mapping[str, object] | None, manifest: Manifest | None, workspace: Workspace
) -> tuple[Client | None, int]:
    """The model, and on how many items a task the audit is to try it."""
    if given:
        return client_with(given, workspace, "--model, --base-url"), AuditSettings().model_items
    if manifest is None or "llm" not in manifest.recipe:
        return None, 0
    recipe = recorded_recipe(manifest, workspace.root)
    return client_for(recipe, workspace), recipe.audit.model_items
