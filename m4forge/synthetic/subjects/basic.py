"""Objects, people and clips."""

from collections.abc import Sequence

from m4forge.schemas.geometry import Size
from m4forge.synthetic.cast import action_scene, face_scene
from m4forge.synthetic.clips import clip_scene
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.kinds.base import Kind
from m4forge.synthetic.layouts import Scene, group_scene, single_scene, variant_scene


@LAYOUTS.register("single")
def single(seed: int, number: int, size: Size, kinds: Sequence[str] = ()) -> Drawing:
    return _still(single_scene(seed, number, _kinds(kinds), size))


@LAYOUTS.register("variants")
def variants(seed: int, number: int, size: Size, kinds: Sequence[str] = ()) -> Drawing:
    return _still(variant_scene(seed, number, _kinds(kinds), size))


@LAYOUTS.register("group")
def group(seed: int, number: int, size: Size, kinds: Sequence[str] = ()) -> Drawing:
    return _still(group_scene(seed, number, _kinds(kinds), size))


@LAYOUTS.register("faces")
def faces(seed: int, number: int, size: Size) -> Drawing:
    return _still(face_scene(seed, number, size))


@LAYOUTS.register("actions")
def actions(seed: int, number: int, size: Size) -> Drawing:
    return _still(action_scene(seed, number, size))


@LAYOUTS.register("clips")
def clips(seed: int, number: int, size: Size) -> Drawing:
    clip = clip_scene(seed, number, size)
    fields = {"captions": (clip.caption,), "times": clip.times, "tracks": (clip.track,)}
    return Drawing(clip.frames, {"ordered": True, **fields})


def _kinds(names: Sequence[str]) -> list[Kind]:
    return [KINDS[name] for name in sorted(set(names or KINDS))]


def _still(scene: Scene) -> Drawing:
    labels = ("objects", "category", "identity", "state", "emotion", "action")
    fields = {label: getattr(scene, label) for label in labels}
    return Drawing([scene.pixels], {"captions": (scene.caption,), "group": scene.family, **fields})
