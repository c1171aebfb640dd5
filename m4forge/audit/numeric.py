"""What options that are lists of numbers, such as matrices, give away by those numbers alone."""

import re
from collections.abc import Sequence

import numpy as np

from m4forge.audit.benchmark import Question
from m4forge.audit.image_features import Floats

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d{1,15}(?:\.\d*)?(?:[eE][-+]?\d\d?(?!\d))?")
_SHAPES = {6: (2, 3), 9: (3, 3), 12: (3, 4), 16: (4, 4)}
_FEWEST_NUMBERS = 3


def numeric_amounts(question: Question) -> list[dict[str, float]]:
    """For each option. Those that point at images or boxes have cues of their own."""
    lists = [
        np.array([] if places else _NUMBER.findall(option), float)
        for option, places in zip(question.options, question.places, strict=True)
    ]
    return [
        _alone(own) | _among(own, [o for o in lists if o is not own and len(o) == len(own)])
        if len(own) >= _FEWEST_NUMBERS
        else {}
        for own in lists
    ]


def _alone(numbers: Floats) -> dict[str, float]:
    amounts = {"size of its numbers": np.abs(numbers).sum()}
    if shape := _SHAPES.get(len(numbers)):
        matrix, side = numbers.reshape(shape), min(shape[0], 3)
        stretches = np.linalg.svd(matrix[:side, :side], compute_uv=False)
        amounts["distance from the identity"] = np.linalg.norm(matrix - np.eye(*shape))
        amounts["distance from a true rotation"] = np.linalg.norm(stretches - 1)
    return _rounded(amounts)


def _among(own: Floats, others: Sequence[Floats]) -> dict[str, float]:
    if len(others) < 2:
        return {}
    # Each place counts alike, or a translation in pixels would drown the rest of a matrix.
    spread = np.std([own, *others], axis=0)
    gaps = (np.array(others) - own) / np.where(spread > 1e-12, spread, 1)
    return _rounded(
        {
            "distance from the others' mean": np.linalg.norm(gaps.mean(axis=0)),
            "distance from the nearest other": np.linalg.norm(gaps, axis=1).min(),
            "count of numbers in the same place as another's": (gaps == 0).sum(),
        }
    )


def _rounded(amounts: dict[str, np.floating]) -> dict[str, float]:
    """So that equal amounts tie."""
    return {label: round(float(amount), 9) for label, amount in amounts.items()}
