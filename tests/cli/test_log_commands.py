"""`interlock log` and `interlock status`, from the database and from a server."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from click import style, unstyle
from click.testing import CliRunner
from rich.cells import cell_len

from interlock.cli import main
from interlock.cli.log_lines import LogPrinter
from interlock.cli.reading import reading
from interlock.model.decisions import Approver, DecisionKind, LogFilter, Scope
from interlock.model.gates import Tier
from interlock.store import history
from tests.support import agents, calls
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


@pytest.fixture(autouse=True)
def zone():
    """The tests' dates are in UTC, unless one calls this with another zone."""

    def use(name):
        os.environ["TZ"] = name
        time.tzset()

    with patch.dict(os.environ):
        use("UTC")
        yield use
    time.tzset()


@pytest.fixture
def database(tmp_path):
    return five_entries(tmp_path / "log.db")


@pytest.fixture(scope="module")
def on_each_engine(new_database):
    """Like `database`, for tests that only read it."""
    return five_entries(new_database())


def five_entries(location):
    hard = {"gate": "git.force-push", "tier": Tier.HARD, "chosen": "git push -f", "approver": Approver.USER}
    december = [
        entry(chosen="skip a café test", scope=Scope.SLICE, slice="login", revisit_when="Friday"),
        entry(kind=DecisionKind.APPROVAL, tool_call_id="call-1", **hard),
        entry(kind=DecisionKind.DECLINE, **hard),
    ]
    first = entry(session_id="a", chosen="first", project="/src/shop", agent="claude", requester="ci")
    january = [first, entry(session_id=HOSTILE, why=HOSTILE + FORGED)]
    return backdate(location, [(NEW_YEAR - 1, december), (NEW_YEAR, january)])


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
        (["--until", "2025-12-31"], [1, 2, 3]),
        (["--since", "2026-01-01", "--until", "2026-01-01"], [4, 5]),
        (["--project", "shop"], [4]),
        (["--kind", "approval", "--kind", "Declined"], [2, 3]),
        (["--search", "A CAFé"], [1]),
        (["--search", "call-"], [2]),
        (["--search", "%"], []),
        (["--session", "nobody"], []),
    ],
)
def test_json_is_filtered_and_oldest_first(on_each_engine, flags, expected):
    output = cli("log", "--json", "--database", on_each_engine, *flags)
    assert [int(json.loads(line)["position"]) for line in output.splitlines()] == expected
    assert output.isascii()


def test_a_search_in_sqlite_ignores_case_beyond_ascii(database):
    assert "skip a café test" in cli("log", "--search", "CAFÉ", "--database", database)


def test_a_long_log_is_shown_whole(tmp_path):
    database = backdate(tmp_path / "log.db", [(NEW_YEAR, [entry(chosen=str(n)) for n in range(2_100)])])
    for flags, first in (([], 0), (["-n", "1500"], 600)):
        lines = cli("log", "--json", "--database", database, *flags).splitlines()
        assert [json.loads(line)["chosen"] for line in lines] == list(map(str, range(first, 2_100)))


def test_dates_are_this_machines(database, zone):
    zone("EST5")
    rows = cli("log", "--database", database, "--since", "2025-12-31", "--until", "2025-12-31").splitlines()
    assert [row[:25] for row in rows[1:]] == ["2025-12-31T18:59:59-05:00"] * 3 + [
        "2025-12-31T19:00:00-05:00"
    ] * 2


def test_hostile_text_forges_no_row_in_a_pipe(database):
    output = cli("log", "--database", database)
    assert sum(line.startswith("202") for line in output.split("\n")) == len(output.splitlines()) - 1 == 5
    assert not UNSEEN & set(output)
    assert SHOWN in output


@pytest.fixture
def on_a_terminal(capsys, monkeypatch):
    def show(entries, columns=60, is_full=False):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.delenv("NO_COLOR", raising=False)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        LogPrinter(is_full).show(entries)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize("is_full", [False, True])
def test_hostile_text_starts_no_line_of_a_terminal(on_a_terminal, is_full):
    text = HOSTILE + FORGED + "語" * 90
    first, *rest = unstyle(on_a_terminal([entry(chosen=text, why=text)], is_full=is_full)).splitlines()
    assert first.endswith("Departure")
    assert all(line.startswith("    ") and cell_len(line) <= 60 and not UNSEEN & set(line) for line in rest)
    assert "forged" in "".join(line[4:] for line in rest)


