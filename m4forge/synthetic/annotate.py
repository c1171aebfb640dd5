"""Reads an Object's annotations off the pixels that were painted."""

import numpy as np
from pycocotools import mask as rle

from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import size_of
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.sample import Keypoint, Object, Part
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import Labels


def annotate(id: str, category: str, figure: Figure, pose: Pose, labels: Labels) -> Object:
    box, size = bounding_box(labels > 0), size_of(labels)
    crop = labels[box.slices]
    names = [None, *(layer.part for layer in figure.layers)]
    parts = []
    for name in filter(None, dict.fromkeys(names)):
        visible = np.array([other == name for other in names]).take(crop)
        part_box = bounding_box(visible).shifted(box.x1, box.y1)
        parts.append(Part(name=pose.name(name), box=part_box, mask=_mask(visible, box, size)))
    keypoints = []
    for name, point in figure.keypoints.items():
        x, y = pose.place(np.array(point)).round(1)
        keypoints.append(Keypoint(name=pose.name(name), x=x, y=y))
    return Object(
        id=id,
        category=category,
        supercategory="drawing",
        box=box,
        mask=_mask(crop > 0, box, size),
        parts=tuple(parts),
        keypoints=tuple(keypoints),
    )


def _mask(crop: Bitmap, box: Box, size: Size) -> Mask:
    """What `encode_mask` gives for the whole picture, at the cost of reading only `box`.

    The box must be clear of the top and bottom edges, so that no run spans two columns.
    """
    columns = np.zeros((box.width, box.height + 2), bool)
    columns[:, 1:-1] = crop.T
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), box.height + 1)
    changes = (x + box.x1) * size.height + y + box.y1
    runs = np.diff(np.concatenate([[0], changes, [size.width * size.height]]))
    encoded = rle.frPyObjects({"size": size[::-1], "counts": runs}, size.height, size.width)
    return Mask(size=size, counts=encoded["counts"].decode())
