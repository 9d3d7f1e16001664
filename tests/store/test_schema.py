"""Migrations: stored fixtures, drift, newer schemas, and servers that start together."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from interlock.store import engines, tables
from interlock.store.schema import VERSIONS
from tests.support import calls, schema_fixtures
from tests.support.calls import migrate, refused, sql

MIGRATE_ON_CUE = """
import sys, alembic.command, alembic.config
from tests.support import calls, unguarded
if sys.argv[1] == "False":
    unguarded.write_lock()
for url in sys.stdin:
    try:
        calls.migrate(url.strip())
        print("ok", flush=True)
    except Exception as error:
        print(type(error).__name__, flush=True)
"""


def test_the_migrations_build_the_tables_that_the_code_declares(new_database):
    url = new_database()
    migrate(url)
    database = engines.connect(url)
    with database.reader.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "interlock_version"})
        assert compare_metadata(context, tables.metadata) == []
    database.close()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_database_of_each_version_opens_whole(start_server, new_database, version):
    url = new_database()
    schema_fixtures.load(url, version)

    server = start_server(database=url, agent_token=schema_fixtures.AGENT_TOKEN, reviewer_token=None)
    server.reviewer_token = schema_fixtures.REVIEWER_TOKEN

    schema_fixtures.check(server)
    with refused("ALREADY_EXISTS", "ID_REUSED"):
        calls.depart(server, "kept", request_id="departure", why="another reason")


def test_a_newer_schema_is_refused_and_left_alone(new_database):
    url = new_database()
    migrate(url)
    sql(url, "UPDATE interlock_version SET version_num = '9999'")
    with pytest.raises(engines.DatabaseError, match=r"schema 9999, which is newer .*upgrade Interlock"):
        migrate(url)
    assert sql(url, "SELECT version_num FROM interlock_version") == [("9999",)]


@pytest.mark.parametrize("guarded", [True, False])
def test_processes_that_start_together_migrate_safely_only_with_the_lock(new_database, pytestconfig, guarded):
    command = [sys.executable, "-c", MIGRATE_ON_CUE, str(guarded)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes)) for _ in "ab"
        ]

        def all_succeed():
            url = new_database()
            for worker in workers:
                worker.stdin.write(f"{url}\n")
            return [worker.stdout.readline() for worker in workers] == ["ok\n"] * len(workers)

        assert all(all_succeed() for _ in range(5 if guarded else 100)) == guarded
