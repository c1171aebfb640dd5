"""When one sample's caption could describe another sample too. It errs towards "it could"."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from m4forge.rules.equivalence import plain_form
from m4forge.rules.tasks.text.caption_words import content_words, subjects_in, with_settings
from m4forge.schemas.sample import Sample

_FITTING_SHARE = 0.5
_OPENING = re.compile(r"^(?:an? )?drawings? of ", re.IGNORECASE)
_CLOSING_PLACE = re.compile(r",? (?:(?:in|on|outside) (?:a|the) \w+|at sea|on shelves)\.$")


class _Known(NamedTuple):
    captions: tuple[frozenset[str], ...]
    subjects: frozenset[str]
    """What the captions agree that it is about."""
    shown: frozenset[str]
    """Whatever is named, labelled or to be expected there."""


def captions_clash(one: Sample, other: Sample) -> bool:
    """Whether a caption of either could describe the other too."""
    if one.complete and other.complete:
        mine, theirs = ([*map(_claims, sample.captions)] for sample in (one, other))
        return any(a <= b or b <= a for a in mine for b in theirs)
    first, second = _known(one), _known(other)
    return _could_describe(first, second) or _could_describe(second, first)


@lru_cache(maxsize=1 << 14)
def _claims(caption: str) -> frozenset[str]:
    """What an exact caption lists. A backdrop is no claim: a table may well be in a room."""
    listed = _CLOSING_PLACE.sub("", _OPENING.sub("", caption))
    if ", then " in listed:
        return frozenset({plain_form(listed)})
    return frozenset(map(plain_form, re.split(r", | and ", listed)))


def _could_describe(told: _Known, seen: _Known) -> bool:
    return not told.subjects.isdisjoint(seen.shown) or any(
        len(words & seen.shown) >= _FITTING_SHARE * len(words) for words in told.captions
    )


def _known(sample: Sample) -> _Known:
    return _gathered(sample.captions, frozenset(thing.category for thing in sample.objects))


@lru_cache(maxsize=1 << 14)
def _gathered(captions: tuple[str, ...], labels: frozenset[str]) -> _Known:
    told = tuple(map(content_words, captions))
    votes = Counter(word for words in told for word in with_settings(words))
    # Of three or more writers, one alone may mention anything in the background.
    agreed = frozenset(word for word, count in votes.items() if count > (len(told) > 2))
    shown = frozenset(votes).union(*map(content_words, labels))
    return _Known(told, subjects_in(agreed), with_settings(shown))
