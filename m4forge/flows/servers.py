"""Finds the Prefect server that a run reports to, or starts a temporary one."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from m4forge.errors import M4ForgeError
from m4forge.flows.processes import exit_after

_START_SECONDS = 180


def is_up(api_url: str) -> bool:
    """Any answer counts, as a server may want a key first."""
    try:
        httpx.get(f"{api_url}/health", timeout=10, trust_env="//127.0.0.1" not in api_url)
    except (httpx.TransportError, httpx.InvalidURL):
        return False
    return True


@contextmanager
def temporary_server(home: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    """Yields the API's URL at once, and a function that waits until it answers.

    Prefect's own temporary server would start only after Prefect's import rather than during it,
    once in every worker, on the user's own database, and would outlive a killed build.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home.mkdir(exist_ok=True)
    settings = {
        "PREFECT_HOME": str(home),
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    }
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    url, log = f"http://127.0.0.1:{port}/api", home / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(port)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=inherited | settings,
        ) as server,
    ):

        def wait() -> None:
            deadline = time.monotonic() + _START_SECONDS
            while not _accepts(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise M4ForgeError(
                        f"The temporary Prefect server did not start; {log} says why. It is "
                        f"safe to delete {home}."
                    )
                time.sleep(0.05)

        yield url, wait


def _accepts(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _serve(port: int) -> None:
    # The parent holds our standard input open for as long as it wants us.
    exit_after(lambda: os.read(sys.stdin.fileno(), 1))
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
