"""Objects seen as their parts: the pieces that a part has, and which names mean the same."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object, Part
from m4forge.store.masks import Bitmap, decode_mask

_WORD_BREAK = re.compile(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])")
_SIDE = re.compile(r"^(?:left|right|near|off(?=....)|l$|r$)")
_END = re.compile(r"^(?:front|fore|back|rear|hind|upper|lower)")

_SMALLEST_PIECE = 60


@lru_cache(maxsize=4096)
def kind_of(name: str) -> str:
    """A part's name without its side: a left mirror corresponds to a right mirror."""
    return _without(_SIDE, name)


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    """Also without its end: a front door and a back door are too alike to be rival options."""
    return _without(_END, kind_of(name))


def _without(prefix: re.Pattern[str], name: str) -> str:
    words = [word.lower() for word in _WORD_BREAK.split(name) if word]
    kept = [rest for word in words if (rest := prefix.sub("", word))]
    return " ".join(kept or words) or name


def pieces(part: Part, size: Size) -> Iterator[Bitmap]:
    """One label may cover several wheels. A part without a mask is taken to fill its box."""
    if part.mask is None:
        filled = np.zeros((size.height, size.width), bool)
        filled[part.box.slices] = True
        yield filled
        return
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        decode_mask(part.mask, size).astype(np.uint8)
    )
    for label in range(1, count):
        if stats[label, cv2.CC_STAT_AREA] >= _SMALLEST_PIECE:
            yield labels == label


def long_side(box: Box) -> int:
    return max(box.width, box.height)


def subjects(objects: Sequence[Object], smallest: int) -> list[Object]:
    """The single objects that are large enough for their parts to be made out."""
    return [thing for thing in objects if not thing.crowd and long_side(thing.box) >= smallest]
