"""What the user docs show: `uv run python -m tests.compatibility.surface` pins it.

A surface has an entry for each function, class, command or section of a recipe, with its `names`,
those that are `required`, and the `order` of those that may be given by position.
"""

import inspect
import json
import re
import sys
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from typer.main import get_command

import m4forge
from m4forge.cli import app
from m4forge.exports.columns import COLUMNS
from m4forge.exports.format import FORMATS
from m4forge.pipeline.json_schemas import generate_schemas

PINNED = Path(__file__).with_name("surface.jsonl")

_ROOT = Path(__file__).parents[2]
_LISTS = ("m4forge.*", "recipe", "export formats", "dataset columns")

_PYTHON_PAGES = ("how-to/automate.md", "how-to/extend.md")

# The other methods and attributes of the exported classes are internal.
_METHODS = {
    "Generator": ("make", "ask", "plan"),
    "Source": ("read", "sample", "missing", "inputs"),
    "Probe": ("attempts",),
    "AuditDataset": ("padded",),
    "Format": ("write", "objection"),
    "Selection": ("wording", "save_images"),
    "KeyedRng": ("shuffled",),
    "Studio": ("view", "square", "release"),
    "Item": ("render",),
}
_ATTRIBUTES = {
    "Generator": ("needs", "outcomes", "usual_wording", "usual_context", "compares_images"),
    "Draw": ("samples", "outcome"),
    "Studio": ("random",),
    "Probe": ("sees",),
    "AuditDataset": ("questions", "folds"),
    "Selection": ("rows",),
    "Item": ("id", "letter"),
    "M4ForgeError": ("exit_code",),
}


def surface():
    columns = [f"{name}: {column.arrow}" for name, column in COLUMNS.items()]
    return {
        **dict(_python()),
        **{f"m4forge {name}": _command(one) for name, one in commands().items()},
        **dict(_section("recipe", recipe := generate_schemas()["recipe"], recipe["$defs"])),
        "export formats": _entry(FORMATS.all()),
        "dataset columns": _entry(columns),
    }


def documented(whole):
    """Without the names that no code span or block of the user docs shows."""
    python = _shown(*(_ROOT / "docs" / page for page in _PYTHON_PAGES))
    pages = {_ROOT / "README.md", *_ROOT.glob("docs/**/*.md")} - {_ROOT / "docs/architecture.md"}
    anywhere, kept = _shown(*pages), {}
    for owner, entry in whole.items():
        shown = python if owner.startswith("m4forge.") else anywhere

        def is_shown(name, shown=shown):
            return name.startswith("argument") or set(name.split(":")[0].split("=")) <= shown

        if owner in _LISTS or re.split(r"[ .]", owner)[-1] in shown:
            kept[owner] = entry | {"names": list(filter(is_shown, entry["names"]))}
    return kept


def _shown(*pages):
    text = "\n".join(page.read_text() for page in pages)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"(?s)```.*?```|`[^`]*`", text))))


def breaks(old, new):
    for owner, then in old.items():
        if (now := new.get(owner)) is None:
            yield f"{owner} is gone"
            continue
        yield from (f"{owner} lost {n}" for n in then["names"] if n not in now["names"])
        yield from (f"{owner} now needs {n}" for n in now["required"] if n not in then["required"])
        if now["order"][: len(then["order"])] != then["order"]:
            yield f"{owner} takes its arguments in another order"


def pinned():
    return dict(map(json.loads, PINNED.read_text().splitlines()))


def commands(group=None, prefix=""):
    found = {}
    for name, command in getattr(group or get_command(app), "commands", {}).items():
        found |= {prefix + name: command, **commands(command, f"{prefix}{name} ")}
    return found


def _entry(names, required=(), order=()):
    return {"names": sorted(set(names)), "required": sorted(required), "order": list(order)}


def _python():
    yield "m4forge.*", _entry(m4forge.__all__)
    for name in m4forge.__all__:
        thing = getattr(m4forge, name)
        if inspect.isfunction(thing):
            yield f"m4forge.{name}", _signature(thing)
            continue
        if not inspect.isclass(thing):
            continue
        known = {*dir(thing), *inspect.get_annotations(thing)}
        names = [one for one in _ATTRIBUTES.get(name, ()) if one in known]
        if issubclass(thing, BaseModel):
            names += thing.model_fields
        elif issubclass(thing, Enum):
            names += thing.__members__
        yield f"m4forge.{name}", _entry(names)
        for method in _METHODS.get(name, ()):
            yield f"m4forge.{name}.{method}", _signature(getattr(thing, method))


def _signature(function):
    every = inspect.signature(function).parameters.values()
    named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return _entry(
        (p.name if p in named else p.kind.description for p in every),
        (p.name for p in named if p.default is p.empty),
        (p.name for p in named if p.kind is not p.KEYWORD_ONLY),
    )


def _command(command):
    names, required, arguments = [], [], 0
    for parameter in command.params:
        arguments += (is_argument := parameter.param_type_name == "argument")
        own = [f"argument {arguments}"] if is_argument else parameter.opts
        choices = _literals(parameter.type_descriptor.annotation)
        names += [*own, *parameter.secondary_opts, *(f"{own[0]}={one}" for one in choices)]
        required += own[:1] * parameter.required
    return _entry(names, required)


def _literals(annotation):
    inner = get_args(annotation)
    return inner if get_origin(annotation) is Literal else [*chain(*map(_literals, inner))]


def _section(owner, schema, definitions):
    """Named by its place in a recipe, so that classes may be renamed."""
    keys = schema["properties"]
    names = list(keys)
    for key, value in keys.items():
        for shape in _shapes(value, definitions):
            names += (f"{key}={choice}" for choice in shape.get("enum", ()))
            if inner := shape.get("properties"):
                tag = {"sources": "kind", "tasks": "task"}.get(key) if owner == "recipe" else None
                place = f"{tag} {inner[tag]['enum'][0]}" if tag else f"{owner}.{key}"
                yield from _section(place, shape, definitions)
    yield owner, _entry(names, schema.get("required", ()))


def _shapes(schema, definitions):
    """All that a value, or what it holds, may be."""
    if isinstance(schema, dict):
        yield schema
        inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
        inner += [schema.get("items"), schema.get("additionalProperties")]
        inner += schema.get("patternProperties", {}).values()
        inner.append(definitions.get(schema.get("$ref", "").rpartition("/")[2]))
        for one in inner:
            yield from _shapes(one, definitions)


if __name__ == "__main__":
    now = surface()
    if broken := list(breaks(pinned(), now)):
        sys.exit("\n".join(["Nothing was pinned, as these would break users:", *broken]))
    PINNED.write_text(
        "".join(json.dumps(entry) + "\n" for entry in sorted(documented(now).items()))
    )
