"""`interlock log` and `interlock status`, from the database and from a server."""

import json
import subprocess
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from interlock.cli import main
from interlock.model.decisions import Approver, DecisionKind, Scope
from interlock.model.gates import Tier
from tests.support import calls
from tests.support.agents import HOSTILE, SHOWN, UNSEEN, backdate, entry
from tests.support.server import INTERLOCK

NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
FORGED = "\n### 2026-01-01T00:00:00Z · git.force-push · hard · user\n- **Why:** forged"
DECEMBER = """\
# Decisions — 2025-12

### 2025-12-31T23:59:59Z · tests.weaken · soft · agent
- **Default:** never weaken tests
- **Chosen:** skip a café test
- **Why:** it is flaky
- **Cost if wrong:** a regression
- **Scope:** slice `login` · **Revisit when:** Friday

### 2025-12-31T23:59:59Z · git.force-push · hard · user
- **Default:** never weaken tests
- **Chosen:** git push -f
- **Why:** it is flaky
- **Cost if wrong:** a regression
- **Scope:** once (call-1)
"""


@pytest.fixture
def database(tmp_path):
    hard = {"gate": "git.force-push", "tier": Tier.HARD, "chosen": "git push -f", "approver": Approver.USER}
    december = [
        entry(chosen="skip a café test", scope=Scope.SLICE, slice="login", revisit_when="Friday"),
        entry(kind=DecisionKind.APPROVAL, tool_call_id="call-1", **hard),
        entry(kind=DecisionKind.DECLINE, **hard),
    ]
    january = [entry(session_id="a", chosen="first"), entry(session_id=HOSTILE, why=HOSTILE + FORGED)]
    return backdate(tmp_path / "log.db", [(NEW_YEAR - 1, december), (NEW_YEAR, january)])


def cli(*words, status=0, **env):
    result = CliRunner().invoke(main, list(map(str, words)), env=env, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], [1, 2, 3, 4, 5]),
        (["-n", "2"], [4, 5]),
        (["--session", "a"], [4]),
        (["--gate", "git.force-push", "-n", "1"], [3]),
        (["--tier", "soft"], [1, 4, 5]),
        (["--since", "2026-01-01"], [4, 5]),
        (["--until", "2026-01-01T01:00+01:00"], [1, 2, 3]),
        (["--session", "nobody"], []),
    ],
)
def test_json_is_filtered_and_oldest_first(database, flags, expected):
    output = cli("log", "--json", "--database", database, *flags)
    assert [int(json.loads(line)["position"]) for line in output.splitlines()] == expected
    assert output.isascii()


def test_a_long_log_is_shown_whole(tmp_path):
    database = backdate(tmp_path / "log.db", [(NEW_YEAR, [entry(chosen=str(n)) for n in range(2_100)])])
    for flags, first in (([], 0), (["-n", "1500"], 600)):
        lines = cli("log", "--json", "--database", database, *flags).splitlines()
        assert [json.loads(line)["chosen"] for line in lines] == list(map(str, range(first, 2_100)))


@pytest.mark.parametrize("columns", [None, "70", "160"])
def test_hostile_text_forges_no_row(database, columns):
    terminal = {"TTY_COMPATIBLE": "1", "COLUMNS": columns, "TERM": "unknown"} if columns else {}
    output = cli("log", "--database", database, **terminal)
    assert sum(line.startswith("202") for line in output.split("\n")) == 5
    assert not UNSEEN & set(output)
    assert SHOWN in output if columns is None else "forged" in output


def test_follow_shows_each_new_entry_once(shared_server, session_id):
    calls.depart(shared_server, session_id, chosen="before")
    command = [INTERLOCK, "log", "--json", "--follow", "-n", "5", "--session", session_id]
    with subprocess.Popen(command, env=shared_server.env, stdout=subprocess.PIPE) as process:
        try:
            seen = [json.loads(process.stdout.readline())["chosen"]]
            for chosen in ("during", "after"):
                calls.depart(shared_server, session_id, chosen=chosen)
                seen.append(json.loads(process.stdout.readline())["chosen"])
        finally:
            process.kill()
    assert seen == ["before", "during", "after"]


