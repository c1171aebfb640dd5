"""Things that drive, sail or fly."""

from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import OUTDOORS, sea
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds.base import kind
from m4forge.synthetic.kinds.fittings import lens, pane, porthole, spoked_wheel, tyre
from m4forge.synthetic.looks import Look
from m4forge.synthetic.shapes import (
    blob,
    circle,
    mirrored,
    placed,
    polygon,
    puff,
    rays,
    rect,
    stroke,
    turned,
)


@kind(states=("hood closed", "hood open"), backdrops=OUTDOORS)
def car(f: Figure, look: Look, state: str) -> None:
    f.part("suitcase", look.trim, rect(27, 6, 54, 21, 3))
    f.detail(c.BRASS, rect(32, 6, 34.5, 21), rect(46.5, 6, 49, 21))
    if state == "hood open":
        f.piece(c.SMOKE, *puff(92, 29, 6.5))
        f.piece(c.darker(c.STEEL, 0.4), rect(74, 35, 91, 48, 2), rect(78, 32, 84, 38, 1))
        f.detail(c.STEEL, *(rect(x, 37.5, x + 1.5, 43) for x in (77, 81, 85)))
        f.piece(look.body, polygon("68,45 79,14 86,15 75,45", 3))
    if look.boxy:
        shell = polygon("4,72 4,19 63,19 71,43 96,43 96,72", 3)
        back, front = rect(9, 24, 37, 41, 2), polygon("42,41 42,24 59,24 65,41", 2)
    else:
        shell = polygon("4,72 3,72 3,46 12,43 20,19 60,19 72,43 96,44 97,72 96,72", 15)
        back, front = polygon("18,41 25,24 38,24 38,41", 5), polygon("42,41 42,24 56,24 65,41", 5)
    f.part("body", look.body, shell)
    f.pattern(look)
    f.detail(c.darker(look.body, 0.6), circle(24, 72, 14.5), circle(75, 72, 14.5))
    pane(f, "back_window", back)
    pane(f, "front_window", front)
    f.part("door", look.accent, polygon("39,44 64,44 64,55 59,68 39,68", 3))
    f.detail(c.CREAM, stroke("43,49 48,49", 2))
    lens(f, "headlight", c.LIGHT, 93, 53, 5.5)
    f.part("front_bumper", c.STEEL, rect(88, 63, 100, 74, 4))
    f.part("back_bumper", c.STEEL, rect(0, 63, 12, 74, 4))
    tyre(f, "back_wheel", 24, 72, 12)
    tyre(f, "front_wheel", 75, 72, 12)


@kind(states=("empty", "loaded"), backdrops=OUTDOORS)
def truck(f: Figure, look: Look, state: str) -> None:
    if state == "loaded":
        boulder = polygon("-8,4 -8,-4 -1,-9 7,-6 9,3 2,8", 2)
        for x, y in ((29, 13), (18, 20), (40, 19), (10, 28), (28, 27), (47, 28)):
            f.piece(c.mix(c.STONE, c.WOOD, x % 3 / 4), placed(turned(boulder, 9 * x), x, y))
    f.piece(c.RUBBER, rect(4, 57, 94, 69, 2))
    bed = rect(0, 29, 56, 59, 2) if look.boxy else polygon("-1,29 57,29 51,60 5,60", 16)
    f.part("bed", look.body, bed, rect(0, 29, 56, 36, 2))
    f.pattern(look)
    f.part("bed", c.darker(look.body, 0.15), rect(-1, 27, 57, 33, 2))
    f.part("beacon", c.FLAME, rect(65, 9, 77, 26, 6))
    f.detail(c.LIGHT, stroke("69,13 69,17", 2))
    if look.boxy:
        cab, window = rect(59, 21, 96, 69, 4), rect(65, 26, 91, 43, 2)
    else:
        cab = polygon("59,69 59,21 80,21 86,45 97,47 97,69", 7)
        window = polygon("63,43 63,26 77,26 81,43", 4)
    f.part("cab", look.accent, cab)
    f.detail(c.CREAM, stroke("64,49 69,49", 2))
    f.detail(c.darker(look.accent, 0.6), circle(75, 72, 14.5))
    pane(f, "window", window)
    f.part("fuel_tank", look.trim, rect(38, 62, 58, 75, 5))
    f.detail(c.STEEL, rect(42, 62, 44, 75), rect(52, 62, 54, 75))
    lens(f, "headlight", c.LIGHT, 94, 54, 5.5)
    f.part("bumper", c.STEEL, rect(88, 63, 100, 74, 3))
    tyre(f, "back_wheel", 20, 72, 12)
    tyre(f, "front_wheel", 75, 72, 12)


