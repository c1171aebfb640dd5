"""Subtle differences from real pairs: a window on both images, with the change in one quarter."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from m4forge.rules.edits import differs_visibly
from m4forge.rules.real_changes import change_of
from m4forge.rules.studio import Studio
from m4forge.rules.subtle import Subtle
from m4forge.rules.task import Draw, Skip, Unusable
from m4forge.rules.wording import spoken, with_images
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Record, Region

QUARTERS = ("Top left", "Top right", "Bottom left", "Bottom right")

_QUESTIONS = (
    "In which quarter of the images is there {change}? Ignore any other differences.",
    "Lighting and fine detail may differ everywhere. Which quarter shows {change}?",
    "Leaving other differences aside, in which quarter do the images show {change}?",
)
_SHOWN = Size(448, 448)
_SMALLEST_WINDOW = 96
_SHORTEST_SHOWN_CHANGE = 20
_LEAST_CHANGED_SHARE = 0.05
_TRIES = 200


def changed_quarter(task: Subtle, draw: Draw, studio: Studio) -> Record:
    """Nothing is edited, and which image comes first is random."""
    sample, random = draw.samples[0], studio.random
    change = change_of(sample)
    if not change.boxes:
        raise Unusable("nothing changed in it")
    placed = _window(change.boxes, change.size, task.between(3, 10), draw.outcome, random)
    if placed is None:
        raise Skip("no window has its changes in one quarter alone")
    window, box = placed
    order = random.sample((0, 1), 2)
    views = [
        view.cropped(window.rescaled(change.size, view.size), _SHOWN)
        .with_grain(random)
        .filed_under(sample.id, ("before", "after")[index])
        for index in order
        for view in [studio.view(sample, index)]
    ]
    pictures = studio.release(views)
    shown = box.shifted(-window.x1, -window.y1).rescaled(Size(window.width, window.height), _SHOWN)
    one, other = (studio.seen(picture)[shown.slices] for picture in pictures)
    if not differs_visibly(one, other, _LEAST_CHANGED_SHARE):
        raise Skip("a labelled change is too faint to see")

    named = f"a change in the {spoken(change.label)}" if change.label else "a clear change"
    answer, later = QUARTERS[draw.outcome], order.index(1) + 1
    return task.captioned(
        studio,
        pictures,
        f"The {answer.lower()} quarter shows {named}. Image {later} is from after it.",
        float(np.mean(cv2.absdiff(one, other))),
        question=with_images(random.choice(_QUESTIONS).format(change=named)),
        candidates=QUARTERS,
        answer=answer,
        regions=[
            Region(name=f"q{at}_{image}", image=image, box=quarter, option=QUARTERS[at])
            for at, quarter in enumerate(_quarters(Box.whole(_SHOWN)))
            for image in (0, 1)
        ],
        evidence={"window": list(window), "changed": list(shown)},
    )


def _window(
    boxes: Sequence[Box], size: Size, breadth: float, quarter: int, random: Random
) -> tuple[Box, Box] | None:
    """A square about `breadth` times as wide as a change, and that change.

    All changes in it lie well within the one quarter, or beyond that quarter's outer sides.
    """
    for _ in range(_TRIES):
        box = random.choice(boxes)
        longest, shortest = max(box.width, box.height), min(box.width, box.height)
        widest = min(*size, shortest * _SHOWN.width // _SHORTEST_SHOWN_CHANGE)
        wanted = max(_SMALLEST_WINDOW, longest * breadth * random.uniform(0.7, 1.1))
        half = int(min(wanted, widest)) // 2
        margin = max(2, half // 16)
        if 2 * half < _SMALLEST_WINDOW or longest + 2 * margin > half:
            continue
        left = random.randint(box.x2 + margin - half, box.x1 - margin) - quarter % 2 * half
        top = random.randint(box.y2 + margin - half, box.y1 - margin) - quarter // 2 * half
        window = Box(left, top, left + 2 * half, top + 2 * half)
        others = [one for at, one in enumerate(_quarters(window)) if at != quarter]
        if Box.whole(size).contains(window) and not any(
            other.overlaps(change.grown(margin)) for other in others for change in boxes
        ):
            return window, box
    return None


def _quarters(square: Box) -> list[Box]:
    half = square.width // 2
    first = Box(square.x1, square.y1, square.x1 + half, square.y1 + half)
    return [first.shifted(at % 2 * half, at // 2 * half) for at in range(len(QUARTERS))]
