"""Finds recipes, on disk or bundled, and reads their YAML."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from m4forge.errors import InputError, suggest
from m4forge.schemas.documents import schema_path
from m4forge.sources.io.text import open_text
from m4forge.sources.io.yaml_text import parse_yaml

DEFAULT_FILE = Path("m4forge.yaml")
DEFAULT_TEMPLATE = "demo"

_BUNDLED = Path(__file__).parent.parent / "recipes"


@dataclass(frozen=True)
class RecipeFile:
    path: Path
    folder: Path
    """What the recipe's paths are relative to."""
    description: str
    unnamed_demo: bool = False
    """Whether it is the demo, found only because no recipe was given."""

    def read(self) -> Any:
        with open_text(self.path) as file:
            text = file.read()
        # Text pasted from a web page has no-break spaces where YAML needs plain ones.
        text = re.sub(r"(?m)(^[ \xa0]+|[:,-]\xa0+)", lambda m: m[0].replace("\xa0", " "), text)
        try:
            return parse_yaml(text, self.path, _StrictLoader)
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise InputError(f"{self.path}{line}: {_explain(error)}") from error
        except yaml.YAMLError as error:
            raise InputError(f"{self.path} is not a text file in YAML: {error}") from error


def bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.glob("*.yaml"))}


def find_recipe(given: str | Path | None) -> RecipeFile:
    """A file wins over a bundled name. With nothing given: ./m4forge.yaml, else the demo."""
    if given is None and not DEFAULT_FILE.is_file():
        return replace(find_recipe(DEFAULT_TEMPLATE), unnamed_demo=True)
    path, bundled = Path(DEFAULT_FILE if given is None else given).expanduser(), bundled_recipes()
    if not path.is_file() and str(given) in bundled:
        return RecipeFile(bundled[str(given)], Path.cwd(), f"the bundled recipe '{given}'")
    if path.is_dir():
        path /= DEFAULT_FILE
    if path.is_file():
        return RecipeFile(path, path.absolute().parent, f"the recipe file {path}")
    raise InputError(
        f"There is no recipe file {path}, and no bundled recipe of that name. "
        + suggest(str(given), bundled)
    )


def write_recipe(path: Path, text: str) -> None:
    """With the JSON Schema beside it, from which editors complete and check it."""
    schema = schema_path("recipe")
    copy = path.with_name(f"m4forge.{schema.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(schema.read_bytes())
        path.write_text(f"# yaml-language-server: $schema={copy.name}\n{text}", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = str(error.problem)
    if "'\\t'" in problem:
        return "YAML does not allow tabs here. Use spaces."
    if "escape" in problem:
        return "a backslash in double quotes begins an escape. Use / or single quotes."
    return f"{problem}. Check the indentation, and quote values that hold ':', '{{' or '*'."


class _StrictLoader(yaml.SafeLoader):
    """Refuses repeated keys, and keeps `no`, `on`, `007`, `1.10` and dates as they were written."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key '{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def _as_written(self, node: yaml.ScalarNode) -> object:
        """Settings know their own types, so pydantic converts text where it has to."""
        text = node.value
        if text in ("true", "false"):
            return text == "true"
        for number in (int, float):
            try:
                if str(number(text)) == text:
                    return number(text)
            except ValueError:
                continue
        return text


for _tag in ("bool", "int", "float", "timestamp"):
    _StrictLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _StrictLoader._as_written)
