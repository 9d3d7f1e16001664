"""`--workers`."""

from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest

from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub
from tests.support import calls
from tests.support.monitoring import children, is_alive, metric
from tests.support.server import Server, Stub, until

NO_FORCE_GATE = '[gates]\n"git.force-push" = "off"\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workers"), "--workers=2", policy="") as server:
        yield server


@pytest.fixture
def connect():
    """Connects again and again, until the kernel hands a connection to the worker with this number."""

    def to_worker(server, number):
        def count():
            return metric(server, "interlock_verdicts_total", worker=str(number))

        def attempt():
            channel = grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)])
            caller, before = (
                SimpleNamespace(agent=Stub(PolicyServiceStub(stack.enter_context(channel)), "")),
                count(),
            )
            calls.classify(caller, "ls")
            return count() > before and caller

        return until(attempt, f"a connection to worker {number}")

    with ExitStack() as stack:
        yield to_worker


def test_an_approval_asked_for_on_one_worker_is_spent_once_on_another(server, connect, session_id):
    first, second = connect(server, 0), connect(server, 1)
    wait = calls.request_approval(second, session_id)
    prompt_id = next(wait).prompt_id
    assert metric(server, "interlock_open_waits", worker="1") == 1
    calls.answer(server, prompt_id, "approve")
    calls.last(wait)
    assert calls.decide(first, session_id).allowed
    assert not calls.decide(second, session_id).allowed
    assert metric(server, "interlock_answer_seconds_count") == 1


def test_a_second_server_cannot_share_the_port(server):
    for workers in (1, 2):
        second = server.cli(
            "serve", f"--workers={workers}", f"--listen={server.address}", "--http=127.0.0.1:0"
        )
        assert second.returncode == 1
        assert f"cannot listen on {server.address}" in second.stderr


def test_a_socket_alone_cannot_be_shared(server):
    refused = server.cli("serve", "--workers=2", "--listen=unix:grpc.sock")
    assert refused.returncode == 1
    assert "HOST:PORT" in refused.stderr


def test_workers_and_their_replacements_follow_the_last_good_policy(start_server, connect):
    server = start_server("--workers=2", policy="")
    caller = connect(server, 1)
    assert calls.classify(caller, calls.FORCE_PUSH).findings
    server.policy_file.write_text(NO_FORCE_GATE)
    until(lambda: not calls.classify(caller, calls.FORCE_PUSH).findings)
    server.policy_file.write_text("not TOML")
    until(lambda: server.events("policy not reloaded; keeping the last good one"))

    (worker,) = children(server)
    worker.kill()
    until(lambda: len(server.events("worker started")) == 2)
    assert server.events("worker died; starting another")[0]["pid"] == worker.pid
    assert not calls.classify(connect(server, 1), calls.FORCE_PUSH).findings

    (replacement,) = children(server)
    server.kill()
    until(lambda: not is_alive(replacement), "the worker to follow the killed server")


def test_stopping_releases_a_workers_waits_and_leaves_no_process(start_server, connect, session_id):
    server = start_server("--workers=2")
    (worker,) = children(server)
    wait = calls.ack(connect(server, 1), session_id)
    next(wait)
    assert server.stop() == 0
    with calls.refused("UNAVAILABLE", "SHUTTING_DOWN"):
        calls.last(wait)
    assert not is_alive(worker)
    assert '"level": "error"' not in server.errors
    assert "Traceback" not in server.errors
