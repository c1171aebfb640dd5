"""A Case as it waits for a worker, in a fraction of the memory."""

import pickle
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from isal import isal_zlib

from m4forge.audit.benchmark import Question
from m4forge.audit.image_features import Looks
from m4forge.audit.judging import Case, Judgement, judge

# pickle holds on to all its intermediate objects until it is done.
_QUESTIONS_A_PART = 500


class PackedCase(NamedTuple):
    case: Case
    """Its exam is empty."""
    questions: list[bytes]
    """From `pack`."""


def pack(questions: Iterable[tuple[Question, Looks]]) -> list[bytes]:
    remaining, parts = iter(questions), []
    while part := list(islice(remaining, _QUESTIONS_A_PART)):
        parts.append(isal_zlib.compress(pickle.dumps(part), 1))
    return parts


def judge_packed(packed: PackedCase) -> Judgement:
    pairs = [pair for part in packed.questions for pair in pickle.loads(isal_zlib.decompress(part))]
    questions, looks = [question for question, _ in pairs], [own for _, own in pairs]
    dataset = replace(packed.case.dataset, questions=questions, looks=looks)
    return judge(replace(packed.case, dataset=dataset))
