import asyncio
import json
import logging
import shutil
import signal
import socket
import threading
import traceback
from dataclasses import replace
from types import SimpleNamespace

import pytest

from m4forge import InputError, M4ForgeError
from m4forge.llm import pacing
from m4forge.llm import request as reasons
from m4forge.llm.client import BUDGET_REACHED, Failure, Reply, Request
from m4forge.llm.structure import instruction_for
from m4forge.schemas.base import digest
from m4forge.schemas.llm import LlmSettings
from tests.llm.support import (
    KEY,
    PRICES,
    REPLY_DOLLARS,
    Colour,
    asking_in_subprocess,
    client_for,
    echo,
    image,
    numbered,
    texts,
)
from tests.llm_double import (
    DISCONNECT,
    HANG,
    LlmDouble,
    Response,
    completion,
    cut_json,
    error,
    refusal,
)


def test_text_and_images_arrive_in_order_and_the_reply_is_parsed(tmp_path):
    red, blue = image(tmp_path), image(tmp_path, "blue")
    with LlmDouble(lambda seen: {"colour": "red"}) as server:
        client = client_for(server, tmp_path, temperature=0.5, reasoning_tokens=100)
        [reply] = client.ask_all([Request("Look.", (red, "or", blue), Colour, "other", 30)])
    [seen] = server.requests
    assert reply.parsed == Colour(colour="red")
    assert [part["type"] for part in seen.parts] == ["image_url", "text", "image_url"]
    assert seen.images == [red.read_bytes(), blue.read_bytes()]
    assert (seen.model, seen.body["temperature"]) == ("other", 0.5)
    assert seen.body["max_completion_tokens"] == 130
    assert seen.body["response_format"]["json_schema"]["schema"]["additionalProperties"] is False
    assert client.usage.dollars is None


def test_replies_out_of_order_go_to_their_own_requests(tmp_path):
    delivered = [threading.Event() for _ in range(5)]
    delivered_on = set()

    def last_first(seen):
        delivered[3 - int(seen.text)].wait(30)
        return seen.text

    def progress(done, total):
        delivered_on.add((threading.current_thread(), total))
        delivered[done].set()

    with LlmDouble(last_first) as server:
        results = client_for(server, tmp_path).ask_all(numbered(4) * 2, progress)
    assert texts(results) == ["0", "1", "2", "3"] * 2
    assert len(server.requests) == 4
    assert delivered_on == {(threading.current_thread(), 4)}


def test_it_works_inside_a_running_event_loop(tmp_path):
    async def ask(server):
        return client_for(server, tmp_path).ask_all(numbered(1))

    with LlmDouble(echo) as server:
        assert asyncio.run(ask(server)) == [Reply("0")]


def test_the_cache_goes_by_what_affects_the_reply(tmp_path):
    picture = image(tmp_path)
    copy = shutil.copy(picture, tmp_path / "copy.png")
    asked = Request("Look.", ("?", picture))
    with LlmDouble(echo) as server, LlmDouble(echo) as elsewhere:

        def is_sent(request, to=server, **settings):
            client = client_for(to, tmp_path, **settings)
            client.ask_all([request])
            return client.usage.calls == 1

        assert is_sent(asked)
        assert not is_sent(replace(asked, content=("?", copy)), concurrency=1, batch=True)
        assert is_sent(replace(asked, content=("?", image(tmp_path, "blue"))))
        assert is_sent(replace(asked, system="See."))
        assert is_sent(replace(asked, attempt=1))
        assert is_sent(asked, model="other")
        assert is_sent(asked, temperature=0)
        assert is_sent(asked, elsewhere)
        for entry in tmp_path.rglob("*.json"):
            entry.write_text("{")
        assert is_sent(asked)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (cut_json(), reasons.CUT_SHORT),
        (refusal(), reasons.REFUSED),
        (completion('{"color": 1}', usage=None), reasons.MALFORMED),
        (completion(""), "the reply was empty"),
    ],
)
def test_an_unusable_reply_is_paid_for_and_asked_again_only_by_a_rerun(bad, reason, tmp_path):
    asked = numbered(1, reply=Colour)
    with LlmDouble(lambda seen: bad) as server:
        client = client_for(server, tmp_path)
        assert client.ask_all(asked) == [Failure(reason)]
        sent = len(server.requests)
        assert client.ask_all(asked) == [Failure(reason)]
        assert (len(server.requests), client.usage.calls, client.usage.failed) == (sent, sent, 1)
        assert client.usage.input_tokens > 0
        assert not list(tmp_path.rglob("*.json"))
        server.script = lambda seen: {"colour": "red"}
        assert client_for(server, tmp_path).ask_all(asked)[0].parsed == Colour(colour="red")


