"""Look-alikes on the move."""

from m4forge.schemas.geometry import Size
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.traffic import traffic_scene


@LAYOUTS.register("traffic")
def traffic(seed: int, number: int, size: Size) -> Drawing:
    fields = traffic_scene(seed, number, size)._asdict()
    return Drawing(fields.pop("frames"), {"ordered": True, **fields})
