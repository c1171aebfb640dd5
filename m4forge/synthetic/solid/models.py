"""One object in a single colour, as a CAD program shows it, from all sides."""

from dataclasses import replace

from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.colours import HUES, STEEL, mix
from m4forge.synthetic.drawing import Drawing
from m4forge.synthetic.solid.render import cameras_round, render
from m4forge.synthetic.solid.things import make_thing

_CLASSES = (
    *("aeroplane", "bathtub", "bed", "bookcase", "bottle", "car", "chair", "desk", "house"),
    *("lamp", "laptop", "mug", "piano", "rocket", "sofa", "toilet"),
)
_VIEWS = 6


def film_model(seed: int, number: int, size: Size) -> Drawing:
    rng = generator("model", seed, number)
    category = _CLASSES[number % len(_CLASSES)]
    shape = make_thing(category, category, "blue", rng, stretch=0.18).shape
    brightness = 0.55 + shape.colours.mean(1, keepdims=True) / 400
    shape = replace(shape, colours=brightness * mix(STEEL, HUES[pick(rng, [*HUES])], 0.45))
    cameras = cameras_round(shape, _VIEWS, size, rng)
    images = [render(camera, [shape], []).pixels for camera in cameras]
    # A mug and a house are drawn at no common scale.
    unscaled = [camera.model_copy(update={"metric": False}) for camera in cameras]
    return Drawing(images, {"category": category, "cameras": unscaled})
