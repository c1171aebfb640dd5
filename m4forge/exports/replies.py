"""Reads which option a model chose.

Exports carry a copy of this file, so it imports only the standard library.
"""

import re
import string
from collections.abc import Iterable, Sequence

BLANK = "{}"
"""Where a reply format has the option's text."""

_USUAL_WRAPPERS = ("<answer>{}</answer>", "\\boxed{\\text{{}}}", "\\boxed{{}}")
_LONE = re.compile(r"[\s*`\"'(\[]*(?:option\s+)?([a-z])[\s*`\"')\].:]*", re.IGNORECASE)
_STATED = re.compile(
    r"(?i:\b(?:answer|(?:correct|right|best) (?:option|choice))\b[\s*]*(?:is\b|:|\[))"
    r"[\s*`\"':(\[]*(?i:option\s+)?[*(]*"
    # A and I are also words, which other words follow.
    r"(?![AI](?: (?!because\b|since\b)\w|['\u2019]\w))([A-Z])(?![\w-])(.*)"
)
_LABELLED = re.compile(r"^[ \t*(\[]*([A-Z])\**[.):\]](?!\w)(.*)", re.MULTILINE)
_SECOND_LETTER = re.compile(
    r"[\s*).\]]*(?:(?:,|/|&|\bor\b|\band\b)[\s*(\[]*)+(?![AI] (?!or\b|and\b)\w)[A-Z](?![\w'-])"
)


def chosen_letter(
    reply: str, options: Sequence[str], reply_format: str | None = None
) -> str | None:
    """None, and never a guess, unless the reply plainly picks one option."""
    reply = reply.rpartition("</think>")[2].strip()
    if "<think>" in reply:
        return None
    if reply_format and (fillings := _fillings(reply_format, reply)):
        return _first(_by_text(filling, options) for filling in fillings)
    texts = [filling for wrapper in _USUAL_WRAPPERS for filling in _fillings(wrapper, reply)]
    return _first(_picked(text, options, bool(reply_format)) for text in texts or [reply])


def _first(letters: Iterable[str | None]) -> str | None:
    return next(filter(None, letters), None)


def _fillings(wrapper: str, reply: str) -> list[str]:
    """What the wrapper's last use holds. An option may hold its closing, so there are two ends."""
    opening, _, closing = wrapper.partition(BLANK)
    if (start := reply.rfind(opening) if opening else 0) < 0:
        return []
    rest = reply[start + len(opening) :]
    return [rest[:end].strip() for end in (rest.find(closing), rest.rfind(closing)) if end > 0]


def _picked(text: str, options: Sequence[str], text_first: bool) -> str | None:
    by_letter, by_text = _lone_letter(text, options), _by_text(text, options)
    # An option's text may itself be a letter. Then what the prompt asked for decides.
    exact = (by_text or by_letter) if text_first else (by_letter or by_text)
    return exact or _in_prose(text, options)


def _by_text(text: str, options: Sequence[str]) -> str | None:
    for form in (str.strip, _loosely):
        if (forms := [form(option) for option in options]).count(form(text)) == 1 and form(text):
            return string.ascii_uppercase[forms.index(form(text))]
    return None


def _loosely(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _lone_letter(text: str, options: Sequence[str]) -> str | None:
    match = _LONE.fullmatch(text)
    return _offered(match[1].upper(), options) if match else None


def _offered(letter: str, options: Sequence[str]) -> str | None:
    return letter if letter in string.ascii_uppercase[: len(options)] else None


def _in_prose(reply: str, options: Sequence[str]) -> str | None:
    if not (claims := _STATED.findall(reply)[-1:]):
        claims = _LABELLED.findall(reply)
        if last := _LONE.fullmatch(reply.rpartition("\n")[2]):
            # A bare letter after a discussion of the options concludes it.
            claims = [(last[1].upper(), "")]
    if len({letter for letter, _ in claims}) != 1:
        return None
    letter, rest = claims[-1]
    named = _by_text(rest.lstrip(" *.):]"), options)
    if named != letter and (named or _SECOND_LETTER.match(rest)):
        return None
    return _offered(letter, options)
