"""Checks a recipe, each entry against its own reader or task, and names every fault at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from m4forge.audit.judging import Terms
from m4forge.audit.probe import probe_names
from m4forge.errors import InputError, suggest
from m4forge.exports.columns import COLUMNS, PATHS
from m4forge.llm.prompts import load_prompts
from m4forge.perception.checkpoints import has_vision, how_to_install
from m4forge.pipeline.recipe_files import RecipeFile
from m4forge.rules.catalogue import listing
from m4forge.rules.own_tasks import is_own, own_task, usual_name
from m4forge.rules.task import Generator
from m4forge.schemas.audit import TOO_FEW
from m4forge.schemas.recipe import Recipe
from m4forge.sources.base import SOURCES, Source


@dataclass(frozen=True)
class CheckedRecipe:
    settings: Recipe
    written: dict[str, Any]
    sources: dict[str, Source]
    """Those that a task uses."""
    tasks: list[Generator]
    unnamed_demo: bool = False

    @property
    def terms(self) -> dict[str, Terms]:
        return {task.config: Terms(task.compares_images, task.waive) for task in self.tasks}

    def require_inputs(self) -> None:
        if self.settings.llm:
            load_prompts(self.settings.llm)
        lines = []
        for name, source in self.sources.items():
            if source.annotate and not has_vision():
                raise InputError(
                    f"Source '{name}' has `annotate`, which runs models. {how_to_install('vision')}"
                )
            if missing := source.missing():
                lines += [f"  Source '{name}':", *(f"    {line}" for line in missing)]
                cure = source.how_to_get or "correct the path; it is relative to the recipe."
                lines.append(f"    To get it: {' '.join(cure.split())}")
        if lines:
            raise InputError("\n".join(["Nothing was built, as these inputs are missing:", *lines]))


def load_recipe(file: RecipeFile) -> CheckedRecipe:
    checked = check_recipe(file.read(), file.folder, str(file.path))
    return replace(checked, unnamed_demo=file.unnamed_demo)


def check_recipe(written: object, folder: Path, name: str) -> CheckedRecipe:
    if not isinstance(written, dict):
        raise InputError(
            f"{name} is no recipe: it needs the keys `sources` and `tasks`. "
            "`m4forge init` writes an example."
        )
    checker = _Checker({"folder": folder}, [])
    fields = dict(written)
    if isinstance(sources := written.get("sources"), dict):
        fields["sources"] = {
            str(key): checker.entry(_source_kind, "kind", entry, f"sources.{key}")
            for key, entry in sources.items()
        }
    if isinstance(tasks := written.get("tasks"), list):
        fields["tasks"] = [
            checker.entry(partial(_task_kind, folder), "task", entry, f"tasks[{number}]")
            for number, entry in enumerate(tasks, start=1)
        ]
    recipe = checker.model(Recipe, fields, "")
    if problems := checker.problems or list(_conflicts(recipe)):
        raise InputError("\n".join(f"{name}: {problem}" for problem in problems))
    used = {task.source for task in recipe.tasks}
    kept = {key: source for key, source in recipe.sources.items() if key in used}
    return CheckedRecipe(recipe.model_copy(update={"sources": kept}), written, kept, recipe.tasks)


def check_source(entry: dict[str, Any], folder: Path, name: str) -> Source:
    checker = _Checker({"folder": folder}, [])
    source: Source = checker.entry(_source_kind, "kind", entry, name)
    if checker.problems:
        raise InputError(" ".join(checker.problems))
    return source


_REFUSED = object()

_Kind = tuple[type[BaseModel], Mapping[str, Any]]
"""The model of an entry, and the settings that its name stands for."""


def _source_kind(name: str) -> _Kind:
    return SOURCES.get(name), {}


def _task_kind(folder: Path, name: str) -> _Kind:
    if is_own(name):
        return own_task(name, folder), {"name": usual_name(name)}
    found = listing(name)
    return found.rule, found.settings


@dataclass
class _Checker:
    context: dict[str, Any]
    problems: list[str]

    def entry(self, kind: Callable[[str], _Kind], key: str, entry: object, where: str) -> Any:
        if not isinstance(entry, dict):
            self.problems.append(f"{where}: must be settings such as `{key}: ...`.")
        elif key not in entry:
            typos = get_close_matches(key, [str(given) for given in entry], n=1)
            hint = f" Is '{typos[0]}' a typo for it?" if typos else ""
            choices = ", ".join(SOURCES.all()) if key == "kind" else "see `m4forge tasks`"
            self.problems.append(f"{where}: needs the key '{key}' ({choices}).{hint}")
        else:
            try:
                model, preset = kind(str(entry[key]))
                return self.model(model, {**preset, **entry}, where)
            except InputError as error:
                self.problems.append(f"{where}.{key}: {error}")
        return _REFUSED

    def model(self, model: type[BaseModel], fields: dict[str, Any], where: str) -> Any:
        try:
            return model.model_validate(fields, context=self.context)
        except ValidationError as error:
            self.problems += [
                _describe(problem, model, where)
                for problem in error.errors()
                if problem["input"] is not _REFUSED
                and not (problem["type"] == "too_short" and problem["input"])
            ]
            return _REFUSED


def _describe(problem: ErrorDetails, model: type[BaseModel], where: str) -> str:
    *parents, last = problem["loc"] or [""]

    def place(*keys: object) -> str:
        return ".".join(filter(None, [where, *map(str, keys)])) or "top level"

    match problem["type"]:
        case "extra_forbidden" | "invalid_key":
            valid = _keys_at(model, parents)
            return f"{place(*parents)}: unknown key '{last}'. {suggest(str(last), valid)}"
        case "missing":
            return f"{place(*parents)}: needs the key '{last}'."
        case "string_pattern_mismatch" if last == "name":
            cure = "use letters, digits, '_', '-' and '.', beginning with a letter or digit"
            return f"{place(*parents, last)}: '{problem['input']}' becomes a folder, so {cure}."
    given = "" if isinstance(problem["input"], dict | list) else f" (got {problem['input']!r})"
    return f"{place(*parents, last)}: {problem['msg'].removeprefix('Value error, ')}{given}"


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for key in path:
        field = model.model_fields.get(str(key))
        for inner in (field.annotation, *get_args(field.annotation)) if field else ():
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                model = inner
    return [field.alias or name for name, field in model.model_fields.items()]


def _conflicts(recipe: Recipe) -> Iterator[str]:
    names = set()
    for number, task in enumerate(recipe.tasks, start=1):
        where = f"tasks[{number}]"
        if task.source not in recipe.sources:
            hint = suggest(task.source, recipe.sources)
            yield f"{where}.source: there is no source '{task.source}'. {hint}"
        if task.config.casefold() in names:
            yield f"{where}: two entries are called '{task.config}'. Give one a `name` of its own."
        names.add(task.config.casefold())
        for probe in task.waive:
            if probe not in (probes := [*probe_names(), TOO_FEW]):
                yield f"{where}.waive: there is no probe '{probe}'. {suggest(probe, probes)}"
        if task.distractors == "llm" and recipe.llm is None:
            yield f"{where}.distractors: needs a top-level `llm: {{model: NAME}}`."
    if recipe.reasoning and recipe.llm is None:
        yield "reasoning: needs a top-level `llm: {model: NAME}`."
    if editor := recipe.editor:
        if editor.batch:
            yield "editor.batch: image edits cannot be batched. Remove it."
        if recipe.llm and recipe.llm.budget_usd is not None and not editor.price_of(editor.model):
            yield f"editor.prices: `llm.budget_usd` covers '{editor.model}' too, so give its price."
        if not any(task.task == "detailed_difference" for task in recipe.tasks):
            yield "editor: only detailed_difference uses it, and there is no such entry. Remove it."
    configs = [task.config for task in recipe.tasks]
    for name in recipe.reasoning.tasks if recipe.reasoning else ():
        if name not in configs:
            yield f"reasoning.tasks: no task entry is called '{name}'. {suggest(name, configs)}"
    for name, source in recipe.sources.items():
        for column in sorted({*COLUMNS, PATHS} & set(getattr(source, "metadata", ()))):
            yield f"sources.{name}.metadata: releases have their own column '{column}'. Rename it."