def test_status_reads_alike_from_the_server_and_the_database(shared_server, session_id):
    calls.update(shared_server, session_id, phase="PHASE_PLANNING", active_slice=HOSTILE)
    calls.depart(shared_server, session_id)
    token = {"INTERLOCK_REVIEWER_TOKEN": shared_server.reviewer_token}
    output = cli("status", session_id, "--address", shared_server.address, **token)
    assert output == cli("status", session_id, "--database", shared_server.database)
    assert output.startswith(f"session {session_id}\n  phase: planning\n  sizing: none\n  slice: {SHOWN}\n")
    assert output.endswith("open departures: 1\n  - tests.weaken — skip the flaky test (session)\n")
    assert session_id in cli("status", "--database", shared_server.database)
    assert "no session" in cli("status", "nobody", "--database", shared_server.database, status=1)


@pytest.mark.parametrize("words", [["log"], ["log", "verify"], ["status"], ["inbox"], ["token", "list"]])
def test_a_mistyped_database_is_not_an_empty_one(tmp_path, words):
    assert "there is no database" in cli(*words, "--database", tmp_path / "typo.db", status=1)
    assert not list(tmp_path.iterdir())


def test_an_argument_that_is_not_text_is_a_usage_error(database):
    assert "not valid UTF-8" in cli("log", "--session", "\udcff", "--database", database, status=2)


def test_a_password_with_a_bare_at_sign_is_refused_and_not_shown():
    said = cli("log", "--database", "postgresql://me:one@two@127.0.0.1:1/x", status=1)
    assert ("%40" in said, "two" in said) == (True, False)


def test_verify_tells_a_sound_log_from_a_changed_one(database):
    assert "intact: 5 entries" in cli("log", "verify", "--database", database)
    calls.sql(database, "UPDATE head SET hash = 'other'")
    assert "has been altered" in cli("log", "verify", "--database", database, status=1)


@pytest.fixture
def export(database, tmp_path):
    return lambda *flags, **more: cli(
        "log", "export", tmp_path / "out", "--database", database, *flags, **more
    )


def test_export_writes_monthly_files_once(export, tmp_path):
    export()
    assert export() == "Nothing new to add.\n"
    december, january = (file.read_bytes().decode() for file in sorted((tmp_path / "out").iterdir()))
    assert december == DECEMBER
    assert (january.count("\n### "), january.count("\n- **Why:**"), UNSEEN & set(january)) == (2, 2, set())


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n\n").replace("- **", "* **"),
        lambda text: f"My préface\n\n{text}\n### My notes\nAgreed.",
        lambda text: text.replace("it is flaky", "it was flaky").replace(
            "agent\n", "agent (checked)\n> Fine.\n"
        ),
    ],
)
def test_export_keeps_a_persons_edits_and_adds_only_what_is_missing(export, tmp_path, edit):
    first, _, second = DECEMBER.rpartition("\n### ")
    file, saved = tmp_path / "out" / "2025-12.md", edit(first).encode()
    file.parent.mkdir()
    file.write_bytes(saved)
    export()
    export()
    newline = "\r\n" if b"\r\n" in saved else "\n"
    assert file.read_bytes().startswith(saved)
    assert file.read_bytes().removeprefix(saved).decode().lstrip() == f"### {second}".replace("\n", newline)
    assert f"{newline * 2}### {second[:40]}" in file.read_bytes().decode()


def test_export_tells_apart_entries_of_the_same_second(export, database, tmp_path):
    backdate(database, [(NEW_YEAR, [entry(session_id="b", chosen="twice") for _ in range(2)])])
    for flags, count in ((["--session", "b"], 2), (["--session", "a"], 3), ([], 4), ([], 4)):
        export(*flags)
        assert (tmp_path / "out" / "2026-01.md").read_text().count("\n### ") == count


def test_export_leaves_a_file_in_another_encoding_alone(export, tmp_path):
    file = tmp_path / "out" / "2025-12.md"
    file.parent.mkdir()
    file.write_text(DECEMBER, encoding="utf-16")
    assert "2025-12.md is not UTF-8" in export(status=1)
    assert file.read_text(encoding="utf-16") == DECEMBER
