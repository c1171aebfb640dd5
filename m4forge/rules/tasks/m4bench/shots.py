"""An upright square of a photo, with a box on one part of an object."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from m4forge.imaging.views import View, seen_through, square_around
from m4forge.rules.tasks.m4bench.landmarks import Landmark
from m4forge.rules.tasks.m4bench.parts import long_side
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Region

FRAME = Size(512, 512)

_AROUND = 1.2
# In the frame's pixels.
_MARKER, _THINNEST = 44, 16
_KEYPOINT_SHARE = 0.1
_POINTS_A_PART = 4
_LEAST_FILL = 0.42
_MOST_OF_ANOTHER = 0.3
# What a crop must keep for its object to be recognised.
_LEAST_CROP, _LEAST_SHARE_SHOWN = 0.6, 0.4


class Photo(NamedTuple):
    view: View
    askable: list[Landmark]
    landmarks: list[Landmark]
    """Of all its objects."""


@dataclass(frozen=True)
class Shot:
    photo: Photo
    landmark: Landmark
    window: Box
    box: Box
    """Both are in the photo's pixels."""
    shown: Box
    """The box in the frame's pixels."""

    @cached_property
    def families(self) -> set[str]:
        """Of the parts that the box could be taken to mark."""
        is_fitted = self.landmark.outline == self.box
        return {
            other.family
            for other in self.photo.landmarks
            if (
                other.area_in(self.box) >= _MOST_OF_ANOTHER * self.box.area
                if is_fitted
                else other.intrudes_on(self.box)
            )
        }

    def view(self) -> View:
        return self.photo.view.cropped(self.window, FRAME)

    def whole(self, image: int) -> Region:
        box = seen_through(self.landmark.owner.box, self.window, FRAME)
        inside = box.intersection(Box.whole(FRAME))
        return Region(name=f"object_{image + 1}", image=image, box=inside, role="object")


def overview(whole: Box, size: Size) -> Box:
    return square_around(whole.centre, _AROUND * long_side(whole), size)


def fitted(photo: Photo) -> list[Shot]:
    """The whole object, with the part's own box."""
    shots = []
    for landmark in photo.askable:
        whole = landmark.owner.box
        box = landmark.outline or landmark.marker(_KEYPOINT_SHARE * long_side(whole))
        window = overview(whole, photo.view.size)
        shown = seen_through(box, window, FRAME).grown(1).intersection(Box.whole(FRAME))
        if (
            window.grown(-2).contains(box)
            and min(shown.width, shown.height) >= _THINNEST
            and (landmark.area >= _LEAST_FILL * box.area if landmark.outline else landmark.visible)
        ):
            shots.append(Shot(photo, landmark, window, box, shown))
    return shots


def scattered(photo: Photo, random: Random) -> Photo:
    """With each part at a few random points of it, too."""
    further = []
    for one in photo.askable:
        if one.outline and one.shape is not None:
            rows, columns = np.nonzero(one.shape)
            for at in random.choices(range(len(rows)), k=_POINTS_A_PART):
                x, y = one.outline.x1 + int(columns[at]), one.outline.y1 + int(rows[at])
                further.append(replace(one, x=x, y=y))
    return photo._replace(askable=photo.askable + further)


def marked(photo: Photo) -> list[Shot]:
    """The whole object, with a box of one size, as the part's own would show in its corners."""
    shots = (_marked(photo, one, overview(one.owner.box, photo.view.size)) for one in photo.askable)
    return list(filter(_is_clear, shots))


def placed(photo: Photo, place: tuple[float, float], zoom: float) -> Iterator[Shot]:
    """With a box of one size at `place`, which is given in shares of the frame."""
    (u, v), (width, height) = place, photo.view.size
    for one in photo.askable:
        room = min(one.x / u, (width - one.x) / (1 - u), one.y / v, (height - one.y) / (1 - v))
        whole = one.owner.box
        side = int(min(room - 1, zoom * long_side(whole)))
        window = Box(0, 0, side, side).shifted(round(one.x - u * side), round(one.y - v * side))
        if (
            side >= _LEAST_CROP * min(long_side(whole), width, height)
            and window.intersection(whole).area >= _LEAST_SHARE_SHOWN * whole.area
            and Box.whole(photo.view.size).contains(window)
            and _is_clear(shot := _marked(photo, one, window, place))
        ):
            yield shot


def _marked(photo: Photo, one: Landmark, window: Box, place: tuple[float, ...] = ()) -> Shot:
    place = place or ((one.x - window.x1) / window.width, (one.y - window.y1) / window.width)
    x, y = (round(share * FRAME.width - _MARKER / 2) for share in place)
    box = one.marker(_MARKER * window.width / FRAME.width)
    return Shot(photo, one, window, box, Box(x, y, x + _MARKER, y + _MARKER))


def _is_clear(shot: Shot) -> bool:
    own = shot.landmark
    # A box on a door that takes in much of the mirror seems to be on the mirror.
    is_upstaged = any(
        other.family != own.family and 0 < other.area < own.area and other.stands_out_in(shot.box)
        for other in shot.photo.landmarks
    )
    return Box.whole(FRAME).contains(shot.shown) and own.is_shown_by(shot.box) and not is_upstaged
