"""Estimates how many items each task can make of a source, by trying a few of its draws."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from m4forge.pipeline.generate import Made, Maker
from m4forge.pipeline.partition import suitable_for
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import SampleTable
from m4forge.pipeline.suggest.report import Fit
from m4forge.pipeline.suggest.wording import wording_for
from m4forge.rules.catalogue import Listing, catalogue
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Memo
from m4forge.rules.task import Draw, Generator
from m4forge.rules.tasks.subtle.attribute import SubtleAttribute
from m4forge.rules.wording import without_images
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.sample import Sample
from m4forge.store.images import ImageStore

_AT_A_TIME, _MOST_TRIED = 6, 36
_MOST_COUNTED = 100_000

Found = tuple[SampleTable, Sequence[Sample]]
"""A source, and its samples in the order of their ids."""


@dataclass(frozen=True)
class Variant:
    """A task, with the settings that make it need what the source has."""

    listing: Listing
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return "_".join([self.listing.name, *map(str, self.settings.values())])

    @property
    def task(self) -> Generator:
        return self.listing.usual(name=self.name, **self.settings)


def variants() -> Iterator[list[Variant]]:
    """Each list needs the same of a source, and begins with the usual settings.

    No presets: their wording is about one domain, which the files do not show.
    """
    for listing in catalogue().values():
        by_needs = defaultdict(list)
        for settings in () if listing.preset_of else _choices(listing):
            with suppress(ValidationError):
                needs = (variant := Variant(listing, settings)).task.required()
                by_needs[needs].append(variant)
        yield from by_needs.values()


def _choices(listing: Listing) -> Iterator[dict[str, Any]]:
    yield {}
    for key, field in listing.rule.model_fields.items():
        if get_origin(field.annotation) is Literal and key not in Generator.model_fields:
            values = get_args(field.annotation)
            yield from ({field.alias or key: value} for value in values if value != field.default)


def best_fit(
    alike: Sequence[Variant], opened: Mapping[str, Found], store: ImageStore, runner: Runner
) -> Fit | None:
    """Other settings are tried only if the usual ones give no item."""
    fits = (_fit(variant, opened, store, runner) for variant in alike)
    if (usual := next(fits)) is None or usual.items:
        return usual
    return next((fit for fit in fits if fit and fit.items), usual)


def _fit(
    variant: Variant, opened: Mapping[str, Found], store: ImageStore, runner: Runner
) -> Fit | None:
    """On the largest source that gives any item. None if no sample has what the task needs."""
    task, fit = variant.task, None
    suitable = {name: suitable_for(task, samples)[0] for name, (_, samples) in opened.items()}
    if isinstance(task, SubtleAttribute):  # Of real pairs, it asks what subtle_existence does.
        suitable = {name: [s for s in own if not s.change] for name, own in suitable.items()}
    for name in sorted(filter(suitable.get, suitable), key=lambda name: -len(suitable[name])):
        settings = variant.settings | wording_for(task.task, suitable[name])
        worded = variant.listing.usual(name=variant.name, **settings)
        maker = Maker(worded, KeyedRng(0, task.config), store)
        items, reason, asked = _estimate(maker, suitable[name], opened[name][0], runner)
        fit = Fit(
            name=variant.name,
            task=variant.listing.name,
            settings=settings,
            source=name,
            asks=asked or variant.listing.asks,
            generic=task.is_generic
            or not any(s.has(kind) for kind in task.labels_used for s in suitable[name]),
            items=items,
            why_none=None if items else reason,
        )
        if items:
            break
    return fit


def _estimate(
    maker: Maker, samples: list[Sample], table: SampleTable, runner: Runner
) -> tuple[int, str, str]:
    """With the commonest reason for a drop, and the first question that was made."""
    plan = maker.task.plan(samples, maker.rng)
    planned = islice(chain.from_iterable(plan.rounds), _MOST_COUNTED)
    draws = maker.rng.shuffled(planned, key=lambda draw: draw.key)

    skipped: list[Drop] = []

    def make(some: Sequence[Draw]) -> list[Made]:
        table.check(sample.id for draw in some for sample in draw.samples)()
        ready = [
            replace(draw, samples=tuple(table[sample.id] for sample in draw.samples))
            for draw in some
            if all(sample.id in table for sample in draw.samples)
        ]
        batches = runner.batches(ready, fewest=2, most=_AT_A_TIME)
        made = list(chain.from_iterable(runner.map(make_all, batches)))
        skipped.extend(Drop(one.skip.reason, "") for one in made if one.skip)
        return made

    def make_all(batch: Sequence[Draw]) -> list[Made]:
        own = replace(maker, memo=Memo())
        return [own.make(draw)[0] for draw in batch]

    made, tried = list[Made](), 0
    while tried < min(len(draws), _MOST_TRIED) and sum(bool(m.records) for m in made) < _AT_A_TIME:
        made += make(some := draws[tried : tried + _AT_A_TIME])
        tried += len(some)
    drops = count_drops([*skipped, *plan.dropped])
    reason = max(drops, key=lambda drop: drop.count).reason if drops else "too few samples"
    number = len(_ids(made)) * len(draws) / max(1, tried)
    if number and len(draws) > tried:
        # Draws on the same sample may well repeat each other's items.
        fruitful = next(one for one in made if one.records).records[0].images[0].sample
        again = make([draw for draw in draws if draw.samples[0].id == fruitful][:_AT_A_TIME])
        if records := sum(len(one.records) for one in again):
            number *= len(_ids(again)) / records
        number = float(f"{number:.2g}")
    asked = (record.render(record.question) for one in made for record in one.records)
    return round(number), reason, without_images(next(asked, "")).strip().rpartition("\n")[2]


def _ids(made: Sequence[Made]) -> set[str]:
    return {record.id for one in made for record in one.records}
