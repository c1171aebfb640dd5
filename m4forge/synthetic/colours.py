"""One palette for everything, so that any drawing suits any backdrop."""

Colour = tuple[int, int, int]

HUES: dict[str, Colour] = {
    "red": (230, 80, 72),
    "orange": (244, 140, 62),
    "yellow": (234, 178, 40),
    "green": (112, 182, 88),
    "teal": (44, 176, 168),
    "blue": (70, 136, 224),
    "purple": (150, 108, 208),
    "pink": (238, 122, 168),
}
"""In order round the colour wheel."""

TRIMS: tuple[Colour, ...] = (
    (74, 98, 158),
    (156, 106, 76),
    (130, 80, 124),
    (58, 122, 114),
    (108, 124, 152),
)
"""Muted enough to sit beside any two hues."""

WHITE: Colour = (255, 255, 255)
CREAM: Colour = (255, 246, 226)
INK: Colour = (44, 38, 66)
RUBBER: Colour = (68, 68, 90)
STEEL: Colour = (176, 190, 208)
STONE: Colour = (152, 148, 166)
SMOKE: Colour = (224, 226, 236)
GLASS: Colour = (156, 216, 240)
BRASS: Colour = (240, 190, 88)
WOOD: Colour = (192, 134, 86)
LEAF: Colour = (84, 164, 100)
FLAME: Colour = (255, 140, 48)
AMBER: Colour = (255, 190, 40)
LIGHT: Colour = (255, 226, 96)


def mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def lighter(colour: Colour, share: float = 0.35) -> Colour:
    return mix(colour, WHITE, share)


def darker(colour: Colour, share: float = 0.25) -> Colour:
    return mix(colour, INK, share)
