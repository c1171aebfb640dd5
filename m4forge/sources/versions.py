"""Tells the copies of an image from its versions: sketches, forgeries and scored variants."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from m4forge.imaging.duplicates import CopyIndex
from m4forge.schemas.sample import Sample


class Alike(NamedTuple):
    """Each maps a sample's id to that of the earlier one that it looks like."""

    copies: dict[str, str]
    versions: dict[str, str]


class VersionIndex:
    """Images that look the same are versions if their labels differ, and their files do too."""

    def __init__(self) -> None:
        self._looks = CopyIndex()
        self._first_with: dict[Hashable, str] = {}

    def add(self, samples: Sequence[tuple[Sample, bytes]]) -> Alike:
        """Takes checked samples of one image, each with its thumbnail."""
        originals = self._looks.add([(sample.id, thumbnail) for sample, thumbnail in samples])
        alike = Alike({}, {})
        for sample, _ in samples:
            original = originals.get(sample.id, sample.id)
            keys = (sample.images[0].sha256, (original, sample.sketch, sample.forged, sample.score))
            if earlier := next(filter(None, map(self._first_with.get, keys)), None):
                alike.copies[sample.id] = earlier
                continue
            self._first_with |= dict.fromkeys(keys, sample.id)
            if original != sample.id:
                alike.versions[sample.id] = original
        return alike
