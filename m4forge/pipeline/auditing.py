"""The audit's two stages, over any benchmark: look at the images, then judge each task."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product

from m4forge.audit.benchmark import Benchmark, Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.image_features import Looks, look_at, looks_key
from m4forge.audit.items import RowQuestions
from m4forge.audit.judging import Case, Judgement, Terms
from m4forge.audit.model_probes import HOW, guess, with_guesses
from m4forge.audit.packing import PackedCase, judge_packed, pack
from m4forge.audit.probe import BLIND_MODEL, PROBES
from m4forge.audit.validity import faults_across_splits
from m4forge.audit.verdicts import under_waivers, widened, with_leaks
from m4forge.errors import M4ForgeError
from m4forge.llm.client import Client
from m4forge.pipeline.fingerprints import Fingerprints, code_of
from m4forge.pipeline.known_looks import KnownLooks
from m4forge.pipeline.runner import Runner
from m4forge.schemas.audit import TOO_FEW, AuditReport
from m4forge.schemas.drops import Drop
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.row import Row
from m4forge.store.cache import Cache, Entry
from m4forge.store.images import ImageStore

MODEL_FAILED = "The model's probes were skipped."
_UNASKED = "It takes the model's probes too to call a task clean."

_Keyed = tuple[Sequence[Question], list[str]]
"""A task's questions, and the `looks_key` of each."""


