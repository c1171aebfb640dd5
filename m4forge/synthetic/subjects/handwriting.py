"""A few words in someone's hand. Ink, paper and words say nothing of the writer."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import darker
from m4forge.synthetic.crowds import Member
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.letters import smoothed, strokes_of
from m4forge.synthetic.shapes import Shape

_WORDS = (
    "apple light field shelf glad held yellow bridge cloud dough early fable globe hedge "
    "idle kettle ladder maple night oddly plough ridge shady table ugly valley whale "
    "badly chalk daily eagle flag girl hill lake lady moth path right silk thing bulb wolf "
    "bird child dusk fig gold honey key lamb milk oak pale rhyme sky tidy"
)
_INKS = ((30, 34, 48), (30, 56, 150), (120, 30, 44), (24, 92, 70), (84, 48, 124))
_PAPERS = ((252, 250, 244), (250, 242, 214), (232, 240, 248), (248, 232, 230), (232, 244, 230))
_LINES = 4
_ZOOM, _SUBPIXEL_BITS = 2, 4


class _Hand(NamedTuple):
    """Lengths are in the units of the letters, but for `size`."""

    slant: float
    size: float
    """Of a unit, as a share of the picture's shorter side."""
    pressure: float
    """The pen's width, as a share of the picture's shorter side."""
    spacing: float
    looped: bool
    quirks: int
    """Seeds how this writer bends each letter."""

    @classmethod
    def of(cls, member: Member) -> "_Hand":
        shared = member.shared()
        slant, size, pressure, spacing, looped = member.traits()
        return cls(
            slant=shared.uniform(-0.3, 0) + 0.55 * slant,
            size=shared.uniform(0.0115, 0.013) * (1, 1.5)[size],
            pressure=(0.004, 0.0115)[pressure],
            spacing=(0.7, 2.7)[spacing],
            looped=bool(looped),
            quirks=int(member.own().integers(2**32)),
        )

    def written(self, word: str, rng: np.random.Generator) -> Iterator[Shape]:
        x = 0.0
        for letter in word:
            habit, strokes = generator(self.quirks, letter), strokes_of(letter, self.looped)
            lift = rng.normal(0, 0.15)
            for points in strokes:
                bent = points + habit.normal(0, 0.16, points.shape)
                path = smoothed(bent + rng.normal(0, 0.08, points.shape)) + np.array((x, lift))
                yield path @ np.array([(1, 0), (self.slant, -1)])
            x += max(points[:, 0].max() for points in strokes) + self.spacing


@LAYOUTS.register("handwriting")
def handwriting(seed: int, number: int, size: Size) -> Drawing:
    member = Member.numbered(seed, "writer", number)
    hand, rng = _Hand.of(member), member.passing()
    # Drawn anew for each page: if a writer never repeated a word, a shared one would rule them out.
    words = pick_distinct(rng, _WORDS.split(), len(_WORDS.split()))
    large = Size(size.width * _ZOOM, size.height * _ZOOM)
    unit, pen = hand.size * min(large), max(1, round(hand.pressure * min(large)))
    paper, ink, ruled = pick(rng, _PAPERS), pick(rng, _INKS), rng.random() < 0.5
    page = np.full((large.height, large.width, 3), paper, np.uint8)
    for line in range(_LINES):
        x, y = rng.uniform(0.05, 0.1) * large.width, (line + 0.85) * large.height / (_LINES + 0.3)
        if ruled:
            cv2.line(page, (0, round(y)), (large.width, round(y)), darker(paper, 0.14), _ZOOM)
        while words:
            paths = [path * unit + (x, y) for path in hand.written(words.pop(), rng)]
            x = max(path[:, 0].max() for path in paths) + (2.5 + hand.spacing) * unit
            if x - (2.5 + hand.spacing) * unit > 0.98 * large.width:
                break
            points = [(path * 2**_SUBPIXEL_BITS).astype(np.int32) for path in paths]
            cv2.polylines(page, points, False, ink, pen, cv2.LINE_AA, _SUBPIXEL_BITS)
    pixels = np.asarray(cv2.resize(page, size, interpolation=cv2.INTER_AREA), np.uint8)
    return Drawing([pixels], member.fields | {"category": "handwriting"})
