"""A view with its depth, and that depth as a picture."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from m4forge.imaging.depth_maps import Metres, UnreadableDepth, load_depth
from m4forge.imaging.views import View
from m4forge.rules.studio import Studio
from m4forge.rules.task import Skip
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample
from m4forge.schemas.space import Depth

_ENDS = (2, 98)
"""The percentiles at which the colour scale ends."""
_MOST_UNKNOWN = 0.3
_LEAST_RANGE = 1.25
_LEAST_CONTRAST = 6
_GLANCE = Size(48, 48)


@dataclass(frozen=True, eq=False)
class DepthView:
    sample: Sample
    index: int
    depth: Depth
    size: Size
    """As it is released."""

    @cached_property
    def metres(self) -> Metres:
        try:
            metres = load_depth(self.depth)
        except UnreadableDepth:
            raise Skip("unreadable depth map") from None
        if np.isnan(metres).mean() > _MOST_UNKNOWN:
            raise Skip("too much of its depth is unknown")
        return _sampled(metres, self.size)

    @cached_property
    def nearness(self) -> Metres:
        """From 0 for the farthest to 1 for the nearest; NaN where it is unknown."""
        near, far = np.nanpercentile(_sampled(self.metres, _GLANCE), _ENDS)
        if not far >= _LEAST_RANGE * near:
            raise Skip("its depth is nearly flat")
        return np.asarray(((far - self.metres) / (far - near)).clip(0, 1), np.float32)

    def difference(self, other: "DepthView") -> float:
        """The mean, as a share of the colour scale, where both maps are known."""
        gaps = np.abs(_sampled(self.nearness, _GLANCE) - _sampled(other.nearness, _GLANCE))
        return float(np.nanmean(gaps))

    def photo(self, studio: Studio) -> View:
        view = studio.view(self.sample, self.index).resized(self.size)
        if cv2.meanStdDev(view.pixels)[1].max() < _LEAST_CONTRAST:
            raise Skip("a view is too plain to show its depth")
        return view

    def map(self, studio: Studio) -> View:
        # The scale's darkest blue would pass for the black of the holes.
        levels = (np.nan_to_num(self.nearness) * 215 + 25).round().astype(np.uint8)
        colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
        colours[np.isnan(self.nearness)] = 0
        return self.photo(studio).edited(np.asarray(colours, np.uint8), op="depth map")


def _sampled(metres: Metres, size: Size) -> Metres:
    """Averaging would invent depths along the edges."""
    return np.asarray(cv2.resize(metres, size, interpolation=cv2.INTER_NEAREST_EXACT), np.float32)
