"""What a kind of object is."""

from collections.abc import Callable
from dataclasses import dataclass

from m4forge.synthetic.backdrops import Backdrop
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.looks import Look

Draw = Callable[[Figure, Look, str], None]


@dataclass(frozen=True)
class Kind:
    name: str
    states: tuple[str, ...]
    """Mutually exclusive. None of them hides a part or a trait of the look."""
    backdrops: tuple[Backdrop, ...]
    draw: Draw

    def figure(self, look: Look, state: str) -> Figure:
        figure = Figure()
        self.draw(figure, look, state)
        return figure


KINDS: dict[str, Kind] = {}


def kind(states: tuple[str, ...], backdrops: tuple[Backdrop, ...]) -> Callable[[Draw], Draw]:
    """Registers a drawing function as the kind of its name."""

    def register(draw: Draw) -> Draw:
        KINDS[draw.__name__] = Kind(draw.__name__, states, backdrops, draw)
        return draw

    return register
