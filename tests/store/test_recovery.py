"""A failover, a connection pooler, and a state folder that is deleted."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import psycopg
import pytest

from tests.support import calls
from tests.support.calls import refused
from tests.support.postgres import free_port
from tests.support.server import until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def test_gated_calls_work_again_after_a_failover(start_server, postgres):
    server = start_server(database=postgres.new_database())
    name = server.database.rpartition("/")[2]
    calls.grant(server, "s")
    with psycopg.connect(postgres.url(), autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        for _ in range(2):
            with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
                calls.decide(server, "s")
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert [calls.decide(server, "s").allowed for _ in range(2)] == [True, False]


@pytest.fixture
def pooled_database(postgres):
    """The URL of an empty database behind PgBouncer, which gives each transaction another session."""
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed (Debian's package is `pgbouncer`)")
    port, name = free_port(), postgres.new_database().rpartition("/")[2]
    settings = postgres.folder / f"{name}.ini"
    settings.write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=interlock\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    as_nobody = ["--user=nobody"] if os.geteuid() == 0 else []

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([PGBOUNCER, "--quiet", *as_nobody, settings]) as pooler:
        try:
            until(is_listening, "PgBouncer to listen")
            yield f"postgresql://interlock@127.0.0.1:{port}/{name}"
        finally:
            pooler.kill()


def test_replicas_work_behind_pgbouncer_and_leave_its_sessions_clean(start_server, pooled_database):
    one, two = (start_server(database=pooled_database) for _ in range(2))

    def round_trip(number):
        session = f"s{number}"
        calls.depart(one, session)
        wait = calls.authorize(one, session, wait_for_reviewer=True)
        calls.answer(two, next(wait).prompt_id, "approve")
        return calls.last(wait).allowed, calls.decide(two, session).allowed

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(round_trip, range(60))) == {(True, False)}
    assert calls.verify(pooled_database).problem == ""

    leftovers = """SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name',
        'client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings', 'transaction_isolation')
        UNION SELECT name FROM pg_prepared_statements UNION SELECT pg_listening_channels()"""
    with psycopg.connect(pooled_database, autocommit=True, prepare_threshold=None) as other:
        assert [row for _ in range(12) for row in other.execute(leftovers)] == []


def test_a_server_whose_state_is_deleted_acknowledges_nothing_and_stops(start_server):
    server = start_server()
    calls.depart(server, "s")
    shutil.rmtree(server.state_dir)
    with pytest.raises(grpc.RpcError) as error:
        calls.depart(server, "s")
    assert error.value.code() is grpc.StatusCode.UNAVAILABLE
    server.process.wait(30)
    assert "has been deleted" in server.errors
