"""Puts questions about one picture in one group, under whatever names the picture is filed."""

from collections.abc import Iterable

from m4forge.imaging.duplicates import CopyIndex
from m4forge.schemas.sample import Sample


class QuestionGroups:
    """Groups are only ever joined, so what the source kept together stays together."""

    def __init__(self) -> None:
        self._copies = CopyIndex()
        self._group_of_file: dict[str, str] = {}
        self._links: list[tuple[str, str]] = []

    def __bool__(self) -> bool:
        return bool(self._group_of_file)

    def add(self, samples: Iterable[tuple[Sample, bytes]]) -> None:
        """Takes checked samples, each with its first image's thumbnail."""
        unseen = []
        for sample, thumbnail in samples:
            file, group = str(sample.images[0].sha256), named_group(sample)
            if file not in self._group_of_file:
                unseen.append((file, thumbnail))
            self._links.append((self._group_of_file.setdefault(file, group), group))
        for copy, original in self._copies.add(unseen).items():
            self._links.append((self._group_of_file[copy], self._group_of_file[original]))

    def leaders(self) -> dict[str, str]:
        self._links = list({link for link in self._links if link[0] != link[1]})
        return leaders_of(self._links)


def leaders_of(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The least name of each joined set leads it, so the order of joining does not show."""
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet()
    for one, other in links:
        joined.add(one)
        joined.add(other)
        joined.merge(one, other)
    leaders: dict[str, str] = {}
    for names in joined.subsets():
        leaders |= dict.fromkeys(names, min(names))
    return leaders


def named_group(sample: Sample) -> str:
    return sample.group or sample.images[0].name
