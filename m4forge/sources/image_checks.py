"""Checks a sample's images: fetches, decodes and hashes them, and fits the annotations."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from m4forge.imaging.duplicates import thumbnail
from m4forge.imaging.masks import decode_mask, drawn, encode_mask
from m4forge.imaging.pixels import UnreadableImage, decode, size_of, turn_upright
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object, Part, Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.io.download import NotFound, download
from m4forge.store.workspace import Workspace

# Labelling tools let a box stray a little over the edge; further out, it is a wrong label.
_LEAST_PERCENT_INSIDE = 80

_CORRUPT, _OTHER_SIZE = "corrupt image", "image size differs from its annotations"
LASTING_FAULTS = (_CORRUPT, _OTHER_SIZE)
"""Those that another try with the same file would find again."""

_Shape = TypeVar("_Shape", Object, Part)


class Unusable(Exception):
    """One sample cannot be used. Whoever knows its name turns this into a Drop."""

    def __init__(self, reason: str, detail: str | None = None) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def drop(self, name: str) -> Drop:
        return Drop(self.reason, f"{name} ({self.detail})" if self.detail else name)


class Checked(NamedTuple):
    sample: Sample | None
    """With local, hashed and measured images; None if it was dropped."""
    drops: list[Drop]
    thumbnail: bytes = b""
    """Of the first image, for finding copies."""


class _Checked(NamedTuple):
    """What is kept of a decoded image."""

    path: Path
    sha256: str
    size: Size
    orientation: int
    thumbnail: bytes


def check_images(workspace: Workspace, samples: Sequence[Sample]) -> list[Checked]:
    """An image that several of them share is decoded once."""
    check = cache(partial(_checked, workspace))
    return [_fitted(sample, check) for sample in samples]


def _checked(workspace: Workspace, location: str) -> _Checked | Unusable:
    try:
        path, data = fetch(location, workspace)
        pixels, orientation, _ = decode(data)
    except Unusable as problem:
        return problem
    except UnreadableImage as error:
        return Unusable(_CORRUPT, str(error))
    sha256 = hashlib.sha256(data).hexdigest()
    return _Checked(path, sha256, size_of(pixels), orientation, thumbnail(pixels))


def _fitted(sample: Sample, check: Callable[[str], _Checked | Unusable]) -> Checked:
    images, checked = [], []
    for image in sample.images:
        found = check(image.location)
        if isinstance(found, Unusable):
            return Checked(None, [found.drop(image.name)])
        checked.append(found)
        known = {"location": str(found.path), "size": found.size, "sha256": found.sha256}
        images.append(image.model_copy(update=known))

    drops: list[Drop] = []
    objects = _fitted_objects(sample, checked[0], drops) if sample.objects else ()
    if objects is None:
        return Checked(None, drops)
    fitted = {"images": tuple(images), "objects": objects, "upright": True}
    return Checked(sample.model_copy(update=fitted), drops, checked[0].thumbnail)


def fetch(location: str, workspace: Workspace, noun: str = "image") -> tuple[Path, bytes]:
    """The local file behind a path or a URL, and its bytes."""
    try:
        path = download(location, workspace) if is_url(location) else Path(location)
    except NotFound as error:
        raise Unusable(f"missing {noun}") from error
    return path, read_file(path, noun)


def read_file(path: Path, noun: str = "image") -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, ValueError) as error:  # ValueError: a NUL in the name.
        raise Unusable(f"missing {noun}") from error
    except OSError as error:
        raise Unusable(f"unreadable {noun}", error.strerror) from error


def clipped_to(box: Box, size: Size) -> Box | None:
    """The box within the image, or None if it lies too far outside to be believed."""
    inside = box.intersection(Box.whole(size))
    return inside if 100 * inside.area >= max(1, _LEAST_PERCENT_INSIDE * box.area) else None


def _fitted_objects(
    sample: Sample, checked: _Checked, drops: list[Drop]
) -> tuple[Object, ...] | None:
    image = sample.images[0]
    upright = checked.size
    stored = Size(upright.height, upright.width) if checked.orientation >= 5 else upright
    if image.size not in (None, upright, stored):
        sizes = "annotated as {}x{}, but is {}x{}".format(*image.size, *upright)
        drops.append(Drop(_OTHER_SIZE, f"{image.name} ({sizes})"))
        return None
    # The stated size shows which frame was annotated whenever the two frames differ in shape.
    as_stored = image.size == stored if image.size and stored != upright else not sample.upright
    frame, orientation = (stored, checked.orientation) if as_stored else (upright, 1)

    def fitted(shape: _Shape, label: str) -> _Shape | None:
        box = clipped_to(shape.box, frame)
        if box is None:
            drops.append(Drop("box outside its image", f"{image.name}: {label} {list(shape.box)}"))
            return None
        x1, y1 = _turned(box.x1, box.y1, frame, orientation)
        x2, y2 = _turned(box.x2, box.y2, frame, orientation)
        mask = shape.mask and drawn(shape.mask)
        if mask and orientation != 1:
            mask = encode_mask(turn_upright(decode_mask(mask, frame), orientation))
        box = Box.covering(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
        return replace(shape, box=box, mask=mask)

    objects = []
    for thing in sample.objects:
        if (kept := fitted(thing, thing.category)) is None:
            continue
        parts = tuple(filter(None, (fitted(part, part.name) for part in thing.parts)))
        keypoints = []
        for point in thing.keypoints:
            x, y = _turned(point.x, point.y, frame, orientation)
            visible = point.visible and 0 <= x < upright.width and 0 <= y < upright.height
            keypoints.append(replace(point, x=x, y=y, visible=visible))
        objects.append(replace(kept, parts=parts, keypoints=tuple(keypoints)))
    return tuple(objects)


def _turned(x: float, y: float, stored: Size, orientation: int) -> tuple[float, float]:
    """Where `turn_upright` takes a point."""
    width, height = stored
    if orientation >= 5:
        x, y, width, height = y, x, height, width
    return (
        width - x if orientation in (2, 3, 6, 7) else x,
        height - y if orientation in (3, 4, 7, 8) else y,
    )
