"""What all models have in common: strictness, its errors, and hashing by content."""

import hashlib
import json
from typing import NamedTuple, TypeVar, cast, dataclass_transform

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

_Class = TypeVar("_Class")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def compact(cls: type[_Class]) -> type[_Class]:
    """Checked like a Model, in a tenth of the memory. For what a source may have millions of."""
    config = ConfigDict(extra="forbid")
    return cast(type[_Class], dataclass(cls, config=config, frozen=True, kw_only=True, slots=True))


class Problem(NamedTuple):
    """The first thing that a model refused."""

    where: str
    """Such as `images.0.size`; empty for the model as a whole."""
    what: str

    @classmethod
    def of(cls, error: ValidationError) -> "Problem":
        first = error.errors()[0]
        return cls(".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, "))


def digest(*values: object) -> str:
    """A SHA-256 of JSON-like values that is the same in every process and on every machine."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
