"""Draws images side by side with the boxes of a question's options, for people to look at."""

import math
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from m4forge.imaging.outlines import Mark, Outline, draw_outlines, outlines_on
from m4forge.schemas.geometry import Size

_GAP = 8
_MOST_IN_A_LINE = 6


def draw_sheet(
    images: Sequence[Image.Image], marks: Sequence[Mark], width: int | None = None
) -> Image.Image:
    """At their full size, or fitted to a width. It shows nothing of the key."""
    lines = math.ceil(len(images) / _MOST_IN_A_LINE)
    columns = math.ceil(len(images) / lines)
    side = width and min((width + _GAP) // columns - _GAP, width * 3 // 5)
    tiles = [_tile(image, at, outlines_on(marks, at), side) for at, image in enumerate(images)]
    across, down = (max(tile.size[axis] for tile in tiles) + _GAP for axis in (0, 1))
    sheet = Image.new("RGB", (columns * across - _GAP, lines * down - _GAP), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * across, index // columns * down))
    return sheet


def _tile(
    image: Image.Image, index: int, outlines: Iterable[Outline], side: int | None
) -> Image.Image:
    tile = image.convert("RGB")
    tile = ImageOps.contain(tile, (side, side), Image.Resampling.LANCZOS) if side else tile
    pen, font = ImageDraw.Draw(tile), ImageFont.load_default(15)
    pen.text((4, 2), str(index + 1), "black", font, stroke_width=2, stroke_fill="white")
    sizes = Size(*image.size), Size(*tile.size)
    draw_outlines(tile, [one._replace(box=one.box.rescaled(*sizes)) for one in outlines])
    return tile
