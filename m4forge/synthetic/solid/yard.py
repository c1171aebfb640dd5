"""Four vehicles of one kind, in two colours, that drive about a square while the camera circles."""

import numpy as np

from m4forge.imaging.projection import Points
from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import HUES
from m4forge.synthetic.drawing import Drawing
from m4forge.synthetic.solid.meshes import Mesh, box, joined, tiles, turn
from m4forge.synthetic.solid.render import camera_facing, render
from m4forge.synthetic.solid.things import make_thing

_VEHICLES, _FRAMES = 4, 10
_REACH = 10
_CLEARANCE, _CLEARANCE_AT_THE_END, _LONGEST_STEP, _SHARPEST_TURN = 5, 7.5, 2.7, 40
# With more, too few vehicles end nearest to their own start, and the answers cannot be balanced.
_LEAST_TRAVEL = 4
_CANDIDATES = 2500


def film_yard(seed: int, number: int, size: Size) -> Drawing:
    rng = generator("yard", seed, number)
    kind, sun = pick(rng, ("car", "car", "lorry", "tractor")), rng.uniform(0, 360)
    hues = pick_distinct(rng, [*HUES], 2)
    vehicles = [make_thing(f"{kind} {at}", kind, hues[at % 2], rng, 0) for at in range(_VEHICLES)]
    routes, ground = _routes(rng), _ground(rng)
    yaws = rng.uniform(-1, 1) * 20 + np.linspace(-1, 1, _FRAMES) * rng.uniform(10, 20)
    first, last = rng.uniform(26, 31, 2)
    distances = np.linspace(first, last, _FRAMES) * max(size) / min(size) * 0.75
    tilt, direction = rng.uniform(36, 44), pick(rng, (-1, 1))
    images, cameras, cuboids = [], [], []
    for at, (yaw, distance) in enumerate(zip(yaws * direction, distances, strict=True)):
        placed = [one.put(*route[at]) for one, route in zip(vehicles, routes, strict=True)]
        camera = camera_facing((0, -1, 0), distance, yaw, tilt, size, 58)
        images.append(render(camera, [one.mesh for one in placed], [ground], sun).pixels)
        cameras.append(camera)
        cuboids += [one.cuboid(at) for one in placed]
    return Drawing(images, {"ordered": True, "cameras": cameras, "cuboids": cuboids})


def _routes(rng: np.random.Generator) -> list[Points]:
    """For each vehicle and frame: x, y and heading."""
    t = np.linspace(0, 1, _FRAMES)
    blend = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    slope = np.column_stack([-((1 - t) ** 2), (1 - t) * (1 - 3 * t), t * (2 - 3 * t), t**2])
    while True:
        controls = rng.uniform(-1, 1, (_CANDIDATES, 4, 2)) * _REACH * [[1], [1.4], [1.4], [1]]
        places, ways = blend @ controls, slope @ controls @ (1, 1j)
        steps = np.linalg.norm(np.diff(places, axis=1), axis=2)
        turns = np.abs(np.angle(ways[:, 1:] / ways[:, :-1], deg=True))
        free = (steps.max(1) < _LONGEST_STEP) & (turns.max(1) < _SHARPEST_TURN)
        free &= np.linalg.norm(places, axis=2).max(1) < _REACH * 1.1
        free &= np.linalg.norm(places[:, -1] - places[:, 0], axis=1) > _LEAST_TRAVEL
        routes = []
        while free.any():
            one = int(free.argmax())
            routes.append(np.column_stack([places[one], np.angle(ways[one], deg=True) + 90]))
            if len(routes) == _VEHICLES:
                return routes
            gaps = np.linalg.norm(places - places[one], axis=2)
            free &= (gaps.min(1) > _CLEARANCE) & (gaps[:, -1] > _CLEARANCE_AT_THE_END)


def _ground(rng: np.random.Generator) -> Mesh:
    lines = np.linspace(-14, 14, 8)
    parts = [
        box((150, 196, 124), (0, 0, -1.05), (300, 300, 1)),
        tiles(pick(rng, ((200, 200, 206), (214, 202, 182))), lines, lines, rng, 0.1),
    ]
    for angle in range(-112, 113, 28):
        name = pick(rng, ("house", "tree"))
        x, y, _ = turn(angle) @ (0, 22, 0)
        parts.append(make_thing(name, name, pick(rng, [*HUES]), rng).put(x, y, angle).mesh)
    return joined(parts)
