"""Believable edits to one masked thing in a photograph. Each changes pixels only in its box."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from random import Random
from typing import Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize
from m4forge.schemas.geometry import Box, Size

EditKind = Literal["recolour", "remove", "replace", "flip"]
EDIT_KINDS: tuple[EditKind, ...] = get_args(EditKind)
Floats = NDArray[np.float32]

MARGIN = 5
"""Masks are rarely exact, so an edit may reach this far beyond one."""

_RING = 7
_WORST_BARE_SEAM = 21
_WORST_HIDDEN_SEAM = 33
_NOTICEABLE_COLOUR_STEP = 24
_FEWEST_CHANGED_PIXELS = 350
_LEAST_CHANGED_SHARE = 0.16


class Nature(IntEnum):
    """How a target was found. Later ones are used only when earlier ones run out."""

    LABELLED = auto()
    COLOUR = auto()
    TEXTURE = auto()


@dataclass(frozen=True, eq=False)
class Target:
    """Something that can be edited."""

    label: str
    mask: Bitmap
    """Over the whole image."""
    kinds: frozenset[EditKind]
    """The edits that would be believable on it."""
    nature: Nature = Nature.LABELLED

    @cached_property
    def outline(self) -> Box:
        return bounding_box(self.mask)

    @cached_property
    def box(self) -> Box:
        return self.outline.grown(MARGIN).intersection(Box.whole(size_of(self.mask)))


@dataclass(frozen=True)
class Edit:
    kind: EditKind
    target: Target
    variant: int
    """Seeds the edit's own choices, such as the new colour."""
    patch: Pixels
    """What the target's box holds after the edit."""


