from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from m4forge.imaging.views import View, common_size, resize
from m4forge.rules.option_sets import plan_option_sets
from m4forge.rules.options import image_options
from m4forge.rules.pools import unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import SMALLEST_SIDE, spread
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.spatial3d.point_clouds import draw_cloud
from m4forge.rules.tasks.spatial3d.posed_views import surface_of
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_THUMBNAIL = Size(48, 36)
_VISIBLE_STEP, _LEAST_DIFFERING = 30, 0.12


@TASKS.register("reconstruction")
class Reconstruction(Generator):
    """Which point cloud is the reconstruction of the scene in these views?"""

    needs = ((Annotation.SET,), (Annotation.CAMERAS,), (Annotation.DEPTHS,))
    unanswerable_by = ("replace_answer_image",)
    blanks = ("count",)
    usual_wording = (
        "The first {count} images show one scene. Which of the others is its 3D reconstruction?",
        "Which point cloud was built from the first {count} images?",
        "Images 1 to {count} are views of one place. Which reconstruction has its shape?",
    )

    frames: int = Field(4, ge=2, le=MOST_IMAGES)
    """How many views an item shows, spread evenly over the sample's. Only they are fused."""
    same_category: bool = True
    """Whether the options are scenes of one category, so that the kind of place does not tell."""
    pool_size: int = Field(6, ge=2)
    """How many scenes a pool holds at least. More gives more items, and fewer groups."""

    @model_validator(mode="after")
    def _images_fit(self) -> Self:
        if self.frames + self.options > MOST_IMAGES:
            raise ValueError(f"An item has at most {MOST_IMAGES} images. Lower `frames`.")
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        reasons = {sample.id: self._unfit(sample) for sample in samples}
        plan = plan_option_sets(
            [sample for sample in samples if not reasons[sample.id]],
            rng,
            size=self.options + (self.unanswerable > 0),
            rounds=self.max_draws,
            # Two scans of one place would both be right.
            answer=unit_of,
            kind=lambda sample: sample.category if self.same_category else None,
            pool_size=self.pool_size,
        )
        dropped = [Drop(reason, id) for id, reason in reasons.items() if reason]
        return replace(plan, dropped=[*dropped, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        rows = [[studio.view(one, at) for at in spread(one, self.frames)] for one in draw.samples]
        size = common_size([view.size for view in chain(*rows)], SMALLEST_SIDE, self.max_side)
        drawn = [self._cloud(row[0], size, studio) for row in rows]
        if any(_alike(*pair) for pair in combinations(drawn, 2)):
            raise Skip("two reconstructions look alike")
        pictures = iter(studio.release([*drawn, *(view.fitted(size) for view in chain(*rows))]))
        clouds = list(islice(pictures, len(drawn)))
        records, first_place = [], studio.random.randrange(self.options)
        for at in range(len(clouds)):
            views = list(islice(pictures, self.frames))
            # With twins there is one scene more, and each cloud is the spare one of one item.
            own, *others = clouds[at:] + clouds[:at]
            wrong = studio.random.sample(others[: self.options - 1], self.options - 1)
            right = (first_place + at) % self.options
            shown, *twin = (
                [*views, *wrong[:right], cloud, *wrong[right:]]
                for cloud in (own, *others[self.options - 1 :])
            )
            record = self.ask(
                studio,
                shown,
                {"count": self.frames},
                "Each point cloud is seen from above and behind the cameras, coloured by height.",
                **image_options(self.frames, self.options, right),
                unanswerable={"replace_answer_image": studio.unanswerable(*twin)} if twin else {},
                evidence={"scenes": [cloud.sample for cloud in shown[self.frames :]]},
            )
            records.append(record)
        return records

    def _unfit(self, sample: Sample) -> str | None:
        if len(sample.images) < self.frames:
            return f"has fewer than {self.frames} images"
        if not len(sample.images) == len(sample.cameras) == len(sample.depths) or not all(
            sample.depths[at] and sample.cameras[at].intrinsics
            for at in spread(sample, self.frames)
        ):
            return "a view has no depth map or no intrinsics"
        if not all(camera.metric for camera in sample.cameras):
            return "its cameras are not in metres, as its depth maps are"
        return None

    def _cloud(self, view: View, size: Size, studio: Studio) -> View:
        sample, places = view.sample, spread(view.sample, self.frames)
        posed = ((sample.cameras[at], one) for at in places if (one := surface_of(sample, at)))
        pixels = studio.memo(
            ("cloud", sample.id, size, *places), lambda: draw_cloud(list(posed), size)
        )
        return view.edited(pixels, op="reconstruct", views=list(places))


def _alike(one: View, other: View) -> bool:
    ours, theirs = (resize(view.pixels, _THUMBNAIL).astype(int) for view in (one, other))
    return bool((np.abs(ours - theirs).max(2) > _VISIBLE_STEP).mean() < _LEAST_DIFFERING)
