"""When two answers are the same answer: `3`, `three` and `3.`; `The cat` and `cat`."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)
}

_ARTICLES = frozenset({"a", "an", "the"})
# Signs and symbols stay, as they tell -3 from 3 and C++ from C.
_TOKEN = re.compile(
    r"(?P<number>(?:(?<!\w)-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?)"
    r"|[^\W\d_]+|[^\w\s.,;!?'\"“”‘’()-]"  # noqa: RUF001
)


@lru_cache(maxsize=1 << 16)
def plain_form(text: str) -> str:
    """Equal for texts that differ only in case, punctuation, articles or how numbers are spelt."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    tokens: list[str] = []
    tens = 0
    for match in _TOKEN.finditer(folded):
        value = NUMBER_WORDS.get(match[0])
        if match["number"]:
            tokens.append(f"{Decimal(match[0].replace(',', '')).normalize():f}")
        elif tens and value and value < 10:
            tokens[-1] = str(tens + value)
        else:
            tokens.append(match[0] if value is None else str(value))
        tens = value if value and value >= 20 else 0
    if len(tokens) > 1 and tokens[0] in _ARTICLES and len(tokens[1]) > 1:
        del tokens[0]
    return " ".join(tokens) or folded
