"""Tells re-encoded and resized copies of a question's images from images that differ subtly."""

import math
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from m4forge.imaging.duplicates import SPOT_TOLERANCE, CopyIndex, reduced, spot_gap, thumbnail
from m4forge.imaging.pixels import Pixels, UnreadableImage, decode
from m4forge.schemas.sample import SourceImage
from m4forge.sources.image_checks import Unusable, fetch
from m4forge.store.workspace import Workspace


class Likenesses:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pixels = lru_cache(128)(self._load)
        self._thumbnail = cache(self._reduce)

    def originals(self, locations: Sequence[str]) -> dict[str, str]:
        """For each image that looks like an earlier one at a glance, that one."""
        small = ((one, self._thumbnail(one)) for one in dict.fromkeys(locations))
        return CopyIndex().add([(location, data) for location, data in small if data])

    def matched(
        self, ours: Sequence[SourceImage], theirs: Sequence[SourceImage], movable: Collection[int]
    ) -> list[int] | None:
        """Where each of our images is among theirs, if all are there and only `movable` moved."""
        places = []
        for at, image in enumerate(ours):
            own = self._gap(image, theirs[at])
            if own > SPOT_TOLERANCE and at not in movable:
                return None
            # A sharp and a blurred version are each nearer to their own copy than to the other's.
            gaps = [(self._gap(image, other), place) for place, other in enumerate(theirs) if own]
            gap, place = min(gaps, default=(0, at))
            gap, place = (gap, place) if gap < own / 2 or own > SPOT_TOLERANCE else (own, at)
            if gap > SPOT_TOLERANCE or (place != at and at not in movable):
                return None
            places.append(place)
        return places if len(set(places)) == len(places) else None

    def _gap(self, one: SourceImage, other: SourceImage) -> float:
        """The largest difference at any spot."""
        if one.location == other.location:
            return 0
        ours, theirs = self._pixels(one.location), self._pixels(other.location)
        if ours is None or theirs is None:
            return math.inf
        return spot_gap(ours, theirs)

    def _load(self, location: str) -> Pixels | None:
        """None for an image that the build will drop and count."""
        try:
            pixels = decode(fetch(location, self._workspace)[1])[0]
        except (Unusable, UnreadableImage):
            return None
        return reduced(pixels)

    def _reduce(self, location: str) -> bytes | None:
        return None if (pixels := self._pixels(location)) is None else thumbnail(pixels)