def test_a_terminal_shows_the_marked_line_of_a_long_command_unless_asked_for_all(on_a_terminal):
    script = "echo step\n" * 100 + "git push -f" + "\necho step" * 49
    declined = [entry(kind=DecisionKind.DECLINE, chosen=script, spans=((1_000, 1_011),))]
    brief = on_a_terminal(declined)
    assert style("git push -f", fg="red", bold=True, underline=True) in brief
    assert ("(+149 lines)" in brief, "echo step" in brief) == (True, False)
    assert on_a_terminal(declined, is_full=True).count("echo step") == 149


def test_the_log_reads_alike_from_the_server_and_the_database(headless_server, session_id):
    server, where = headless_server, {"cwd": "/src/shop", "agent": "claude"}
    two_gates = "git push --force --no-verify origin main"
    calls.grant(server, session_id, two_gates, **where)
    assert calls.decide(server, session_id, two_gates, **where).allowed
    agents.ask(server, session_id).answer("failed")
    calls.cancel(server, agents.run(server, session_id).id)

    token, words = {"INTERLOCK_REVIEWER_TOKEN": server.reviewer_token}, ["log", "--session", session_id[:-2]]
    for flags in (["--json"], ["-n", "3"]):
        output = cli(*words, *flags, "--database", server.database)
        assert output == cli(*words, *flags, "--address", server.address, **token)
    _, approval, question, withdrawal = output.splitlines()
    assert approval.split()[1:4] == ["approval", "git.force-push,git.no-verify", "shop"]
    assert "| used | claude in shop for (anonymous)" in approval
    assert "Did you sign in? | chose “It failed”" in question
    assert withdrawal.split()[1] == "withdrawal"


@pytest.mark.parametrize("command", [["log"], ["status"], ["token", "list"]])
def test_reading_the_database_imports_nothing_slow(on_each_engine, command):
    words = [sys.executable, "-X", "importtime", INTERLOCK, *command, "--database", on_each_engine]
    report = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "interlock.store.bare" in imported
    assert not imported & {"sqlalchemy", "psycopg", "grpc", "google.protobuf", "rich", "asyncio"}


def test_a_url_that_only_the_store_understands_is_read_alike(postgres):
    url = five_entries(postgres.new_database())
    expected = cli("log", "--database", url)
    for spelling in (url.replace("://", "+psycopg://"), url.replace("@", ":pass/word@")):
        assert cli("log", "--database", spelling) == expected


def test_reading_goes_on_after_postgres_has_cut_the_connection(postgres):
    url = five_entries(postgres.new_database())
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with reading(url) as read:
        assert (True,) in calls.sql(url, f"SELECT pg_terminate_backend(pid, 5000) {others}")
        assert len(read(history.page, LogFilter(), None, 10, False).entries) == 5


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


def test_status_reads_alike_from_the_server_and_the_database(headless_server, session_id):
    server = headless_server
    calls.update(server, session_id, phase="PHASE_PLANNING", active_slice=HOSTILE)
    calls.depart(server, session_id)
    token = {"INTERLOCK_REVIEWER_TOKEN": server.reviewer_token}
    output = cli("status", session_id, "--address", server.address, **token)
    assert output == cli("status", session_id, "--database", server.database)
    assert output.startswith(f"session {session_id}\n  phase: planning\n  sizing: none\n  slice: {SHOWN}\n")
    assert output.endswith("open departures: 1\n  - tests.weaken — skip the flaky test (session)\n")
    assert ("last active: " in output, "Jev" in output, "last push" in output) == (True, False, False)
    assert output == cli("status", session_id[:-2], "--database", server.database)
    assert session_id in cli("status", "--database", server.database)
    assert "no session" in cli("status", "nobody", "--database", server.database, status=1)


@pytest.mark.parametrize("words", [["log"], ["log", "verify"], ["status"], ["inbox"], ["token", "list"]])
def test_a_mistyped_database_is_not_an_empty_one(tmp_path, words):
    assert "there is no database" in cli(*words, "--database", tmp_path / "typo.db", status=1)
    assert not list(tmp_path.iterdir())


def test_away_from_the_database_the_commands_turn_to_the_server(shared_server, tmp_path):
    env = {
        "INTERLOCK_STATE_DIR": str(tmp_path),
        "INTERLOCK_ADDRESS": shared_server.address,
        "INTERLOCK_HTTP": shared_server.http,
    }
    assert cli("inbox", **env) == f"http://{shared_server.http}/\n"
    assert cli("inbox", INTERLOCK_TLS="1", **env) == f"https://{shared_server.http}/\n"
    assert "INTERLOCK_REVIEWER_TOKEN" in cli("log", status=1, **env)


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
