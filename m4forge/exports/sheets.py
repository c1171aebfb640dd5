"""Draws an item's images side by side, with its options' boxes, for people to look at."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps

from m4forge.imaging.pixels import decode
from m4forge.rules.pools import grouped
from m4forge.schemas.record import LETTERS, Item

_COLOURS = ("#e6194b", "#0a8f3c", "#1565ff", "#f58200", "#911eb4", "#008080")
_GAP = 8
_MOST_IN_A_LINE = 6


def draw_sheet(item: Item, files: Sequence[bytes], width: int = 800) -> Image.Image:
    """It shows nothing of the key."""
    lines = math.ceil(len(files) / _MOST_IN_A_LINE)
    columns = math.ceil(len(files) / lines)
    side = min((width + _GAP) // columns - _GAP, width * 3 // 5)
    tiles = [_tile(item, index, file, side) for index, file in enumerate(files)]
    across, down = (max(tile.size[axis] for tile in tiles) + _GAP for axis in (0, 1))
    sheet = Image.new("RGB", (columns * across - _GAP, lines * down - _GAP), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * across, index // columns * down))
    return sheet


def _tile(item: Item, index: int, file: bytes, side: int) -> Image.Image:
    original = Image.fromarray(decode(file).pixels)
    tile = ImageOps.contain(original, (side, side), Image.Resampling.LANCZOS)
    draw, scale = ImageDraw.Draw(tile), tile.width / original.width
    marks = [(letter, region) for letter, region in item.option_regions() if region.image == index]
    for box, owners in grouped(marks, lambda mark: mark[1].box).items():
        letters = "".join(letter for letter, _ in owners)
        colour = _COLOURS[LETTERS.index(letters) % len(_COLOURS)] if len(letters) == 1 else "black"
        corners = [value * scale for value in box]
        draw.rectangle(corners, outline=colour, width=2)
        place = corners[0], max(0, corners[1] - 18)
        draw.text(place, letters, colour, font_size=16, stroke_width=2, stroke_fill="white")
    if len(item.images) > 2:
        draw.text(
            (4, 2), str(index + 1), "black", font_size=14, stroke_width=2, stroke_fill="white"
        )
    return tile
