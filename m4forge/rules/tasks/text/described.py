"""What the tasks share that match words with all of a sample's images."""

from collections.abc import Sequence

from m4forge.rules.showing import released_alike, spread
from m4forge.rules.studio import Studio
from m4forge.schemas.record import Picture
from m4forge.schemas.sample import Sample


def images_shown(sample: Sample, frames: int) -> int:
    """Rivals must agree in this, or the number of images could tell the answer."""
    return min(len(sample.images), frames) if sample.ordered else len(sample.images)


def released_whole(
    studio: Studio, samples: Sequence[Sample], frames: int, max_side: int
) -> list[list[Picture]]:
    """All of each set's images, or up to `frames` of a sequence's.

    Nothing is cropped away, as the words may be about what lies at an edge.
    """
    rows = [
        [studio.view(sample, at) for at in spread(sample, images_shown(sample, frames))]
        for sample in samples
    ]
    return released_alike(studio, rows, max_side, most_cropped=0)
