"""Wrong boxes: other questions' right ones where they fit, else the right one moved."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from m4forge.schemas.geometry import Size

_NUMBER = r"\d{1,6}(?:\.\d+)?"
BOX = re.compile(rf"[\[(]\s*({_NUMBER})" + rf"\s*,\s*({_NUMBER})" * 3 + r"\s*[\])]")
_MOST_OVERLAP = 0.2
_TRIES = 200

Corners = tuple[float, ...]


def box_in(text: str) -> Corners | None:
    """If the text is just `[x1, y1, x2, y2]`."""
    if not (match := BOX.fullmatch(text)):
        return None
    x1, y1, x2, y2 = corners = tuple(map(float, match.groups()))
    return corners if x1 < x2 and y1 < y2 else None


def wrong_boxes(
    answer: str,
    accepted: Iterable[str],
    others: Iterable[str],
    size: Size,
    count: int,
    random: random.Random,
) -> list[str]:
    """Up to `count`, in the image and apart. Corners up to 1 are shares of the image's sides."""
    truth = box_in(answer) or ()
    frame = (1, 1) if max(truth) <= 1 else size
    chosen, also_right = {answer: truth}, list(filter(None, map(box_in, accepted)))
    for text in chain(others, _moved(answer, truth, frame, random)):
        box = box_in(text)
        if (
            box
            and (max(box) <= 1) == (max(truth) <= 1)
            and box[2] <= frame[0]
            and box[3] <= frame[1]
            and all(
                _overlap(box, other) <= _MOST_OVERLAP for other in (*chosen.values(), *also_right)
            )
        ):
            chosen[text] = box
        if len(chosen) > count:
            break
    return list(chosen)[1:]


def _moved(
    answer: str, truth: Corners, frame: tuple[int, int], random: random.Random
) -> Iterator[str]:
    width, height = truth[2] - truth[0], truth[3] - truth[1]
    places = max(len(number.partition(".")[2]) for number in re.findall(_NUMBER, answer))
    layout = re.sub(_NUMBER, f"{{:.{places}f}}", answer)
    for _ in range(_TRIES):
        x, y = random.uniform(0, frame[0] - width), random.uniform(0, frame[1] - height)
        x, y = round(x, places), round(y, places)
        yield layout.format(x, y, x + width, y + height)


def _overlap(one: Corners, other: Corners) -> float:
    """As a share of the smaller, since a box inside the right one may be right too."""
    width, height = (max(0, min(one[i + 2], other[i + 2]) - max(one[i], other[i])) for i in (0, 1))
    return width * height / min((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (one, other))
