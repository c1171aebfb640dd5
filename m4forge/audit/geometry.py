"""What the options' boxes give away by their numbers alone."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from m4forge.audit.benchmark import Place, Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import amounts_from
from m4forge.audit.image_features import Floats
from m4forge.audit.places import has_boxes
from m4forge.schemas.geometry import Box

_SLOTS = ("box", "second box")


def box_amounts(dataset: AuditDataset, shown: int | None = None) -> dict[str, Floats]:
    """Where only the image `shown` is seen, so are only the boxes in it or in the text."""

    def seen(question: Question) -> tuple[tuple[Place, ...], ...]:
        if shown is None or has_boxes(question.options):
            return question.places
        return tuple(tuple(p for p in own if p.image == shown) for own in question.places)

    return amounts_from(dataset, (_amounts(seen(question)) for question in dataset.questions))


@lru_cache(maxsize=64)
def _amounts(options: tuple[tuple[Place, ...], ...]) -> list[dict[str, float]]:
    boxes = [[place.box for place in places if place.box] for places in options]
    rows: list[dict[str, float]] = [{} for _ in boxes]
    pairs = [(own[0], own[1]) for own in boxes if len(own) > 1]
    for index, (row, own) in enumerate(zip(rows, boxes, strict=True)):
        for slot, (name, box) in enumerate(zip(_SLOTS, own, strict=False)):
            rivals = [b[slot] for i, b in enumerate(boxes) if i != index and slot < len(b)]
            row |= _shape(name, box) | _among(name, box, rivals)
        if len(own) > 1:
            row |= _match((own[0], own[1]), pairs)
    return rows


def _match(pair: tuple[Box, Box], pairs: Sequence[tuple[Box, Box]]) -> dict[str, float]:
    """How alike an option's two boxes are, as they stand and within the span of all options."""
    one, other = pair
    ours, theirs = (
        _within(box, Box.around(side))
        for box, side in zip(pair, zip(*pairs, strict=True), strict=True)
    )
    return {
        "number of boxes shared with the others": sum((a == one) + (b == other) for a, b in pairs),
        "total overlap with the others": sum(a.iou(one) + b.iou(other) for a, b in pairs),
        "distance between its boxes": math.dist(one.centre, other.centre),
        "size mismatch of its boxes": abs(math.log((one.area + 1) / (other.area + 1))),
        "shape mismatch of its boxes": abs(_aspect(one) - _aspect(other)),
        "mismatch in its boxes' relative x": abs(ours[0] - theirs[0]),
        "mismatch in its boxes' relative y": abs(ours[1] - theirs[1]),
        "mismatch in its boxes' relative area": abs(ours[2] - theirs[2]),
        "mismatch in its boxes' relative place and size": math.dist(ours, theirs),
    }


def _within(box: Box, span: Box) -> tuple[float, float, float]:
    x, y = box.centre
    return (
        (x - span.x1) / (span.width + 1),
        (y - span.y1) / (span.height + 1),
        math.sqrt(box.area / (span.area + 1)),
    )


def _shape(name: str, box: Box) -> dict[str, float]:
    return {
        f"{name} area": box.area,
        f"{name} width": box.width,
        f"{name} height": box.height,
        f"{name} width for its height": _aspect(box),
        f"{name} elongation": abs(_aspect(box)),
        f"{name} x coordinate": box.centre[0],
        f"{name} y coordinate": box.centre[1],
    }


def _among(name: str, box: Box, rivals: Sequence[Box]) -> dict[str, float]:
    if not rivals:
        return {}
    distances = [math.dist(box.centre, rival.centre) for rival in rivals]
    return {
        f"{name} overlap with the others": sum(box.iou(rival) for rival in rivals),
        f"{name} distance from the others": fmean(distances),
        f"{name} distance from the nearest other": min(distances),
    }


def _aspect(box: Box) -> float:
    return math.log((box.width + 1) / (box.height + 1))
