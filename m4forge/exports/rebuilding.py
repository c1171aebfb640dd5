"""Draws the images of a `metadata` export again, from the user's own copy of the photos."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import Field, ValidationError

from m4forge.errors import InputError
from m4forge.imaging.encoding import encode_alike
from m4forge.imaging.pixels import decode, load_pixels
from m4forge.imaging.views import covering
from m4forge.rules.pools import grouped
from m4forge.rules.tasks.masked_patch.pictures import PatchPicture
from m4forge.schemas.base import Model, Problem
from m4forge.sources.io.image_files import files_under
from m4forge.sources.io.text import open_text
from m4forge.store.files import write_file

DRAWINGS = "drawings.jsonl"


class Drawing(Model):
    # No name in it is "..", so that a stranger's export cannot write outside its folder.
    path: str = Field(pattern=r"^images(/\w[\w.-]*)+\.(png|jpg)$")
    source: str
    photo: str
    """What the source calls it."""
    photo_sha256: str
    picture: PatchPicture
    pixels_sha256: str
    """Of the released image's RGB values, which unlike its bytes are the same with any encoder."""


class Rebuilt(NamedTuple):
    images: int
    """How many were drawn, and have the released pixels."""
    missing: list[str]
    """The photos of which there is no unchanged copy."""
    different: list[str]
    """The images that were drawn, but whose pixels are not quite the released ones."""


def pixel_hash(file: bytes) -> str:
    return hashlib.sha256(decode(file).pixels.tobytes()).hexdigest()


def rebuild(folder: Path, photos: Path, progress: Callable[[int, int], None]) -> Rebuilt:
    if not photos.is_dir():
        raise InputError(f"--images: {photos} is no folder.")
    by_photo = grouped(_drawings(folder / DRAWINGS), lambda drawing: drawing.photo_sha256)
    names = {sha256: drawings[0].photo for sha256, drawings in by_photo.items()}
    found = dict(_copies(photos, names.keys(), names.values()))
    different: list[str] = []
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda sha256: _draw(by_photo[sha256], found[sha256], folder), found)
        for done, paths in enumerate(results, start=1):
            different += paths
            progress(done, len(found))
    missing = sorted(name for sha256, name in names.items() if sha256 not in found)
    drawn = sum(len(by_photo[sha256]) for sha256 in found)
    return Rebuilt(drawn - len(different), missing, sorted(different))


def _drawings(path: Path) -> Iterator[Drawing]:
    if not path.is_file() or not path.stat().st_size:
        raise InputError(f"{path} is missing or empty. Name the folder of a `metadata` export.")
    with open_text(path) as file:
        for number, line in enumerate(file, start=1):
            try:
                yield from [Drawing.model_validate_json(line)] if line.strip() else ()
            except ValidationError as error:
                where, what = Problem.of(error)
                raise InputError(
                    f"{path}, line {number}: {where} {what}. Get a fresh copy."
                ) from error


def _copies(
    photos: Path, hashes: Collection[str], names: Collection[str]
) -> Iterator[tuple[str, Path]]:
    """Goes by content. Files of the expected names come first, which mostly spares the rest."""
    wanted, likely = set(hashes), {PurePosixPath(name).name for name in names}
    for name in sorted(files_under(photos), key=lambda n: PurePosixPath(n).name not in likely):
        if not wanted:
            return
        try:
            sha256 = hashlib.sha256((photos / name).read_bytes()).hexdigest()
        except OSError:
            continue
        if sha256 in wanted:
            wanted.remove(sha256)
            yield sha256, photos / name


def _draw(drawings: Sequence[Drawing], photo: Path, folder: Path) -> list[str]:
    """Returns the paths of those that came out different."""
    original, different = load_pixels(photo), []
    for size, alike in grouped(drawings, lambda drawing: drawing.picture.size).items():
        fitted = covering(original, size)
        for drawing in alike:
            pixels, _ = drawing.picture.draw(fitted)
            [file] = encode_alike([pixels], "png" if drawing.path.endswith(".png") else "jpeg")
            write_file(folder / drawing.path, file)
            different += [drawing.path] * (pixel_hash(file) != drawing.pixels_sha256)
    return different
