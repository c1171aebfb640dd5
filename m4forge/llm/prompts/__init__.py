"""The instructions, which are plain text files, and the quoting of the data that follows them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from m4forge.errors import InputError
from m4forge.schemas.base import digest
from m4forge.schemas.llm import LlmSettings


@dataclass(frozen=True)
class Prompts:
    propose: str
    check: str

    @property
    def version(self) -> str:
        return digest(self.propose, self.check)[:12]


def load_prompts(settings: LlmSettings) -> Prompts:
    files = settings.prompts
    return Prompts(_read("propose", files.propose), _read("check", files.check))


def quoted(data: Mapping[str, object]) -> str:
    """JSON in which nothing reads as one of a chat template's own tokens, such as <|im_end|>."""
    return re.sub(r"<(?=[A-Za-z|/_\uff5c])", r"\\u003c", json.dumps(data, ensure_ascii=False))


def _read(name: str, replacement: Path | None) -> str:
    path = replacement or Path(__file__).with_name(f"{name}.txt")
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise InputError(
            f"llm.prompts.{name}: cannot read {path} ({error.strerror}). "
            "The path is relative to the recipe."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"llm.prompts.{name}: save {path} as UTF-8 text.") from error
    if not text:
        raise InputError(f"llm.prompts.{name}: {path} is empty. Write the instructions in it.")
    return text
