"""Phrases that tasks share."""

import re
from collections.abc import Sequence

from m4forge.schemas.record import IMAGE_MARK, Picture, Region

_CORNERS = (
    "A box is given by its top left and bottom right corners, measured from the top left of its "
    "image."
)
_CONVENTION = re.compile(rf"Each image is \d+ pixels wide and \d+ high\. {re.escape(_CORNERS)}")


def with_images(question: str, count: int = 2) -> str:
    introductions = [f"Image {number}: {IMAGE_MARK}" for number in range(1, count + 1)]
    return "\n".join([*introductions, question])


def spoken(label: str) -> str:
    """A dataset's label as words in a sentence, where it cannot pass for one of our marks."""
    return " ".join(label.translate(str.maketrans("_<>", "   ")).split())


def category_noun(label: str | None) -> str:
    """Some datasets only number their categories, and some explain them: `glass_(drinking)`."""
    noun = spoken((label or "").partition("(")[0])
    return noun if any(map(str.isalpha, noun)) else "object"


def box_convention(images: Sequence[Picture]) -> str:
    """For images of one size."""
    width, height = images[0].size
    return f"Each image is {width} pixels wide and {height} high. {_CORNERS}"


def with_box_convention(text: str, convention: str) -> str:
    """Puts another sentence in the place of `box_convention`'s, for boxes that are not pixels."""
    return _CONVENTION.sub(lambda _: convention, text)


def box_pair(first: Region, second: Region) -> str:
    return f"{first.mark} in image {first.image + 1} and {second.mark} in image {second.image + 1}"
