"""Draws demo.jpg from a built demo: `python docs/draw_demo.py workspace`."""

import sys
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw

from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.rules.options import is_catch_all
from m4forge.store.workspace import Workspace

SHOWN = (
    ("photo_difference", "brushes"),
    ("photo_difference", "galaxies"),
    ("photo_difference", "coins"),
    ("spatial_perception", ""),
    ("instance_comparison", ""),
    ("state_comparison", ""),
)
IMAGES, CELL = (768, 285), (800, 395)


def main(workspace):
    draft = Release.at(Workspace.at(workspace).release("draft"))
    sheet = Image.new("RGB", (2 * CELL[0], 3 * CELL[1]), "white")
    draw = ImageDraw.Draw(sheet)
    for cell, (name, photo) in enumerate(SHOWN):
        rows = (row for row in draft.tasks[name] if row.item.images[0].sample.startswith(photo))
        row = next(one for one in rows if not is_catch_all(one.item.answer))
        item, (x, y) = row.item, (16 + cell % 2 * CELL[0], 10 + cell // 2 * CELL[1])
        draw.text((x, y), f"{name}   (key: {item.answer})", "black", font_size=21)
        question = textwrap.fill(item.question.splitlines()[-1], 96)
        draw.text((x, y + 30), question, "#444444", font_size=16)
        images = draw_sheet(item, EmbeddedImages(draft).of(row), IMAGES[0])
        images.thumbnail(IMAGES, Image.Resampling.LANCZOS)
        sheet.paste(images, (x, y + 78))
    sheet.save(Path(__file__).with_name("demo.jpg"), quality=88)


if __name__ == "__main__":
    main(sys.argv[1])
