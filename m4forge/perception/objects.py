"""Makes objects of a detector's boxes and a segmenter's masks, and marks those to pass over."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from m4forge.imaging.masks import (
    Bitmap,
    decode_mask,
    encode_mask,
    mask_box,
)
from m4forge.perception.results import Detection, Segment
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.sample import Doubt, Object

LEAST_SCORE = 0.5
"""Of what counts as an object in a photo, if only as one that is in the way."""

_SAME_OBJECT = 0.7
_EDGE = 3
_LARGEST_SPECK, _LARGEST_PINHOLE = 0.05, 0.02
_LEAST_QUALITY = 0.85
_LEAST_FIT, _LEAST_FIT_TO_A_LABEL = 0.8, 0.6
_LEAST_HELD, _MOST_COVERED = 0.8, 0.2


def distinct(detections: Sequence[Detection], least_score: float) -> list[Detection]:
    """The surest of each object's detections, whatever they call it."""
    kept: list[Detection] = []
    for one in sorted(detections, key=lambda one: (-one.score, one.box)):
        if one.score >= least_score and all(one.box.iou(k.box) < _SAME_OBJECT for k in kept):
            kept.append(one)
    return kept


def is_truncated(box: Box, size: Size) -> bool:
    return not Box.whole(size).grown(-_EDGE).contains(box)


def cleaned(mask: Mask, box: Box, by: str) -> Mask | None:
    """Without specks, pinholes and what strays far from its box. None if nothing is left."""
    bitmap = decode_mask(mask, mask.size)
    window = box.grown(2 + max(box.width, box.height) // 10).intersection(Box.whole(mask.size))
    if not (area := int(bitmap[window.slices].sum())):
        return None
    solid = _without_pieces_under(_LARGEST_SPECK * area, bitmap[window.slices])
    # The border joins all that lies outside the object into one piece.
    outside = _without_pieces_under(_LARGEST_PINHOLE * area, np.pad(~solid, 1, constant_values=1))
    bitmap[:] = False
    bitmap[window.slices] = ~outside[1:-1, 1:-1] & (solid | _enclosed(solid))
    return replace(encode_mask(bitmap), by=by) if bitmap.any() else None


def mask_for(box: Box, segment: Segment, by: str) -> Mask | None:
    """For a box that the source gives. None unless it can be trusted."""
    mask = cleaned(segment.mask, box, by)
    fits = mask and mask_box(mask).iou(box) >= _LEAST_FIT_TO_A_LABEL
    return mask if fits and segment.quality >= _LEAST_QUALITY else None


def objects_from(
    detections: Sequence[Detection], segments: Sequence[Segment], min_score: float, by: str
) -> tuple[Object, ...]:
    """`segments` are of the `distinct` detections, and by the model `by`."""
    found = distinct(detections, LEAST_SCORE)
    masks = [cleaned(s.mask, one.box, by) for one, s in zip(found, segments, strict=True)]
    objects = []
    for number, (one, segment, mask) in enumerate(zip(found, segments, masks, strict=True)):
        rivals = (d for d in detections if d is not one and d.box.iou(one.box) >= _SAME_OBJECT)
        is_sure = (
            one.score >= min_score
            and segment.quality >= _LEAST_QUALITY
            and all(rival.category == one.category or rival.score < LEAST_SCORE for rival in rivals)
        )
        objects.append(
            Object(
                id=str(number + 1),
                category=one.category,
                box=mask_box(mask) if mask else one.box,
                mask=mask,
                doubt=_doubt(one.box, mask, masks) if mask and is_sure else "doubtful",
            )
        )
    return tuple(objects)


def _doubt(box: Box, mask: Mask, masks: Sequence[Mask | None]) -> Doubt | None:
    place = mask_box(mask)
    if is_truncated(place, mask.size) or is_truncated(box, mask.size):
        return "truncated"
    others = [one for one in masks if one and one is not mask and mask_box(one).overlaps(place)]
    own, *around = (decode_mask(one, mask.size)[place.slices] for one in (mask, *others))
    if _is_hidden(own, around):
        return "hidden"
    return "doubtful" if place.iou(box) < _LEAST_FIT else None


def _is_hidden(own: Bitmap, others: Sequence[Bitmap]) -> bool:
    """What stands in front cuts an object in pieces, or covers much of its convex hull."""
    drawn = own.astype(np.uint8)
    outlines, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.fillConvexPoly(drawn, cv2.convexHull(np.concatenate(outlines)), (1,)) > 0
    # One whose mask holds nearly all of this one is behind it, as a table is behind a cup.
    before = [one for one in others if one[own].mean() < _LEAST_HELD]
    covered = np.logical_or.reduce([np.zeros_like(own), *before])
    return len(outlines) > 1 or bool(covered[hull].mean() > _MOST_COVERED)


def _without_pieces_under(area: float, bitmap: Bitmap) -> Bitmap:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bitmap.astype(np.uint8))
    return np.asarray(bitmap & (stats[:, cv2.CC_STAT_AREA] >= area)[np.asarray(labels, int)])


def _enclosed(solid: Bitmap) -> Bitmap:
    _, labels = cv2.connectedComponents(np.pad(~solid, 1, constant_values=1).astype(np.uint8))
    return np.asarray((labels != labels[0, 0])[1:-1, 1:-1])
