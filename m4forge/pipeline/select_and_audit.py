"""The stage `select_and_audit`: makes an entry's items from its chosen records, and judges them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pydantic import TypeAdapter

from m4forge.audit.benchmark import Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import ImageFeatures, measure, rearranged
from m4forge.audit.items import as_question, files_shown
from m4forge.audit.judging import Case, Judgement, Terms, judge
from m4forge.audit.probe import PROBES
from m4forge.audit.sampling import probed_rows
from m4forge.audit.validity import faults_in
from m4forge.exports.columns import Carried
from m4forge.exports.naming import PathNames, neutral_names
from m4forge.pipeline.fingerprints import code_of, fingerprint
from m4forge.pipeline.generate import files_of, load_record
from m4forge.pipeline.runner import Job
from m4forge.review.edits import Edits
from m4forge.review.requeue import Queued
from m4forge.rules.options import assign_letters, key_places, lettered, to_item
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Task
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
from m4forge.store.plain_data import dump_data, load_data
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


@dataclass(frozen=True)
class SelectAndAudit(Job):
    stage = "select_and_audit"

    rng: KeyedRng
    store: ImageStore
    probing: Probing | None
    task: Task | None = None
    chosen: Path | None = None
    """Its `part` column names files in the folder `generated`."""
    generated: Path = Path()
    edits: Edits | None = None
    rejected: frozenset[str] = frozenset()
    """By the ids that the build gives, before any edit."""
    set_aside: Sequence[Item] = ()
    """The rejected items of records that were not chosen for that reason."""
    authored: Sequence[Item] = ()

    def run(self) -> None:
        records = _Records(self._chosen(), self.output.parent)
        families = Families(records, self.task, self.rng, self.rejected) if self.task else None
        made = families.items() if families else ((item, item.id) for item in self.authored)
        loose = Spool[int, tuple[str, str]](self.output.parent)
        order: list[tuple[int, str, int]] = []

        def edited() -> Iterator[Item]:
            for first, record in made:
                for item in self.edits.apply([first]) if self.edits else [first]:
                    order.append((SPLITS.index(item.split), item.id, len(loose)))
                    loose[len(loose)] = item.model_dump_json(exclude_defaults=True), record
                    yield item

        places = key_places(edited(), self.rng)
        rows, tally, names = Spool[int, _Row](self.output.parent), _Tally(), PathNames()

        def finished() -> Iterator[tuple[object, ...]]:
            for _, _, at in sorted(order):
                content, record = loose[at]
                item = lettered(Item.model_validate_json(content), places[at], self.rng)
                queued, files = Queued.of(item), list(files_of(item))
                features = records.features_for(item, record, self.store)
                row = _Row(queued.content, item.group_id, names.of(item), features)
                if self.probing:
                    rows[len(rows)] = row
                tally.add(item, queued.content)
                weight = sum(self.store.path(file).stat().st_size for file in files)
                placing = records.drawn_as(record), item.split, row.group, row.path_names
                yield *queued, *placing, weight, features, files

        def notes() -> object:
            twins = families.rejected if families else []
            drops = [
                *(families.dropped if families else ()),
                *(Drop(REJECTED, t.id) for t in twins),
            ]
            return EntryNotes(
                content=tally.content.hexdigest(),
                built=len(order),
                twins=tally.twins,
                flagged=tally.flagged,
                licenses=[(*terms, count) for terms, count in tally.licenses.items()],
                carried=tally.carried,
                dropped=count_drops(drops),
                rejected=list(map(Queued.of, assign_letters([*self.set_aside, *twins], self.rng))),
                judgement=self._judged(rows, self.probing) if self.probing and rows else None,
            ).model_dump(mode="json")

        write_part(self.output, _ITEMS, finished(), notes)

    def _chosen(self) -> list[tuple[str, str, Path, bytes | None]]:
        rows = read_part(self.chosen, *CHOSEN.names) if self.chosen else ()
        path_of = lru_cache(None)(self.generated.joinpath)
        return [(id, key, path_of(part), finished) for id, key, part, finished in rows]

    def _judged(self, rows: Spool[int, _Row], probing: Probing) -> Judgement:
        """A verdict in review that changes none of these items does not have them judged again."""
        if probing.beside:
            for row in read_part(probing.beside, *_Row._fields):
                rows[len(rows)] = _Row(*row)
        content = hashlib.sha256()
        for row in rows.values():
            content.update(row.content.encode() + (row.features or b""))
        code = code_of(SelectAndAudit, *PROBES.all().values())
        settings = probing.terms, probing.tasks, probing.later_attempts, probing.seed
        part = part_in(
            self.output.parent, code, fingerprint(settings), probing.is_whole, content.hexdigest()
        )
        if not is_whole(part):
            judgement = judge(self._case(rows, probing))
            write_part(part, notes=lambda: _JUDGEMENT.dump_python(judgement, mode="json"))
        return _JUDGEMENT.validate_python(notes_of(part))

    def _case(self, rows: Mapping[int, _Row], probing: Probing) -> Case:
        def item_at(at: int) -> Item:
            return Item.model_validate_json(rows[at].content)

        def question_of(item: Item, at: int) -> Question:
            return as_question(item, self.store, neutral_names(item, at + 1))

        probed = (
            range(len(rows)) if probing.is_whole else probed_rows(r.group for r in rows.values())
        )
        questions = [question_of(item_at(at), at) for at in probed]
        stored = [rows[at].features for at in probed]
        unknown = [one for one, features in zip(questions, stored, strict=True) if not features]
        measured = iter(measure(unknown))
        features = [load_data(one) if one else next(measured) for one in stored]
        every = map(item_at, rows) if len(probed) < len(rows) else ()
        return Case(
            self.subject,
            AuditDataset(questions, features, probing.seed),
            probing.terms,
            probing.tasks,
            list(faults_in((question_of(item, 0), files_shown(item)) for item in every)),
            [rows[at].path_names for at in probed],
            probing.later_attempts,
            total=len(rows),
        )


class _Records(Mapping[str, Record]):
    """The chosen records in their order, by the ids that they have once they are finished."""

    def __init__(self, chosen: Sequence[tuple[str, str, Path, bytes | None]], folder: Path) -> None:
        self._stored = Spool[str, tuple[bytes, bytes | None]](folder)
        self._drawn_as: dict[str, str] = {}
        wanted: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for id, key, part, finished in chosen:
            if finished:
                self._drawn_as[own := load_record(finished).id] = id
                self._stored[own] = finished, None
            else:
                self._drawn_as[id] = id
                wanted[part][key].append(id)
        for part, ids in wanted.items():
            for key, own, records, features in rows_with(ids, part, "ids", "records", "features"):
                for id in ids[key]:
                    self._stored[id] = records[at := own.index(id)], features[at]

    def __getitem__(self, id: str) -> Record:
        return load_record(self._stored[id][0])

    def __iter__(self) -> Iterator[str]:
        return iter(self._drawn_as)

    def __len__(self) -> int:
        return len(self._drawn_as)

    def drawn_as(self, id: str) -> str | None:
        return self._drawn_as.get(id)

    def features_for(self, item: Item, id: str, store: ImageStore) -> bytes | None:
        """Those that were taken when its record was made, if they serve."""
        record, stored = self._stored.get(id, (b"", None))
        if stored is None:
            return None
        features: ImageFeatures = load_data(stored)
        was, now = as_question(to_item(load_record(record)), store), as_question(item, store)
        return (fitting := rearranged(features, was, now)) and dump_data(fitting)


class _Tally:
    def __init__(self) -> None:
        self.content, self.licenses = hashlib.sha256(), Counter[tuple[str, str]]()
        self.twins, self.flagged, self.carried = 0, 0, Carried()

    def add(self, item: Item, content: str) -> None:
        self.content.update(content.encode())
        self.licenses[item.source, item.license] += 1
        self.twins += not item.answerable
        self.flagged += bool(item.flags)
        self.carried.add(item)


def items_in(part: Path) -> Iterator[Item]:
    return (Item.model_validate_json(content) for (content,) in read_part(part, "content"))
