"""Recognises views with cameras or depth."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import get_args

from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.pipeline.suggest.listing import Guess, Listing, ends_of
from m4forge.sources.poses.conventions import Axes, Direction

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LAST_DIGITS = re.compile(r"\d+(?=\D*$)")


def posed(listing: Listing) -> Iterator[Guess]:
    root, names = listing.root, {path.name for path in listing.ending(".json", ".txt")}
    if any(re.fullmatch(r"transforms.*\.json", name) for name in names):
        yield Guess("NeRF cameras", root.name, [{"kind": "nerf", "root": listing.only or root}])
    elif "images.txt" in names and any(path.name == "cameras.txt" for path in listing.files):
        yield Guess("a COLMAP model", root.name, [{"kind": "colmap", "root": root}])
    elif names & {"rgb.txt"} and any(path.name == "groundtruth.txt" for path in listing.files):
        doubt = "Set `intrinsics` unless the camera was an uncalibrated Kinect."
        yield Guess("a TUM recording", root.name, [{"kind": "tum", "root": root}], doubt)
    elif not listing.only:
        yield from _named_views(listing)


def _named_views(listing: Listing) -> Iterator[Guess]:
    """Files that share a number belong to one view."""
    numbered = [path for path in listing.files if _LAST_DIGITS.search(path.stem)]
    maps = {p for p in numbered if "depth" in p.relative_to(listing.root).as_posix().lower()}
    images = [p for p in numbered if p.suffix.lower() in IMAGE_SUFFIXES and p not in maps]
    if not images:
        return
    view = [path for path in numbered if _number(path) == _number(images[0])]
    pose = next((path for path in view if _is_matrix(path)), None)
    depth = next((path for path in view if path in maps and path.suffix != ".txt"), None)
    if not pose and not depth:
        return
    files = {"images": images[0], "poses": pose, "depths": depth}
    scene = Path(os.path.commonpath([path.parent for path in files.values() if path]))
    entry: dict[str, object] = {"kind": "matrices" if pose else "rgbd", "root": listing.root}
    entry |= {key: _template(path.relative_to(scene)) for key, path in files.items() if path}
    name = listing.root.name
    if not pose:
        yield Guess("images with depth maps", name, [entry], "Depth is taken as millimetres.")
    elif max(map(abs, _numbers(pose)[:3])) > 1.01:
        yield Guess("images with projection matrices", name, [entry | {"matrix": "projection"}])
    else:
        entry |= _intrinsics(listing.beside(".txt"), scene)
        conventions = product(get_args(Direction), get_args(Axes))
        entries = [entry | {"direction": way, "axes": axes} for way, axes in conventions]
        proven = depth and "intrinsics" in entry
        doubt = "" if proven else "`direction` and `axes` are a guess; only depth can prove them."
        yield Guess("images with poses" + " and depth" * bool(depth), name, entries, doubt)


def _number(path: Path) -> str:
    return str(_LAST_DIGITS.findall(path.stem)[0])


def _template(path: Path) -> str:
    name = _LAST_DIGITS.sub("{name}", path.stem) + path.suffix
    return path.with_name(name).as_posix()


def _numbers(path: Path) -> list[float]:
    return list(map(float, _NUMBER.findall(ends_of(path))))


def _is_matrix(path: Path) -> bool:
    """Three or four lines of four numbers."""
    if path.suffix.lower() != ".txt":
        return False
    lengths = Counter(len(_NUMBER.findall(line)) for line in ends_of(path).splitlines())
    return set(lengths) <= {0, 4} and lengths[4] in (3, 4)


def _intrinsics(texts: Sequence[Path], scene: Path) -> dict[str, str]:
    for path in sorted(texts, key=lambda path: "depth" in path.name.lower()):
        if "intrinsic" in path.name.lower():
            inside = path.is_relative_to(scene)
            return {"intrinsics": path.relative_to(scene).as_posix() if inside else path.name}
    return {}
