"""The stage `generate`: turns draws into records, and takes the audit's image features."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from m4forge.audit.image_features import Measured, measure
from m4forge.audit.items import as_question
from m4forge.pipeline.ingest import SAMPLES, Stored
from m4forge.pipeline.partition import DRAWS, Planned
from m4forge.pipeline.runner import Job
from m4forge.rules.model_labels import as_given_to, with_provenance
from m4forge.rules.options import to_item
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Memo, Studio
from m4forge.rules.task import Draw, Generator, Skip, Unusable
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Item, Record
from m4forge.schemas.sample import Sample
from m4forge.store.images import ImageStore
from m4forge.store.parts import BLOBS, FILES, FLAG, TEXT, TEXTS, read_part, write_part
from m4forge.store.plain_data import dump_data, load_data

KEYED_DRAWS = pa.schema([("key", TEXT), *DRAWS])
_MADE = pa.schema(
    {
        "key": TEXT,
        "skipped": TEXT,
        "unusable": FLAG,
        # The lists have an entry for each record.
        "ids": TEXTS,
        "first_samples": TEXTS,
        "wants_model": pa.list_(FLAG),
        "records": BLOBS,
        "features": BLOBS,
        FILES: TEXTS,
    }
)
_ITEM, _RECORD = b"I", b"R"


class Made(NamedTuple):
    records: list[Record]
    skip: Skip | None = None


@dataclass(frozen=True)
class Maker:
    """For draws that mostly use the same images."""

    task: Generator
    rng: KeyedRng
    store: ImageStore
    scratch: Path | None = None
    memo: Memo = field(default_factory=Memo)

    def make(self, draw: Draw) -> tuple[Made, Studio]:
        studio = Studio(
            task=self.task.config,
            group_id=draw.group_id,
            split=draw.split,
            samples=draw.samples,
            random=self.rng.generator("draw", draw.key),
            memo=self.memo,
            store=self.store,
            image_format=self.task.image_format,
            scratch=self.scratch,
        )
        try:
            records = self.task.make(draw, studio)
        except Skip as skip:
            return Made([], skip.with_traceback(None)), studio
        if any(len(record.images) > MOST_IMAGES for record in records):
            return Made([], Skip(f"has more than {MOST_IMAGES} images")), studio
        return Made([with_provenance(one, self.task, draw.samples) for one in records]), studio


@dataclass(frozen=True)
class Generate(Job):
    stage = "generate"

    task: Generator
    rng: KeyedRng
    draws: Path
    samples: Path
    store: ImageStore
    scratch: Path | None
    """Where pixels can be kept for other entries on the same source."""
    measures: bool
    """Whether to take image features, which only an audit needs."""
    moved: Mapping[str, str] = field(default_factory=dict)
    """Where source files are on this machine, if not where the samples say."""

    def run(self) -> None:
        write_part(self.output, _MADE, self._rows())

    def _rows(self) -> Iterator[tuple[object, ...]]:
        stored = {id: Stored(*rest) for id, *rest in read_part(self.samples, *SAMPLES.names)}
        sample_with = lru_cache(256)(
            lambda id: self._here(as_given_to(self.task, stored[id].sample()))
        )
        maker, measured = Maker(self.task, self.rng, self.store, self.scratch), Memo(8, 32 << 20)
        packages = {base.__module__.partition(".")[0] for base in type(self.task).__mro__}
        for key, *columns in read_part(self.draws, *KEYED_DRAWS.names):
            planned = Planned(*columns)
            samples = tuple(map(sample_with, planned.samples))
            detail = load_data(planned.detail, {one.id: one for one in samples}, packages)
            draw = Draw(
                planned.name, samples, planned.group_id, planned.outcome, detail, planned.split
            )
            (records, skip), studio = maker.make(draw)
            yield (
                key,
                skip and skip.reason,
                isinstance(skip, Unusable),
                [record.id for record in records],
                [record.images[0].sample for record in records],
                [bool(record.wanted) for record in records],
                list(map(dump_record, records)),
                self._features(records, studio, measured),
                sorted({file for record in records for file in files_of(record)}),
            )

    def _features(self, records: list[Record], studio: Studio, memo: Memo) -> list[bytes | None]:
        if not self.measures or any(record.wanted for record in records):
            return [None] * len(records)
        # Twins may need features from the files. Were only the others' taken before JPEG's
        # losses, a probe would tell the twins by that.
        is_safe = self.task.image_format == "png" or not self.task.unanswerable
        questions = [as_question(to_item(record), self.store) for record in records]
        features = measure(questions, studio.released if is_safe else {}, memo)
        return list(map(dump_data, map(Measured.of, questions, features)))

    def _here(self, sample: Sample) -> Sample:
        def moved(one: Any) -> Any:
            return one and one.model_copy(update={"location": self.moved[one.location]})

        if not self.moved:
            return sample
        images, depths = tuple(map(moved, sample.images)), tuple(map(moved, sample.depths))
        return sample.model_copy(update={"images": images, "depths": depths})


def dump_record(record: Record) -> bytes:
    """A task gives an Item where its source has the twins already."""
    kind = _ITEM if isinstance(record, Item) else _RECORD
    return kind + record.model_dump_json(exclude_defaults=True).encode()


def load_record(data: bytes) -> Record:
    return (Item if data[:1] == _ITEM else Record).model_validate_json(data[1:])


def files_of(record: Record) -> Iterator[str]:
    twins = (twin.images for twin in record.unanswerable.values())
    relabelled = (own.images for own in record.without.values())
    return (picture.file for picture in chain(record.images, *twins, *relabelled))
