"""Which questions are alike, and which answers mean the same, by the sentence encoder."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from m4forge.perception.encoders import encode_texts
from m4forge.schemas.record import IMAGE_MARK

if TYPE_CHECKING:
    from m4forge.rules.distractors.lending import Row

# Cosines. "Black" and "white" reach the first too, but a lost option costs less than a second key.
_SAME_ANSWER = 0.75
_LIKE_QUESTION = 0.5
_LIKE_TOGETHER = 1.0
"""The less alike two questions are, the more alike their answers must be."""


class Meanings:
    def __init__(self, rows: Sequence["Row"]) -> None:
        pairs = {row: (row.question.text.replace(IMAGE_MARK, " "), row.answer) for row in rows}
        texts = sorted({text for pair in pairs.values() for text in pair})
        numbers = {text: number for number, text in enumerate(texts)}
        self._vectors = encode_texts(texts)
        self._places = {row: [numbers[text] for text in pair] for row, pair in pairs.items()}

    def same(self, one: "Row", other: "Row") -> bool:
        return bool(self._cosines(one, [other])[0, 1] >= _SAME_ANSWER)

    def alike(self, row: "Row", others: Iterable["Row"]) -> list["Row"]:
        """Those whose answers could pass for one to this question, the likeliest first."""
        if not (near := [one for one in others if one.question.kind == row.question.kind]):
            return []
        questions, answers = self._cosines(row, near).T
        fits = (questions >= _LIKE_QUESTION) & (questions + answers >= _LIKE_TOGETHER)
        order = np.argsort(-(questions + answers), kind="stable")
        return [near[at] for at in order if fits[at] or near[at].kinds[0] == row.kinds[0]]

    def _cosines(self, row: "Row", others: Sequence["Row"]) -> np.ndarray:
        """Of the questions and of the answers. Rounded, as processors differ in the last digits."""
        theirs = self._vectors[[self._places[one] for one in others]]
        return np.asarray((theirs * self._vectors[self._places[row]]).sum(axis=2).round(3))
