"""`interlock replay`, on transcripts that the tests write under a temp home."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from interlock.cli import main

PUSH = "git push --force origin main"


def lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def database(path, script, insert, rows):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(script)
        connection.executemany(insert, [(json.dumps(row),) for row in rows])
    return path


def claude(home, project, commands, name="one"):
    calls = [{"type": "tool_use", "name": "Bash", "input": {"command": each}} for each in commands]
    records = [
        {"uuid": str(n), "cwd": project, "message": {"content": [call]}} for n, call in enumerate(calls)
    ]
    return lines(home / f".claude/projects/p/{name}.jsonl", records)


def codex(home, project, commands):
    calls = [{"name": "exec_command", "arguments": json.dumps({"cmd": each})} for each in commands]
    records = [{"type": "response_item", "payload": {"type": "function_call", **call}} for call in calls]
    start = {"type": "session_meta", "payload": {"cwd": project}}
    return lines(home / ".codex/sessions/2027/01/01/rollout-1.jsonl", [start, *records])


def gemini(home, project, commands):
    calls = [{"id": each, "name": "run_shell_command", "args": {"command": each}} for each in commands]
    file = lines(
        home / ".gemini/tmp/p/chats/session-1.jsonl", [{"toolCalls": calls[:1]}, {"toolCalls": calls}]
    )
    (home / ".gemini/tmp/p/.project_root").write_text(project)
    return file


def copilot(home, project, commands):
    calls = [{"toolName": "bash", "arguments": {"command": each}} for each in commands]
    start = {"type": "session.start", "data": {"context": {"cwd": project}}}
    records = [{"type": "tool.execution_start", "data": call} for call in calls]
    return lines(home / ".copilot/session-state/1/events.jsonl", [start, *records])


def cursor(home, project, commands):
    calls = [{"type": "tool_use", "name": "Shell", "input": {"command": each}} for each in commands]
    slug = re.sub(r"[^A-Za-z0-9]+", "-", project).strip("-")
    return lines(
        home / f".cursor/projects/{slug}/agent-transcripts/1/1.jsonl", [{"message": {"content": calls}}]
    )


def pi(home, project, commands):
    calls = [{"type": "toolCall", "name": "bash", "arguments": {"command": each}} for each in commands]
    records = [{"type": "session", "cwd": project}, {"message": {"content": calls}}]
    return lines(home / ".pi/agent/sessions/--p--/1.jsonl", records)


def qwen(home, project, commands):
    parts = [{"functionCall": {"name": "run_shell_command", "args": {"command": each}}} for each in commands]
    return lines(home / ".qwen/projects/p/chats/1.jsonl", [{"cwd": project, "message": {"parts": parts}}])


def kimi(home, project, commands):
    calls = [{"function": {"name": "Shell", "arguments": json.dumps({"command": each})}} for each in commands]
    lines(home / ".kimi/kimi.json", [{"work_dirs": [{"path": project}]}])
    folder = hashlib.md5(project.encode()).hexdigest()
    return lines(home / f".kimi/sessions/{folder}/1/context.jsonl", [{"tool_calls": calls}])


def hermes(home, project, commands):
    calls = [[{"function": {"name": "terminal", "arguments": {"command": each}}}] for each in commands]
    script = f"""CREATE TABLE sessions AS SELECT 1 AS id, '{project}' AS cwd;
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, tool_calls)"""
    return database(home / ".hermes/state.db", script, "INSERT INTO messages VALUES (NULL, 1, ?)", calls)


def opencode(home, project, commands):
    parts = [{"type": "tool", "tool": "bash", "state": {"input": {"command": each}}} for each in commands]
    script = f"""CREATE TABLE session AS SELECT 1 AS id, '{project}' AS directory;
        CREATE TABLE part (id INTEGER PRIMARY KEY, session_id, data)"""
    file = home / ".local/share/opencode/opencode.db"
    return database(file, script, "INSERT INTO part VALUES (NULL, 1, ?)", parts)


def replay(*arguments):
    result = CliRunner().invoke(main, ["replay", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("write", [claude, codex, gemini, copilot, cursor, pi, qwen, kimi, hermes, opencode])
def test_each_agents_calls_are_counted_by_gate_and_project(write, home):
    project = home.with_name("project")
    file = write(home, str(project), [PUSH, "ls", f"touch {project}/ran"])
    for report in (replay(), replay("--agent", write.__name__), replay(file)):
        assert "Read 3 calls in 1 transcript" in report
        assert re.search(r" 1  git.force-push\n +git push --force", report)
        assert f"1  {project}, of 3 calls" in report
        assert "past state of your disk is unknown" in report
    assert not (project / "ran").exists()


def test_a_resumed_sessions_copy_counts_once(home):
    claude(home, "/p", [PUSH])
    claude(home, "/p", [PUSH, "ls"], name="resumed")
    assert "Read 2 calls in 2 transcripts" in replay()


def test_a_damaged_transcript_gives_what_it_has(home):
    file = claude(
        home, "/p\x1b[2J", ["git push -f https://me:hunter2secret@example.com/r", 7, "rm -r \ud800 \0"]
    )
    odd = b'[1, "cwd"]\n{"cwd": 1, "message": "x"}\n\xff"cwd"\n{"cwd": "/p", "message": {"cont'
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + odd)
    report = replay("--list")
    assert "git.force-push" in report
    assert "hunter2secret" not in report
    assert "\x1b" not in report


def test_it_takes_a_policy_and_says_when_there_is_nothing_to_read(home, tmp_path):
    assert "No transcript" in replay()
    claude(home, "/p", ["git commit -m Fix"])
    assert "stopped 0" in replay()
    (tmp_path / "strict.toml").write_text("[packs]\ncommit-hygiene = true\n")
    assert "commit.rationale" in replay("--policy", tmp_path / "strict.toml")
