from collections.abc import Iterator
from pathlib import Path

from m4forge import Drop, Reading, RecipePath, Sample, Source


class Playlist(Source):
    """A text file with an image's path on each line."""

    path: RecipePath
    """The file. Its lines start from its folder."""

    def missing(self) -> list[str]:
        return [] if self.path.is_file() else [f"path: {self.path} does not exist"]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        for name in filter(None, map(str.strip, self.path.read_text(self.encoding).splitlines())):
            if name.startswith("#"):
                yield Drop("commented out", name)
            else:
                image = {"location": str(Path(self.path.parent, name)), "name": name}
                yield self.sample(reading, id=name, images=[image])
