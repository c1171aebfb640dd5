"""Probes that go by what a file listing shows."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from operator import attrgetter, eq
from pathlib import PurePosixPath

from m4forge.audit.benchmark import Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features, amounts_from, facts_from, phrase, quoted
from m4forge.audit.image_features import Floats, Seen
from m4forge.audit.models import all_learners
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.words import numbers_of, words_of
from m4forge.schemas.record import LETTERS

_ALIKE_PATHS = {
    "are in the same folder": "parent",
    "are in folders of the same name": "parent.name",
    "have the same file name": "name",
    "have the same extension": "suffix",
}
_ALIKE_FILES = {
    "have identical bytes": "sha256",
    "have the same byte size": "length",
    "have the same dimensions": "size",
    "have the same format": "format",
}


@PROBES.register("file_names")
class FileNames(Probe):
    sees = "names"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        paths = [
            [PurePosixPath((name or "").replace("\\", "/")) for name, _ in question.images]
            for question in dataset.questions
        ]
        uses = dataset.uses(paths)
        measures = [[_path_measures(path, own[0], uses) for path in own] for own in paths]
        features = Features(
            amounts=_of_option_images(dataset, measures),
            facts=facts_from(map(_by_position, measures)),
            traits=list(map(_path_traits, dataset.questions, paths)),
            tags=[list(_path_tags(own)) for own in paths],
        )
        return all_learners(dataset, features, "folders and file names")


@PROBES.register("file_properties")
class FileProperties(Probe):
    sees = "files"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        files = [image_features.images for image_features in dataset.image_features]
        uses = dataset.uses([[seen.sha256 for seen in own if seen] for own in files])
        measures = [[_file_measures(seen, own[0], uses) for seen in own] for own in files]
        features = Features(
            amounts=_of_option_images(dataset, measures),
            facts=facts_from(map(_by_position, measures)),
            traits=list(map(_file_traits, dataset.questions, files)),
            tags=[list(_file_tags([seen for seen in own if seen])) for own in files],
        )
        return all_learners(dataset, features, "byte sizes, dimensions and formats")


@PROBES.register("row_order")
class RowOrder(Probe):
    """Also goes by the ids, which often keep the order in which a script wrote its rows."""

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        periods = range(2, dataset.offered.shape[1] + 1)
        facts, tags = [], []
        for row, question in enumerate(dataset.questions):
            counters = {"the row number": row + 1.0}
            if numbers := numbers_of(question.id):
                counters["the id's number"] = abs(numbers[-1])
            facts.append(counters)
            tags.append(
                [
                    sys.intern(f"{counter} leaves {value % period:g} when divided by {period}")
                    for counter, value in counters.items()
                    for period in periods
                ]
                + [phrase("the id has the word {}", word) for word in words_of(question.id)]
            )
        return all_learners(
            dataset, Features(facts=facts_from(facts), tags=tags), "row order and ids"
        )


def _by_position(measures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {
        f"image {position}'s {label}": value
        for position, own in enumerate(measures, start=1)
        for label, value in own.items()
    }


def _of_option_images(
    dataset: AuditDataset, measures: Sequence[Sequence[Mapping[str, float]]]
) -> dict[str, Floats]:
    rows = [
        [{} if image is None else own[image] for image in question.option_images]
        for question, own in zip(dataset.questions, measures, strict=True)
    ]
    return amounts_from(dataset, rows)


def _path_measures(
    path: PurePosixPath, first: PurePosixPath, uses: Mapping[PurePosixPath, int]
) -> dict[str, float]:
    measures: dict[str, float] = {
        "path length": len(str(path)),
        "folder depth": len(path.parts),
        "count of uses": uses[path],
    }
    if numbers := numbers_of(path.stem):
        measures["number in the name"] = numbers[0]
    if path is not first:
        measures["count of folders shared with image 1"] = _common_start(
            path.parent.parts, first.parent.parts
        )
        measures["length of name shared with image 1"] = _common_start(path.stem, first.stem)
        steps = [own - its for own, its in zip(numbers, numbers_of(first.stem), strict=False)]
        if steps:
            step = next(filter(None, steps), 0)
            measures["step in number from image 1"] = step
            measures["distance in number from image 1"] = abs(step)
    return measures


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def _alike(things: Sequence[object], attributes: Mapping[str, str]) -> Iterator[str]:
    for sameness, attribute in attributes.items():
        if len(things) > 1 and len(set(map(attrgetter(attribute), things))) == 1:
            yield f"the images {sameness}"


def _path_tags(paths: Sequence[PurePosixPath]) -> Iterator[str]:
    yield from _alike(paths, _ALIKE_PATHS)
    for position, path in enumerate(paths, start=1):
        yield from (f"image {position} is under a folder {quoted(f)}" for f in path.parent.parts)
        for part in [*words_of(path.name), *(f"{n:g}" for n in numbers_of(path.stem))]:
            yield f"image {position}'s name has {quoted(part)}"


def _path_traits(question: Question, paths: Sequence[PurePosixPath]) -> list[list[str]]:
    named = {word for path in paths for word in words_of(str(path))}
    rows = []
    for index, (option, image) in enumerate(
        zip(question.options, question.option_images, strict=True)
    ):
        traits = {
            "is named in a path": bool(words := set(words_of(option))) and words <= named,
            "has its letter in a path": LETTERS[index : index + 1].casefold() in named,
        }
        rows.append([trait for trait, holds in traits.items() if holds])
        if image is not None:
            rows[-1] += [f"has {quoted(word)} in its path" for word in words_of(str(paths[image]))]
    return rows


def _file_measures(
    seen: Seen | None, first: Seen | None, uses: Mapping[str, int]
) -> dict[str, float]:
    if not seen:
        return {}
    width, height = seen.size
    measures: dict[str, float] = {
        "byte size": seen.length,
        "width": width,
        "height": height,
        "width for its height": width / height,
        "bytes per pixel": seen.length / (width * height),
        "count of uses": uses[seen.sha256],
    }
    if first and seen is not first:
        measures["byte size relative to image 1"] = ratio = seen.length / first.length
        measures["byte size mismatch with image 1"] = abs(math.log(ratio))
        measures["mismatch in dimensions with image 1"] = math.dist(seen.size, first.size)
    return measures


def _file_tags(files: Sequence[Seen]) -> Iterator[str]:
    yield from _alike(files, _ALIKE_FILES)
    for position, seen in enumerate(files, start=1):
        yield f"image {position} is a {seen.format} file"
        yield f"image {position} measures {seen.size.width} x {seen.size.height}"


def _file_traits(question: Question, files: Sequence[Seen | None]) -> list[list[str]]:
    copies = Counter(seen.sha256 for seen in files if seen)
    return [
        [f"is a {seen.format} file", *["has another image's bytes"] * (copies[seen.sha256] > 1)]
        if image is not None and (seen := files[image])
        else []
        for image in question.option_images
    ]
