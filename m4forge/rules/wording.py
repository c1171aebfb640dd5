"""Phrases that tasks share."""

import re
from string import Formatter

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import IMAGE_MARK

_CORNERS = (
    "A box is given by its top left and bottom right corners, measured from the top left of its "
    "image."
)
_CONVENTION = re.compile(rf"Each image is \d+ pixels wide and \d+ high\. {re.escape(_CORNERS)}")
_MARK = re.compile(r"<((?:image|box:)[^<>]*)>")
_IRREGULAR_PLURALS = {
    "person": "people",
    "man": "men",
    "woman": "women",
    "child": "children",
    "mouse": "mice",
    "goose": "geese",
    "knife": "knives",
    "leaf": "leaves",
    "shelf": "shelves",
    "potato": "potatoes",
    "tomato": "tomatoes",
    "broccoli": "pieces of broccoli",
    **{same: same for same in ("sheep", "deer", "fish", "aircraft")},
}
_NINTHS = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


def with_images(question: str, count: int = 2) -> str:
    introductions = [f"Image {number}: {IMAGE_MARK}" for number in range(1, count + 1)]
    return "\n".join([*introductions, question])


def without_images(question: str) -> str:
    """For a page that shows the images apart from the text."""
    return re.sub(rf"(?m)^Image \d+: {IMAGE_MARK}$|{IMAGE_MARK}", "", question)


def reply_request(reply_format: str) -> str:
    """The sentence that ends a question which asks for a reply such as `<mpf>{}</mpf>`."""
    return f"Give your answer in the form {reply_format.replace('{}', 'ANSWER')}."


def unmarked(text: str) -> str:
    """A source's text on one line, where it cannot pass for one of our marks."""
    return " ".join(_MARK.sub(r" \1 ", text).split())


def as_sentence(text: str) -> str:
    """The same words, with a capital and a full stop."""
    text = unmarked(text)
    text = (text.lower() if text.isupper() else text).rstrip(" .,;")
    closed = text.endswith(("!", "?", "。", '."'))
    return text[:1].upper() + text[1:] + "." * (not closed)


def spoken(label: str) -> str:
    """A dataset's label as words in a sentence."""
    return unmarked(label.replace("_", " "))


def category_noun(label: str | None) -> str:
    """Some datasets only number their categories, and some explain them: `glass_(drinking)`."""
    noun = spoken((label or "").partition("(")[0])
    return noun if any(map(str.isalpha, noun)) else "object"


def plural(noun: str) -> str:
    """Labels that are plural already, such as `skis`, are left alone."""
    *first, last = noun.split()
    if last in _IRREGULAR_PLURALS:
        last = _IRREGULAR_PLURALS[last]
    elif last.endswith(("ss", "us", "x", "ch", "sh")):
        last += "es"
    elif re.search("[^aeiou]y$", last):
        last = f"{last[:-1]}ies"
    elif not last.endswith("s"):
        last += "s"
    return " ".join([*first, last])


def whereabouts(box: Box, size: Size) -> str:
    """Such as "at the top left"."""
    x, y = box.centre
    return _NINTHS[int(3 * y / size.height)][int(3 * x / size.width)]


def box_convention_for(size: Size) -> str:
    return f"Each image is {size.width} pixels wide and {size.height} high. {_CORNERS}"


def with_box_convention(text: str, convention: str) -> str:
    """Puts another sentence in the place of the usual one, for boxes that are not in pixels."""
    return _CONVENTION.sub(lambda _: convention, text)


def blanks_in(text: str) -> set[str]:
    try:
        blanks = [parts[1:] for parts in Formatter().parse(text) if parts[1] is not None]
    except ValueError:
        raise ValueError(f"'{text}' has a stray brace. Write a brace itself twice.") from None
    for name, form, conversion in blanks:
        if form or conversion:
            raise ValueError(f"'{text}' has more than a name in a blank. Write {{{name}}}.")
    return {name or "" for name, _, _ in blanks}
