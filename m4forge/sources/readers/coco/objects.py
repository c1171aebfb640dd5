"""Turns one image's COCO annotations into Objects with their parts and keypoints."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import ceil, floor

import msgspec

from m4forge.imaging.masks import mask_box
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.sample import Keypoint, Object, Part
from m4forge.sources.image_checks import clipped_to
from m4forge.sources.labels.rotated_boxes import around_rotated
from m4forge.sources.readers.coco.file import (
    AnnotationEntry,
    CategoryEntry,
    Malformed,
    describe,
    id_text,
)
from m4forge.sources.readers.coco.masks import read_segmentation, sound_polygons

_FLOAT_ERROR = 5e-7
_BACKGROUND = ("_background_", "__background__")

# PACO marks objects and parts in `supercategory`, and other tools fill it with a placeholder.
_NOT_SUPERCATEGORIES = ("OBJECT", "PART", "none", "")


Listed = tuple[int, AnnotationEntry | Malformed]
"""An annotation, after its number in the file."""

Shape = tuple[Object, str | None, Listed]
"""An annotation that has passed its checks. For a part, the text is the id of its object's."""


class _Checked(msgspec.Struct, array_like=True, gc=False):
    """msgspec makes an Object several times as fast as pydantic, if it is a Struct's field."""

    thing: Object


def name_of(listed: Listed) -> str:
    """For a Drop."""
    number, entry = listed
    id = number if entry.id is None else id_text(entry.id)
    return f"annotation {id} of image {id_text(entry.image_id)}"


def read_shapes(
    annotations: Iterable[Listed],
    categories: Mapping[str, CategoryEntry],
    size: Size | None,
    drops: list[Drop],
) -> list[Shape]:
    shapes: list[Shape] = []
    for number, listed in enumerate(annotations, 1):
        entry = listed[1]
        try:
            if isinstance(entry, Malformed):
                raise ValueError(entry.problem)
            if entry.category_id is None:
                raise ValueError("it has no category_id")
            category = categories.get(category_id := id_text(entry.category_id))
            if category is None:
                drops.append(
                    Drop("unknown category id", f"{name_of(listed)} (category {category_id})")
                )
            elif category.name in _BACKGROUND:
                drops.append(Drop("background annotation", name_of(listed)))
            else:
                id = None if entry.id is None else id_text(entry.id)
                owner = None if entry.obj_ann_id is None else id_text(entry.obj_ann_id)
                thing = _object(entry, category, size, id or str(number))
                shapes.append((thing, None if owner in (id, "-1") else owner, listed))
        except ValueError as error:
            drops.append(Drop("malformed annotation", f"{name_of(listed)} ({describe(error)})"))
    return shapes


def without_false_crowds(shapes: list[Shape], all_flagged: bool) -> list[Shape]:
    """CVAT's brush, and tools that flag a whole file, set `iscrowd` to say that a mask is RLE.

    COCO's true crowds are what is left of a category once some of its objects are outlined.
    """
    if not any(thing.crowd for thing, _, _ in shapes):
        return shapes
    outlined = {thing.category for thing, _, _ in shapes if not thing.crowd}

    def is_single(thing: Object, entry: AnnotationEntry | Malformed) -> bool:
        if isinstance(entry, Malformed) or not thing.crowd or thing.category in outlined:
            return False
        by_cvat = isinstance(entry.attributes, dict) and "occluded" in entry.attributes
        return (by_cvat or all_flagged) and bytes(entry.segmentation).startswith(b"{")

    return [
        (replace(thing, crowd=False) if is_single(thing, listed[1]) else thing, owner, listed)
        for thing, owner, listed in shapes
    ]


