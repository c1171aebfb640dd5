"""Sends calls in batches, in as many rounds as the budget and the queue's limit demand."""

import asyncio
import json
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any

from openai.types import Batch

from m4forge.errors import M4ForgeError
from m4forge.llm.batch_api import ROUTE, BatchApi, Receipt
from m4forge.llm.call import Call
from m4forge.llm.completion import Completion, read_completion
from m4forge.llm.connection import Connection
from m4forge.llm.direct import DirectSender
from m4forge.llm.faults import Fault, raise_if_denied, reason_for
from m4forge.llm.request import BUDGET_REACHED, LOST_IN_BATCH, REJECTED, Failure
from m4forge.llm.session import Deliver

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000  # The API takes 200 MB.
FIRST_POLL_SECONDS = 0.25

_LONGEST_POLL_SECONDS = 60
_ENDED = ("completed", "failed", "expired", "cancelled")

_log = logging.getLogger("m4forge.llm")


class BatchSender:
    def __init__(self, connection: Connection, deliver: Deliver) -> None:
        self._connection = connection
        self._session = connection.session
        self._api = BatchApi(connection)
        self._deliver = deliver
        self._open: dict[str, Call] = {}

    async def send_all(self, calls: Sequence[Call]) -> None:
        self._open = {call.key: call for call in calls}
        earlier = [
            await self._api.confirm(receipt)
            for receipt in self._api.receipts()
            if self._open.keys() & receipt.expected_input_tokens.keys()
        ]
        await self._wait_for(earlier)
        await self._send_pilots()
        while chosen := self._next_round():
            receipts = []
            for model in dict.fromkeys(call.model for call in chosen):
                for lines, expected in self._files([c for c in chosen if c.model == model]):
                    receipts.append(await self._api.submit(model, lines, expected))
            await self._wait_for(receipts)
        for call in list(self._open.values()):
            self._settle(call, Failure(BUDGET_REACHED))

    async def _send_pilots(self) -> None:
        """One call of each kind goes directly, to learn now what a batch would tell in a day."""
        pilots: dict[object, Call] = {}
        for call in self._open.values():
            if call.kind not in self._session.answered_kinds:
                pilots.setdefault(call.kind, call)

        def settle_if_sent(call: Call, result: Completion | Failure) -> None:
            if result != Failure(BUDGET_REACHED):
                self._settle(call, result)

        # A rerun must not spend at full price what the budget refused at half.
        if self._next_round():
            await DirectSender(self._connection, settle_if_sent).send_all(list(pilots.values()))

    def _next_round(self) -> list[Call]:
        ledger = self._session.ledger
        dollars, tokens = ledger.spare, self._session.settings.batch_tokens or math.inf
        chosen: list[Call] = []
        for call in self._open.values():
            dollars -= ledger.reservation(call.sketch, batched=True)
            tokens -= ledger.likely_input(call.sketch)
            if dollars < 0 or (tokens < 0 and chosen):
                break
            chosen.append(call)
        return chosen

    def _files(self, calls: Sequence[Call]) -> Iterator[tuple[bytes, dict[str, int]]]:
        lines = bytearray()
        expected: dict[str, int] = {}
        for call in calls:
            body = call.body()
            row = {"custom_id": call.key, "method": "POST", "url": ROUTE, "body": body}
            line = f"{json.dumps(row)}\n".encode()
            if len(line) > MOST_BYTES:
                self._settle(call, Failure(REJECTED))
                continue
            if len(expected) == MOST_REQUESTS or len(lines) + len(line) > MOST_BYTES:
                yield bytes(lines), expected
                lines, expected = bytearray(), {}
            lines += line
            expected[call.key] = call.input_tokens
        if expected:
            yield bytes(lines), expected

    async def _wait_for(self, receipts: list[Receipt]) -> None:
        for receipt in receipts:
            _log.info("Waiting for the batch %s.", receipt.batch_id)
        seconds = FIRST_POLL_SECONDS
        while receipts:
            running = []
            for receipt in receipts:
                batch = await self._api.state(receipt)
                if batch.status in _ENDED:
                    await self._collect(receipt, batch)
                else:
                    running.append(receipt)
            if receipts := running:
                await asyncio.sleep(seconds)
                seconds = min(2 * seconds, _LONGEST_POLL_SECONDS)

    async def _collect(self, receipt: Receipt, batch: Batch) -> None:
        faults = {}
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for row in await self._api.results(receipt, file_id):
                key = str(row.get("custom_id"))
                if key in receipt.expected_input_tokens and not self._keep(receipt, key, row):
                    faults[key] = self._fault_in(row)
        await self._api.close(receipt)
        if batch.status == "failed":
            raise self._refusal(batch)
        for key in receipt.expected_input_tokens:
            if call := self._open.get(key):
                fault = faults.get(key, Fault(LOST_IN_BATCH, f"{batch.id} is {batch.status}"))
                raise_if_denied(fault, self._session.endpoint)
                self._session.explain_once(fault.reason, fault.detail)
                self._settle(call, Failure(fault.reason))

    def _keep(self, receipt: Receipt, key: str, row: dict[str, Any]) -> bool:
        completion = read_completion(
            (row.get("response") or {}).get("body"),
            receipt.model,
            receipt.expected_input_tokens[key],
            batched=True,
            scrub=self._session.endpoint.without_key,
        )
        if completion and (call := self._open.get(key)):
            self._session.keep(call, completion)
            self._settle(call, completion)
        elif completion:
            # Paid for by an earlier run, and perhaps wanted by a later one.
            self._session.cache.put(key, completion)
        return completion is not None

    def _fault_in(self, row: dict[str, Any]) -> Fault:
        response = row.get("response") or {}
        said = str(row.get("error") or response.get("body"))
        status = response.get("status_code") or 0
        return Fault(reason_for(status, said), self._session.endpoint.quote(said), status)

    def _refusal(self, batch: Batch) -> M4ForgeError:
        errors = (batch.errors.data if batch.errors else None) or []
        said = " ".join(f"{error.message} ({error.code})" for error in errors[:3])
        cure = " Set `batch_tokens` below that limit." if "token_limit" in said else ""
        return M4ForgeError(
            f"The batch {batch.id} failed: {self._session.endpoint.quote(said)}.{cure}"
        )

    def _settle(self, call: Call, result: Completion | Failure) -> None:
        del self._open[call.key]
        self._deliver(call, result)
