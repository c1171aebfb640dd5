"""Files at an fsspec URL, each named by the hash of its bytes."""

import hashlib
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from m4forge.errors import InputError, PullError

T = TypeVar("T")

_AT_ONCE = 16
# A password, a query, or a chain of file systems, whose links may have either.
_MAY_HOLD_A_SECRET = re.compile(r"://.*:.*@|[?#]|::[a-z]\w*://")


@dataclass(frozen=True)
class Remote:
    """Credentials come from the environment of whichever process uses it."""

    url: str

    @classmethod
    def named(cls, place: str) -> "Remote":
        """From a URL or a folder. Contacts nothing, and repeats no secret."""
        if _MAY_HOLD_A_SECRET.search(place):
            raise InputError(
                "The images' URL is recorded, so it may hold no password, query or chain. Give "
                "one such as s3://BUCKET/PREFIX, and put credentials in the environment."
            )
        if place.lower().startswith(("http://", "https://")) or not place.strip():
            raise InputError(
                "Images need a folder or a URL that can be written, such as s3://BUCKET/PREFIX. "
                "For an S3 server of your own, set AWS_ENDPOINT_URL to its address."
            )
        place = place.removeprefix("file://")
        url = place if "://" in place else f"file://{Path(place).expanduser().resolve()}"
        return cls(url.removesuffix("/"))

    @property
    def folder(self) -> Path | None:
        protocol, _, path = self.url.partition("://")
        return Path(path) if protocol in ("file", "local") else None

    def under(self, folder: str) -> "Remote":
        return Remote(f"{self.url}/{folder}")

    def has(self, file: str) -> bool:
        with self._opened(file) as (system, path):
            try:
                system.info(path)  # `exists` takes a lost connection for a missing file.
            except FileNotFoundError:
                return False
            return True

    def read(self, file: str) -> bytes | None:
        with self._opened(file) as (system, path):
            try:
                data: bytes = system.cat_file(path)
            except FileNotFoundError:
                return None
        if file.partition(".")[0] != hashlib.sha256(data).hexdigest():
            raise InputError(
                f"{self._address(file)} is damaged: its bytes do not match its name. Delete it, "
                "and build again."
            )
        return data

    def write(self, file: str, data: bytes) -> None:
        with self._opened(file) as (system, path):
            if system.async_impl:  # An object store, in which a file appears whole or not at all.
                system.pipe_file(path, data)
                return
            folder = path.rpartition("/")[0]
            system.makedirs(folder, exist_ok=True)
            system.pipe_file(partial := f"{folder}/.{uuid.uuid4().hex}.partial", data)
            system.mv(partial, path)

    @contextmanager
    def probe(self) -> Iterator[str]:
        """Yields the name of a new file, which others can look for until the block ends."""
        data = uuid.uuid4().bytes
        self.write(file := f"{hashlib.sha256(data).hexdigest()}.probe", data)
        try:
            yield file
        finally:
            with self._opened(file) as (system, path):
                system.rm_file(path)

    def _address(self, file: str) -> str:
        return f"{self.url}/{file[:2]}/{file}"

    @contextmanager
    def _opened(self, file: str) -> Iterator[tuple[Any, str]]:
        import fsspec

        try:
            fsspec.get_filesystem_class(protocol := self.url.partition("://")[0])
        except (ImportError, ValueError) as error:
            cure = "Install m4forge's extra `s3`." if protocol == "s3" else str(error)
            raise InputError(f"Cannot keep images at {self.url}. {cure}") from error
        try:
            # Other machines add files, which a remembered listing would hide.
            yield fsspec.url_to_fs(self._address(file), use_listings_cache=False)
        except Exception as error:  # Each file system has errors of its own.
            raise PullError(
                f"Cannot use the images at {self.url} ({type(error).__name__}: {error}). Check "
                "that the place exists, and the credentials in the environment."
            ) from error


def transfer_all(transfer: Callable[[T], object], things: Iterable[T]) -> None:
    """Many at once, as each mostly waits."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(transfer, things))
