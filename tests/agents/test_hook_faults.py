"""Whatever goes wrong, a call is stopped and the user's prompt is not."""

import http.client
import json
import re
import shlex
import signal
import socket
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
import trustme

from interlock import agents
from interlock.agents.settings.layout import HOOK_COMMAND
from interlock_hook import CONTENT_TYPE, MAX_EVENT_BYTES, PROTOCOL_HEADER
from tests.support import calls
from tests.support.calls import FORCE_PUSH
from tests.support.hooks import AGENTS, HOOK, Hook, context_event, held, pending, shell_event
from tests.support.server import clean_environment, until

LS = shell_event("claude", "s", "ls")
HEAD = f"HTTP/1.0 200 OK\r\nContent-Type: {CONTENT_TYPE}\r\n{': '.join(PROTOCOL_HEADER)}\r\n\r\n"


@pytest.fixture
def port():
    """Bound, so that nothing else can take it, and not listening."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.fixture
def alone(port, tmp_path):
    return clean_environment(tmp_path) | {"INTERLOCK_HTTP": f"127.0.0.1:{port.getsockname()[1]}"}


@contextmanager
def replying(port, *replies):
    """Answers one connection with each reply in turn. RUN stands for the run's id."""

    def serve():
        for reply in replies:
            with port.accept()[0] as connection:
                run = re.search(rb"Interlock-Run: (\w+)", connection.recv(1 << 16))[1]
                connection.sendall(reply.encode().replace(b"RUN", run))
        port.close()

    port.listen()
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield
    thread.join(60)


@pytest.mark.parametrize("agent", ["claude", "copilot", "cursor", "hermes"])
def test_with_no_server_it_says_how_to_start_one(agent, alone):
    run = Hook(alone, [agent], shell_event(agent, "s", "ls"))
    assert "interlock serve --detach" in (run.denial(agent) if agent == "hermes" else run.failure())
    prompt = Hook(alone, [agent], context_event(agent, "s")).finish()
    assert (prompt.status, prompt.out) == (0, "")


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "SSH-2.0-server\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\n\r\nexit RUN 0\n",
        "HTTP/1.1 502 Bad Gateway\r\n\r\n<html>",
        HEAD,
        HEAD + "out {}\n",
        HEAD + "exit RUN 0",
        HEAD + "exit another 0\n",
        HEAD + "exit RUN 1\n",
        HEAD + "wait soon\n",
        HEAD + "disk {}\n",
        HEAD + "busy the database is away\n",
    ],
)
def test_a_foreign_or_partial_reply_blocks(reply, port, alone):
    with replying(port, reply):
        Hook(alone, ["claude"], LS).failure()


def test_a_wait_asks_again_until_it_has_a_whole_reply(port, alone):
    with replying(port, HEAD + "wait 100\n", HEAD + "busy stopping\n", "", HEAD + "exit RUN 0\n"):
        assert Hook(alone, ["claude"], LS).passed()


def test_a_wait_whose_server_never_returns_blocks_at_its_deadline(port, alone):
    with replying(port, HEAD + "wait 0\n"):
        assert "in time" in Hook(alone, ["claude"], LS).failure()


@pytest.mark.parametrize(
    "event",
    [
        b"",
        b"\xef\xbb\xbf",
        b"\xff\x00\xfe",
        b"{}",
        b"[]",
        b"null",
        pytest.param(b"[" * 100_000, id="nested"),
        pytest.param(b" " * (MAX_EVENT_BYTES + 1), id="huge"),
        json.dumps(LS).encode()[:-9],
        *(
            LS | change
            for change in (
                {"tool_input": {}},
                {"tool_input": None},
                {"tool_input": {"command": 7}},
                {"tool_input": {"command": "ls \ud800"}},
                {"tool_input": {"command": "ls " * 400_000}},
                {"session_id": ""},
                {"cwd": ["/"]},
            )
        ),
    ],
)
def test_a_malformed_event_blocks(event, shared_server):
    assert "server failed" not in Hook(shared_server.env, ["claude"], event).failure()


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["clod"], {}, "unknown agent"),
        ([], {}, "usage"),
        (["claude", "--wait"], {}, "usage"),
        (["claude", "--wait", "nan"], {}, "seconds"),
        (["claude"], {"INTERLOCK_HTTP": "7412"}, "HOST:PORT"),
        (["claude"], {"INTERLOCK_AGENT_TOKEN": "wrong"}, "unknown or revoked"),
        (["claude"], {"INTERLOCK_AGENT_TOKEN": "a\r\nOrigin: b"}, "printable"),
        (["claude"], {"INTERLOCK_TLS": "yes please"}, "1 or 0"),
        (["claude"], {"INTERLOCK_TLS": "1"}, "cannot reach"),
        (["claude"], {"INTERLOCK_TLS_CA": "missing.pem"}, "TLS files"),
    ],
)
def test_a_bad_setting_blocks_and_is_named(arguments, settings, cause, shared_server):
    assert cause in Hook(shared_server.env | settings, arguments, LS).failure()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_in_mid_wait_blocks(number, shared_server, session_id):
    run = Hook(shared_server.env, ["claude"], shell_event("claude", session_id, FORCE_PUSH))
    held(shared_server, session_id)
    run.process.send_signal(number)
    assert "signal" in run.failure()


