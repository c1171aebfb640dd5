import threading

import pytest

from m4forge import M4ForgeError
from m4forge.llm import batches
from m4forge.llm.client import BUDGET_REACHED, Failure, Reply
from m4forge.llm.request import LOST_IN_BATCH, REJECTED
from tests.llm.support import (
    PRICES,
    REPLY_DOLLARS,
    asking_in_subprocess,
    client_for,
    echo,
    numbered,
    texts,
)
from tests.llm_double import HANG, LlmDouble, error


def test_all_but_the_first_request_go_at_half_price(tmp_path):
    with LlmDouble(lambda seen: error(400) if seen.text == "3" else seen.text) as server:
        client = client_for(server, tmp_path, batch=True, prices=PRICES)
        results = client.ask_all(numbered(4))
    assert results == [Reply("0"), Reply("1"), Reply("2"), Failure(REJECTED)]
    assert [seen.batched for seen in server.requests] == [False, True, True, True]
    assert client.usage.dollars == 2 * REPLY_DOLLARS
    assert server.batches["batch-2"]["input_file_id"] not in server.files
    assert not list((tmp_path / "batches").iterdir())


@pytest.mark.parametrize(
    ("limits", "settings"),
    [({"MOST_REQUESTS": 2}, {}), ({"MOST_BYTES": 800}, {}), ({}, {"batch_tokens": 250})],
)
def test_batches_keep_within_the_limits(limits, settings, tmp_path, monkeypatch):
    for name, limit in limits.items():
        monkeypatch.setattr(batches, name, limit)
    with LlmDouble(echo) as server:
        results = client_for(server, tmp_path, batch=True, **settings).ask_all(numbered(7))
    assert texts(results) == list("0123456")
    assert len(server.batches) == 3


def test_a_batch_holds_one_model(tmp_path):
    with LlmDouble(lambda seen: seen.model) as server:
        requests = numbered(3) + numbered(3, model="n")
        assert texts(client_for(server, tmp_path, batch=True).ask_all(requests)) == list("mmmnnn")
    assert len(server.batches) == 2


def test_the_budget_bounds_each_batch(tmp_path):
    with LlmDouble(echo) as server:
        for _ in range(2):
            client = client_for(server, tmp_path, batch=True, prices=PRICES, budget_usd=1000)
            assert client.ask_all(numbered(20))[8:] == [Failure(BUDGET_REACHED)] * 12
            assert (client.usage.dollars, len(server.requests)) == (900, 8)


def test_a_killed_run_finds_its_batch_even_if_it_never_heard_of_it(tmp_path):
    created = threading.Event()
    with LlmDouble(echo) as server:
        server.after_batch_created = lambda batch: created.set() or HANG
        with asking_in_subprocess(server, tmp_path, batch=True):
            assert created.wait(120)
        results = client_for(server, tmp_path, batch=True).ask_all(numbered(100))
    assert texts(results) == [str(n) for n in range(100)]
    assert (len(server.batches), len(server.requests)) == (1, 100)


def test_a_rerun_resumes_polling_and_keeps_replies_that_it_does_not_need(tmp_path):
    with LlmDouble(echo) as server:
        advance, server._advance = server._advance, lambda *_: error(503)
        with pytest.raises(M4ForgeError, match="a rerun continues"):
            client_for(server, tmp_path, batch=True).ask_all(numbered(5))
        states = iter(["in_progress", "in_progress", "completed"])

        def slowly(*arguments):
            server.batch_status = next(states)
            return advance(*arguments)

        server._advance = slowly
        for count in (3, 5):
            results = client_for(server, tmp_path, batch=True).ask_all(numbered(count))
            assert texts(results) == list("01234"[:count])
    assert (len(server.batches), len(server.requests)) == (1, 5)


def test_a_lost_confirmation_makes_no_second_batch(tmp_path):
    with LlmDouble(echo) as server:
        server.after_batch_created = lambda batch: error(502)
        assert texts(client_for(server, tmp_path, batch=True).ask_all(numbered(3))) == list("012")
    assert len(server.batches) == 1


def test_an_expired_batch_gives_what_it_has(tmp_path):
    with LlmDouble(echo) as server:
        server.batch_status = "expired"
        results = client_for(server, tmp_path, batch=True).ask_all(numbered(5))
    assert results == [Reply("0"), Reply("1"), Reply("2"), *[Failure(LOST_IN_BATCH)] * 2]


def test_a_failed_batch_says_why_and_is_not_resumed(tmp_path):
    with LlmDouble(echo) as server:
        server.batch_status = "failed"
        with pytest.raises(M4ForgeError, match=r"Enqueued token limit.*batch_tokens"):
            client_for(server, tmp_path, batch=True).ask_all(numbered(5))
        server.batch_status = "completed"
        assert texts(client_for(server, tmp_path, batch=True).ask_all(numbered(5))) == list("01234")


def test_a_server_without_batches_says_so(tmp_path):
    with (
        LlmDouble(echo, batch_api=False) as server,
        pytest.raises(M4ForgeError, match=r"remove `batch`"),
    ):
        client_for(server, tmp_path, batch=True).ask_all(numbered(3))


def test_spent_quota_in_a_batch_starts_no_further_round(tmp_path):
    spent = error(429, code="organization_spend_limit_exceeded")
    with (
        LlmDouble(lambda seen: spent if seen.batched else seen.text) as server,
        pytest.raises(M4ForgeError, match="no quota left"),
    ):
        client_for(server, tmp_path, batch=True, batch_tokens=250).ask_all(numbered(7))
    assert len(server.batches) == 1
