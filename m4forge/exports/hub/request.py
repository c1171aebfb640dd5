"""What the user asks of a publish. A request that exists is one that makes sense."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from m4forge.errors import InputError
from m4forge.exports.format import FORMATS
from m4forge.schemas.row import Naming

_NAME = r"\w([\w.-]{0,94}\w)?"
_REPO_ID = re.compile(rf"(?!.*(--|\.\.|\.git$)){_NAME}/{_NAME}", re.ASCII)


def require_repo_id(repo: str) -> None:
    if not _REPO_ID.fullmatch(repo):
        raise InputError(
            f"'{repo}' is no repository id. Write ORG/NAME, each part of up to 96 letters, "
            "digits, '_', '-' and '.'."
        )


@dataclass(frozen=True)
class Request:
    repo: str
    paths_repo: str | None = None
    public: bool = False
    only: Naming | None = None
    withhold_answers: bool | None = None
    """None publishes them, unless the repository has withheld them so far."""
    exports: Sequence[str] = ()
    demo: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.withhold_answers and self.only == "path-named":
            raise InputError(
                "The path-named version gives answers away, so they cannot be withheld in it. "
                "Remove --only or --withhold-answers."
            )
        for repo in [self.repo, *self.repos.values()]:
            require_repo_id(repo)
        if self.repo.casefold() == self.path_named_repo.casefold():
            raise InputError("Each version needs its own repository. Give another --paths-repo.")
        for name in self.exports:
            if "test" in FORMATS.get(name).splits and self.withhold_answers:
                raise InputError(
                    f"The {name} export holds the test split with its answers. Remove "
                    f"`--with {name}` or --withhold-answers."
                )

    @property
    def path_named_repo(self) -> str:
        return self.paths_repo or f"{self.repo}-paths"

    @property
    def repos(self) -> dict[Naming, str]:
        """Those that are pushed to."""
        both: dict[Naming, str] = {"neutral": self.repo, "path-named": self.path_named_repo}
        only: Naming | None = "neutral" if self.withhold_answers else self.only
        return {only: both[only]} if only else both
