"""Opens a COCO file, and says what its entries must look like."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from m4forge.errors import InputError
from m4forge.schemas.geometry import Size
from m4forge.sources.json_file import load_json_file
from m4forge.store.workspace import Workspace

_TABLES = ("images", "annotations", "categories", "licenses")
_CREATIVE_COMMONS = re.compile(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)")


def id_text(value: object) -> str:
    """Makes 1, 1.0 and "1" the same id."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def _required_id(value: object) -> str | None:
    return id_text(value) if isinstance(value, int | float | str) else None


Id = Annotated[str, BeforeValidator(_required_id)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class ImageEntry(_Entry):
    id: Id
    file_name: str | None = None
    coco_url: str | None = None
    flickr_url: str | None = None
    license: Id | None = None
    width: int | None = Field(None, ge=0)
    height: int | None = Field(None, ge=0)

    @property
    def size(self) -> Size | None:
        return Size(self.width, self.height) if self.width and self.height else None


class CategoryEntry(_Entry):
    id: Id
    name: str = Field(min_length=1)
    supercategory: str | None = None
    keypoints: list[str] | None = None


class LicenseEntry(_Entry):
    id: Id
    name: str | None = None
    url: str | None = None

    @property
    def readable(self) -> str | None:
        if match := _CREATIVE_COMMONS.search(self.url or ""):
            return f"CC {match[1].upper()} {match[2]}"
        return self.name or self.url


class AnnotationEntry(_Entry):
    id: Id | None = None
    category_id: Id
    obj_ann_id: Id | None = None
    bbox: list[Coordinate] | None = None
    segmentation: Any = None
    keypoints: list[Coordinate] | None = None
    iscrowd: bool | None = None


def describe(error: ValueError) -> str:
    """A few words on what is wrong with an entry."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "not a JSON object"


def load_tables(
    location: str,
    member: str | None,
    sha256: str | None,
    workspace: Workspace,
    member_setting: str = "member",
) -> dict[str, list[Any]]:
    """The file's images, annotations, categories and licenses, unchecked; empty where absent."""
    name, content = load_json_file(location, member, sha256, workspace, member_setting)
    if not isinstance(content, dict) or not content.keys() & {"images", "annotations"}:
        raise InputError(
            f"{name} is not a COCO file: it should be an object with `images` and `annotations`. "
            "For a list of rows, use `kind: table`."
        )
    tables = {key: content.get(key) or [] for key in _TABLES}
    if isinstance(tables["licenses"], dict):
        tables["licenses"] = [tables["licenses"]]
    for key, table in tables.items():
        if not isinstance(table, list):
            raise InputError(f"{name}: `{key}` should be a list. Export the file again as COCO.")
    return tables
