"""A photo as if it had been taken again: from a little aside, in other light, with other noise."""

import math
from random import Random
from typing import NamedTuple, Self

import cv2
import numpy as np

from m4forge.imaging.camera import Camera, Motion
from m4forge.imaging.degradations import DEGRADATIONS
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import View
from m4forge.schemas.geometry import Size

_MOST_ZOOM, _MOST_AIM, _MOST_ROLL = 1.25, 0.08, 2
# In stops.
_DARKEST, _BRIGHTEST, _MOST_WARMTH = -0.9, 0.3, 0.2
_NOISE = (1, 3)
_GAMMA = 2.2


class Retake(NamedTuple):
    motion: Motion
    stops: float
    warmth: float

    @classmethod
    def drawn(cls, size: Size, random: Random, reach: float = 1) -> Self:
        """`reach` scales how far the camera may move. It never sees beyond the photo."""
        right, up, roll, warmth = (random.uniform(-1, 1) for _ in range(4))
        aim = Motion(right * _MOST_AIM, up * _MOST_AIM, roll * _MOST_ROLL).times(reach)
        closer = reach * math.log(random.uniform(1.03, _MOST_ZOOM))
        # It ends at the latest for a strip that is too thin for any camera to stay in.
        while closer < 1 and not Camera.of_photo().moved(aim._replace(closer=closer)).stays_in(
            size, size
        ):
            aim, closer = aim.times(0.8), closer + 0.002
        stops = random.uniform(_DARKEST, _BRIGHTEST)
        return cls(aim._replace(closer=closer), stops, warmth * _MOST_WARMTH)

    @property
    def camera(self) -> Camera:
        return Camera.of_photo().moved(self.motion)

    def shot(self, photo: Pixels) -> Pixels:
        gains = 2 ** ((self.stops + self.warmth * np.array([1, 0, -1])) / _GAMMA)
        lit = cv2.transform(self.camera.shot(photo, size_of(photo)), np.diag(gains))
        return np.asarray(lit, np.uint8)

    def of(self, view: View, random: Random) -> View:
        noisy = DEGRADATIONS["noise"].apply(self.shot(view.pixels), random.uniform(*_NOISE), random)
        settings = [round(one, 4) for one in (*self.motion, self.stops, self.warmth)]
        return view.edited(noisy, op="retake", settings=list(settings))
