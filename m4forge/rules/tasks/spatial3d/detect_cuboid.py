from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from pydantic import Field

from m4forge.imaging.reprojection import relative_pose, turn_of
from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.option_sets import compatible_sets, side_by_side
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import spread
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.spatial3d.cuboids import (
    BOX_CONVENTION,
    Placed,
    camera_in_words,
    hidden_by_depth,
    in_frame,
    in_plain_sight,
    lens_of,
    placed,
    present,
    unfit_cameras,
)
from m4forge.rules.tasks.spatial3d.posed_views import surface_of, uncropped
from m4forge.rules.wording import category_noun
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample
from m4forge.schemas.space import Camera, Cuboid

_DISTANCE_RATIO = 1.7
# In metres. Options give a centre to a tenth of one.
_LEAST_GAP, _MOST_DRIFT = 0.2, 0.1
_MOST_TURN = 0.75
"""From one shown image to the next, as a share of the field of view."""


class _Target(NamedTuple):
    sample: Sample
    cuboid: Cuboid
    box: Placed
    shown: tuple[int, ...]
    seen_in: tuple[int, ...]


@TASKS.register("detect_cuboid")
class DetectCuboid(Generator):
    """Which 3D box, measured from the first image's camera, is the named object's?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SET,), (Annotation.CAMERAS,), (Annotation.CUBOIDS,))
    blanks = vital_blanks = ("object",)
    usual_wording = (
        "Which is the 3D bounding box of the {object}?",
        "Find the {object} in these views. Which 3D box encloses it?",
        "Seen from the camera of image 1, where is the 3D box of the {object}?",
    )

    frames: int = Field(6, ge=2, le=MOST_IMAGES)
    """How many views an item shows, spread evenly over the sample's."""
    beyond_first: bool = True
    """Whether the object must lie outside image 1, so that the views have to be joined up."""
    least_angle: float = Field(45, ge=10, le=90)
    """Degrees between two options' directions, unless one is 1.7 times as far as the other."""
    pool_size: int = Field(16, ge=2)
    """How many scenes a pool holds at least. More gives more items, and fewer groups."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        targets, dropped = {}, []
        for sample in samples:
            reason = unfit_cameras(sample) or self._unfit_views(sample)
            if found := [] if reason else list(self._targets(sample)):
                targets[sample.id] = found
            else:
                reason = reason or "no still object is alone of its name and placed to be asked for"
                dropped.append(Drop(reason, sample.id))
        fit = [sample for sample in samples if sample.id in targets]
        schedules = []
        for pool in make_pools(fit, rng, enough=lambda some: len(some) >= self.pool_size):
            own = [target for sample in pool.samples for target in targets[sample.id]]
            schedules.append(rounds := list(self._rounds(pool, own, rng)))
            used = {sample.id for draw in chain(*rounds) for sample in draw.samples}
            reason = f"no {self.options} scenes have an object of one name in distinct places"
            dropped += [Drop(reason, one.id) for one in pool.samples if one.id not in used]
        return Plan(side_by_side(schedules), records_per_draw=self.options, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        targets: list[_Target] = draw.detail
        if not all(map(_confirmed_by_depth, targets)):
            raise Skip("something without a box hides an object")
        rows = [
            uncropped(studio, sample, target.shown, self.max_side)
            for sample, target in zip(draw.samples, targets, strict=True)
        ]
        pictures = iter(studio.release(list(chain(*rows))))
        records = []
        for (sample, cuboid, box, shown, seen_in), row in zip(targets, rows, strict=True):
            camera = camera_in_words(sample.cameras[shown[0]], cuboid, 1, row[0].size)
            record = self.ask(
                studio,
                list(islice(pictures, len(row))),
                {"object": category_noun(cuboid.category)},
                f"All boxes refer to the camera of image 1. {BOX_CONVENTION} {camera}",
                answer=str(box),
                candidates=tuple(sorted(str(target.box) for target in targets)),
                evidence={"object": cuboid.id, "seen_in": [shown.index(at) + 1 for at in seen_in]},
            )
            records.append(record)
        return records

    def _unfit_views(self, sample: Sample) -> str | None:
        cameras = [sample.cameras[at] for at in spread(sample, self.frames)]
        if any(_turns_away(*pair) for pair in pairwise(cameras)):
            return "the camera turns too far between views to join them up; raise `frames`"
        return None

    def _targets(self, sample: Sample) -> Iterator[_Target]:
        """Either end of the views can be image 1."""
        views = tuple(spread(sample, self.frames))
        objects = grouped(sample.cuboids, lambda cuboid: cuboid.id).values()
        nouns = [category_noun(boxes[0].category) for boxes in objects]
        for boxes, noun in zip(objects, nouns, strict=True):
            alone = sum(overlap(noun, other) for other in nouns) == 1
            if noun == "object" or not (alone and _stands_still(boxes)):
                continue
            cuboid, boxed = boxes[0], {box.image for box in boxes}
            orders = [
                shown
                for shown in (views, views[::-1])
                if not (self.beyond_first and in_frame(cuboid, sample.cameras[shown[0]]))
            ]
            seen_in = tuple(
                at
                for at in (views if orders else ())
                if boxed & {None, at}
                and in_plain_sight(cuboid, sample.cameras[at], present(sample, at))
            )
            for shown in orders if seen_in else ():
                box = placed(cuboid, sample.cameras[shown[0]])
                yield _Target(sample, cuboid, box, shown, seen_in)

    def _rounds(self, pool: Pool, targets: list[_Target], rng: KeyedRng) -> Iterator[list[Draw]]:
        kinds = grouped(targets, lambda one: (category_noun(one.cuboid.category), len(one.shown)))
        asked = set()
        for turn in range(self.max_draws):
            draws = []
            for rivals in chain(*(self._rivals(alike, rng, turn) for alike in kinds.values())):
                key = "|".join(sorted(map(_name, rivals)))
                if key not in asked:
                    asked.add(key)
                    draws.append(Draw(key, tuple(t.sample for t in rivals), pool.id, detail=rivals))
            yield draws

    def _rivals(self, alike: list[_Target], rng: KeyedRng, turn: int) -> list[list[_Target]]:
        order = rng.shuffled(alike, key=lambda target: (turn, _name(target)))
        chosen = {target.sample.id: target for target in order}

        def clash(one: Sample, other: Sample) -> bool:
            return not self._apart(chosen[one.id].box, chosen[other.id].box)

        samples = [target.sample for target in chosen.values()]
        sets = compatible_sets(samples, rng, turn, self.options, lambda sample: sample.id, clash)
        return [[chosen[sample.id] for sample in some] for some in sets]

    def _apart(self, one: Placed, other: Placed) -> bool:
        """On the floor plan, as heights are hard to judge."""
        near, far = sorted((complex(*box.centre[::2]) for box in (one, other)), key=abs)
        turned = abs(np.angle(far * near.conjugate(), deg=True)) >= self.least_angle
        further = abs(far) >= _DISTANCE_RATIO * abs(near)
        return abs(far - near) >= _LEAST_GAP and bool(turned or further)


def _name(target: _Target) -> str:
    return f"{target.sample.id}/{target.cuboid.id}/{target.shown[0]}"


def _stands_still(boxes: list[Cuboid]) -> bool:
    """A table with a row for each frame repeats the box of what does not move."""
    if len(boxes) == 1:
        return boxes[0].image is None
    return bool(np.ptp([box.centre for box in boxes], axis=0).max() <= _MOST_DRIFT)


def _turns_away(one: Camera, other: Camera) -> bool:
    lens = lens_of(one)
    field = 2 * np.degrees(np.arctan(lens.size.width / 2 / lens.fx))
    return bool(turn_of(relative_pose(one, other)) > _MOST_TURN * field)


def _confirmed_by_depth(target: _Target) -> bool:
    for at in target.seen_in:
        surface = surface_of(target.sample, at)
        if not (surface and hidden_by_depth(target.cuboid, target.sample.cameras[at], surface)):
            return True
    return False
