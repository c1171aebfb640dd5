"""Who a drawn person is, and their head with an emotion on its face."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from m4forge.synthetic import colours as c
from m4forge.synthetic.chance import pick
from m4forge.synthetic.colours import Colour
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.shapes import (
    Shape,
    Shapes,
    blob,
    circle,
    ellipse,
    mirrored,
    placed,
    rect,
    stroke,
)

Emotion = Literal["angry", "happy", "neutral", "sad", "surprised"]
Hairdo = Literal["short", "long", "bun", "curly", "bob"]
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)

_SKINS = ((250, 214, 186), (238, 190, 150), (214, 160, 116), (184, 128, 90), (156, 106, 76))
_HAIRS = ((62, 52, 70), (110, 72, 54), (190, 96, 52), (228, 186, 96), (196, 196, 208))
_TROUSERS = [trim for trim in c.TRIMS if trim not in _SKINS]
_MOUTH, _TONGUE = (112, 40, 56), (236, 120, 124)
_BROWS: dict[Emotion, str] = {
    "angry": "27,39 36,42.5 45,49",
    "happy": "28,42 35,36 43,40",
    "neutral": "28,43 35,41.5 43,42.5",
    "sad": "26,46 36,44 44,37",
    "surprised": "27,38 35,29 43,35",
}


@dataclass(frozen=True)
class Person:
    skin: Colour
    hair: Colour
    hairdo: Hairdo
    shirt: Colour
    trousers: Colour

    @classmethod
    def anyone(cls, rng: np.random.Generator) -> "Person":
        shirt, hairdo = pick(rng, list(c.HUES.values())), pick(rng, get_args(Hairdo))
        return cls(pick(rng, _SKINS), pick(rng, _HAIRS), hairdo, shirt, pick(rng, _TROUSERS))


def portrait(person: Person, emotion: Emotion, turn: float) -> Figure:
    """Head and shoulders. The chest runs on far enough to leave the picture."""
    f = back_hair(person)
    f.piece(person.shirt, rect(4, 96, 96, 190, 30))
    f.detail(c.CREAM, ellipse(50, 97, 18, 14))
    f.piece(c.darker(person.skin, 0.08), rect(39, 76, 61, 106, 11))
    f.layers += head(person, emotion, turn).layers
    return f


def back_hair(person: Person) -> Figure:
    """What lies behind the neck and shoulders."""
    around = np.radians(np.linspace(160, 380, 9))
    shapes: dict[Hairdo, Shapes] = {
        "short": (ellipse(50, 38, 37, 32),),
        "long": (rect(9, 5, 91, 108, 42),),
        "bun": (ellipse(50, 40, 38, 34), circle(50, 6, 13)),
        "curly": tuple(circle(50 + 33 * np.cos(a), 44 + 31 * np.sin(a), 13) for a in around),
        "bob": (blob("4,84 8,4 92,4 96,84 96,84 4,84"),),
    }
    f = Figure()
    f.piece(person.hair, *shapes[person.hairdo])
    return f


def head(person: Person, emotion: Emotion, turn: float) -> Figure:
    """About 80 units across, around (50, 50). `turn` moves the features to the right."""
    f = Figure()
    f.piece(person.skin, *_both(ellipse(16, 56, 6, 8)))
    f.piece(person.skin, blob("16,14 84,14 85,68 66,92 34,92 15,68"))
    blush = c.mix(person.skin, _TONGUE, 0.3)
    features = [
        (blush, _both(ellipse(28, 66, 6, 4))),
        (c.darker(person.skin, 0.22), (stroke("46.5,63 50,67 53.5,63", 1.8),)),
        *_eyes(emotion, person.skin, turn),
        (c.darker(person.hair, 0.6), _both(stroke(_BROWS[emotion], 3))),
        *_mouth(emotion),
    ]
    for colour, shapes in features:
        f.detail(colour, *(placed(shape, turn, 0) for shape in shapes))
    fringe = "15,48 15,48 12,16 50,3 88,16 85,48 85,48 77,27 62,20 62,20 46,28 23,25"
    f.piece(person.hair, blob(fringe))
    return f


def _both(left: Shape) -> Shapes:
    return left, mirrored(left)


def _eyes(emotion: Emotion, skin: Colour, turn: float) -> list[tuple[Colour, Shapes]]:
    wide = emotion == "surprised"
    pupils = [(x + turn / 3, 52 if wide else 53.5) for x in (36, 64)]
    eyes: list[tuple[Colour, Shapes]] = [
        (c.WHITE, _both(ellipse(36, 52, 7, 8.5) if wide else ellipse(36, 53, 6.2, 5.4))),
        (c.INK, tuple(circle(x, y, 3 if wide else 3.7) for x, y in pupils)),
        (c.WHITE, tuple(circle(x - 1.1, y - 1, 1) for x, y in pupils)),
    ]
    if lid := {"angry": "27,42 45,50", "sad": "27,50 44,44"}.get(emotion):
        eyes.append((skin, _both(stroke(lid, 6))))
    if emotion == "sad":
        eyes.append((c.GLASS, (blob("31,57 31,57 35,68 27,68"),)))
    return eyes


def _mouth(emotion: Emotion) -> list[tuple[Colour, Shapes]]:
    match emotion:
        case "happy":
            return [
                (_MOUTH, (blob("35,71 35,71 65,71 65,71 60,85 40,85"),)),
                (c.WHITE, (rect(39, 72, 61, 75.5, 1.5),)),
                (_TONGUE, (ellipse(50, 82, 6, 2.6),)),
            ]
        case "sad":
            return [(_MOUTH, (stroke("39,81 50,69 61,81", 2.8),))]
        case "angry":
            return [
                (_MOUTH, (blob("36,83 36,83 39,72 61,72 64,83 64,83"),)),
                (c.WHITE, (rect(40, 74, 60, 77.3, 2), rect(39, 78.2, 61, 81.5, 1))),
            ]
        case "surprised":
            return [(_MOUTH, (ellipse(50, 78, 6.5, 8),)), (_TONGUE, (ellipse(50, 83, 3.6, 2.4),))]
        case "neutral":
            return [(_MOUTH, (stroke("42,76.5 58,76.5", 2.6),))]
