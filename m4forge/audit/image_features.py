"""Opens a question's images once, and keeps only the numbers that the probes go by."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.audit.benchmark import Place, Question
from m4forge.imaging.appearance import colour_counts, histogram_gap
from m4forge.imaging.duplicates import thumbnail
from m4forge.imaging.patches import seam_errors
from m4forge.imaging.pixels import Pixels, UnreadableImage, decode, size_of
from m4forge.imaging.views import resize
from m4forge.rules.studio import Memo
from m4forge.schemas.geometry import Box, Size

Floats = NDArray[np.float64]

_MAPS = ("lightness", "redness", "yellowness", "saturation", "edge strength", "fine detail")
QUALITIES = (*_MAPS, *(f"spread of {name}" for name in _MAPS))
REGION_QUALITIES = (
    *QUALITIES,
    *(f"{name} over its surroundings" for name in _MAPS),
    "colour contrast to its surroundings",
)
GAPS = ("pixel difference", "colour histogram distance", "edge mismatch")

_FORMATS = {".jpg": "JPEG", ".png": "PNG"}
_WORKING_SIDE = 448
_PATCH = Size(48, 48)
_LAYOUT = Size(3, 3)


class Seen(NamedTuple):
    """One image, on its own."""

    sha256: str
    length: int
    format: str
    size: Size
    qualities: Floats
    layout: NDArray[np.uint8]
    """Each map's mean in each ninth of the image."""
    regions: Floats | None
    """Options x REGION_QUALITIES; NaN where an option has no place in it, and None if none has."""
    thumbnail: bytes
    """For finding copies across splits; empty if the question is in none."""


class ImageFeatures(NamedTuple):
    images: tuple[Seen | None, ...]
    """None for an image that is absent or unreadable."""
    gaps: Floats
    """GAPS between the first image and the others."""
    option_gaps: Floats
    """Options x GAPS between the two things that an option points at."""


def measure(
    questions: Sequence[Question], known: Mapping[Path, Pixels] = {}, memo: Memo | None = None
) -> list[ImageFeatures]:
    """`known` has the pixels of stored files that were just written, which spares decoding them."""
    recent = memo or Memo()

    def opened(file: Path | None) -> _Opened | None:
        if file is None or (pixels := known.get(file)) is None:
            return recent(file, partial(_open, file)) if file else None
        # The maps hold the array, so no other can have its id meanwhile.
        maps = recent(id(pixels), partial(_maps_of, pixels))
        return _Opened(file.stem, file.stat().st_size, _FORMATS[file.suffix], maps)

    return [
        _look(question, [opened(file) for _, file in question.images]) for question in questions
    ]


class Measured(NamedTuple):
    """A record's features, with what they depend on."""

    features: ImageFeatures
    setting: tuple[object, ...]
    places: tuple[tuple[Place, ...], ...]

    @classmethod
    def of(cls, question: Question, features: ImageFeatures) -> "Measured":
        return cls(features, _setting(question), question.places)


def _setting(question: Question) -> tuple[object, ...]:
    wholes = {place.image for places in question.places for place in places if not place.box}
    return [file and file.name for _, file in question.images], question.hole, sorted(wholes)


def rearranged(measured: Measured, now: Question) -> ImageFeatures | None:
    """For the same images with the options in another order, or with fewer. None if they differ."""
    features, setting, was = measured
    if setting != _setting(now) or any(places and places not in was for places in now.places):
        return None
    order = [was.index(places) if places else -1 for places in now.places]

    def picked(table: Floats) -> Floats:
        return np.vstack([table, np.full(table.shape[1], np.nan)])[order]

    images = (
        seen and seen._replace(regions=None if seen.regions is None else picked(seen.regions))
        for seen in features.images
    )
    return ImageFeatures(tuple(images), features.gaps, picked(features.option_gaps))


class _Patch(NamedTuple):
    pixels: Pixels
    edges: Pixels
    colours: cv2.typing.MatLike
    """A histogram."""


