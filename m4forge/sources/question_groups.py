"""Puts questions about one picture in one group, under whatever names the picture is filed."""

from collections.abc import Iterable

from m4forge.imaging.duplicates import CopyIndex
from m4forge.schemas.sample import Sample


class QuestionGroups:
    """Groups are only ever joined, so what the source kept together stays together."""

    def __init__(self) -> None:
        self._copies = CopyIndex()
        self._group_of_file: dict[str, str] = {}
        self._joined_to: dict[str, str] = {}

    def add(self, samples: Iterable[tuple[Sample, bytes]]) -> None:
        """Takes samples that have been taken in, each with its first image's thumbnail."""
        unseen = []
        for sample, thumbnail in samples:
            file, group = str(sample.images[0].sha256), self.of(sample)
            if file not in self._group_of_file:
                unseen.append((file, thumbnail))
            self._join(self._group_of_file.setdefault(file, group), group)
        for copy, original in self._copies.add(unseen).items():
            self._join(self._group_of_file[copy], self._group_of_file[original])

    def of(self, sample: Sample) -> str:
        return self._leader(sample.group or sample.images[0].name)

    def _join(self, one: str, other: str) -> None:
        # The least name leads, so that the order of joining does not show.
        leader, follower = sorted((self._leader(one), self._leader(other)))
        if leader != follower:
            self._joined_to[follower] = leader

    def _leader(self, group: str) -> str:
        passed = []
        while group in self._joined_to:
            passed.append(group)
            group = self._joined_to[group]
        self._joined_to |= dict.fromkeys(passed, group)
        return group
