"""Wrong numbers, written as the right one is."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from m4forge.rules.distractors.style import in_style_of
from m4forge.rules.equivalence import NUMBER_WORDS

_DIGITS = re.compile(
    r"([$€£¥~]?)(-?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,9})?)"
    r"(?!(?i:st|nd|rd|th)\b)"  # The neighbours of 1st are not 0st and 2st.
    r"(\.?|\s?[^\W\d_][^\s\d]{0,11}|\s?[%°]\w?\.?)"
)
_YEARS = range(1500, 2101)


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    before: str
    written: str
    after: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if match := _DIGITS.fullmatch(text):
            return cls(Decimal(match[2].replace(",", "")), *match.groups())
        word = text.rstrip(".")
        value = NUMBER_WORDS.get(word.casefold())
        return None if value is None else cls(Decimal(value), "", word, text[len(word) :])

    @property
    def unit(self) -> str:
        return (self.before + self.after).strip(" .").casefold()

    @property
    def step(self) -> Decimal:
        """About a tenth of it, and as round, so that no option is rounder than the rest."""
        grain = Decimal(1).scaleb(int(self.value.as_tuple().exponent))
        grains = abs(int(self.value / grain))
        if grains <= 20 or self._is_year:
            return grain
        roundness = next(r for r in _round_steps(grains) if grains % r == 0)
        return grain * roundness * max(1, round(grains / 10 / roundness))

    def room_below(self, most: int) -> int:
        """How many options can be smaller, given that counts and sizes are never negative."""
        return most if self.value < 0 else min(most, int(self.value / self.step))

    def neighbours(self, count: int, below: int) -> list[str]:
        offsets = (offset for offset in range(-below, count - below + 1) if offset)
        return [self._text(self.value + offset * self.step) for offset in offsets]

    @property
    def _is_year(self) -> bool:
        return self.written.isdigit() and not self.unit and self.value in _YEARS

    def _text(self, value: Decimal) -> str:
        if self.written.isalpha():
            return in_style_of(self.written + self.after, str(value))
        padded = len(self.written) > 1 and self.written.startswith("0") and self.written.isdigit()
        style = f"0{len(self.written)}f" if padded else "," * ("," in self.written) + "f"
        return self.before + format(value, style) + self.after


def spread_ranks(quantities: Sequence[Quantity], luck: Sequence[float], options: int) -> list[int]:
    """For each, how many distractors are to be smaller, so that all ranks are equally common.

    A 0 can only be the smallest option, so larger answers take the high ranks more often.
    """
    rooms = [quantity.room_below(options - 1) for quantity in quantities]
    forced = Counter(room for room in rooms if room < options - 1)
    lacking = [max(0, len(rooms) / options - forced[rank]) for rank in range(options)]

    def free_rank(draw: float) -> int:
        return sum(draw * sum(lacking) >= sum(lacking[: rank + 1]) for rank in range(options - 1))

    return [
        room if room < options - 1 else free_rank(draw)
        for room, draw in zip(rooms, luck, strict=True)
    ]


def _round_steps(whole: int) -> list[int]:
    """From the roundest that leaves a few steps above zero, down to 1."""
    steps = (factor * 10**power for power in range(int(math.log10(whole)) + 1) for factor in (1, 5))
    return sorted((step for step in steps if 3 * step <= whole), reverse=True)
