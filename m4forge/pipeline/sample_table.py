"""A source's samples during a build. Their images are checked when a task first needs them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from m4forge.pipeline.annotate import Annotator
from m4forge.pipeline.fingerprints import code_of, file_state, fingerprint
from m4forge.pipeline.ingest import (
    SAMPLES,
    CheckImages,
    Shards,
    Stored,
    gathered,
    read_source,
    write_input,
)
from m4forge.pipeline.runner import Runner
from m4forge.rules.licenses import allows
from m4forge.rules.pools import unit_of
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.report import SourceReport
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.base import Source
from m4forge.sources.io.image_files import is_file
from m4forge.sources.question_groups import QuestionGroups, named_group
from m4forge.sources.versions import VersionIndex
from m4forge.store.parts import KeyedParts, is_whole, notes_of, part_in, read_part, write_part
from m4forge.store.spool import Spool
from m4forge.store.workspace import Workspace

# Up to this many local samples or images are checked before any plan is made, so that a small
# source has all of its faults reported, and its plans waste no pairs on them.
_CHECKED_IN_ADVANCE = 2000
_COMPARED_AT_ONCE = 4000
_ONLY_CROWDS = (
    "every object is marked as a crowd; set `iscrowd` or <difficult> to 0 for single ones"
)


class SampleTable:
    """It holds their ids and hashes. The samples themselves lie in a file."""

    def __init__(
        self,
        name: str,
        source: Source,
        shards: Shards,
        recipe: Recipe,
        workspace: Workspace,
        runner: Runner,
    ) -> None:
        self._name, self._source, self._revision = name, source, shards.revision
        self._workspace, self._runner = workspace, runner
        self.drops: list[Drop] = []
        self._stored = Spool[str, Stored](workspace.scratch)
        self._digests: dict[str, str] = {}
        self._unchecked: set[str] = set()
        self._singles, self._groups = VersionIndex(), QuestionGroups()
        self._pairs: dict[str, str] = {}
        self._local = self._gather(shards.parts, recipe)

    def __contains__(self, id: object) -> bool:
        return id in self._digests

    def __iter__(self) -> Iterator[Sample]:
        """All that have not been dropped, in the order in which they were read."""
        return (stored.sample() for stored in self._stored.values())

    def __len__(self) -> int:
        return len(self._digests)

    def __getitem__(self, id: str) -> Sample:
        return self._stored[id].sample()

    def stored(self, id: str) -> Stored:
        return self._stored[id]

    def digest(self, ids: Iterable[str]) -> str:
        return digest([self._digests[id] for id in ids])

    @property
    def content(self) -> str:
        return self.digest(sorted(self._digests))

    @property
    def is_checked(self) -> bool:
        return not self._unchecked

    @cached_property
    def part(self) -> Path:
        """The samples as they were when it was first asked for, which all plans are made from."""
        part = part_in(self._workspace.parts("ingest"), code_of(CheckImages), self.content)
        if not is_whole(part):
            write_part(part, SAMPLES, ((d, *self._stored[id]) for id, d in self._in_order()))
        return part

    def report(self) -> SourceReport:
        return SourceReport(
            name=self._name,
            kind=self._source.kind,
            revision=self._revision,
            credit=self._source.credit,
            stands_in_for=self._source.stands_in_for,
            redistributable=self._source.redistributable,
            samples=len(self),
            dropped=count_drops(self.drops),
        )

    def check_in_advance(self) -> Callable[[], None]:
        local, self._local = self._local, []
        return self.check(local)

    def check(self, ids: Iterable[str]) -> Callable[[], None]:
        """Starts on their images. The function waits, and drops the faulty ones and the copies."""
        found = []
        for id in self._unchecked.intersection(ids):
            sample = self._stored[id].bare()
            states = [file_state(image.location) for image in sample.images]
            # Questions about one image come together, so that a job decodes it for them all.
            image = sample.images[0].name if sample.question else ""
            found.append((image, id, digest(self._digests[id], states)[:32]))
        wanted = {key: id for _, id, key in sorted(found)}
        new = [key for key in wanted if key not in self._checked] if wanted else []
        jobs = [
            CheckImages(
                self._name,
                self._checked.promise(keys),
                write_input(
                    self._workspace, SAMPLES, ((k, *self._stored[wanted[k]]) for k in keys)
                ),
                self._workspace,
            )
            for keys in self._runner.batches(new, fewest=16, most=256)
        ]
        pending = [self._runner.submit(job) for job in jobs]

        def finish() -> None:
            for done, (job, wait) in enumerate(zip(jobs, pending, strict=True), start=1):
                wait()
                job.samples.unlink()
                self._runner.progress("check images", self._name, done, len(jobs))
            keys = list(wanted)
            for start in range(0, len(keys), _COMPARED_AT_ONCE):
                self._take({key: wanted[key] for key in keys[start : start + _COMPARED_AT_ONCE]})
            if wanted and self._groups:
                self._regroup_questions(filter(self.__contains__, wanted.values()))

        return finish

    def annotate(self, annotator: Annotator, most: int | None) -> None:
        """Plans go by annotations, so every image is checked and labelled before the first.

        Given the `most` images to label, it forgets the samples beyond them.
        """
        if not self._source.annotate:
            return
        for id, _ in self._in_order() if most else ():
            if most and most > 0:
                most -= len(self._stored[id].bare().images)
            else:
                self._drop(id)
                self._unchecked.discard(id)
        self.check(list(self._unchecked))()
        # Look-alikes come last, as objects may bring new samples.
        for kind in sorted(set(self._source.annotate), reverse=True) if len(self) else ():
            for id, *stored in read_part(annotator.part(kind, self, self.content), *SAMPLES.names):
                self._put(id, Stored(*stored))

    def amend(self, id: str, **changes: object) -> None:
        """Before any plan is made."""
        self._put(id, self._stored[id].changed(**changes))

    @cached_property
    def _checked(self) -> KeyedParts:
        folder = self._workspace.parts("ingest") / fingerprint(code_of(CheckImages), self._name)
        return KeyedParts(folder, is_file)

    def _in_order(self) -> list[tuple[str, str]]:
        return sorted(self._digests.items())

    def _gather(self, parts: Sequence[Path], recipe: Recipe) -> list[str]:
        """Returns the ids of those to check in advance."""
        local: list[str] = []
        images: set[str] = set()
        for row in gathered(self._source, parts):
            if isinstance(row, Drop):
                self.drops.append(row)
                continue
            sample = row.bare()
            files = [image for image in sample.images if not is_url(image.location)]
            if absent := [image.name for image in files if not is_file(image.location)]:
                self.drops.append(Drop("missing image", absent[0]))
            elif sample.id in self:
                self.drops.append(Drop("listed twice", sample.id))
                self._put(sample.id, _with_answers_of(sample, self._stored[sample.id]))
            elif not allows(recipe.licenses, sample.license):
                self.drops.append(Drop(f"its licence is not allowed ({sample.license})", sample.id))
            else:
                self._put(sample.id, row, sample)
                local += [sample.id] * (len(files) == len(sample.images))
                if len(images) <= _CHECKED_IN_ADVANCE:
                    images.update(image.location for image in sample.images)
        self._unchecked = set(self._digests)
        # Tasks pass over crowds, and their own reasons for making nothing would not say so.
        if not any(notes_of(part)["has_singles"] for part in parts):
            crowded = (one.sample() for one in self._stored.values() if one.objects != b"[]")
            self.drops += (
                Drop(_ONLY_CROWDS, f"{one.id}: {thing.category}")
                for one in crowded
                for thing in one.objects
            )
        return local if min(len(self), len(images)) <= _CHECKED_IN_ADVANCE else []

    def _put(self, id: str, stored: Stored, bare: Sample | None = None) -> None:
        self._stored[id], self._digests[id] = stored, stored.digest()
        # Unlike images, depth maps are not hashed.
        if depths := (bare or stored.bare()).depths:
            states = [file_state(depth.location) for depth in depths if depth]
            self._digests[id] = digest(self._digests[id], states)[:32]

    def _drop(self, id: str) -> None:
        del self._stored[id], self._digests[id]

    def _take(self, ids: dict[str, str]) -> None:
        """`ids` are by their keys. Of two copies, the earlier one stays."""
        taken: dict[str, tuple[Sample, bytes]] = {}
        columns = "fields", "objects", "drops", "thumbnail"
        for key, fields, objects, drops, thumbnail in self._checked.rows(ids, *columns):
            self.drops += (Drop(*drop) for drop in json.loads(drops))
            self._unchecked.remove(ids[key])
            if fields is None:
                self._drop(ids[key])
            else:
                taken[key] = (stored := Stored(fields, objects)).bare(), thumbnail
                self._put(ids[key], stored, taken[key][0])
        checked = [taken[key] for key in ids if key in taken]
        self._groups.add(pair for pair in checked if pair[0].question)
        for copy, original in self._find_copies([p for p in checked if not p[0].question]).items():
            self._drop(copy)
            self.drops.append(Drop("copy of another image", f"{copy} (of {original})"))

    def _regroup_questions(self, ids: Iterable[str]) -> None:
        leaders = self._groups.leaders()
        for id in ids:
            sample = self._stored[id].bare()
            group = leaders.get(named_group(sample), named_group(sample))
            if sample.question and group != sample.group:
                self._put(id, self._stored[id].changed(group=group), sample)

    def _find_copies(self, checked: Sequence[tuple[Sample, bytes]]) -> dict[str, str]:
        copies = {}
        for sample in (sample for sample, _ in checked if len(sample.images) > 1):
            # Pairs may well share a first image, so only the very same files make a copy.
            files = digest([image.sha256 for image in sample.images])
            if (original := self._pairs.setdefault(files, sample.id)) != sample.id:
                copies[sample.id] = original
        alike = self._singles.add([pair for pair in checked if len(pair[0].images) == 1])
        for version, original in alike.versions.items():
            self._keep_together(original, version)
        return copies | alike.copies

    def _keep_together(self, original: str, version: str) -> None:
        """In one pool and one split, unless the source says where each belongs."""
        unit = unit_of(self._stored[original].bare())
        for id in (original, version):
            if not ((sample := self._stored[id].bare()).group or sample.identity):
                self._put(id, self._stored[id].changed(group=unit), sample)


def open_tables(
    sources: dict[str, Source],
    recipe: Recipe,
    workspace: Workspace,
    runner: Runner,
    most_annotated: int | None = None,
) -> dict[str, SampleTable]:
    """All sources are worked on at once."""
    reading = {
        name: read_source(name, source, recipe.seed, workspace, runner)
        for name, source in sources.items()
    }
    tables, checking = {}, []
    for name, source in sources.items():
        tables[name] = SampleTable(name, source, reading[name](), recipe, workspace, runner)
        checking.append(tables[name].check_in_advance())
    for finish in checking:
        finish()
    for name, table in tables.items():
        table.annotate(Annotator(name, recipe.vision, workspace, runner), most_annotated)
    return tables


def _with_answers_of(repeat: Sample, stored: Stored) -> Stored:
    """What a repeat of a question gives as its answer must not become a distractor."""
    kept = stored.bare()
    ours, theirs = kept.question, repeat.question
    if not ours or not theirs or (ours.text, kept.images) != (theirs.text, repeat.images):
        return stored
    given = dict.fromkeys((*ours.accepted, theirs.answer, *theirs.accepted))
    accepted = tuple(answer for answer in given if answer and answer != ours.answer)
    return stored.changed(question=ours.model_copy(update={"accepted": accepted}))
