"""Pairs of a sample's views, with the pose between them and the means to test it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from m4forge.imaging.reprojection import Pose, Surface, relative_pose, turn_of
from m4forge.imaging.views import View, within
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip
from m4forge.rules.tasks.spatial3d.pose_proofs import DepthProof, Features, MatchProof, Proof
from m4forge.rules.tasks.spatial3d.posed_views import surface_of
from m4forge.schemas.sample import Sample
from m4forge.schemas.space import Intrinsics

# Beyond this turn, two views are hard to relate by eye.
_MOST_DEGREES = 60


@dataclass(frozen=True, eq=False)
class Viewpoint:
    sample: Sample
    index: int

    @property
    def lens(self) -> Intrinsics:
        if lens := self.sample.cameras[self.index].intrinsics:
            return lens
        raise Skip("its cameras have no intrinsics, so its poses cannot be checked")

    @cached_property
    def surface(self) -> Surface | None:
        metric = self.sample.cameras[self.index].metric
        return surface_of(self.sample, self.index) if metric else None

    @cached_property
    def features(self) -> Features:
        return Features.of(self.sample, self.index, self.lens)

    def view(self, studio: Studio, longest: int) -> View:
        view = studio.view(self.sample, self.index)
        return view.resized(within(view.size, 1, longest))


@dataclass(frozen=True, eq=False)
class ViewPair:
    first: Viewpoint
    second: Viewpoint

    @cached_property
    def pose(self) -> Pose:
        cameras = self.first.sample.cameras
        return relative_pose(cameras[self.first.index], cameras[self.second.index])

    @cached_property
    def proof(self) -> Proof:
        if self.first.surface and self.second.surface:
            return DepthProof(self.first.surface, self.second.surface)
        return MatchProof(self.first.features, self.second.features)

    @cached_property
    def parallax(self) -> float:
        """The angle, in degrees, that the camera's step spans as the scene sees it."""
        step = math.hypot(*self.pose[:3, 3])
        return math.degrees(2 * math.atan2(step / 2, self.proof.distance(self.pose)))

    @property
    def reversed(self) -> "ViewPair":
        return ViewPair(self.second, self.first)

    def views(self, studio: Studio, longest: int) -> list[View]:
        return [self.first.view(studio, longest), self.second.view(studio, longest)]


def pairs_in(views: Sequence[tuple[Sample, int]]) -> Iterator[ViewPair]:
    """Of views of one sample, each in one order."""
    for together in grouped(views, lambda view: view[0].id).values():
        own = [Viewpoint(sample, at) for sample, at in together]
        for first, second in combinations(own, 2):
            pair = ViewPair(first, second)
            if turn_of(pair.pose) <= _MOST_DEGREES:
                yield pair
