"""How often the rules, alone and with a judge, read a reply as M4Bench's own evaluator did.

uv run python benchmarks/judge_agreement.py OUTPUTS hf:HuggingFaceTB/SmolLM2-360M-Instruct

OUTPUTS is M4Bench's folder of published replies. The judge's are cached in ./workspace.
"""

import sys

from m4forge.evaluation.judging import judged
from m4forge.evaluation.marking import marks_of
from m4forge.evaluation.run_files import read_runs
from m4forge.pipeline.evaluating import greedy_client
from m4forge.schemas.record import LETTERS
from m4forge.store.workspace import Workspace


def recorded(answer):
    return answer.recorded if answer.recorded in list(LETTERS[: len(answer.options)]) else None


def main(outputs, model):
    workspace = Workspace.at("workspace")
    judge, runs = (
        greedy_client({"model": model}, workspace, "judge"),
        read_runs([outputs], workspace),
    )
    alone = [mark for run in runs for mark in marks_of(run)]
    helped = [mark for run in runs for mark in marks_of(judged(run, judge, lambda *_: None))]
    for name, marks in {"Rules alone": alone, f"With {judge.name}": helped}.items():
        agreed = sum(mark.letter == recorded(mark.answer) for mark in marks)
        print(f"{name}: {agreed} of {len(marks)} ({agreed / len(marks):.1%})")
    asked = [mark for mark in helped if mark.judged]
    for name, is_lettered in {"a letter": True, "none": False}.items():
        own = [mark for mark in asked if bool(recorded(mark.answer)) == is_lettered]
        agreed = sum(mark.letter == recorded(mark.answer) for mark in own)
        none = sum(mark.letter is None for mark in own)
        print(f"Judged, where the record has {name}: {agreed} of {len(own)} agree; {none} say none")
    print(f"Failed requests: {judge.usage.failed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
