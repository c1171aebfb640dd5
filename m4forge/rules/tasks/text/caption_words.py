"""The words of an English caption that say what is shown, with one form for each meaning."""

from functools import lru_cache

from m4forge.rules.equivalence import plain_form
from m4forge.rules.wording import plural

_EMPTY = """a an the this that these those there here it its s his her their he she they them who
which is are was were be been being has have had having and or but as while with without of in on
at to by for from into onto over under above below up down out off near next beside behind between
around along across through inside outside front back top side middle some several many few lot
lots couple group bunch pair each other another one all very together image picture photo photograph
view close closeup shot shown showing shows seen can area background scene filled full containing
sit sits sitting sat stand stands standing look looks looking lay lays laying lying various
different nice pretty beautiful cute left right beneath underneath against"""
# True of too many pictures to be what one is about.
_COMMON = """person black white red green blue yellow brown gray grey orange pink purple colorful
large big small little tall long old young open empty clean dark bright wooden metal holding holds
walking wearing day"""
_SAME = (
    "person people man men woman women guy lady boy girl child children kid male female adult",
    "airplane aeroplane plane jet jetliner airliner aircraft",
    "motorcycle motorbike bike bicycle scooter moped biker cyclist motorcyclist",
    "car automobile truck van suv taxi vehicle",
    "boat ship sailboat yacht",
    "train locomotive subway tram",
    "street road highway intersection sidewalk",
    "bathroom restroom washroom lavatory",
    "sofa couch",
    "television tv monitor screen",
    "computer laptop",
    "phone telephone cellphone smartphone",
    "refrigerator fridge",
    "oven stove",
    "cat kitten kitty",
    "dog puppy",
    "cow cattle bull calf",
    "sheep lamb ram goat",
    "bird duck goose geese seagull pigeon parrot",
    "ski skier skiing snowboard snowboarder snowboarding",
    "snow snowy",
    "surfboard surfer surfing surf",
    "skateboard skateboarder skateboarding skater skate",
    "sea ocean",
    "field meadow pasture grass grassy",
    "food meal lunch dinner breakfast",
    "doughnut donut",
)
# The first word is likely to be true wherever one of the others is.
_SETTINGS = (
    "bathroom toilet urinal shower bathtub tub",
    "kitchen oven refrigerator microwave",
    "room bathroom kitchen bedroom office sofa bed",
    "food pizza sandwich cake doughnut salad broccoli fruit vegetable banana apple",
    "animal cat dog cow sheep horse zebra giraffe elephant bear bird",
    "water sea lake river beach boat surfboard",
    "street bus traffic hydrant",
    "snow ski",
    "baseball pitcher batter",
    "tennis racket racquet",
)
_EMPTY_WORDS = frozenset(_EMPTY.split())
_USUAL = {plural(word): plural(line.split()[0]) for line in _SAME for word in line.split()}


@lru_cache(maxsize=1 << 16)
def content_words(text: str) -> frozenset[str]:
    words = (word for word in plain_form(text).split() if word.isalpha())
    forms = (plural(word) for word in words if word not in _EMPTY_WORDS)
    return frozenset(_USUAL.get(form, form) for form in forms)


def subjects_in(words: frozenset[str]) -> frozenset[str]:
    return words - content_words(_COMMON) - content_words("room animal")


def with_settings(words: frozenset[str]) -> frozenset[str]:
    """A picture of a toilet is one of a bathroom, whether or not anyone has said so."""
    for setting, signs in (line.split(maxsplit=1) for line in _SETTINGS):
        if not words.isdisjoint(content_words(signs)):
            words |= content_words(setting)
    return words
