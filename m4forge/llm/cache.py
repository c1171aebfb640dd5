"""Replies on disk, one a file, so that none is paid for twice."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from m4forge.llm.completion import Completion
from m4forge.store.files import replacing_file


@dataclass(frozen=True)
class ReplyCache:
    root: Path

    def get(self, key: str) -> Completion | None:
        try:
            return Completion.model_validate_json(self._path(key).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def put(self, key: str, completion: Completion) -> None:
        with replacing_file(self._path(key)) as partial:
            partial.write_text(completion.model_dump_json(exclude_defaults=True), encoding="utf-8")

    def _path(self, key: str) -> Path:
        return self.root / "replies" / key[:2] / f"{key}.json"
