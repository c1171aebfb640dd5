"""The workers' side of a task: turns a batch of draws into records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from m4forge.audit.image_features import Looks, look_at, looks_key
from m4forge.audit.items import as_question
from m4forge.rules.options import to_item
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Memo, Studio
from m4forge.rules.task import Draw, Skip, Task, Unusable
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.store.images import ImageStore


class Made(NamedTuple):
    records: list[Record]
    drop: Drop | None = None
    unusable: str | None = None
    """The id of a sample that is not worth another draw."""
    looks: Mapping[str, Looks] = {}
    """The audit's, of those records whose options have their final order."""

    @property
    def files(self) -> list[str]:
        twins = (twin.images for record in self.records for twin in record.unanswerable.values())
        shown = chain(*(record.images for record in self.records), *twins)
        return sorted({picture.file for picture in shown})


@dataclass(frozen=True)
class Maker:
    task: Task
    rng: KeyedRng
    store: ImageStore
    scratch: Path | None = None

    def __call__(self, draws: Sequence[Draw]) -> list[Made]:
        memo = Memo()
        return [self._make(draw, memo) for draw in draws]

    def _make(self, draw: Draw, memo: Memo) -> Made:
        studio = Studio(
            task=self.task.config,
            group_id=draw.group_id,
            split=draw.split,
            samples=draw.samples,
            random=self.rng.generator("draw", draw.key),
            memo=memo,
            store=self.store,
            image_format=self.task.image_format,
            scratch=self.scratch,
        )
        try:
            records = self.task.make(draw, studio)
        except Unusable as skip:
            return Made([], Drop(skip.reason, draw.samples[0].id), draw.samples[0].id)
        except Skip as skip:
            return Made([], Drop(skip.reason, draw.key))
        if any(len(record.images) > MOST_IMAGES for record in records):
            return Made([], Drop(f"has more than {MOST_IMAGES} images", draw.key))
        settled = [as_question(to_item(one), self.store) for one in records if one.keeps_order]
        looks = zip(map(looks_key, settled), look_at(settled, studio.lossless), strict=True)
        return Made(records, looks=dict(looks))
