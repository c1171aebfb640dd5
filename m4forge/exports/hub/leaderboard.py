"""Puts a leaderboard on a published card. The version's tag stays where it is."""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.errors import InputError, M4ForgeError
from m4forge.exports.card import CARD
from m4forge.exports.hub.client import HubRepo, has_token
from m4forge.exports.hub.marker import MARKER
from m4forge.exports.hub.request import require_repo_id
from m4forge.exports.hub.staging import LocalFile

_START, _END = "<!-- m4forge leaderboard -->", "<!-- end of the leaderboard -->"
_EARLIER = re.compile(rf"(?s)\n{_START}.*{_END}\n")
_NEXT_SECTION = "\n## Human performance\n"


def publish_leaderboard(repo_id: str, benchmark: str, markdown: str) -> str:
    """`benchmark` is the name and the version that were ranked. Returns the card's URL."""
    require_repo_id(repo_id)
    if not has_token():
        raise InputError("Publishing needs a token. Set HF_TOKEN, or run `hf auth login`.")
    state = (repo := HubRepo(repo_id)).state()
    if not (state and state.marker):
        raise M4ForgeError(f"{repo_id} holds no release. Run `m4forge publish` first.")
    if (shown := f"{state.marker.name} {state.marker.version}") != benchmark:
        raise M4ForgeError(f"{repo_id} shows {shown}, and these runs are on {benchmark}.")
    old = (repo.read(CARD, state.head) or b"").decode()
    head, heading, tail = _EARLIER.sub("", old).rpartition(_NEXT_SECTION)
    section = f"\n{_START}\n{markdown}{_END}\n"
    if (new := head + section + heading + tail if heading else tail + section) != old:
        hashes = state.marker.files | {CARD: hashlib.sha256(new.encode()).hexdigest()}
        marker = state.marker.model_copy(update={"files": hashes}).model_dump_json(indent=2)
        with TemporaryDirectory() as folder:
            files = {}
            for name, text in {CARD: new, MARKER: marker}.items():
                (path := Path(folder, name)).write_bytes(text.encode())
                files[name] = LocalFile(path, hashlib.sha256(text.encode()).hexdigest())
            repo.commit(files, [], state.head, "Update the leaderboard", lambda _: None)
    return repo.url
