"""Objects seen as their parts: the pieces that a part has, and which names mean the same."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from m4forge.imaging.masks import Bitmap, decode_cropped
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object, Part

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


def pieces(part: Part, size: Size) -> Iterator[tuple[Box, Bitmap]]:
    """Each connected piece, as its outline and its pixels within that.

    One label may cover several wheels. A part without a mask is taken to fill its box.
    """
    if part.mask is None:
        yield part.box, np.ones((part.box.height, part.box.width), bool)
        return
    whole, mask = decode_cropped(part.mask, size)
    if not whole.area:
        return
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for label, (x, y, width, height, area) in enumerate(stats.tolist()):
        if label and area >= _SMALLEST_PIECE:
            outline = Box(x, y, x + width, y + height)
            yield outline.shifted(whole.x1, whole.y1), labels[outline.slices] == label


def long_side(box: Box) -> int:
    return max(box.width, box.height)


def subjects(objects: Sequence[Object], smallest: int) -> list[Object]:
    """The objects to ask about: large, and neither in a throng nor beside a far larger one."""

    def stands_out(thing: Object) -> bool:
        peers = [o for o in objects if o.category == thing.category and o is not thing]
        overlap = sum(peer.box.intersection(thing.box).area for peer in peers if not peer.crowd)
        return overlap <= 0.6 * thing.box.area and all(
            peer.crowd or peer.box.area <= 2 * thing.box.area for peer in peers
        )

    return [t for t in objects if t.is_clear and long_side(t.box) >= smallest and stands_out(t)]
