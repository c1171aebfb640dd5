"""What the readers of videos and of frame folders share: shots become clips or single frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Object, Outline, Sample, SourceImage, Track
from m4forge.sources.base import Reading, Source
from m4forge.sources.io.path_pattern import PathPattern, PatternText
from m4forge.sources.labels.spelling import one_spelling_a_label


class Frame(NamedTuple):
    image: SourceImage
    time: float | None = None
    outlines: Mapping[str, Outline] = {}
    """By the id of the object."""
    categories: Mapping[str, str] = {}
    """Likewise, if the labels name them."""


class SequenceSource(Source):
    """A reader of frames in order."""

    single_frames: bool = False
    """Gives each frame as a sample of its own, for the tasks that take photos."""
    group_by: Literal["sequence", "clip"] = "sequence"
    """What always shares a pool and a split. Clips of one sequence look alike."""
    pattern: PatternText = "**"
    """Reads labels from paths, as in "{action}/**"."""
    category: str | None = None
    """What every sequence shows, or what its masks mark."""

    def reconciled(self, rows: Iterable[Sample | Drop]) -> Iterable[Sample | Drop]:
        return one_spelling_a_label(rows)

    def require_a_match(self, paths: Sequence[str]) -> None:
        pattern = PathPattern(self.pattern)
        if all(pattern.labels(path) is None for path in paths):
            raise InputError(
                f"No file matches the pattern '{self.pattern}'. "
                f"Write it to fit whole paths, such as {paths[0]}."
            )

    def labels_of(self, sequence: str, path: str) -> dict[str, Any] | None:
        """The fields of a sequence's samples. None if its path does not match the pattern."""
        labels = PathPattern(self.pattern).labels(path)
        group = sequence if self.group_by == "sequence" else None
        return None if labels is None else {"category": self.category, "group": group} | labels

    def cut_into_clips(
        self,
        reading: Reading,
        name: str,
        frames: Sequence[Frame],
        clip_frames: int | None,
        labels: dict[str, Any],
    ) -> Iterator[Sample | Drop]:
        """Without `clip_frames`, the sequence is one clip."""
        length = clip_frames or len(frames)
        for start in range(0, len(frames), length):
            clip = frames[start : start + length]
            id = clip[0].image.name if clip_frames else name
            yield from self.clip_samples(reading, id, clip, 2 * len(clip) >= length, labels)

    def clip_samples(
        self, reading: Reading, id: str, frames: Sequence[Frame], full: bool, labels: dict[str, Any]
    ) -> Iterator[Sample | Drop]:
        """`full` says whether the clip is long enough to be one."""
        labels = labels | {"group": labels["group"] or id}
        if self.single_frames:
            for frame in frames:
                objects = _objects(frame, labels["category"])
                yield self.sample(
                    reading, id=frame.image.name, images=(frame.image,), objects=objects, **labels
                )
        elif not full or len(frames) < 2:
            yield Drop("clip too short", id)
        else:
            yield self.sample(
                reading,
                id=id,
                images=[frame.image for frame in frames],
                ordered=True,
                times=[frame.time for frame in frames if frame.time is not None],
                tracks=_tracks(frames, labels["category"]),
                **labels,
            )


def _objects(frame: Frame, category: str | None) -> list[Object]:
    return [
        Object(
            id=id,
            category=category or frame.categories.get(id, "object"),
            box=one.box,
            mask=one.mask,
        )
        for id, one in frame.outlines.items()
    ]


def _tracks(frames: Sequence[Frame], category: str | None) -> list[Track]:
    named = {id: frame.categories.get(id) for frame in frames for id in frame.outlines}
    return [
        Track(id=id, category=category or own, outlines=tuple(f.outlines.get(id) for f in frames))
        for id, own in named.items()
    ]
