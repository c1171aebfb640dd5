"""The stage `select_and_audit`: makes an entry's items from its chosen records, and judges them."""

import hashlib
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pydantic import TypeAdapter

from m4forge.audit.benchmark import Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.embeddings import with_embeddings
from m4forge.audit.image_features import measure, rearranged
from m4forge.audit.items import as_question, files_shown
from m4forge.audit.judging import Case, Judgement, Terms, graded, judge
from m4forge.audit.probe import PROBES
from m4forge.audit.sampling import in_parts, probed_rows
from m4forge.audit.validity import faults_in
from m4forge.exports.columns import Carried
from m4forge.exports.naming import PathNames, neutral_names
from m4forge.pipeline.fingerprints import code_of, fingerprint
from m4forge.pipeline.generate import files_of, load_record
from m4forge.pipeline.runner import Job
from m4forge.review.edits import Edits
from m4forge.review.requeue import Queued
from m4forge.rules.options import assign_letters, key_places, lettered
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Generator
from m4forge.rules.twins.families import Families
from m4forge.schemas.base import Model
from m4forge.schemas.drops import Drop, DropCount, count_drops
from m4forge.schemas.record import SPLITS, Item, Record
from m4forge.store.images import ImageStore
from m4forge.store.parts import (
    BYTES,
    FILES,
    FLAG,
    NUMBER,
    TEXT,
    TEXTS,
    is_whole,
    notes_of,
    part_in,
    read_part,
    rows_with,
    write_part,
)
from m4forge.store.plain_data import load_data
from m4forge.store.spool import Spool

REJECTED = "rejected in review"

CHOSEN = pa.schema({"id": TEXT, "key": TEXT, "part": TEXT, "finished": BYTES})
"""A record, its draw's row and part, and what it has become if a model made its options."""
_ITEMS = pa.schema(
    [
        *zip(Queued._fields, (TEXT, TEXT, TEXT, FLAG, TEXT, TEXT), strict=True),
        *{"drawn_as": TEXT, "split": TEXT, "group": TEXT, "path_names": TEXTS}.items(),
        *{"weight": NUMBER, "features": BYTES, FILES: TEXTS}.items(),
    ]
)
_JUDGEMENT = TypeAdapter(Judgement)


class EntryNotes(Model):
    """The notes of an entry's part, whose rows are its items in the order of the release."""

    content: str
    """A hash of the items."""
    built: int
    twins: int
    flagged: int
    licenses: list[tuple[str, str, int]]
    """How many items each source has under each set of licences."""
    carried: Carried
    dropped: tuple[DropCount, ...]
    rejected: list[Queued]
    """Made again, but rejected in review before; others were drawn in their place."""
    judgement: Judgement | None


@dataclass(frozen=True)
class Probing:
    terms: Terms
    tasks: int
    """How many the audit has, for its correction."""
    later_attempts: int
    pretrained: bool = False
    seed: int = 0
    """Another gives fresh folds."""
    is_whole: bool = False
    """Whether the probes see every item of a large entry, as they must to repair it."""
    beside: Path | None = None
    """Another part of items, which these are judged together with."""


class _Row(NamedTuple):
    content: str
    group: str
    path_names: Sequence[str]
    features: bytes | None

    @property
    def item(self) -> Item:
        return Item.model_validate_json(self.content)


