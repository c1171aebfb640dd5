"""CVAT writes a rotated box as it was before the turn, with the angle as an attribute."""

import math

Corners = tuple[float, float, float, float]


def around_rotated(corners: Corners, rotation: object) -> Corners:
    """Around the box, once it is turned about its centre by `rotation` degrees."""
    try:
        angle = math.radians(float(str(rotation).replace(",", ".")))
    except ValueError:  # Absent, or someone's own attribute of that name.
        return corners
    if not math.isfinite(angle):
        raise ValueError(f"its rotation is {rotation}")
    if not angle:
        return corners
    x1, y1, x2, y2 = corners
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    x, y, width, height = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
    across, down = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
    # Rounded, or float error would add a pixel to a corner that is whole.
    return round(x - across, 6), round(y - down, 6), round(x + across, 6), round(y + down, 6)
