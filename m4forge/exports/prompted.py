"""What the formats that hold whole prompts have in common."""

import re

from m4forge.exports.format import Format
from m4forge.exports.prompting import prompt_fault
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.row import Row


class PromptedFormat(Format):
    def objection(self, row: Row, manifest: Manifest) -> str | None:
        return prompt_fault(row.item)


def harness_name(manifest: Manifest) -> str:
    """Safe in a shell and as a file's name, and unlike any task that a harness comes with."""
    return "_".join(["m4forge", *re.findall(r"[a-z0-9]+", manifest.name.lower())])[:60]
