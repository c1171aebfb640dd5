"""Vectors for texts, cached like replies."""

import asyncio
import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from m4forge.errors import M4ForgeError, encodable
from m4forge.llm.completion import Completion
from m4forge.llm.connection import Connection
from m4forge.llm.faults import Fault, raise_if_misconfigured
from m4forge.llm.pacing import backoff
from m4forge.llm.request import TIMED_OUT
from m4forge.llm.session import Session
from m4forge.llm.tokens import CHARACTERS_PER_TOKEN, Sketch
from m4forge.schemas.base import digest
from m4forge.schemas.llm import is_local
from m4forge.store.files import replacing_file

_AT_A_TIME = 32


def embed(session: Session, texts: Sequence[str]) -> dict[str, list[float]]:
    vectors = {text: vector for text in texts if (vector := _kept(session, text))}
    for text in vectors:
        session.ledger.count([text], _bill(session, [text]), cached=True)
    new = [text for text in dict.fromkeys(texts) if text not in vectors]
    if new and is_local(session.settings.model):
        from m4forge.llm import local

        _keep(session, new, local.vectors(session, new))
        session.ledger.count(new, _bill(session, new), cached=False)
    elif new:
        # The caller's thread may be running an event loop of its own.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _fetch(session, new)).result()
    return vectors | {text: vector for text in new if (vector := _kept(session, text))}


def _sketch(texts: Sequence[str]) -> Sketch:
    return Sketch(sum(len(encodable(text).encode()) for text in texts), (), 0)


def _bill(session: Session, texts: Sequence[str], tokens: int | None = None) -> Completion:
    """By our estimate where the server's count is unknown, as it is for a cached vector."""
    expected = math.ceil(_sketch(texts).characters / CHARACTERS_PER_TOKEN) or 1
    return Completion(
        model=session.settings.model,
        text="",
        refused=False,
        cut=False,
        input_tokens=tokens or expected,
        output_tokens=0,
        expected_input_tokens=expected,
        batched=False,
    )


def _kept(session: Session, text: str) -> list[float]:
    """Empty if the cache lacks it, or a power cut has damaged its file."""
    try:
        return list(json.loads(_path(session, text).read_bytes()))
    except (FileNotFoundError, ValueError):
        return []


def _keep(session: Session, texts: Sequence[str], vectors: Sequence[list[float]]) -> None:
    for text, vector in zip(texts, vectors, strict=True):
        with replacing_file(_path(session, text)) as partial:
            partial.write_text(json.dumps(vector))


def _path(session: Session, text: str) -> Path:
    key = digest(session.server_of(session.settings.model), session.settings.model, text)
    return session.cache.root / "embeddings" / key[:2] / f"{key}.json"


async def _fetch(session: Session, texts: Sequence[str]) -> None:
    connection = Connection(session)
    async with connection.sdk:
        for start in range(0, len(texts), _AT_A_TIME):
            some = texts[start : start + _AT_A_TIME]
            if (vectors := await _vectors(connection, some)) is None:
                session.ledger.budget_reached = True
                return
            _keep(session, some, vectors)


async def _vectors(connection: Connection, texts: Sequence[str]) -> list[list[float]] | None:
    """None if the budget cannot pay for them."""
    session = connection.session
    settings, endpoint, ledger = session.settings, session.endpoint, session.ledger
    reserved = ledger.reservation(_sketch(texts), batched=False)
    body = {"model": settings.model, "input": list(texts), "encoding_format": "float"}
    for failures in range(settings.retries + 1):
        if reserved > ledger.spare:
            return None
        request = connection.sdk.post("/embeddings", body=body, cast_to=object)
        reply: Any = await connection.attempt(request, settings.timeout)
        if not isinstance(reply, Fault):
            break
        if reply.reason == TIMED_OUT:
            ledger.forfeit(reserved)
        raise_if_misconfigured(reply, endpoint, settings.model)
        if not reply.may_pass or failures == settings.retries:
            raise M4ForgeError(f"{endpoint.url} gave no embeddings: {reply.reason}. {reply.detail}")
        await asyncio.sleep(reply.wait or backoff(failures))
    try:
        tokens = (reply.get("usage") or {}).get("prompt_tokens")
        ledger.count(texts, _bill(session, texts, tokens), cached=False)
        vectors = {one["index"]: list(map(float, one["embedding"])) for one in reply["data"]}
        return [vectors[index] for index in range(len(texts))]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise M4ForgeError(f"{endpoint.url} sent something other than embeddings.") from None
