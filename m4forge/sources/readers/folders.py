"""A folder of images, labelled by their paths."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Self

from pydantic import model_validator

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.schemas.settings import RecipePath, Texts
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.io.image_files import UNSUPPORTED_SUFFIXES, files_under
from m4forge.sources.io.path_pattern import PathPattern, PatternText
from m4forge.sources.labels.category_map import read_categories
from m4forge.sources.labels.spelling import one_spelling_a_label


@SOURCES.register("folders")
class Folders(Source):
    """Images in folders whose names are their labels."""

    root: RecipePath
    """The folder to search, with everything below it."""
    pattern: PatternText = "**"
    """Reads labels from paths, as in "{category}/{state}/*" or "{identity}/{emotion}/*"."""
    exclude: Texts = ()
    """Leaves out the paths that fit one of these, such as "*_mask.png". A * may span folders."""
    category: str | None = None
    """The category of every image."""
    categories: RecipePath | None = None
    """A table or a .npy file that gives the category of each {identity}."""

    @model_validator(mode="after")
    def _categories_have_one_origin(self) -> Self:
        fields = PathPattern(self.pattern).fields
        if sum(map(bool, (self.category, self.categories, "category" in fields))) > 1:
            raise ValueError(
                "keep only one of `category`, `categories` and {category} in `pattern`"
            )
        if self.categories and "identity" not in fields:
            raise ValueError("`categories` needs {identity} in `pattern`")
        return self

    def missing(self) -> list[str]:
        return missing_paths(root=self.root, categories=self.categories)

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        return one_spelling_a_label(self._labelled_images(reading))

    def _labelled_images(self, reading: Reading) -> Iterator[Sample | Drop]:
        pattern = PathPattern(self.pattern)
        names = files_under(self.root, {*IMAGE_SUFFIXES, *UNSUPPORTED_SUFFIXES})
        excluded = {name for name in names if any(fnmatchcase(name, one) for one in self.exclude)}
        yield from (Drop("excluded by the recipe", name) for name in sorted(excluded))
        if not (names := [name for name in names if name not in excluded]):
            settings = "`root`" + " and `exclude`" * bool(excluded)
            raise InputError(f"There are no images in {self.root}. Check {settings}.")
        labelled = {name: labels for name in names if (labels := pattern.labels(name)) is not None}
        if not labelled:
            raise InputError(
                f"No image in {self.root} matches the pattern '{self.pattern}'. "
                f"Write it to fit whole paths, such as {names[0]}."
            )
        categories = {}
        if self.categories:
            identities = {labels["identity"] for labels in labelled.values()}
            categories = read_categories(self.categories, identities, self.encoding)

        for name in names:
            labels = labelled.get(name)
            if labels is None:
                yield Drop("path does not match the pattern", name)
            elif name.lower().endswith(UNSUPPORTED_SUFFIXES):
                yield Drop("unsupported image format", name)
            elif self.categories and labels["identity"] not in categories:
                yield Drop("identity without a category", name)
            else:
                category = categories[labels["identity"]] if self.categories else self.category
                image = SourceImage(location=str(self.root / name), name=name)
                fields = {"category": category} | labels
                yield self.sample(reading, id=name, images=(image,), **fields)
