"""COLMAP's text model: cameras.txt and images.txt."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Intrinsics
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import named_image, natural_order
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.io.number_files import data_lines, fields_of
from m4forge.sources.poses.conventions import Axes, Direction, quaternion_pose
from m4forge.sources.poses.posed import PosedSource
from m4forge.sources.poses.shots import Scene, Shot, checked_lens
from m4forge.sources.tables.tabular import cell_id

_PARAMETERS = {
    "SIMPLE_PINHOLE": (0, 0, 1, 2),
    "SIMPLE_RADIAL": (0, 0, 1, 2, 3),
    "RADIAL": (0, 0, 1, 2, 3, 4),
    "PINHOLE": range(4),
    "OPENCV": range(8),
    "FULL_OPENCV": range(12),
}
"""Where fx, fy, cx, cy and OpenCV's distortion stand. Pixels are counted as we count them."""


@SOURCES.register("colmap")
class Colmap(PosedSource):
    """Views with the cameras of a COLMAP text model."""

    images: str = "images"
    """The folder of images: beside the model, or in a folder above it."""
    direction: Direction = "world_to_camera"
    """Which way a pose takes points."""
    axes: Axes = "opencv"
    """A camera's: opencv has y down and z forward, opengl has y up and z backward."""

    def scenes(self, drops: list[Drop]) -> Iterator[Scene]:
        cure = "A binary model needs `colmap model_converter --output_type TXT` first."
        for file in self.files_named("images.txt", cure):
            folder = self._image_folder(file)
            lenses = dict(_lenses(file.with_name("cameras.txt"), self.encoding))
            shots = []
            for number, line in _image_lines(file, self.encoding):
                try:
                    shots.append(_shot(line, lenses, folder))
                except Unusable as problem:
                    drops.append(problem.drop(f"{self.name_of(file)}, line {number}"))
            shots.sort(key=lambda shot: natural_order(str(shot.path)))
            yield Scene(self.scene_name(folder.parent), shots)

    def _image_folder(self, model: Path) -> Path:
        for above in model.parents[:3]:
            if (folder := Path(named_image(self.images, above).location)).is_dir():
                return folder
        raise InputError(
            f"There is no folder '{self.images}' beside or above {model}. Set `images`."
        )


def _lenses(file: Path, encoding: str) -> Iterator[tuple[str, Intrinsics | Unusable]]:
    for number, line in data_lines(file, encoding):
        try:
            id, model, *rest = fields_of(line)
            id = cell_id(id) or id
            width, height, *numbers = map(float, rest)
            if model not in _PARAMETERS:
                yield id, Unusable("unsupported camera model", f"{model}; undistort the images")
                continue
            if len(numbers) != max(_PARAMETERS[model]) + 1:
                raise ValueError(model)
            size = Size(int(width), int(height))
            yield id, checked_lens(size, *(numbers[at] for at in _PARAMETERS[model]))
        except (ValueError, OverflowError, Unusable) as error:
            raise InputError(
                f"{file}, line {number}: expected CAMERA_ID MODEL WIDTH HEIGHT and that model's "
                "parameters. Correct it, or export the model again."
            ) from error


def _image_lines(file: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Not by counting: the line of points after each may be empty, and editors remove those."""
    for number, line in data_lines(file, encoding):
        fields = line.split()
        if len(fields) % 3 or not fields[-1].lstrip("-").isdigit():
            yield number, line


def _shot(line: str, lenses: Mapping[str, Intrinsics | Unusable], folder: Path) -> Shot:
    try:
        _, *numbers, camera, name = line.split(maxsplit=9)
        w, x, y, z, *shift = map(float, numbers)
        matrix = quaternion_pose((x, y, z, w), shift)
    except ValueError as error:
        expected = "expected IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME"
        raise Unusable("unreadable pose", expected) from error
    lens = lenses.get(cell_id(camera) or "", Unusable("camera not in cameras.txt", camera))
    if isinstance(lens, Unusable):
        raise lens
    path = Path(named_image(name, folder).location)
    try:
        return Shot(path, measure_file(path), matrix, lens)
    except Unusable as problem:
        raise Unusable(problem.reason, name) from problem
