"""Randomness that depends on what is being decided, never on what was decided before."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from m4forge.schemas.base import digest

T = TypeVar("T")


@dataclass(frozen=True)
class KeyedRng:
    seed: int
    task: str

    def roll(self, *key: object) -> int:
        return int(digest(self.seed, self.task, *key)[:16], 16)

    def generator(self, *key: object) -> random.Random:
        return random.Random(self.roll(*key))

    def shuffled(self, things: Iterable[T], key: Callable[[T], object]) -> list[T]:
        """A random order in which one thing more or fewer leaves the others as they were."""
        return sorted(things, key=lambda thing: self.roll(key(thing)))
