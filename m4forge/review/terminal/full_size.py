"""A card's images at full size with their boxes, for the system's viewer."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from m4forge.errors import M4ForgeError
from m4forge.review.cards import Card
from m4forge.review.terminal.outlines import outlines_on
from m4forge.store.images import ImageStore

_ACROSS, _GAP, _CAPTION = 4, 8, 28
_PATIENCE_SECONDS = 0.5


def open_full_size(card: Card, store: ImageStore, folder: Path) -> str:
    """Returns what to tell the reviewer. One sheet holds all images, so one window opens."""
    file = folder / f"{card.id}.png"
    try:
        _sheet(card, store).save(file, compress_level=1)
    except OSError as error:
        raise M4ForgeError(f"Cannot show the images at full size: {error}") from error
    return f"Opened {file}" if _launch(file) else f"No viewer here. Until you quit, see {file}"


def _sheet(card: Card, store: ImageStore) -> Image.Image:
    width = max(image.size.width for image in card.images) + _GAP
    height = max(image.size.height for image in card.images) + _CAPTION
    count = len(card.images)
    sheet = Image.new("RGB", (width * min(count, _ACROSS), height * -(-count // _ACROSS)))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for index, (file, _) in enumerate(card.images):
        x, y = index % _ACROSS * width, index // _ACROSS * height + _CAPTION
        with Image.open(store.path(file)) as image:
            sheet.paste(image.convert("RGB"), (x, y))
        pen.text((x + width // 2, y - 6), f"Image {index + 1}", "white", font, "ms")
        for box, label, colour in outlines_on(card, index):
            box = box.shifted(x, y).grown(2)
            pen.rectangle((box.x1, box.y1, box.x2 - 1, box.y2 - 1), outline=colour, width=2)
            if label:
                corner = (max(x, box.x1), box.y1)
                pen.rectangle(pen.textbbox(corner, f" {label} ", font, "ld"), fill=colour)
                pen.text(corner, f" {label} ", "black", font, "ld")
    return sheet


def _launch(file: Path) -> bool:
    has_display = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if os.environ.get("SSH_CONNECTION") and not has_display:
        return False
    with suppress(OSError):
        if sys.platform == "win32":
            os.startfile(file)
            return True
        # Without a display, xdg-open may start a text browser in our terminal.
        program = "open" if sys.platform == "darwin" else "xdg-open" if has_display else None
        if program and shutil.which(program):
            quiet = subprocess.DEVNULL
            viewer = subprocess.Popen(
                [program, file], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
            with suppress(subprocess.TimeoutExpired):
                return viewer.wait(_PATIENCE_SECONDS) == 0
            return True
    return False
