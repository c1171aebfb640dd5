"""Seeded choices among Python objects, which numpy's own would turn into arrays."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from m4forge.schemas.base import digest

_Option = TypeVar("_Option")


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(int(digest("scenes", *key), 16))


def pick(rng: np.random.Generator, options: Sequence[_Option]) -> _Option:
    return options[int(rng.integers(len(options)))]


def pick_distinct(rng: np.random.Generator, options: Sequence[_Option], n: int) -> list[_Option]:
    """In random order. Options repeat only once all of them have been picked."""
    return [options[int(index)] for index in np.resize(rng.permutation(len(options)), n)]
