"""Images with a depth map each, found by their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.drops import Drop
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import UNSUPPORTED_SUFFIXES, files_under, natural_order
from m4forge.sources.io.matching import without_image_suffix
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.poses.posed import ViewSource
from m4forge.sources.poses.shots import Scene, Shot

NAME = "{name}"


def _names_a_view(template: str) -> str:
    if template.count(NAME) != 1:
        raise ValueError(f'should contain {NAME} once, as in "depth/{NAME}.png"')
    return template.replace("\\", "/").removeprefix("./")


Template = Annotated[str, AfterValidator(_names_a_view)]
"""A file's path within its scene's folder, with {name} for what a view's files have in common."""


class NamedViews(ViewSource):
    """A reader of views whose files are named after each other."""

    images: Template = NAME
    """Such as "{name}.color.png" or "color/{name}". Without an extension, any will do."""
    depths: Template | None = None
    """Such as "{name}.depth.png" or "depth/{name}.npy"."""

    def scenes(self, drops: list[Drop]) -> Iterator[Scene]:
        for folder, images in self._by_scene(drops).items():
            shots = []
            for name, path in images:
                try:
                    shots.append(self.shot(folder, name, path))
                except Unusable as problem:
                    drops.append(problem.drop(self.name_of(path)))
            yield Scene(self.scene_name(folder), shots)

    def shot(self, folder: Path, name: str, path: Path) -> Shot:
        return Shot(path, measure_file(path), depth=self._depth(folder, name))

    def _depth(self, folder: Path, name: str) -> Path | None:
        return folder / self.depths.replace(NAME, name) if self.depths else None

    def _by_scene(self, drops: list[Drop]) -> dict[Path, list[tuple[str, Path]]]:
        before, after = map(re.escape, self.images.split(NAME))
        ending = r"\.\w+" * (without_image_suffix(self.images) == self.images)
        pattern = re.compile(rf"(.*/)?{before}([^/]+){after}{ending}", re.IGNORECASE)
        files = sorted(
            files_under(self.root, {*IMAGE_SUFFIXES, *UNSUPPORTED_SUFFIXES}), key=natural_order
        )
        found = [
            (self.root / (match[1] or ""), match[2], self.root / file)
            for file in files
            if (match := pattern.fullmatch(file))
        ]
        depths = {self._depth(folder, name) for folder, name, _ in found}
        scenes = defaultdict(list)
        for folder, name, path in found:
            if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
                drops.append(Drop("unsupported image format", self.name_of(path)))
            elif path not in depths:
                scenes[folder].append((name, path))
        if not scenes:
            hint = f"It has files such as {files[0]}." if files else "Check `root`."
            raise InputError(f"No image in {self.root} fits `images: {self.images}`. {hint}")
        return scenes


@SOURCES.register("rgbd")
class Rgbd(NamedViews):
    """Images with depth maps, and no cameras."""

    depths: Template
    """Such as "{name}.depth.png" or "depth/{name}.npy"."""
