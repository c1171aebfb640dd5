"""Things with a face."""

from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import INDOORS, OUTDOORS
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds.base import kind
from m4forge.synthetic.kinds.fittings import lens
from m4forge.synthetic.looks import Look
from m4forge.synthetic.shapes import (
    Shape,
    blob,
    circle,
    ellipse,
    mirrored,
    placed,
    polygon,
    rect,
    stroke,
    turned,
)


def _claw(x: float, y: float, degrees: float) -> list[Shape]:
    finger = stroke("-3,0 -8,-5 -3.5,-10", 5, 3)
    shapes = circle(0, 0, 6.5), finger, mirrored(finger, 0)
    return [placed(turned(shape, degrees), x, y) for shape in shapes]


@kind(states=("arms down", "arms up"), backdrops=INDOORS + OUTDOORS)
def robot(f: Figure, look: Look, state: str) -> None:
    if state == "arms up":
        arm, hand = stroke("33,53 16,53 15,33", 10), _claw(15, 27, 0)
    else:
        arm, hand = stroke("33,53 18,53 16,71", 10), _claw(16, 76, 180)
    leg, foot = rect(36, 76, 46, 93), polygon("27,100 29,89 48,89 48,100", 4)
    for side in ("left", "right"):
        f.part(f"{side}_arm", c.STEEL, arm)
        f.part(f"{side}_hand", look.trim, *hand)
        f.piece(c.STEEL, leg)
        f.part(f"{side}_foot", look.accent, foot)
        arm, leg, foot, *hand = map(mirrored, (arm, leg, foot, *hand))
    f.piece(c.STEEL, rect(44, 38, 56, 48), rect(27, 24, 73, 35, 3), stroke("56,18 60,6", 2.5))
    lens(f, "antenna", c.BRASS, 60, 5.5, 5.5)
    torso = rect(29, 45, 71, 82, 2.5) if look.boxy else rect(28, 45, 72, 83, 17)
    f.part("torso", look.body, torso)
    f.pattern(look)
    f.part(
        "head", look.accent, rect(31, 15, 69, 43, 2.5) if look.boxy else ellipse(50, 29, 20, 14.5)
    )
    f.part("head", c.darker(c.RUBBER), rect(36, 21, 64, 37, 2 if look.boxy else 8))
    f.detail(
        c.GLASS, ellipse(44, 27, 2.4, 3), ellipse(56, 27, 2.4, 3), stroke("46,32 50,35 54,32", 1.2)
    )
    f.part("dial", c.CREAM, circle(54, 62, 8))
    f.detail(c.HUES["red"], stroke("54,63 57.5,58", 1.4))
    f.detail(c.INK, circle(54, 63, 1.5))
    f.keypoint("dial_centre", 54, 62)


@kind(states=("wings folded", "wings raised"), backdrops=OUTDOORS)
def bird(f: Figure, look: Look, state: str) -> None:
    if look.boxy:
        tail = polygon("30,58 0,44 9,60 0,74 30,74", 1.5)
        crest = [polygon("60,26 55,6 64,12 68,1 73,12 81,6 78,26", 1)]
    else:
        tail = blob("32,60 8,38 -3,48 6,57 -4,64 8,76 32,76")
        crest = [turned(ellipse(69, 16, 5.5, 13), angle, 69, 28) for angle in (-42, -10, 22)]
    f.part("tail", look.accent, tail)
    f.detail(c.lighter(look.accent), stroke("8,52 24,63", 0.9), stroke("8,66 24,68", 0.9))
    f.part("crest", look.accent, *crest)
    foot = polygon("39,82 44,82 44,88 56,96 56,100 34,100 35,92 39,88", 2)
    for name, x in (("back_foot", 0), ("front_foot", 22)):
        f.part(name, c.FLAME, placed(foot, x, 0))
    f.part("beak", c.BRASS, polygon("82,29 102,39 82,47", 2))
    f.detail(c.darker(c.BRASS, 0.4), stroke("84,39 100,39", 0.7))
    if state == "wings raised":
        f.piece(c.darker(look.trim, 0.15), blob("56,48 54,26 40,6 40,6 34,26 40,52"))
    f.part(
        "body", look.body, circle(69, 37, 18), ellipse(52, 64, 32, 23), blob("50,40 86,30 88,74")
    )
    f.pattern(look)
    f.part("eye", c.WHITE, circle(73, 34, 6.5))
    f.detail(c.INK, circle(74, 34, 3.6))
    f.detail(c.WHITE, circle(73, 32.6, 1.1))
    if state == "wings raised":
        wing = blob("58,64 50,34 16,12 16,12 16,27 24,33 24,33 17,35 22,46 30,47 30,47 26,52 42,66")
        feathers = stroke("26,34 42,46", 0.9), stroke("31,48 44,55", 0.9)
    else:
        wing = blob("62,52 40,49 24,66 24,66 40,76 62,72")
        feathers = stroke("34,64 50,59", 0.9), stroke("39,69 52,66", 0.9)
    f.part("wing", look.trim, wing)
    f.detail(c.lighter(look.trim), *feathers)
    f.keypoint("eye_centre", 73, 34)
    f.keypoint("beak_tip", 99, 39)
