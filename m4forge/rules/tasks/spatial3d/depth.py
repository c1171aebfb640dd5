from collections.abc import Sequence
from random import Random

from pydantic import Field

from m4forge.imaging.views import within
from m4forge.rules.options import image_options
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS
from m4forge.rules.tasks.spatial3d.depth_views import DepthView
from m4forge.rules.tasks.spatial3d.view_sets import SetPicker, ViewSets
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_SCALE = (
    "In a depth map, red is near, yellow and green lie between, and blue is far. Each map has a "
    "scale of its own, and is black where the depth is unknown."
)


class _Maps(SetPicker[DepthView]):
    def __init__(
        self, views: Sequence[DepthView], sizes: Sequence[int], random: Random, least: float
    ) -> None:
        super().__init__(views, sizes, random)
        self._least_difference = least

    def check(self, candidate: DepthView) -> None:
        _ = candidate.nearness

    def apart(self, one: DepthView, other: DepthView) -> bool:
        return one.difference(other) >= self._least_difference


@TASKS.register("depth")
class DepthReading(ViewSets[DepthView]):
    """Which depth map belongs to the view?"""

    needs = ((Annotation.DEPTHS,),)
    unanswerable_by = ("replace_answer_image",)
    usual_wording = (
        "Which image is the depth map of image 1?",
        "Which map shows how far away everything in image 1 is?",
        "One depth map was taken from the same spot as image 1. Which?",
    )

    min_difference: float = Field(0.12, ge=0.05, le=0.5)
    """How much any two maps differ on average, as a share of the colour scale."""

    def enough(self, samples: Sequence[Sample]) -> bool:
        """Some maps will be too alike, and a twin takes a spare one."""
        return sum(bool(depth) for one in samples for depth in one.depths) >= 3 * self.options

    def usable_views(self, sample: Sample) -> list[int]:
        return [at for at, depth in enumerate(sample.depths) if depth]

    def picker(self, samples: Sequence[Sample], random: Random) -> SetPicker[DepthView]:
        views = [
            DepthView(sample, at, depth, within(size, 1, self.max_side))
            for sample, at in self.views_of_one_size(samples)
            if (depth := sample.depths[at]) and (size := sample.images[at].size)
        ]
        return _Maps(views, self.option_counts, random, self.min_difference)

    def records(
        self, members: list[DepthView], picker: SetPicker[DepthView], studio: Studio
    ) -> list[Record]:
        count, views = len(members), studio.random.sample(members, len(members))
        spare = picker.spare_for(views, studio.random) if self.unanswerable else None
        maps = [view.map(studio) for view in (*views, spare) if view]
        pictures = studio.release([*(view.photo(studio) for view in views), *maps])
        offered = pictures[count : 2 * count]
        return [
            self.ask(
                studio,
                [photo, *offered],
                convention=_SCALE,
                **image_options(1, count, at),
                evidence={"differences": [round(views[at].difference(one), 3) for one in views]},
                unanswerable={
                    "replace_answer_image": studio.unanswerable(
                        [photo, *offered[:at], pictures[-1], *offered[at + 1 :]]
                    )
                }
                if spare
                else {},
            )
            for at, photo in enumerate(pictures[:count])
        ]
