"""Objects to search among: look-alike vehicles, things of many kinds, and sketches."""

from dataclasses import replace
from itertools import product

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.synthetic.annotate import annotate
from m4forge.synthetic.chance import pick, pick_distinct
from m4forge.synthetic.crowds import CROWD, VIEWS, Member
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.layouts import Subject
from m4forge.synthetic.looks import Look, Pattern, look_alikes
from m4forge.synthetic.raster import paint_figure, paint_glows
from m4forge.synthetic.sketching import sketched
from m4forge.synthetic.standing import anywhere, standing

_VEHICLES = ("car", "truck", "locomotive")
# The lighthouse has a house beside it.
_SINGLE_THINGS = sorted(KINDS.keys() - {"lighthouse"})
_SIDES = (0.72, 0.88)
_SHAPES = list(product(Pattern, (False, True)))


@LAYOUTS.register("vehicles")
def vehicles(seed: int, number: int, size: Size) -> Drawing:
    """A crowd shares its kind and colour. No two share their accent, pattern and build."""
    member = Member.numbered(seed, "vehicle", number)
    shared, rng = member.shared(), member.passing()
    kind = KINDS[_VEHICLES[member.crowd % len(_VEHICLES)]]
    base, (pattern, boxy) = pick_distinct(
        shared, list(product(_two_accents(shared), _SHAPES)), CROWD
    )[member.place]
    subject = Subject(kind, replace(base, pattern=pattern, boxy=boxy), pick(rng, kind.states))
    return _pictured(subject, size, rng, member.fields)


@LAYOUTS.register("things")
def things(seed: int, number: int, size: Size) -> Drawing:
    """A crowd has ten kinds, and three individuals of each, in three patterns."""
    member = Member.numbered(seed, "thing", number)
    kind = KINDS[pick_distinct(member.shared(), _SINGLE_THINGS, CROWD)[member.place]]
    pattern, rng = pick_distinct(member.own(), list(Pattern), VIEWS)[member.view], member.passing()
    subject = Subject(kind, replace(look_alikes(rng)[0], pattern=pattern), pick(rng, kind.states))
    return _pictured(subject, size, rng, member.fields | {"identity": f"thing-{number}"})


@LAYOUTS.register("sketches")
def sketches(seed: int, number: int, size: Size) -> Drawing:
    """A crowd has two kinds. Each member is sketched twice, and painted once."""
    member = Member.numbered(seed, "sketched", number)
    shared, own, rng = member.shared(), member.own(), member.passing()
    half, place = divmod(member.place, CROWD // 2)
    kind = KINDS[pick_distinct(shared, sorted(KINDS), 2)[half]]
    # A sketch has no colours, so pattern and build must tell them apart.
    pattern, boxy = pick_distinct(shared, _SHAPES, CROWD // 2)[place]
    look = replace(look_alikes(own)[0], pattern=pattern, boxy=boxy)
    subject = Subject(kind, look, pick(shared, kind.states))
    if not member.view:
        return _pictured(subject, size, rng, member.fields)
    figure = kind.figure(look, subject.state)
    pixels = sketched(figure, anywhere(figure, size, rng, _SIDES), size, rng)
    return Drawing([pixels], member.fields | {"category": kind.name, "sketch": True})


def _two_accents(rng: np.random.Generator) -> tuple[Look, Look]:
    while (looks := look_alikes(rng))[0].accent == looks[1].accent:
        pass
    return looks


def _pictured(
    subject: Subject, size: Size, rng: np.random.Generator, fields: dict[str, object]
) -> Drawing:
    kind, look, state = subject
    figure = kind.figure(look, state)
    pixels, pose, backdrop = standing(figure, kind.backdrops, size, rng, _SIDES)
    paint_glows(pixels, figure, pose)
    shown = annotate("1", kind.name, figure, pose, paint_figure(pixels, figure, pose))
    caption = f"A drawing of {subject} {backdrop.where}."
    known = {"category": kind.name, "state": state, "objects": (shown,), "captions": (caption,)}
    return Drawing([pixels], fields | known)
