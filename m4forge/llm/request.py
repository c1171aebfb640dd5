"""What is asked of a model, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

BUDGET_REACHED = "budget reached"
REFUSED = "the model refused"
CUT_SHORT = "the reply was cut short"
EMPTY = "the reply was empty"
MALFORMED = "the reply was malformed"
TIMED_OUT = "the request timed out"
RATE_LIMITED = "the server's rate limit held"
NO_QUOTA = "the account has no quota left"
SERVER_FAULT = "the server failed"
CONNECTION_FAILED = "the connection failed"
REJECTED = "the server rejected the request"
LOST_IN_BATCH = "the batch gave no reply"


@dataclass(frozen=True)
class Request:
    system: str
    content: tuple[str | Path, ...]
    """Text and image files, in order."""
    reply: type[BaseModel] | None = None
    """The shape of a structured reply."""
    model: str | None = None
    """Default: that of the settings."""
    max_tokens: int = 256
    attempt: int = 0
    """Raise it to get a new reply instead of the cached one."""
    mask: Path | None = None
    """Makes it an image edit, of the content's image where this is clear. The reply is base64."""
    is_useful: Callable[["Reply"], bool] | None = field(default=None, compare=False, repr=False)
    """Whether the caller can make anything of a well-formed reply. If not, it is not cached."""


class Said(NamedTuple):
    text: str
    """Whole, with any thoughts."""
    cut: bool


@dataclass(frozen=True)
class Reply:
    text: str
    parsed: BaseModel | None = None
    """An instance of the request's `reply`, if it had one."""
    said: Said | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Failure:
    reason: str
    """One of this module's phrases."""
    said: Said | None = field(default=None, compare=False, repr=False)
    """None unless the model did reply, and the reply was of no use."""
