"""COCO JSON and its relatives: LVIS, PACO, and keypoint and caption files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Raw
from pydantic import Field, ValidationError

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.schemas.settings import Location, RecipePath, is_url
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import ImageFolder, ImageUrl, is_file
from m4forge.sources.readers.coco.file import (
    AnnotationEntry,
    CategoryEntry,
    ImageEntry,
    LicenseEntry,
    attribute_names,
    describe,
    id_text,
    load_tables,
    read_annotation,
)
from m4forge.sources.readers.coco.licenses import licenses_of
from m4forge.sources.readers.coco.objects import (
    Listed,
    linked_objects,
    name_of,
    one_object,
    read_shapes,
    without_false_crowds,
)

_COCO_FILE = re.compile(r"\d{12}\.jpg")
"""Such a name is unique across all of COCO's splits."""

_LARGE_FILE = 50 << 20

_Entry = TypeVar("_Entry", ImageEntry, CategoryEntry, LicenseEntry)


@SOURCES.register("coco")
class Coco(Source):
    """Boxes, masks, keypoints, parts and captions in COCO's JSON format."""

    annotations: Location
    """The JSON file, or a zip that holds it: a path or a URL."""
    member: str | None = None
    """Which file of the zip to read, if it holds several."""
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    """The checksum that the `annotations` file must have."""
    images: RecipePath | None = None
    """The folder of images; default: that of `annotations`, or with a URL there, downloads."""
    image_url: ImageUrl | None = None
    """Downloads absent images from their `coco_url`, or else from this URL with {file_name}."""
    captions: Location | None = None
    """A COCO captions file for the same images."""
    captions_member: str | None = None
    """Which file of the `captions` zip to read."""
    parts_of: str | None = None
    """Takes all of an image's annotations as the parts of one object of this category."""
    upright: bool = True
    """False if annotations refer to images as stored, before their EXIF rotation."""

    def missing(self) -> list[str]:
        return missing_paths(
            annotations=self.annotations,
            captions=self.captions,
            images=None if self.image_url else self.images,
        )

    def revision(self) -> str | None:
        # Anything on disk, and a second file, can change while the checksum stays.
        remote = is_url(self.annotations) and not self.images and not self.captions
        return self.sha256 if remote else None

    def inputs(self, revision: str | None) -> list[Path] | None:
        files = list(filter(None, (self.annotations, self.captions)))
        if any(map(is_url, files)):
            return super().inputs(revision)
        return [*map(Path, files), self.images or Path(self.annotations).parent]

    def shards(self) -> int:
        """No more than two, as each holds the whole file in memory."""
        is_large = is_file(self.annotations) and Path(self.annotations).stat().st_size > _LARGE_FILE
        return 1 + is_large

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        tables = load_tables(
            self.annotations, self.member, self.sha256, reading.workspace, self.encoding
        )
        if not tables.images:
            raise InputError(f"{self.annotations} lists no `images`. Name a full COCO file.")
        drops: list[Drop] = []
        images = _by_id(ImageEntry, tables.images, "image", drops)
        categories = _by_id(CategoryEntry, tables.categories, "category", drops)
        attributes = attribute_names(tables.attributes)
        licenses = _by_id(LicenseEntry, tables.licenses, "licence", drops)

        annotations: dict[str, list[Listed]] = defaultdict(list)
        captions: dict[str, list[str]] = defaultdict(list)
        own = dict.fromkeys(list(images)[reading.shard :: self.shards()])
        all_flagged = True
        for number, written in enumerate(tables.annotations + self._extra_captions(reading), 1):
            if (one := read_annotation(written)) is None:
                drops.append(Drop("malformed annotation", f"entry {number} (not a JSON object)"))
                continue
            image_id = id_text(one.image_id)
            if image_id not in images:
                drops.append(Drop("unknown image id", name_of((number, one))))
            elif one.caption is not None and (caption := _caption_in(one)):
                captions[image_id].append(caption)
            else:
                all_flagged = all_flagged and bool(getattr(one, "iscrowd", True))
                if image_id in own:
                    annotations[image_id].append((number, one))
        del tables
        yield from drops if reading.shard == 0 else ()

        root = self.images or (None if is_url(self.annotations) else Path(self.annotations).parent)
        folder = ImageFolder(root) if root else None
        terms = licenses_of(images.values(), licenses)
        for entry in map(images.__getitem__, own):
            try:
                image = self._image(entry, folder)
            except Unusable as problem:
                yield problem.drop(entry.file_name or f"image {entry.id}")
                continue
            drops = []
            shapes = read_shapes(annotations.pop(entry.id, []), categories, image.size, drops)
            shapes = without_false_crowds(shapes, all_flagged)
            if self.parts_of:
                objects = one_object(self.parts_of, shapes, image.size, drops)
            else:
                objects = linked_objects(shapes, attributes, drops)
            yield from drops
            yield self.sample(
                reading,
                id=entry.id,
                license=terms.get(entry.id),
                credit=entry.flickr_url or None,
                images=(image,),
                objects=objects,
                upright=self.upright,
                captions=captions.get(entry.id, ()),
            )

    def _extra_captions(self, reading: Reading) -> list[Raw]:
        if self.captions is None:
            return []
        # COCO ships both in one zip, which is then downloaded once.
        sha256 = self.sha256 if self.captions == self.annotations else None
        tables = load_tables(
            self.captions,
            self.captions_member,
            sha256,
            reading.workspace,
            self.encoding,
            "captions_member",
        )
        if not any(_caption_in(read_annotation(written)) for written in tables.annotations):
            raise InputError(f"{self.captions} has no captions. Name a COCO captions file.")
        return tables.annotations

    def _image(self, entry: ImageEntry, folder: ImageFolder | None) -> SourceImage:
        written = (entry.file_name or "").replace("\\", "/")
        url = next((url for url in (entry.coco_url, written) if url and is_url(url)), None)
        # LVIS has only URLs, which end in the split's folder and the file's name.
        url_tail = "/".join(url.partition("?")[0].split("/")[3:][-2:]) if url else ""
        name = url_tail if not written or is_url(written) else written
        if not name:
            raise Unusable("image without a file name or URL")
        if url is None and self.image_url:
            url = self.image_url.replace("{file_name}", quote(name))

        found = _on_disk(folder.root, name, url_tail) if folder else None
        if url and not found:
            # A `coco_url` says where an image came from, which is no request to go there.
            if folder and not self.image_url and (self.images or not is_url(written)):
                raise Unusable("missing image", "check `images`, or set `image_url` to download it")
            return SourceImage(location=url, name=name.lstrip("/"), size=entry.size)
        if folder is None:
            raise InputError(
                f"{self.annotations} does not say where image {entry.id} is. "
                "Set `images` to a folder, or `image_url` to a URL with {file_name}."
            )
        return folder.image(found or name, entry.size)


