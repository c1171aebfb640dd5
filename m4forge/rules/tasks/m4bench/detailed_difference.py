import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from m4forge.imaging.edits import EDIT_KINDS, EditKind, Nature, Retouching, Target, differs_visibly
from m4forge.imaging.masks import Bitmap, decode_mask, piece_boxes, resize_mask, touches_edge
from m4forge.imaging.segments import find_segments, find_textures
from m4forge.imaging.views import View, common_size, within
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.real_changes import GRID, change_of, plan_real_changes
from m4forge.rules.tasks.m4bench.toggling import CANDIDATES, separate_edits, toggled_pair
from m4forge.rules.wording import box_convention, box_pair, spoken, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import NO_DIFFERENCE, Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_REAL_QUESTIONS = (
    "In which region is there {change} between the images? Ignore any other differences.",
    "Lighting and fine detail may differ everywhere. Which region shows {change}?",
    "Leaving other differences aside, where do the images show {change}?",
)

_SMALLEST_SIDE = 448
_SHORTEST_TARGET = 24
_LARGEST_TARGET_SHARE = 0.2
_MOST_DRAWS_ON_A_REAL_PAIR = 3
# A green face or a blue banana is no believable edit.
_OF_FIXED_COLOUR = frozenset({"person", "animal", "food"})


