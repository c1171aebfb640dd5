"""Finds the Prefect server that a run reports to, or starts a temporary one."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from m4forge.errors import M4ForgeError
from m4forge.flows.processes import collect_garbage_rarely, exit_after

_START_SECONDS = 180


def is_up(api_url: str) -> bool:
    """Any answer counts, as a server may want a key first."""
    try:
        httpx.get(f"{api_url}/health", timeout=10)
    except (httpx.TransportError, httpx.InvalidURL):
        return False
    return True


@dataclass(frozen=True)
class TemporaryServer:
    home: Path
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/api"

    def wait(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        log = (self.home / "server.log").read_text(errors="replace")
        raise M4ForgeError(
            "The temporary Prefect server did not start. To use your own, run `prefect server "
            f"start` and set PREFECT_API_URL. Its last words:\n{log[-2000:]}"
        )


@contextmanager
def temporary_server() -> Iterator[TemporaryServer]:
    """Yields at once; the server is ready when `wait` returns.

    Prefect's own temporary server would start only after Prefect's import rather than during it,
    once in every worker, on the user's own database, and would outlive a killed build.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory(prefix="m4forge-prefect-", ignore_cleanup_errors=True) as home:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        settings = {
            "PREFECT_HOME": home,
            "PREFECT_UI_ENABLED": "false",
        }
        with (
            Path(home, "server.log").open("wb") as log,
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(port)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=home,
                env=inherited | settings,
                start_new_session=True,
            ) as process,
        ):
            yield TemporaryServer(Path(home), port, process)


async def _serve(port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    # Replaying Prefect's migrations on an empty database would take twice as long as all the rest.
    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                await connection.execute(CreateIndex(index, if_not_exists=True))
    app = create_app(ephemeral=True, final=True)
    # Its lifespan runs services that poll, and that keep a history which nobody will see.
    config = uvicorn.Config(app, "127.0.0.1", port, lifespan="off", log_level="error")
    await uvicorn.Server(config).serve()


if __name__ == "__main__":
    # The parent holds our standard input open for as long as it wants us.
    exit_after(lambda: os.read(sys.stdin.fileno(), 1))
    collect_garbage_rarely()
    asyncio.run(_serve(int(sys.argv[1])))
