"""Answers calls with a model in this process, one at a time."""

from collections.abc import Callable, Iterable
from threading import Lock
from typing import Any

from m4forge.errors import encodable
from m4forge.llm.call import Call
from m4forge.llm.completion import Completion
from m4forge.llm.request import REJECTED, Failure
from m4forge.llm.session import Deliver, Session
from m4forge.llm.structure import schema_of
from m4forge.perception.language import ChatModel, Rejected
from m4forge.perception.networks import TextEncoder

_held: dict[object, Any] = {}
_alone = Lock()


def answer(session: Session, calls: Iterable[Call], deliver: Deliver) -> None:
    for call in calls:
        try:
            completion = _completion(session, call)
        except Rejected as why:
            session.explain_once(REJECTED, str(why), call.model)
            deliver(call, Failure(REJECTED))
        else:
            session.keep(call, completion)
            deliver(call, completion)


def vectors(session: Session, texts: list[str]) -> list[list[float]]:
    with _alone:
        encoder = _model(TextEncoder, session.checkpoint(session.settings.model))
        return list(encoder(list(map(encodable, texts))).tolist())


def _completion(session: Session, call: Call) -> Completion:
    request, settings = call.request, session.settings
    with _alone:
        model = _model(ChatModel, session.checkpoint(call.model), settings.detail == "low")
        written = model.reply(
            encodable(call.system_prompt),
            [encodable(part) if isinstance(part, str) else part for part in request.content],
            schema_of(request.reply) if request.reply and settings.structured_output else None,
            call.max_tokens,
            settings.temperature,
            seed=int(call.key[:8], 16),
        )
    return Completion(
        model=call.model,
        refused=False,
        expected_input_tokens=call.input_tokens,
        batched=False,
        **written._asdict(),
    )


def _model(kind: Callable[..., Any], *arguments: object) -> Any:
    """The last one is let go before the next is loaded, as a GPU may hold only one."""
    if (key := (kind, *arguments)) not in _held:
        _held.clear()
        _held[key] = kind(*arguments)
    return _held[key]
