"""When the next request may leave."""

import asyncio
import math
import random
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from m4forge.schemas.llm import LlmSettings

FIRST_BACKOFF_SECONDS = 1.0
_LONGEST_BACKOFF_SECONDS = 60.0


class Pacer:
    """Spaces requests evenly, since servers enforce a minute's limit second by second."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._next_turn = 0.0

    async def turn(self, tokens: int) -> None:
        while (wait := self._next_turn - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        minutes = max(
            1 / (self._settings.requests_per_minute or math.inf),
            tokens / (self._settings.tokens_per_minute or math.inf),
        )
        self._next_turn = time.monotonic() + 60 * minutes

    def pause(self, seconds: float) -> None:
        """Holds every request back: a rate limit is the account's, not one request's."""
        self._next_turn = max(self._next_turn, time.monotonic() + seconds)


def backoff(failures: int) -> float:
    longest = min(FIRST_BACKOFF_SECONDS * 2.0 ** min(failures, 20), _LONGEST_BACKOFF_SECONDS)
    return longest * random.uniform(0.5, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait, which it may give as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            return max(0.0, float(headers[name]) * unit)
        except (KeyError, ValueError):
            continue
    try:
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError):
        return None
