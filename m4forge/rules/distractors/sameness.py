"""When a proposed option says what another answer says, so that both would be right.

It errs towards "the same": a good candidate lost costs little, and the check finds the rest.
"""

import re
from functools import lru_cache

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
_NEGATION = re.compile(r"\b(?:no|not|non|never|without)\b|n t\b")
# Applied in turn. A stem need not be a word, only the same for all forms of one.
_ENDINGS = (
    (r"(?<=\w\w)s$", ""),
    (r"(?<=\w\w\w)ing$", ""),
    (r"(?<=\w\w)e$", ""),
    (r"(?<=\w\w)y$", "i"),
    (r"(?<=\w)(\w)\1$", r"\1"),
    (r"(?<=\w\w)s$", ""),
)


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    for ending, replacement in _ENDINGS if word.isalpha() else ():
        word = re.sub(ending, replacement, word)
    return word


_USUAL_WORD = {_stem(word): group.split()[0] for group in _SYNONYMS for word in group.split()}


def overlap(one: str, other: str) -> bool:
    """Whether they are forms of one answer, or one only adds detail to the other."""
    plain = [plain_form(text) for text in (one, other)]
    if _run_together(plain[0]) == _run_together(plain[1]):
        return True
    shorter, longer = sorted(map(_words, plain), key=len)
    if _conjuncts(shorter) == _conjuncts(longer):
        return True
    if bool(_NEGATION.search(plain[0])) != bool(_NEGATION.search(plain[1])):
        return False
    if len(shorter) < len(longer) and not any(word[-1:].isdigit() for word in shorter):
        return set(shorter) <= set(longer)
    # Order tells "2 cats, 3 dogs" from "3 cats, 2 dogs", and "A left of B" from "B left of A".
    remaining = iter(longer)
    return all(word in remaining for word in shorter)


def _words(plain: str) -> list[str]:
    *first, last = plain.split() or [""]
    # A final "a" is no article: "vitamin A".
    words = [*(word for word in first if word not in ("a", "an", "the")), last]
    return [_USUAL_WORD.get(_stem(word), _stem(word)) for word in words]


def _run_together(plain: str) -> str:
    """Makes `x ray` one word, but not `1 2` one number."""
    return _stem(re.sub(r"(?<!\d) | (?!\d)", "", plain))


def _conjuncts(words: list[str]) -> set[str]:
    return set(" ".join(words).split(" and "))
