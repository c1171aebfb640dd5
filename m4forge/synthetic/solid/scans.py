"""One indoor object as a scanner gives it: noisy points, with a hole and some floor."""

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.projection import Points, project, to_camera
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.colours import HUES
from m4forge.synthetic.drawing import Drawing
from m4forge.synthetic.solid.meshes import Mesh, joined, tiles
from m4forge.synthetic.solid.render import cameras_round
from m4forge.synthetic.solid.things import make_thing

_CLASSES = (
    *("bathtub", "bed", "bottle", "chair", "desk", "lamp"),
    *("mug", "plant", "sofa", "stool", "toilet", "washbasin"),
)
_VIEWS = 6
_POINTS = 14_000
_NOISE, _HOLE = 0.002, 0.08
"""Shares of the scan's diagonal."""
_FLOOR, _BACKGROUND = (110, 110, 116), (24, 26, 34)
_LIGHT = np.array([-0.45, -0.4, 0.8])
_DRAWN_SIDE = 240


def film_scan(seed: int, number: int, size: Size) -> Drawing:
    rng = generator("scan", seed, number)
    category = _CLASSES[number % len(_CLASSES)]
    shape = make_thing(category, category, pick(rng, [*HUES]), rng, stretch=0.15).shape
    xs, ys, _ = np.transpose(shape.bounds) * rng.uniform(1, 1.3, (3, 2))
    mesh = joined([shape, tiles(_FLOOR, xs, ys, rng, 0)])
    points, normals, colours = _scattered(mesh, rng)
    diagonal = np.linalg.norm(np.subtract(*mesh.bounds))
    points += rng.normal(0, _NOISE * diagonal, points.shape)
    colours *= (0.75 + 0.25 * normals @ _LIGHT + rng.normal(0, 0.04, _POINTS))[:, None]
    caught = np.linalg.norm(points - points[0], axis=1) > _HOLE * diagonal
    images = []
    for camera in cameras_round(mesh, _VIEWS, size, rng):
        shown = caught & (((points - camera.position) * normals).sum(1) < 0)
        images.append(_dotted(camera, points[shown], colours[shown]))
    return Drawing(images, {"category": category})


def _scattered(mesh: Mesh, rng: np.random.Generator) -> tuple[Points, Points, Points]:
    """Points spread over its faces, with their normals and colours."""
    normals = np.cross(mesh.faces[:, 2] - mesh.faces[:, 0], mesh.faces[:, 3] - mesh.faces[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    faces = rng.choice(len(areas), _POINTS, p=areas / areas.sum())
    a, b, c, d = mesh.faces[faces].swapaxes(0, 1)
    u, v = rng.random((2, _POINTS, 1))
    points = (a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v
    return points, normals[faces] / areas[faces, None], mesh.colours[faces]


def _dotted(camera: Camera, points: Points, colours: Points) -> Pixels:
    assert camera.intrinsics
    size, local = camera.intrinsics.size, to_camera(camera, points)
    dot = round(2 * min(size) / _DRAWN_SIDE)
    far_first = np.argsort(-local[:, 2], kind="stable")
    spots = project(camera.intrinsics, local[far_first]).astype(int)
    inside = np.flatnonzero(((spots >= 0) & (spots < size)).all(1))
    ranks = np.zeros(size[::-1], np.float32)
    np.maximum.at(ranks, tuple(spots[inside].T[::-1]), (inside + 1).astype(np.float32))
    nearest = cv2.dilate(ranks, np.ones((dot, dot), np.uint8)).astype(int)
    paints = np.vstack([_BACKGROUND, colours[far_first]]).clip(0, 255).astype(np.uint8)
    return np.asarray(paints[nearest], np.uint8)
