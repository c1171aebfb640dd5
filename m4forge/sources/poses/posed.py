"""What the readers of cameras and depth share: a scene becomes runs of neighbouring views."""

import math
import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.schemas.settings import RecipePath
from m4forge.schemas.space import Camera, Depth
from m4forge.sources.base import Reading, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under, natural_order
from m4forge.sources.labels.sequences import SequenceSource
from m4forge.sources.poses.checks import poses_fit_depth
from m4forge.sources.poses.conventions import Axes, Direction, camera_from
from m4forge.sources.poses.neighbours import chained, spaced_out
from m4forge.sources.poses.shots import Scene, Shot, as_displayed, checked_depth


class _View(NamedTuple):
    shot: Shot
    camera: Camera | None = None
    depth: Depth | None = None


class ViewSource(SequenceSource):
    """A reader of views of scenes."""

    root: RecipePath
    """The folder of one scene, or a folder to search for scenes."""
    views: int = Field(16, ge=2, le=64)
    """The most views in one sample."""
    every: int = Field(1, ge=1)
    """Takes only every so many views."""
    ordered: bool = False
    """Whether the views are frames of a video, in the order of their names."""
    depth_units: float | None = Field(None, gt=0, allow_inf_nan=False)
    """How many make a metre. Default: the format's; else 1000, or 1 for floating-point maps."""

    @abstractmethod
    def scenes(self, drops: list[Drop]) -> Iterator[Scene]:
        """Each with its shots in the order in which they were taken, as far as that is known."""

    def missing(self) -> list[str]:
        return missing_paths(root=self.root)

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        drops: list[Drop] = []
        found = list(self.scenes(drops))
        drops += [Drop("scene without views", scene.name) for scene in found if not scene.shots]
        scenes = [scene for scene in found if scene.shots]
        if scenes:
            self.require_a_match([self.name_of(scene.shots[0].path) for scene in scenes])
        for scene in scenes:
            first = self.name_of(scene.shots[0].path)
            if (labels := self.labels_of(scene.name, first)) is None:
                drops.append(Drop("path does not match the pattern", first))
            elif views := self._views(scene._replace(shots=scene.shots[:: self.every]), drops):
                yield from self._samples(views, labels, reading)
        yield from drops

    def name_of(self, path: Path) -> str:
        folder = self.root if self.root.is_dir() else self.root.parent
        return Path(os.path.relpath(path, folder)).as_posix()

    def scene_name(self, folder: Path) -> str:
        return folder.name if (name := self.name_of(folder)) == "." else name

    def files_named(self, pattern: str, cure: str = "Check `root`.") -> list[Path]:
        names = sorted(files_under(self.root, [Path(pattern).suffix]), key=natural_order)
        if found := [self.root / name for name in names if Path(name).match(pattern)]:
            return found
        raise InputError(f"There is no {pattern} in {self.root}. {cure}")

    def _views(self, scene: Scene, drops: list[Drop]) -> list[_View]:
        views = self._with_depth([_View(shot) for shot in scene.shots], scene, drops)
        return [view for view in views if view.depth]

    def _with_depth(self, views: Sequence[_View], scene: Scene, drops: list[Drop]) -> list[_View]:
        units, checked = self.depth_units or scene.depth_units, []
        for shot, camera, _ in views:
            depth = None
            try:
                depth = checked_depth(shot.depth, shot.extent, units) if shot.depth else None
            except Unusable as problem:
                drops.append(problem.drop(self.name_of(shot.path)))
            checked.append(_View(shot, camera, depth))
        return checked

    def _samples(
        self, views: list[_View], labels: dict[str, Any], reading: Reading
    ) -> Iterator[Sample]:
        runs = math.ceil(len(views) / self.views)
        for number in range(runs):
            run = views[number * len(views) // runs : (number + 1) * len(views) // runs]
            group = labels["group"] or self.name_of(run[0].shot.path)
            for part in [[view] for view in run] if self.single_frames else [run]:
                shots, cameras, depths = zip(*part, strict=True)
                times = [shot.time for shot in shots if shot.time is not None]
                yield self.sample(
                    reading,
                    id=self.name_of(shots[0].path),
                    images=[self._image(shot) for shot in shots],
                    ordered=self.ordered,
                    times=times if self.ordered else (),
                    cameras=cameras if all(cameras) else (),
                    depths=depths if any(depths) else (),
                    **labels | {"group": group},
                )

    def _image(self, shot: Shot) -> SourceImage:
        name = self.name_of(shot.path)
        return SourceImage(location=str(shot.path), name=name, size=shot.extent.upright)


class PosedSource(ViewSource):
    """A reader of views whose cameras are known."""

    direction: Direction
    """Which way a pose takes points."""
    axes: Axes
    """A camera's: opencv has y down and z forward, opengl has y up and z backward."""
    metric: bool | None = None
    """Whether the poses are in metres. Default: whether they come with depth."""
    spacing: float = Field(3, ge=0, le=90)
    """Leaves out views that differ from the one before by fewer degrees than this."""

    def _views(self, scene: Scene, drops: list[Drop]) -> list[_View]:
        metric = any(shot.depth for shot in scene.shots) if self.metric is None else self.metric
        shots, cameras = [], []
        for shot in scene.shots:
            try:
                camera = camera_from(
                    shot.matrix,
                    direction=self.direction,
                    axes=self.axes,
                    intrinsics=shot.lens,
                    metric=metric,
                )
                cameras.append(as_displayed(camera, shot.extent))
                shots.append(shot)
            except Unusable as problem:
                drops.append(problem.drop(self.name_of(shot.path)))
        if not shots:
            return []
        order = list(range(len(shots))) if self.ordered else chained(cameras)
        kept = spaced_out(cameras, order, self.spacing)
        for at in np.setdiff1d(order, kept):
            drops.append(Drop("nearly the same view as another", self.name_of(shots[at].path)))
        views = self._with_depth([_View(shots[at], cameras[at]) for at in kept], scene, drops)
        deep = [(shot, depth) for shot, _, depth in views if depth]
        if not metric or poses_fit_depth(scene.name, deep, self.direction, self.axes):
            return views
        cure = "check the intrinsics, `depth_units` and `metric`"
        drops.append(Drop("poses that fit the depth in no convention", f"{scene.name} ({cure})"))
        return [view._replace(camera=None) for view in views]
