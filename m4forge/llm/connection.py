"""The SDK's client, with faults as values."""

import asyncio
import json
from collections.abc import Awaitable
from typing import TypeVar

import openai

from m4forge.llm.faults import Fault, fault_of, raise_if_denied
from m4forge.llm.session import Session

T = TypeVar("T")

_CONNECT_SECONDS = 10


class Connection:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.sdk = openai.AsyncOpenAI(
            api_key=session.endpoint.key(),
            base_url=session.endpoint.url,
            # Our own retries pass through the budget and the rate limits.
            max_retries=0,
            timeout=openai.Timeout(
                None, connect=min(_CONNECT_SECONDS, session.settings.timeout / 2)
            ),
        )

    async def attempt(self, request: Awaitable[T], seconds: float) -> T | Fault:
        try:
            # The SDK's timeout is for each read, so a trickling reply would never meet it.
            result = await asyncio.wait_for(request, seconds)
        except (openai.APIError, TimeoutError, json.JSONDecodeError, UnicodeDecodeError) as error:
            fault = fault_of(error, self.session.endpoint)
        else:
            self._note_contact()
            return result
        if fault.status:
            self._note_contact()
        # Raised out here, so that the SDK's exception does not ride along as the context.
        raise_if_denied(fault, self.session.endpoint)
        return fault

    def _note_contact(self) -> None:
        self.session.server_reached = True
        self.session.unreachable_in_a_row = 0
