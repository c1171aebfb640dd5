from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(things: Iterable[T], size: int) -> Iterator[list[T]]:
    """Python 3.11 has no `itertools.batched`."""
    remaining = iter(things)
    while some := list(islice(remaining, size)):
        yield some
