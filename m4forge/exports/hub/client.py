"""The calls that a publish makes to the Hub, with their errors put in our terms."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from pydantic import ValidationError

from m4forge.errors import M4ForgeError, PullError
from m4forge.exports.hub.marker import MARKER, Marker
from m4forge.exports.hub.staging import LocalFile
from m4forge.sources.io.hub_client import passing_fault, quiet_libraries

_Answer = TypeVar("_Answer")

_NO_SUCH_ROUTE = (404, 405, 501)
_KEPT = ".gitattributes"
_UPLOADS_AT_ONCE = 4
_TOKEN_CURE = "Set HF_TOKEN to a token that may write there, or run `hf auth login`."


@dataclass(frozen=True)
class RemoteFile:
    sha256: str | None
    """Known only of large files."""
    git_id: str

    def equals(self, file: LocalFile) -> bool:
        if self.sha256:
            return self.sha256 == file.sha256
        header = b"blob %d\0" % file.path.stat().st_size
        algorithm = "sha256" if len(self.git_id) == 64 else "sha1"
        with file.path.open("rb") as content:
            blob = hashlib.file_digest(content, lambda: hashlib.new(algorithm, header))
        return blob.hexdigest() == self.git_id


@dataclass(frozen=True)
class RepoState:
    private: bool | None
    """None if the server does not say."""
    head: str
    tags: list[str]
    files: dict[str, RemoteFile]
    marker: Marker | None


def has_token() -> bool:
    with _calling_hub("the Hub"):
        from huggingface_hub import get_token

        return bool(get_token())


class HubRepo:
    def __init__(self, id: str) -> None:
        quiet_libraries()
        from huggingface_hub import HfApi

        self.id = id
        self._api = HfApi()

    @property
    def url(self) -> str:
        return f"{self._api.endpoint}/datasets/{self.id}"

    def state(self) -> RepoState | None:
        """That of its main branch. None if the token sees no such repository."""
        from huggingface_hub.errors import RepositoryNotFoundError

        with _calling_hub(self.id):
            try:
                info = self._api.dataset_info(self.id, revision="main", timeout=60)
            except RepositoryNotFoundError:
                return None
            tags = [tag.name for tag in self._api.list_repo_refs(self.id, repo_type="dataset").tags]
        head = str(info.sha)
        return RepoState(info.private, head, tags, self.files(head), self._marker(head))

    def files(self, revision: str) -> dict[str, RemoteFile]:
        """Without the one that is the Hub's own."""
        from huggingface_hub import RepoFile

        with _calling_hub(self.id):
            entries = self._api.list_repo_tree(
                self.id, recursive=True, revision=revision, repo_type="dataset"
            )
            return {
                entry.path: RemoteFile(entry.lfs.sha256 if entry.lfs else None, entry.blob_id)
                for entry in entries
                if isinstance(entry, RepoFile) and entry.path != _KEPT
            }

    def read(self, path: str, commit: str) -> bytes | None:
        from huggingface_hub.errors import RemoteEntryNotFoundError

        with _calling_hub(self.id), TemporaryDirectory() as cache:
            try:
                file = self._api.hf_hub_download(
                    self.id, path, repo_type="dataset", revision=commit, cache_dir=cache
                )
            except RemoteEntryNotFoundError:
                return None
            return Path(file).read_bytes()

    def history(self) -> list[Marker]:
        """What each commit of the main branch published, tagged or not."""
        commits = self._if_offered(
            lambda: self._api.list_repo_commits(self.id, repo_type="dataset")
        )
        if commits is not None:
            ids = [commit.commit_id for commit in commits]
        else:
            with _calling_hub(self.id):
                refs = self._api.list_repo_refs(self.id, repo_type="dataset")
            ids = [ref.target_commit for ref in (*refs.branches, *refs.tags)]
        return list(filter(None, map(self._marker, ids)))

    def require_writable(self) -> None:
        self._if_offered(lambda: self._api.auth_check(self.id, repo_type="dataset", write=True))

    def require_creatable(self) -> None:
        if (user := self._if_offered(lambda: self._api.whoami(cache=True))) is None:
            return
        orgs = (org["name"] for org in user.get("orgs", ()) if org.get("roleInOrg") != "read")
        owners = [user["name"], *orgs]
        if user.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise M4ForgeError(f"This token may only read, so {self.id} is closed. {_TOKEN_CURE}")
        if self.id.partition("/")[0].casefold() not in map(str.casefold, owners):
            raise M4ForgeError(
                f"This token cannot create {self.id}, only repositories of {', '.join(owners)}. "
                "Check the name, use another token, or create it empty on the Hub first."
            )

    def create(self, private: bool) -> str:
        """Returns its first commit."""
        with _calling_hub(self.id):
            self._api.create_repo(self.id, repo_type="dataset", private=private)
            return str(self._api.dataset_info(self.id, revision="main", timeout=60).sha)

    def commit(
        self,
        files: Mapping[str, LocalFile],
        deleted: Sequence[str],
        parent: str,
        title: str,
        uploaded: Callable[[int], None],
    ) -> str:
        """Uploads stay out of sight until the commit, and the Hub asks for none of them twice."""
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        with _calling_hub(self.id):
            additions = [CommitOperationAdd(path, file.path) for path, file in files.items()]
            for start in range(0, len(additions), _UPLOADS_AT_ONCE):
                uploaded(start)
                batch = additions[start : start + _UPLOADS_AT_ONCE]
                self._api.preupload_lfs_files(self.id, batch, repo_type="dataset")
            deletions = [CommitOperationDelete(path, is_folder=False) for path in deleted]
            made = self._api.create_commit(
                self.id,
                [*deletions, *additions],
                commit_message=title,
                repo_type="dataset",
                parent_commit=parent,
            )
        uploaded(len(additions))
        return made.oid

    def tag(self, name: str, commit: str) -> None:
        with _calling_hub(self.id):
            self._api.create_tag(self.id, tag=name, revision=commit, repo_type="dataset")

    def make_public(self) -> None:
        with _calling_hub(self.id):
            self._api.update_repo_settings(self.id, private=False, repo_type="dataset")

    def _if_offered(self, call: Callable[[], _Answer]) -> _Answer | None:
        """For what only the checks need. A self-hosted Hub may serve just the routes for files."""
        from huggingface_hub.errors import HfHubHTTPError

        with _calling_hub(self.id):
            try:
                return call()
            except HfHubHTTPError as error:
                if error.response.status_code in _NO_SUCH_ROUTE:
                    return None
                raise

    def _marker(self, commit: str) -> Marker | None:
        try:
            return Marker.model_validate_json(self.read(MARKER, commit) or b"")
        except ValidationError:
            return None


@contextmanager
def _calling_hub(repo: str) -> Iterator[None]:
    quiet_libraries()
    from huggingface_hub.errors import OIDCError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        yield
    except (
        httpx.HTTPError,
        httpx.InvalidURL,
        OIDCError,
        OSError,
        ValueError,
        RuntimeError,
    ) as error:
        raise _explained(error, repo) from error


def _explained(error: Exception, repo: str) -> M4ForgeError:
    # The client wraps the failure of an upload.
    cause = error.__cause__ if isinstance(error, RuntimeError) and error.__cause__ else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    said = " ".join(str(getattr(cause, "server_message", None) or cause).split()).rstrip(".")
    if passing_fault(error) or isinstance(error, JSONDecodeError):
        return PullError(
            f"Could not reach the Hub for {repo} ({said}). Publish again: what arrived is kept."
        )
    if status in (409, 412):
        return PullError(f"Someone else changed {repo} meanwhile ({said}). Publish again.")
    if status in (401, 403):
        return M4ForgeError(f"The Hub denies access to {repo} ({said}). {_TOKEN_CURE}")
    return M4ForgeError(f"Publishing to {repo} failed: {said}.")
