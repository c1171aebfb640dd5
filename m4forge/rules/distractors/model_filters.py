"""Sifts a model's candidates by their text alone, before a second call looks at the images."""

import re
import unicodedata
from collections.abc import Sequence

from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.distractors.style import first_number, in_style_of, is_number
from m4forge.rules.equivalence import plain_form

_LENGTH_FACTOR = 2.5
_LENGTH_SLACK = 15

_LIST_LABEL = re.compile(r"\s*(?:\(?[A-Za-z1-9][.):]|[-*•])\s+")
_QUOTED = re.compile(r"""(["'`“])(.*)["'`”]""")
_MARKUP = re.compile(r"(?i)<[a-z|/_][^>]*>|\[image\b|[{}\ufffd]")
_EVASION = re.compile(
    r"\b(?:none|all|both|neither|any|either) of (?:the )?(?:above|these|those|them|options)\b"
    r"|\b(?:cannot|can t|can not|unable to|impossible to) (?:be )?(?:determin|tell|say|answer)"
    r"|\bnot (?:enough information|applicable)\b|\b(?:don t|do not) know\b"
    r"|^(?:none|nothing|n / a|null|unknown|unsure|not sure|unclear|unanswerable|other)$"
    r"|^(?:both|neither) [a-e] (?:and|nor) [a-e]$"
)
_YES_OR_NO = ("yes", "no", "true", "false")
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic spelling.


def longest_allowed(answer: str) -> int:
    length = len(answer.strip())
    return max(int(length * _LENGTH_FACTOR), length + _LENGTH_SLACK)


def sift(
    proposed: Sequence[str],
    *,
    question: str,
    answer: str,
    accepted: Sequence[str],
    earlier: Sequence[str] = (),
) -> list[str]:
    """Those that could stand beside the answer, in its style. None repeats an `earlier` one."""
    taken = [text for text in (answer, *accepted, *earlier) if text.strip()]
    kept: list[str] = []
    for written in _unlabelled(proposed, answer):
        if not _is_clean(written):
            continue
        text = in_style_of(answer, written)
        if (
            _is_an_answer(written, question)
            and _is_same_type(written, answer)
            and _resembles(text, answer)
            and not any(overlap(form, other) for form in {text, written} for other in taken + kept)
        ):
            kept.append(text)
    return kept


def _unlabelled(proposed: Sequence[str], answer: str) -> list[str]:
    texts = [text.strip() for text in proposed]
    # One "E. coli" is a name; a list full of such beginnings is lettered.
    labelled = sum(_LIST_LABEL.match(text) is not None for text in texts)
    if 2 * labelled > len(texts) and not _LIST_LABEL.match(answer):
        texts = [text[m.end() :] if (m := _LIST_LABEL.match(text)) else text for text in texts]
    return [quoted[2] if (quoted := _QUOTED.fullmatch(text)) else text for text in texts]


def _is_clean(text: str) -> bool:
    hidden = any(
        unicodedata.category(character).startswith("C") and character not in _JOINERS
        for character in text
    )
    return any(map(str.isalnum, text)) and not hidden and not _MARKUP.search(text)


def _is_an_answer(text: str, question: str) -> bool:
    plain = plain_form(text)
    return not (_EVASION.search(plain) or "?" in text or plain == plain_form(question))


def _is_same_type(text: str, answer: str) -> bool:
    if plain_form(text) in _YES_OR_NO:
        return plain_form(answer).partition(" ")[0] in _YES_OR_NO
    if is_number(answer):
        return is_number(text)
    return not is_number(text) or first_number(answer) is not None


def _resembles(text: str, answer: str) -> bool:
    if is_number(answer):
        # A number too large to spell would be the only one in digits.
        return any(map(str.isdigit, text)) == any(map(str.isdigit, answer))
    shorter, longer = sorted((text.strip(), answer.strip()), key=len)
    return len(longer) <= longest_allowed(shorter)
