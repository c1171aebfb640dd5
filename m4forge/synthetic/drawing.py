"""What a layout is: a function that draws the sample with a given number."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from m4forge.imaging.depth_maps import Metres
from m4forge.imaging.pixels import Pixels
from m4forge.registry import Registry
from m4forge.schemas.geometry import Size


class Drawing(NamedTuple):
    images: Sequence[Pixels]
    fields: Mapping[str, Any]
    """Of its Sample."""
    depths: Sequence[Metres] = ()


Layout = Callable[[int, int, Size], Drawing]
"""From the seed, the sample's number and the size of an image."""

LAYOUTS: Registry[Layout] = Registry("layout", "m4forge.layouts", "m4forge.synthetic.subjects")
