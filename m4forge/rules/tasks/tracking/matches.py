"""Points that show the same thing in two images, from labelled pairs or from one photo."""

from collections.abc import Callable, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import differs_visibly
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.rings import Point, ring_box, rings_fit
from m4forge.imaging.views import View, square_around, within
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip, Unusable
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Sample

FRAME = Size(512, 512)

_TRIES, _COMPARED = 80, 6
_AROUND_THE_WHOLE = 1.15
_CLOSE_UP = (0.9, 1.3)
_NEAR = 0.5
_SMALLEST_PHOTO = 200
_MOST_SKEW = 0.2
_SURROUNDINGS = 0.1


class Spot(NamedTuple):
    view: View
    name: str
    point: Point
    whole: Box
    """What has to be seen for the point to make sense: its object, or its surroundings."""

    @property
    def overview(self) -> Box:
        """The square that image 2 shows."""
        side = _AROUND_THE_WHOLE * max(self.whole.width, self.whole.height)
        return square_around(self.whole.centre, side, self.view.size)

    @property
    def close_up(self) -> Box:
        """The square round the point that image 1 shows."""
        (x, y), (width, height) = self.point, self.view.size
        least, most = (share * max(self.whole.width, self.whole.height) for share in _CLOSE_UP)
        side = min(max(2 * min(x, y, width - x, height - y), least), most)
        return square_around(self.point, side, self.view.size)

    def in_frame(self, window: Box) -> Point:
        (x, y), scale = self.point, FRAME.width / window.width
        return float((x - window.x1) * scale), float((y - window.y1) * scale)


class Match(NamedTuple):
    reference: Spot
    candidate: Spot


def evenest(deal: Callable[[], Sequence[Match] | None], random: Random) -> list[Match]:
    """Of several deals, that in which no candidate is much more central than the others."""
    found = []
    for _ in range(_TRIES):
        if (matches := deal()) and _can_be_ringed(matches):
            found.append(matches)
            if len(found) == _COMPARED:
                break
    if not found:
        raise Skip("too few clear points that lie well apart")
    best = min(found, key=_unevenness)
    return random.sample(best, len(best))


def match_between(first: View, start: Point, second: View, end: Point, name: str = "") -> Match:
    """Of a point that lies on no known object."""
    name = name or "{:.0f}, {:.0f}".format(*start)
    near = Box(0, 0, *[round(_NEAR * max(first.size))] * 2)
    return Match(Spot(first, name, start, near), Spot(second, name, end, Box.whole(second.size)))


def labelled_matches(
    sample: Sample, count: int, kind: Callable[[str], str], studio: Studio
) -> list[Match]:
    """No two have names of one `kind`.

    Of a sequence, neighbouring frames are compared, as look-alikes may change places.
    """
    random, images = studio.random, len(sample.images)
    one, other = random.sample(range(images), 2)
    if sample.ordered:
        other = one + 1 if one + 1 < images else one - 1
    first, second = studio.view(sample, one), studio.view(sample, other)
    matches = [
        match_between(first, start, second, end, point.name)
        for point in sample.points
        if (start := point.places[one]) and _is_in(start, first.size)
        if (end := point.places[other]) and _is_in(end, second.size)
    ]
    kinds = list(grouped(matches, lambda match: kind(match.reference.name)).values())
    if len(kinds) < count:
        raise Skip(f"fewer than {count} points in both images that their names tell apart")
    rivals = [random.choice(alike) if alike[1:] else alike[0] for alike in kinds]
    return evenest(lambda: random.sample(rivals, count), random)


def made_matches(photo: View, count: int, random: Random) -> list[Match]:
    """Corners of a photo, which is seen from two sides and in two lights."""
    if min(photo.size) < _SMALLEST_PHOTO:
        raise Unusable("image too small")
    photo = photo.resized(within(photo.size, 1, 2 * FRAME.width))
    side = min(photo.size)
    square = Box(0, 0, side, side).shifted(*(random.randint(0, own - side) for own in photo.size))
    (first, to_first), (second, to_second) = (_seen_anew(photo, square, random) for _ in range(2))
    inner = Box.whole(FRAME).grown(-FRAME.width // 7)
    matches = []
    for corner in find_corners(photo, square, 40, side / 14):
        start, end = (_through(matrix, corner) for matrix in (to_first, to_second))
        if all(inner.contains(ring_box(point, FRAME)) for point in (start, end)):
            matches.append(match_between(first, start, second, end))
    return distinct_matches(matches, count, random)


def distinct_matches(matches: Sequence[Match], count: int, random: Random) -> list[Match]:
    """Corners whose surroundings cannot be taken for each other's."""
    if len(matches) < count:
        raise Skip(f"fewer than {count} corners that both views show")

    def deal() -> list[Match] | None:
        chosen = random.sample(matches, count)
        patches = [_surroundings(match.candidate) for match in chosen]
        return chosen if all(differs_visibly(*two) for two in combinations(patches, 2)) else None

    return evenest(deal, random)


def find_corners(photo: View, window: Box, most: int, apart: float) -> list[Point]:
    grey = cv2.cvtColor(photo.pixels[window.slices], cv2.COLOR_RGB2GRAY)
    found = cv2.goodFeaturesToTrack(grey, most, 0.04, apart, blockSize=7)
    return [] if found is None else list(map(tuple, found[:, 0] + window[:2] + 0.5))


def _can_be_ringed(matches: Sequence[Match]) -> bool:
    overview = matches[0].candidate.overview
    return rings_fit([match.candidate.in_frame(overview) for match in matches], FRAME) and all(
        rings_fit([spot.in_frame(spot.close_up)], FRAME) for spot, _ in matches
    )


def _unevenness(matches: Sequence[Match]) -> float:
    points = np.array([match.candidate.point for match in matches])
    remoteness = np.linalg.norm(points[:, None] - points, axis=-1).mean(axis=1)
    return float(remoteness.std() / remoteness.mean())


def _surroundings(spot: Spot) -> Pixels:
    side = round(_SURROUNDINGS * spot.overview.width)
    return np.asarray(cv2.getRectSubPix(spot.view.pixels, (side, side), spot.point), np.uint8)


def _is_in(point: Point, size: Size) -> bool:
    return 0 <= point[0] < size.width and 0 <= point[1] < size.height


def _seen_anew(photo: View, square: Box, random: Random) -> tuple[View, NDArray[np.float64]]:
    """Also returns the homography from the photo."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    skews = np.array([[random.uniform(0, _MOST_SKEW) for _ in range(2)] for _ in corners])
    seen = (np.abs(corners - skews) * square.width + square[:2]).round().astype(np.float32)
    matrix = cv2.getPerspectiveTransform(seen - 0.5, corners * FRAME.width - 0.5)
    pixels = cv2.warpPerspective(
        photo.pixels, matrix, FRAME, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    gamma = round(random.uniform(0.7, 1.4), 2)
    gains = [round(random.uniform(0.75, 1.05), 2) for _ in range(3)]
    curve = 255 * np.outer(np.linspace(0, 1, 256) ** gamma, gains)
    lit = np.asarray(cv2.LUT(pixels, curve.clip(0, 255).astype(np.uint8)[None]), np.uint8)
    view = photo.edited(lit, op="see anew", corners=seen.tolist(), gamma=gamma, gains=[*gains])
    return view, np.asarray(matrix, np.float64)


def _through(matrix: NDArray[np.float64], point: Point) -> Point:
    x, y, depth = matrix @ (point[0] - 0.5, point[1] - 0.5, 1)
    return x / depth + 0.5, y / depth + 0.5
