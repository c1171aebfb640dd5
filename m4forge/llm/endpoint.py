"""Where requests go, and the key, which stays in the environment until one is sent."""

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from m4forge.errors import InputError
from m4forge.schemas.llm import LlmSettings, url_fault

_OPENAI = "https://api.openai.com/v1"
_NO_KEY = "no-key-is-needed"  # The SDK insists on one.
_SHORTEST_REAL_KEY = 12


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_variable: str

    @classmethod
    def of(cls, settings: LlmSettings) -> "Endpoint":
        url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        if fault := url_fault(url):
            raise InputError(f"The environment variable OPENAI_BASE_URL {fault}.")
        return cls(url.rstrip("/"), settings.api_key_env)

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith((".localhost", ".local", ".internal"))

    def key(self) -> str:
        if not self._given_key() and not self.is_local:
            raise InputError(
                f"{self.url} needs a key. Put it in the environment variable "
                f"{self.key_variable}, or set the model's `base_url` to a local server."
            )
        # The HTTP library would quote such a key in its own error.
        if not re.fullmatch(r"[!-~]*", self._given_key()):
            raise InputError(
                f"The key in {self.key_variable} holds a space, a line break or a character "
                "outside ASCII. Copy it again."
            )
        return self._given_key() or _NO_KEY

    def without_key(self, reply: str) -> str:
        """Leaves placeholders such as `none` alone, as a reply may hold them by right."""
        key = self._given_key()
        return reply.replace(key, "[key]") if len(key) >= _SHORTEST_REAL_KEY else reply

    def quote(self, complaint: str) -> str:
        """A server's error, fit to show: servers echo keys, whole or in part."""
        key = self._given_key()
        size = min(len(key), 8)
        pieces = {key[start : start + size] for start in range(len(key) - size + 1)} - {""}
        words = complaint.split()[:80]
        shown = ("[key]" if any(piece in word for piece in pieces) else word for word in words)
        return "".join(filter(str.isprintable, " ".join(shown)))[:400]

    def _given_key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()
