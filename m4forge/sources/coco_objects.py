"""Turns one image's COCO annotations into Objects with their parts and keypoints."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.sample import Keypoint, Object, Part
from m4forge.sources.coco_file import AnnotationEntry, CategoryEntry, describe
from m4forge.sources.coco_masks import read_segmentation
from m4forge.sources.intake import clipped_to
from m4forge.store.masks import mask_box

_BACKGROUND = ("_background_", "__background__")

# PACO marks objects and parts in `supercategory`, and other tools fill it with a placeholder.
_NOT_SUPERCATEGORIES = ("OBJECT", "PART", "none", "")


class Shape(NamedTuple):
    """An annotation that has passed its checks."""

    thing: Object
    owner: str | None
    """For a part, the id of its object's annotation."""
    where: str


def read_shapes(
    annotations: Iterable[tuple[str, Any]],
    categories: Mapping[str, CategoryEntry],
    size: Size | None,
    drops: list[Drop],
) -> list[Shape]:
    """Takes each annotation with the words that name it in a Drop."""
    shapes = []
    for number, (where, raw) in enumerate(annotations, 1):
        try:
            entry = AnnotationEntry.model_validate(raw)
            category = categories.get(entry.category_id)
            if category is None:
                drops.append(Drop("unknown category id", f"{where} (category {entry.category_id})"))
            elif category.name in _BACKGROUND:
                drops.append(Drop("background annotation", where))
            else:
                thing = _object(entry, category, size, entry.id or str(number))
                owner = None if entry.obj_ann_id in (entry.id, "-1") else entry.obj_ann_id
                shapes.append(Shape(thing, owner, where))
        except ValueError as error:
            drops.append(Drop("malformed annotation", f"{where} ({describe(error)})"))
    return shapes


def linked_objects(shapes: list[Shape], drops: list[Drop]) -> tuple[Object, ...]:
    """The objects, each with the parts that name it as theirs."""
    things = [shape.thing for shape in shapes if shape.owner is None]
    parts: list[list[Part]] = [[] for _ in things]
    for piece, owner, where in shapes:
        if owner is None:
            continue
        # Ids may repeat, and then the part belongs to the object that it lies on.
        overlaps = [
            (thing.box.intersection(piece.box).area, index)
            for index, thing in enumerate(things)
            if thing.id == owner
        ]
        if overlaps:
            parts[max(overlaps)[1]].append(_as_part(piece))
        else:
            drops.append(Drop("part without its object", where))

    seen: Counter[str] = Counter()
    objects = []
    for thing, own in zip(things, parts, strict=True):
        seen[thing.id] += 1
        unique = thing.id if seen[thing.id] == 1 else f"{thing.id}#{seen[thing.id]}"
        objects.append(thing.model_copy(update={"id": unique, "parts": tuple(own)}))
    return tuple(objects)


def one_object(
    category: str, shapes: list[Shape], size: Size | None, drops: list[Drop]
) -> tuple[Object, ...]:
    """The object that all the annotations are parts of, if there are any."""
    parts = []
    for piece, _, where in shapes:
        # Left in, one stray part would stretch the whole object's box off the image.
        if size and clipped_to(piece.box, size) is None:
            drops.append(Drop("box outside its image", f"{where} {list(piece.box)}"))
        else:
            parts.append(_as_part(piece))
    if not parts:
        return ()
    box = Box.around(part.box for part in parts)
    return (Object(id=category, category=category, box=box, parts=tuple(parts)),)


def _as_part(piece: Object) -> Part:
    return Part(name=piece.category.rpartition(":")[2], box=piece.box, mask=piece.mask)


def _object(entry: AnnotationEntry, category: CategoryEntry, size: Size | None, id: str) -> Object:
    mask = read_segmentation(entry.segmentation, size)
    keypoints = _keypoints(entry.keypoints or [], category.keypoints or [])
    family = category.supercategory
    return Object(
        id=id,
        category=category.name,
        supercategory=None if family in _NOT_SUPERCATEGORIES else family,
        box=_box(entry.bbox, mask, keypoints),
        mask=mask,
        crowd=bool(entry.iscrowd),
        keypoints=keypoints,
    )


def _box(bbox: list[float] | None, mask: Mask | None, keypoints: tuple[Keypoint, ...]) -> Box:
    if bbox and any(bbox):
        if len(bbox) != 4 or min(bbox[2:]) <= 0:
            raise ValueError(f"bbox {bbox} is not x, y, width, height")
        x, y, width, height = bbox
        # Rounded first, or float error in a sum that should be whole would add a pixel.
        return Box.covering(x, y, round(x + width, 6), round(y + height, 6))
    if mask:
        return mask_box(mask)
    if keypoints:
        return Box.around(Box.covering(p.x, p.y, p.x + 1, p.y + 1) for p in keypoints)
    raise ValueError("it has no box, segmentation or keypoints")


def _keypoints(values: list[float], names: list[str]) -> tuple[Keypoint, ...]:
    if not values:
        return ()
    names = names or [f"point_{number}" for number in range(1, len(values) // 3 + 1)]
    if len(values) != 3 * len(names):
        raise ValueError(f"it has {len(values)} keypoint values for {len(names)} keypoints")
    return tuple(
        Keypoint(name=name, x=x, y=y, visible=flag >= 2)
        for name, x, y, flag in zip(names, values[::3], values[1::3], values[2::3], strict=True)
        if flag > 0
    )
