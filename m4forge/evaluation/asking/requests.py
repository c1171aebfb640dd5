"""Asks a model a benchmark's items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from m4forge.errors import InputError
from m4forge.evaluation.asking.cases import Case, EvalSet, Unaskable
from m4forge.evaluation.asking.posing import Turn, turns_of
from m4forge.evaluation.marking import is_missing
from m4forge.evaluation.protocol import Protocol
from m4forge.evaluation.run import Answer, Run
from m4forge.llm.client import Client, Failure, Progress, Reply
from m4forge.llm.request import CUT_SHORT, REFUSED
from m4forge.schemas.drops import Drop, count_drops
from m4forge.store.images import ImageStore

_GREEDY = {"temperature": 0, "reasoning_effort": None, "detail": None}


def posed(
    eval_set: EvalSet,
    cases: Sequence[Case],
    protocol: Protocol,
    store: ImageStore,
    progress: Progress,
) -> tuple[list[Turn], list[Drop]]:
    turns, drops = list[Turn](), list(eval_set.dropped)
    for done, case in enumerate(cases, 1):
        try:
            turns += list(turns_of(case, protocol, store))
        except Unaskable as reason:
            drops.append(Drop(str(reason), f"{case.task}/{case.id}"))
        progress(done, len(cases))
    if not turns:
        why = "".join(f"\n  {drop.count} x {drop.reason}" for drop in count_drops(drops))
        raise InputError(f"No item of {eval_set.benchmark} can be asked this way.{why}")
    return turns, drops


def ask_all(
    eval_set: EvalSet,
    turns: Sequence[Turn],
    drops: Sequence[Drop],
    protocol: Protocol,
    client: Client,
    progress: Progress,
) -> Run:
    def is_useful(turn: Turn, reply: Reply) -> bool:
        return _answered(turn, reply, protocol.ask).failure is None

    requests = [replace(turn.request, is_useful=partial(is_useful, turn)) for turn in turns]
    replies, settings = client.ask_all(requests, progress), client.settings
    sampling = settings.model_dump(include=set(_GREEDY))
    sampling["temperature"] = settings.temperature_for(settings.model)
    return Run(
        model=client.name,
        benchmark=eval_set.benchmark,
        protocol=protocol,
        sampling={name: value for name, value in sampling.items() if value != _GREEDY[name]},
        usage=client.usage,
        left_out=count_drops(drops),
        answers=tuple(map(partial(_answered, ask=protocol.ask), turns, replies)),
    )


def _answered(turn: Turn, result: Reply | Failure, ask: str) -> Answer:
    # A reply with words in it fails only by being cut off.
    reason = result.reason if isinstance(result, Failure) else CUT_SHORT
    answer = turn.unanswered
    if said := result.said:
        found = {"reply": said.text, "cut": said.cut, "refused": reason == REFUSED}
        answer = answer.model_copy(update=found)
    if is_missing(answer, ask):
        return answer.model_copy(update={"reply": None, "failure": reason})
    return answer
