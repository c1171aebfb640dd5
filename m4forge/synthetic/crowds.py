"""Groups of ten look-alikes, of whom each is drawn three times."""

from itertools import product
from typing import NamedTuple

import numpy as np

from m4forge.synthetic.chance import generator, pick_distinct

CROWD = 10
VIEWS = 3

_TRAITS = 5
_EVEN = [bits for bits in product((0, 1), repeat=_TRAITS) if sum(bits) % 2 == 0]


class Member(NamedTuple):
    seed: int
    layout: str
    crowd: int
    place: int
    view: int

    @classmethod
    def numbered(cls, seed: int, layout: str, number: int) -> "Member":
        individual, view = divmod(number, VIEWS)
        return cls(seed, layout, *divmod(individual, CROWD), view)

    @property
    def fields(self) -> dict[str, object]:
        group = f"{self.layout}-{self.crowd}"
        return {"group": group, "identity": f"{group}-{self.place}"}

    def shared(self) -> np.random.Generator:
        """For what the whole crowd has in common."""
        return generator(self.seed, self.layout, self.crowd)

    def own(self) -> np.random.Generator:
        return generator(self.seed, self.layout, self.crowd, self.place)

    def passing(self) -> np.random.Generator:
        """For what changes from one view to the next."""
        return generator(*self)

    def traits(self) -> tuple[int, ...]:
        """Five choices of 0 or 1. Any two members differ in at least two of them."""
        rng = generator(self.seed, self.layout, self.crowd, "traits")
        return pick_distinct(rng, _EVEN, CROWD)[self.place]
