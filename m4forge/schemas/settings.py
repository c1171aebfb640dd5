"""What all parts of a recipe have in common: paths, names and lenient text."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
)

from m4forge.schemas.base import Model


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _from_recipe_folder(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    written = Path(str(path).replace("\\", "/")).expanduser()
    return (folder / written).resolve()


def _url_or_path(location: str, info: ValidationInfo) -> str:
    return location if is_url(location) else str(_from_recipe_folder(Path(location), info))


def hub_name_or_path(written: str, info: ValidationInfo) -> str:
    path = _from_recipe_folder(Path(written), info)
    is_a_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@.+)?", written) and not path.parent.is_dir()
    return written if is_a_name else str(path)


RecipePath = Annotated[Path, AfterValidator(_from_recipe_folder)]
"""A path that is written relative to the recipe."""

Location = Annotated[str, AfterValidator(_url_or_path)]
"""A URL, or a path that is written relative to the recipe."""

ModelName = Annotated[str, AfterValidator(hub_name_or_path)]
"""ORG/NAME on the Hub, unless the recipe has a folder ORG beside it."""

# Names become folders and dataset configs.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Texts = Annotated[
    tuple[Reason, ...],
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given,
        json_schema_input_type=str | list[str],
    ),
]
"""A list, or one text alone."""


class Settings(Model):
    # YAML reads `name: 2024` as a number, and the writer meant text.
    model_config = ConfigDict(coerce_numbers_to_str=True)
