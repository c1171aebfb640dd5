"""Holds old replies against another release's keys."""

from m4forge.errors import InputError
from m4forge.evaluation.asking.own import benchmark_of
from m4forge.evaluation.run import Answer, Run, sorted_options, wording_of
from m4forge.exports.release import Release
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.record import LETTERS, Item

REWORDED = "its question or options were corrected since"


def rescored(run: Run, release: Release) -> Run:
    """Withdrawn items go. A reply to a question that now reads otherwise is missing."""
    if not all(answer.wording for answer in run.answers):
        raise InputError(
            f"{run.title} is in M4Bench's layout, which cannot show whether a question has changed "
            "since. Give --against the file that `m4forge eval` wrote."
        )
    items = {(row.item.task, row.item.root): row.item for row in release.rows}
    version, answers, drops = release.manifest.version, [], set()
    for answer in run.answers:
        if item := items.get((answer.task, answer.root or answer.id)):
            answers.append(_against(answer, item))
        else:
            drops.add(Drop(f"is not in {version}", f"{answer.task}/{answer.id}"))
    if not answers:
        raise InputError(f"{run.title} answered {run.benchmark}, and none of that is in {version}.")
    left_out = (*run.left_out, *count_drops(drops))
    return run.with_answers(answers, benchmark=benchmark_of(release.manifest), left_out=left_out)


def _against(answer: Answer, item: Item) -> Answer:
    changes: dict[str, object] = {
        "id": item.id,
        "root": item.edited_from,
        "group": item.group_id,
        "answerable": item.answerable,
        "twin": item.counterpart_id,
    }
    if wording_of(item) != answer.wording:
        return answer.model_copy(update=changes | {"reply": None, "failure": REWORDED})
    rank = sorted_options(item).index(item.render(item.answer))
    if (key := LETTERS[answer.ranks.index(rank)]) == answer.key:
        return answer.model_copy(update=changes)
    # The reference reasoning led to the old key.
    return answer.model_copy(update=changes | {"key": key, "paths": ()}).with_verdict(process=None)
