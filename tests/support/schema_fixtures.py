"""A dump of a database in use, for each schema version and engine.

After adding a migration, store its dumps with `python -m tests.support.schema_fixtures`.
"""

import hashlib
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from interlock.store.schema import VERSIONS
from interlock_client.v1.hosts_pb2 import BuildRunArgsRequest
from tests.support import calls
from tests.support.postgres import Postgres, find_programs
from tests.support.server import Server

FOLDER = Path(__file__).parents[1] / "fixtures" / "schema"
AGENT_TOKEN, REVIEWER_TOKEN = "fixture-agent", "fixture-reviewer"
_YEAR_2200 = 7_258_118_400


def fill(server):
    calls.update(server, "kept", phase="PHASE_REVIEWING", active_slice="S1")
    calls.depart(server, "kept", request_id="departure", scope="SCOPE_SLICE", chosen="naïve")
    calls.grant(server, "kept", "git push -f origin spent")
    calls.decide(server, "kept", "git push -f origin spent")
    calls.grant(server, "kept", "git push -f origin unused")
    next(calls.ack(server, "kept", request_id="ack"))
    _claim_run_id(server, "a-b", "c")
    digest = hashlib.sha256(REVIEWER_TOKEN.encode()).hexdigest()
    calls.sql(
        server.database,
        f"INSERT INTO tokens (digest, name, role, created_at) VALUES ('{digest}', 'lead', 'reviewer', 1)",
        f"UPDATE prompts SET deadline = {_YEAR_2200}",
        f"UPDATE grants SET expires_at = {_YEAR_2200} WHERE prompt_id IS NOT NULL",
    )


def check(server):
    """Assert that all that `fill` made is there, and still works."""
    session = calls.session(server, "kept")
    assert session.status_line == "interlock: reviewing · slice S1 · 1 departure · Jev unknown"
    assert [departure.chosen for departure in session.open_departures] == ["naïve"]
    assert not calls.decide(server, "kept", "git push -f origin spent").allowed
    (approval,) = session.unused_approvals
    assert approval.command == "git push -f origin unused"
    calls.revoke(server, approval.prompt_id)
    stream = calls.ack(server, "kept", request_id="ack")
    prompt = calls.answer(server, next(stream).prompt_id, "done")
    assert (prompt.deadline.seconds, prompt.reviewer, calls.last(stream).choice) == (
        _YEAR_2200,
        "lead",
        "done",
    )
    with calls.refused("ALREADY_EXISTS", "ID_REUSED"):
        _claim_run_id(server, "a", "b-c")
    verification = calls.verify(server.database)
    kinds = calls.kinds(server)
    assert (verification.entries, verification.problem) == (len(kinds), "")
    # The built-in rules may have changed since the dump was made.
    kept = [kind for kind in kinds if kind != "POLICY_CHANGE"]
    assert kept == ["DEPARTURE", "APPROVAL", "APPROVAL", "REVOCATION", "QUESTION"]


def load(url, name):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript((FOLDER / f"{name}.sqlite.sql").read_text("utf-8"))
    else:
        with psycopg.connect(url) as connection:
            connection.execute((FOLDER / f"{name}.postgres.sql").read_text("utf-8"))


def _claim_run_id(server, issue, stage):
    spec = {"tier": "RUN_TIER_WORKER", "issue": issue, "stage": stage, "instruction": "Go"}
    server.agent.BuildRunArgs(BuildRunArgsRequest(spec=spec))


def _dump(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    dump = subprocess.check_output([find_programs() / "pg_dump", "--inserts", "--no-owner", url], text=True)
    return "".join(line for line in dump.splitlines(True) if not line.startswith(("--", "\\", "\n")))


def store_dumps(name, fill, **server_options):
    """Have a server write a database on each engine, and store the dumps under `name`."""
    with Postgres() as cluster:
        for engine, database in (("sqlite", None), ("postgres", cluster.new_database())):
            with (
                tempfile.TemporaryDirectory() as home,
                Server(home, database=database, agent_token=AGENT_TOKEN, **server_options) as server,
            ):
                fill(server)
                (FOLDER / f"{name}.{engine}.sql").write_text(_dump(server.database), "utf-8")


if __name__ == "__main__":
    store_dumps(VERSIONS[-1], fill)
