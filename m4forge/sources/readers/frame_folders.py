"""Folders of frames, with masks that follow objects through them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from m4forge.errors import InputError
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Outline, Sample, SourceImage
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import MOST_SHARDS, SOURCES, Reading, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under, fingerprint, natural_order
from m4forge.sources.io.matching import by_stem, matched
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.labels.id_masks import read_outlines
from m4forge.sources.labels.mask_values import VOID
from m4forge.sources.labels.sequences import Frame, SequenceSource


@SOURCES.register("frames")
class FrameFolders(SequenceSource):
    """Sequences that lie in folders, an image a frame."""

    root: RecipePath
    """A folder of frames, or a folder to search for such folders."""
    masks: RecipePath | None = None
    """A folder with the layout of `root`: black and white masks, or a number for each object."""
    every: int = Field(1, ge=1)
    """Takes only every so many frames."""
    clip_frames: int | None = Field(None, ge=2)
    """Cuts each folder into clips of this many frames. Default: one clip a folder."""
    fps: float | None = Field(None, gt=0, allow_inf_nan=False)
    """How many of a folder's files make a second, if that is known."""

    @model_validator(mode="after")
    def _masks_lie_apart(self) -> Self:
        if self.masks and self.root.is_relative_to(self.masks):
            raise ValueError("`masks` needs a folder of its own, without the frames in it")
        return self

    def missing(self) -> list[str]:
        return missing_paths(root=self.root, masks=self.masks)

    def shards(self) -> int:
        return min(MOST_SHARDS, len(_by_folder(self._frames([])))) if self.masks else 1

    def revision(self) -> str | None:
        """Without masks, reading takes no longer than checking would."""
        if self.masks is None:
            return None
        frames = fingerprint(self.root, self._frames([]).values())
        return digest(frames, fingerprint(self.masks, files_under(self.masks)))[:16]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        drops: list[Drop] = []
        frames = self._frames(drops)
        masks = self._masks(frames, drops)
        if reading.shard == 0:
            yield from drops
        folders = list(_by_folder(frames).items())
        for folder, names in folders[reading.shard :: MOST_SHARDS] if self.masks else folders:
            yield from self._samples(folder or self.root.name, names, masks, reading)

    def _frames(self, drops: list[Drop]) -> dict[str, str]:
        """Paths below `root`, by the same without their extensions."""
        frames = {
            stem: path.relative_to(self.root).as_posix()
            for stem, path in by_stem(self.root, "", drops).items()
            if not (self.masks and path.is_relative_to(self.masks))
        }
        if not frames:
            raise InputError(
                f"There are no frames in {self.root}. Check `root`; for video files, use "
                "`kind: video`, and keep masks in a folder of their own."
            )
        self.require_a_match(list(frames.values()))
        return frames

    def _masks(self, frames: Mapping[str, str], drops: list[Drop]) -> dict[str, Path]:
        """By the path of the frame."""
        if self.masks is None:
            return {}
        masks = matched(by_stem(self.masks, "", drops), frames, "mask without a frame", drops)
        if not masks:
            raise InputError(
                f"No mask in {self.masks} is named after a frame. The mask of "
                f"{min(frames.values())} should be {min(frames)}.png there."
            )
        return {frames[stem]: path for stem, path in masks.items()}

    def _samples(
        self, folder: str, names: list[str], masks: Mapping[str, Path], reading: Reading
    ) -> Iterator[Sample | Drop]:
        if (labels := self.labels_of(folder, names[0])) is None:
            yield Drop("path does not match the pattern", names[0])
            return
        drops: list[Drop] = []
        names = names[:: self.every]
        outlines = [self._outlines(name, masks.get(name), drops) for name in names]
        yield from drops
        frames = [
            Frame(
                SourceImage(location=str(self.root / name), name=name),
                round(index * self.every / self.fps, 3) if self.fps else None,
                found,
            )
            for index, (name, found) in enumerate(zip(names, _without_void(outlines), strict=True))
        ]
        yield from self.cut_into_clips(reading, folder, frames, self.clip_frames, labels)

    def _outlines(self, name: str, mask: Path | None, drops: list[Drop]) -> dict[int, Outline]:
        try:
            if mask:
                return read_outlines(mask, measure_file(self.root / name))
            if self.masks:
                raise Unusable("missing mask")
        except Unusable as problem:
            drops.append(problem.drop(name))
        return {}


def _by_folder(frames: Mapping[str, str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for stem in sorted(frames, key=natural_order):
        folders[stem.rpartition("/")[0]].append(frames[stem])
    return folders


def _without_void(frames: list[dict[int, Outline]]) -> list[dict[str, Outline]]:
    """Judged on the whole sequence, as a frame may have void in it while its objects are hidden."""
    if all(value == VOID for frame in frames for value in frame):
        return [{"1": frame[VOID]} if frame else {} for frame in frames]
    return [{str(value): frame[value] for value in frame if value != VOID} for frame in frames]