def linked_objects(
    shapes: list[Shape], attributes: Mapping[str, str], drops: list[Drop]
) -> tuple[Object, ...]:
    """The objects, each with the parts that name it as theirs."""
    things = [thing for thing, owner, _ in shapes if owner is None]
    if len({thing.id for thing in things}) == len(shapes):  # No parts, and no repeated ids.
        return tuple(things)
    parts: list[list[Part]] = [[] for _ in things]
    for piece, owner, listed in shapes:
        if owner is None:
            continue
        # Ids may repeat, and then the part belongs to the object that it lies on.
        overlaps = [
            (thing.box.intersection(piece.box).area, index)
            for index, thing in enumerate(things)
            if thing.id == owner
        ]
        if overlaps:
            ids = getattr(listed[1], "attribute_ids", None)
            named = map(attributes.get, map(id_text, ids if isinstance(ids, list) else ()))
            parts[max(overlaps)[1]].append(_as_part(piece, tuple(filter(None, named))))
        else:
            drops.append(Drop("part without its object", name_of(listed)))

    seen: Counter[str] = Counter()
    objects = []
    for thing, own in zip(things, parts, strict=True):
        seen[thing.id] += 1
        unique = thing.id if seen[thing.id] == 1 else f"{thing.id}#{seen[thing.id]}"
        objects.append(replace(thing, id=unique, parts=tuple(own)))
    return tuple(objects)


def one_object(
    category: str, shapes: list[Shape], size: Size | None, drops: list[Drop]
) -> tuple[Object, ...]:
    """The object that all the annotations are parts of, if there are any."""
    parts = []
    for piece, _, listed in shapes:
        # Left in, one stray part would stretch the whole object's box off the image.
        if size and clipped_to(piece.box, size) is None:
            drops.append(Drop("box outside its image", f"{name_of(listed)} {list(piece.box)}"))
        else:
            parts.append(_as_part(piece))
    if not parts:
        return ()
    box = Box.around(part.box for part in parts)
    return (Object(id=category, category=category, box=box, parts=tuple(parts)),)


def _as_part(piece: Object, attributes: tuple[str, ...] = ()) -> Part:
    name = piece.category.rpartition(":")[2]
    return Part(name=name, box=piece.box, mask=piece.mask, attributes=attributes)


def _object(entry: AnnotationEntry, category: CategoryEntry, size: Size | None, id: str) -> Object:
    family = category.supercategory
    fields: dict[str, object] = {"id": id, "category": category.name}
    if family not in _NOT_SUPERCATEGORIES:
        fields["supercategory"] = family
    if entry.iscrowd:
        fields["crowd"] = True
    keypoints: tuple[Keypoint, ...] = ()
    if entry.keypoints:
        fields["keypoints"] = keypoints = _keypoints(entry.keypoints, category.keypoints or [])
    box = _stated_box(entry)
    if box and size and (polygons := sound_polygons(entry.segmentation, size)):
        fields["mask"] = {"size": size, "polygons": polygons}
    else:
        fields["mask"] = mask = read_segmentation(msgspec.json.decode(entry.segmentation), size)
        box = box or _box_around(mask, keypoints)
    fields["box"] = box
    return msgspec.convert((fields,), _Checked).thing


def _stated_box(entry: AnnotationEntry) -> tuple[int, int, int, int] | None:
    if not (bbox := entry.bbox) or not any(bbox):
        return None
    if len(bbox) != 4 or bbox[2] <= 0 or bbox[3] <= 0:
        raise ValueError(f"bbox {list(bbox)} is not x, y, width, height")
    x, y, width, height = bbox
    corners = x, y, x + width, y + height
    # With a segmentation, the box is already the one around it.
    rotation = isinstance(entry.attributes, dict) and entry.attributes.get("rotation")
    if rotation and not msgspec.json.decode(entry.segmentation):
        corners = around_rotated(corners, rotation)
    x1, y1, x2, y2 = corners
    # Float error in a sum that should be whole must not add a pixel.
    return floor(x1), floor(y1), ceil(x2 - _FLOAT_ERROR), ceil(y2 - _FLOAT_ERROR)


def _box_around(mask: Mask | None, keypoints: tuple[Keypoint, ...]) -> Box:
    if mask:
        return mask_box(mask)
    if keypoints:
        return Box.around(Box.covering(p.x, p.y, p.x + 1, p.y + 1) for p in keypoints)
    raise ValueError("it has no box, segmentation or keypoints")


def _keypoints(values: list[float], names: list[str]) -> tuple[Keypoint, ...]:
    names = names or [f"point_{number}" for number in range(1, len(values) // 3 + 1)]
    if len(values) != 3 * len(names):
        raise ValueError(f"it has {len(values)} keypoint values for {len(names)} keypoints")
    return tuple(
        Keypoint(name=name, x=x, y=y, visible=flag >= 2)
        for name, x, y, flag in zip(names, values[::3], values[1::3], values[2::3], strict=True)
        if flag > 0
    )
