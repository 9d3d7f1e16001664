"""`interlock backup` and `interlock restore`, on both engines."""

import shutil
import subprocess

import pytest

from tests.support import calls
from tests.support.postgres import find_programs


def succeeds(server, *arguments):
    done = server.cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_restore_brings_back_the_record_and_no_spent_approval(start_server, tmp_path):
    server = start_server()
    kept = calls.depart(server, "s", scope="SCOPE_SESSION").departure
    calls.depart(server, "s", scope="SCOPE_ONCE")
    calls.grant(server, "s")
    at_backup = calls.verify(server.database)
    assert at_backup.hash in succeeds(server, "backup", tmp_path / "good.db")
    assert calls.decide(server, "s", tool_call_id="push").allowed
    calls.depart(server, "later")
    before_restore = calls.verify(server.database)
    assert "is in use" in server.cli("restore", tmp_path / "good.db").stderr
    server.stop()

    assert "ended: 2." in succeeds(server, "restore", tmp_path / "good.db")

    server.start()
    assert not calls.decide(server, "s", tool_call_id="push").allowed
    assert list(calls.session(server, "s").open_departures) == [kept]
    assert not calls.session(server, "later").open_departures
    assert calls.verify(server.database).problem == ""
    last_kinds = calls.sql(
        server.database, f"SELECT kind FROM decisions WHERE position > {at_backup.entries}"
    )
    assert last_kinds == [("revocation",)]
    (replaced,) = server.state_dir.glob("replaced-*.db")
    assert calls.verify(str(replaced)) == before_restore


def test_a_backup_moves_between_engines(start_server, postgres, tmp_path):
    laptop = start_server()
    departure = calls.depart(laptop, "s", scope="SCOPE_SESSION").departure
    succeeds(laptop, "backup", tmp_path / "laptop.db")
    assert (tmp_path / "laptop.db").stat().st_mode & 0o077 == 0

    team_database = postgres.new_database()
    succeeds(laptop, "restore", tmp_path / "laptop.db", "--database", team_database)
    team = start_server(database=team_database)
    assert list(calls.session(team, "s").open_departures) == [departure]
    assert "restore into a new one" in team.cli("restore", tmp_path / "laptop.db").stderr

    succeeds(team, "backup", tmp_path / "team.db")
    succeeds(team, "restore", tmp_path / "team.db", "--database", tmp_path / "again.db")
    assert calls.verify(str(tmp_path / "again.db")) == calls.verify(team_database)


def test_a_restore_does_not_revive_a_revoked_token(start_server, tmp_path):
    server = start_server()
    succeeds(server, "token", "new", "leaver", "--role", "reviewer")
    succeeds(server, "backup", tmp_path / "good.db")
    succeeds(server, "token", "revoke", "leaver")
    server.stop()
    succeeds(server, "restore", tmp_path / "good.db")
    assert calls.sql(server.database, "SELECT name FROM tokens WHERE revoked_at IS NULL") == []


def test_postgres_own_tools_and_then_in_place(start_server, postgres):
    server = start_server(database=postgres.new_database())
    calls.grant(server, "s")
    dump = subprocess.check_output([find_programs() / "pg_dump", server.database])
    restored = postgres.new_database()
    subprocess.run(
        [find_programs() / "psql", "--quiet", restored], input=dump, check=True, capture_output=True
    )
    assert "ended: 1." in succeeds(server, "restore", "--in-place", "--database", restored)
    assert not calls.decide(start_server(database=restored), "s").allowed


@pytest.mark.parametrize("command", [("log", "verify", "--database"), ("restore",)])
def test_a_plain_copy_of_a_live_file_is_refused(start_server, tmp_path, command):
    server = start_server()
    calls.depart(server, "s")
    server.stop()
    shutil.copy(server.state_dir / "interlock.db", tmp_path / "stopped.db")
    calls.depart(server.start(), "s")
    shutil.copy(server.state_dir / "interlock.db", tmp_path / "live.db")
    server.stop()

    refused = server.cli(*command, tmp_path / "live.db")
    assert (refused.returncode, "copied while it was in use" in refused.stderr) == (1, True)
    succeeds(server, *command, tmp_path / "stopped.db")


def test_a_damaged_backup_changes_nothing(start_server, tmp_path):
    server = start_server()
    calls.depart(server, "s")
    succeeds(server, "backup", tmp_path / "bad.db")
    calls.sql(str(tmp_path / "bad.db"), "UPDATE head SET hash = 'edited'")
    (tmp_path / "text.db").write_text("not a database")
    before = calls.verify(server.database)
    assert "has been altered" in server.cli("restore", tmp_path / "bad.db").stderr
    assert "cannot be read" in server.cli("restore", tmp_path / "text.db").stderr
    assert "exists; name a new file" in server.cli("backup", tmp_path / "text.db").stderr
    assert calls.verify(server.database) == before
