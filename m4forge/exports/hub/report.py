"""What a publish did, or in a dry run would do."""

from collections.abc import Iterator
from typing import Literal

from m4forge.schemas.base import Model
from m4forge.schemas.row import Naming


class RepoReport(Model):
    repo: str
    url: str
    naming: Naming
    public: bool
    action: Literal["create", "update", "none"]
    """`none` if it has the tag, with this very content."""
    uploads: dict[str, int]
    """The size of each file that is new or changed, by its path."""
    deletions: tuple[str, ...]


class PublishReport(Model):
    name: str
    version: str
    dry_run: bool
    withheld: bool
    repos: tuple[RepoReport, ...]
    warnings: tuple[str, ...]

    def outcomes(self) -> Iterator[str]:
        for one in self.repos:
            traits = [one.naming, "public" if one.public else "private"]
            traits += ["test answers withheld"] * self.withheld
            place = f"{one.url} ({', '.join(traits)})"
            if one.action == "none":
                yield f"{self.version} is at {place} already, with this very content."
            else:
                yield (
                    f"{'Would publish' if self.dry_run else 'Published'} {self.version} at "
                    f"{place}: {len(one.uploads)} files new or changed "
                    f"({sum(one.uploads.values()) / 1e6:.1f} MB), {len(one.deletions)} deleted."
                )
