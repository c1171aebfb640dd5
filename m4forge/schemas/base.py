"""What all models have in common: strictness, and hashing by content."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def digest(*values: object) -> str:
    """A SHA-256 of JSON-like values that is the same in every process and on every machine."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
