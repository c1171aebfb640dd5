"""Things that people live in."""

from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import OUTDOORS, meadow, sea
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds.base import kind
from m4forge.synthetic.kinds.fittings import pane, porthole
from m4forge.synthetic.looks import Look
from m4forge.synthetic.shapes import blob, circle, mirrored, polygon, puff, rays, rect, stroke


@kind(states=("door closed", "door open"), backdrops=OUTDOORS)
def house(f: Figure, look: Look, state: str) -> None:
    f.part("chimney", look.trim, rect(69, 3, 81, 36), rect(67, 0, 83, 6, 1))
    f.detail(c.lighter(look.trim, 0.3), rect(70, 8, 75, 10), rect(75, 12, 80, 14))
    f.part("wall", look.body, rect(12, 40, 90, 90, 1.5))
    f.pattern(look)
    if look.boxy:
        f.part("roof", look.accent, polygon("3,45 51,2 99,45", 3))
    else:
        f.part("roof", look.accent, blob("3,45 3,45 12,9 90,9 99,45 99,45"))
    f.detail(c.darker(look.accent, 0.14), *(rect(0, y, 100, y + 0.8) for y in (17, 24, 31, 38)))
    porthole(f, "attic_window", c.CREAM, 51, 28, 8.5)
    f.part("window", c.CREAM, rect(20, 51, 43, 72, 2))
    pane(f, "window", rect(22.5, 53.5, 40.5, 69.5, 1))
    f.detail(c.CREAM, rect(30.7, 53, 32.3, 70), rect(22, 60.7, 41, 62.3))
    f.piece(c.CREAM, rect(53, 50, 81, 90, 2))
    if state == "door open":
        f.detail(c.INK, rect(56, 53, 78, 90))
        f.part("door", c.WOOD, polygon("78,53 94,48 94,94 78,88", 1))
        f.detail(c.darker(c.WOOD, 0.2), polygon("82,57 90,55 90,68 82,68"))
        f.detail(c.LIGHT, circle(90, 73, 1.7))
    else:
        f.part("door", c.WOOD, rect(56, 53, 78, 89, 1))
        f.detail(c.darker(c.WOOD, 0.2), rect(61, 57, 73, 68, 1))
        f.detail(c.LIGHT, circle(60.5, 73, 1.7))
    f.part("steps", c.STONE, rect(53, 87, 80, 94, 1), rect(49, 92, 84, 98, 1.5))
    f.detail(c.lighter(c.STONE), rect(49, 92, 84, 93))
    f.part("bush", c.LEAF, *puff(16, 87, 12))
    f.detail(c.CREAM, circle(9, 89, 1.3), circle(16, 82, 1.3), circle(22, 89, 1.3))


@kind(states=("lit", "unlit"), backdrops=(sea, meadow))
def lighthouse(f: Figure, look: Look, state: str) -> None:
    if state == "lit":
        beam = polygon("44,19 -36,-4 -36,44")
        f.glow(beam, 40, 19)
        f.glow(mirrored(beam, 40), 40, 19)
        f.shine(c.AMBER, *rays(40, 19, 20, 31, 2.6, -20, -3, 14, 166, 183, 200))
    f.part("cottage", c.CREAM, rect(52, 70, 84, 90, 1))
    f.detail(c.darker(c.GLASS, 0.15), rect(69, 75, 78, 83, 1))
    f.part("cottage", look.accent, polygon("50,58 79,58 88,72 50,72", 2))
    f.part("lantern", c.LIGHT if state == "lit" else c.darker(c.GLASS, 0.55), rect(30, 12, 50, 29))
    f.detail(c.WHITE if state == "lit" else c.STONE, circle(40, 20.5, 4))
    f.detail(look.trim, rect(33.5, 12, 34.5, 29), rect(45.5, 12, 46.5, 29))
    if look.boxy:
        roof, tower = polygon("24,14 40,-2 56,14", 1.5), rect(25, 34, 55, 90)
    else:
        roof = blob("27,14 27,14 28,1 52,1 53,14 53,14")
        tower = polygon("30,34 50,34 61,90 19,90")
    f.part("roof", look.accent, roof, circle(40, 0.5, 2))
    f.part("tower", look.body, tower)
    f.pattern(look)
    f.part("balcony", look.trim, polygon("22,27 58,27 58,34 53,38 27,38 22,34", 1.5))
    f.detail(c.CREAM, *(rect(x, 29.5, x + 2, 34, 1) for x in range(26, 54, 5)))
    porthole(f, "window", c.CREAM, 40, 52, 6.5)
    f.part("door", c.WOOD, rect(33, 69, 47, 94, 7))
    f.detail(c.darker(c.WOOD), stroke("40,70 40,90", 0.6))
    f.part("rocks", c.STONE, polygon("5,99 9,86 22,84 32,88 62,87 78,85 90,89 93,99", 4))
    f.detail(c.lighter(c.STONE, 0.25), blob("10,91 13,85 24,86 26,91"), blob("64,92 72,87 86,90"))
    f.keypoint("roof_tip", 40, 0.5)
