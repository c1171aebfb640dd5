"""Vectors for texts, cached like replies."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from m4forge.errors import M4ForgeError
from m4forge.llm.connection import Connection
from m4forge.llm.faults import Fault, raise_if_misconfigured
from m4forge.llm.pacing import backoff
from m4forge.llm.session import Session
from m4forge.schemas.base import digest
from m4forge.store.files import replacing_file

_AT_A_TIME = 32


def embed(session: Session, texts: Sequence[str]) -> list[list[float]]:
    if new := [text for text in dict.fromkeys(texts) if not _kept(session, text)]:
        # The caller's thread may be running an event loop of its own.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _fetch(session, new)).result()
    return [_kept(session, text) for text in texts]


def _kept(session: Session, text: str) -> list[float]:
    """Empty if the cache lacks it, or a power cut has damaged its file."""
    try:
        return list(json.loads(_path(session, text).read_bytes()))
    except (FileNotFoundError, ValueError):
        return []


def _path(session: Session, text: str) -> Path:
    key = digest(session.endpoint.url, session.settings.model, text)
    return session.cache.root / "embeddings" / key[:2] / f"{key}.json"


async def _fetch(session: Session, texts: Sequence[str]) -> None:
    connection = Connection(session)
    async with connection.sdk:
        for start in range(0, len(texts), _AT_A_TIME):
            some = texts[start : start + _AT_A_TIME]
            for text, vector in zip(some, await _vectors(connection, some), strict=True):
                with replacing_file(_path(session, text)) as partial:
                    partial.write_text(json.dumps(vector))


async def _vectors(connection: Connection, texts: Sequence[str]) -> list[list[float]]:
    settings, endpoint = connection.session.settings, connection.session.endpoint
    body = {"model": settings.model, "input": list(texts), "encoding_format": "float"}
    for failures in range(settings.retries + 1):
        request = connection.sdk.post("/embeddings", body=body, cast_to=object)
        reply: Any = await connection.attempt(request, settings.timeout)
        if not isinstance(reply, Fault):
            break
        raise_if_misconfigured(reply, endpoint, settings.model)
        if not reply.may_pass or failures == settings.retries:
            raise M4ForgeError(f"{endpoint.url} gave no embeddings: {reply.reason}. {reply.detail}")
        await asyncio.sleep(reply.wait or backoff(failures))
    try:
        vectors = {one["index"]: list(map(float, one["embedding"])) for one in reply["data"]}
        return [vectors[index] for index in range(len(texts))]
    except (LookupError, TypeError, ValueError):
        raise M4ForgeError(f"{endpoint.url} sent something other than embeddings.") from None
