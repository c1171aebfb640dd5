"""What could happen to each kind of object. A kind goes by the last word of its name."""

from collections.abc import Collection

from m4forge.imaging.paints import Paint

# As they look in full, white light.
_PAINTS = {
    "red": Paint(45, 62, 32),
    "maroon": Paint(30, 40, 22),
    "orange": Paint(62, 66, 55),
    "yellow": Paint(80, 68, 88),
    "green": Paint(50, 40, 150),
    "pine": Paint(33, 24, 165),
    "azure": Paint(66, 30, 255),
    "blue": Paint(44, 44, 277),
    "navy": Paint(28, 28, 280),
    "purple": Paint(38, 38, 312),
    "pink": Paint(66, 34, 2),
    "brown": Paint(38, 26, 60),
    "grey": Paint(52, 2, 260),
    "black": Paint(19, 1, 260),
    "white": Paint(84, 2, 90),
}
# A colour that is common stands more than once.
_ANY = " ".join([*_PAINTS, *["blue"] * 4, *["navy", "azure"] * 2, "red"])
_PALETTES = {
    "red red maroon blue blue navy grey black white": "car van truck pickup motorcycle scooter",
    "red red orange yellow green blue blue white": "bus train boat kayak canoe airplane tractor",
    "red yellow green blue": "hydrant",
    "red orange yellow purple pink": "flower tulip rose",
    "brown grey black white": "cow horse sheep cat dog",
    "red maroon pine blue navy brown grey": "chair couch sofa armchair bench stool ottoman",
    # Clothes that are dyed orange, pink or brown come out like bare skin.
    "red maroon green pine azure blue blue blue navy purple grey black": "person man woman child",
    _ANY: """
        backpack bag handbag purse wallet suitcase umbrella tie scarf hat cap
        helmet shirt jacket coat dress sweater skirt shoe sneaker glove bicycle skateboard snowboard
        surfboard skis frisbee kite balloon toy bottle cup mug vase kettle teapot bucket
        basket box crate bin can book pillow cushion towel blanket candle pen brush
        tent ball patch tag
    """,
}
_PALETTE_OF = {kind: names.split() for names, kinds in _PALETTES.items() for kind in kinds.split()}
_KINDS_BY_FAMILY = {
    "vehicle": "bicycle car van truck pickup motorcycle motorbike scooter bus train boat airplane",
    "animal": "bird cat dog horse sheep cow elephant bear zebra giraffe",
    "food": "banana apple orange sandwich broccoli carrot pizza donut cake",
}
_FAMILY_OF = {kind: family for family, kinds in _KINDS_BY_FAMILY.items() for kind in kinds.split()}
# These are not what their last word says, or come in one colour only.
_OWN_KINDS = {"hot dog", "corn dog", "sea horse", "teddy bear", "tennis ball", "sports ball"}
_PEOPLE = {"person", "man", "woman", "child"}
_LETTERED = {"sign", "book", "clock", "tv", "monitor", "laptop", "keyboard", "phone", "remote"}
_LETTERED |= {"meter", "bus", "train", "truck", "airplane", "boat", "tag", "patch"}
_FIXED = {"sign", "toilet", "hydrant", "light", "meter"}
# No second one stands beside these, and two people are never quite alike.
_SINGULAR = _PEOPLE | _LETTERED | _FIXED | {"refrigerator", "microwave", "badge"}


def colours_of(noun: str, many_coloured: Collection[str] = ()) -> list[str]:
    """Those that its kind comes in. None if it has but one, as an orange or a stop sign."""
    return _ANY.split() if noun in many_coloured else _PALETTE_OF.get(_kind(noun), [])


def paints_for(noun: str, many_coloured: Collection[str] = ()) -> tuple[Paint, ...]:
    return tuple(map(_PAINTS.__getitem__, colours_of(noun, many_coloured)))


def family_of(noun: str) -> str | None:
    """For sources that give no supercategory."""
    return _FAMILY_OF.get(_kind(noun))


def wears_its_colour(noun: str) -> bool:
    return _kind(noun) in _PEOPLE


def may_be_mirrored(noun: str) -> bool:
    return _kind(noun) not in _LETTERED | _FIXED


def may_move(noun: str) -> bool:
    return _kind(noun) not in _FIXED


def may_come_twice(noun: str) -> bool:
    return _kind(noun) not in _SINGULAR


def _kind(noun: str) -> str:
    return name if (name := noun.casefold()) in _OWN_KINDS else name.split()[-1]
