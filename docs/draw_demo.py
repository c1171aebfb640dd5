"""Draws demo.jpg from a built demo: `python docs/draw_demo.py workspace`."""

import sys
import textwrap
from pathlib import Path

from datasets import load_dataset
from PIL import Image, ImageDraw, ImageOps

SHOWN = {
    "state_invariance": 1,
    "state_comparison": 0,
    "detailed_difference": 0,
    "photo_difference": 1,
    "spatial_perception": 0,
    "instance_comparison": 1,
}
COLOURS = {"A": "#e6194b", "B": "#0a8f3c", "C": "#1565ff", "D": "#f58200"}
IMAGE, CELL = (380, 285), (800, 395)


def picture(row, index):
    original = row["images"][index]
    image = ImageOps.contain(original, IMAGE, Image.Resampling.LANCZOS)
    draw, scale = ImageDraw.Draw(image), image.width / original.width
    regions = [r for r in row["regions"] if r["image"] == index and r["option"]]
    shared = len({tuple(region["box"]) for region in regions}) == 1
    for region in regions:
        box = [value * scale for value in region["box"]]
        colour = "black" if shared else COLOURS[region["option"]]
        draw.rectangle(box, outline=colour, width=2)
        if not shared:
            place = box[0], max(0, box[1] - 18)
            draw.text(
                place, region["option"], colour, font_size=16, stroke_width=2, stroke_fill="white"
            )
    return image


def main(workspace):
    sheet = Image.new("RGB", (2 * CELL[0], 3 * CELL[1]), "white")
    draw = ImageDraw.Draw(sheet)
    for cell, (name, number) in enumerate(SHOWN.items()):
        row = load_dataset(f"{workspace}/releases/draft/neutral", name, split="test")[number]
        x, y = 16 + cell % 2 * CELL[0], 10 + cell // 2 * CELL[1]
        option = row["options"][ord(row["answer"]) - ord("A")]
        key = row["answer"] if "[" in option else option
        draw.text((x, y), f"{name}   (key: {key})", "black", font_size=21)
        question = textwrap.fill(row["question"].splitlines()[-1], 96)
        draw.text((x, y + 30), question, "#444444", font_size=16)
        for index in (0, 1):
            image = picture(row, index)
            sheet.paste(image, (x + index * (image.width + 8), y + 78))
    sheet.save(Path(__file__).with_name("demo.jpg"), quality=88)


if __name__ == "__main__":
    main(sys.argv[1])