def _caption_in(entry: object) -> str:
    if not isinstance(entry, AnnotationEntry) or entry.category_id is not None:
        return ""
    return entry.caption.strip() if isinstance(entry.caption, str) else ""


def _on_disk(folder: Path, name: str, url_tail: str) -> str | None:
    """The folder may be COCO's root or one split's, and the file may name the split or not."""
    if is_file(f"{folder}/{name}" if name[0] != "/" else name):
        return name
    parent, _, last = name.rpartition("/")
    # Under any other folder, a file of the same name may be a different picture.
    unique = parent.rpartition("/")[2] == folder.name or _COCO_FILE.fullmatch(last)
    others = dict.fromkeys([url_tail, last if unique else ""])
    return next((one for one in others if one not in ("", name) and is_file(folder / one)), None)


def _by_id(
    model: type[_Entry], table: list[Any], noun: str, drops: list[Drop]
) -> dict[str, _Entry]:
    """An id that stands for two different things is left out, as references to it are unclear."""
    entries: dict[str, _Entry] = {}
    unclear = set()
    for number, raw in enumerate(table, 1):
        try:
            entry = model.model_validate(raw)
        except ValidationError as error:
            drops.append(Drop(f"malformed {noun} entry", f"entry {number} ({describe(error)})"))
            continue
        if entries.setdefault(entry.id, entry) != entry:
            unclear.add(entry.id)
            drops.append(Drop(f"repeated {noun} id", f"{noun} {entry.id}"))
    return {id: entry for id, entry in entries.items() if id not in unclear}
