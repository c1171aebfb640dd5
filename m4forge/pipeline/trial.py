"""Makes a task's items and nothing else: no queue and no release."""

from dataclasses import dataclass

from m4forge.audit.judging import Terms
from m4forge.pipeline.entry import Entry
from m4forge.pipeline.quotas import Context, Quotas
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import SampleTable, open_tables
from m4forge.pipeline.select_and_audit import Probing, items_in
from m4forge.rules.task import Generator
from m4forge.schemas.audit import TaskAudit
from m4forge.schemas.record import Item
from m4forge.schemas.report import TaskReport
from m4forge.store.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    items: list[Item]
    report: TaskReport
    samples: SampleTable
    audit: TaskAudit | None


def try_tasks(
    recipe: CheckedRecipe,
    workspace: Workspace,
    runner: Runner,
    audits: bool = False,
    most_annotated: int | None = None,
) -> list[Trial]:
    context = Context(recipe.settings, workspace, runner)
    tables = open_tables(recipe.sources, recipe.settings, workspace, runner, most_annotated)

    def tried(task: Generator) -> Trial:
        quotas = Quotas(task, task.record_count, tables[task.source], context, measures=audits)
        probing = Probing(Terms(task.compares_images, task.waive), 1, 0) if audits else None
        selected = Entry(task, quotas, context).select(probing)()
        judgement = selected.notes.judgement
        items = list(items_in(selected.part))
        return Trial(
            items, selected.report, tables[task.source], judgement.audit if judgement else None
        )

    return list(map(tried, recipe.tasks))


def try_task(
    recipe: CheckedRecipe, workspace: Workspace, runner: Runner, audits: bool = False
) -> Trial:
    """Of a recipe with one entry."""
    [trial] = try_tasks(recipe, workspace, runner, audits)
    return trial
