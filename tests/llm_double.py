"""A scripted OpenAI-compatible server on loopback, for the real SDK.

    with LlmDouble(sensible(text=lambda seen: "B")) as server:
        settings = LlmSettings(model="m", base_url=server.url)

A script is called with each `Seen` request, on the request's own thread, so it may block. It
returns the reply's text, a dict to be sent as JSON text, a `Response`, `HANG` or `DISCONNECT`.
"""

import base64
import email
import hashlib
import itertools
import json
import random
import re
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
"""No reply for as long as the server runs."""
DISCONNECT = object()

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20

_WORDS = (
    "ox elk fig kite harp lemon tulip anchor violin lantern compass umbrella notebook "
    "telescope harmonica lighthouse"
)


@dataclass(frozen=True)
class Seen:
    number: int
    """From 0, in the order of arrival."""
    body: dict
    key: str
    batched: bool = False

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        return "".join(m["content"] for m in self.body["messages"] if m["role"] == "system")

    @property
    def parts(self):
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]

    @property
    def data(self):
        """The JSON object that ends the message, if one does."""
        with suppress(ValueError, LookupError):
            if isinstance(data := json.loads(self.parts[-1]["text"]), dict):
                return data
        return {}

    @property
    def kind(self):
        if "answer" not in self.data:
            return "text"
        return "check" if "options" in self.data else "propose"


@dataclass(frozen=True)
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def completion(text, finish="stop", refusal=None, usage=(INPUT_TOKENS, OUTPUT_TOKENS)):
    message = {"role": "assistant", "content": text, "refusal": refusal}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(200, body)


