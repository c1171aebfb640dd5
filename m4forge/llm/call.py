"""A request with the settings applied: its cache key, its size and its body."""

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from m4forge.errors import encodable
from m4forge.llm.completion import Completion
from m4forge.llm.request import Failure, Request
from m4forge.llm.structure import instruction_for, schema_of
from m4forge.llm.tokens import Sketch, size_of
from m4forge.schemas.base import digest
from m4forge.schemas.llm import ImageDetail, LlmSettings


@dataclass(frozen=True)
class Call:
    request: Request
    settings: LlmSettings
    server: str
    """The endpoint's URL, or the revision of a local model's weights."""

    @property
    def model(self) -> str:
        return self.request.model or self.settings.model

    @property
    def max_tokens(self) -> int:
        return self.request.max_tokens + self.settings.reasoning_tokens_for(self.model)

    @property
    def kind(self) -> tuple[str, bool, bool]:
        """One reply tells how the server treats and counts all calls of its kind."""
        return self.model, self.request.reply is not None, bool(self._images)

    @cached_property
    def key(self) -> str:
        parts = [
            {"image": _content_hash(part)} if isinstance(part, Path) else part
            for part in (*self.request.content, *filter(None, [self.request.mask]))
        ]
        # By the settings as they were given, so that a model's defaults can change at no cost.
        limit = self.request.max_tokens + (self.settings.reasoning_tokens or 0)
        names = {"temperature", "reasoning_effort", *["detail"] * bool(self._images)}
        given = self.settings.model_dump(include=names, exclude_none=True)
        return digest(
            self.server, self.model, self._system, parts, limit, given, self.request.attempt
        )

    @cached_property
    def sketch(self) -> Sketch:
        texts = [self._system, *(part for part in self.request.content if isinstance(part, str))]
        # In bytes, because no tokenizer makes more than one token of a byte.
        length = sum(len(encodable(text).encode()) for text in texts)
        return Sketch(length, tuple(map(size_of, self._images)), self.max_tokens, self.model)

    @property
    def input_tokens(self) -> int:
        return self.sketch.input_tokens(self.settings.detail)

    def can_use(self, completion: Completion) -> bool:
        outcome, is_useful = completion.outcome(self.request.reply), self.request.is_useful
        if isinstance(outcome, Failure):
            # An evaluation scores a refusal, but no other caller can do without its reply.
            return completion.refused and not self.request.reply
        return is_useful is None or is_useful(outcome)

    @property
    def system_prompt(self) -> str:
        """A small model copies a schema's words, so it is spelt out only where it must be."""
        return self.request.system if self.settings.structured_output else self._system

    def body(self) -> dict[str, Any]:
        prompt = self.system_prompt
        system = [{"role": "system", "content": encodable(prompt)}] if prompt else []
        parts = [_part(part, self.settings.detail) for part in self.request.content]
        user = {"role": "user", "content": parts}
        body = {"model": self.model, "messages": [*system, user], **self._sampling}
        body[self.settings.limit_name_for(self.model)] = self.max_tokens
        if (reply := self.request.reply) and self.settings.structured_output:
            name = re.sub(r"[^A-Za-z0-9_]", "_", reply.__name__)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": name, "strict": True, "schema": schema_of(reply)},
            }
        return body

    def edit_form(self, mask: Path) -> dict[str, Any]:
        [image], texts = self._images, (p for p in self.request.content if isinstance(p, str))
        return {
            "model": self.model,
            "prompt": encodable(" ".join(texts)),
            "image": ("image.png", image.read_bytes(), "image/png"),
            "mask": ("mask.png", mask.read_bytes(), "image/png"),
            "size": "{}x{}".format(*size_of(image)),
            # The server's own choice may cost several times what the budget has set aside.
            "quality": "medium",
        }

    @property
    def _images(self) -> list[Path]:
        return [part for part in self.request.content if isinstance(part, Path)]

    @property
    def _system(self) -> str:
        """With the schema, which counts towards the key and the tokens however it is sent."""
        reply = self.request.reply
        return self.request.system + (instruction_for(reply) if reply else "")

    @property
    def _sampling(self) -> dict[str, Any]:
        chosen = {
            "temperature": self.settings.temperature_for(self.model),
            "reasoning_effort": self.settings.reasoning_effort,
        }
        return {name: value for name, value in chosen.items() if value is not None}


def _content_hash(image: Path) -> str:
    if re.fullmatch(r"[0-9a-f]{64}", image.stem):
        return image.stem
    return hashlib.sha256(image.read_bytes()).hexdigest()


def _part(part: str | Path, detail: ImageDetail | None) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": encodable(part)}
    kind = "png" if part.suffix.lower() == ".png" else "jpeg"
    data = base64.b64encode(part.read_bytes()).decode()
    image = {"url": f"data:image/{kind};base64,{data}"} | ({"detail": detail} if detail else {})
    return {"type": "image_url", "image_url": image}