@dataclass(frozen=True)
class _Maps:
    """It keeps what it has worked out, as questions share images and boxes."""

    size: Size
    full: Pixels
    pixels: Pixels
    colour: Pixels
    texture: Pixels
    _memo: Memo = field(default_factory=Memo, init=False)

    @property
    def nbytes(self) -> int:
        return self.full.nbytes + 3 * self.pixels.nbytes

    def window(self, box: Box | None) -> Box | None:
        """Where a box lies in the reduced maps, if any of it is in the image."""
        frame = Box.whole(size_of(self.pixels))
        inside = box.rescaled(self.size, size_of(self.pixels)).intersection(frame) if box else frame
        return inside if inside.area else None

    @cached_property
    def overall(self) -> tuple[Floats, NDArray[np.uint8]]:
        """Its qualities and its layout."""
        layout = [resize(_shrunk(one), _LAYOUT).ravel() for one in (self.colour, self.texture)]
        return self._qualities(Box.whole(size_of(self.pixels))), np.concatenate(layout)

    def patch(self, window: Box) -> _Patch:
        def cut() -> _Patch:
            pixels = _shrunk(self.pixels[window.slices])
            colours = colour_counts(pixels)
            return _Patch(pixels, _shrunk(self.texture[window.slices])[..., 1], colours)

        return self._memo(("patch", window), cut)

    def region_qualities(self, window: Box) -> Floats:
        return self._memo(window, partial(self._region_qualities, window))

    def _qualities(self, window: Box) -> Floats:
        colour, texture = (cv2.meanStdDev(m[window.slices]) for m in (self.colour, self.texture))
        return np.concatenate([colour[0], texture[0], colour[1], texture[1]], dtype=float).ravel()

    def _region_qualities(self, window: Box) -> Floats:
        margin = max(3, min(window.width, window.height) // 3)
        around = window.grown(margin).intersection(Box.whole(size_of(self.pixels)))
        inner = self._qualities(window)
        share = around.area / max(1, around.area - window.area)
        contrast = (inner - self._qualities(around))[: len(_MAPS)] * share
        return np.concatenate([inner, contrast, [np.linalg.norm(contrast[:3])]])


class _Opened(NamedTuple):
    sha256: str
    length: int
    format: str
    maps: _Maps


def _open(file: Path) -> _Opened | None:
    try:
        pixels, _, format = decode(data := file.read_bytes())
    except (OSError, UnreadableImage):
        return None
    return _Opened(hashlib.sha256(data).hexdigest(), len(data), format, _maps_of(pixels))


def _maps_of(full: Pixels) -> _Maps:
    size = size_of(full)
    # OpenCV averages several times faster by a whole factor.
    factor = min(math.ceil(max(size) / _WORKING_SIDE), *size)
    small = Size(size.width // factor, size.height // factor)
    pixels = resize(full[: small.height * factor, : small.width * factor], small)
    colour = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    grey = cv2.extractChannel(colour, 0)
    texture = cv2.merge(
        [
            cv2.extractChannel(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), 1),
            cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)),
            cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S)),
        ]
    )
    maps = (np.asarray(one, np.uint8) for one in (colour, texture))
    return _Maps(size, full, pixels, *maps)


def _look(question: Question, files: Sequence[_Opened | None]) -> ImageFeatures:
    opened = [file.maps if file else None for file in files]
    wholes = [Place(index) for index in range(len(opened))]
    query = question.query
    to_others = [_gaps(opened, [wholes[0], other]) for other in wholes[1:]]
    return ImageFeatures(
        tuple(_seen(file, index, question) if file else None for index, file in enumerate(files)),
        np.mean(to_others or [_gaps(opened, [])], axis=0),
        _gaps_to_hole(opened, question.hole, question.places)
        if question.hole
        else np.array(
            [_gaps(opened, [*places, *query] if places else []) for places in question.places]
        ),
    )


def _seen(file: _Opened, index: int, question: Question) -> Seen:
    image = file.maps
    regions = np.full((len(question.options), len(REGION_QUALITIES)), np.nan)
    for option, places in enumerate(question.places):
        for place in places:
            if place.image == index and (window := image.window(place.box)):
                regions[option] = image.region_qualities(window)
    return Seen(
        file.sha256,
        file.length,
        file.format,
        image.size,
        *image.overall,
        regions=None if np.isnan(regions).all() else regions,
        thumbnail=thumbnail(image.pixels) if question.split else b"",
    )


def _gaps(opened: Sequence[_Maps | None], places: Sequence[Place]) -> Floats:
    """Between the first two places."""
    patches = [
        image.patch(window)
        for place in places[:2]
        if place.image < len(opened)
        and (image := opened[place.image])
        and (window := image.window(place.box))
    ]
    if len(patches) < 2:
        return np.full(len(GAPS), np.nan)
    one, other = patches
    return np.array(
        [
            cv2.absdiff(one.pixels, other.pixels).mean(),
            histogram_gap(one.colours, other.colours),
            1 - cv2.matchTemplate(one.edges, other.edges, cv2.TM_CCOEFF_NORMED).item(),
        ]
    )


def _gaps_to_hole(
    opened: Sequence[_Maps | None], hole: Place, options: Sequence[Sequence[Place]]
) -> Floats:
    """Between each option and what borders on the hole. Only the edges can be laid side by side."""
    gaps = np.full((len(options), len(GAPS)), np.nan)
    photo = opened[hole.image] if hole.image < len(opened) else None
    patches = {
        option: image.full[(box or Box.whole(image.size)).slices]
        for option, places in enumerate(options)
        for index, box in places[:1]
        if index < len(opened) and (image := opened[index])
    }
    sizes = set(map(size_of, patches.values()))
    if photo and (box := hole.box) and len(sizes) == 1 and Box.whole(photo.size).contains(box):
        [(width, height)] = sizes
        if 0 < width <= box.width and 0 < height <= box.height:
            # A composite's candidates lie below its photo, on a margin that borders on nothing.
            [errors] = seam_errors(_without_margin(photo.full, box), [box], list(patches.values()))
            gaps[list(patches), GAPS.index("edge mismatch")] = errors
    return gaps


def _without_margin(pixels: Pixels, hole: Box) -> Pixels:
    """Ends the image at the hole's right or bottom side, if a blank line runs along there."""
    blank_below, blank_beside = (
        line.size and not np.ptp(line)
        for line in (pixels[hole.y2 :][:1], pixels[: hole.y2, hole.x2 :][:, :1])
    )
    return pixels[: hole.y2 if blank_below else None, : hole.x2 if blank_beside else None]


def _shrunk(pixels: Pixels) -> Pixels:
    sampled = cv2.resize(pixels, (2 * _PATCH.width, 2 * _PATCH.height))
    return resize(np.asarray(sampled, np.uint8), _PATCH)