@kind(states=("smoking", "not smoking"), backdrops=OUTDOORS)
def locomotive(f: Figure, look: Look, state: str) -> None:
    if state == "smoking":
        for x, y, radius in ((43, 2, 10), (61, 4, 9), (73, 13, 7)):
            f.piece(c.mix(c.SMOKE, c.STONE, 0.4), *puff(x, y, radius))
    if look.boxy:
        f.part("chimney", look.trim, rect(68, 21, 81, 46), rect(66, 19, 83, 25, 1))
    else:
        f.part("chimney", look.trim, polygon("70,46 70,37 62,25 66,19 83,19 87,25 79,37 79,46", 2))
    f.detail(c.BRASS, rect(60, 24, 90, 26.5))
    f.part("dome", c.BRASS, rect(44, 30, 58, 50, 7), circle(51, 29.5, 2))
    lens(f, "headlight", c.LIGHT, 93, 53, 6)
    f.part("boiler", look.body, rect(28, 42, 89, 70, 2 if look.boxy else 13))
    f.pattern(look)
    f.part("cab", look.accent, rect(4, 27, 36, 70, 2))
    pane(f, "window", rect(11, 35, 29, 52, 1 if look.boxy else 9))
    roof = rect(0, 19, 40, 30, 1.5) if look.boxy else blob("0,30 0,30 4,16 36,16 40,30 40,30")
    f.part("roof", look.trim, roof)
    f.piece(c.RUBBER, rect(1, 67, 88, 74, 2))
    f.part("cowcatcher", c.STEEL, polygon("83,67 90,67 102,87 83,87", 2))
    f.detail(c.darker(c.STEEL, 0.4), stroke("87,72 87,84", 1.3), stroke("90,73 94,84", 1.3))
    spoked_wheel(f, "back_wheel", look.accent, 22, 74, 15)
    spoked_wheel(f, "front_wheel", look.accent, 65, 78, 11)


@kind(states=("sails raised", "sails lowered"), backdrops=(sea,))
def sailboat(f: Figure, look: Look, state: str) -> None:
    flag = "53,0 32,0 38,7 32,14 53,14" if look.boxy else "53,-1 27,7 53,15"
    f.part("flag", look.accent, polygon(flag, 1))
    f.piece(c.RUBBER, stroke("54,13 95,68", 0.5))
    f.piece(c.WOOD, stroke("54,0 54,72", 3.4), stroke("14,55 54,55", 2.6))
    if state == "sails raised":
        f.part("mainsail", c.CREAM, blob("51,16 51,16 26,28 14,53 14,53 51,53 51,53"))
        f.detail(c.darker(c.CREAM, 0.12), stroke("30,31 51,31", 0.6), stroke("18,42 51,42", 0.6))
        f.piece(c.CREAM, blob("57,15 57,15 82,30 90,55 90,55 70,50 58,54 58,54 62,35"))
    else:
        f.part("mainsail", c.CREAM, rect(15, 43, 52, 54, 5.5))
        f.detail(c.WOOD, *(rect(x, 43, x + 1.5, 54) for x in (23, 33, 43)))
    f.part("cabin", look.accent, rect(26, 58, 66, 78, 1.5 if look.boxy else 10))
    f.detail(c.GLASS, *(circle(x, 65, 2.8) for x in (36, 46, 56)))
    f.part("rudder", look.trim, polygon("16,77 3,77 0,99 20,97", 4))
    f.part("lantern", c.BRASS, rect(78, 59, 89, 73, 3), circle(83.5, 58.5, 2))
    f.detail(c.CREAM, rect(81, 62, 86, 68, 1))
    if look.boxy:
        f.part("hull", look.body, polygon("10,71 100,71 84,97 17,97", 1.5))
    else:
        f.part("hull", look.body, blob("9,68 9,68 50,75 100,65 100,65 88,98 14,98"))
    f.pattern(look)
    f.part("life_ring", c.WHITE, circle(60, 84, 8.5))
    f.detail(c.HUES["red"], *rays(60, 84, 5, 9, 4.5, 45, 135, 225, 315))
    f.detail(c.darker(look.body, 0.4), circle(60, 84, 3.8))
    f.keypoint("masthead", 54, 1)
    f.keypoint("life_ring_centre", 60, 84)


@kind(states=("engine off", "engine firing"), backdrops=OUTDOORS)
def rocket(f: Figure, look: Look, state: str) -> None:
    if state == "engine firing":
        f.glow(circle(50, 90, 22), 50, 88)
        tongue = blob("41,78 35,90 41,99 41,99 44,94 52,88 52,78")
        f.shine(c.FLAME, tongue, mirrored(tongue), blob("42,78 41,92 50,104 50,104 59,92 58,78"))
        f.detail(c.LIGHT, blob("45,78 42,88 50,98 50,98 58,88 55,78"))
    if look.boxy:
        fin = polygon("36,44 17,60 17,82 36,70", 1.5)
        body, nose = rect(32, 21, 68, 71, 2), polygon("31,23 50,-1 69,23", 2)
    else:
        fin = blob("36,46 36,46 14,54 18,84 18,84 26,72 40,68 40,68")
        body = blob("35,21 35,21 26,46 37,71 37,71 63,71 63,71 74,46 65,21 65,21")
        nose = blob("34,23 34,23 38,7 50,0 50,0 62,7 66,23 66,23")
    f.piece(c.STEEL, stroke("64,38 80,33 88,23", 2))
    f.part("dish", c.CREAM, turned(blob("70,25 70,25 73,37 89,37 92,25 92,25"), 35, 81, 30))
    f.part("left_fin", look.accent, fin)
    f.part("right_fin", look.accent, mirrored(fin))
    f.part("nozzle", look.trim, polygon("42,68 58,68 62,82 38,82", 2))
    f.detail(c.lighter(look.trim), rect(36, 77, 64, 78.5))
    f.part("body", look.body, body)
    f.pattern(look)
    f.part("nose_cone", look.accent, nose)
    porthole(f, "porthole", c.STEEL, 50, 36, 9.5)
    f.part("hatch", c.STEEL, rect(48, 51, 61, 67, 4))
    f.detail(c.RUBBER, circle(51.5, 59.5, 1.2))
    f.keypoint("nose_tip", 50, 2)
