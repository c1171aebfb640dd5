"""Tokens and dollars, as far as they can be told before a request is sent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import Estimate, LlmSettings

CHARACTERS_PER_TOKEN = 4

_FRAME_TOKENS = 20
_PATCH_PIXELS = 28
_MOST_PATCHES = 2500
_IMAGE_FRAME_TOKENS = 85
_BATCH_DISCOUNT = 0.5


@dataclass(frozen=True)
class Sketch:
    """The size of one call."""

    characters: int
    images: tuple[Size, ...]
    output_tokens: int
    model: str | None = None

    @property
    def image_tokens(self) -> int:
        """Every model has a formula of its own; this one is near those of the common ones."""
        patches = (
            math.ceil(width / _PATCH_PIXELS) * math.ceil(height / _PATCH_PIXELS)
            for width, height in self.images
        )
        return sum(_IMAGE_FRAME_TOKENS + min(count, _MOST_PATCHES) for count in patches)

    @property
    def input_tokens(self) -> int:
        text = math.ceil(self.characters / CHARACTERS_PER_TOKEN)
        return _FRAME_TOKENS + text + self.image_tokens

    @property
    def most_input_tokens(self) -> int:
        return 2 * _FRAME_TOKENS + self.characters + 2 * self.image_tokens


def size_of(image: Path) -> Size:
    with Image.open(image) as opened:
        return Size(*opened.size)


def dollars(
    settings: LlmSettings, model: str, input_tokens: float, output_tokens: float, batched: bool
) -> float | None:
    if (price := settings.price_of(model)) is None:
        return None
    full = (input_tokens * price.input + output_tokens * price.output) / 1e6
    return full * _BATCH_DISCOUNT if batched else full


def total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else math.fsum(cost or 0 for cost in listed)


def estimate(settings: LlmSettings, sketches: Iterable[Sketch]) -> Estimate:
    calls = [
        (
            sketch.model or settings.model,
            sketch.input_tokens,
            sketch.output_tokens + settings.reasoning_tokens,
        )
        for sketch in sketches
    ]
    priced = calls or [(settings.model, 0, 0)]
    return Estimate(
        calls=len(calls),
        input_tokens=sum(read for _, read, _ in calls),
        output_tokens=sum(written for _, _, written in calls),
        dollars=total(dollars(settings, *call, settings.batch) for call in priced),
    )
