"""When a proposed option says what another answer says, so that both would be right.

It errs towards "the same": a good candidate lost costs little, and the check finds the rest.
"""

import re

from m4forge.rules.equivalence import plain_form

_SYNONYMS = (
    "yes yeah yep true",
    "no nope false",
    "0 none nothing nobody",
    "1 single once",
    "2 twice pair",
    "12 dozen",
    "gray grey",
    "color colour",
    "center centre middle",
    "big large",
    "small little",
    "above over",
    "below under beneath underneath",
    "bicycle bike",
    "motorcycle motorbike",
    "airplane aeroplane plane aircraft",
    "car automobile",
    "sofa couch",
    "television tv",
    "refrigerator fridge",
    "phone telephone cellphone smartphone",
    "photo photograph picture",
    "doughnut donut",
    "person people",
    "man men",
    "woman women",
    "child children kid",
    "foot feet",
    "tooth teeth",
    "mouse mice",
    "goose geese",
    "knife knives",
    "leaf leaves",
    "shelf shelves",
    "and &",
    "percent %",
)
_NEGATIONS = frozenset({"no", "not", "non", "never", "without"})
_ENDING = re.compile(r"(?<=\w\w)(ies|y)$|(?<=\w\w\w)(ing|es|e)$|(?<=\w\w[^s])s$")


def _stem(word: str) -> str:
    stem = _ENDING.sub("", word) if word.isalpha() else word
    # "running" and "run"; "buses" and "bus".
    return re.sub(r"(?<=\w\w)s$", "", re.sub(r"([^\W\d])\1$", r"\1", stem))


_USUAL_WORD = {_stem(word): group.split()[0] for group in _SYNONYMS for word in group.split()}


def overlap(one: str, other: str) -> bool:
    """Whether they are forms of one answer, or one only adds detail to the other."""
    plain = [plain_form(text) for text in (one, other)]
    if _run_together(plain[0]) == _run_together(plain[1]):
        return True
    shorter, longer = sorted(map(_words, plain), key=len)
    if _conjuncts(shorter) == _conjuncts(longer):
        return True
    if len(longer) > 1 and shorter != ["no"] and _is_negated(shorter) != _is_negated(longer):
        return False
    if len(shorter) < len(longer) and not any(word[-1:].isdigit() for word in shorter):
        return set(shorter) <= set(longer)
    remaining = iter(longer)
    return all(word in remaining for word in shorter)


def _words(plain: str) -> list[str]:
    *first, last = re.sub(r"n t\b", " not", plain).split() or [""]
    # A final "a" is no article: "vitamin A".
    words = [*(word for word in first if word not in ("a", "an", "the")), last]
    return [
        word if word in _NEGATIONS else _USUAL_WORD.get(_stem(word), _stem(word)) for word in words
    ]


def _run_together(plain: str) -> str:
    """Makes `x ray` one word, but not `1 2` one number."""
    return _stem(re.sub(r"(?<!\d) | (?!\d)", "", plain))


def _conjuncts(words: list[str]) -> set[str]:
    return set(" ".join(words).split(" and "))


def _is_negated(words: list[str]) -> bool:
    return not _NEGATIONS.isdisjoint(words)
