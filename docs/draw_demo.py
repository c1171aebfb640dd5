"""Draws demo.jpg from a built demo: `python docs/draw_demo.py workspace`."""

import sys
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw

from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import Release
from m4forge.exports.sheets import draw_sheet
from m4forge.store.workspace import Workspace

SHOWN = {
    "state_invariance": 1,
    "state_comparison": 0,
    "detailed_difference": 0,
    "photo_difference": 1,
    "spatial_perception": 0,
    "instance_comparison": 1,
}
IMAGES, CELL = (768, 285), (800, 395)


def main(workspace):
    draft = Release.at(Workspace.at(workspace).release("draft"))
    sheet = Image.new("RGB", (2 * CELL[0], 3 * CELL[1]), "white")
    draw = ImageDraw.Draw(sheet)
    for cell, (name, number) in enumerate(SHOWN.items()):
        row = draft.tasks[name][number]
        item, (x, y) = row.item, (16 + cell % 2 * CELL[0], 10 + cell // 2 * CELL[1])
        key = item.letter if "<box:" in item.answer else item.answer
        draw.text((x, y), f"{name}   (key: {key})", "black", font_size=21)
        question = textwrap.fill(item.question.splitlines()[-1], 96)
        draw.text((x, y + 30), question, "#444444", font_size=16)
        images = draw_sheet(item, EmbeddedImages(draft).of(row), IMAGES[0])
        images.thumbnail(IMAGES, Image.Resampling.LANCZOS)
        sheet.paste(images, (x, y + 78))
    sheet.save(Path(__file__).with_name("demo.jpg"), quality=88)


if __name__ == "__main__":
    main(sys.argv[1])
