"""A sample's posed images and depth maps, as its cameras describe them."""

from collections.abc import Iterable

from m4forge.imaging.depth_maps import UnreadableDepth
from m4forge.imaging.reprojection import Surface
from m4forge.imaging.views import View, within
from m4forge.rules.showing import SMALLEST_SIDE
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip
from m4forge.schemas.sample import Sample


def uncropped(studio: Studio, sample: Sample, places: Iterable[int], longest: int) -> list[View]:
    """Only scaled, so that the cameras still hold for them."""
    views = (studio.view(sample, at) for at in places)
    return [view.resized(within(view.size, SMALLEST_SIDE, longest)) for view in views]


def surface_of(sample: Sample, image: int) -> Surface | None:
    depth = sample.depths[image] if sample.depths else None
    lens = sample.cameras[image].intrinsics
    try:
        return Surface.load(depth, lens) if depth and lens else None
    except UnreadableDepth:
        raise Skip("unreadable depth map") from None
