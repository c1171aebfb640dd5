"""Sentences that are true or false of several images: the NLVR and NLVR2 layouts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from m4forge.imaging.pixels import UnreadableImage, decode, size_of
from m4forge.imaging.png import write_png
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample, SourceImage, Statement
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable, read_file
from m4forge.sources.io.image_files import files_under
from m4forge.sources.tables.tabular import cell_id, cell_text, read_table

_COLUMNS = ("identifier", "sentence", "label")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_NLVR_IDENTIFIER = re.compile(r"\d+-\d+")
_NLVR2_IDENTIFIER = re.compile(r"((\w+-\d+)-\d+)-\d+")
_NLVR_FILE = re.compile(r"([a-z]+)-(\d+-\d+)-\d+")
_NLVR2_FILE = re.compile(r"(\w+-\d+-\d+)-img[01]")
_STRIP, _PANEL, _PANEL_LEFTS = Size(400, 100), Size(100, 100), (0, 150, 300)


class _Example(NamedTuple):
    name: str
    """What its files are named after."""
    image_set: str | None
    """NLVR2's pairs are made from sets of images, and may share one within a set."""


@SOURCES.register("nlvr")
class Nlvr(Source):
    """Statements about three panels (NLVR) or two photographs (NLVR2)."""

    path: RecipePath
    """One split's file of JSON lines, such as dev.json."""
    images: RecipePath | None = None
    """That split's folder of images, searched with all below it. Default: that of `path`."""
    permutations: int = Field(1, ge=1, le=6)
    """In how many of its orders of panels an NLVR example is read."""

    def missing(self) -> list[str]:
        return missing_paths(path=self.path, images=self.images)

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        said: dict[_Example, list[Statement]] = defaultdict(list)
        yield from self._read_statements(said)
        files, groups = self._files(), _groups(said)
        for example, statements in said.items():
            try:
                own = files.get(example.name, [])
                if example.image_set:
                    sets = {example.name: _pair(own)}
                else:
                    sets = self._strips(own, reading)
                    for file in own[self.permutations :]:
                        yield Drop("another order of the same panels", file.name)
            except Unusable as problem:
                yield problem.drop(example.name)
                continue
            for id, images in sets.items():
                yield self.sample(
                    reading, id=id, images=images, statements=statements, group=groups[example]
                )

    def _read_statements(self, said: dict[_Example, list[Statement]]) -> Iterator[Drop]:
        table, seen = read_table(self.path, _COLUMNS, encoding=self.encoding), set()
        columns = [table.require(name) for name in _COLUMNS]
        for row in table.rows:
            identifier, sentence, label = (cell_text(row.cells.get(one)) or "" for one in columns)
            try:
                example, statement = (
                    _example(identifier),
                    _statement(sentence, cell_id(label) or ""),
                )
                if identifier in seen:
                    raise Unusable("listed twice", identifier)
            except Unusable as problem:
                yield problem.drop(f"{table.name}, row {row.number}")
                continue
            seen.add(identifier)
            said[example].append(statement)

    def _files(self) -> dict[str, list[Path]]:
        folder, files = self.images or self.path.parent, defaultdict(list)
        for file in (folder / name for name in files_under(folder)):
            if match := _NLVR2_FILE.fullmatch(file.stem):
                files[match[1]].append(file)
            elif match := _NLVR_FILE.fullmatch(file.stem):
                files[match[2]].append(file)
        # A file that lies there twice counts once.
        by_stem = {name: {file.stem: file for file in own} for name, own in files.items()}
        return {name: [own[stem] for stem in sorted(own)] for name, own in by_stem.items()}

    def _strips(self, files: Sequence[Path], reading: Reading) -> dict[str, list[SourceImage]]:
        if not files:
            raise Unusable("missing image", "needs a file named like dev-12-0-0.png")
        if len({file.stem.partition("-")[0] for file in files}) > 1:
            raise Unusable("has images in several splits", "set `images` to one split's folder")
        return {file.stem: _panels(file, reading) for file in files[: self.permutations]}


def _example(identifier: str) -> _Example:
    if match := _NLVR2_IDENTIFIER.fullmatch(identifier):
        return _Example(match[1], match[2])
    if _NLVR_IDENTIFIER.fullmatch(identifier):
        return _Example(identifier, None)
    raise Unusable("identifier is not like 12-0 or dev-12-0-1", identifier)


def _statement(sentence: str, label: str) -> Statement:
    if not sentence:
        raise Unusable("no sentence")
    if label.casefold() not in _TRUTHS:
        raise Unusable("label is neither true nor false", label)
    return Statement(text=sentence, true=_TRUTHS[label.casefold()])


def _groups(said: Mapping[_Example, Sequence[Statement]]) -> dict[_Example, str]:
    """Examples that share a sentence or a set of images are one group."""
    from scipy.cluster.hierarchy import DisjointSet

    names = {example: example.image_set or example.name for example in said}
    joined, first_with = DisjointSet(names.values()), dict[str, str]()
    for example, statements in said.items():
        for statement in statements:
            words = " ".join(re.findall(r"\w+", statement.text.casefold()))
            joined.merge(first_with.setdefault(words, names[example]), names[example])
    leaders = {name: group[0] for group in map(sorted, joined.subsets()) for name in group}
    return {example: leaders[name] for example, name in names.items()}


def _pair(files: Sequence[Path]) -> list[SourceImage]:
    if len(files) != 2:
        raise Unusable("missing image", "needs files that end in -img0 and -img1")
    return [SourceImage(location=str(file), name=file.name) for file in files]


def _panels(file: Path, reading: Reading) -> list[SourceImage]:
    try:
        pixels = decode(read_file(file)).pixels
    except UnreadableImage as error:
        raise Unusable("corrupt image", str(error)) from error
    if size_of(pixels) != _STRIP:
        raise Unusable("image is not 400 x 100", file.name)
    store, panels = reading.workspace.images, []
    for number, left in enumerate(_PANEL_LEFTS, 1):
        stored = store.put(write_png(pixels[:, left : left + _PANEL.width]), "png")
        location = str(store.path(stored).absolute())
        panels.append(SourceImage(location=location, name=f"{file.stem}-{number}.png", size=_PANEL))
    return panels
