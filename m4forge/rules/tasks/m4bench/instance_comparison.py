import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
from pydantic import Field

from m4forge.imaging.edits import EDIT_KINDS, Edit, EditKind, Retouching, Target
from m4forge.imaging.masks import resize_mask
from m4forge.imaging.pixels import size_of
from m4forge.imaging.views import View, within
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.parts import long_side, pieces, subjects
from m4forge.rules.tasks.m4bench.reframing import Reframing, reframe
from m4forge.rules.tasks.m4bench.toggling import CANDIDATES, separate_edits, toggled_pair
from m4forge.rules.wording import box_convention, box_pair, category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import NO_DIFFERENCE, Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_SHORTEST_PART = 18
_LARGEST_PART_SHARE = 0.45
_LEAST_SHIFT = 20
_FRAMING_TRIES = 6


@TASKS.register("instance_comparison")
class InstanceComparison(Generator):
    """Which corresponding part differs, if any? One part is changed in a reframed view."""

    needs = ((Annotation.PARTS,),)
    covers = (
        "m4bench:Instance_Comparison_With_Visual_Prompt",
        "m4bench:Instance_Comparison_WithOut_Visual_Prompt",
    )
    usual_wording = (
        "Which corresponding part of the {category}, if any, differs between the images?",
        "Framing and lighting aside, at most one part of the {category} is not the same. "
        "Which one?",
        "Compare the {category} in image 1 with the one in image 2, part by part. "
        "Which part differs?",
        "Which pair of boxes, if any, marks a part where one {category} is unlike the other?",
    )
    blanks = ("category",)
    takes_options = proves_twins = False
    may_show_no_difference = True
    outcomes = CANDIDATES + 1

    min_object_size: int = Field(140, ge=32)
    """The longer side of the smallest object to ask about, in source pixels."""
    edits: tuple[EditKind, ...] = Field(("recolour", "remove"), min_length=1)
    """The edits that may be made to a part."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        plan = super().plan([sample for sample in samples if self._subjects(sample)], rng)
        reason = "no large object with three part masks"
        dropped = [Drop(reason, sample.id) for sample in samples if not self._subjects(sample)]
        return replace(plan, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        sample, random = draw.samples[0], studio.random
        if not (things := self._subjects(sample)):
            raise Unusable("no large object with three part masks")
        thing, original = random.choice(things), studio.view(sample)
        # Edits are judged for visibility at about the scale at which they are shown.
        frame = within(original.size, 448, min(640, self.max_side))
        scale = min(1, max(frame) / long_side(thing.box))
        view = original.resized(Size(*(max(1, round(side * scale)) for side in original.size)))
        whole = thing.box.rescaled(original.size, view.size)

        retouching = studio.memo(
            ("parts", sample.id, thing.id),
            lambda: Retouching(view.pixels, _parts(thing, original, view)),
        )
        edits, windows = self._choose(retouching, whole, frame, random)

        versions, evidence = toggled_pair(view, edits, draw.outcome, random)
        change = edits[draw.outcome].target.label if draw.outcome < CANDIDATES else "unchanged"
        pictures = studio.release(
            [
                _relit(window.view(version), random).filed_under(thing.category, change)
                for window, version in zip(windows, versions, strict=True)
            ]
        )
        pairs = [
            [
                Region(name=f"r{index}_{image + 1}", image=image, box=_part_box(window, edit))
                for image, window in enumerate(windows)
            ]
            for index, edit in enumerate(edits)
        ]
        objects = [
            Region(
                name=f"object_{image + 1}",
                image=image,
                box=window.box(whole).intersection(Box.whole(frame)),
                role="object",
            )
            for image, window in enumerate(windows)
        ]
        options = [box_pair(*pair) for pair in pairs] + [NO_DIFFERENCE]
        blanks = {"category": category_noun(thing.category)}
        record = self.ask(
            studio,
            pictures,
            blanks,
            box_convention(pictures),
            question=with_images(self.any_wording(studio, blanks)),
            regions=[region for pair in pairs for region in pair] + objects,
            candidates=options,
            answer=options[draw.outcome],
            evidence={"object": thing.id, **evidence},
        )
        return [record]

    def _subjects(self, sample: Sample) -> list[Object]:
        return [
            thing
            for thing in subjects(sample.objects, self.min_object_size)
            if sum(part.mask is not None for part in thing.parts) >= CANDIDATES
        ]

    def _choose(
        self, retouching: Retouching, whole: Box, frame: Size, random: random.Random
    ) -> tuple[list[Edit], list[Reframing]]:
        """Three edits, and two different windows that both show them clearly and apart."""
        size = size_of(retouching.pixels)
        failure = Skip("no two framings that show three parts apart")
        for _ in range(_FRAMING_TRIES):
            try:
                edits = separate_edits(retouching, self.edits, random)
            except Skip as skip:
                failure = skip
                continue
            kept = [edit.target.box for edit in edits]
            first, second = (reframe(size, whole, kept, frame, random) for _ in range(2))
            if first and second and _show_clearly(first, second, edits):
                return edits, [first, second]
        raise failure


def _parts(thing: Object, original: View, view: View) -> list[Target]:
    targets = []
    for part in thing.parts:
        for place, shape in pieces(part, original.size) if part.mask else ():
            mask = np.zeros(original.pixels.shape[:2], bool)
            mask[place.slices] = shape
            mask = resize_mask(mask, view.size)
            target = Target(part.name, mask, frozenset(EDIT_KINDS))
            outline, whole = target.outline, thing.box.rescaled(original.size, view.size)
            if (
                min(outline.width, outline.height) >= _SHORTEST_PART
                and outline.area <= _LARGEST_PART_SHARE * whole.area
            ):
                targets.append(target)
    return targets


def _part_box(window: Reframing, edit: Edit) -> Box:
    return window.mask_box(edit.target.mask).grown(3).intersection(Box.whole(window.frame))


def _show_clearly(first: Reframing, second: Reframing, edits: list[Edit]) -> bool:
    boxes = [[_part_box(window, edit) for edit in edits] for window in (first, second)]
    shift = max(math.dist(one.centre, other.centre) for one, other in zip(*boxes, strict=True))
    return (
        shift >= _LEAST_SHIFT
        and all(min(box.width, box.height) >= _SHORTEST_PART + 6 for row in boxes for box in row)
        and not any(one.overlaps(other) for row in boxes for one, other in combinations(row, 2))
    )


def _relit(view: View, random: random.Random) -> View:
    gain = round(random.uniform(0.94, 1.06), 3)
    pixels = np.asarray(cv2.convertScaleAbs(view.pixels, alpha=gain), np.uint8)
    return view.edited(pixels, op="exposure", gain=gain)