@dataclass(frozen=True)
class SelectAndAudit(Job):
    stage = "select_and_audit"

    rng: KeyedRng
    store: ImageStore
    probing: Probing | None
    task: Generator | None = None
    chosen: Path | None = None
    """Its `part` column names files in the folder `generated`."""
    generated: Path = Path()
    edits: Edits = field(default_factory=Edits)
    rejected: frozenset[str] = frozenset()
    """By the ids that the build gives, before any edit."""
    twinned: Mapping[str, bool] = field(default_factory=dict)
    set_aside: Sequence[Item] = ()
    """The rejected items of records that were not chosen for that reason."""
    authored: Sequence[Item] = ()

    def run(self) -> None:
        tally, rows = _Tally(), Spool[int, _Row](self.output.parent)

        def notes() -> object:
            return EntryNotes(
                content=tally.content.hexdigest(),
                built=tally.licenses.total(),
                twins=tally.twins,
                flagged=tally.flagged,
                licenses=[(*terms, count) for terms, count in tally.licenses.items()],
                carried=tally.carried,
                dropped=count_drops(tally.drops),
                rejected=list(map(Queued.of, assign_letters(tally.rejected, self.rng))),
                judgement=self._judged(rows, self.probing) if self.probing and rows else None,
            ).model_dump(mode="json")

        write_part(self.output, _ITEMS, self._selected(tally, rows), notes)

    def _selected(self, tally: "_Tally", rows: Spool[int, _Row]) -> Iterator[tuple[object, ...]]:
        """The part's rows. What it knows of each item is freed before the probes need the room."""
        records, names = _Records(self._chosen(), self.output.parent), PathNames()
        for item, record in self._lettered(self._made(records, tally)):
            queued, files = Queued.of(item), list(files_of(item))
            row = _Row(queued.content, item.group_id, names.of(item), records.features_of(record))
            if self.probing:
                rows[len(rows)] = row
            tally.add(item, queued.content)
            weight = sum(self.store.path(file).stat().st_size for file in files)
            placing = records.drawn_as(record), item.split, row.group, row.path_names
            yield *queued, *placing, weight, row.features, files

    def _made(self, records: Mapping[str, Record], tally: "_Tally") -> Iterator[tuple[Item, str]]:
        """Each with the id of its record."""
        if self.task is None:
            yield from ((item, item.id) for item in self.authored)
            return
        families = Families(records, self.task, self.rng, self.rejected, self.twinned)
        for first, record in families.items():
            yield from ((item, record) for item in self.edits.apply([first]))
        tally.drops = [*families.dropped, *(Drop(REJECTED, twin.id) for twin in families.rejected)]
        tally.rejected = [*self.set_aside, *families.rejected]

    def _lettered(self, made: Iterable[tuple[Item, str]]) -> Iterator[tuple[Item, str]]:
        """In the order of the release."""
        loose, order = Spool[int, tuple[str, str]](self.output.parent), list[str]()

        def spooled() -> Iterator[Item]:
            for item, record in made:
                loose[len(order)] = item.model_dump_json(exclude_defaults=True), record
                order.append(f"{SPLITS.index(item.split)}{item.id}")
                yield item

        places = key_places(spooled(), self.rng)
        for at in sorted(range(len(order)), key=order.__getitem__):
            content, record = loose[at]
            yield lettered(Item.model_validate_json(content), places[at], self.rng), record

    def _chosen(self) -> Iterator[tuple[str, str, Path, bytes | None]]:
        rows = read_part(self.chosen, *CHOSEN.names) if self.chosen else ()
        path_of = lru_cache(None)(self.generated.joinpath)
        return ((id, key, path_of(part), finished) for id, key, part, finished in rows)

    def _judged(self, rows: Spool[int, _Row], probing: Probing) -> Judgement:
        """A verdict in review that changes none of these items does not have them judged again."""
        if probing.beside:
            for row in read_part(probing.beside, *_Row._fields):
                rows[len(rows)] = _Row(*row)
        content = hashlib.sha256()
        for row in rows.values():
            content.update(row.content.encode())
        code = code_of(SelectAndAudit, *PROBES.all().values())
        # The features follow from the items, and from whether their task took them from the files.
        from_files = bool(self.task and self.task.unanswerable)
        inputs = fingerprint(replace(probing, beside=None), from_files, content.hexdigest())
        part = part_in(self.output.parent, code, inputs)
        if not is_whole(part):
            judgement = judge(self._case(rows, probing))
            if judgement.audit.n < len(rows):
                # Every item needs its difficulty, and to embed them all would take hours.
                parts = in_parts([row.group for row in rows.values()])
                levels = ChainMap(*(graded(self._dataset(rows, own, 0)) for own in parts))
                judgement = judgement._replace(difficulty=dict(levels))
            write_part(part, notes=lambda: _JUDGEMENT.dump_python(judgement, mode="json"))
        return _JUDGEMENT.validate_python(notes_of(part))

    def _case(self, rows: Mapping[int, _Row], probing: Probing) -> Case:
        probed = (
            range(len(rows)) if probing.is_whole else probed_rows(r.group for r in rows.values())
        )
        dataset = self._dataset(rows, probed, probing.seed)
        every = (row.item for row in rows.values()) if len(probed) < len(rows) else ()
        return Case(
            self.subject,
            with_embeddings(dataset, self.output.parent) if probing.pretrained else dataset,
            probing.terms,
            probing.tasks,
            list(faults_in((self._question(item, 0), files_shown(item)) for item in every)),
            [rows[at].path_names for at in probed],
            probing.later_attempts,
            total=len(rows),
        )

    def _dataset(self, rows: Mapping[int, _Row], chosen: Sequence[int], seed: int) -> AuditDataset:
        questions = [self._question(rows[at].item, at) for at in chosen]
        known = [
            rearranged(load_data(stored), question) if (stored := rows[at].features) else None
            for at, question in zip(chosen, questions, strict=True)
        ]
        fresh = iter(measure([one for one, own in zip(questions, known, strict=True) if not own]))
        return AuditDataset(questions, [own or next(fresh) for own in known], seed)

    def _question(self, item: Item, at: int) -> Question:
        return as_question(item, self.store, neutral_names(item, at + 1))


class _Records(Mapping[str, Record]):
    """The chosen records in their order, by the ids that they have once they are finished."""

    def __init__(self, chosen: Iterable[tuple[str, str, Path, bytes | None]], folder: Path) -> None:
        self._stored = Spool[str, tuple[bytes, bytes | None]](folder)
        self._drawn_as: dict[str, str] = {}
        wanted: dict[Path, dict[str, str]] = defaultdict(dict)
        for id, key, part, finished in chosen:
            if finished:
                self._drawn_as[own := load_record(finished).id] = id
                self._stored[own] = finished, None
            else:
                self._drawn_as[id] = id
                wanted[part][id] = key
        for part, keys in wanted.items():
            for key, *own in rows_with(set(keys.values()), part, "ids", "records", "features"):
                for id, record, features in zip(*own, strict=True):
                    if keys.get(id) == key and id not in self._stored:
                        self._stored[self._drawn_as[id]] = record, features

    def __getitem__(self, id: str) -> Record:
        return load_record(self._stored[id][0])

    def __iter__(self) -> Iterator[str]:
        return iter(self._drawn_as)

    def __len__(self) -> int:
        return len(self._drawn_as)

    def drawn_as(self, id: str) -> str | None:
        return self._drawn_as.get(id)

    def features_of(self, id: str) -> bytes | None:
        return self._stored.get(id, (b"", None))[1]


class _Tally:
    def __init__(self) -> None:
        self.content, self.licenses = hashlib.sha256(), Counter[tuple[str, str]]()
        self.twins, self.flagged, self.carried = 0, 0, Carried()
        self.drops: list[Drop] = []
        self.rejected: list[Item] = []

    def add(self, item: Item, content: str) -> None:
        self.content.update(content.encode())
        self.licenses[item.source, item.license] += 1
        self.twins += not item.answerable
        self.flagged += bool(item.flags)
        self.carried.add(item)


def items_in(part: Path) -> Iterator[Item]:
    return (Item.model_validate_json(content) for (content,) in read_part(part, "content"))
