"""A server's reply, as it is counted and kept."""

import math
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from m4forge.llm.request import CUT_SHORT, EMPTY, MALFORMED, REFUSED, Failure, Reply, Said
from m4forge.llm.structure import find_object, without_thoughts
from m4forge.llm.tokens import CHARACTERS_PER_TOKEN
from m4forge.schemas.base import Model


class Completion(Model):
    model: str
    text: str
    refused: bool
    cut: bool
    input_tokens: int
    output_tokens: int
    expected_input_tokens: int
    """Our estimate, by which the budget learns how far off it is for this model."""
    batched: bool
    cache_write_tokens: int = 0
    """Those of the input that the server wrote to its own cache, which can cost more."""

    def outcome(self, shape: type[BaseModel] | None) -> Reply | Failure:
        said = Said(self.text, self.cut)
        if self.refused:
            return Failure(REFUSED, said)
        text = without_thoughts(self.text)
        parsed = find_object(text, shape) if shape else None
        if parsed is not None or (text and not shape):
            return Reply(text, parsed, said)
        return Failure(CUT_SHORT if self.cut else MALFORMED if text else EMPTY, said)


def read_edit(reply: Any, model: str, expected_input: int, most_output: int) -> Completion:
    """One that does not state its tokens is charged the most."""
    usage, images = getattr(reply, "usage", None), getattr(reply, "data", None) or [None]
    return Completion(
        model=model,
        text=getattr(images[0], "b64_json", None) or "",
        refused=False,
        cut=False,
        input_tokens=getattr(usage, "input_tokens", None) or expected_input,
        output_tokens=getattr(usage, "output_tokens", None) or most_output,
        expected_input_tokens=expected_input,
        batched=False,
    )


def read_completion(
    body: Any, model: str, expected_input_tokens: int, batched: bool, scrub: Callable[[str], str]
) -> Completion | None:
    """None if the body is no chat completion, as when a proxy sends its error page with a 200."""
    try:
        choice = body["choices"][0]
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        text = scrub(content.encode(errors="replace").decode())
        usage, finish = body.get("usage") or {}, choice.get("finish_reason")
        if finish == "error":
            return None
        read = usage.get("prompt_tokens")
        # Some servers count the tokens of reasoning only in the total.
        unlisted = (usage.get("total_tokens") or 0) - read if read else 0
        details = usage.get("prompt_tokens_details") or {}
        return Completion(
            model=model,
            text=text,
            refused=bool(choice["message"].get("refusal")) or finish == "content_filter",
            cut=finish == "length",
            input_tokens=read or expected_input_tokens,
            output_tokens=max(usage.get("completion_tokens") or 0, unlisted)
            or math.ceil(len(text) / CHARACTERS_PER_TOKEN),
            expected_input_tokens=expected_input_tokens,
            batched=batched,
            cache_write_tokens=details.get("cache_write_tokens") or 0,
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        return None
