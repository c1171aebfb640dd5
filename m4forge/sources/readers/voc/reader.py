"""Pascal VOC: an XML file of boxes for each image."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal

from m4forge.errors import InputError, suggest
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Object, Outline, Sample, SourceImage
from m4forge.schemas.settings import RecipePath, Texts
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under
from m4forge.sources.io.matching import by_stem, matched, without_image_suffix
from m4forge.sources.io.measuring import Extent, measure_file
from m4forge.sources.io.text import open_text
from m4forge.sources.labels.id_masks import read_outlines
from m4forge.sources.labels.mask_values import VOID
from m4forge.sources.labels.spelling import one_spelling_a_label
from m4forge.sources.readers.voc.file import VocFile, read_voc_file

# A class's list ends each line in 1, 0 (difficult) or -1 (absent).
_LISTED = re.compile(r"(.+?)(?:\s+(-1|0|1)(?:\.0+)?)?")
# The void around a mask makes its box smaller than its object's.
_LEAST_MASK_OVERLAP = 0.3


@SOURCES.register("voc")
class Voc(Source):
    """Boxes, parts and masks in Pascal VOC's layout, or as LabelImg saves them."""

    root: RecipePath
    """The folder with Annotations and JPEGImages, or with XML files beside their images."""
    annotations: RecipePath | None = None
    """The folder of XML files, if it is another."""
    images: RecipePath | None = None
    """The folder of images, if it is another."""
    masks: RecipePath | None = None
    """The folder of masks with a number for each object. Default: SegmentationObject."""
    split: Texts = ()
    """Lists in ImageSets to read, such as "val" or "Segmentation/train". Default: every file."""
    wrong_size: Literal["drop", "ignore", "rescale"] = "drop"
    """For an image that differs from its <size>: `rescale` if it was resized after labelling."""
    upright: bool = True
    """False if annotations refer to images as stored, before their EXIF rotation."""

    def missing(self) -> list[str]:
        return missing_paths(
            root=self.root, annotations=self.annotations, images=self.images, masks=self.masks
        )

    def inputs(self, revision: str | None) -> list[Path]:
        return [path for path in (self.root, self.annotations, self.images, self.masks) if path]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        xml_folder = self.annotations or self._folder("Annotations") or self.root
        image_folder = self.images or self._folder("JPEGImages", "images") or self.root
        mask_folder = self.masks or self._folder("SegmentationObject")
        drops: list[Drop] = []
        files = by_stem(xml_folder, "", drops, {".xml"})
        if not files:
            raise InputError(f"There are no XML files in {xml_folder}. Set `annotations`.")
        masks = by_stem(mask_folder, "", drops) if mask_folder else {}
        images = {
            stem: path
            for stem, path in by_stem(image_folder, "", drops).items()
            if masks.get(stem) != path
        }
        if not images:
            raise InputError(f"There are no images in {image_folder}. Set `images`.")
        namesakes = matched(images, files, "", [])
        unused = set(images.values()) - set(namesakes.values())
        if self.split:
            files = self._listed(files, drops)

        samples = []
        for stem, path in files.items():
            name = path.relative_to(xml_folder).as_posix()
            try:
                file = read_voc_file(path, name, self.encoding, drops)
                # Files get renamed with their images, and <filename> then goes stale.
                image = namesakes.get(stem) or _named(file, stem, images, unused)
                size, objects = self._fitted(file, image, masks.get(stem), name, drops)
            except Unusable as problem:
                drops.append(problem.drop(name))
                continue
            shown = image.relative_to(image_folder).as_posix()
            source = SourceImage(location=str(image), name=shown, size=size)
            samples.append(
                self.sample(
                    reading, id=stem, images=(source,), objects=objects, upright=self.upright
                )
            )
        if not samples and drops:
            reason, example = drops[-1]
            raise InputError(
                f"No file in {xml_folder} can be used; for one, {reason}: {example}. "
                "Check that they are Pascal VOC XML, and named after their images."
            )
        yield from one_spelling_a_label(samples)
        yield from drops
        for path in () if self.split else sorted(unused):
            yield Drop("image without annotations", path.relative_to(image_folder).as_posix())

    def _folder(self, *names: str) -> Path | None:
        if not self.root.is_dir():
            raise InputError(f"`root` is the file {self.root}. Name the dataset's folder.")
        folders = {path.name.lower(): path for path in self.root.iterdir() if path.is_dir()}
        return next((folders[name.lower()] for name in names if name.lower() in folders), None)

    def _listed(self, files: Mapping[str, Path], drops: list[Drop]) -> dict[str, Path]:
        chosen = {}
        for split in self.split:
            with open_text(self._list_file(split), self.encoding) as file:
                entries = [found for line in file if (found := _LISTED.fullmatch(line.strip()))]
            for entry in entries:
                path = without_image_suffix(entry[1].replace("\\", "/"))
                spellings = entry[0], path, path.rpartition("/")[2]
                if stem := next((one for one in spellings if one in files), None):
                    if stem == entry[0] or entry[2] != "-1":
                        chosen[stem] = files[stem]
                else:
                    drops.append(Drop("listed without annotations", f"{entry[1]} in {split}"))
        return chosen

    def _list_file(self, split: str) -> Path:
        folder = self._folder("ImageSets")
        if folder is None:
            raise InputError(f"{self.root} has no folder ImageSets. Remove `split`.")
        names = files_under(folder, {".txt"})
        lists = {name[:-4].removeprefix("Main/"): folder / name for name in names}
        if (name := split.removesuffix(".txt").removeprefix("Main/")) not in lists:
            raise InputError(f"There is no list '{split}' in {folder}. {suggest(name, lists)}")
        return lists[name]

    def _fitted(
        self, file: VocFile, image: Path, mask: Path | None, name: str, drops: list[Drop]
    ) -> tuple[Size | None, list[Object]]:
        """The frame of the objects, and the objects with their masks."""
        size, objects = file.size, file.objects
        if mask is None and self.wrong_size == "drop":
            return size, objects  # The check of its image compares the sizes.
        extent = measure_file(image)
        if size not in (extent.stored, extent.upright):
            if size and self.wrong_size == "drop":
                return size, objects
            stated, size = size, extent.upright if self.upright else extent.stored
            if stated and self.wrong_size == "rescale":
                objects = [_rescaled(thing, stated, size) for thing in objects]
        if mask:
            as_stored = (
                not self.upright if extent.stored == extent.upright else size == extent.stored
            )
            try:
                outlines = read_outlines(mask, Extent(extent.stored, 1) if as_stored else extent)
                objects = _with_masks(objects, outlines, name, drops)
            except Unusable as problem:
                drops.append(problem.drop(name))
        return size, objects


