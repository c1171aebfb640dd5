"""Finds the frames of a scene or video by its key, and samples evenly spaced views of them."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from pydantic import Field, field_validator

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.sample import SourceImage
from m4forge.schemas.settings import RecipePath, Settings
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.archives import ARCHIVE_SUFFIXES, Archive, BadArchive, open_archive
from m4forge.sources.io.image_files import files_under, natural_order
from m4forge.sources.io.key_pattern import KEY, files_by_key
from m4forge.store.images import ImageStore

Views = tuple[SourceImage, ...] | Unusable

_IN_ITS_FOLDER = f"{KEY}/*"
_ARCHIVE_ENDINGS = {PurePosixPath(f"a{suffix}").suffix for suffix in ARCHIVE_SUFFIXES}
_THROUGH_AN_ARCHIVE = re.compile(
    rf"(.*?{re.escape(KEY)}.*?(?:{'|'.join(map(re.escape, ARCHIVE_SUFFIXES))}))(?:/(.+))?"
)


class Frames(Settings):
    key: str
    """The column with the id of the scene or video."""
    root: RecipePath
    """A folder, or a zip or tar archive."""
    pattern: str | None = None
    """A key's frames below `root`, such as "{key}/color/*.jpg" or "{key}.zip/color/*".

    Default: the images in the folder, or else in the archive, that is named after the key.
    """
    views: int = Field(8, ge=1)
    """How many evenly spaced frames to take."""

    @field_validator("pattern")
    @classmethod
    def _names_files_by_key(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        path = PurePosixPath(pattern.replace("\\", "/"))
        if KEY not in pattern or re.search("[{}]", pattern.replace(KEY, "")):
            raise ValueError('should have the one field {key}, as in "{key}/color/*.jpg"')
        if path.is_absolute() or ".." in path.parts:
            raise ValueError("should stay below `root`; move `root` instead")
        return str(path)

    def views_of(self, keys: Collection[str], store: ImageStore) -> dict[str, Views]:
        """For each key, its views in order, or why it has none. Lists the root once."""
        if self.root.is_dir():
            names = files_under(self.root, IMAGE_SUFFIXES | _ARCHIVE_ENDINGS)
            found = self._in_folder(keys, names, store)
        else:
            try:
                with open_archive(self.root) as archive:
                    names = archive.names
                    found = self._in_archive(archive, self._pattern, keys, store)
            except BadArchive as error:
                raise InputError(
                    f"Cannot unpack {self.root.name} ({error}). Get a fresh copy, or set "
                    "`frames.root` to a folder of frames."
                ) from error
        holds = f"files such as {min(names)}" if names else "no images"
        return {
            key: found.get(key)
            or Unusable(
                "key without frames",
                f"no {self._pattern.replace(KEY, key)} in {self.root.name}, which has {holds}",
            )
            for key in keys
        }

    @property
    def _pattern(self) -> str:
        return self.pattern or _IN_ITS_FOLDER

    def _in_folder(
        self, keys: Collection[str], names: list[str], store: ImageStore
    ) -> dict[str, Views]:
        found: dict[str, Views] = {
            key: tuple(SourceImage(location=str(self.root / name), name=name) for name in views)
            for key, views in self._chosen(self._pattern, keys, names).items()
        }
        packed = [name for name in names if name.lower().endswith(ARCHIVE_SUFFIXES)]
        for outer, inner in self._archive_patterns():
            for key, files in files_by_key(outer, set(keys) - found.keys(), packed).items():
                found[key] = self._in_own_archive(self.root / files[0], inner, key, store)
        return found

    def _archive_patterns(self) -> list[tuple[str, str]]:
        """The patterns of a key's own archive, each with that of the frames in it."""
        if self.pattern is None:
            return [(KEY + suffix, "**") for suffix in ARCHIVE_SUFFIXES]
        match = _THROUGH_AN_ARCHIVE.fullmatch(self.pattern)
        return [(match[1], match[2] or "**")] if match else []

    def _in_own_archive(self, path: Path, pattern: str, key: str, store: ImageStore) -> Views:
        name = path.relative_to(self.root).as_posix()
        try:
            with open_archive(path) as archive:
                return self._in_archive(archive, pattern, {key}, store, f"{name}/").get(key, ())
        except BadArchive as error:
            return Unusable("corrupt archive", f"{name}: {error}")

    def _in_archive(
        self,
        archive: Archive,
        pattern: str,
        keys: Collection[str],
        store: ImageStore,
        prefix: str = "",
    ) -> dict[str, Views]:
        chosen = self._chosen(pattern, keys, archive.names)
        wanted = {name for views in chosen.values() for name in views}
        extracted = {
            name: _extracted(archive, name, prefix, store)
            for name in archive.names
            if name in wanted
        }
        return {key: _all_or_fault(views, extracted) for key, views in chosen.items()}

    def _chosen(
        self, pattern: str, keys: Collection[str], names: Iterable[str]
    ) -> dict[str, list[str]]:
        images = [name for name in names if _suffix(name) in IMAGE_SUFFIXES]
        return {
            key: _evenly_spaced(sorted(frames, key=natural_order), self.views)
            for key, frames in files_by_key(pattern, keys, images).items()
        }


def _extracted(
    archive: Archive, name: str, prefix: str, store: ImageStore
) -> SourceImage | Unusable:
    try:
        file = store.put(archive.read(name), _suffix(name).removeprefix("."))
    except BadArchive as error:
        return Unusable("corrupt archive", f"{prefix}{name}: {error}")
    return SourceImage(location=str(store.path(file).absolute()), name=prefix + name)


def _all_or_fault(names: list[str], extracted: Mapping[str, SourceImage | Unusable]) -> Views:
    images = []
    for name in names:
        if isinstance(image := extracted[name], Unusable):
            return image
        images.append(image)
    return tuple(images)


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _evenly_spaced(frames: list[str], count: int) -> list[str]:
    """From the first to the last; a single view is the middle one."""
    if len(frames) <= count:
        return frames
    if count == 1:
        return [frames[len(frames) // 2]]
    return [frames[round(view * (len(frames) - 1) / (count - 1))] for view in range(count)]
