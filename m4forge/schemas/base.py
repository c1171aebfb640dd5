"""What all models have in common: strictness, its errors, and hashing by content."""

import hashlib
import json
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeVar, cast, dataclass_transform

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

_Class = TypeVar("_Class")

_FIELD_SETS: dict[frozenset[str], set[str]] = {}


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class LeanModel(Model):
    """In half the memory, for what a build has one or more of for each item.

    pydantic gives each model a set of the names of the fields that it was given, which is larger
    than its values. Frozen models can share those, and the texts that come from other processes.
    """

    def model_post_init(self, context: Any = None, /) -> None:
        given = self.__pydantic_fields_set__
        shared = _FIELD_SETS.setdefault(frozenset(given), given)
        object.__setattr__(self, "__pydantic_fields_set__", shared)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        copy.model_post_init()
        return copy

    def __setstate__(self, state: dict[Any, Any]) -> None:
        values = {
            sys.intern(name): sys.intern(value) if type(value) is str else value
            for name, value in state["__dict__"].items()
        }
        super().__setstate__(state | {"__dict__": values})
        self.model_post_init()


@dataclass_transform(frozen_default=True, kw_only_default=True)
def compact(cls: type[_Class]) -> type[_Class]:
    """Checked like a Model, in a tenth of the memory. For what a source may have millions of."""
    config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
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
