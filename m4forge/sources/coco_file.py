"""Opens a COCO file, and says what its entries must look like."""

import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from m4forge.errors import InputError, suggest
from m4forge.schemas.geometry import Size
from m4forge.schemas.settings import is_url
from m4forge.sources.download import download, verify_checksum
from m4forge.sources.image_files import is_hidden
from m4forge.sources.text import load_json, open_bytes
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
    location: str, member: str | None, sha256: str | None, workspace: Workspace
) -> dict[str, list[Any]]:
    """The file's images, annotations, categories and licenses, unchecked; empty where absent."""
    remote = is_url(location)
    path = download(location, workspace, sha256) if remote else Path(location)
    name = location if remote else path.name
    with open_bytes(path) as file:
        if not remote:
            verify_checksum(path, sha256, name)
        zipped = file.read(2) == b"PK"
        file.seek(0)
        content = _load_member(path, member, name) if zipped else load_json(file, name)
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


def _load_member(path: Path, member: str | None, name: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            chosen = _choose_member(archive.namelist(), member, name)
            with archive.open(chosen) as file:
                return load_json(file, f"{chosen} in {name}")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {name} ({error}). Get a fresh copy.") from error


def _choose_member(entries: list[str], member: str | None, name: str) -> str:
    files = sorted(
        entry
        for entry in entries
        if entry.lower().endswith(".json") and not any(map(is_hidden, PurePosixPath(entry).parts))
    )
    if member in files:
        return str(member)
    matches = [file for file in files if member is None or file.endswith(f"/{member}")]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{name} holds several JSON files. Set `member` (for captions, `captions_member`) "
            f"to one of: {', '.join(matches)}."
        )
    raise InputError(f"{name} holds no {member or 'JSON file'}. {suggest(member or '', files)}")
