"""Puts objects on a backdrop: one large object, or a group of small ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object
from m4forge.synthetic.annotate import annotate
from m4forge.synthetic.backdrops import (
    OUTDOORS,
    SHELF_HEIGHTS,
    Backdrop,
    sea,
    shelves,
    studio,
    table,
)
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import INK, WHITE
from m4forge.synthetic.kinds import Kind
from m4forge.synthetic.looks import Look, look_alikes, variants
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import haze, paint_figure, paint_glows
from m4forge.synthetic.shapes import Shape, ellipse

FAMILY_SIZE = 8
"""Two identities, in two states, in two views."""
_VARIANTS = 16

# Shares of the picture's shorter side.
SINGLE_SIDES = (0.63, 0.75)
_GROUP_SIDES = (0.24, 0.35)
_MARGIN = 0.06

MOST_TILT = 4
_GROUP_GAP = 20
# The range of heights, as shares of the picture's, at which each row stands.
_GROUP_ROWS = [(0.41, 0.5), (0.86, 0.95)]


class Subject(NamedTuple):
    kind: Kind
    look: Look
    state: str

    def __str__(self) -> str:
        return f"a {self.look.pattern} {self.look.hue} {self.kind.name} ({self.state})"


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    objects: tuple[Object, ...]
    caption: str
    category: str | None = None
    identity: str | None = None
    state: str | None = None
    emotion: str | None = None
    action: str | None = None
    family: str | None = None


def single_scene(seed: int, number: int, kinds: Sequence[Kind], size: Size) -> Scene:
    family, member = divmod(number, FAMILY_SIZE)
    kind, which = kinds[family % len(kinds)], member // 4
    family_rng = generator(seed, "family", family)
    look = look_alikes(family_rng)[which]
    state = pick_distinct(family_rng, kind.states, 2)[member // 2 % 2]
    rng = generator(seed, "view", number)
    return _alone(Subject(kind, look, state), family, "ab"[which], size, rng)


def variant_scene(seed: int, number: int, kinds: Sequence[Kind], size: Size) -> Scene:
    family, member = divmod(number, _VARIANTS)
    kind, rng = kinds[family % len(kinds)], generator(seed, "variant", number)
    look = variants(generator(seed, "variants", family))[member]
    return _alone(Subject(kind, look, kind.states[0]), family, f"-{member}", size, rng)


def _alone(
    subject: Subject, family: int, which: str, size: Size, rng: np.random.Generator
) -> Scene:
    kind, look, state = subject
    figure = kind.figure(look, state)
    side, margin = rng.uniform(*SINGLE_SIDES) * min(size), _MARGIN * min(size)
    pose = Pose.fitting(figure, side, rng.uniform(-MOST_TILT, MOST_TILT), rng.random() < 0.5)
    width, height = pose.extent(figure)
    left = rng.uniform(margin, size.width - margin - width)
    # The foot is placed by `side`, not `height`, so that the horizon says nothing of the state.
    foot = rng.uniform(max(margin + side, 0.78 * size.height), size.height - margin)
    pose = pose.moved(left, foot - height)

    backdrop = pick(rng, kind.backdrops)
    pixels = backdrop.paint(size, foot - rng.uniform(0.14, 0.26) * min(size), rng)
    _paint_footing(pixels, pose.place(figure.points), side, afloat=backdrop is sea)
    paint_glows(pixels, figure, pose)
    labels = paint_figure(pixels, figure, pose)
    return Scene(
        pixels,
        objects=(annotate("1", kind.name, figure, pose, labels),),
        caption=f"A drawing of {subject} {backdrop.where}.",
        category=kind.name,
        identity=f"{kind.name}-{family}{which}",
        state=state,
        family=f"{kind.name}-{family}",
    )


def group_scene(seed: int, number: int, kinds: Sequence[Kind], size: Size) -> Scene:
    """Casts no shadow or glow, as either would betray an object that is later removed."""
    rng = generator(seed, "group", number)
    backdrop, cast = _setting(rng, kinds)
    pixels = backdrop.paint(size, rng.uniform(0.3, 0.36) * size.height, rng)

    counts = rng.integers(2, 4, size=2).tolist()
    subjects = [
        Subject(kind, look_alikes(rng)[0], pick(rng, kind.states))
        for kind in pick_distinct(rng, cast, sum(counts))
    ]
    rows = [(y, y) for y in SHELF_HEIGHTS] if backdrop is shelves else _GROUP_ROWS
    slots: list[Box] = []
    for (highest, lowest), count in zip(rows, counts, strict=True):
        feet = rng.uniform(highest, lowest, count) * size.height
        slots += _slots(rng, feet.tolist(), max((slot.y2 for slot in slots), default=0), size)

    objects = []
    for index, (subject, slot) in enumerate(zip(subjects, slots, strict=True), 1):
        figure = subject.kind.figure(subject.look, subject.state)
        pose = Pose.fitting(figure, slot.width, tilt=0, mirrored=rng.random() < 0.5)
        width, height = pose.extent(figure)
        pose = pose.moved(slot.x1 + rng.random() * (slot.width - width), slot.y2 - height)
        labels = paint_figure(pixels, figure, pose)
        objects.append(annotate(str(index), subject.kind.name, figure, pose, labels))
    listed = f"{', '.join(map(str, subjects[:-1]))} and {subjects[-1]}"
    return Scene(pixels, tuple(objects), f"A drawing of {listed} {backdrop.where}.")


def _paint_footing(pixels: Pixels, points: Shape, side: float, afloat: bool) -> None:
    """A shadow, or foam on water, under the lowest of these points."""
    foot = points[:, 1].max()
    touching = points[points[:, 1] > foot - 0.09 * side, 0]
    x, radius = (touching.min() + touching.max()) / 2, np.ptp(touching) / 2 + 0.07 * side
    if afloat:
        foam = ellipse(x, foot - 0.05 * side, radius + 0.08 * side, 0.075 * side)
        haze(pixels, WHITE, foam, softness=0.006 * side, opacity=0.55)
    shadow = ellipse(x, foot - 0.028 * side, radius, 0.04 * side)
    haze(pixels, INK, shadow, softness=0.014 * side, opacity=0.24)


def _setting(rng: np.random.Generator, kinds: Sequence[Kind]) -> tuple[Backdrop, Sequence[Kind]]:
    """A backdrop for a group, and the kinds that belong there. Indoors all do, as toys."""
    backdrop = pick(rng, (*OUTDOORS, shelves, shelves, table, studio))
    if backdrop not in OUTDOORS:
        return backdrop, kinds
    at_home = [kind for kind in kinds if backdrop in kind.backdrops]
    return (backdrop, at_home) if len(at_home) >= min(4, len(kinds)) else (shelves, kinds)


def _slots(rng: np.random.Generator, feet: Sequence[float], top: int, size: Size) -> list[Box]:
    """A row of squares that stand on `feet`, clear of `top`, the sides and each other."""
    room = size.width - _GROUP_GAP * (len(feet) + 1)
    sides = [
        int(min(rng.uniform(*_GROUP_SIDES) * min(size), room / 3, foot - top - _GROUP_GAP))
        for foot in feet
    ]
    spaces = rng.dirichlet([2] * (len(feet) + 1)) * (room - sum(sides))
    slots, x = [], 0
    for side, foot, space in zip(sides, feet, spaces[:-1], strict=True):
        x += _GROUP_GAP + int(space) + side
        slots.append(Box(x - side, int(foot) - side, x, int(foot)))
    return slots
