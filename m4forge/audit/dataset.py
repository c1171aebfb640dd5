"""One task's questions as arrays, with their folds."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from m4forge.audit.benchmark import Place, Question
from m4forge.audit.image_features import Floats, ImageFeatures
from m4forge.perception.results import Vectors
from m4forge.schemas.base import digest
from m4forge.schemas.record import LETTERS

Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

Thing = TypeVar("Thing", bound=Hashable)

FOLDS = 5

_RECURRING_SHARE = 0.05
_MOST_RECURRING = 12


@dataclass(frozen=True)
class AuditDataset:
    """Arrays have a row for each question and, if two-dimensional, a column for each letter."""

    questions: Sequence[Question]
    image_features: Sequence[ImageFeatures]
    seed: int = 0
    """Another seed gives other folds."""
    embeddings: Sequence[Mapping[Place | str, Vectors]] = ()
    """If the pretrained probes run: a unit vector for each question's images, boxes and texts."""

    def __len__(self) -> int:
        return len(self.questions)

    @cached_property
    def offered(self) -> Bools:
        counts = np.array([len(question.options) for question in self.questions])
        return np.asarray(np.arange(counts.max()) < counts[:, None])

    @cached_property
    def right(self) -> Bools:
        keys = np.array([question.key for question in self.questions])
        return np.asarray(np.arange(self.offered.shape[1]) == keys[:, None])

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(1 / self.offered.sum(axis=1), float)

    @cached_property
    def group_count(self) -> int:
        return len(set(self._group_names))

    @cached_property
    def groups(self) -> Indices:
        """One group leaves nothing to hold out, so then each question stands alone."""
        names = self._group_names if self.group_count > 1 else [q.id for q in self.questions]
        return np.unique([digest(self.seed, name) for name in names], return_inverse=True)[1]

    @cached_property
    def folds(self) -> Indices:
        sizes = np.bincount(self.groups)
        filled, fold_of = np.zeros(FOLDS), np.zeros(len(sizes), np.intp)
        for group, size in enumerate(sizes):
            fold_of[group] = filled.argmin()
            filled[fold_of[group]] += size
        return fold_of[self.groups]

    @cached_property
    def letters(self) -> dict[str, Bools]:
        columns = np.arange(self.offered.shape[1])
        return {_letter(column): self.offered & (columns == column) for column in columns.tolist()}

    @cached_property
    def recurring(self) -> dict[str, Bools]:
        """Where the options stand that many questions show, such as "Yes"."""
        shown = Counter(text for q in self.questions for text in dict.fromkeys(q.options))
        return {
            text: self.padded([[one == text for one in q.options] for q in self.questions]) == 1
            for text, count in shown.most_common(_MOST_RECURRING)
            if count >= max(3, _RECURRING_SHARE * len(self))
        }

    def uses(self, things: Sequence[Sequence[Thing]]) -> Counter[Thing]:
        """From each question's things, such as its images: how many questions have each.

        Twins repeat their group's images and options on purpose, and `counterpart_id` says which
        they are. So in a task that has twins, it is groups that are counted.
        """
        users = self.groups.tolist() if any(q.twin for q in self.questions) else range(len(self))
        uses = {(user, thing) for user, own in zip(users, things, strict=True) for thing in own}
        return Counter(thing for _, thing in uses)

    def padded(self, rows: Sequence[Sequence[float] | Floats]) -> Floats:
        """NaN where a question has fewer options than others."""
        table = np.full(self.offered.shape, np.nan)
        table[self.offered] = np.concatenate(rows)
        return table

    @cached_property
    def _group_names(self) -> list[str]:
        def name(question: Question, image_features: ImageFeatures) -> str | None:
            if question.group or not question.images:
                return question.group
            return seen.sha256 if (seen := image_features.images[0]) else question.images[0].name

        return [
            name(q, image_features) or q.id
            for q, image_features in zip(self.questions, self.image_features, strict=True)
        ]


def _letter(index: int) -> str:
    return LETTERS[index] if index < len(LETTERS) else f"option {index + 1}"
