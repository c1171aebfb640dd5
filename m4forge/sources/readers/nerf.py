"""NeRF's transforms.json, as Blender scripts, instant-ngp and nerfstudio write it."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Intrinsics
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import ImageFolder, is_file, natural_order
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.io.text import load_json, open_bytes
from m4forge.sources.poses.conventions import Axes, Direction
from m4forge.sources.poses.posed import PosedSource
from m4forge.sources.poses.shots import Scene, Shot, checked_lens

_ENDINGS = ("", *sorted(IMAGE_SUFFIXES), *sorted(map(str.upper, IMAGE_SUFFIXES)))
_PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL")


@SOURCES.register("nerf")
class Nerf(PosedSource):
    """Views with the cameras of a transforms.json."""

    direction: Direction = "camera_to_world"
    """Which way a pose takes points."""
    axes: Axes = "opengl"
    """A camera's: opencv has y down and z forward, opengl has y up and z backward."""

    def scenes(self, drops: list[Drop]) -> Iterator[Scene]:
        cure = "Set `root` to the file, if it has another name."
        files = self.files_named("transforms*.json", cure) if self.root.is_dir() else [self.root]
        listed: set[Path] = set()
        for file in files:
            with open_bytes(file) as opened:
                content = load_json(opened, self.name_of(file), self.encoding)
            if not isinstance(content, dict) or not isinstance(content.get("frames"), list):
                raise InputError(f"{file} has no list of `frames`. Is it a NeRF transforms file?")
            shots, folder = [], ImageFolder(file.parent)
            for number, frame in enumerate(content["frames"], 1):
                entry = content | frame if isinstance(frame, dict) else {}
                try:
                    shot = _shot(entry, folder)
                    if shot.path in listed:
                        raise Unusable("listed twice")
                    listed.add(shot.path)
                    shots.append(shot)
                except Unusable as problem:
                    name = entry.get("file_path") or f"frame {number}"
                    drops.append(problem.drop(f"{self.name_of(file)}: {name}"))
            shots.sort(key=lambda shot: natural_order(str(shot.path)))
            scale = content.get("integer_depth_scale")
            units = 1 / scale if isinstance(scale, int | float) and scale > 0 else None
            yield Scene(self.scene_name(file.parent), shots, units)


def _shot(entry: dict[str, Any], folder: ImageFolder) -> Shot:
    if not isinstance(written := entry.get("file_path"), str):
        raise Unusable("frame without a file_path")
    stem = folder.image(written).location
    path = next(filter(is_file, (Path(stem + ending) for ending in _ENDINGS)), Path(stem))
    extent = measure_file(path)
    try:
        lens = _lens(entry, extent.stored)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise Unusable("unusable intrinsics", "they must be numbers") from error
    depth = entry.get("depth_file_path") or entry.get("depth_path")
    depth_path = Path(folder.image(str(depth)).location) if depth else None
    return Shot(path, extent, entry.get("transform_matrix", ()), lens, depth_path)


def _lens(entry: dict[str, Any], stored: Size) -> Intrinsics | None:
    """The format puts the first pixel's centre at (0.5, 0.5), as we do."""
    model = "fisheye" if entry.get("is_fisheye") else entry.get("camera_model") or "OPENCV"
    if model not in _PERSPECTIVE:
        raise Unusable("unsupported camera model", str(model))

    def number(key: str, default: float = 0) -> float:
        return default if entry.get(key) is None else float(entry[key])

    def focal(axis: str, side: int) -> float:
        angle = number(f"camera_angle_{axis}")
        return number(f"fl_{axis}", angle and side / 2 / math.tan(angle / 2))

    size = Size(round(number("w", stored.width)), round(number("h", stored.height)))
    fx, fy = focal("x", size.width), focal("y", size.height)
    if not (fx or fy):
        return None
    centre = number("cx", size.width / 2), number("cy", size.height / 2)
    distortion = map(number, ("k1", "k2", "p1", "p2", "k3"))
    return checked_lens(size, fx or fy, fy or fx, *centre, *distortion)
