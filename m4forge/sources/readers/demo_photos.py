"""The `demo_photos` source, which a recipe can name wherever the package is installed."""

from collections.abc import Iterator
from pathlib import Path

from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.sources.base import SOURCES, Reading, Source
from m4forge.sources.readers.coco.reader import Coco

_OUTLINES = Path(__file__).parents[2] / "recipes" / "photos" / "outlines.json"


@SOURCES.register("demo_photos")
class DemoPhotos(Source):
    """Nine freely licensed photographs that ship with m4forge, with some objects outlined."""

    credit: str | None = (
        "Photographs by NASA, SpaceX, the US Navy, the Brooklyn Museum, Rachel Michetti, Stefan "
        'van der Walt, riaphotographs and Trevor "Freespace"; model-labelled outlines'
    )
    """Shown on the card."""

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        return Coco.model_validate({"kind": "coco", "annotations": str(_OUTLINES)}).read(reading)
