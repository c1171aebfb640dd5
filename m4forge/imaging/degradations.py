"""Four ways to spoil an image, each with a measure of how differently two images are spoilt."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from statistics import NormalDist
from typing import Literal, get_args

import cv2
import numpy as np

from m4forge.imaging.edits import Floats
from m4forge.imaging.pixels import Pixels

Kind = Literal["blur", "compression", "exposure", "noise"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order in which they are applied. Noise is last, so that no other alters it."""

_GAMMA = 2.2
_BLOCK = 8
_LEAST_SOFTENING = 0.08
_LEAST_BLOCK_STEP = 0.8
_LEAST_GREY_STEP = 5
_LEAST_NOISE = 3


@dataclass(frozen=True)
class Degradation:
    apply: Callable[[Pixels, float, Random], Pixels]
    base: tuple[float, float]
    """The range of the low level."""
    steps: tuple[float, float]
    """From the low level to the high one, at the plainest and the faintest."""
    difference: Callable[[Floats, Floats], float]

    def measure(self, one: Pixels, other: Pixels) -> float:
        """In multiples of the least that can be seen."""
        first, second = (cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in (one, other))
        return self.difference(first.astype(np.float32), second.astype(np.float32))


def _blurred(pixels: Pixels, sigma: float, _: Random) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma), np.uint8)


def _compressed(pixels: Pixels, coarseness: float, _: Random) -> Pixels:
    """`coarseness` multiplies JPEG's standard tables: 1 is quality 50, and 5 is quality 10."""
    # Colour is spared: its bands would pass for another exposure, and hide the blocks.
    ycc = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    quality = round(50 / coarseness if coarseness > 1 else 100 - 50 * coarseness)
    _ok, file = cv2.imencode(".jpg", ycc[..., 0], [cv2.IMWRITE_JPEG_QUALITY, quality])
    ycc[..., 0] = np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))
    return np.asarray(cv2.cvtColor(ycc, cv2.COLOR_YCrCb2RGB), np.uint8)


def _darkened(pixels: Pixels, stops: float, _: Random) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=2 ** (-stops / _GAMMA)), np.uint8)


def _noisy(pixels: Pixels, sigma: float, random: Random) -> Pixels:
    height, width, _ = pixels.shape
    draws = np.frombuffer(random.randbytes(height * width), np.uint8).reshape(height, width)
    noise = cv2.LUT(draws, np.rint(_normal_quantiles() * sigma).astype(np.int16))
    return np.asarray(cv2.add(pixels, cv2.merge([noise] * 3), dtype=cv2.CV_8U), np.uint8)


@cache
def _normal_quantiles() -> Floats:
    return np.array([NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], np.float32)


def _softening(one: Floats, other: Floats) -> float:
    """How much less steep the strongest edges are, which noise hardly affects."""
    slopes = []
    for grey in (one, other):
        smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
        across, down = (cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        slopes.append(float(np.quantile(cv2.magnitude(across, down)[::2, ::2], 0.99)) + 1)
    return (1 - min(slopes) / max(slopes)) / _LEAST_SOFTENING


def _blocking(one: Floats, other: Floats) -> float:
    """How much larger the steps between JPEG's blocks are than those within them."""

    def excess(grey: Floats) -> float:
        # Noise averages out along a block's side.
        steps = np.abs(np.diff(cv2.blur(grey, (1, _BLOCK))[_BLOCK // 2 :: _BLOCK], axis=1))
        return float(steps[:, _BLOCK - 1 :: _BLOCK].mean() - steps.mean())

    across, down = excess(one) - excess(other), excess(one.T) - excess(other.T)
    return abs(across + down) / 2 / _LEAST_BLOCK_STEP


def _dimming(one: Floats, other: Floats) -> float:
    return abs(float(one.mean() - other.mean())) / _LEAST_GREY_STEP


def _graining(one: Floats, other: Floats) -> float:
    """The noise that one has beyond the other's, from the median of the finest detail."""
    taps = np.array([1, -2, 1], np.float32) / math.sqrt(6)
    first, second = (
        float(np.median(np.abs(cv2.sepFilter2D(grey, -1, taps, taps)[::3, ::3]))) / 0.6745
        for grey in (one, other)
    )
    # Noise hides in detail that is as strong as itself.
    return abs(first - second) / max(_LEAST_NOISE, min(first, second) / 2)


DEGRADATIONS: dict[Kind, Degradation] = {
    "blur": Degradation(_blurred, (0.2, 0.6), (2.2, 0.7), _softening),
    "compression": Degradation(_compressed, (0.2, 0.8), (10, 3.5), _blocking),
    "exposure": Degradation(_darkened, (-0.25, 0.1), (1.1, 0.3), _dimming),
    "noise": Degradation(_noisy, (1, 3), (18, 6), _graining),
}
