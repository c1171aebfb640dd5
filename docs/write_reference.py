"""Writes the reference of commands and of recipe keys, from the code's own help and schemas.

uv run python docs/write_reference.py
"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

from m4forge.cli import app
from m4forge.pipeline.json_schemas import generate_schemas
from m4forge.rules.catalogue import catalogue
from m4forge.rules.task import TASKS, Generator
from m4forge.sources.base import SOURCES, Source

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/write_reference.py. Change the code's help, and run that. -->\n"


def table(header, rows):
    def line(cells):
        texts = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(texts)} |"

    rows = list(rows)
    return [line(header), "|" + "---|" * len(header), *map(line, rows), ""] if rows else []


def prose(text):
    """Outside code, an angle bracket would open a tag."""
    parts = (text or "").split("`")
    return "`".join(one if at % 2 else one.replace("<", "\\<") for at, one in enumerate(parts))


def command_lines(command, name):
    if name != "m4forge":
        yield from (f"## {name}\n", f"{prose(' '.join((command.help or '').split()))}\n")
        yield from table(("Argument or option", "Default", "Meaning"), map(option, command.params))
    for own, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{name} {own}")


def values_of(kind):
    if get_origin(kind) is Literal:
        return get_args(kind)
    return [value for inner in get_args(kind) for value in values_of(inner)]


def option(param):
    if param.param_type_name == "argument":
        names = f"`{param.metavar or param.name.upper()}`"
    else:
        names = ", ".join(f"`{one}`" for one in (*param.opts, *param.secondary_opts))
    choices = ", ".join(f"`{one}`" for one in values_of(param.type_descriptor.annotation))
    default = "" if param.default is None or param.default is False else f"`{param.default}`"
    meaning = f"{prose(param.help)} One of {choices}." if choices else prose(param.help)
    return names, "required" if param.required else default, meaning


def commands():
    opening = "# Commands\n\nThis is what `--help` says of each command.\n"
    return [NOTICE, opening, *command_lines(typer.main.get_command(app), "m4forge")]


def keys(schema, names=None):
    def row(name):
        own = schema["properties"][name]
        default = own.get("default")
        is_shown = default not in (None, [], {}) and not isinstance(default, dict)
        text = default if isinstance(default, str) else json.dumps(default)
        kinds = [own, own.get("items", {}), *own.get("anyOf", ())]
        choices = ", ".join(f"`{one}`" for kind in kinds for one in kind.get("enum", ()))
        meaning = prose(own.get("description")) + f" Values: {choices}." * bool(choices)
        default = f"`{text}`" * bool(is_shown and text)
        return f"`{name}`", "required" if name in schema.get("required", ()) else default, meaning

    chosen = schema["properties"] if names is None else names
    return table(("Key", "Default", "Meaning"), map(row, chosen))


def entries(definitions, base, registry, key, remark=lambda name: ""):
    shared = [name for name in base.model_fields if name != key]
    usual = base.model_json_schema()["properties"]
    schemas = {
        name: definitions[plugin.__name__]
        for name, plugin in sorted(registry.all().items())
        if plugin.__module__.startswith("m4forge.")
    }

    def is_usual(schema, name):
        return name in usual and schema["properties"][name].get("default") == usual[name].get(
            "default"
        )

    yield from keys(
        next(s for s in schemas.values() if all(is_usual(s, n) for n in shared)), shared
    )
    for name, schema in schemas.items():
        own = [one for one in schema["properties"] if one != key and not is_usual(schema, one)]
        summary = prose(schema.get("description", "").partition("\n")[0])
        yield from (f"### {name}\n", f"{summary}{remark(name)}\n", *keys(schema, own))


def about_task(name):
    task = catalogue()[name].usual()
    blanks = ", ".join(f"`{{{blank}}}`" for blank in task.blanks)
    needs = f" It needs: {', '.join(task.described_needs())}."
    return needs + f" Its `wording` may use {blanks}." * bool(blanks)


def recipe():
    schema = generate_schemas()["recipe"]
    definitions = schema["$defs"]
    sections = {
        "llm and editor": "LlmSettings",
        "vision": "VisionSettings",
        "audit": "AuditSettings",
        "review": "ReviewSettings",
        "reasoning": "ReasoningSettings",
        "licenses": "LicenseSettings",
    }
    lines = [NOTICE, "# Recipe keys\n", "A recipe is a YAML file. Paths are relative to it.\n"]
    lines += ["## Top level\n", *keys(schema)]
    for title, name in sections.items():
        lines += [f"## {title}\n", *keys(definitions[name])]
    lines += [
        "## Sources\n",
        "Each source has a `kind`, these keys and those of its kind. "
        "[Source formats](source-formats.md) says how its files are read.\n",
        *entries(definitions, Source, SOURCES, "kind"),
        "## Tasks\n",
        "Each entry has a `task`, these keys and those of its task. "
        "[Tasks](tasks.md) says how the items are made.\n",
        *entries(definitions, Generator, TASKS, "task", about_task),
    ]
    return lines


def pages():
    return {"commands.md": "\n".join(commands()), "recipe.md": "\n".join(recipe())}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
