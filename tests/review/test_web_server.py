import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from signal import SIGINT

import httpx
import pytest

from m4forge import InputError
from m4forge.review.web.server import ReviewServer
from m4forge.review.web.tokens import tokens_for
from tests.review.browsing import SECRETS, TELLING, drawn_queue, rows, serving, verdicts


def client_of(link):
    url, token = link.split("/#token=")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)


def act(client, state, action, **fields):
    body = {"turn": state["turn"], "id": state["card"]["id"], **fields}
    return client.post(f"/api/{action}", content=json.dumps(body))


@pytest.fixture
def server(workspace):
    drawn_queue(workspace, 4, **TELLING)
    with serving(workspace, ["first", "second"]) as server:
        yield server


@pytest.fixture
def client(server):
    with client_of(server.links["first"]) as client:
        yield client


def test_nothing_telling_is_sent_before_the_answer(client):
    before = client.get("/api/state")
    assert before.json()["card"]["key"] is None
    assert not [secret for secret in SECRETS if secret in before.text]
    assert act(client, before.json(), "decide", decision="accept").status_code == 400

    after = act(client, before.json(), "answer", letter="A")
    assert after.json()["card"]["key"]["letter"] == "B"
    assert all(secret in after.text for secret in SECRETS[:4])


def test_each_link_has_its_own_name_and_items(server, client):
    with client_of(server.links["second"]) as other:
        states = [each.get("/api/state").json() for each in (client, other)]
    assert [state["reviewer"] for state in states] == ["first", "second"]
    assert states[0]["card"]["id"] != states[1]["card"]["id"]


def test_data_needs_a_token(client):
    image = "/images/" + client.get("/api/state").json()["card"]["images"][0]["file"]
    assert client.get(image).content.startswith(b"\x89PNG")
    for offered in (b"", b"Bearer wrong", "Bearer é".encode()):
        headers = {b"Authorization": offered}
        for path in (image, "/api/state", "/api/progress"):
            assert client.get(path, headers=headers).status_code == 401
        assert client.post("/api/undo", headers=headers).status_code == 401


def test_only_stored_images_and_the_pages_files_are_served(client):
    for path in (
        "/images/m4forge.duckdb",
        "/images/..%2Freview-tokens.json",
        f"/images/{'0' * 64}.png",
        "/static/..%2Ftokens.py",
    ):
        assert client.get(path).status_code == 404
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_host_and_origin_must_be_this_server_or_a_tunnel_to_it(client):
    def status(**headers):
        return client.get("/api/state", headers=headers).status_code

    assert status(host="localhost:9000", origin="http://localhost:9000") == 200
    assert status(host="[::1]:9000") == 200
    assert status(host="localhost.example.com") == 403
    assert status(host="localhost:9000", origin="http://localhost:9001") == 403
    assert status(origin="null") == 403


def test_a_request_sent_many_times_at_once_counts_once(client, workspace):
    state = client.get("/api/state").json()

    def reject(_):
        return act(client, state, "decide", decision="reject", reason="blurred").status_code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(reject, range(4))) == [200, 409, 409, 409]
    assert verdicts(workspace) == [("reject", "blurred")]


def test_bad_requests_are_explained_and_change_nothing(client):
    state = client.get("/api/state").json()
    for reply in (
        client.post("/api/answer", content=b"{"),
        act(client, state, "answer", letter="Z"),
        act(client, state, "decide", decision="maybe"),
        act(client, state, "decide", decision="reject", reason="\ud800"),
    ):
        assert reply.status_code == 400
        assert reply.json()["error"]
    assert client.get("/api/state").json() == state


def test_tokens_are_private_and_last(workspace):
    workspace.create()
    first = tokens_for(workspace, ["first"])
    assert list(tokens_for(workspace, ["second"])) == ["second"]
    assert tokens_for(workspace, ["first"]) == first
    file = workspace.root / "review-tokens.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text('{"first": ""}')
    with pytest.raises(InputError, match="damaged"):
        tokens_for(workspace, ["first"])


def test_a_port_in_use_is_named(server, workspace):
    port = httpx.URL(server.url).port
    with pytest.raises(InputError, match=f"Port {port} is in use"):
        ReviewServer(workspace, ["first"], port)


def test_the_command_prints_a_link_and_lets_its_items_go_when_stopped(workspace):
    drawn_queue(workspace)
    command = [sys.executable, "-m", "m4forge", "review", "web", "--port", "0", "--show-key"]
    command += ["--workspace", workspace.root, "--reviewer", "first"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            name, link = process.stdout.readline().split()
            with client_of(link) as client:
                assert client.get("/api/state").json()["card"]["key"]["letter"] == "B"
        finally:
            process.send_signal(SIGINT)
    assert (name, process.returncode) == ("first:", 0)
    assert rows(workspace, "FROM leases") == []
