"""Who may use the inbox's calls, and from where."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import aiohttp
import pytest

from tests.support import agents, calls
from tests.support.browsers import printed_link
from tests.support.server import until

READS = [
    "prompt",
    "filters",
    "history",
    "counts",
    "sessions",
    "session",
    "standing",
    "snapshots",
    "undo-plan",
]
WRITES = ["answer", "close-departure", "revoke-approval", "sign-out", "undo"]


def send(server, path, body=None, key="", **headers):
    """The reply, with its body as `data`. A request with a body is a POST from the inbox's own origin."""
    usual = {
        "Authorization": f"Bearer {key}",
        "Content-Type": "application/json",
        "Origin": f"http://{server.http}",
    }
    headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
    body = json.dumps(body) if isinstance(body, dict) else body
    with closing(HTTPConnection(server.http, timeout=60)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, body, {n: v for n, v in headers.items() if v}
        )
        reply = connection.getresponse()
        text = reply.read().decode()
    reply.data = json.loads(text) if "json" in reply.headers["Content-Type"] else text
    return reply


def new_key(server):
    return send(server, "/api/sign-in", {"token": server.reviewer_token}).data["key"]


def code_in(link):
    return link.strip().rpartition("=")[2]


@pytest.mark.parametrize("path", READS + WRITES)
def test_nothing_is_shown_or_done_without_a_key(server, path):
    for key in ("", "guess", "é", server.reviewer_token, code_in(printed_link(server))):
        assert send(server, f"/api/{path}", {} if path in WRITES else None, key).status == 401


async def test_the_feed_says_nothing_to_a_stranger_and_ends_on_sign_out(server, session_id):
    agents.ask(server, session_id)
    url, key = f"http://{server.http}/api/feed", new_key(server)
    async with aiohttp.ClientSession() as client:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await client.ws_connect(url, origin="http://127.0.0.1:1")
        async with client.ws_connect(url) as socket:
            await socket.send_str("guess")
            assert ([message async for message in socket], socket.close_code) == ([], 4401)
        async with client.ws_connect(url) as socket:
            await socket.send_str(key)
            assert (await socket.receive_json())["prompt"]["origin"]["sessionId"] == session_id
            await asyncio.to_thread(send, server, "/api/sign-out", {}, key)
            async for message in socket:
                assert "beat" in message.json()
            assert socket.close_code == 4401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": ""}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Host": "[:"}, 421),
        ({"Content_Type": "text/plain"}, 415),
    ],
)
def test_an_answer_from_elsewhere_is_refused_even_with_a_key(server, session_id, headers, status):
    key, body = new_key(server), {"id": agents.run(server, session_id).id, "choice": "approve"}
    assert send(server, "/api/answer", body, key, **headers).status == status
    assert send(server, f"/api/answer?id={body['id']}&choice=approve", key=key).status == 405
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert send(server, "/api/answer", body, key, **tunnel).data["state"] == "approved"
    assert send(server, "/api/answer", body, key).status == 409


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/history"])
def test_every_reply_forbids_framing_and_foreign_code(server, path):
    headers = send(server, path).headers
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(
        headers["Content-Security-Policy"].split("; ")
    )
    assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("answer", b"{", 400),
        ("answer", b'{"id": "\xff", "choice": "approve"}', 400),
        ("answer", {"id": "\ud800", "choice": "approve"}, 400),
        ("answer", {"id": 1}, 400),
        ("answer", {"id": "p-0", "choice": "approve"}, 404),
        ("sign-in", {"token": "x" * 300_000}, 413),
        ("sign-in", {}, 401),
        ("close-departure", {"id": "\0"}, 400),
        ("history?since=yesterday", None, 400),
        ("history?tier=firm", None, 400),
        ("history?session=%00", None, 400),
        ("history?page=x", None, 400),
        ("counts?since=-62135596800&until=253402300800&zone=../x", None, 200),
        ("counts?since=nan", None, 400),
        ("prompt", None, 400),
        ("undo", {"id": "none"}, 400),
        ("sign-on", {}, 404),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_odd_input_gets_a_clear_answer(server, path, body, status):
    reply = send(server, f"/api/{path}", body, new_key(server))
    assert (reply.status, "error" in reply.data) == (status, status != 200)


def test_a_link_works_once_and_its_key_on_any_replica_until_revoked(start_server, new_database):
    database = new_database()
    one = start_server(
        "--public-url", "https://guard.example/interlock", database=database, reviewer_token=None
    )
    two = start_server(database=database, reviewer_token=None)
    assert printed_link(one).startswith("https://guard.example/interlock/#sign-in=")
    proxied = {"Host": "guard.example", "Origin": "https://guard.example"}
    assert send(two, "/", **proxied).status == 421

    code = code_in(one.cli("inbox").stdout)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda s: send(s, "/api/sign-in", {"code": code}), [one, two] * 3))
    assert sorted(reply.status for reply in replies) == [200] + [401] * 5
    key = next(reply.data["key"] for reply in replies if reply.status == 200)
    assert send(one, "/api/sign-in", {"code": key}).status == 401
    assert send(one, "/api/history", key=key, **proxied).status == 200
    assert send(two, "/api/history", key=key).status == 200

    kept = repr(calls.sql(database, "SELECT * FROM sign_ins")) + one.errors + two.errors
    assert not any(secret in kept for secret in (key, code, code_in(printed_link(two))))
    calls.sql(database, "UPDATE sign_ins SET expires_at = expires_at - 601")
    assert send(two, "/api/sign-in", {"code": code_in(printed_link(two))}).status == 401
    assert send(two, "/api/history", key=key).status == 200
    one.cli("token", "revoke", "reviewer")
    until(lambda: send(two, "/api/history", key=key).status == 401)


def test_an_agents_token_signs_nobody_in(start_server):
    server = start_server(agent_token="for-agents")
    assert send(server, "/api/sign-in", {"token": "for-agents"}).status == 403
    refused = server.cli("inbox", "--as", "nobody")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "no live reviewer token is named `nobody`" in refused.stderr
