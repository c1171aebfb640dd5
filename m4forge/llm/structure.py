"""Structured replies: the schema that asks for one, and the reading of what came."""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError

_THOUGHTS = re.compile(r"(?s)\A.*</think>")


@lru_cache(maxsize=256)
def schema_of(reply: type[BaseModel]) -> dict[str, Any]:
    return _strict(reply.model_json_schema())


def instruction_for(reply: type[BaseModel]) -> str:
    schema = json.dumps(schema_of(reply), separators=(",", ":"))
    return f"\n\nReply with one JSON object only, which fits this schema: {schema}"


def without_thoughts(text: str) -> str:
    return _THOUGHTS.sub("", text).strip()


def find_object(text: str, reply: type[BaseModel]) -> BaseModel | None:
    """The first object that fits; a server without structured output wraps it in prose."""
    decoder = json.JSONDecoder(strict=False)
    for brace in re.finditer(r"\{", text):
        try:
            found, _ = decoder.raw_decode(text, brace.start())
            return reply.model_validate(found)
        except (json.JSONDecodeError, ValidationError, RecursionError):
            continue
    return None


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """OpenAI wants every property required, and no others allowed."""
    strict = {key: value for key, value in schema.items() if key not in ("title", "default")}
    for key in strict.keys() & {"properties", "$defs"}:
        strict[key] = {name: _strict(inner) for name, inner in strict[key].items()}
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if "anyOf" in strict:
        strict["anyOf"] = [_strict(inner) for inner in strict["anyOf"]]
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict
