"""Real Firefox, over WebDriver BiDi, as Playwright drives only its own build."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

_QUIET = ("datareporting.policy.dataSubmissionEnabled", "network.captive-portal-service.enabled")


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def value(self, script):
        target = {"context": self._tab}
        found = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        return found["result"].get("value")

    def until(self, script):
        deadline = time.monotonic() + 30
        while not self.value(script):
            assert time.monotonic() < deadline, self.value("document.body.innerText")
            time.sleep(0.05)

    def press(self, keys):
        """A new line stands for Enter."""
        for key in keys.replace("\n", "\ue006"):
            self.until("document.body.ariaBusy === 'false'")
            actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
            source = {"type": "key", "id": "keys", "actions": actions}
            self._send("input.performActions", context=self._tab, actions=[source])
        self.until("document.body.ariaBusy === 'false'")

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(60))
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox(folder):
    """Its downloads go to `folder`. Skips the test if there is no Firefox."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    settings = {"browser.download.dir": str(folder), "browser.download.folderList": 2}
    (profile := folder / "profile").mkdir()
    with (profile / "user.js").open("w") as file:
        for name, value in (settings | dict.fromkeys(_QUIET, False)).items():
            print(f"user_pref({json.dumps(name)}, {json.dumps(value)});", file=file)
    command = [program, "--headless", "--remote-debugging-port", "0", "--profile", profile]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"ws://\S+", line) for line in process.stderr)
            with connect(f"{next(filter(None, found))[0]}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
