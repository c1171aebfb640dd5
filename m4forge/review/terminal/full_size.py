"""A card's images at full size with their boxes, for the system's viewer."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from PIL import Image

from m4forge.errors import M4ForgeError
from m4forge.imaging.pixels import load_pixels
from m4forge.imaging.sheets import draw_sheet
from m4forge.review.cards import Card
from m4forge.store.images import ImageStore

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
    images = [Image.fromarray(load_pixels(store.path(file))) for file, _ in card.images]
    return draw_sheet(images, () if card.drawn else card.marks)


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