def test_the_server_knows_when_a_hook_has_stopped_waiting(shared_server, session_id):
    def is_waiting():
        return [prompt.agent_is_waiting for prompt in pending(shared_server, session_id)]

    event = shell_event("claude", session_id, FORCE_PUSH)
    Hook(shared_server.env, ["claude", "--wait", "0"], event).finish()
    until(lambda: is_waiting() == [False], "word that its time ran out")
    run = Hook(shared_server.env, ["claude"], event)
    until(lambda: is_waiting() == [True], "word that it waits again")
    run.process.kill()
    run.finish()
    until(lambda: is_waiting() == [False], "word that it was killed")


def test_hermes_is_told_to_block_even_if_the_hook_is_missing(alone):
    entry = agents.named("hermes").layout.failing_closed("/gone/python")
    run = subprocess.run(shlex.split(entry), env=alone, capture_output=True)
    assert json.loads(run.stdout)["decision"] == "block"


@contextmanager
def posted(server, agent, event, **headers):
    with closing(http.client.HTTPConnection(server.http, timeout=60)) as connection:
        headers = {"Content-Type": CONTENT_TYPE, "Interlock-Run": "run"} | headers
        connection.request("POST", f"/hook/{agent}", json.dumps(event), headers)
        with connection.getresponse() as reply:
            yield reply


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 403),
        ({"Host": "rebound.example"}, 401),
    ],
)
def test_a_web_page_cannot_use_the_endpoint(headers, status, shared_server):
    with posted(shared_server, "claude", LS, **headers) as reply:
        assert reply.status == status


@pytest.mark.parametrize(("entry", "sender"), [*zip(AGENTS, AGENTS, strict=True), ("claude", "copilot")])
def test_a_hook_wired_by_hand_stops_before_the_agents_default_timeout(
    entry, sender, shared_server, session_id
):
    with posted(shared_server, entry, shell_event(sender, session_id, FORCE_PUSH)) as reply:
        seconds = next(float(line[5:]) for line in reply if line.startswith(b"wait "))
    assert seconds < agents.named(sender).default_timeout - 4


def test_it_reaches_a_unix_socket_with_a_token(start_server, tmp_path_factory):
    address = f"unix:{tmp_path_factory.mktemp('s')}/h"
    server = start_server("--http", address, agent_token="agent-token-for-tests")
    assert Hook(server.env, ["claude"], LS).passed()
    assert (
        "INTERLOCK_AGENT_TOKEN" in Hook(server.env | {"INTERLOCK_AGENT_TOKEN": ""}, ["claude"], LS).failure()
    )


def test_it_checks_the_servers_certificate_and_shows_its_own(start_server, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other")
    for name in ("127.0.0.1", "agent.test"):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(tmp_path / name)
    own = tmp_path / "127.0.0.1"
    server = start_server("--tls-cert", own, "--tls-key", own, "--tls-client-ca", tmp_path / "ca")
    files = {"CA": "ca", "CLIENT_CERT": "agent.test", "CLIENT_KEY": "agent.test"}
    env = server.env | {f"INTERLOCK_TLS_{name}": str(tmp_path / file) for name, file in files.items()}

    assert Hook(env, ["claude", "--wait", "0"], shell_event("claude", "s", FORCE_PUSH)).denial("claude")
    assert calls.sql(server.database, "SELECT owner FROM sessions") == [("certificate:agent.test",)]
    assert (
        "INTERLOCK_TLS_CA"
        in Hook(env | {"INTERLOCK_TLS_CA": str(tmp_path / "other")}, ["claude"], LS).failure()
    )
    Hook(server.env, ["claude"], LS).failure()


def test_an_ordinary_run_imports_next_to_nothing(shared_server):
    def imports(*arguments):
        command = [HOOK_COMMAND[0], "-X", "importtime", *arguments]
        options = {"input": json.dumps(LS), "env": shared_server.env, "text": True, "check": True}
        log = subprocess.run(command, capture_output=True, **options).stderr
        return {line.split("|")[-1].strip() for line in log.splitlines()}

    imports(HOOK, "claude")  # A session's first event also writes its note.
    added = imports(*HOOK_COMMAND[1:], "claude") - imports("-IS", "-c", "")
    assert added == {"interlock_hook", "interlock_link", "_socket"}
