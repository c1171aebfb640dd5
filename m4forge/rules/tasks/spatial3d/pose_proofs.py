"""What two views of a scene prove of a pose: by their depth, or else by matched features."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import load_pixels, size_of
from m4forge.imaging.projection import Points, rescaled, unproject
from m4forge.imaging.reprojection import LEAST_OVERLAP, MOST_GAP, Pose, Surface, fits
from m4forge.rules.task import Skip
from m4forge.schemas.sample import Sample
from m4forge.schemas.space import Intrinsics
from m4forge.sources.labels.alignment import shrunk

# A tenth is kept back, as only a sample of the pixels is carried over.
_RIGHT_GAP, _WRONG_GAP = 0.9 * MOST_GAP, 2 * MOST_GAP
_RIGHT_DEGREES, _WRONG_DEGREES = 0.3, 1.5
_FEATURE_SIDE = 800
_FEWEST_MATCHES = 16


class Proof(Protocol):
    def distance(self, pose: Pose) -> float:
        """How far off the scene is, in the unit of the true pose."""

    def confirm(self, pose: Pose) -> dict[str, float]:
        """Its error, by name. Raises Skip unless the pose is right."""

    def refutes(self, pose: Pose) -> bool:
        """Whether it is wrong, with a margin."""


@dataclass(frozen=True)
class DepthProof:
    first: Surface
    second: Surface

    def distance(self, pose: Pose) -> float:
        return float(np.median([*self.first.points[:, 2], *self.second.points[:, 2]]))

    def confirm(self, pose: Pose) -> dict[str, float]:
        gaps, overlaps = zip(*fits(self.first, self.second, pose), strict=True)
        if min(overlaps) < LEAST_OVERLAP:
            raise Skip("its views overlap too little")
        if max(gaps) > _RIGHT_GAP:
            raise Skip("its poses do not reproject its depth within 5 cm")
        return {"median_gap_in_metres": round(max(gaps), 4)}

    def refutes(self, pose: Pose) -> bool:
        return min(fit.gap for fit in fits(self.first, self.second, pose)) >= _WRONG_GAP


@dataclass(frozen=True)
class Features:
    rays: Points
    """At depth 1."""
    looks: NDArray[np.float32]

    @classmethod
    def of(cls, sample: Sample, index: int, lens: Intrinsics) -> Self:
        pixels = shrunk(load_pixels(sample.images[index].location), _FEATURE_SIDE)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        detector = cv2.SIFT.create(2000, contrastThreshold=0.01, enable_precise_upscale=True)
        points, looks = detector.detectAndCompute(grey, np.ones_like(grey))
        if len(points) < _FEWEST_MATCHES:
            raise Skip("too few features match between its views")
        places = np.array([point.pt for point in points]) + 0.5
        rays = unproject(rescaled(lens, size_of(pixels)), places, np.ones(len(places)))
        # Square roots of the histograms match better across wide baselines.
        return cls(rays, np.sqrt(looks / np.maximum(looks.sum(axis=1, keepdims=True), 1)))


@dataclass(frozen=True)
class MatchProof:
    first: Features
    second: Features

    def distance(self, pose: Pose) -> float:
        return float(np.median(self._depths(pose)))

    def confirm(self, pose: Pose) -> dict[str, float]:
        if (error := self._error(pose)) > _RIGHT_DEGREES:
            raise Skip("its poses do not fit the features that match between its views")
        return {"median_epipolar_error_in_degrees": round(error, 4)}

    def refutes(self, pose: Pose) -> bool:
        return self._error(pose) >= _WRONG_DEGREES

    @cached_property
    def _matches(self) -> tuple[Points, Points]:
        """Found without the pose, so that they can test it."""
        likeness = self.first.looks @ self.second.looks.T
        rows, best = np.arange(len(likeness)), likeness.argmax(axis=1)
        mutual = likeness.argmax(axis=0)[best] == rows
        nearest = 1 - likeness[rows, best]
        likeness[rows, best] = 0
        clear = mutual & (nearest < 0.8**2 * (1 - likeness.max(axis=1)))
        ours, theirs = self.first.rays[clear], self.second.rays[best[clear]]
        if len(ours) >= _FEWEST_MATCHES:
            tolerance = math.radians(_RIGHT_DEGREES) / 2
            _, agreeing = cv2.findEssentialMat(
                ours[:, :2], theirs[:, :2], np.eye(3), cv2.RANSAC, 0.99, tolerance, 200
            )
            if agreeing is not None and (kept := agreeing.ravel() > 0).sum() >= _FEWEST_MATCHES:
                return ours[kept], theirs[kept]
        raise Skip("too few features match between its views")

    def _error(self, pose: Pose) -> float:
        """The median angle of a ray to its epipolar plane. Rays that meet behind count as worst."""
        ours, theirs = self._matches
        normals = np.cross(pose[:3, 3], theirs @ pose[:3, :3].T)
        lengths = np.linalg.norm(normals, axis=1) * np.linalg.norm(ours, axis=1)
        errors = np.abs((normals * ours).sum(axis=1)) / np.maximum(lengths, 1e-12)
        return math.degrees(np.median(np.where(self._depths(pose).min(axis=0) > 0, errors, 1)))

    def _depths(self, pose: Pose) -> Points:
        """Before each camera, where the two rays of a match come closest."""
        ours, theirs = self._matches
        theirs = theirs @ pose[:3, :3].T
        across = np.cross(ours, theirs)
        along = [(np.cross(pose[:3, 3], rays) * across).sum(axis=1) for rays in (theirs, ours)]
        return np.asarray(np.array(along) / np.maximum((across**2).sum(axis=1), 1e-18), float)
