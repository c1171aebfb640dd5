"""Turns two unlabelled photos into an aligned pair with a proposed Change."""

from pathlib import Path

from m4forge.imaging.masks import encode_mask
from m4forge.imaging.pixels import Pixels, UnreadableImage, decode, size_of
from m4forge.schemas.sample import Change, SourceImage
from m4forge.sources.image_checks import Unusable, read_file
from m4forge.sources.io.stored_images import store_image
from m4forge.sources.labels.alignment import align
from m4forge.sources.labels.differences import find_differences
from m4forge.store.images import ImageStore

_MOST_BOXES = 6
_LARGEST_SUSPECT_SHARE = 0.4


def proposed_pair(
    before: SourceImage, after: SourceImage, label: str | None, store: ImageStore
) -> tuple[tuple[SourceImage, SourceImage], Change]:
    first, second = align(_pixels(before), _pixels(after))
    boxes, suspect = find_differences(first, second)
    if len(boxes) > _MOST_BOXES or suspect.mean() > _LARGEST_SUSPECT_SHARE:
        raise Unusable("photos differ all over", f"{len(boxes)} places, {suspect.mean():.0%}")
    # It would be keyed "No difference", and a reviewer can confirm a box but hardly an absence.
    if not boxes:
        raise Unusable("no change found")
    images = store_image(first, before.name, store), store_image(second, after.name, store)
    # Wrong options avoid the mask, so it holds the faint differences as well.
    mask = encode_mask(suspect)
    return images, Change(label=label, size=size_of(first), boxes=boxes, mask=mask, proposed=True)


def _pixels(image: SourceImage) -> Pixels:
    try:
        return decode(read_file(Path(image.location))).pixels
    except UnreadableImage as error:
        raise Unusable("corrupt image", f"{image.name}: {error}") from error
