"""Puts one person on a backdrop: a face with an emotion, or a whole figure in action."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from m4forge.imaging.masks import bounding_box, encode_mask
from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Object
from m4forge.synthetic.actions import ACTIONS, FLOOR, doing
from m4forge.synthetic.backdrops import OUTDOORS, room, studio
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import INK
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.layouts import Scene
from m4forge.synthetic.people import EMOTIONS, Person, portrait
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import haze, paint_figure
from m4forge.synthetic.shapes import ellipse

_Label = TypeVar("_Label", bound=str)

_LABELS, _VIEWS = 3, 4


def face_scene(seed: int, number: int, size: Size) -> Scene:
    identity, person, emotion = _role(seed, "face", number, EMOTIONS)
    pixels, where = _place(seed, identity, size)
    rng = generator(seed, "face", number)
    figure = portrait(person, emotion, turn=rng.uniform(-4, 4))
    pose = Pose(rng.uniform(0.6, 0.72) * min(size) / 100, rng.uniform(-7, 7), rng.random() < 0.5)
    x = size.width / 2 + rng.uniform(-0.1, 0.1) * min(size)
    y = size.height - rng.uniform(70, 78) * pose.scale
    pose = pose.moved(*((x, y) - pose.place(np.array((50, 50)))))
    return Scene(
        pixels,
        objects=(_painted(pixels, figure, pose),),
        caption=f"A drawing of a person who looks {emotion}, {where}.",
        category="person",
        identity=identity,
        emotion=emotion,
        family=identity,
    )


def action_scene(seed: int, number: int, size: Size) -> Scene:
    identity, person, action = _role(seed, "action", number, ACTIONS)
    pixels, where = _place(seed, identity, size)
    rng = generator(seed, "action", number)
    pose = Pose(rng.uniform(0.64, 0.74) * min(size) / 100, mirrored=rng.random() < 0.5)
    x = size.width / 2 + rng.uniform(-0.1, 0.1) * min(size)
    y = size.height - rng.uniform(0.06, 0.12) * min(size)
    pose = pose.moved(*((x, y) - pose.place(np.array((50, FLOOR)))))
    haze(pixels, INK, ellipse(x, y, 24 * pose.scale, 3.5 * pose.scale), pose.scale, opacity=0.24)
    return Scene(
        pixels,
        objects=(_painted(pixels, doing(person, action, rng), pose),),
        caption=f"A drawing of a person {action} {where}.",
        category="person",
        identity=identity,
        action=action,
        family=identity,
    )


def _role(
    seed: int, layout: str, number: int, labels: Sequence[_Label]
) -> tuple[str, Person, _Label]:
    family, member = divmod(number, _LABELS * _VIEWS)
    rng = generator(seed, layout, "family", family)
    label = pick_distinct(rng, labels, _LABELS)[member // _VIEWS]
    return f"{layout}-{family}", Person.anyone(rng), label


def _place(seed: int, identity: str, size: Size) -> tuple[Pixels, str]:
    """One for all of a person's images, so that little differs but the person."""
    rng = generator(seed, "place", identity)
    backdrop = pick(rng, (*OUTDOORS, room, studio))
    return backdrop.paint(size, size.height - 0.3 * min(size), rng), backdrop.where


def _painted(pixels: Pixels, figure: Figure, pose: Pose) -> Object:
    shown = paint_figure(pixels, figure, pose) > 0
    box, mask = bounding_box(shown), encode_mask(shown)
    return Object(id="1", category="person", supercategory="drawing", box=box, mask=mask)
