import subprocess
import sys

import pytest

from m4forge import InputError, M4ForgeError
from m4forge.store import migrations
from m4forge.store.database import transaction


@pytest.fixture
def created(workspace):
    workspace.create()
    with transaction(workspace, create=True) as database:
        database.execute(
            "INSERT INTO items (id, task, position, content) VALUES ('a', 't', 0, '{}')"
        )
    return workspace


def test_a_later_migration_keeps_the_rows(created, monkeypatch):
    step = "ALTER TABLE items ADD COLUMN note VARCHAR DEFAULT 'none'"
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, step))
    for _ in range(2):
        with transaction(created) as database:
            assert database.execute("SELECT id, note FROM items").fetchall() == [("a", "none")]


def test_only_a_timed_verdict_of_format_5_was_given_on_a_screen(workspace, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS[:5])
        workspace.create()
        with transaction(workspace, create=True) as database:
            database.executemany(
                "INSERT INTO verdicts (item_id, reviewer, decision, seconds, decided_at) "
                "VALUES ('a', 'r', ?, ?, now())",
                [("accept", 2.5), ("accept", None), ("undo", None)],
            )
    with transaction(workspace) as database:
        found = database.execute("SELECT via FROM verdicts ORDER BY number").fetchall()
    assert found == [("screen",), ("command",), (None,)]


def test_a_workspace_from_a_newer_version_is_refused_untouched(created):
    with transaction(created) as database:
        database.execute("INSERT INTO schema_version VALUES (99)")
    before = created.database.read_bytes()
    with pytest.raises(InputError, match="newer m4forge"), transaction(created):
        pass
    assert created.database.read_bytes() == before


def test_a_failed_transaction_changes_nothing(created):
    def fail():
        with transaction(created) as database:
            database.execute("DELETE FROM items")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    with transaction(created) as database:
        assert database.execute("SELECT count(*) FROM items").fetchall() == [(1,)]


def test_another_program_holding_the_file_is_named_as_the_cause(created):
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script, created.database], stdin=-1, stdout=-1
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(M4ForgeError, match="another program"), transaction(created):
            pass
        holder.communicate(b"\n")
