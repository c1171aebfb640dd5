import io
import subprocess
import sys
from contextlib import contextmanager

from PIL import Image
from pydantic import BaseModel

from m4forge.llm.client import Client, Request
from m4forge.schemas.llm import LlmSettings
from m4forge.store.images import ImageStore

KEY = "sk-test-0123456789abcdefghij"

# A reply of the double then costs 100 + 20 * 5 = 200 dollars.
PRICES = {"m": {"input": 1e6, "output": 5e6}}
REPLY_DOLLARS = 200


class Colour(BaseModel):
    colour: str


def settings_for(server, **settings):
    return LlmSettings(**{"model": "m", "base_url": server.url} | settings)


def client_for(server, cache, **settings):
    return Client(settings_for(server, **settings), cache)


def numbered(count, **fields):
    return [Request("Echo.", (str(n),), **{"max_tokens": 40} | fields) for n in range(count)]


def echo(seen):
    return seen.text


def texts(results):
    return [getattr(result, "text", None) for result in results]


def image(folder, colour="red", size=(56, 56)):
    data = io.BytesIO()
    Image.new("RGB", size, colour).save(data, "PNG")
    store = ImageStore(folder)
    return store.path(store.put(data.getvalue(), "png"))


_PROGRAM = """
import signal, sys
from pathlib import Path
from m4forge.llm.client import Client, Request
from m4forge.schemas.llm import LlmSettings

signal.signal(signal.SIGINT, signal.default_int_handler)
client = Client(LlmSettings.model_validate_json(sys.argv[1]), Path(sys.argv[2]))
client.ask_all([Request("Echo.", (str(n),), max_tokens=40) for n in range(100)])
"""


@contextmanager
def asking_in_subprocess(server, cache, **settings):
    """A process that asks `numbered(100)`."""
    arguments = [settings_for(server, **settings).model_dump_json(), str(cache)]
    command = [sys.executable, "-c", _PROGRAM, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
