"""YOLO: a text file of boxes or polygons for each image."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pydantic import Field

from m4forge.errors import InputError, suggest
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.schemas.settings import RecipePath, Texts
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under, is_file, is_hidden
from m4forge.sources.io.matching import by_stem
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.io.text import open_text
from m4forge.sources.readers.yolo.config import YAML_SUFFIXES, YoloConfig, read_config
from m4forge.sources.readers.yolo.labels import read_labels

_IMAGE_FOLDERS = ("images", "jpegimages")
_NO_LABELS = ("classes", "labels", "train", "val", "valid", "test", "readme")


@SOURCES.register("yolo")
class Yolo(Source):
    """Boxes, polygons and keypoints in the text files of Ultralytics and Darknet."""

    path: RecipePath
    """The dataset's data.yaml, or its folder."""
    names: RecipePath | None = None
    """A file with a class name on each line, or a YAML file. Default: the dataset's own."""
    images: RecipePath | None = None
    """The folder of images, if it is not where data.yaml says."""
    labels: RecipePath | None = None
    """A folder with the layout of `images`. Default: labels in place of images in each path."""
    split: Texts = ()
    """Which splits to read, such as "val". Default: all."""
    min_confidence: float = Field(0.5, ge=0, le=1)
    """For lines that end in a model's confidence."""
    upright: bool = True
    """False if labels refer to images as stored, before their EXIF rotation."""

    def missing(self) -> list[str]:
        return missing_paths(
            path=self.path, names=self.names, images=self.images, labels=self.labels
        )

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        config = self._config()
        drops: list[Drop] = []
        places = self._places(config, drops)
        images = dict.fromkeys(path for place in places for path in self._images(place, drops))
        if not images:
            raise InputError(f"There are no images in {places[0]}. Set `images`.")
        labels = {image: next(filter(is_file, self._label_files(image)), None) for image in images}
        if not any(labels.values()):
            image = next(iter(images))
            raise InputError(
                f"No image has a label file; that of {image.name} should be "
                f"{self._label_files(image)[0]}. Set `labels`."
            )
        drops += self._stray_labels(places, labels)
        for image, file in labels.items():
            name = self._name(image)
            size, objects = None, []
            try:
                if file:
                    extent = measure_file(image)
                    size = extent.upright if self.upright else extent.stored
                    objects = read_labels(
                        file,
                        self._name(file),
                        size,
                        config,
                        self.min_confidence,
                        self.encoding,
                        drops,
                    )
            except Unusable as problem:
                drops.append(problem.drop(name))
                continue
            source = SourceImage(location=str(image), name=name, size=size)
            yield self.sample(
                reading, id=name, images=(source,), objects=objects, upright=self.upright
            )
        yield from drops

    @property
    def _folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def _name(self, path: Path) -> str:
        """Free of this machine's folders."""
        roots = [root for root in (self._folder, self.images, self.labels) if root]
        root = next(filter(path.is_relative_to, roots), None)
        return path.relative_to(root or os.path.commonpath([path, self._folder])).as_posix()

    def _config(self) -> YoloConfig:
        file = self._own_yaml() if self.path.is_dir() else self.path
        config = read_config(file, self.encoding) if file else YoloConfig()
        if names := self.names or (None if config.names else self._own_names()):
            config = replace(config, names=read_config(names, self.encoding).names)
        if not config.names:
            raise InputError(
                f"{names or self.path} has no class names. Set `names` to a file with one name "
                "a line, or `path` to a data.yaml with the key `names`."
            )
        return config

    def _own_yaml(self) -> Path | None:
        files = sorted(
            path
            for path in self.path.iterdir()
            if path.suffix.lower() in YAML_SUFFIXES and not is_hidden(path.name)
        )
        files = [path for path in files if path.stem in ("data", "dataset")] or [
            path for path in files if path.stem != "m4forge"
        ]
        if len(files) > 1:
            names = ", ".join(path.name for path in files)
            raise InputError(f"{self.path} holds {names}. Set `path` to one of them.")
        return files[0] if files else None

    def _own_names(self) -> Path | None:
        folders = [self._folder, self.labels or self._folder / "labels", self._folder / "images"]
        patterns = ("classes.txt", "[!.]*.names", "labels.txt")
        found = (path for one in folders for name in patterns for path in sorted(one.glob(name)))
        return next(found, None)

    def _places(self, config: YoloConfig, drops: list[Drop]) -> list[Path]:
        """The folders and lists of images to read."""
        if not self.split and (self.images or not config.splits):
            return [self.images or self._folder]
        splits = config.splits or self._splits_by_folder()
        if unknown := next((split for split in self.split if split not in splits), None):
            raise InputError(f"{self.path} has no split '{unknown}'. {suggest(unknown, splits)}")
        bases = [self.images] if self.images else [self._folder / config.base, self._folder]
        places, absent = [], []
        for split in self.split or splits:
            for entry in splits[split]:
                if place := _located(entry, bases):
                    places.append(place)
                else:
                    absent.append(f"{split}: {entry}")
        if absent and (self.split or not places):
            raise InputError(
                f"{self.path} names '{absent[0]}', which is not in {bases[-1]}. "
                "Correct it there, or set `images`."
            )
        drops += [Drop("missing split", entry) for entry in absent]
        return list(dict.fromkeys(places))

    def _splits_by_folder(self) -> dict[str, list[str]]:
        parent = self.images or _located("images", [self._folder]) or self._folder
        return {path.name: [str(path)] for path in parent.iterdir() if path.is_dir()}

    def _images(self, place: Path, drops: list[Drop]) -> list[Path]:
        if place.is_dir():
            return list(by_stem(place, "", drops).values())
        with open_text(place, self.encoding) as file:
            entries = list(filter(None, map(str.strip, file)))
        found = {entry: _located(entry, [place.parent, self._folder]) for entry in entries}
        drops += [Drop("missing image", entry) for entry, path in found.items() if not path]
        return list(filter(None, found.values()))

    def _label_files(self, image: Path) -> list[Path]:
        """Where it may be, likeliest first."""
        return [folder / f"{image.stem}.txt" for folder in self._label_folders(image.parent)]

    def _label_folders(self, folder: Path) -> list[Path]:
        named = [one for one in (folder, *folder.parents) if one.name.lower() in _IMAGE_FOLDERS]
        if self.labels:
            roots = filter(None, [self.images, *named[:1], self._folder])
            below = [folder.relative_to(root) for root in roots if folder.is_relative_to(root)]
            return [self.labels / path for path in below] or [self.labels]
        siblings = [root.with_name("labels") / folder.relative_to(root) for root in named[:1]]
        if self.images and folder.is_relative_to(self.images):
            siblings.insert(0, self._folder / "labels" / folder.relative_to(self.images))
        return [*siblings, folder]

    def _stray_labels(self, places: list[Path], labels: dict[Path, Path | None]) -> list[Drop]:
        """A list leaves images out on purpose, so only folders are checked."""
        used = set(labels.values())
        folders = {
            file.parent
            for image, file in labels.items()
            if file and any(map(image.is_relative_to, places))
        }
        files = {folder / name for folder in folders for name in files_under(folder, {".txt"})}
        return [
            Drop("labels without an image", self._name(file))
            for file in sorted(files - used - {self.names})
            if file.name.lower().partition(".")[0] not in _NO_LABELS
        ]


def _located(written: str, bases: list[Path]) -> Path | None:
    """Datasets move, and their paths stay as on the machine that made them: the end must do."""
    parts = PurePosixPath(written.replace("\\", "/")).parts
    tails = [parts[start:] for start in range(len(parts))] or [()]
    # Of train/images, a bare `images` would be another split's, or all of them.
    tails[1:] = [tail for tail in tails[1:] if tail[0].lower() not in _IMAGE_FOLDERS or tail[1:]]
    paths = (os.path.normpath(base.joinpath(*tail)) for tail in tails for base in bases)
    return next(map(Path, filter(os.path.exists, paths)), None)
