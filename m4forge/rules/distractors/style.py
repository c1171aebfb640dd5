"""Rewrites a candidate in the manner of the answer, which itself must stay verbatim."""

import re
from decimal import Decimal

from m4forge.rules.equivalence import NUMBER_WORDS, plain_form

_WORD_FOR = {value: word for word, value in NUMBER_WORDS.items()}
_ANY_NUMBER_WORD = "|".join(NUMBER_WORDS)
_LEADING_WORDS = re.compile(
    rf"(?i)(?:(?:{'|'.join(word for word, value in NUMBER_WORDS.items() if value >= 20)})[ -])?"
    rf"(?:{_ANY_NUMBER_WORD})\b(?!-| (?:hundred|thousand|million))"
)
_LEADING_DIGITS = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\d:/]|[.,]\d)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ARTICLE = re.compile(r"(?i)(?:an?|the) (?=\w\w)")
_STOPS = ".!。"
_NO_NOUN = re.compile(
    r"(?i)(?:in|on|at|to|by|near|under|above|below|behind|beside|no|not|both|his|her|its|their) "
)
_LONGEST_ACRONYM = 4
_LONGEST_NOUN_PHRASE = 3


def first_number(text: str) -> Decimal | None:
    found = _NUMBER.search(plain_form(text))
    return Decimal(found[0]) if found else None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(plain_form(text)) is not None


def in_style_of(answer: str, candidate: str) -> str:
    core = answer.strip().rstrip(_STOPS)
    spaced = candidate if "_" in answer else candidate.replace("_", " ")
    text = " ".join(spaced.split()).rstrip(_STOPS + ",; ")
    if not core or not text:
        return text
    if max(len(core.split()), len(text.split())) <= _LONGEST_NOUN_PHRASE:
        text = _with_article_like(core, text)
    before, _, after = answer.partition(core)
    return before + _cased_like(core, _counted_like(core, text)) + after


def _with_article_like(answer: str, text: str) -> str:
    """Adds no "a", which would not suit a plural or a mass noun."""
    article = _ARTICLE.match(text)
    bare = text[article.end() :] if article else text
    if not _ARTICLE.match(answer):
        return bare
    if answer.lower().startswith("the ") and bare[0].isalpha() and not _NO_NOUN.match(bare):
        return f"the {bare}"
    return text


def _counted_like(answer: str, text: str) -> str:
    number = _LEADING_DIGITS.match(text) or _LEADING_WORDS.match(text)
    if not number or (value := first_number(number[0])) is None:
        return text
    rest = text[number.end() :]
    if _LEADING_WORDS.match(answer) and not rest[:1].strip():
        return (_spelt(value) or number[0]) + rest
    if digits := _LEADING_DIGITS.match(answer):
        places = max(len(written.partition(".")[2]) for written in (digits[0], f"{value:f}"))
        grouping = "," if "," in digits[0] else ""
        return f"{value:{grouping}.{places}f}{rest}"
    return text


def _spelt(value: Decimal) -> str | None:
    if value != int(value) or not 0 <= value < 100:
        return None
    whole = int(value)
    return _WORD_FOR.get(whole) or f"{_WORD_FOR[whole - whole % 10]}-{_WORD_FOR[whole % 10]}"


def _cased_like(answer: str, text: str) -> str:
    if answer.islower():
        return text.lower()
    if answer.isupper():
        return text.upper()
    if answer.lower() == answer.upper():
        return text
    if text.isupper() and len(text) > _LONGEST_ACRONYM:
        text = text.lower()
    first, *rest = text.split()
    later_words = [word for word in answer.split()[1:] if word[0].isalpha()]
    if later_words and all(word.istitle() for word in later_words) and answer[0].isupper():
        rest = [_capitalised(word) for word in rest]
    elif not any(word.istitle() for word in later_words):
        rest = [word.lower() if word.istitle() and len(word) > 1 else word for word in rest]
    if answer[0].isupper():
        first = _capitalised(first)
    elif first.istitle():
        first = first.lower()
    return " ".join([first, *rest])


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]
