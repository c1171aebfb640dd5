"""Reads options from lists, dicts, columns and lettered text, and takes their letters off."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from m4forge.schemas.record import LETTERS
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_text

_STYLES = (r"\(([A-Z])\)[.:]?", r"\[([A-Z])\][.:]?", r"([A-Z])\.", r"([A-Z])\)", r"([A-Z]) ?:")
_PREFIX = re.compile("|".join(_STYLES), re.IGNORECASE)
_AT_LINE_START = [re.compile(rf"^[ \t]*{style}", re.MULTILINE | re.IGNORECASE) for style in _STYLES]
_WITHIN_LINE = [re.compile(rf"(?<![^\s,;]){style}", re.IGNORECASE) for style in _STYLES]
_LEADS_IN = re.compile(r"(?:^|[\n?:.>])[ \t]*\Z")


class Lettered(NamedTuple):
    options: list[str]
    rest: str
    """The text around them."""


def listed_in(cells: Sequence[Any]) -> list[Any]:
    """The options or distractors in one cell that holds them all, or in a cell each."""
    if len(cells) != 1:
        return without_trailing_blanks(cells)
    cell = unpacked(cells[0])
    if isinstance(cell, dict):
        return _dict_options(cell)
    if isinstance(cell, list):
        return [one.get("text", one) if isinstance(one, dict) else one for one in cell]
    text = cell_text(cell)
    if text is None:
        return []
    if lettered := lettered_in(text, alone=True):
        return lettered.options
    separator = next((one for one in "\n|;" if one in text), "\n")
    return without_trailing_blanks(text.split(separator))


def lettered_in(text: str, alone: bool = False) -> Lettered | None:
    """The last run of A, B, ... in the text. Unless it is `alone`, it ends with its last line."""
    marks = _marks_in(text)
    if not marks:
        return None
    end = len(text) if alone else (text + "\n").index("\n", marks[-1].end())
    options = [text[mark.end() : following.start()].strip() for mark, following in pairwise(marks)]
    if all(option.endswith((",", ";")) for option in options):
        options = [option[:-1].rstrip() for option in options]
    options.append(text[marks[-1].end() : end].strip())
    return Lettered(options, (text[: marks[0].start()].rstrip() + text[end:]).strip())


def apart(text: str, options: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """Takes the options out of a text, if it holds the only ones or repeats those given."""
    inline = lettered_in(text)
    if inline and options in ((), tuple(inline.options)):
        return inline.rest, tuple(inline.options)
    return text, options


def without_letters(options: Sequence[str]) -> tuple[str, ...]:
    """Only if all have them in sequence, as one option may well be "C. elegans"."""
    bare = []
    for letter, option in zip(LETTERS, options, strict=False):
        prefix = _PREFIX.match(option)
        if not prefix or prefix[0].strip("()[].: ").upper() != letter:
            return tuple(options)
        bare.append(option[prefix.end() :].strip())
    # Options that are only letters name marks in the image.
    return tuple(bare if any(bare) and len(bare) == len(options) else options)


def _marks_in(text: str) -> list[re.Match[str]]:
    for styles in (_AT_LINE_START, _WITHIN_LINE):
        runs = [run for style in styles for run in _runs(style, text) if len(run) > 1]
        if runs:
            return max(runs, key=lambda run: (run[-1].start(), len(run)))
    return []


def _runs(style: re.Pattern[str], text: str) -> list[list[re.Match[str]]]:
    runs: list[list[re.Match[str]]] = []
    for mark in style.finditer(text):
        # "Image A: ... Image B: ..." lists no options.
        if mark[1] in "Aa" and _LEADS_IN.search(text, 0, mark.start()):
            runs.append([mark])
        elif runs and ord(mark[1]) == ord(runs[-1][-1][1]) + 1:
            runs[-1].append(mark)
    return runs


def _dict_options(cell: dict[Any, Any]) -> list[Any]:
    if isinstance(cell.get("text"), list):  # {label: [...], text: [...]}
        return list(cell["text"])
    by_letter = {str(key).strip("()[].: ").upper(): option for key, option in cell.items()}
    if by_letter.keys() <= set(LETTERS):
        return without_trailing_blanks([by_letter.get(letter) for letter in LETTERS])
    return without_trailing_blanks(list(cell.values()))


def without_trailing_blanks(options: Sequence[Any]) -> list[Any]:
    kept = list(options)
    while kept and cell_text(kept[-1]) is None:
        kept.pop()
    return kept
