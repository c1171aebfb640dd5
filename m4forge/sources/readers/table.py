"""A table whose rows hold annotated images, before-and-after pairs or questions."""

from collections.abc import Iterator

from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import SOURCES, Reading, missing_paths
from m4forge.sources.tables.rows import RowSource
from m4forge.sources.tables.tabular import read_table


@SOURCES.register("table")
class TableFile(RowSource):
    """Annotated images, sequences, change pairs or questions, listed in a table."""

    path: RecipePath
    """A CSV, TSV, JSON, JSONL, Parquet or xlsx file."""
    images: RecipePath | None = None
    """The folder that image paths start from. Default: the table's."""
    sheet: str | None = None
    """Which sheet of an xlsx file to read. Default: the one that has the columns."""

    def missing(self) -> list[str]:
        return [*missing_paths(path=self.path, images=self.images), *super().missing()]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        table = read_table(self.path, self.expected_columns(), self.sheet, self.encoding)
        return self.samples_from(table, self.images or self.path.parent, reading)
