"""Audits a benchmark that is in memory, and adds the model's probes to any audit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product
from pathlib import Path

from m4forge.audit.benchmark import Benchmark, Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.embeddings import with_embeddings
from m4forge.audit.image_features import ImageFeatures, measure
from m4forge.audit.items import as_question
from m4forge.audit.judging import Case, Judgement, Terms, judge
from m4forge.audit.model_probes import HOW, guess, with_guesses
from m4forge.audit.probe import BLIND_MODEL
from m4forge.audit.sampling import probed_rows
from m4forge.audit.validity import faults_across_splits, faults_of
from m4forge.audit.verdicts import under_waivers, widened, with_leaks
from m4forge.errors import M4ForgeError
from m4forge.llm.client import Client
from m4forge.perception.encoders import fetch_encoders
from m4forge.pipeline.runner import Runner
from m4forge.rules.pools import grouped
from m4forge.schemas.audit import TOO_FEW, AuditReport
from m4forge.schemas.drops import Drop
from m4forge.schemas.row import Row
from m4forge.store.images import ImageStore

MODEL_FAILED = "The model's probes were skipped."
_UNASKED = "It takes the model's probes too to call a task clean."


@dataclass(frozen=True)
class Audit:
    benchmark: Benchmark
    terms: Mapping[str, Terms] = field(default_factory=dict)
    path_names: Mapping[str, Sequence[Sequence[str | None]]] = field(default_factory=dict)
    """By task: the descriptive names of each question's images."""
    is_capped: bool = False
    """Whether the probes see a sample of a large task, as in a build. That suits only our own
    rows, whose order says nothing."""

    @classmethod
    def of_rows(
        cls, name: str, terms: Mapping[str, Terms], rows: Sequence[Row], store: ImageStore
    ) -> "Audit":
        tasks = grouped(rows, lambda row: row.item.task)
        questions = {
            task: [as_question(row.item, store, row.names["neutral"]) for row in own]
            for task, own in tasks.items()
        }
        names = {task: [row.names["path-named"] for row in own] for task, own in tasks.items()}
        return cls(Benchmark(name, questions), terms, names, is_capped=True)

    def run(
        self, runner: Runner, cache: Path, client: Client | None = None, most: int = 0
    ) -> AuditReport:
        """`cache` keeps embeddings. The model, if there is one, tries `most` questions a task."""
        tasks = self.benchmark.tasks
        datasets = {task: _measured(task, own, runner) for task, own in tasks.items()}
        shared = faults_across_splits(datasets)
        later = len(HOW) * bool(client and most)
        cases = [self._case(task, datasets[task], shared.get(task, []), later) for task in tasks]
        pretrained, notes = fetch_encoders()
        for at, case in enumerate(cases if pretrained else ()):
            runner.progress("embed images", "", at, len(cases))
            cases[at] = replace(case, dataset=with_embeddings(case.dataset, cache))
            runner.progress("embed images", "", at + 1, len(cases))
        judgements = {}
        for task, judgement in zip(tasks, runner.map(judge, cases), strict=True):
            judgements[task] = judgement
            runner.progress("audit", "", len(judgements), len(tasks))
        judgements = with_model(judgements, tasks.__getitem__, self.terms, client, most, runner)
        notes = [*self.benchmark.notes, *notes]
        return audit_report(self.benchmark.name, judgements, self.terms, notes)

    def _case(self, task: str, dataset: AuditDataset, shared: list[Drop], later: int) -> Case:
        faults, total = [*self.benchmark.faults.get(task, ()), *shared], len(dataset)
        names = self.path_names.get(task, ())
        if (
            self.is_capped
            and len(rows := probed_rows(str(q.group) for q in dataset.questions)) < total
        ):
            faults += faults_of(dataset)
            questions, features = dataset.questions, dataset.image_features
            dataset = AuditDataset([questions[at] for at in rows], [features[at] for at in rows])
            names = [names[at] for at in rows]
        terms, tasks = self.terms.get(task, Terms()), len(self.benchmark.tasks)
        return Case(task, dataset, terms, tasks, faults, names, later, total)


def with_model(
    judgements: Mapping[str, Judgement],
    questions_of: Callable[[str], Iterable[Question]],
    terms: Mapping[str, Terms],
    client: Client | None,
    most: int,
    runner: Runner,
) -> dict[str, Judgement]:
    """Adds the model's probes. A task on which they fail is not shown clean."""
    judged = dict(judgements)
    if client is None or not most:
        return judged
    trouble = None
    for task, probe in product(judged, HOW):
        compares = terms.get(task, Terms()).holds_to_comparing(questions_of(task))
        if probe != BLIND_MODEL and not compares:
            continue
        if trouble is None:
            stage = f"probe with {probe}"
            progress = partial(runner.progress, stage, task)
            try:
                guesses = runner.call(
                    stage, task, partial(guess, probe, questions_of(task), most, client, progress)
                )
                how = HOW[probe].format(client.name)
                judged[task] = with_guesses(judged[task], questions_of(task), probe, how, guesses)
                continue
            except M4ForgeError as error:
                trouble = str(error)
        audit = judged[task].audit
        notes = tuple(dict.fromkeys([*audit.notes, f"{MODEL_FAILED} {trouble}"]))
        if audit.verdict == "clean":
            judged[task] = judged[task].amended(verdict=TOO_FEW, notes=(_UNASKED, *notes))
        else:
            judged[task] = judged[task].amended(notes=notes)
    return judged


def audit_report(
    name: str,
    judgements: Mapping[str, Judgement],
    terms: Mapping[str, Terms],
    notes: Sequence[str] = (),
) -> AuditReport:
    audits = []
    for task, (audit, *_) in judgements.items():
        own = terms.get(task, Terms())
        audit = widened(audit, own.wider) if own.wider else audit
        audits.append(under_waivers(with_leaks(audit, own.leaks), own.waivers))
    return AuditReport(name=name, tasks=tuple(audits), notes=tuple(notes))


def _measured(task: str, questions: Sequence[Question], runner: Runner) -> AuditDataset:
    # Questions that share an image go to one thread, which decodes it once.
    order = sorted(range(len(questions)), key=lambda at: _kinship(questions[at]))
    batches = runner.batches([questions[at] for at in order], fewest=32, most=500)
    has_files = any(image.file for question in questions for image in question.images)
    found: list[list[ImageFeatures]] = []
    for batch in runner.map(measure, batches):
        found.append(batch)
        if has_files:
            runner.progress("measure images", task, sum(map(len, found)), len(questions))
    features = dict(zip(order, chain.from_iterable(found), strict=True))
    return AuditDataset(questions, [features[at] for at in range(len(questions))])


def _kinship(question: Question) -> tuple[str, list[str]]:
    return question.group or "", [str(image.file) for image in reversed(question.images)]
