"""Before-and-after images in folders, with masks or boxes that mark the change, or unlabelled."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import model_validator

from m4forge.errors import InputError
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, Sample, SourceImage
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import MOST_SHARDS, SOURCES, Reading, missing_paths
from m4forge.sources.image_checks import Unusable, fetch
from m4forge.sources.io.image_files import files_under, fingerprint
from m4forge.sources.io.matching import by_stem, matched, without_image_suffix
from m4forge.sources.io.text import open_text
from m4forge.sources.labels.changes import ChangeSource, parse_box
from m4forge.sources.labels.proposals import proposed_pair
from m4forge.sources.tables.tabular import cell_id, cell_text, read_table

_Corners = Sequence[Any]


@SOURCES.register("pairs")
class Pairs(ChangeSource):
    """Real changes: two images of one scene, matched by file name."""

    before: RecipePath
    """The folder of first images."""
    after: RecipePath
    """The folder of second images. With suffixes, it can be the same one."""
    masks: RecipePath | None = None
    """A folder with a mask for each pair. An empty mask means that nothing changed."""
    boxes: RecipePath | None = None
    """A table of name, x1, y1, x2, y2, or a folder with a text file of boxes for each pair."""
    propose_changes: bool = False
    """For unlabelled photos: aligns each pair and proposes boxes, which a person must confirm."""
    before_suffix: str = ""
    """What the names of first images end in, before the extension, such as _temp."""
    after_suffix: str = ""
    """What the names of second images end in, such as _test."""
    mask_suffix: str = ""
    """What the names of masks end in, such as _mask."""

    @model_validator(mode="after")
    def _files_can_be_told_apart(self) -> Self:
        if sum(map(bool, (self.masks, self.boxes, self.propose_changes))) != 1:
            raise ValueError(
                "set either `masks` or `boxes`, to say what changed in each pair, or else "
                "`propose_changes: true` for unlabelled photos"
            )
        roles = {
            (self.before, self.before_suffix),
            (self.after, self.after_suffix),
            (self.masks, self.mask_suffix),
        }
        if len(roles) < 3:
            raise ValueError(
                "`before`, `after` and `masks` need different folders, or different values of "
                "`before_suffix`, `after_suffix` and `mask_suffix`"
            )
        return self

    def missing(self) -> list[str]:
        return missing_paths(
            before=self.before, after=self.after, masks=self.masks, boxes=self.boxes
        )

    def shards(self) -> int:
        return min(MOST_SHARDS, len(self._pairs((), []))) if self.propose_changes else 1

    def revision(self) -> str | None:
        if not self.propose_changes:
            return None
        folders = dict.fromkeys((self.before, self.after))
        return digest([fingerprint(folder, files_under(folder)) for folder in folders])[:16]

    def inputs(self, revision: str | None) -> list[Path]:
        if revision:
            return []
        return [path for path in (self.before, self.after, self.masks, self.boxes) if path]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        drops: list[Drop] = []
        masks = by_stem(self.masks, self.mask_suffix, drops) if self.masks else {}
        pairs = self._pairs(masks.values(), drops)
        masks = matched(masks, pairs, "mask without a pair", drops)
        boxes = matched(self._box_lists(pairs, drops), pairs, "boxes without a pair", drops)
        if reading.shard == 0:
            yield from dict.fromkeys(drops)  # One folder may have been listed in two roles.

        step = MOST_SHARDS if self.propose_changes else 1
        for name, images in list(pairs.items())[reading.shard :: step]:
            try:
                if self.propose_changes:
                    images, change = proposed_pair(*images, self.change, reading.workspace.images)
                else:
                    change = self._change(images[0], masks.get(name), boxes.get(name), reading)
            except Unusable as problem:
                yield problem.drop(name)
            else:
                yield self.sample(reading, id=name, images=images, change=change)

    def _change(
        self, before: SourceImage, mask: Path | None, boxes: list[_Corners] | None, reading: Reading
    ) -> Change:
        if mask is None and boxes is None:  # Unknown is not unchanged.
            raise Unusable("missing mask" if self.masks else "missing boxes")
        _, image = fetch(before.location, reading.workspace)
        if mask:
            return self.change_from_mask(image, fetch(str(mask), reading.workspace, "mask")[1])
        return self.change_from_boxes(image, map(parse_box, boxes or ()))

    def _pairs(
        self, masks: Iterable[Path], drops: list[Drop]
    ) -> dict[str, tuple[SourceImage, SourceImage]]:
        firsts = by_stem(self.before, self.before_suffix, drops)
        seconds = by_stem(self.after, self.after_suffix, drops)
        used = set(masks)
        pairs = {}
        # In one folder, 7_2.png could open a pair too. In this order, 7.png has claimed it by then.
        for name in sorted(firsts.keys() & seconds.keys()):
            first, second = firsts[name], seconds[name]
            if first not in used and second not in used:
                used |= {first, second}
                pairs[name] = _image(first, self.before), _image(second, self.after)
        if not pairs:
            raise InputError(
                f"No image in {self.before} has a partner of the same name in {self.after}. "
                "If their names end differently, set `before_suffix` and `after_suffix`."
            )
        for folder in (self.before, self.after):
            for path in (folder / name for name in files_under(folder)):
                if path not in used:
                    drops.append(Drop("image without a partner", _image(path, folder).name))
        return pairs

    def _box_lists(self, pairs: Collection[str], drops: list[Drop]) -> dict[str, list[_Corners]]:
        if self.boxes is None:
            return {}
        if self.boxes.is_dir():
            files = by_stem(self.boxes, "", drops, {".txt"})
            return {name: _corners_in(path, self.encoding) for name, path in files.items()}

        table = read_table(self.boxes, ("name", *Box._fields), encoding=self.encoding)
        name_column, *corner_columns = map(table.require, ("name", *Box._fields))
        lists: dict[str, list[_Corners]] = {}
        for number, cells in table.rows:
            name = cell_text(cells.get(name_column))
            if name is None:
                raise InputError(
                    f"{table.name}, row {number} has no name. Write the pair's name in every row."
                )
            own = lists.setdefault(self._pair_name(name, pairs), [])
            corners = [cell_text(cells.get(column)) or "" for column in corner_columns]
            if any(corners):  # A name alone says that nothing changed.
                own.append(corners)
        return lists

    def _pair_name(self, written: str, pairs: Collection[str]) -> str:
        """A table may call a pair by the file name of either image."""
        stem = without_image_suffix(str(PurePosixPath(written.replace("\\", "/"))))
        if stem in pairs:
            return stem
        if (number := cell_id(stem)) and number in pairs:
            return number
        ends = (
            end for end in (self.before_suffix, self.after_suffix) if end and stem.endswith(end)
        )
        return stem.removesuffix(next(ends, ""))


def _image(path: Path, folder: Path) -> SourceImage:
    return SourceImage(location=str(path), name=path.relative_to(folder.parent).as_posix())


def _corners_in(path: Path, encoding: str) -> list[_Corners]:
    """A box a line: x1, y1, x2, y2, and then anything, such as a class."""
    with open_text(path, encoding) as file:
        return [fields[:4] for line in file if (fields := re.findall(r"[^\s,;]+", line))]
