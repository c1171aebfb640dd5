"""Covers an object and its shadow with another piece of the photo, where that leaves no seam."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from m4forge.imaging.edits import Floats, Patch, blend, colour_steps, grown, smoothed_gaps
from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box, Size

_RING, _FEATHER = 7, 1.3
_CANDIDATES = 4
# In grey levels: along the whole seam, and where it is worst, as where a shadow crosses it.
_WORST_SEAM, _WORST_SPOT = 8.5, 24
# Grass, water and gravel hide this much more of a seam, for each level of their own grain.
_HIDDEN_BY_GRAIN, _MOST_HIDDEN = 0.12, 1.6
# The eye is on the object, which covers most of the piece.
_BESIDE_AN_OBJECT = 1.7
_INSIDE_WEIGHT, _MOST_REFLECTED = 0.6, 0.1
_MOST_TOUCHING, _LEAST_RING = 0.015, 0.6
_MOST_IN_THE_WAY = {False: 0.12, True: 0.005}
_SMOOTH_GRAIN, _SMOOTH_CLUTTER = 1.6, 7
_MOST_RELIGHTING = 20
_PLAIN_STEP, _UNSEEN_STEP = 9, 3.5
_COARSEST, _MOST_ALIGNED = 1.15, 0.85


@dataclass(frozen=True)
class Hole:
    window: Box
    own: Bitmap
    inside: Bitmap
    ring: Bitmap
    """All are within the window, and leave out what is taken by other things."""

    @classmethod
    def around(cls, mask: Bitmap, taken: Bitmap, is_exact: bool, both_ways: bool) -> Self | None:
        """None at the image's edge or beside other things. `both_ways` adds its mirror image."""
        outline = bounding_box(mask)
        width, height = outline.width, outline.height
        # A mask from a photo is rarely exact, and has a shadow at its foot.
        margin = 3 if is_exact else 4 + min(width, height) // 20
        beside, below = (0, 0) if is_exact else (round(0.12 * width), round(0.08 * height))
        x1, y1, x2, y2 = outline.grown(margin + _RING)
        window = Box(x1 - beside, y1, x2 + beside, y2 + below)
        if not Box.whole(size_of(mask)).contains(window):
            return None
        shape = mask[window.slices].astype(np.uint8)
        if not is_exact:
            foot = window.width // 2, outline.y2 - window.y1 - below // 2
            cv2.ellipse(shape, foot, (width // 2 + beside, below * 3 // 2), 0, 0, 360, (1,), -1)
        shape = shape | shape[:, ::-1] if both_ways else shape
        if not is_exact:
            cv2.fillConvexPoly(shape, cv2.convexHull(cv2.findNonZero(shape)), (1,))
        inside, others = grown(shape > 0, margin), taken[window.slices]
        ring = grown(inside, _RING) & ~inside
        own = mask[window.slices]
        # A rider would be left in the air, and a horse without the head that another hides.
        touching = others[grown(own, 3) & ~own].mean()
        if touching > _MOST_TOUCHING or others[inside].mean() > _MOST_IN_THE_WAY[both_ways]:
            return None
        free = ~grown(others, 1)
        is_known = free[ring].mean() >= _LEAST_RING
        return cls(window, own, inside & (free | own), ring & free) if is_known else None

    def clutter(self, photo: Pixels) -> float:
        """How far its surroundings are from even ground, in grey levels. Grain does not count."""
        here, ring = photo[self.window.slices].astype(np.float32), self.ring
        gaps = (_spread(here, ring, 3) - _spread(here, ring, 12))[ring]
        return float(np.quantile(np.abs(gaps).max(axis=1), 0.9))

    def is_striped(self, photo: Pixels) -> bool:
        """Whether the edges around it run one way. In a fill, they would bend or break."""
        smooth = cv2.GaussianBlur(photo[self.window.slices].astype(np.float32), (0, 0), 1)
        down, across = (one[self.ring] for one in np.gradient(smooth, axis=(0, 1)))
        squares = np.square(across + 1j * down)
        return bool(abs(squares.mean()) > _MOST_ALIGNED * np.abs(squares).mean() + 1)

    def leaves_a_trace(self, photo: Pixels, mask: Bitmap, taken: Bitmap) -> bool:
        """Whether the ground below has taken on the object's colour, as a reflection has."""
        outline, frame = bounding_box(mask), Box.whole(size_of(photo))
        top = self.window.y2 - _RING
        below = Box(outline.x1, top, outline.x2, top + max(_RING, outline.height // 4))
        shifts = 0, -outline.width, outline.width
        places = (below.shifted(by, 0).intersection(frame).slices for by in shifts)
        first, *others = (photo[place][~taken[place]] for place in places)
        if not (first.size and (beside := [one.mean(axis=0) for one in others if one.size])):
            return False
        ground = np.mean(beside, axis=0)
        own = photo[mask].mean(axis=0) - ground
        return bool((first.mean(axis=0) - ground) @ own > _MOST_REFLECTED * (own @ own))

    def emptied(self, photo: Pixels, taken: Bitmap) -> Patch | None:
        """Filled with the best of several pieces that have nothing `taken` in them."""
        pieces = [photo[one.slices] for one in self._sources(photo, taken)]
        fills = (self._with(photo, piece) for piece in [*pieces, *self._smooth(photo)])
        bare = [(seam, patch) for seam, patch in fills if seam <= 1 and self._is_bare(patch)]
        return self._cut(photo, min(bare, key=lambda fill: fill[0])[1]) if bare else None

    def mirrored(self, photo: Pixels) -> Patch | None:
        seam, patch = self._with(photo, photo[self.window.slices][:, ::-1])
        return self._cut(photo, patch) if seam <= _BESIDE_AN_OBJECT else None

    def _smooth(self, photo: Pixels) -> Iterator[Pixels]:
        """Sky, a wall or a slide needs no piece: its light goes on, with the same faint grain."""
        here = photo[self.window.slices].astype(np.float32)
        grain = (here - _spread(here, self.ring, 2))[self.ring]
        if np.median(np.abs(grain)) <= _SMOOTH_GRAIN and self.clutter(photo) <= _SMOOTH_CLUTTER:
            plain = grain[np.abs(grain).max(axis=1) <= 4 * _SMOOTH_GRAIN]
            noise = np.random.default_rng(0).choice(plain, self.ring.shape)
            light = _spread(here, self.ring, max(size_of(here)) / 7)
            yield np.asarray(np.rint(light + noise).clip(0, 255), np.uint8)

    def _with(self, photo: Pixels, piece: Pixels) -> tuple[float, Pixels]:
        """Its seam is in multiples of the worst that goes unnoticed."""
        here, ring = photo[self.window.slices], self.ring
        mismatch = np.subtract(here, piece, dtype=np.float32)
        # Enough to match the light; more would smear a neighbour's colour into the hole.
        light = _spread(mismatch, ring, max(size_of(ring)) / 6)
        light = light.clip(-_MOST_RELIGHTING, _MOST_RELIGHTING)
        # Grass need not match blade for blade, so fine texture is averaged out of the seam.
        gaps = np.sqrt(np.mean(_spread(mismatch - light, ring, 2.5)[ring] ** 2, axis=1))
        seam = max(np.sqrt(np.mean(gaps**2)) / _WORST_SEAM, np.quantile(gaps, 0.985) / _WORST_SPOT)
        grain = np.median(cv2.absdiff(here, cv2.GaussianBlur(here, (0, 0), 2.5))[ring])
        seam /= 1 + min(_MOST_HIDDEN, _HIDDEN_BY_GRAIN * grain)
        alpha = cv2.GaussianBlur(self.inside.astype(np.float32), (0, 0), _FEATHER)
        return float(seam), blend(here, piece + light, np.asarray(alpha, np.float32))

    def _is_bare(self, filled: Pixels) -> bool:
        """A piece of the photo may show something that nobody labelled, or rougher ground."""
        coarse = np.asarray(cv2.GaussianBlur(filled, (0, 0), 1.5), np.uint8)
        steps = colour_steps(coarse, 7)
        within, around = (float(np.quantile(steps[at], 0.97)) for at in (self.inside, self.ring))
        grain = cv2.absdiff(filled, cv2.GaussianBlur(filled, (0, 0), 3))
        is_coarser = grain[self.inside].mean() > _COARSEST * grain[self.ring].mean() + 0.5
        return within <= max(_PLAIN_STEP, 1.1 * around) and not is_coarser

    def _cut(self, photo: Pixels, filled: Pixels) -> Patch:
        """To the object, and what else has changed enough to see."""
        changed = self.own | (smoothed_gaps(photo[self.window.slices], filled) > _UNSEEN_STEP)
        box = bounding_box(changed).grown(3).intersection(bounding_box(self.inside).grown(2))
        return Patch(box.shifted(self.window.x1, self.window.y1), filled[box.slices])

    def _sources(self, photo: Pixels, taken: Bitmap) -> Iterator[Box]:
        window = self.window
        step = 2 if max(window.width, window.height) < 90 else 4
        reach = window.grown(3 * max(window.width, window.height))
        area = reach.intersection(Box.whole(size_of(photo)))
        ring, gap = (one[::step, ::step].astype(np.float32) for one in (self.ring, self.inside))
        soft = cv2.blur(photo[area.slices], (step, step)).astype(np.float32)
        own = window.shifted(-area.x1, -area.y1)
        # Bare ground would continue its surroundings.
        here = soft[own.slices]
        bare = _spread(here, self.ring, max(size_of(here)) / 5)
        errors = cv2.matchTemplate(
            soft[::step, ::step],
            np.where(self.inside[..., None], bare, here)[::step, ::step],
            cv2.TM_SQDIFF,
            mask=ring + _INSIDE_WEIGHT * gap,
        )
        blocked = grown(taken[area.slices][::step, ::step], 2)
        blocked[own.y1 // step :, own.x1 // step :][: len(gap), : gap.shape[1]] |= gap > 0
        errors[cv2.matchTemplate(blocked.astype(np.float32), gap, cv2.TM_CCORR) > 0.5] = np.inf
        errors = errors[
            : (area.height - window.height) // step + 1, : (area.width - window.width) // step + 1
        ]
        for _ in range(_CANDIDATES):
            row, column = map(int, np.unravel_index(errors.argmin(), errors.shape))
            if not np.isfinite(errors[row, column]):
                return
            yield window.shifted(column * step - own.x1, row * step - own.y1)
            errors[max(0, row - 3) : row + 4, max(0, column - 6) : column + 7] = np.inf


def relit(piece: Pixels, here: Pixels, ring: Bitmap) -> Floats:
    """A piece of another day's picture, in the light and contrast that `here` has in the ring."""
    contrast = (here[ring].std(axis=0).mean() + 1) / (piece[ring].std(axis=0).mean() + 1)
    scaled = piece.astype(np.float32) * min(1, float(contrast))
    return scaled + _spread(here - scaled, ring, max(size_of(ring)) / 2)


def _spread(values: Floats, known: Bitmap, reach: float) -> Floats:
    """Carries values smoothly from where they are known to everywhere."""
    size = size_of(known)
    shrink = max(1, reach / 3)
    small = Size(max(1, round(size.width / shrink)), max(1, round(size.height / shrink)))
    weight = known.astype(np.float32)[..., None]
    stacked = cv2.resize(np.dstack([values * weight, weight]), small, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(stacked, (0, 0), reach / shrink)
    return np.asarray(cv2.resize(smooth[..., :3] / (smooth[..., 3:] + 1e-6), size), np.float32)