@pytest.mark.parametrize("model", ["m", "gpt-5"])
@pytest.mark.parametrize(("kept", "colour"), [('{"colour": "old"}', "old"), ("Hm.", "new")])
def test_a_cache_of_the_first_release_serves_only_usable_replies(model, kept, colour, tmp_path):
    with LlmDouble(lambda seen: {"colour": "new"}) as server:
        system = "Echo." + instruction_for(Colour)
        key = digest(server.url, model, system, ["0"], 40, {"temperature": 0.0}, 0)
        entry = {"model": model, "text": kept, "refused": False, "cut": False, "batched": False}
        entry |= {"input_tokens": 9, "output_tokens": 9, "expected_input_tokens": 9}
        (folder := tmp_path / "replies" / key[:2]).mkdir(parents=True)
        (folder / f"{key}.json").write_text(json.dumps(entry))
        client = client_for(server, tmp_path, model=model, temperature=0)
        [reply] = client.ask_all(numbered(1, reply=Colour))
    assert (reply.parsed.colour, len(server.requests)) == (colour, colour == "new")


@pytest.mark.parametrize(
    ("model", "effort", "temperature", "limit"),
    [
        *((name, None, None, 8232) for name in ("gpt-5-mini", "o3", "openai/gpt-6-sol", "gpt-5.5")),
        *((name, None, 0, 40) for name in ("gpt-4o", "gpt-5.2", "gpt-5-chat-latest", "olmo-2")),
        ("gpt-5.2", "low", None, 8232),
        ("gpt-5.5", "none", 0, 40),
    ],
)
def test_only_a_model_that_reasons_gets_room_and_no_temperature(
    model, effort, temperature, limit, tmp_path
):
    with LlmDouble(echo) as server:
        settings = {"model": model, "temperature": 0, "reasoning_effort": effort}
        client_for(server, tmp_path, **settings).ask_all(numbered(1))
    [body] = [seen.body for seen in server.requests]
    given = body.get("max_completion_tokens") or body["max_tokens"]
    assert (body.get("temperature"), given) == (temperature, limit)


@pytest.mark.parametrize(
    ("usage", "price", "dollars"),
    [
        ({"prompt_tokens_details": {"cache_write_tokens": 80}}, {}, 220),
        ({"prompt_tokens_details": {"cache_write_tokens": 80}}, {"cache_write": 2e6}, 280),
        ({"total_tokens": 130}, {}, 250),
    ],
)
def test_cache_writes_and_unlisted_reasoning_are_charged(usage, price, dollars, tmp_path):
    reply = completion("ok")
    reply.body["usage"] |= usage
    with LlmDouble(lambda seen: reply) as server:
        for cached in (0, 1):
            client = client_for(server, tmp_path, prices={"m": PRICES["m"] | price})
            client.ask_all(numbered(1))
            assert (client.usage.dollars, client.usage.cached) == (dollars, cached)


def test_the_first_request_cannot_overspend_on_a_listed_model_with_dear_images(tmp_path):
    asked = [Request("", (image(tmp_path, size=(1024, 1024)),), max_tokens=1)]
    with LlmDouble(lambda seen: completion("A", usage=(25_501, 1))) as server:
        client = client_for(server, tmp_path, model="gpt-4o-mini", budget_usd=0.002)
        assert client.ask_all(asked) == [Failure(BUDGET_REACHED)]


