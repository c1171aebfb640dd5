"""An Inspect AI task over the samples beside this file."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Score,
    Scorer,
    Target,
    accuracy,
    grouped,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState, generate

from m4forge.exports.replies import chosen_letter

FOLDER = Path(__file__).resolve().parent


@task
def benchmark(only: str | list[str] | None = None) -> Task:
    """`only` names the tasks to run. Default: all."""
    about = json.loads((FOLDER / "benchmark.json").read_bytes())
    names = about["tasks"] if only is None else only
    # The command line makes a number of a name like 2024.
    wanted = list(map(str, names if isinstance(names, list) else [names]))
    if unknown := [name for name in wanted if name not in about["tasks"]]:
        raise ValueError(f"There is no task '{unknown[0]}'. Choose from {about['tasks']}.")
    samples = json_dataset(str(FOLDER / "samples.jsonl"), name=about["name"])
    return Task(
        dataset=samples.filter(lambda sample: (sample.metadata or {})["task"] in wanted),
        # multiple_choice() would move the images ahead of the text that introduces them.
        solver=generate(),
        scorer=chosen_option(),
        name=about["name"],
        version=about["version"],
    )


# The prefix keeps a task that is named accuracy apart from the metric.
@scorer(
    metrics=[
        accuracy(),
        stderr(),
        grouped(
            accuracy(),
            "task",
            all="groups",
            all_label="mean of tasks",
            name_template="task {group_name}",
        ),
    ]
)
def chosen_option() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        options = [choice.value for choice in state.choices]
        letter = chosen_letter(state.output.completion, options, state.metadata["reply_format"])
        if letter is None:
            return Score(value=NOANSWER, explanation="The reply picks no single option.")
        return Score(value=CORRECT if letter == target.text else INCORRECT, answer=letter)

    return score
