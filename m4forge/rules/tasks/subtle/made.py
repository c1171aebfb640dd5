"""What the subtle differences that are made from one image have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View, within
from m4forge.rules.editing.things import SMALLEST_SIDE
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.schemas.record import Record

Measure = Callable[[Pixels, Pixels], float]
"""A difference between two images, in multiples of the least that a person can see."""

HEADROOM = 1.2
"""Every candidate must measure this much before encoding. The last check, which sees only the
answer's, then hardly ever fails, and so cannot favour an outcome."""


def shown_view(task: Subtle, studio: Studio) -> View:
    view = studio.view(studio.samples[0])
    return view.resized(within(view.size, SMALLEST_SIDE, task.max_side))


def ask_of_pair(
    task: Subtle,
    studio: Studio,
    views: Sequence[View],
    change: str | None,
    measure: Measure,
    caption: str,
    ballast: Sequence[View] = (),
    **fields: Any,
) -> Record:
    """Releases two views that differ by `change`, if that can still be seen once encoded.

    `ballast` is not shown, but the files are padded to its length too.
    """
    pictures = studio.release(grained(studio, views, change), ballast)
    return checked(task, studio, change, measure, caption, pictures=pictures, **fields)


def grained(studio: Studio, views: Sequence[View], change: str | None) -> list[View]:
    return [v.with_grain(studio.random).filed_under(v.stem, change or "unchanged") for v in views]


def checked(
    task: Subtle, studio: Studio, change: str | None, measure: Measure, caption: str, **fields: Any
) -> Record:
    visibility = measure(*map(studio.seen, fields["pictures"]))
    if change and visibility < 1:
        raise Skip("the difference is too faint once encoded")
    return task.captioned(studio, caption=caption, visibility=visibility, **fields)
