"""The cases of a release."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from m4forge.evaluation.asking.cases import BREAKDOWNS, Case, EvalSet, Pictured
from m4forge.evaluation.run import Benchmark
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import Release
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.row import Row
from m4forge.store.images import ImageStore


def benchmark_of(manifest: Manifest) -> Benchmark:
    audits = manifest.audit.tasks if manifest.audit else ()
    return Benchmark(
        name=manifest.name,
        version=manifest.version,
        content=manifest.content,
        blind={audit.task: audit.best.accuracy for audit in audits if audit.best},
    )


def eval_set_of_release(release: Release, stored: ImageStore, scratch: ImageStore) -> EvalSet:
    """Images that are not `stored` are taken out of the shards."""
    embedded = EmbeddedImages(release)

    def opened(row: Row, with_images: bool) -> Pictured:
        files = [stored.path(picture.file) for picture in row.item.images if with_images]
        if not all(file.exists() for file in files):
            pairs = zip(embedded.of(row), files, strict=True)
            files = [scratch.path(scratch.put(data, file.suffix[1:])) for data, file in pairs]
        return Pictured(row.item, files)

    def cases(rows: Sequence[Row]) -> Iterator[Case]:
        for row in rows:
            item = row.item
            labels = {"difficulty": row.difficulty} | item.metadata
            yield Case(
                task=item.task,
                id=item.id,
                open=partial(opened, row),
                names=tuple(PurePosixPath(name).name for name in row.names["neutral"]),
                group=item.group_id,
                split=item.split,
                answerable=item.answerable,
                twin=item.counterpart_id,
                labels={name: label for name in BREAKDOWNS if (label := labels.get(name))},
                caption=item.metadata.get("caption"),
                reasoning=row.reasoning,
            )

    every = [case for rows in release.tasks.values() for case in cases(rows)]
    return EvalSet(benchmark_of(release.manifest), every)
