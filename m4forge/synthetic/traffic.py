"""Clips of identical toys that roam among each other, and do a stunt each, one after another.

A toy's path, its stunt and the stunt's turn are drawn apart, so none of them tells another.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Outline, PointTrack, Span, Track
from m4forge.synthetic.backdrops import OUTDOORS
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import INK
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.looks import look_alikes
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import haze, paint_figure
from m4forge.synthetic.routes import FRAMES, STUNTS, TURNS, Route, plan_routes
from m4forge.synthetic.shapes import ellipse

_TOYS = {"robot": "arms down", "car": "hood closed", "truck": "empty", "locomotive": "not smoking"}
_FRAMES_A_SECOND = 5
# Shares of the picture's shorter side.
_TOY_SIDE, _HORIZON = 0.16, 0.17
_SPRITE_SCALE = 1.6


class Traffic(NamedTuple):
    frames: list[Pixels]
    times: tuple[float, ...]
    tracks: tuple[Track, ...]
    points: tuple[PointTrack, ...]
    spans: tuple[Span, ...]


class _Sprite(NamedTuple):
    """A figure that is painted once, and then only moved."""

    colour: Pixels
    """On black."""
    clear: Pixels
    """How much of the backdrop shows through."""
    keypoints: dict[str, NDArray[np.float64]]
    height: float
    """Of the figure, as a share of its longer side."""


def traffic_scene(seed: int, number: int, size: Size) -> Traffic:
    rng = generator(seed, "traffic", number)
    kind, side = pick(rng, list(_TOYS)), _TOY_SIDE * min(size)
    sprite = _sprite(KINDS[kind].figure(look_alikes(rng)[0], _TOYS[kind]), side * _SPRITE_SCALE)
    backdrop = pick(rng, OUTDOORS).paint(size, _HORIZON * min(size), rng)
    stunts = pick_distinct(rng, STUNTS, len(TURNS))
    routes = plan_routes(stunts, size, side, _HORIZON * min(size), rng)

    frames = [backdrop.copy() for _ in range(FRAMES)]
    for at, pixels in enumerate(frames):
        for route in routes:
            x, y = route.ground[at]
            width, foot = side * route.sizes[at], y + side * route.sizes[at] * sprite.height / 2
            haze(pixels, INK, ellipse(x, foot, 0.45 * width, 0.08 * width), 0.03 * side, 0.35)

    tracks, points = [], []
    for id, route in enumerate(routes, 1):
        # A robot faces the viewer, and would swap its hands if it were mirrored.
        moves = [_placement(route, at, sprite, kind != "robot") for at in range(FRAMES)]
        boxes = [_paste(pixels, sprite, move) for pixels, move in zip(frames, moves, strict=True)]
        tracks.append(
            Track(
                id=str(id),
                category=kind,
                outlines=tuple(Outline(box=box) for box in boxes),
                description=route.stunt and f"the {kind} that {route.stunt.told}",
            )
        )
        points += _point_tracks(f"{kind} {id}", sprite, moves)
    spans = tuple(
        Span(label=f"a {kind} {stunt.told}", first=turn[0], last=turn[-1])
        for stunt, turn in zip(stunts, TURNS, strict=True)
    )
    times = tuple(at / _FRAMES_A_SECOND for at in range(FRAMES))
    return Traffic(frames, times, tuple(tracks), tuple(points), spans)


def _sprite(figure: Figure, side: float) -> _Sprite:
    pose, extent = Pose.fitting(figure, side, 0, False), round(side) + 4
    width, height = pose.extent(figure)
    pose = pose.moved((extent - width) / 2, (extent - height) / 2)
    dark, light = (np.full((extent, extent, 3), grey, np.uint8) for grey in (0, 255))
    paint_figure(dark, figure, pose)
    paint_figure(light, figure, pose)
    placed = {name: pose.place(np.array(point)) for name, point in figure.keypoints.items()}
    ends = max(
        combinations(placed, 2), key=lambda two: np.hypot(*(placed[two[0]] - placed[two[1]]))
    )
    clear = np.asarray(cv2.subtract(light, dark), np.uint8)
    return _Sprite(dark, clear, {name: placed[name] for name in ends}, height / side)


def _placement(route: Route, at: int, sprite: _Sprite, turns: bool) -> NDArray[np.float64]:
    """From the sprite to the frame."""
    linear = cv2.getRotationMatrix2D((0, 0), -route.tilts[at], route.sizes[at] / _SPRITE_SCALE)
    linear = linear[:, :2] * [[-1 if turns and route.leftward[at] else 1], [1]]
    return np.column_stack([linear, route.centres[at] - linear @ size_of(sprite.colour) / 2])


def _paste(pixels: Pixels, sprite: _Sprite, move: NDArray[np.float64]) -> Box:
    side = len(sprite.colour)
    corners = np.array([(x, y, 1) for x in (0, side) for y in (0, side)]) @ move.T
    window = Box.covering(*corners.min(axis=0), *corners.max(axis=0))
    window = window.intersection(Box.whole(size_of(pixels)))
    # Twice as large and then reduced, as warping does not average.
    local = 2 * move
    local[:, 2] += local[:, :2].sum(axis=1) / 2 - 0.5 - 2 * np.array(window[:2])
    colour, clear = (
        cv2.resize(
            cv2.warpAffine(plane, local, (2 * window.width, 2 * window.height), borderValue=edge),
            (window.width, window.height),
            interpolation=cv2.INTER_AREA,
        )
        for plane, edge in ((sprite.colour, (0,) * 3), (sprite.clear, (255,) * 3))
    )
    behind = cv2.multiply(pixels[window.slices], clear, scale=1 / 255)
    pixels[window.slices] = cv2.add(behind, colour)
    return bounding_box(clear[..., 0] < 128).shifted(window.x1, window.y1)


def _point_tracks(
    owner: str, sprite: _Sprite, moves: Sequence[NDArray[np.float64]]
) -> list[PointTrack]:
    return [
        PointTrack(
            name=f"{name} of {owner}",
            places=[(move @ (x, y, 1)).round(1).tolist() for move in moves],
        )
        for name, (x, y) in sprite.keypoints.items()
    ]
