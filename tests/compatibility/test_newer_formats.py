"""What a later version wrote is refused, and left as it is."""

import json
import sys

import duckdb
import pytest

import m4forge
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace
from tests.compatibility.kept import VERSIONS, contents, unpack
from tests.compatibility.surface import commands
from tests.llm_double import LlmDouble

pytestmark = pytest.mark.slow

NEVER_OPEN_ONE = {"init", "suggest", "tasks", "rebuild"}
# Enough for each to get as far as the workspace. Commands that are not here need nothing.
ARGUMENTS = {
    "build": "recipe.yaml",
    "release": "2.0.0",
    "verify": "1.0.0",
    "diff": "1.0.0 draft",
    "trace": "{id}",
    "export": "1.0.0 --format files --out out",
    "publish": "1.0.0 --repo org/name --dry-run",
    "eval": "1.0.0 --model m --base-url {url}",
    "reward": "1.0.0 --model m --base-url {url}",
    "score": "1.0.0",
    "compare": "1.0.0 1.0.0",
    "leaderboard": "1.0.0",
    "paper": "1.0.0",
    "train": "1.0.0 --model hf:org/name",
    "review show": "{id}",
    "review accept": "{id}",
    "review reject": "{id}",
    "review adjudicate": "{id} --accept",
    "review edit": "{id} --question Why?",
    "review correct": "{id} --path 1 --step 1 --text So.",
    "review new": "--like {id} --question Why? --option x --option y --key A",
    "review prescreen": "--model m --base-url {url}",
    "review web": "--port 0",
    "review packet": "--reviewer ada --out packet.html",
    "review import": "recipe.yaml",
}
ON_A_RELEASE = [
    "audit newer",
    "audit newer/neutral",
    "verify newer",
    "diff 1.0.0 newer",
    "trace {id} --version newer",
    "export newer --format files --out out",
    "publish newer --repo org/name --dry-run",
    "release 2.0.0 --from newer",
    "release 2.0.0 --from newer --workspace fresh",
    "eval newer --model m --base-url {url} --workspace fresh",
    "reward newer --model m --base-url {url} --workspace fresh",
    "paper newer --out out",
    "score 1.0.0 --against newer",
    "compare 1.0.0 1.0.0 --against newer",
    "leaderboard 1.0.0 --against newer",
]


def raise_format(file):
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99, "new": 1}))


@pytest.fixture(scope="module")
def server():
    with LlmDouble() as server:
        yield server


@pytest.fixture(autouse=True)
def _no_other_server(server, monkeypatch):
    """For a command that fails to refuse."""
    monkeypatch.setenv("PREFECT_API_URL", server.url)
    monkeypatch.setattr("m4forge.flows.launch._USUAL_API_URL", server.url)
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)


@pytest.fixture
def refusal(run, server, tmp_path):
    """Unpacks a project. Gives the message of a command that must leave all of it alone."""
    id = unpack(VERSIONS[0], tmp_path)["ids"]["plain"]

    def refusal(line):
        before = contents(tmp_path)
        message = run(*line.format(id=id, url=server.url).split(), code=2)
        assert contents(tmp_path) == before
        return message

    return refusal


@pytest.mark.parametrize("command", sorted(commands().keys() - NEVER_OPEN_ONE))
def test_every_command_refuses_a_newer_workspace(command, refusal, workspace, monkeypatch):
    raise_format(workspace.marker)
    if command == "review":
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)
    message = refusal(f"{command} {ARGUMENTS.get(command, '')}")
    assert f"{workspace.root} has format 99, from a newer m4forge" in message


def test_the_python_api_refuses_it_too(workspace, tmp_path):
    unpack(VERSIONS[0], tmp_path)
    raise_format(workspace.marker)
    before = contents(tmp_path)
    with pytest.raises(m4forge.InputError, match="format 99"):
        m4forge.build(tmp_path / "recipe.yaml", workspace=workspace.root)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("line", ON_A_RELEASE)
def test_every_command_refuses_a_newer_release(line, refusal, workspace, tmp_path):
    workspace.release("draft").rename(newer := tmp_path / "newer")
    raise_format(newer / "manifest.json")
    assert f"{newer} has format 99, from a newer m4forge" in refusal(line)


def test_a_running_process_stops_when_a_newer_version_takes_over(tmp_path):
    unpack(VERSIONS[0], tmp_path)
    opened = Workspace.at(tmp_path / "workspace")
    with duckdb.connect(opened.database) as database:
        database.execute("INSERT INTO schema_version VALUES (99)")
    opened.marker.unlink()  # The database is enough to tell.
    with pytest.raises(m4forge.InputError, match="format 99"), transaction(opened):
        pass
    assert not opened.marker.exists()


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format_version": "next"}'])
def test_a_damaged_marker_is_named_and_may_be_deleted(text, refusal, run, workspace):
    workspace.marker.write_text(text)
    assert f"from {workspace.marker}. Restore that file, or delete it" in refusal("status")
    workspace.marker.unlink()
    assert run("review", "list", "--json")
    assert workspace.marker.exists()


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": "next"}'])
def test_a_damaged_manifest_is_not_taken_for_a_newer_one(text, refusal, workspace):
    (workspace.release("1.0.0") / "manifest.json").write_text(text)
    assert "manifest.json is missing or damaged" in refusal("verify 1.0.0")
