"""The events of `clips`, from start to end."""

from m4forge.schemas.geometry import Size
from m4forge.synthetic.clips import clip_scene
from m4forge.synthetic.drawing import LAYOUTS, Drawing

_FRAMES = 24


@LAYOUTS.register("long_clips")
def long_clips(seed: int, number: int, size: Size) -> Drawing:
    clip = clip_scene(seed, number, size, _FRAMES, share_shown=1)
    fields = {"captions": (clip.caption,), "times": clip.times, "tracks": (clip.track,)}
    return Drawing(clip.frames, {"ordered": True, **fields})
