"""Opens a COCO file, and says what its entries must look like."""

import io
import re
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import msgspec
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from m4forge.errors import InputError
from m4forge.schemas.geometry import Size
from m4forge.sources.io.json_file import read_json_file
from m4forge.sources.io.text import UTF8, decoding, parse_json
from m4forge.sources.tables.tabular import cell_id
from m4forge.store.workspace import Workspace

_CREATIVE_COMMONS = re.compile(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)")


def id_text(value: object) -> str:
    """Makes 1, 1.0 and "1" the same id."""
    if type(value) is int:
        return f"{value}"
    return cell_id(value) or ""


def _required_id(value: object) -> str | None:
    return id_text(value) if isinstance(value, int | float | str) else None


Id = Annotated[str, BeforeValidator(_required_id)]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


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

    @cached_property
    def readable(self) -> str | None:
        if match := _CREATIVE_COMMONS.search(self.url or ""):
            return f"CC {match[1].upper()} {match[2]}"
        return self.name or self.url


class AnnotationEntry(msgspec.Struct, gc=False):
    """Not pydantic's, as a file has a million of them."""

    id: int | float | str | None = None
    image_id: Any = None
    category_id: int | float | str | None = None
    obj_ann_id: int | float | str | None = None
    bbox: tuple[Coordinate, ...] | None = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")
    keypoints: list[Coordinate] | None = None
    iscrowd: bool | float | None = None
    attributes: Any = None
    """CVAT's."""
    attribute_ids: Any = None
    """PACO's."""
    caption: Any = None


class Malformed(msgspec.Struct):
    """What can be told of an annotation that is no AnnotationEntry."""

    id: Any = None
    image_id: Any = None
    caption: Any = None
    problem: str = ""


class Tables(NamedTuple):
    """Unchecked, and empty where absent."""

    images: list[Any]
    annotations: list[msgspec.Raw]
    """Still as JSON, which takes a fifth of the memory."""
    categories: list[Any]
    licenses: list[Any]
    attributes: Any


class _File(msgspec.Struct):
    images: list[Any]
    annotations: list[msgspec.Raw] = []
    categories: list[Any] = []
    licenses: list[Any] = []
    attributes: Any = None


_ANNOTATION = msgspec.json.Decoder(AnnotationEntry, strict=False)


def read_annotation(written: msgspec.Raw) -> AnnotationEntry | Malformed | None:
    """None if it is not a JSON object."""
    try:
        return _ANNOTATION.decode(written)
    except ValueError as error:
        problem = str(error)
    try:
        return msgspec.structs.replace(
            msgspec.json.decode(written, type=Malformed), problem=problem
        )
    except ValueError:
        return None


def attribute_names(table: Any) -> dict[str, str]:
    """By id, from PACO's table. Other tools put other things under its key."""
    rows = (row for row in table if isinstance(row, dict)) if isinstance(table, list) else ()
    return {id_text(row["id"]): str(row["name"]) for row in rows if row.keys() >= {"id", "name"}}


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
    encoding: str,
    member_setting: str = "member",
) -> Tables:
    name, data = read_json_file(location, member, sha256, workspace, member_setting)
    text: bytes | str = data
    if encoding != UTF8 or not data.isascii() or 0 in data[:2]:
        # msgspec would not notice a wrong encoding in the text that it passes over.
        with decoding(io.BytesIO(data), name, encoding) as file:
            text = file.read()
    del data
    try:
        return Tables(*msgspec.structs.astuple(msgspec.json.decode(text, type=_File)))
    except (ValueError, RecursionError):
        # A NaN or a fault: the slow reader takes it, or says what is wrong.
        return _tables_in(parse_json(text if isinstance(text, str) else text.decode(), name), name)


def _tables_in(content: Any, name: str) -> Tables:
    if not isinstance(content, dict) or not content.keys() & {"images", "annotations"}:
        raise InputError(
            f"{name} is not a COCO file: it should be an object with `images` and `annotations`. "
            "For a list of rows, use `kind: table`."
        )
    tables = {key: content.get(key) or [] for key in Tables._fields}
    if isinstance(tables["licenses"], dict):
        tables["licenses"] = [tables["licenses"]]
    for key, table in tables.items():
        if not isinstance(table, list) and key != "attributes":
            raise InputError(f"{name}: `{key}` should be a list. Export the file again as COCO.")
    tables["annotations"] = list(map(_as_json, tables["annotations"]))
    return Tables(**tables)


def _as_json(annotation: Any) -> msgspec.Raw:
    """NaN becomes null, which is refused wherever a number is needed."""
    try:
        return msgspec.Raw(msgspec.json.encode(annotation))
    except UnicodeError:
        return msgspec.Raw(b"null")
