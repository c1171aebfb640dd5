"""The small public file by which a repository is known to be ours."""

from pydantic import ConfigDict

from m4forge.schemas.base import Model
from m4forge.schemas.row import Naming

MARKER = "m4forge-release.json"


class Marker(Model):
    # A newer m4forge may say more.
    model_config = ConfigDict(extra="ignore")

    name: str
    version: str
    naming: Naming
    withheld: bool
    files: dict[str, str]
    """The SHA-256 of every other file that was published, by its path."""
