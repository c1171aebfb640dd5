"""Where a figure stands in a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from m4forge.schemas.geometry import Box
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.shapes import Shape, turned


@dataclass(frozen=True)
class Pose:
    """Takes a figure's units to pixels: mirror, tilt, scale, then shift."""

    scale: float = 1
    tilt: float = 0
    """Degrees clockwise."""
    mirrored: bool = False
    shift: tuple[float, float] = (0, 0)

    @classmethod
    def fitting(cls, figure: Figure, side: float, tilt: float, mirrored: bool) -> "Pose":
        """Puts the figure's box at the origin, with its longer side `side` pixels long."""
        points = cls(tilt=tilt, mirrored=mirrored).place(figure.points)
        scale = side / np.ptp(points, axis=0).max()
        left, top = points.min(axis=0) * scale
        return cls(scale, tilt, mirrored, (-left, -top))

    def moved(self, dx: float, dy: float) -> "Pose":
        return Pose(self.scale, self.tilt, self.mirrored, (self.shift[0] + dx, self.shift[1] + dy))

    def zoomed(self, box: Box, zoom: float) -> "Pose":
        """The same pose in an enlarged crop of the picture."""
        shift = (self.shift[0] - box.x1) * zoom, (self.shift[1] - box.y1) * zoom
        return Pose(self.scale * zoom, self.tilt, self.mirrored, shift)

    def place(self, shape: Shape) -> Shape:
        placed: Shape = shape @ self._axes + self.shift
        return placed

    def extent(self, figure: Figure) -> tuple[float, float]:
        width, height = np.ptp(self.place(figure.points), axis=0)
        return width, height

    def name(self, name: str) -> str:
        """Left and right are the viewer's, so mirroring swaps them."""
        side, _, rest = name.partition("_")
        other_side = {"left": "right", "right": "left"}.get(side)
        return f"{other_side}_{rest}" if self.mirrored and other_side else name

    @cached_property
    def _axes(self) -> Shape:
        x_scale = -self.scale if self.mirrored else self.scale
        return turned(np.array([(x_scale, 0), (0, self.scale)]), self.tilt)
