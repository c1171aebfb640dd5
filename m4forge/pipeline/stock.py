"""A source's samples during a build. Their images are taken in when a task first needs them."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

from m4forge.pipeline.fingerprints import Fingerprints, file_state
from m4forge.pipeline.pulling import Pulled
from m4forge.pipeline.runner import Runner
from m4forge.rules.licenses import by_license
from m4forge.rules.pools import unit_of
from m4forge.rules.splits import assign_samples
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.recipe import Recipe, SourceEntry
from m4forge.schemas.record import Split
from m4forge.schemas.report import SourceReport
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.image_checks import Checked, check_images
from m4forge.sources.question_groups import QuestionGroups
from m4forge.sources.versions import VersionIndex
from m4forge.store.cache import NO_CACHE, Cache, Entry
from m4forge.store.workspace import Workspace

# Up to this many local samples or images are checked before any plan is made, so that a small
# source has all of its faults reported, and its plans waste no pairs on them.
_CHECKED_IN_ADVANCE = 2000


class Stock:
    def __init__(
        self,
        name: str,
        source: SourceEntry,
        pulled: Pulled,
        recipe: Recipe,
        workspace: Workspace,
        runner: Runner,
        cache: Cache = NO_CACHE,
    ) -> None:
        self._name, self._source, self._recipe = name, source, recipe
        self._workspace = workspace
        self._runner, self._cache = runner, cache
        self._revision = pulled.revision
        allowed, refused = by_license(pulled.samples, recipe.licenses)
        self._samples = {sample.id: sample for sample in allowed}
        self._drops = [*pulled.drops, *refused]
        self._singles = VersionIndex()
        self._pairs: dict[str, str] = {}
        self._groups = QuestionGroups()
        images = {image.location for sample in allowed for image in sample.images}
        if min(len(allowed), len(images)) <= _CHECKED_IN_ADVANCE:
            self.take_in(sample for sample in allowed if not _is_remote(sample))

    @property
    def samples(self) -> list[Sample]:
        """All that have not been dropped."""
        return sorted(self._samples.values(), key=lambda sample: sample.id)

    @cached_property
    def splits(self) -> dict[str, Split]:
        """By sample id. Dealt once, so that all tasks on this source agree."""
        return assign_samples(self.samples, self._recipe.splits, self._recipe.seed)

    def get(self, id: str) -> Sample | None:
        return self._samples.get(id)

    def take_in(self, samples: Iterable[Sample]) -> None:
        known = (self.get(id) for id in sorted({sample.id for sample in samples}))
        wanted = [sample for sample in known if sample and not sample.images[0].sha256]
        # Questions about one image come together, so that a batch decodes it for them all.
        wanted.sort(key=lambda sample: sample.images[0].name if sample.question else "")
        intakes = self._intakes(wanted)
        for sample, checked in zip(wanted, intakes, strict=True):
            self._drops += checked.drops
            if checked.sample is None:
                del self._samples[sample.id]
            else:
                self._samples[sample.id] = checked.sample
        for copy, original in self._find_copies(intakes).items():
            del self._samples[copy]
            self._drops.append(Drop("copy of another image", f"{copy} (of {original})"))
        self._regroup_questions(intakes)
        if wanted and all(sample.images[0].sha256 for sample in self._samples.values()):
            self._singles = VersionIndex()  # No image is left to compare with its thumbnails.

    def report(self) -> SourceReport:
        return SourceReport(
            name=self._name,
            kind=self._source.kind,
            revision=self._revision,
            credit=self._source.credit,
            stands_in_for=self._source.stands_in_for,
            redistributable=self._source.redistributable,
            samples=len(self._samples),
            dropped=count_drops(self._drops),
        )

    def _intakes(self, wanted: Sequence[Sample]) -> list[Checked]:
        prints = Fingerprints("intake")
        keys = {s.id: prints.of(s, [file_state(i.location) for i in s.images]) for s in wanted}
        done: dict[str, Checked] = {}
        for id, key in keys.items():
            if (entry := self._cache.get(key)) and _is_at_hand(entry.value):
                done[id] = entry.value
        batches = self._runner.batches([s for s in wanted if s.id not in done], fewest=16, most=256)
        work = partial(check_images, self._workspace)
        results = self._runner.map("check images", self._name, work, batches)
        for batch, intakes in zip(batches, results, strict=True):
            new = {sample.id: checked for sample, checked in zip(batch, intakes, strict=True)}
            # A download that failed may work next time.
            self._cache.put(
                Entry(keys[id], checked) for id, checked in new.items() if checked.sample
            )
            done |= new
            self._runner.progress("check images", self._name, len(done), len(wanted))
        return [done[sample.id] for sample in wanted]

    def _regroup_questions(self, intakes: list[Checked]) -> None:
        asked = [
            (one.sample, one.thumbnail) for one in intakes if one.sample and one.sample.question
        ]
        if not asked:
            return
        self._groups.add(asked)
        for id, sample in self._samples.items():
            if sample.question and (group := self._groups.of(sample)) != sample.group:
                self._samples[id] = sample.model_copy(update={"group": group})

    def _find_copies(self, intakes: list[Checked]) -> dict[str, str]:
        singles, copies = [], {}
        for sample, _, thumbnail in intakes:
            if sample is None or sample.question:
                continue
            if len(sample.images) == 1:
                singles.append((sample, thumbnail))
            else:
                # Pairs may well share a first image, so only the very same files make a copy.
                files = digest([image.sha256 for image in sample.images])
                if (original := self._pairs.setdefault(files, sample.id)) != sample.id:
                    copies[sample.id] = original
        alike = self._singles.add(singles)
        for version, original in alike.versions.items():
            self._keep_together(self._samples[original], self._samples[version])
        return copies | alike.copies

    def _keep_together(self, original: Sample, version: Sample) -> None:
        """In one pool and one split, unless the source says where each belongs."""
        for sample in (original, version):
            if not (sample.group or sample.identity):
                self._samples[sample.id] = sample.model_copy(update={"group": unit_of(original)})


def _is_at_hand(checked: Checked) -> bool:
    return bool(checked.sample and all(file_state(one.location) for one in checked.sample.images))


def _is_remote(sample: Sample) -> bool:
    return any(is_url(image.location) for image in sample.images)
