"""How the audit splits text."""

import re

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d{1,15}(?:\.\d+)?")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def numbers_of(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]
