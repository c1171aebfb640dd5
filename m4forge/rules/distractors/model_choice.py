"""Chooses among good candidates so that the answer is the longest no more often than any other."""

from collections.abc import Sequence
from decimal import Decimal

from m4forge.rules.distractors.style import first_number
from m4forge.schemas.base import digest


def choose(
    answer: str, sure: Sequence[str], unsure: Sequence[str], wanted: int, salt: str
) -> tuple[str, ...]:
    """Draws the answer's rank from `salt`, and comes as near to it as the candidates allow.

    The rank is by value if all hold numbers, else by length. `unsure` ones only fill a gap.
    """
    numbers = {text: first_number(text) for text in (answer, *sure, *unsure)}
    by_value = None not in numbers.values() and len(set(numbers.values())) > 1

    def size(text: str) -> tuple[Decimal | int, str]:
        return (numbers[text] or 0) if by_value else len(text), digest(salt, "tie", text)

    def shuffled(texts: Sequence[str]) -> list[str]:
        # Not the nearest in size: the answer would then lie at the centre of the options.
        return sorted(texts, key=lambda text: digest(salt, "order", text))

    fixed, pool = ([], shuffled(sure)) if len(sure) >= wanted else (list(sure), shuffled(unsure))
    below = [text for text in pool if size(text) < size(answer)]
    above = [text for text in pool if size(text) > size(answer)]
    gap = wanted - len(fixed)
    rank = int(digest(salt, "rank"), 16) % (wanted + 1)
    from_below = rank - sum(size(text) < size(answer) for text in fixed)
    from_below = min(max(from_below, gap - len(above), 0), len(below), gap)
    return tuple(shuffled([*fixed, *below[:from_below], *above[: gap - from_below]]))
