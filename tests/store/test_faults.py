"""A database that is down, locked or full; a cut listener; SIGTERM; a proxy."""

import os
import resource
import shutil
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from interlock_client.v1 import gates_pb2, prompts_pb2
from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub
from tests.support import calls
from tests.support.calls import refused, sql
from tests.support.postgres import Postgres, free_port
from tests.support.server import Stub, until
from tests.support.unguarded import poll, without

LISTENERS = "FROM pg_stat_activity WHERE datname = current_database() AND starts_with(query, 'LISTEN')"


@pytest.fixture(scope="module")
def fragile_postgres(postgres):
    """A cluster that these tests may break."""
    with Postgres() as cluster:
        yield cluster


class Outage:
    """Sets up state before the database fails, and checks the service during and after."""

    def __init__(self, server):
        self.server = server
        self.before = calls.depart(server, "s").departure
        calls.grant(server, "s")
        self.wait = calls.ack(server, "s")
        self.prompt_id = next(self.wait).prompt_id

    def check_during(self):
        def fails(call):
            with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
                call(self.server, "s")

        with ThreadPoolExecutor() as pool:
            writes = [pool.submit(fails, call) for call in (calls.depart, calls.decide)]
            assert calls.classify(self.server, "git push -f").verdict == gates_pb2.VERDICT_NEEDS_APPROVAL
            assert calls.decide(self.server, "s", "ls").allowed
        for write in writes:
            write.result()

    def check_after(self):
        """The first call after the outage works, and the wait that was open all along gets its answer."""
        assert list(calls.update(self.server, "s").open_departures) == [self.before]
        assert [calls.decide(self.server, "s").allowed for _ in range(2)] == [True, False]
        calls.answer(self.server, self.prompt_id, "done")
        assert calls.last(self.wait).choice == "done"
        assert calls.verify(self.server.database).problem == ""


def test_postgres_crashes_and_comes_back(start_server, fragile_postgres):
    server = start_server(database=fragile_postgres.new_database(), agent_token="agent")
    outage = Outage(server)

    fragile_postgres.stop()
    try:
        outage.check_during()
    finally:
        fragile_postgres.start()

    outage.check_after()
    fragile_postgres.stop()
    fragile_postgres.start()
    assert calls.depart(server, "s").departure.id, "a connection that died while idle is replaced unseen"


def test_a_postgres_that_stops_answering(start_server, fragile_postgres):
    server = start_server(database=fragile_postgres.new_database())
    calls.grant(server, "s")
    with fragile_postgres.frozen(), ThreadPoolExecutor() as pool:
        stuck = [
            pool.submit(calls.decide, server, "s", tool_call_id="call"),
            pool.submit(calls.session, server, "s"),
        ]
        assert calls.decide(server, "s", "ls").allowed
        assert [calls.failure(call.exception()) for call in stuck] == [
            ("UNAVAILABLE", "STORE_UNAVAILABLE")
        ] * 2

    until(lambda: not calls.session(server, "s").unused_approvals, "the stuck write to finish")
    assert [calls.decide(server, "s", tool_call_id=id).allowed for id in ("other", "call")] == [False, True]