def _named(file: VocFile, stem: str, images: Mapping[str, Path], unused: set[Path]) -> Path:
    """The image that <filename> names, unless another file has it."""
    named = without_image_suffix(file.filename)
    image = images.get(str(PurePosixPath(stem).parent / named)) or images.get(named)
    if image is None or image not in unused:
        raise Unusable("missing image", f"none is named {stem}")
    unused.remove(image)
    return image


def _rescaled(thing: Object, old: Size, new: Size) -> Object:
    parts = [replace(part, box=part.box.rescaled(old, new)) for part in thing.parts]
    return replace(thing, box=thing.box.rescaled(old, new), parts=tuple(parts))


def _with_masks(
    objects: list[Object], outlines: dict[int, Outline], name: str, drops: list[Drop]
) -> list[Object]:
    """Matched by place, since only VOC itself numbers masks in the order of its objects."""
    free = {value: one for value, one in outlines.items() if value != VOID or len(outlines) == 1}
    fits = [
        (overlap + 0.1 * (thing.id == str(value)), index, value)
        for index, thing in enumerate(objects)
        for value, outline in free.items()
        if (overlap := thing.box.iou(outline.box)) >= _LEAST_MASK_OVERLAP
    ]
    objects = list(objects)
    for _, index, value in sorted(fits, reverse=True):
        if value in free and objects[index].mask is None:
            objects[index] = replace(objects[index], mask=free.pop(value).mask)
    drops += [Drop("mask without its object", f"{name}, value {value}") for value in free]
    return objects
