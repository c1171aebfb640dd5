"""Scenes in three dimensions, with their cameras."""

from m4forge.schemas.geometry import Size
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.solid.exercises import film_exercise
from m4forge.synthetic.solid.models import film_model
from m4forge.synthetic.solid.rooms import plan_room
from m4forge.synthetic.solid.scans import film_scan
from m4forge.synthetic.solid.yard import film_yard

LAYOUTS.register("exercises")(film_exercise)
LAYOUTS.register("models")(film_model)
LAYOUTS.register("scans")(film_scan)
LAYOUTS.register("yard")(film_yard)


@LAYOUTS.register("rooms")
def rooms(seed: int, number: int, size: Size) -> Drawing:
    room = plan_room(seed, number, size)
    frames = room.film()
    fields = {
        "category": room.kind,
        "ordered": True,
        "cameras": room.cameras,
        "cuboids": [thing.cuboid() for thing in room.things],
    }
    return Drawing([frame.pixels for frame in frames], fields, [frame.depth for frame in frames])