@dataclass(frozen=True)
class Retouching:
    pixels: Pixels
    targets: Sequence[Target]
    """Labelled ones that may be flipped are whole, so they also serve as replacements."""
    occupied: Bitmap | None = None
    """Things that must not be copied into a hole."""
    _removals: dict[Target, tuple[Pixels | None, float]] = field(default_factory=dict)

    def visible_edit(
        self, target: Target, allowed: Sequence[EditKind], random: Random
    ) -> Edit | None:
        """An edit of a random kind that a person would notice, if the target allows one."""
        makers: dict[EditKind, Callable[[Target, Random], Pixels | None]] = {
            "recolour": self._recolour,
            "remove": lambda target, _: self.remove(target),
            "replace": self._replace,
            "flip": lambda target, _: self._flip(target),
        }
        kinds = sorted(target.kinds.intersection(allowed))
        for kind in random.sample(kinds, len(kinds)):
            variant = random.randrange(10**6)
            patch = makers[kind](target, Random(variant))
            # A mirror image has the same colours, so more of it must move to be noticed.
            share = _LEAST_CHANGED_SHARE * (1.5 if kind == "flip" else 1)
            if patch is not None and differs_visibly(self.pixels[target.box.slices], patch, share):
                return Edit(kind, target, variant, patch)
        return None

    def _recolour(self, target: Target, choices: Random) -> Pixels:
        """Repaints the main colour only, which spares windows, labels and a sloppy outline."""
        patch, mask = self.pixels[target.box.slices], target.mask[target.box.slices]
        lab = lab_of(patch)
        colour = lab[..., 1] + 1j * lab[..., 2]
        vivid = mask & (np.abs(colour) > 18)
        if vivid.sum() > 0.3 * mask.sum():
            hues = np.angle(colour)
            counts, edges = np.histogram(hues[vivid], bins=12, range=(-math.pi, math.pi))
            main_hue = edges[counts.argmax()] + math.pi / 12
            weight = ((np.cos(hues - main_hue) - 0.4) * 4).clip(0, 1) * soft(grown(mask, 2))
            colour = colour * np.exp(1j * choices.uniform(0.55, 1.45) * math.pi)
        else:
            lightness = float(np.median(lab[..., 0][mask]))
            weight = (2.2 - np.abs(lab[..., 0] - lightness) / 22).clip(0, 1) * soft(mask)
            # Paint shows only in mid tones: shadows stay black and highlights white.
            lab[..., 0] *= np.clip(lightness, min(30, 2 * lightness), 76) / max(lightness, 1)
            depth = np.minimum(lab[..., 0] / 35, (104 - lab[..., 0]) / 25).clip(0, 1)
            colour = colour + 34 * depth * np.exp(1j * choices.uniform(-math.pi, math.pi))
        lab[..., 1], lab[..., 2] = colour.real, colour.imag
        return blend(patch, cv2.cvtColor(lab, cv2.COLOR_Lab2RGB) * 255, weight)

    def remove(self, target: Target, worst_seam: float = _WORST_BARE_SEAM) -> Pixels | None:
        """What its box holds without it, if the photo has background that fills the hole well."""
        if target not in self._removals:
            self._removals[target] = self._cover(target)
        patch, seam = self._removals[target]
        return patch if seam <= worst_seam else None

    def _cover(self, target: Target) -> tuple[Pixels | None, float]:
        """Covers it with the piece of photo that best continues its background; rates the seam."""
        window = target.box.grown(_RING).intersection(Box.whole(size_of(self.pixels)))
        hole = grown(target.mask[window.slices], MARGIN - 1)
        ring = grown(hole, _RING) & ~hole
        taken = target.mask if self.occupied is None else self.occupied | target.mask
        source = self._best_match(window, hole, ring, taken)
        if source is None:
            return None, math.inf
        here = self.pixels[window.slices]
        fill = self.pixels[source.slices].astype(np.float32)
        mismatch = here - fill
        # Enough to match the light; more would smear a neighbour's colour into the hole.
        correction = _spread(mismatch, ring, max(size_of(hole)) / 6).clip(-20, 20)
        # Grass need not match blade for blade, so fine texture is averaged out of the seam.
        seam = _spread(mismatch - correction, ring, 2.5)[ring]
        filled = blend(here, fill + correction, soft(hole))
        patch = filled[target.box.shifted(-window.x1, -window.y1).slices]
        return patch, float(np.sqrt(np.mean(seam**2)))

    def _flip(self, target: Target) -> Pixels | None:
        if target.nature is not Nature.TEXTURE:
            return self._paste(target, target, mirrored=True)
        # A piece of texture has no outline, so its mirror image is faded in from the rim.
        patch, mask = self.pixels[target.box.slices], target.mask[target.box.slices]
        depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
        return blend(patch, patch[:, ::-1], (depth * 3 / depth.max()).clip(0, 1))

    def _replace(self, target: Target, choices: Random) -> Pixels | None:
        def fits(donor: Target) -> bool:
            across = target.outline.width / donor.outline.width
            down = target.outline.height / donor.outline.height
            return donor is not target and 0.7 < across / down < 1.4 and 0.4 < down < 1.4

        donors = [
            donor for donor in self.targets if {"flip", "replace"} <= donor.kinds and fits(donor)
        ]
        if not donors:
            return None
        return self._paste(choices.choice(donors), target, choices.random() < 0.5)

    def _paste(self, donor: Target, target: Target, mirrored: bool) -> Pixels | None:
        """Stands the donor where the target stood."""
        patch = self.remove(target, _WORST_HIDDEN_SEAM)
        if patch is None:
            return None
        patch, room, own = patch.copy(), target.outline, donor.outline
        scale = min(room.width / own.width, room.height / own.height)
        size = Size(round(own.width * scale), round(own.height * scale))
        cutout = resize(self.pixels[own.slices], size)
        alpha = np.asarray(cv2.resize(soft(donor.mask[own.slices]), size), np.float32)
        if mirrored:
            cutout, alpha = cutout[:, ::-1], alpha[:, ::-1]
        place = Box.whole(size).shifted(
            room.x1 - target.box.x1 + (room.width - size.width) // 2,
            room.y2 - target.box.y1 - size.height,
        )
        patch[place.slices] = blend(patch[place.slices], cutout, alpha)
        return patch

    def _best_match(self, window: Box, hole: Bitmap, ring: Bitmap, taken: Bitmap) -> Box | None:
        step = 2 if max(window.width, window.height) < 60 else 4
        reach = window.grown(2 * max(window.width, window.height))
        area = reach.intersection(Box.whole(size_of(self.pixels)))
        rim, gap = (mask[::step, ::step].astype(np.float32) for mask in (ring, hole))
        if not rim.any():
            return None
        errors = cv2.matchTemplate(
            self.pixels[area.slices][::step, ::step].astype(np.float32),
            self.pixels[window.slices][::step, ::step].astype(np.float32),
            cv2.TM_SQDIFF,
            mask=rim,
        )
        blocked = grown(taken[area.slices][::step, ::step], MARGIN // step + 1).astype(np.float32)
        errors[cv2.matchTemplate(blocked, gap, cv2.TM_CCORR) > 0.5] = np.inf
        errors = errors[
            : (area.height - window.height) // step + 1, : (area.width - window.width) // step + 1
        ]
        if not np.isfinite(errors.min()):
            return None
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        return window.shifted(
            area.x1 + int(column) * step - window.x1, area.y1 + int(row) * step - window.y1
        )


def differs_visibly(one: Pixels, other: Pixels, share: float = _LEAST_CHANGED_SHARE) -> bool:
    """Whether a good share of two patches differs by a step in colour that nobody would miss."""
    changed = smoothed_gaps(one, other) > _NOTICEABLE_COLOUR_STEP
    return bool(changed.sum() >= max(_FEWEST_CHANGED_PIXELS, share * changed.size))


def smoothed_gaps(one: Pixels, other: Pixels) -> Floats:
    """The CIELAB distance at each pixel, with grain averaged out."""
    first, second = (lab_of(np.asarray(cv2.blur(p, (3, 3)), np.uint8)) for p in (one, other))
    return np.asarray(np.linalg.norm(first - second, axis=2), np.float32)


def lab_of(pixels: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


def grown(mask: Bitmap, by: int) -> Bitmap:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1, 2 * by + 1))
    return np.asarray(cv2.dilate(mask.astype(np.uint8), disc), bool)


def soft(mask: Bitmap) -> Floats:
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.9), np.float32)


def _spread(values: Floats, known: Bitmap, reach: float) -> Floats:
    """Carries values smoothly from where they are known to everywhere."""
    size = size_of(known)
    shrink = max(1, reach / 3)
    small = Size(max(1, round(size.width / shrink)), max(1, round(size.height / shrink)))
    weight = known.astype(np.float32)[..., None]
    stacked = cv2.resize(np.dstack([values * weight, weight]), small, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(stacked, (0, 0), reach / shrink)
    return np.asarray(cv2.resize(smooth[..., :3] / (smooth[..., 3:] + 1e-6), size), np.float32)


def blend(under: Pixels, over: NDArray[np.number], alpha: NDArray[np.floating]) -> Pixels:
    mixed = under + (over.astype(np.float32) - under) * alpha[..., None]
    return np.asarray(np.rint(mixed).clip(0, 255), np.uint8)