@pytest.mark.parametrize(
    ("fault", "reason", "sent"),
    [
        (error(429, retry_after=0), reasons.RATE_LIMITED, 2),
        (error(500), reasons.SERVER_FAULT, 2),
        (Response(200, b"<html>Bad gateway"), reasons.SERVER_FAULT, 2),
        (Response(200, {"error": "upstream"}), reasons.SERVER_FAULT, 2),
        (DISCONNECT, reasons.CONNECTION_FAILED, 2),
        (error(400, "The image is too large"), reasons.REJECTED, 1),
    ],
)
def test_a_fault_costs_only_its_request_and_is_not_cached(fault, reason, sent, tmp_path):
    with LlmDouble(lambda seen: fault if seen.text == "1" else seen.text) as server:
        client = client_for(server, tmp_path, retries=1, concurrency=1)
        assert client.ask_all(numbered(3)) == [Reply("0"), Failure(reason), Reply("2")]
        assert len(server.requests) == 2 + sent
        server.script = echo
        assert texts(client_for(server, tmp_path).ask_all(numbered(3))) == ["0", "1", "2"]
        assert len(server.requests) == 3 + sent


def test_a_hang_times_out_and_is_charged_to_the_budget(tmp_path):
    with LlmDouble(lambda seen: HANG) as server:
        client = client_for(server, tmp_path, timeout=0.4, retries=0, prices=PRICES, budget_usd=400)
        assert client.ask_all(numbered(2)) == [Failure(reasons.TIMED_OUT), Failure(BUDGET_REACHED)]


def test_retry_after_holds_every_request_back(tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr(pacing.Pacer, "pause", lambda _, seconds: pauses.append(seconds))
    faults = [error(429, retry_after=0.05), error(500)]
    with LlmDouble(lambda seen: faults.pop(0) if faults else "done") as server:
        assert client_for(server, tmp_path).ask_all(numbered(1)) == [Reply("done")]
    assert pauses == [0.05]


def test_the_pacer_keeps_the_stricter_limit_and_any_pause(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
    pacer = pacing.Pacer(LlmSettings(model="m", requests_per_minute=30, tokens_per_minute=600))

    def leaves_at(tokens):
        asyncio.run(pacer.turn(tokens))
        return clock.now

    assert [leaves_at(1), leaves_at(300), leaves_at(1)] == [0, 2, 32]
    pacer.pause(100)
    assert leaves_at(1) == 132


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "3", "retry-after-ms": "2500"}, 2.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert pacing.retry_after(headers) == seconds


def test_a_server_without_structured_output_is_named_and_then_asked_in_words(tmp_path):
    requests = numbered(3, reply=Colour)
    with LlmDouble(lambda seen: {"colour": seen.text}, structured=False) as server:
        with pytest.raises(InputError, match="structured_output: false"):
            client_for(server, tmp_path, concurrency=1).ask_all(requests)
        results = client_for(server, tmp_path, structured_output=False).ask_all(requests)
        assert [result.parsed.colour for result in results] == ["0", "1", "2"]
        assert client_for(server, tmp_path).ask_all(requests) == results
    assert ["response_format" in seen.body for seen in server.requests] == [1, 0, 0, 0]
    assert '"colour"' in server.requests[-1].system


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({}, "max_tokens"),
        ({"model": "gpt-5-mini"}, "max_completion_tokens"),
        ({"reasoning_tokens": 100}, "max_completion_tokens"),
    ],
)
def test_only_a_model_that_reasons_gets_the_newer_name_of_the_limit(settings, name, tmp_path):
    with LlmDouble(lambda seen: seen.text) as server:
        client_for(server, tmp_path, **settings).ask_all(numbered(1))
    assert [key for key in server.requests[0].body if key.startswith("max_")] == [name]


