"""An evaluation, from what is named on the command line to the run's file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from m4forge.audit.targets import Reading, read_benchmark
from m4forge.errors import InputError
from m4forge.evaluation.asking.cases import EvalSet
from m4forge.evaluation.asking.foreign import eval_set_of_benchmark
from m4forge.evaluation.asking.own import eval_set_of_release
from m4forge.evaluation.asking.requests import ask_all, posed
from m4forge.evaluation.judging import judged, plain_cases_missed, with_similarities
from m4forge.evaluation.protocol import Filters, Protocol
from m4forge.evaluation.run import Run
from m4forge.evaluation.run_files import keep
from m4forge.exports.naming import folder_name
from m4forge.exports.release import MANIFEST, Release, find_release, is_version
from m4forge.llm.client import Budget, Client
from m4forge.llm.request import CUT_SHORT
from m4forge.pipeline.models import client_with
from m4forge.pipeline.runner import Runner
from m4forge.schemas.llm import Usage, is_local
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace

LlmSection = Mapping[str, object]
"""As in a recipe."""

OVER_BUDGET = "The budget was reached. Raise it and run again to continue."


class Helpers(NamedTuple):
    judge: Client | None = None
    embedder: Client | None = None

    @classmethod
    def of(
        cls,
        judge: LlmSection | None,
        embedder: LlmSection | None,
        workspace: Workspace,
        budget: Budget,
    ) -> "Helpers":
        return cls(
            greedy_client(judge, workspace, "--judge", budget) if judge else None,
            client_with(embedder, workspace, "--embedder", budget) if embedder else None,
        )

    @property
    def judging(self) -> Usage | None:
        return self.judge.usage if self.judge else None

    @property
    def embedding(self) -> Usage | None:
        return self.embedder.usage if self.embedder else None

    @property
    def shortcoming(self) -> str | None:
        """Why the scores lack some of their verdicts."""
        if any(helper.usage.budget_reached for helper in self if helper):
            return OVER_BUDGET
        if self.judging and self.judging.failed:
            return (
                f"The judge gave no verdict on {self.judging.failed} replies. Run again to repeat "
                "only those. If they fail again, name another --judge."
            )
        return None

    def doubts(self) -> list[str]:
        """Of a local judge, which is often small, and costs nothing to test."""
        if not (self.judge and is_local(self.judge.settings.model)):
            return []
        missed, total = plain_cases_missed(self.judge)
        doubt = (
            f"Warning: the judge got {missed} of {total} plain test cases wrong, so scores "
            "that rest on its verdicts mean little. Name a stronger --judge."
        )
        return [doubt] * bool(missed)

    def read(self, run: Run, runner: Runner) -> Run:
        if self.judge:
            progress = partial(runner.progress, "judge", run.title)
            run = runner.call("judge", run.title, partial(judged, run, self.judge, progress))
        if self.embedder and run.protocol.ask == "caption":
            run = runner.call("embed", run.title, partial(with_similarities, run, self.embedder))
        return run


class Evaluated(NamedTuple):
    run: Run
    """Only the items that were asked for; the file may hold more."""
    file: Path
    notes: tuple[str, ...]
    helpers: Helpers

    @property
    def shortcoming(self) -> str | None:
        """Why the run is not whole."""
        if self.run.usage and self.run.usage.budget_reached:
            return OVER_BUDGET
        failures = [answer.failure for answer in self.run.answers if answer.failure]
        if cut := failures.count(CUT_SHORT):
            return (
                f"{len(failures)} requests failed, and {cut} of them were cut short at the token "
                "limit. Run again to repeat only those, or ask all anew with a higher --max-tokens."
            )
        if failures:
            return (
                f"{len(failures)} requests failed ({failures[0]}). Run again to repeat only those."
            )
        return self.helpers.shortcoming


def greedy_client(
    section: LlmSection, workspace: Workspace, flag: str, budget: Budget | None = None
) -> Client:
    return client_with({"temperature": 0, **section}, workspace, flag, budget)


def beside(model: Client, section: LlmSection | None) -> LlmSection | None:
    """At the model's endpoint, unless it names another. The model's key goes to no other."""
    if section is None:
        return None
    url = str(model.settings.base_url)
    is_elsewhere = str(section.get("base_url", url)).rstrip("/") != url.rstrip("/")
    shared = {"concurrency"} | (set() if is_elsewhere else {"base_url", "api_key_env", "prices"})
    return {**model.settings.model_dump(include=shared), **section}


def run_evaluation(
    target: str,
    client: Client,
    protocol: Protocol,
    filters: Filters,
    helpers: Helpers,
    reading: Reading,
    workspace: Workspace,
    runner: Runner,
    aside: Path | None = None,
) -> Evaluated:
    """The run is kept with the benchmark's others, unless it is to be kept `aside`."""
    if protocol.ask == "free_form" and not helpers.judge:
        raise InputError("Free-form answers are scored by a judge. Name one with --judge.")
    if protocol.ask == "caption" and not any(helpers):
        raise InputError("Captions are scored by a --judge, an --embedder or both. Name one.")
    model = client.name
    with opened(target, reading, workspace) as (eval_set, store, folder):
        pose = partial(runner.progress, "prepare", "")
        cases = eval_set.chosen(filters)
        turns, drops = runner.call(
            "prepare", "", lambda: posed(eval_set, cases, protocol, store, pose)
        )
        ask = partial(runner.progress, "ask", model)
        run = runner.call(
            "ask", model, lambda: ask_all(eval_set, turns, drops, protocol, client, ask)
        )
    file = keep(run, folder := aside or folder)
    if any(helpers):
        keep(run := helpers.read(run, runner), folder)
    return Evaluated(run, file, (*eval_set.notes, *helpers.doubts()), helpers)


@contextmanager
def opened(
    target: str, reading: Reading, workspace: Workspace
) -> Iterator[tuple[EvalSet, ImageStore, Path]]:
    """With a store for pictures that lasts as long, and the folder for its runs."""
    path = Path(target)
    with TemporaryDirectory(prefix="m4forge-eval-") as scratch:
        store = ImageStore(Path(scratch) / "images")
        if (is_version(target) and not path.exists()) or (path / MANIFEST).is_file():
            release = Release.at(find_release(target, workspace))
            eval_set = eval_set_of_release(release, workspace.images, store)
            folder = runs_folder(release, workspace)
        else:
            eval_set = eval_set_of_benchmark(read_benchmark(target, reading, Path(scratch)), store)
            folder = workspace.evaluations / folder_name(str(eval_set.benchmark))
        workspace.create()
        yield eval_set, store, folder


def runs_folder(release: Release, workspace: Workspace) -> Path:
    version = release.manifest.version
    is_own = release.folder == workspace.release(version)
    return workspace.evaluations / (
        version if is_own else folder_name(f"{release.manifest.name} {version}")
    )
