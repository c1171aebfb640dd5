"""Generates the JSON Schemas that ship with the package. Run this module to refresh them."""

import ast
import inspect
import json
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from m4forge.rules.catalogue import catalogue
from m4forge.rules.task import TASKS
from m4forge.schemas.documents import schema_path
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item, Record
from m4forge.schemas.sample import Sample
from m4forge.sources.base import SOURCES


class _Described(GenerateJsonSchema):
    """Takes the fields' docstrings. pydantic would parse them at the start of every command."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return _described(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        return _described(super().dataclass_schema(schema), schema["cls"])


def _described(schema: dict[str, Any], model: Any) -> dict[str, Any]:
    for name, field in model.__pydantic_fields__.items():
        owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
        if text := _docstrings(owner).get(name):
            schema["properties"][field.alias or name]["description"] = text
    return schema


@cache
def _docstrings(model: type) -> dict[str, str]:
    [definition] = ast.parse(inspect.getsource(model)).body
    return {
        ast.unparse(field.target): inspect.cleandoc(str(text.value.value))
        for field, text in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
        if isinstance(text.value, ast.Constant)
    }


def generate_schemas() -> dict[str, dict[str, Any]]:
    models: list[type[BaseModel]] = [Sample, Record, Item, Manifest]
    schemas = {
        model.__name__.lower(): model.model_json_schema(schema_generator=_Described)
        for model in models
    }
    schemas["recipe"] = _recipe_schema()
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {name: dialect | schema for name, schema in schemas.items()}


def _recipe_schema() -> dict[str, Any]:
    """The Recipe, with each entry one of the registered readers or tasks."""
    families: dict[tuple[str, str], dict[str, Any]] = {
        ("SourceEntry", "kind"): SOURCES.all(),
        ("TaskEntry", "task"): TASKS.all(),
    }
    models = [Recipe, *(plugin for family in families.values() for plugin in family.values())]
    references, schema = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Described
    )
    definitions, presets = schema["$defs"], catalogue().values()
    for (entry, key), family in families.items():
        choices = [references[plugin, "validation"] for plugin in family.values()]
        for name, choice in zip(family, choices, strict=True):
            names = [name, *(one.name for one in presets if one.preset_of == name)]
            definitions[choice["$ref"].rsplit("/")[-1]]["properties"][key] = {"enum": names}
        definitions[entry] = {"oneOf": choices}
    return {**definitions.pop("Recipe"), "$defs": definitions}


if __name__ == "__main__":
    for name, schema in generate_schemas().items():
        schema_path(name).write_text(json.dumps(schema, indent=1) + "\n")