def test_thoughts_are_not_the_reply(tmp_path):
    with LlmDouble(lambda seen: '<think>{"colour": "red"}?</think>{"colour": "blue"}') as server:
        [reply] = client_for(server, tmp_path).ask_all(numbered(1, reply=Colour))
    assert reply.parsed.colour == "blue"


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        (error(401, f"Incorrect API key: {KEY}"), InputError, "OPENAI_API_KEY"),
        (error(403), InputError, "refused the key"),
        (error(404, f"No such model for {KEY[:12]}***"), InputError, "serve the model 'm'"),
        (error(400, "m is not a valid model ID"), InputError, "serve the model 'm'"),
        (error(400, "Unsupported value: 'temperature'"), InputError, "this `temperature`"),
        (error(429, code="insufficient_quota"), M4ForgeError, "no quota left"),
        (error(429, code="credit_balance_exhausted"), M4ForgeError, "no quota left"),
        (error(429, code="project_spend_limit_exceeded"), M4ForgeError, "no quota left"),
        (error(429, "Pay. " * 99, "insufficient_quota"), M4ForgeError, "no quota left"),
        (error(429, retry_after=7200), M4ForgeError, "120 minutes"),
    ],
)
def test_what_would_fail_every_request_raises_at_once(fault, kind, message, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with LlmDouble(lambda seen: fault) as server, pytest.raises(kind, match=message) as raised:
        client_for(server, tmp_path, concurrency=2).ask_all(numbered(50))
    assert len(server.requests) <= 2
    assert raised.value.__context__ is None
    assert KEY[:12] not in "".join(traceback.format_exception(raised.value))


def test_an_echoed_key_reaches_no_log_and_no_file(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    replies = [completion(f"You sent {KEY}"), error(500, f"Crashed on '{KEY}'")]
    with LlmDouble(lambda seen: replies[int(seen.text)], key=KEY) as server:
        results = client_for(server, tmp_path, retries=0).ask_all(numbered(2))
    assert results == [Reply("You sent [key]"), Failure(reasons.SERVER_FAULT)]
    assert "Crashed on [key]" in caplog.text
    assert KEY not in caplog.text + "".join(path.read_text() for path in tmp_path.rglob("*.json"))


def test_a_server_that_is_not_there_raises(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nobody = SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        with pytest.raises(M4ForgeError, match=f"Cannot reach {nobody.url}"):
            client_for(nobody, tmp_path, retries=1000).ask_all(numbered(1000))


def test_a_server_that_dies_raises(tmp_path):
    with LlmDouble(lambda seen: DISCONNECT if seen.number else "ok") as server:
        client = client_for(server, tmp_path, retries=0, concurrency=1)
        with pytest.raises(M4ForgeError, match="stopped answering"):
            client.ask_all(numbered(100))
    assert len(server.requests) == 11


def test_the_budget_holds_in_flight_and_is_not_spent_again(tmp_path):
    budget = 10 * REPLY_DOLLARS + 190
    with LlmDouble(echo) as server:

        def run(budget):
            client = client_for(server, tmp_path, prices=PRICES, budget_usd=budget, concurrency=16)
            return client.ask_all(numbered(30)), client.usage

        results, usage = run(budget)
        assert texts(results[:10]) == [str(n) for n in range(10)]
        assert results[10:] == [Failure(BUDGET_REACHED)] * 20
        assert (usage.dollars, usage.budget_reached, usage.failed) == (10 * REPLY_DOLLARS, True, 0)
        assert run(budget) == (results, usage.model_copy(update={"calls": 0, "cached": 10}))
        assert run(0)[0] == results
        assert len(server.requests) == 10
        assert not run(10 * budget)[1].budget_reached
        assert len(server.requests) == 30


def test_the_budget_holds_for_a_model_that_counts_images_dearly(tmp_path):
    requests = [Request("Look.", (str(n), image(tmp_path)), max_tokens=20) for n in range(20)]
    with LlmDouble(lambda seen: completion("ok", usage=(5000, 20))) as server:
        client = client_for(server, tmp_path, prices=PRICES, budget_usd=20_000, concurrency=20)
        client.ask_all(requests)
    assert 10_000 < client.usage.dollars <= 20_000


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_stopped_after_40_of_100_sends_only_the_rest(stop, tmp_path):
    # Once all four workers hang, each has cached the replies that it got.
    all_hanging = threading.Event()

    def forty(seen):
        if seen.number == 43:
            all_hanging.set()
        return seen.text if seen.number < 40 else HANG

    with LlmDouble(forty) as server:
        with asking_in_subprocess(server, tmp_path, concurrency=4) as process:
            assert all_hanging.wait(120)
            process.send_signal(stop)
            assert process.wait(60) == -stop
        assert len(server.requests) == 44
        server.script = echo
        for _ in range(2):
            results = client_for(server, tmp_path).ask_all(numbered(100))
            assert texts(results) == [str(n) for n in range(100)]
            assert len(server.routes) == 44 + 60


def test_an_embedding_that_is_damaged_on_the_disk_is_fetched_again(tmp_path):
    with LlmDouble() as server:
        client = client_for(server, tmp_path)
        vectors = client.embed(["a cat"])
        next(tmp_path.glob("embeddings/*/*.json")).write_bytes(b"")
        assert client.embed(["a cat"]) == vectors
