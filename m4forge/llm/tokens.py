"""Tokens and dollars, as far as they can be told before a request is sent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import Estimate, ImageDetail, LlmSettings

CHARACTERS_PER_TOKEN = 4

_FRAME_TOKENS = 20
_PATCH_PIXELS = 28
_MOST_PATCHES = {"low": 361, "high": 3000}
"""By `detail`. At any other, current models take an image at its own size."""
_IMAGE_FRAME_TOKENS = 85
_DEAR_IMAGES = {"gpt-4o-mini": 34, "gpt-4.1-nano": 2}
"""How many times the usual tokens these count for an image."""
_BATCH_DISCOUNT = 0.5
_CACHE_WRITE_FACTOR = 1.25


@dataclass(frozen=True)
class Sketch:
    """The size of one call."""

    characters: int
    images: tuple[Size, ...]
    output_tokens: int
    model: str | None = None

    def image_tokens(self, detail: ImageDetail | None) -> int:
        """Every model has a formula of its own; this one is near those of the common ones."""
        patches = (
            math.ceil(width / _PATCH_PIXELS) * math.ceil(height / _PATCH_PIXELS)
            for width, height in self.images
        )
        most = _MOST_PATCHES.get(detail or "auto")
        return sum(_IMAGE_FRAME_TOKENS + min(count, most or count) for count in patches)

    def input_tokens(self, detail: ImageDetail | None) -> int:
        text = math.ceil(self.characters / CHARACTERS_PER_TOKEN)
        return _FRAME_TOKENS + text + self.image_tokens(detail)

    def most_input_tokens(self, model: str) -> int:
        """At any detail, since not every server heeds it."""
        images = _DEAR_IMAGES.get(model, 1) * self.image_tokens(None)
        return 2 * _FRAME_TOKENS + self.characters + 2 * images


def size_of(image: Path) -> Size:
    with Image.open(image) as opened:
        return Size(*opened.size)


def dollars(
    settings: LlmSettings,
    model: str,
    input_tokens: float,
    output_tokens: float,
    batched: bool,
    cache_writes: float = 0,
) -> float | None:
    """`cache_writes` are among the input tokens. Reads from that cache get no discount here."""
    if (price := settings.price_of(model)) is None:
        return None
    write = price.cache_write or _CACHE_WRITE_FACTOR * price.input
    fee = cache_writes * max(0, write - price.input)
    full = (input_tokens * price.input + fee + output_tokens * price.output) / 1e6
    return full * _BATCH_DISCOUNT if batched else full


def total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else math.fsum(cost or 0 for cost in listed)


def estimate(settings: LlmSettings, sketches: Iterable[Sketch]) -> Estimate:
    def tokens(sketch: Sketch) -> tuple[str, int, int]:
        model, detail = sketch.model or settings.model, settings.detail
        dearer = (_DEAR_IMAGES.get(model, 1) - 1) * sketch.image_tokens(detail)
        thoughts = settings.reasoning_tokens_for(model)
        return model, sketch.input_tokens(detail) + dearer, sketch.output_tokens + thoughts

    calls = list(map(tokens, sketches))
    priced = calls or [(settings.model, 0, 0)]
    return Estimate(
        calls=len(calls),
        input_tokens=sum(read for _, read, _ in calls),
        output_tokens=sum(written for _, _, written in calls),
        dollars=total(dollars(settings, *call, settings.batch) for call in priced),
    )
