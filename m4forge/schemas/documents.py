"""Checks what is written against the JSON Schemas that ship in `json/`."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from m4forge.schemas.base import Model

if TYPE_CHECKING:
    from jsonschema_rs import Draft202012Validator

SCHEMA_FOLDER = Path(__file__).parent / "json"


def schema_path(name: str) -> Path:
    return SCHEMA_FOLDER / f"{name}.schema.json"


def to_document(model: Model, indent: int | None = None) -> str:
    """The model as JSON. Raises if other tools, going by the shipped schema, would refuse it."""
    text = model.model_dump_json(indent=indent)
    _validator(type(model).__name__.lower()).validate(json.loads(text))
    return text


@cache
def _validator(name: str) -> "Draft202012Validator":
    from jsonschema_rs import Draft202012Validator

    return Draft202012Validator(json.loads(schema_path(name).read_bytes()))
