"""Sends calls one by one, several at a time, within the budget and the rate limits."""

import asyncio
from collections.abc import Sequence

from m4forge.errors import M4ForgeError
from m4forge.llm.call import Call
from m4forge.llm.completion import Completion, read_completion, read_edit
from m4forge.llm.connection import Connection
from m4forge.llm.faults import RERUN_CONTINUES, Fault, raise_if_misconfigured
from m4forge.llm.pacing import backoff
from m4forge.llm.request import (
    BUDGET_REACHED,
    CONNECTION_FAILED,
    RATE_LIMITED,
    SERVER_FAULT,
    TIMED_OUT,
    Failure,
)
from m4forge.llm.session import Deliver

_MOST_UNREACHABLE_IN_A_ROW = 10


class DirectSender:
    def __init__(self, connection: Connection, deliver: Deliver) -> None:
        self._connection = connection
        self._session = connection.session
        self._deliver = deliver
        self._reserved: dict[str, float] = {}
        self._admission = asyncio.Lock()
        self._released = asyncio.Event()
        self._out_of_money = False

    async def send_all(self, calls: Sequence[Call]) -> None:
        waiting = iter(calls)

        async def work() -> None:
            for call in waiting:
                self._deliver(call, await self._send(call))

        workers = [asyncio.create_task(work()) for _ in range(self._session.settings.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _send(self, call: Call) -> Completion | Failure:
        session, failures = self._session, 0
        while await self._reserve(call):
            try:
                result = await self._post(call)
                if isinstance(result, Completion):
                    session.keep(call, result)
                    session.answered_kinds.add(call.kind)
                    return result
                raise_if_misconfigured(result, session.endpoint, call.model)
                if result.reason == TIMED_OUT:
                    session.ledger.forfeit(self._reserved[call.key])
            finally:
                del self._reserved[call.key]
                self._released.set()
            last = failures >= session.settings.retries or not result.may_pass
            if result.reason == CONNECTION_FAILED and (last or failures):
                self._raise_if_unreachable(result, last)
            wait = backoff(failures) if result.wait is None else result.wait
            if result.reason == RATE_LIMITED:
                session.pacer.pause(wait)
            if last:
                session.explain_once(result.reason, result.detail)
                return Failure(result.reason)
            await asyncio.sleep(wait)
            failures += 1
        return Failure(BUDGET_REACHED)

    async def _reserve(self, call: Call) -> bool:
        """Admits calls in order and refuses only with none in flight, so a rerun stops alike."""
        ledger = self._session.ledger
        async with self._admission:
            while not self._out_of_money:
                amount = ledger.reservation(call.sketch, batched=False)
                fits = amount + sum(self._reserved.values()) <= ledger.spare
                if fits and not (self._reserved and self._must_go_alone(call)):
                    self._reserved[call.key] = amount
                    return True
                if self._reserved:
                    self._released.clear()
                    await self._released.wait()
                else:
                    self._out_of_money = True
        return False

    def _must_go_alone(self, call: Call) -> bool:
        """Some models count thirty times the usual tokens for an image; one reply tells."""
        budgeted = self._session.settings.budget_usd is not None
        return budgeted and call.kind not in self._session.answered_kinds

    async def _post(self, call: Call) -> Completion | Fault:
        session, expected = self._session, call.input_tokens
        await session.pacer.turn(expected + call.max_tokens)
        if mask := call.request.mask:
            edit = self._connection.sdk.images.edit(**call.edit_form(mask))
            reply = await self._connection.attempt(edit, session.settings.timeout)
            if isinstance(reply, Fault):
                return reply
            return read_edit(reply, call.model, expected, call.max_tokens)
        # Untyped, since compatible servers leave out fields that the SDK's types promise.
        request = self._connection.sdk.post("/chat/completions", body=call.body(), cast_to=object)
        body = await self._connection.attempt(request, session.settings.timeout)
        if isinstance(body, Fault):
            return body
        completion = read_completion(
            body, call.model, expected, batched=False, scrub=session.endpoint.without_key
        )
        return completion or Fault(SERVER_FAULT, session.endpoint.quote(f"it sent {body}"))

    def _raise_if_unreachable(self, fault: Fault, given_up: bool) -> None:
        session = self._session
        if not session.server_reached:
            raise M4ForgeError(
                f"Cannot reach {session.endpoint.url} ({fault.detail}). Start the server, or "
                "correct the model's `base_url`."
            )
        session.unreachable_in_a_row += given_up
        if session.unreachable_in_a_row >= _MOST_UNREACHABLE_IN_A_ROW:
            raise M4ForgeError(f"{session.endpoint.url} has stopped answering. {RERUN_CONTINUES}")