@dataclass(frozen=True)
class Audit:
    benchmark: Benchmark
    terms: Mapping[str, Terms] = field(default_factory=dict)
    path_names: Mapping[str, Sequence[Sequence[str | None]]] = field(default_factory=dict)
    """By task: the descriptive names of each question's images."""
    asks_a_model: bool = False
    """If so, the correction leaves room for its probes, which `with_model` runs."""
    cache: Cache = field(default_factory=Cache.in_memory)
    """Keeps what was seen of images, and the judgements of our own tasks."""

    @classmethod
    def of_rows(
        cls, recipe: Recipe, terms: Mapping[str, Terms], rows: Sequence[Row], store: ImageStore
    ) -> "Audit":
        tasks = RowQuestions(rows, store)
        names = {task: [row.names["path-named"] for row in own] for task, own in tasks.rows.items()}
        asks_a_model = bool(recipe.llm and recipe.audit.model_items)
        return cls(Benchmark(recipe.name, tasks), terms, names, asks_a_model)

    def run(
        self, runner: Runner, only: Collection[str] = (), seed: int = 0
    ) -> dict[str, Judgement]:
        """Another seed gives fresh folds."""
        tasks, subject = list(only or self.benchmark.tasks), ", ".join(only)
        keys = {task: key for task in tasks if (key := self._key(task, seed))}
        judgements = {task: old for task, key in keys.items() if (old := self._recalled(key))}
        unjudged = [task for task in tasks if task not in judgements]
        # All tasks' batches are handed out first, so that no worker waits between two tasks.
        looking = {task: self._start_looking(task, runner) for task in unjudged}
        packed, looks, foreign = {}, {}, {}
        for task in unjudged:
            questions, looks[task] = looking.pop(task)()
            packed[task] = pack(self._with_looks(questions, looks[task]))
            if task not in keys:  # Our own splits share no image.
                foreign[task] = self._with_looks(questions, looks[task])
        shared = faults_across_splits(foreign)
        cases = [PackedCase(self._case(task, seed, shared), packed[task]) for task in unjudged]
        # The largest first, so that no worker is left alone with it at the end.
        cases.sort(key=lambda case: -sum(map(len, case.questions)))
        for judgement in runner.map("audit", subject, judge_packed, cases):
            judgements[task := judgement.audit.task] = judgement
            if task in keys and not judgement.faults:
                self.cache.put([Entry(keys[task], (judgement, looks[task]))])
            runner.progress("audit", subject, len(judgements), len(tasks))
        return {task: judgements[task] for task in tasks}

    def with_model(
        self, judgements: Mapping[str, Judgement], client: Client | None, most: int, runner: Runner
    ) -> dict[str, Judgement]:
        """Adds the model's probes. A task on which they fail is not shown clean."""
        judged = dict(judgements)
        if client is None or not self.asks_a_model:
            return judged
        trouble = None
        for task, probe in product(judged, HOW):
            questions, terms = self.benchmark.tasks.get(task, ()), self.terms.get(task, Terms())
            if probe != BLIND_MODEL and not terms.holds_to_comparing(questions):
                continue
            if trouble is None:
                stage = f"probe with {probe}"
                work = partial(
                    guess, probe, questions, most, client, partial(runner.progress, stage, task)
                )
                try:
                    guesses = runner.call(stage, task, work)
                    how = HOW[probe].format(client.settings.model)
                    judged[task] = with_guesses(judged[task], questions, terms, probe, how, guesses)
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

    def report(self, judgements: Mapping[str, Judgement]) -> AuditReport:
        audits = []
        for task, (audit, *_) in judgements.items():
            terms = self.terms.get(task, Terms())
            audit = widened(audit, terms.wider) if terms.wider else audit
            audits.append(under_waivers(with_leaks(audit, terms.leaks), terms.waivers))
        return AuditReport(
            name=self.benchmark.name, tasks=tuple(audits), notes=tuple(self.benchmark.notes)
        )

    @cached_property
    def _known(self) -> KnownLooks:
        return KnownLooks(self.cache)

    def _key(self, task: str, seed: int) -> str | None:
        """For our own tasks. Other tasks enter only by their number, for the correction."""
        if not isinstance(tasks := self.benchmark.tasks, RowQuestions):
            return None
        terms, probes = self.terms.get(task), code_of(*PROBES.all().values())
        prints = Fingerprints("judgement", probes, task, terms, len(tasks), self.asks_a_model, seed)
        return prints.of(
            [prints.of_text(row.model_dump_json()) for row in tasks.rows.get(task, ())]
        )

    def _recalled(self, key: str) -> Judgement | None:
        if (entry := self.cache.get(key)) is None:
            return None
        judgement: Judgement = entry.value[0]
        # Asking for its looks keeps them from `gc`, for when some of its items change.
        return judgement if all(looks in self._known for looks in entry.value[1]) else None

    def _case(self, task: str, seed: int, shared: Mapping[str, Sequence[Drop]]) -> Case:
        return Case(
            task,
            AuditDataset((), (), seed),
            self.terms.get(task, Terms()),
            len(self.benchmark.tasks),
            [*self.benchmark.faults.get(task, ()), *shared.get(task, ())],
            self.path_names.get(task, ()),
            len(HOW) * self.asks_a_model,
        )

    def _with_looks(
        self, questions: Sequence[Question], keys: Sequence[str]
    ) -> Iterator[tuple[Question, Looks]]:
        for question, key in zip(questions, keys, strict=True):
            yield question, self._known.get(key) or look_at([question])[0]

    def _start_looking(self, task: str, runner: Runner) -> Callable[[], _Keyed]:
        """The function waits until its questions' looks are known."""
        questions = self.benchmark.tasks.get(task, ())
        keys = list(map(looks_key, questions))
        by_key = dict(zip(keys, questions, strict=True))
        unknown = [(question, key) for key, question in by_key.items() if key not in self._known]
        # Questions that share an image go to one worker, which decodes it once.
        unknown.sort(key=lambda pair: _kinship(pair[0]))
        batches = runner.batches(unknown, fewest=32, most=500)
        jobs = [[question for question, _ in batch] for batch in batches]
        results = runner.map("look at images", task, look_at, jobs)
        has_files = any(image.file for question, _ in unknown for image in question.images)

        def collect() -> _Keyed:
            done = 0
            for batch, looks in zip(batches, results, strict=True):
                self._known.add({key: one for (_, key), one in zip(batch, looks, strict=True)})
                done += len(batch)
                if has_files:
                    runner.progress("look at images", task, done, len(unknown))
            return questions, keys

        return collect


def _kinship(question: Question) -> tuple[str, list[str]]:
    return question.group or "", [str(image.file) for image in reversed(question.images)]
