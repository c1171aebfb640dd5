"""The `evaluate` flow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.artifacts import create_table_artifact

from m4forge.audit.targets import Reading
from m4forge.errors import M4ForgeError
from m4forge.evaluation.protocol import Filters, Protocol
from m4forge.evaluation.scores import marked
from m4forge.flows.tasks import run_stage
from m4forge.pipeline.evaluating import Helpers, greedy_client, run_evaluation
from m4forge.pipeline.runner import Result, Runner
from m4forge.pipeline.scoring import run_remarks, score_table
from m4forge.store.workspace import Workspace


class _StagesAsTasks(Runner):
    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        return run_stage(stage, subject, function)


@flow(name="evaluate", persist_result=False)
def evaluate(
    version: str,
    model: str,
    workspace: str = "workspace",
    llm: dict[str, Any] | None = None,
    protocol: Protocol | None = None,
    filters: Filters | None = None,
    judge: dict[str, Any] | None = None,
    embedder: dict[str, Any] | None = None,
) -> Path:
    """Runs a model on a benchmark, as `m4forge eval` does. Returns the run's file.

    Args:
        version: A release in the workspace, `draft`, or a benchmark that `audit` can read.
        model: As its endpoint names it.
        workspace: The folder for the releases, the replies and the runs.
        llm: The rest of a recipe's `llm` section, such as `base_url`. Never a key. Its
            `budget_usd` covers the judge and the embedder too.
        protocol: How the items are asked.
        filters: Which of them are.
        judge: An `llm` section for the model that reads what rules cannot.
        embedder: An `llm` section for the model that embeds captions.
    """
    place, logger = Workspace.at(workspace), get_run_logger()
    client = greedy_client({**(llm or {}), "model": model}, place, "llm")
    done = run_evaluation(
        version,
        client,
        protocol or Protocol(),
        filters or Filters(),
        Helpers.of(judge, embedder, place, client.budget),
        Reading(),
        place,
        _StagesAsTasks(),
    )
    [scored] = marked([done.run])
    header, rows = score_table(scored, "task")
    create_table_artifact([dict(zip(header, row, strict=True)) for row in rows], key="scores")
    for remark in (*done.notes, *run_remarks(scored), f"Wrote {done.file}"):
        logger.info(remark)
    if done.shortcoming:
        raise M4ForgeError(done.shortcoming)
    return done.file
