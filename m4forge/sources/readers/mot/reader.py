"""MOTChallenge's layout: numbered frames, and a text file of the boxes that follow objects."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from pydantic import Field

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Outline, Sample, SourceImage
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import MOST_SHARDS, SOURCES, Reading, missing_paths
from m4forge.sources.image_checks import Unusable, clipped_to
from m4forge.sources.io.image_files import files_under, is_file
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.labels.sequences import Frame, SequenceSource
from m4forge.sources.readers.mot.files import (
    INFO,
    LABELS,
    TRUTH,
    Sighting,
    read_classes,
    read_info,
    read_sightings,
)

_Seen = dict[int, dict[str, Sighting]]
"""By frame and track."""


@SOURCES.register("mot")
class Mot(SequenceSource):
    """Tracking data in the layout of MOTChallenge and DanceTrack."""

    root: RecipePath
    """A sequence, with `gt/gt.txt` and `img1` in it, or a folder to search for sequences."""
    every: int = Field(1, ge=1)
    """Takes only every so many frames."""
    clip_frames: int | None = Field(60, ge=2)
    """Cuts each sequence into clips of this many frames. `null` keeps it whole."""
    min_visibility: float = Field(0.5, ge=0, le=1)
    """An object counts as hidden in the frames that show less of it."""
    classes: dict[int, str] = {}
    """Names for class numbers. Default: those in `gt/labels.txt`, or else MOT17's."""

    def missing(self) -> list[str]:
        return missing_paths(root=self.root)

    def shards(self) -> int:
        return min(MOST_SHARDS, len(self._sequences()))

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        for folder in self._sequences()[reading.shard :: MOST_SHARDS]:
            name = folder.relative_to(self.root).as_posix() if folder != self.root else folder.name
            try:
                yield from self._samples(folder, name, reading)
            except Unusable as problem:
                yield problem.drop(name)

    def _sequences(self) -> list[Path]:
        files = [PurePosixPath(name) for name in files_under(self.root, (".txt", ".ini"))]
        labelled = {file.parents[1] for file in files if file.match(TRUTH)}
        if not labelled:
            raise InputError(
                f"There is no {TRUTH} in or below {self.root}. Set `root` to a sequence's folder, "
                "or to one above it; for frames without boxes, use `kind: frames`."
            )
        folders = labelled | {file.parent for file in files if file.name == INFO}
        return [self.root / folder for folder in sorted(folders)]

    def _samples(self, folder: Path, name: str, reading: Reading) -> Iterator[Sample | Drop]:
        if not is_file(folder / TRUTH):
            raise Unusable(f"sequence without {TRUTH}")
        info, drops = read_info(folder / INFO, self.encoding), list[Drop]()
        images = self._images(folder / info.folder, folder, drops)
        first = images[min(images)]
        if (labels := self.labels_of(name, first.name)) is None:
            raise Unusable("path does not match the pattern", first.name)
        size = measure_file(Path(first.location)).upright
        if info.size not in (None, size):
            sizes = "annotated as {}x{}, but is {}x{}".format(*info.size, *size)
            raise Unusable("image size differs from its annotations", sizes)
        classes = read_classes(folder / LABELS, self.encoding) | self.classes
        seen = self._seen(folder, name, sorted(images), size, drops)
        yield from drops
        frames = [
            Frame(
                images[number].model_copy(update={"size": size}),
                round((number - 1) / info.fps, 3) if info.fps else None,
                {id: Outline(box=one.box) for id, one in own.items()},
                {id: classes.get(one.kind, str(one.kind)) for id, one in own.items()},
            )
            for number, own in seen.items()
        ]
        yield from self.cut_into_clips(reading, name, frames, self.clip_frames, labels)

    def _images(self, folder: Path, sequence: Path, drops: list[Drop]) -> dict[int, SourceImage]:
        """By their numbers in the boxes' file, where the first is 1 even if its name says 0."""
        images: dict[int, SourceImage] = {}
        above = sequence.relative_to(self.root)
        for file in files_under(folder) if folder.is_dir() else ():
            name = (above / folder.name / file).as_posix()
            digits = re.search(r"[0-9]{1,12}$", PurePosixPath(file).stem)
            if digits and int(digits[0]) not in images:
                images[int(digits[0])] = SourceImage(location=str(folder / file), name=name)
            else:
                drops.append(Drop("frame without a number of its own", name))
        if not images:
            raise Unusable("sequence without frames", f"none in {folder.name}")
        return {number + (0 in images): image for number, image in images.items()}

    def _seen(
        self, folder: Path, name: str, numbers: Sequence[int], size: Size, drops: list[Drop]
    ) -> _Seen:
        seen: _Seen = {number: {} for number in numbers[:: self.every]}
        file, known, contested = f"{name}/{TRUTH}", set(numbers), set()
        for one in read_sightings(folder / TRUTH, file, self.encoding):
            if isinstance(one, Drop):
                drops.append(one)
            elif one.frame not in known:
                drops.append(Drop("box without a frame", f"{file}, line {one.line}"))
            elif one.frame in seen:
                try:
                    one = self._fitted(one, size)
                    if (earlier := seen[one.frame].setdefault(one.track, one)) is not one:
                        if earlier.box != one.box:
                            contested.add((one.frame, one.track))
                        raise Unusable("second box for one object in a frame")
                except Unusable as problem:
                    drops.append(problem.drop(f"{file}, line {one.line}"))
        for frame, track in contested:
            del seen[frame][track]
        return seen

    def _fitted(self, sighting: Sighting, size: Size) -> Sighting:
        if not sighting.considered:
            raise Unusable("box marked to be ignored")
        if sighting.track.startswith("-"):
            raise Unusable("box without a track id")
        if sighting.visibility < self.min_visibility:
            raise Unusable("object mostly hidden")
        if (box := clipped_to(sighting.box, size)) is None:
            raise Unusable("box outside its image")
        return sighting._replace(box=box)