def test_a_locked_sqlite_file(start_server):
    server = start_server()
    outage = Outage(server)
    with closing(sqlite3.connect(server.state_dir / "interlock.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        outage.check_during()
    outage.check_after()


def test_a_full_disk_under_sqlite(start_server):
    """A file size limit of zero makes the kernel refuse the server's every write."""
    server = start_server()
    outage = Outage(server)
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    outage.check_during()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    outage.check_after()


def test_a_full_disk_under_postgres(start_server, fragile_postgres):
    """Postgres stops when it cannot write its log, and is started again once there is room."""
    outage = Outage(start_server(database=fragile_postgres.new_database()))
    fragile_postgres.refuse_file_writes()
    try:
        outage.check_during()
    finally:
        fragile_postgres.stop(check=False)
        fragile_postgres.start()
    outage.check_after()


def answer_across(waiting, answering, session_id):
    stream = calls.ack(waiting, session_id)
    prompt_id = next(stream).prompt_id
    next(stream)  # a heartbeat, so the wait has settled
    calls.answer(answering, prompt_id, "done")
    return stream


def test_a_cut_listener_is_made_up_for_by_the_poll_and_returns(start_server, postgres):
    database = postgres.new_database()
    name = database.rpartition("/")[2]
    answering = start_server(database=database)
    polling = start_server("--heartbeat=0.1", database=database)
    unpolled = start_server("--heartbeat=0.1", database=database, program=without(poll))
    until(lambda: sql(database, f"SELECT count(*) {LISTENERS}") == [(3,)])
    assert calls.last(answer_across(unpolled, answering, "s")).choice == "done", "NOTIFY alone is enough"

    sql(postgres.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    cut = f"SELECT pg_terminate_backend(pid, 5000) {LISTENERS}".replace("current_database()", f"'{name}'")
    assert sql(postgres.url(), cut) == [(True,)] * 3

    assert calls.last(answer_across(polling, answering, "s")).choice == "done"
    stuck = answer_across(unpolled, answering, "s")
    assert {reply.state for reply in islice(stuck, 8)} == {prompts_pb2.PROMPT_STATE_PENDING}
    sql(postgres.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert calls.last(stuck).choice == "done", "the listener reads the rows again when it is back"


def test_sigterm_releases_waits_and_keeps_their_prompts(start_server, new_database):
    server = start_server(database=new_database())
    health = health_pb2_grpc.HealthStub(server.channel).Watch(health_pb2.HealthCheckRequest())
    streams = [
        calls.ack(server, "s", request_id="r"),
        calls.authorize(server, "s", tool_call_id="call", wait_for_reviewer=True),
        calls.watch(server),
    ]
    ack, held, _, _ = (next(stream) for stream in (*streams, health))

    server.process.terminate()

    assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
    health.cancel()
    for stream in streams:
        with refused("UNAVAILABLE", "SHUTTING_DOWN"):
            calls.last(stream)
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.errors
    server.start()
    calls.answer(server, ack.prompt_id, "done")
    calls.answer(server, held.prompt_id, "approve")
    assert calls.last(calls.ack(server, "s", request_id="r")).choice == "done"
    assert calls.decide(server, "s", tool_call_id="call").allowed


@pytest.fixture
def behind_nginx(tmp_path):
    """Puts a server behind an nginx that gives up on a stream after two silent seconds."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(
        "nginx is not installed"
    )
    processes = []

    def proxy(server):
        port = free_port()
        temp = " ".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}"
            f" http {{ access_log off; {temp} server {{ listen 127.0.0.1:{port} http2;"
            f" location / {{ grpc_pass {server.address}; grpc_read_timeout 2s; }} }} }}"
        )
        processes.append(subprocess.Popen([nginx, "-p", tmp_path, "-e", "stderr", "-c", "nginx.conf"]))
        until(lambda: is_open(port))
        channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
        return SimpleNamespace(agent=Stub(PolicyServiceStub(channel), None))

    yield proxy
    for process in processes:
        process.terminate()
        process.wait()


def is_open(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def test_heartbeats_carry_a_wait_through_a_proxy(headless_server, behind_nginx, session_id):
    stream = calls.ack(behind_nginx(headless_server), session_id)
    three_seconds_later = calls.last(islice(stream, 16))
    calls.answer(headless_server, three_seconds_later.prompt_id, "done")
    assert calls.last(stream).choice == "done"


def test_without_them_the_proxy_cuts_it_and_it_re_attaches(start_server, behind_nginx):
    server = start_server("--heartbeat=600")
    proxied = behind_nginx(server)
    stream = calls.ack(proxied, "s", request_id="r")
    prompt_id = next(stream).prompt_id
    with pytest.raises(grpc.RpcError):
        next(stream)
    calls.answer(server, prompt_id, "done")
    assert calls.last(calls.ack(proxied, "s", request_id="r")).choice == "done"
