"""Looks at a folder, a file or a Hub id: what it is, and which tasks it can feed.

Guesses go by names and by the ends of files. One counts only when the real reader has read it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from m4forge.errors import InputError
from m4forge.pipeline.recipe import check_source
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import SampleTable, open_tables
from m4forge.pipeline.suggest.annotated import annotated
from m4forge.pipeline.suggest.annotating import offer_for, with_label_checks
from m4forge.pipeline.suggest.listing import Guess, Listing
from m4forge.pipeline.suggest.pictures import folders, frames, pairs, videos
from m4forge.pipeline.suggest.posed import posed
from m4forge.pipeline.suggest.report import Fit, FoundSource, Suggestion
from m4forge.pipeline.suggest.tables import benchmark, on_the_hub, tables
from m4forge.pipeline.suggest.yields import best_fit, variants
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.sample import Annotation
from m4forge.sources.benchmarks.hub import hub_id
from m4forge.sources.io.text import UTF8
from m4forge.store.workspace import Workspace

_MOST_SOURCES = 6


def suggest(target: str, settings: Mapping[str, Any], runner: Runner) -> Suggestion:
    """`settings` are the reader's, and go before what is guessed."""
    with TemporaryDirectory(prefix="m4forge-") as scratch:
        survey = _Survey(dict(settings), Workspace.at(scratch), runner)
        for guesses in map(list, _guesses(target, survey)):
            for guess in guesses[:_MOST_SOURCES]:
                survey.read(guess)
            if guesses[_MOST_SOURCES:]:
                survey.unread.append(
                    f"Only the first {_MOST_SOURCES} of {len(guesses)} likely sources were read. "
                    "Name another's file or folder to read that."
                )
            if survey.found:
                sources = tuple(source for source, _ in survey.found)
                return Suggestion(
                    sources=sources,
                    tasks=survey.fits(),
                    unread=tuple(survey.unread),
                    annotate=offer_for([(one, list(table)) for one, table in survey.found]),
                )
    why = survey.unread or ["It holds no images, videos or annotations in a known format."]
    raise InputError("\n  ".join([f"Nothing could be read from {target}.", *why]))


def _guesses(target: str, survey: "_Survey") -> Iterator[Iterable[Guess]]:
    """From those that say most of their images to those that say least."""
    path = Path(target).expanduser()
    # Checked as a source's, since tables are opened before there is one.
    named = {"kind": "demo_photos", "encoding": survey.settings.get("encoding", UTF8)}
    encoding = check_source(named, Path.cwd(), "source").encoding
    if not path.exists():
        if not (dataset := hub_id(target, Path())):
            raise InputError(f"There is no file or folder {target}. A Hub id reads ORG/NAME.")
        yield [on_the_hub(dataset, survey.settings, encoding, survey.workspace.downloads)]
        return
    listing = Listing.of(path.resolve())
    yield benchmark(listing, encoding)
    yield chain(annotated(listing), posed(listing))
    if listing.only and survey.unread:
        return
    yield tables(listing, encoding)
    if listing.only:
        yield videos(listing)
    else:
        yield pairs(listing)
        yield chain(list(frames(listing)) or folders(listing), videos(listing))


@dataclass
class _Survey:
    settings: dict[str, Any]
    workspace: Workspace
    runner: Runner
    found: list[tuple[FoundSource, SampleTable]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def read(self, guess: Guess) -> None:
        name, problems = self._free_name(guess.name), []
        for entry in (guessed | self.settings for guessed in guess.entries):
            try:
                self.found.append(self._opened(name, guess, entry))
                return
            except InputError as error:
                problems.append(str(error))
        self.unread.append(f"It looks like {guess.what}, but: {problems[0]} {guess.doubt}".strip())

    def fits(self) -> tuple[Fit, ...]:
        opened = {
            source.name: (table, sorted(table, key=lambda sample: sample.id))
            for source, table in self.found
        }
        fits, tried = [], list(variants())
        for done, alike in enumerate(tried, start=1):
            fits.append(best_fit(alike, opened, self.workspace.images, self.runner))
            self.runner.progress("try tasks", "", done, len(tried))
        return tuple(sorted(filter(None, fits), key=lambda fit: (not fit.items, fit.generic)))

    def _opened(
        self, name: str, guess: Guess, entry: dict[str, Any]
    ) -> tuple[FoundSource, SampleTable]:
        written = {key: str(one) if isinstance(one, Path) else one for key, one in entry.items()}
        source = check_source(written, Path.cwd(), name)
        # It is written to the recipe, but no model runs for a mere look.
        source = source.model_copy(update={"annotate": ()})
        if missing := source.missing():
            raise InputError(f"{missing[0]}.")
        defaults = Recipe.model_construct(sources={}, tasks=())
        # Under one name, since that seeds the pools and so would sway the estimates.
        [table] = open_tables({"source": source}, defaults, self.workspace, self.runner).values()
        report, samples = table.report(), list(table)
        if not samples:
            why = "".join(f" {d.count} x {d.reason} ({d.examples[0]})." for d in report.dropped[:3])
            raise InputError(f"No sample of '{name}' is usable.{why}")
        # What was set by hand is relative to the current folder, and the recipe may lie elsewhere.
        paths = {key: value for key, value in source if key in entry and isinstance(value, Path)}
        found = FoundSource(
            name=name,
            what=guess.what[0].upper() + guess.what[1:],
            entry=with_label_checks(entry, samples) | paths,
            samples=report.samples,
            annotations=tuple(kind for kind in Annotation if any(s.has(kind) for s in samples)),
            dropped=report.dropped,
            doubt="" if any(f"{key}=" in guess.doubt for key in self.settings) else guess.doubt,
        )
        return found, table

    def _free_name(self, wanted: str) -> str:
        name = re.sub(r"\W+", "_", wanted).strip("_").lower() or "source"
        taken = any(source.name == name for source, _ in self.found)
        return f"{name}_{len(self.found) + 1}" if taken else name
