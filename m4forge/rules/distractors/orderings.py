"""Wrong orderings: other permutations, written as the right one is."""

import math
import random
import re

_STEP = re.compile(r"\b(?:\d{1,2}|[A-Z])\b")
_BETWEEN = re.compile(r"(?:[\s,;>→()\[\].-]|then|and|image|picture|frame)*", re.IGNORECASE)


def steps_of(answer: str, images: int) -> list[str]:
    """If it is an order of 0, 1, 2..., of 1, 2, 3... or of A, B, C...; else nothing."""
    steps = _STEP.findall(answer)
    count = len(steps)
    runs = [range(count), range(1, count + 1), map(chr, range(ord("A"), ord("A") + count))]
    is_order = (
        (count > 2 or count == images == 2)
        and any(set(steps) == set(map(str, run)) for run in runs)
        and _BETWEEN.fullmatch(_STEP.sub("", answer))
    )
    return steps if is_order else []


def wrong_orderings(answer: str, count: int, random: random.Random) -> list[str]:
    steps = _STEP.findall(answer)
    layout, texts = _STEP.sub("{}", answer), {answer: None}
    while len(texts) < min(count + 1, math.factorial(len(steps))):
        texts[layout.format(*random.sample(steps, len(steps)))] = None
    return list(texts)[1:]
