"""OpenAI's Batch API, and the receipts on disk by which a later run finds its batches."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any, Final, TypeVar

from openai.types import Batch
from pydantic import ValidationError

from m4forge.errors import InputError, M4ForgeError
from m4forge.llm.connection import Connection
from m4forge.llm.faults import RERUN_CONTINUES, Fault
from m4forge.llm.pacing import backoff
from m4forge.schemas.base import Model, digest
from m4forge.store.files import replacing_file

T = TypeVar("T")

ROUTE: Final = "/v1/chat/completions"

_TRANSFER_SECONDS = 3600


class Receipt(Model):
    url: str
    model: str
    expected_input_tokens: dict[str, int]
    """By the cache key of each request."""
    file_id: str
    batch_id: str | None = None
    """None until the server has confirmed the batch, which may exist all the same."""


class BatchApi:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sdk = connection.sdk
        self._session = connection.session
        self._url = connection.session.endpoint.url
        self._folder = connection.session.cache.root / "batches"

    def receipts(self) -> Iterator[Receipt]:
        for path in sorted(self._folder.glob("*.json")):
            try:
                receipt = Receipt.model_validate_json(path.read_bytes())
            except ValidationError:
                raise InputError(
                    f"{path} is damaged. Delete it to send that batch's requests again."
                ) from None
            if receipt.url == self._url:
                yield receipt

    async def submit(self, model: str, lines: bytes, expected: dict[str, int]) -> Receipt:
        file = await self._insist(
            lambda: self._sdk.files.create(file=("m4forge.jsonl", lines), purpose="batch"),
            f"{self._url} took no batch file. If it has no Batch API, remove `batch`.",
        )
        receipt = Receipt(
            url=self._url, model=model, expected_input_tokens=expected, file_id=file.id
        )
        self._save(receipt)
        return await self.confirm(receipt, maybe_created=False)

    async def confirm(self, receipt: Receipt, maybe_created: bool = True) -> Receipt:
        """Creates the batch, unless a request whose answer we missed has done so."""
        if receipt.batch_id:
            return receipt

        async def find_or_create() -> Batch:
            nonlocal maybe_created
            if maybe_created:
                async for batch in self._sdk.batches.list(limit=100):
                    if batch.input_file_id == receipt.file_id:
                        return batch
            maybe_created = True
            return await self._sdk.batches.create(
                input_file_id=receipt.file_id, endpoint=ROUTE, completion_window="24h"
            )

        batch = await self._insist(find_or_create, self._lost(receipt))
        confirmed = receipt.model_copy(update={"batch_id": batch.id})
        self._save(confirmed)
        return confirmed

    async def state(self, receipt: Receipt) -> Batch:
        return await self._insist(
            lambda: self._sdk.batches.retrieve(str(receipt.batch_id)), self._lost(receipt)
        )

    async def results(self, receipt: Receipt, file_id: str) -> list[dict[str, Any]]:
        file = await self._insist(lambda: self._sdk.files.content(file_id), self._lost(receipt))
        rows = []
        for line in file.content.splitlines():
            try:
                rows.append(json.loads(line))
            except ValueError:
                continue  # Its request is counted as lost.
        return [row for row in rows if isinstance(row, dict)]

    async def close(self, receipt: Receipt) -> None:
        self._path(receipt).unlink(missing_ok=True)
        # The uploaded images would fill the account's storage. If this fails, they only stay.
        deletion = self._sdk.files.delete(receipt.file_id)
        await self._connection.attempt(deletion, self._session.settings.timeout)

    async def _insist(self, request: Callable[[], Awaitable[T]], if_rejected: str) -> T:
        failures = 0
        while isinstance(
            result := await self._connection.attempt(request(), _TRANSFER_SECONDS), Fault
        ):
            if not result.may_pass or result.status == 501:
                raise M4ForgeError(f"{if_rejected} The server said: {result.detail}")
            if failures >= self._session.settings.retries:
                raise M4ForgeError(
                    f"The Batch API at {self._url} is not answering ({result.detail}). "
                    + RERUN_CONTINUES
                )
            await asyncio.sleep(backoff(failures) if result.wait is None else result.wait)
            failures += 1
        return result

    def _lost(self, receipt: Receipt) -> str:
        return (
            f"{self._url} rejects the batch in {self._path(receipt)}. Use the key that submitted "
            "it, or delete that file to send its requests again."
        )

    def _save(self, receipt: Receipt) -> None:
        with replacing_file(self._path(receipt)) as partial:
            partial.write_text(receipt.model_dump_json(), encoding="utf-8")

    def _path(self, receipt: Receipt) -> Path:
        return self._folder / f"{digest(receipt.url, receipt.file_id)[:16]}.json"