@TASKS.register("detailed_difference")
class DetailedDifference(Generator):
    """Which region changed, if any? From edits to single photos, or from real pairs."""

    needs = ((Annotation.IMAGE, Annotation.CHANGE),)
    also_uses = (Annotation.OBJECTS,)
    key_is_its_edit = True
    covers = (
        "m4bench:Detailed_Difference_Generated_Images",
        "m4bench:Detailed_Difference_Natural_Images",
    )
    usual_wording = (
        "In which region, if any, do the two images differ?",
        "At most one thing differs between the images. Where is it?",
        "Compare the images closely. Which region has changed, if one has?",
        "Which option marks a difference between image 1 and image 2?",
    )
    blanks = ("change",)
    takes_options = proves_twins = False
    may_show_no_difference = True
    outcomes = CANDIDATES + 1

    edits: tuple[EditKind, ...] = Field(EDIT_KINDS, min_length=1)
    """The edits that may be made to single photos."""
    patches: bool | None = None
    """Whether to edit unlabelled patches where masks are few. Default: unless models looked."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pairs = [sample for sample in samples if sample.change]
        if not pairs:
            # Three options and four both divide twelve.
            counts = {_fewest_regions(sample) + 1 for sample in samples}
            return self.plan_singly(samples, rng, math.lcm(self.outcomes, *counts))
        chosen = "max_draws" in self.model_fields_set
        plan = plan_real_changes(
            pairs, rng, self.max_draws if chosen else _MOST_DRAWS_ON_A_REAL_PAIR, self._shown_size
        )
        singles = [Drop("a single photo among real pairs", s.id) for s in samples if not s.change]
        return replace(plan, dropped=[*plan.dropped, *singles])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        if draw.samples[0].change:
            return self._from_real_pairs(draw, studio)
        return [self._from_one_photo(draw, studio)]

    def _shown_size(self, size: Size) -> Size:
        return within(size, _SMALLEST_SIDE, self.max_side)

    def _from_one_photo(self, draw: Draw, studio: Studio) -> Record:
        sample, random = draw.samples[0], studio.random
        original = studio.view(sample)
        view = original.resized(self._shown_size(original.size))
        patches = "objects" not in sample.labelled_by if self.patches is None else self.patches
        retouching = studio.memo(
            ("targets", sample.id), lambda: _retouching(original, view, patches)
        )
        if len(retouching.targets) < (fewest := _fewest_regions(sample)):
            raise Unusable("too few regions that are large and clear enough")
        edits = separate_edits(retouching, self.edits, random, fewest)

        outcome = draw.outcome % (len(edits) + 1)
        views, evidence = toggled_pair(view, edits, outcome, random)
        change = edits[outcome].kind if outcome < len(edits) else "unchanged"
        pictures = studio.release(
            [version.with_grain(random).filed_under(view.stem, change) for version in views]
        )
        regions, options = _options([edit.target.box for edit in edits] + [None])
        blanks = {"change": "a difference"}
        return self.ask(
            studio,
            pictures,
            blanks,
            box_convention(pictures),
            question=with_images(self.any_wording(studio, blanks)),
            regions=regions,
            candidates=options,
            answer=options[outcome],
            evidence=evidence,
        )

    def _from_real_pairs(self, draw: Draw, studio: Studio) -> list[Record]:
        changes = [change_of(sample) for sample in draw.samples]
        size = common_size([change.size for change in changes], _SMALLEST_SIDE, self.max_side)
        boxes = [box and box.rescaled(GRID, size) for box in draw.detail]
        views = []
        for sample, box in zip(draw.samples, boxes, strict=True):
            before, after = (studio.view(sample, index).resized(size) for index in (0, 1))
            # A change that a model found has shown its outline, as a clear bottle does too.
            shows = not box or "change" in sample.labelled_by
            if not (shows or differs_visibly(before.pixels[box.slices], after.pixels[box.slices])):
                raise Skip("a labelled change is too faint to see")
            views += [
                before.with_grain(studio.random).filed_under(sample.id, "before"),
                after.with_grain(studio.random).filed_under(sample.id, "after"),
            ]
        pictures = studio.release(views)

        label = changes[0].label
        named = f"a change in the {spoken(label)}" if label else "a clear change in content"
        question = with_images(self.any_wording(studio, {"change": named}, _REAL_QUESTIONS))
        regions, options = _options(boxes)
        return [
            self.ask(
                studio,
                pictures[2 * index : 2 * index + 2],
                {"change": named},
                box_convention(pictures),
                question=question,
                regions=regions,
                candidates=options,
                answer=options[index],
                evidence={"changed": [list(b.rescaled(change.size, size)) for b in change.boxes]},
            )
            for index, change in enumerate(changes)
        ]


def _fewest_regions(sample: Sample) -> int:
    """Few photos have three objects that lie apart and that a detector is sure of."""
    return CANDIDATES - ("objects" in sample.labelled_by)


def _options(boxes: Sequence[Box | None]) -> tuple[list[Region], list[str]]:
    regions, options = [], []
    for index, box in enumerate(boxes):
        pair = [Region(name=f"r{index}_{i + 1}", image=i, box=box) for i in (0, 1) if box]
        regions += pair
        options.append(box_pair(*pair) if pair else NO_DIFFERENCE)
    return regions, options


def _retouching(original: View, view: View, patches: bool) -> Retouching:
    targets, occupied = [], np.zeros(view.pixels.shape[:2], bool)
    for thing in view.sample.objects:
        if thing.mask is None:
            continue
        mask = resize_mask(decode_mask(thing.mask, original.size), view.size)
        if mask.mean() < _LARGEST_TARGET_SHARE:
            occupied |= mask
        target = Target(thing.category, mask, _believable_edits(thing, mask))
        if thing.is_clear and _is_askable(target):
            targets.append(target)
    if patches and len(targets) < CANDIDATES + 2:
        targets += _patch_targets(view)
    return Retouching(view.pixels, targets, occupied)


def _believable_edits(thing: Object, mask: Bitmap) -> frozenset[EditKind]:
    kinds: set[EditKind] = {"remove", "replace"}
    if _OF_FIXED_COLOUR.isdisjoint({thing.category, thing.supercategory}):
        kinds.add("recolour")
    if not touches_edge(mask) and len(piece_boxes(mask)) == 1:
        kinds.add("flip")
    return frozenset(kinds)


def _patch_targets(view: View) -> list[Target]:
    """Patches, for photos with too few masks. None lies on a labelled living thing."""
    annotated = view.image.size or view.size
    spared = [
        thing.box.rescaled(annotated, view.size)
        for thing in view.sample.objects
        if not _OF_FIXED_COLOUR.isdisjoint({thing.category, thing.supercategory})
    ]
    kinds: frozenset[EditKind] = frozenset({"recolour", "remove"})
    targets = [Target("patch", mask, kinds, Nature.COLOUR) for mask in find_segments(view.pixels)]
    if not any(thing.mask for thing in view.sample.objects):
        flip: frozenset[EditKind] = frozenset({"flip"})
        targets += [
            Target("patch", mask, flip, Nature.TEXTURE) for mask in find_textures(view.pixels)
        ]
    return [
        target
        for target in targets
        if _is_askable(target) and not any(_mostly_in(target.outline, box) for box in spared)
    ]


def _mostly_in(inner: Box, outer: Box) -> bool:
    return 2 * inner.intersection(outer).area > inner.area


def _is_askable(target: Target) -> bool:
    outline = target.outline
    return (
        min(outline.width, outline.height) >= _SHORTEST_TARGET
        and outline.area <= _LARGEST_TARGET_SHARE * target.mask.size
        and target.mask[outline.slices].mean() >= 0.3
    )
