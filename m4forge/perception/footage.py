"""Labels the clips of one video: with tracks, and with before-and-after pairs cut from them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from m4forge.imaging.duplicates import SPOT_TOLERANCE, reduced, spot_gap
from m4forge.imaging.masks import mask_box
from m4forge.imaging.pixels import Pixels, load_pixels
from m4forge.perception import tracks
from m4forge.perception.batching import batched
from m4forge.perception.changes import Frame, find_changes
from m4forge.perception.models import IMAGES_A_PART, Models
from m4forge.perception.objects import distinct, is_truncated, mask_for
from m4forge.perception.results import Detection, Segment, Vectors
from m4forge.perception.tracks import Sighting
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Sample, SourceImage

_WITHIN_FOOTAGE = re.compile(r"@[\d.]+s$|/?[^/@]*$")


def footage_of(clip: Sample) -> str:
    """Its video's or its folder's name."""
    return _WITHIN_FOOTAGE.sub("", clip.images[0].name, count=1)


def labelled_footage(
    clips: Sequence[Sample], models: Models, min_score: float, advance: Callable[[int], None]
) -> Iterator[Sample]:
    """The clips, in order, and then the pairs. `advance` hears of each few frames that are done."""
    images = [image for clip in clips for image in clip.images]
    stills, seen = list(_stills(images)), dict[int, list[Sighting]]()
    for batch in batched(sorted(set(stills)), IMAGES_A_PART):
        seen |= zip(batch, _sightings([images[at] for at in batch], models), strict=True)
        advance(sum(still in batch for still in stills))

    by, frames = f"{models.detector} and {models.embedder}", list[Frame]()
    owners = [clip for clip in clips for _ in clip.images]
    for clip in clips:
        own = stills[len(frames) : len(frames) + len(clip.images)]
        trails = tracks.link([seen[still] for still in own])
        frames += (Frame(image, seen[at], at) for image, at in zip(clip.images, own, strict=True))
        as_track = partial(tracks.as_track, frames=len(own), min_score=min_score)
        found = tuple(as_track(str(number), trail) for number, trail in enumerate(trails, start=1))
        labelled_by = {"tracks": by, "masks": str(models.segmenter)}
        yield clip.model_copy(update={"tracks": found, "labelled_by": labelled_by})

    for first, second, change in find_changes(frames):
        clip = owners[first]
        yield Sample(
            id=f"{images[first].name} > {images[second].name}",
            source=clip.source,
            license=clip.license,
            credit=clip.credit,
            images=(images[first], images[second]),
            change=change,
            group=clip.group,
            metadata=clip.metadata,
            labelled_by={"change": by},
        )


def _stills(images: Sequence[SourceImage]) -> Iterator[int]:
    """For each frame, the one that the models see in its place: the first that looks the same."""
    still: tuple[int, Pixels] | None = None
    for at, image in enumerate(images):
        pixels = reduced(load_pixels(image.location))
        if (
            not still
            or images[still[0]].size != image.size
            or spot_gap(still[1], pixels) > SPOT_TOLERANCE
        ):
            still = at, pixels
        yield still[0]


def _sightings(images: Sequence[SourceImage], models: Models) -> Iterator[list[Sighting]]:
    found = [distinct(own, tracks.LEAST_SCORE) for own in models.detect(images)]
    prompts = [(image, [one.box for one in own]) for image, own in zip(images, found, strict=True)]
    for own in zip(found, models.segment(prompts), models.embed(prompts), strict=True):
        yield [_sighting(*one, str(models.segmenter)) for one in zip(*own, strict=True)]


def _sighting(detection: Detection, segment: Segment, look: Vectors, by: str) -> Sighting:
    mask = mask_for(detection.box, segment, by)
    # A detector's boxes stop a little short of the edge.
    whole = Box.around([detection.box, mask_box(mask)]) if mask else detection.box
    return Sighting(detection, mask, look, not is_truncated(whole, segment.mask.size))
