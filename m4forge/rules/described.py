"""What the tasks share that match words with all of a sample's images."""

from collections.abc import Sequence
from itertools import islice

from m4forge.rules.studio import Studio
from m4forge.rules.takes import spread_over
from m4forge.rules.views import View, common_size
from m4forge.rules.wording import unmarked
from m4forge.schemas.record import Picture
from m4forge.schemas.sample import Sample

_SMALLEST_SIDE = 224


def as_sentence(text: str) -> str:
    """The same words, with a capital and a full stop."""
    text = unmarked(text)
    text = (text.lower() if text.isupper() else text).rstrip(" .,;")
    closed = text.endswith(("!", "?", "。", '."'))
    return text[:1].upper() + text[1:] + "." * (not closed)


def images_shown(sample: Sample, frames: int) -> int:
    """Rivals must agree in this, or the number of images could tell the answer."""
    return min(len(sample.images), frames) if sample.ordered else len(sample.images)


def views_of(studio: Studio, sample: Sample, frames: int) -> list[View]:
    """All of a set's images, or up to `frames` spread evenly over a sequence."""
    count = len(sample.images)
    places = spread_over(0, count - 1, frames) if sample.ordered else range(count)
    return [studio.view(sample, at) for at in places]


def released_alike(
    studio: Studio, rows: Sequence[Sequence[View]], max_side: int
) -> list[list[Picture]]:
    """Nothing is cropped away, as the words may be about what lies at an edge."""
    views = [view for row in rows for view in row]
    size = common_size([view.size for view in views], _SMALLEST_SIDE, max_side)
    pictures = iter(studio.release([view.fitted(size, most_cropped=0) for view in views]))
    return [list(islice(pictures, len(row))) for row in rows]