def error(status, message="scripted fault", code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response(status, {"error": {"message": message, "code": code}}, headers)


def refusal():
    return completion(None, refusal="I can't help with that.")


def cut_json():
    return completion('{"wrong_answers": ["a ce', finish="length")


def candidates(*texts):
    return {"wrong_answers": list(texts)}


def verdicts(seen, judge=lambda option: "wrong", key="fine"):
    return {label: judge(text) for label, text in seen.data["options"].items()} | {"key": key}


def plausible(seen):
    """Numbers around a number; otherwise the answer with its last word replaced."""
    answer, count = seen.data["answer"].strip(), seen.data["how_many"]
    if answer.isdecimal():
        lowest = max(0, int(answer) - count // 2)
        return [str(n) for n in range(lowest, lowest + count + 1) if n != int(answer)]
    rng = random.Random(seen.text + str([hashlib.sha256(i).hexdigest() for i in seen.images]))
    words = rng.sample(_WORDS.split(), min(count, len(_WORDS.split())))
    return [" ".join([*answer.split()[:-1], word]) for word in words]


def sensible(text=lambda seen: "A", propose=plausible, judge=lambda option: "wrong"):
    """A script for whole builds: `propose` gives texts, and `text` answers all other requests."""

    def script(seen):
        if seen.kind == "propose":
            return candidates(*propose(seen))
        return verdicts(seen, judge) if seen.kind == "check" else text(seen)

    return script


class LlmDouble:
    def __init__(self, script=None, *, key=None, structured=True, batch_api=True):
        self.script = script or sensible()
        self.key = key
        """If set, any other key gets a 401 that echoes it."""
        self.structured = structured
        self.batch_api = batch_api
        self.requests = []
        """Every chat request, direct or batched, and every image edit, as `Seen`."""
        self.routes = []
        """The method and path of every HTTP request."""
        self.files = {}
        self.batches = {}
        self.batch_status = "completed"
        """What batches become when polled. An `expired` one answers half of its requests."""
        self.after_batch_created = lambda batch: batch
        """May return what a script may, to lose the confirmation."""
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), type("Handler", (_Handler,), {"double": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, method, path, headers, payload):
        self.routes.append((method, path))
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        if (method, path) == ("POST", "/v1/chat/completions"):
            return self._chat(json.loads(payload), key)
        if self.key not in (None, key):
            return _bad_key(key)
        if (method, path) == ("POST", "/v1/images/edits"):
            form = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + payload
            parts = email.message_from_bytes(form).get_payload()
            named = ((p.get_param("name", header="Content-Disposition"), p) for p in parts)
            body = {name: part.get_payload(decode=True) for name, part in named}
            self.requests.append(seen := Seen(len(self.requests), body, key))
            return self.script(seen)
        if (method, path) == ("POST", "/v1/embeddings"):
            vectors = enumerate(map(word_counts, json.loads(payload)["input"]))
            return {"data": [{"index": at, "embedding": one} for at, one in vectors][::-1]}
        match [method, *path.split("/")[1:]] if self.batch_api else None:
            case ["POST", "v1", "files"]:
                form = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + payload
                [file] = [p for p in email.message_from_bytes(form).walk() if p.get_filename()]
                return {"id": self._store(file.get_payload(decode=True))}
            case ["GET", "v1", "files", file, "content"] if file in self.files:
                return Response(200, self.files[file])
            case ["DELETE", "v1", "files", file]:
                return {"id": file, "deleted": self.files.pop(file, None) is not None}
            case ["POST", "v1", "batches"]:
                batch = json.loads(payload) | {"id": f"batch-{next(self._ids)}"}
                self.batches[batch["id"]] = batch | {"status": "in_progress"}
                return self.after_batch_created(self.batches[batch["id"]])
            case ["GET", "v1", "batches"]:
                return {"data": list(self.batches.values()), "has_more": False}
            case ["GET", "v1", "batches", batch] if batch in self.batches:
                return self._advance(self.batches[batch], key)
        return error(404, "Not found")

    def _chat(self, body, key, batched=False):
        with self._lock:
            seen = Seen(len(self.requests), body, key, batched)
            self.requests.append(seen)
        if self.key not in (None, key):
            return _bad_key(key)
        if "response_format" in body and not self.structured:
            return error(400, "response_format is not supported")
        reply = self.script(seen)
        if isinstance(reply, dict):
            text = json.dumps(reply)
            reply = text if "response_format" in body else f"Here it is:\n```json\n{text}\n```"
        return completion(reply) if isinstance(reply, str) else reply

    def _store(self, data):
        name = f"file-{next(self._ids)}"
        self.files[name] = data
        return name

    def _advance(self, batch, key):
        if batch["status"] != "in_progress" or self.batch_status == "in_progress":
            return batch
        batch["status"] = self.batch_status
        if batch["status"] == "failed":
            fault = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
            batch["errors"] = {"data": [fault]}
            return batch
        rows = [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]
        results = {"output_file_id": [], "error_file_id": []}
        for row in reversed(rows[: len(rows) // 2] if batch["status"] == "expired" else rows):
            reply = self._chat(row["body"], key, batched=True)
            response = {"status_code": reply.status, "body": reply.body}
            line = json.dumps({"custom_id": row["custom_id"], "response": response})
            results["output_file_id" if reply.status == 200 else "error_file_id"].append(line)
        for name, lines in results.items():
            batch[name] = self._store("\n".join(lines).encode()) if lines else None
        return batch


def word_counts(text):
    """An embedding, in which texts with no word in common are nearly at right angles."""
    places = [zlib.crc32(word.encode()) % 512 for word in text.lower().split()]
    return [places.count(place) for place in range(512)]


def _bad_key(key):
    return error(401, f"Incorrect API key provided: {key}", "invalid_api_key")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    double: LlmDouble

    def _handle(self):
        length = int(self.headers.get("Content-Length", 0))
        payload = self.rfile.read(length)
        if len(payload) < length:
            return
        path = re.sub(r"\?.*", "", self.path)
        reply = self.double._answer(self.command, path, self.headers, payload)
        if reply is HANG:
            self.double._closing.wait()
        if reply is HANG or reply is DISCONNECT:
            return
        reply = reply if isinstance(reply, Response) else Response(200, reply)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_DELETE = _handle

    def log_message(self, *_):
        pass
