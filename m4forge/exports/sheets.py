"""An item as one picture."""

from collections.abc import Sequence

from PIL import Image

from m4forge.imaging import sheets
from m4forge.imaging.pixels import decode
from m4forge.schemas.record import Item


def draw_sheet(item: Item, files: Sequence[bytes], width: int = 800) -> Image.Image:
    images = [Image.fromarray(decode(file).pixels) for file in files]
    marks = [(letter, region.image, region.box) for letter, region in item.option_regions()]
    return sheets.draw_sheet(images, () if item.shows_its_boxes else marks, width)
