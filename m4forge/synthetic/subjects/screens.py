"""Episodes in phone apps. The goal names three entries of a list, and each takes one tap.

A screen tells only of the latest tap, so it takes the earlier screens to know what is left.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic import colours as c
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing

_TAPS, _ROWS = 3, 7
# Shares of the screen's height.
_FIRST_ROW, _PITCH, _SLIP = 0.18, 0.105, 0.015


class _App(NamedTuple):
    kind: str
    """No screen spells it out."""
    goal: str
    button: str
    done: str
    entries: str
    detail: str
    """Under each entry, with a number from 2 to 9 in it."""


_APPS = (
    _App(
        "music player",
        "Queue the playlists {}.",
        "Queue",
        "Queued",
        "Jazz Blues Reggae Techno Opera Salsa Punk Gospel Disco Swing",
        "{}0 songs",
    ),
    _App(
        "grocery shop",
        "Buy {}.",
        "Buy",
        "In your basket",
        "Milk Eggs Bread Butter Apples Rice Cheese Coffee Onions Honey",
        "${}.49 a pack",
    ),
    _App(
        "messenger",
        "Wave to {}.",
        "Wave",
        "You waved to",
        "Amara Boris Chen Divya Emeka Farah Gustav Hana Ivan Julia",
        "{} unread chats",
    ),
    _App(
        "weather forecast",
        "Pin {}.",
        "Pin",
        "Pinned",
        "Oslo Lima Cairo Tokyo Dublin Quito Madrid Hanoi Nairobi Sydney",
        "1{}\N{DEGREE SIGN}C, light rain",
    ),
    _App(
        "fitness tracker",
        "Log {}.",
        "Log",
        "Logged",
        "Squats Lunges Rowing Planks Cycling Burpees Yoga Boxing Sprints Swimming",
        "{}0 kcal burnt",
    ),
    _App(
        "file manager",
        "Back up the folders {}.",
        "Back up",
        "Backed up",
        "Invoices Scans Drafts Downloads Reports Slides Archive Taxes Letters Manuals",
        "Folder, {}00 MB",
    ),
    _App(
        "smart home remote",
        "Dim the lights in {}.",
        "Dim",
        "Dimmed",
        "Kitchen Hallway Garage Bedroom Attic Porch Cellar Study Nursery Balcony",
        "{} lamps connected",
    ),
    _App(
        "language course",
        "Enrol in {}.",
        "Enrol",
        "Enrolled in",
        "French Hindi Swahili Korean Polish Arabic Greek Turkish Dutch Zulu",
        "{}0 lessons",
    ),
)


class _Theme(NamedTuple):
    accent: c.Colour
    paper: c.Colour
    ink: c.Colour


@LAYOUTS.register("screens")
def screens(seed: int, number: int, size: Size) -> Drawing:
    """Each screen lists the goal's entries that are done and just one that is not, in any row."""
    app, rng = _APPS[number % len(_APPS)], generator(seed, "screens", number)
    accent = c.darker(pick(rng, [*c.HUES.values()]), 0.3)
    theme = _Theme(accent, *pick(rng, ((c.WHITE, c.INK), (c.INK, c.WHITE))))
    entries = pick_distinct(rng, app.entries.split(), len(app.entries.split()))
    details = {entry: app.detail.format(rng.integers(2, 10)) for entry in entries}
    wanted, others = entries[:_TAPS], entries[_TAPS:]
    images, texts = [], []
    for step in range(_TAPS + 1):
        listed = [*wanted[: step + 1], *pick_distinct(rng, others, _ROWS)][:_ROWS]
        listed = pick_distinct(rng, listed, _ROWS)
        notice = f"{app.done}: {wanted[step - 1]}" if step else None
        images.append(_screen({one: details[one] for one in listed}, app, notice, theme, size))
        if step < _TAPS:
            across = rng.uniform(0.72, 0.88)
            down = _FIRST_ROW + _PITCH * listed.index(wanted[step]) + rng.uniform(-_SLIP, _SLIP)
            texts.append(f"Tap ({round(across * size.width)}, {round(down * size.height)})")
    fields = {
        "ordered": True,
        "texts": [*texts, "Done"],
        "category": app.kind,
        "captions": (app.goal.format("{}, {} and {}".format(*sorted(wanted))),),
    }
    return Drawing(images, fields)


def _screen(
    rows: dict[str, str], app: _App, notice: str | None, theme: _Theme, size: Size
) -> Pixels:
    image = Image.new("RGB", size, theme.paper)
    pen, (width, height) = ImageDraw.Draw(image), size
    faint = c.mix(theme.paper, theme.ink, 0.08)
    em = min(height / 28, width / 15)

    def panel(colour: c.Colour, left: float, right: float, middle: float, tall: float) -> None:
        top, bottom = (middle - tall / 2) * height, (middle + tall / 2) * height
        pen.rounded_rectangle((left * width, top, right * width, bottom), em / 2, colour)

    def write(text: str, colour: c.Colour, x: float, y: float, ems: float, anchor: str) -> None:
        pen.text((round(x * width), round(y * height)), text, colour, _font(ems * em), anchor)

    panel(theme.accent, -0.1, 1.1, 0.05, 0.135)
    write("9:41", c.WHITE, 0.05, 0.02, 0.65, "lm")
    panel(c.WHITE, 0.86, 0.95, 0.02, 0.014)
    panel(theme.paper, 0.04, 0.96, 0.075, 0.055)
    write("Search", c.STONE, 0.08, 0.075, 0.85, "lm")
    for row, (entry, detail) in enumerate(rows.items()):
        middle = _FIRST_ROW + _PITCH * row
        panel(faint, 0.03, 0.97, middle, 0.095)
        write(entry, theme.ink, 0.07, middle - 0.017, 1, "lm")
        write(detail, c.mix(theme.paper, theme.ink, 0.7), 0.07, middle + 0.023, 0.75, "lm")
        panel(theme.accent, 0.66, 0.94, middle, 0.062)
        write(app.button, c.WHITE, 0.8, middle, 0.85, "mm")
    if notice:
        panel(theme.ink, 0.05, 0.95, 0.925, 0.075)
        write(notice, theme.paper, 0.5, 0.925, 1, "mm")
    return np.array(image)


@cache
def _font(pixels: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(round(pixels))
