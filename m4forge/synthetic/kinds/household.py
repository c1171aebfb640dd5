"""Things that stand on a table."""

from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import INDOORS
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds.base import kind
from m4forge.synthetic.kinds.fittings import lens, pane
from m4forge.synthetic.looks import Look
from m4forge.synthetic.shapes import (
    Shape,
    blob,
    circle,
    ellipse,
    placed,
    polygon,
    rays,
    rect,
    stroke,
    turned,
)


@kind(states=("whole", "broken"), backdrops=INDOORS)
def teapot(f: Figure, look: Look, state: str) -> None:
    f.part("handle", look.accent, stroke("30,38 5,32 4,64 28,70", 10))
    f.part("spout", look.accent, stroke("70,66 90,64 86,42 96,35", 17, 7))
    f.part("foot", look.trim, polygon("35,76 67,76 72,92 30,92", 3))
    lens(f, "knob", c.BRASS, 51, 10, 6)
    if look.boxy:
        lid, body = rect(34, 15, 68, 31, 2), polygon("30,28 72,28 81,81 21,81", 3)
    else:
        lid, body = ellipse(51, 30, 20, 15), blob("34,28 68,28 83,44 80,81 22,81 19,44")
    f.part("lid", look.accent, lid)
    f.part("body", look.body, body)
    f.pattern(look)
    if state == "broken":
        hole = polygon("-9,-6 -3,-7 4,-13 6,-7 11,-4 9,2 12,8 3,7 -5,12 -6,4 -11,1")
        f.detail(c.CREAM, placed(hole, 61.4, 56.4, 1.18))
        f.detail(c.INK, placed(hole, 61, 56), polygon("64,46 60,39 64,34 61,27 66,34 62,39 67,46"))
        f.detail(c.INK, polygon("55,66 50,72 54,76 50,82 56,76 53,72 58,66"))
    f.piece(look.trim, rect(30, 26.5, 72, 31.5, 2.5))
    f.piece(c.CREAM, stroke("40,31 36,38 36,50", 1.4))
    f.part("tea_tag", c.CREAM, polygon("33,48 39,48 42.5,52 42.5,64 29.5,64 29.5,52", 1))
    f.detail(c.LEAF, blob("33,61 33,61 32.5,54 39.5,53 39.5,53 39.5,60"))
    f.keypoint("spout_tip", 96, 35)


@kind(states=("off", "on"), backdrops=INDOORS)
def lamp(f: Figure, look: Look, state: str) -> None:
    def aimed(shape: Shape) -> Shape:
        return turned(shape, -28, 62, 22)

    on = state == "on"
    if on:
        f.glow(aimed(polygon("38,44 86,44 112,100 12,100", 20)), 74, 45)
        f.shine(c.AMBER, *map(aimed, rays(62, 47, 17, 25, 2.6, 30, 60, 90, 120, 150)))
    f.part("arm", c.WOOD, stroke("34,86 12,50", 10), stroke("12,50 46,17", 10))
    f.detail(c.darker(c.WOOD), stroke("32,83 12,50", 0.8), stroke("12,50 46,17", 0.8))
    lens(f, "hinge", look.trim, 12, 50, 8)
    f.part("switch", c.BRASS, rect(45, 73, 57, 90, 3))
    base = rect(10, 84, 64, 99, 2) if look.boxy else blob("8,99 8,99 12,81 62,81 66,99 66,99")
    f.part("base", look.accent, base)
    f.detail(c.darker(look.accent), rect(0, 95.5, 70, 99))
    f.part("bulb", c.LIGHT if on else c.STONE, aimed(circle(62, 48, 11.5)))
    f.detail(c.WHITE if on else c.lighter(c.STONE), aimed(circle(62, 49, 6 if on else 4)))
    f.part("socket", look.accent, aimed(rect(53, 2, 71, 22, 2 if look.boxy else 7)))
    if look.boxy:
        shade = polygon("48,15 76,15 88,46 36,46", 2)
    else:
        shade = blob("35,46 35,46 37,15 87,15 89,46 89,46")
    f.part("shade", look.body, aimed(shade))
    f.pattern(look)


@kind(states=("idle", "printing a photo"), backdrops=INDOORS)
def camera(f: Figure, look: Look, state: str) -> None:
    if state == "printing a photo":
        f.piece(c.WHITE, rect(30, -16, 64, 18, 1))
        f.detail(c.GLASS, rect(33, -13, 61, 9))
        f.detail(c.LEAF, polygon("33,9 41,-4 48,4 53,0 61,9"))
        f.detail(c.LIGHT, circle(54, -7, 2.8))
    f.piece(c.RUBBER, rect(28, 13, 66, 20, 2))
    f.part("shutter_button", c.HUES["red"], rect(11, 6, 25, 26, 4))
    f.part("flash", look.trim, rect(68, 0, 92, 30, 2 if look.boxy else 8))
    f.part("flash", c.CREAM, rect(71.5, 4, 88.5, 14, 1 if look.boxy else 4))
    f.detail(c.BRASS, *(rect(x, 4, x + 0.8, 14) for x in range(74, 88, 3)))
    f.part("body", look.body, rect(2, 17, 98, 78, 3 if look.boxy else 20))
    f.pattern(look)
    f.part("grip", look.accent, rect(7, 39, 24, 68, 2 if look.boxy else 8))
    f.detail(c.darker(look.accent), *(stroke(f"12,{y} 19,{y}", 1.2) for y in (47, 53, 59)))
    f.part("viewfinder", c.RUBBER, rect(12, 22, 30, 35, 2 if look.boxy else 5))
    pane(f, "viewfinder", rect(14.5, 24.5, 27.5, 32.5, 1 if look.boxy else 3))
    f.part("dial", c.STEEL, circle(86, 50, 7))
    f.detail(c.RUBBER, stroke("86,50 88.5,46.5", 1.6))
    f.part("lens", look.accent, circle(53, 47, 22))
    f.part("lens", c.RUBBER, circle(53, 47, 15.5))
    f.part("lens", c.darker(c.HUES["blue"], 0.3), circle(53, 47, 11))
    f.detail(c.INK, circle(53, 47, 5.5))
    f.detail(c.WHITE, circle(49, 43, 2.4), circle(57, 51, 1.1))
    f.keypoint("lens_centre", 53, 47)
    f.keypoint("dial_centre", 86, 50)
