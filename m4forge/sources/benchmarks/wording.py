"""Frees a published question from its letters, and ties its image marks to its images."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from m4forge.schemas.record import IMAGE_MARK, LETTERS
from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.options import lettered_in

_ANY_MARK = r"(?:<image>|\{image#\d{1,3}\})"
_MARK = re.compile(r"<image>|\{image#(\d{1,3})\}")
_LEAD_IN = re.compile(
    r"(?:^|(?<=[\s.?!]))"
    r"(?:(?:please )?(?:select|choose) from the following (?:choices|options)[.:]?"
    r"|(?:the options are|options|choices|candidates):)\s*\Z",
    re.IGNORECASE,
)
# What a release puts before a question, and its MMIU and SubtleBench exports in its place.
_INTRODUCTION = re.compile(
    r"(?m)(?:^Image \d+: <image>\n)+|^<image>\n"
    r"|^The \d+ images are numbered from 1 in the order shown\. "
)
# "Options A to D" and "option A, B or C" stay true whichever way the letters are assigned.
_NAMES_A_LETTER = re.compile(
    r"\b(?i:option|choice) \(?[A-H]\b(?!\)?(?:,? (?:or|and|to)|[,/-]) ?\(?[A-H]\b)"
)


class Wording(NamedTuple):
    context: str
    text: str
    options: tuple[str, ...]


def unlettered(wording: Wording) -> Wording:
    """Without the list of options that the context or the question repeats."""
    options = wording.options
    context, text = (_without_list(part, options) for part in wording[:2])
    # "Point A" is a label in the image or the text, and needs no particular letter.
    labelled = set(LETTERS[: max(2, len(options) - 1)]) <= {one[-1:] for one in options}
    if not labelled:
        if any(_lists(part, len(options)) for part in (context, text)):
            raise Unusable("its text lists other options than its own")
        if any(map(_NAMES_A_LETTER.search, (context, text, *options))):
            raise Unusable("its text names an option by its letter, which is assigned anew")
    return Wording(context, text, options) if text else Wording("", context, options)


def marked(wording: Wording, images: int) -> Wording:
    """Options name their images, as in "Image 3". The text then marks all images, or none."""
    context, text, options = wording
    asked, offered = (len(_MARK.findall("".join(one))) for one in ((context, text), options))
    # Where the question leaves its own images unmarked, the options have the last ones.
    upcoming = count(1 + (asked or max(0, images - offered)))
    options = tuple(_named(option, upcoming, images) for option in options)
    if IMAGE_MARK in "".join(wording.options) and next(upcoming) != images + 1:
        raise Unusable("more or fewer image marks than images")

    found = _INTRODUCTION.search(text)
    if found and found[0].count(IMAGE_MARK) == asked:
        lead, rest = text[: found.start()].strip(), text[found.end() :]
        return Wording("\n".join(filter(None, (context, lead))), rest, options)
    numbers = _MARK.findall(context + text)
    if any(number and int(number) != due for due, number in enumerate(numbers, 1)):
        upcoming = count(1)
        return Wording(_named(context, upcoming, images), _named(text, upcoming, images), options)
    if asked > images:
        raise Unusable("more or fewer image marks than images")
    context, text = (_MARK.sub(IMAGE_MARK, part) for part in (context, text))
    later = [f"Image {number}: {IMAGE_MARK}" for number in range(asked + 1, images + 1) if asked]
    return Wording(context, "\n".join([text, *later]), options)


def sentences_of(context: str, text: str) -> frozenset[str]:
    """What two copies of a question share, however their layouts divide and mark it."""
    bare = re.sub(rf"(?:Image \d+: )?{IMAGE_MARK}|\(image \d+\)", " ", f"{context}\n{text}")
    sentences = (" ".join(one.casefold().split()) for one in re.split(r"[.?!]\s|\n", f"{bare} "))
    return frozenset(filter(None, (one.rstrip(".?! ") for one in sentences)))


def _named(text: str, upcoming: Iterator[int], images: int) -> str:
    def name(mark: re.Match[str]) -> str:
        if not 1 <= (number := int(mark[1] or next(upcoming))) <= images:
            raise Unusable("more or fewer image marks than images")
        glued = mark.start() and text[mark.start() - 1] not in " \n(['\""
        return f"{' ' * bool(glued)}Image {number}{' ' * text[mark.end() :][:1].isalnum()}"

    return _MARK.sub(name, text)


def _without_list(text: str, options: Sequence[str]) -> str:
    if not options:
        return text
    listed = r"[\s,;]*".join(
        rf"[(\[]?{letter} ?[.:)\]]+\s*{_loose(option)}"
        for letter, option in zip(LETTERS, options, strict=False)
    )
    before, *after = re.split(rf"(?<![A-Za-z]){listed}\.?", text)
    parts = (_LEAD_IN.sub("", part).strip() for part in (before, *after))
    return "\n".join(filter(None, parts))


def _loose(option: str) -> str:
    """Whatever its spacing, and however its images are marked."""
    words = re.split(rf"\s+|({_ANY_MARK})", option)
    return r"\s*".join(_ANY_MARK if _MARK.fullmatch(w) else re.escape(w) for w in words if w)


def _lists(text: str, options: int) -> bool:
    found = lettered_in(text)
    return found is not None and len(found.options) == options
