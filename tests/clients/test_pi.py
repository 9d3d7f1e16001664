"""The real Pi, with the packed extension, a real server and a scripted model."""

import json
import subprocess
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_CANCELLED, PROMPT_STATE_PENDING
from interlock_client.v1.review_pb2 import DECISION_KIND_DEPARTURE
from interlock_client.v1.sessions_pb2 import PHASE_IDLE, PHASE_PLANNING
from tests.clients.pi import MODEL, bash, text_of

PUSH = "git push --force origin HEAD:main"
SOFT_AMEND = '[disk]\nclear = false\n[gates."git.history-rewrite"]\ntier = "soft"\n'
DEPARTURE = {
    "gate": "tests.weaken",
    "chosen": "skip the flaky test",
    "why": "its service is down",
    "costIfWrong": "a fault is missed",
    "scope": "session",
}


@pytest.fixture
def git(pi, project):
    def git(*args):
        return subprocess.check_output(["git", *args], cwd=project, env=pi.env, text=True).strip()

    git("init", "--quiet", "--bare", "--initial-branch=main", "../remote.git")
    git("init", "--quiet", "--initial-branch=main")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.invalid")
    git("remote", "add", "origin", "../remote.git")
    git("commit", "--quiet", "--allow-empty", "--message=published")
    git("push", "--quiet", "origin", "main")
    git("commit", "--quiet", "--allow-empty", "--amend", "--message=rewritten")
    return git


@pytest.fixture
def package(builds):
    return builds.folder("typescript") / "node_modules/interlock-client"


@pytest.fixture
def argv(package, session_id):
    return (*MODEL, "--session-id", session_id, "--extension", package)


@pytest.fixture
def asked(reviewer, session_id):
    """The session's prompts as they are asked. A reviewer counts as attached from the start."""
    reviewer.pending(session_id)
    with closing(reviewer.watch(session_id)) as changes:
        yield (prompt for prompt in changes if prompt.state == PROMPT_STATE_PENDING)


def decision_log(project):
    (path,) = (project / "docs/decisions").iterdir()
    text = path.read_bytes().decode()
    assert text.startswith(f"# Decisions — {path.stem}")
    return text


def send(process, **command):
    print(json.dumps(command), file=process.stdin, flush=True)


def events(process, **fields):
    """The events of Pi's RPC mode that have these fields."""
    return (event for event in map(json.loads, process.stdout) if fields.items() <= event.items())


def test_a_force_push_is_held_runs_once_approved_and_is_refused_the_second_time(
    pi, argv, project, git, reviewer, asked
):
    script = [bash("echo ordinary"), bash(PUSH), bash("git -C ../remote.git branch -v"), bash(PUSH)]
    process = pi.start(*argv, "-p", "go", cwd=project, script=script)

    first = next(asked)
    assert (first.approval.command, first.approval.cwd) == (PUSH, str(project))
    assert git("log", "--format=%s", "origin/main") == "published"
    assert (first.agent, first.project) == ("pi", str(project))
    reviewer.answer(first.id, "approve")
    second = next(asked)
    git("commit", "--quiet", "--allow-empty", "--amend", "--message=rewritten again")
    reviewer.answer(second.id, "decline", comment="once was enough")

    ordinary, pushed, remote, refused = pi.finish(process)
    assert ordinary == "ordinary\n"
    assert "forced update" in pushed
    assert "rewritten" in remote
    assert "Do not retry" in refused
    assert "once was enough" in refused
    assert git("-C", "../remote.git", "log", "--format=%s") == "rewritten"
    assert decision_log(project).count("git.force-push · hard · user") == 1


def test_the_file_tools_are_guarded_and_an_overwrite_can_be_undone(pi, argv, project, git, start_server):
    server = start_server()
    (project / "notes.md").write_text("a day's work")
    key = Path(pi.env["HOME"], ".ssh/id_ed25519")
    key.parent.mkdir()
    key.write_text("PRIVATE")
    pi.env["INTERLOCK_ADDRESS"] = server.address
    script = [
        ("read", {"path": "notes.md"}),
        ("write", {"path": "notes.md", "content": "git push --force"}),
        ("write", {"path": "interlock.toml", "content": ""}),
        ("read", {"path": "~/.ssh/id_ed25519"}),
    ]
    read, written, denied, secret = pi.run(*argv, "-p", "go", cwd=project, script=script)

    assert (read, (project / "notes.md").read_text()) == ("a day's work", "git push --force"), written
    assert "interlock.tamper" in denied
    assert "PRIVATE" not in secret
    assert not (project / "interlock.toml").exists()
    assert server.cli("undo", "--yes", cwd=project).returncode == 0
    assert (project / "notes.md").read_text() == "a day's work"


def test_a_result_keeps_its_structured_content_when_the_tail_joins_it(pi, package, agent, session_id):
    """The locked Pi has no structured content yet, so this plays the part of a later one."""
    tail = agent.update_session(session_id, phase=PHASE_PLANNING).context_tail
    script = f"""
        import extension from "{package}/dist/pi/interlock.js";
        const handlers = [], ignore = () => {{}};
        extension({{ on: (...pair) => handlers.push(pair), registerTool: ignore, registerCommand: ignore }});
        const sessionManager = {{ getSessionId: () => "{session_id}", getBranch: () => [] }};
        const event = {{ content: [], structuredContent: {{ exit_code: 3 }} }};
        for (const [, handle] of handlers.filter(([name]) => name === "tool_result")) {{
          const result = await handle(event, {{ sessionManager, ui: {{ setStatus: ignore }} }});
          if (result) console.log(JSON.stringify(result));
        }}
    """
    result = json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], env=pi.env))
    assert result == {
        "content": [{"type": "text", "text": f"\n{tail}"}],
        "structuredContent": {"exit_code": 3},
    }


def test_an_approval_asked_ahead_is_logged_once_and_outlives_its_command(
    pi, argv, project, git, reviewer, asked
):
    command = "git clean -fd"
    request = (
        "interlock_request_approval",
        {"gate": "git.discard-work", "command": command, "why": "tidy up"},
    )
    (project / "litter").touch()
    process = pi.start(*argv, "-p", "go", cwd=project, script=[request, bash(command)])
    reviewer.answer(next(asked).id, "approve")

    approved, cleaned = pi.finish(process)
    assert "Approved" in approved
    assert cleaned == "Removing litter\n"
    assert decision_log(project).count("tidy up") == 1


def test_departures_reach_the_log_and_the_context_without_changing_what_was_sent(
    pi, argv, project, git, agent, reviewer, session_id
):
    (project / "src").mkdir()
    record = "interlock_record_departure"
    script = [(record, DEPARTURE | {"gate": "git.force-push"}), (record, DEPARTURE), bash("echo one")]
    hard, recorded, plain = pi.run(*argv, "-p", "go", cwd=project / "src", script=script)

    (entry,) = reviewer.decisions(session_id)
    tail = agent.get_session(session_id).context_tail
    assert "approval" in hard.lower()
    assert entry.markdown in recorded
    assert recorded.endswith(tail)
    assert plain == "one\n"
    assert decision_log(project).endswith(f"\n\n{entry.markdown}")
    assert "- tests.weaken: " in text_of(pi.requests[0]["messages"][0])

    tail = agent.update_session(session_id, phase=PHASE_PLANNING).context_tail
    pi.run(*argv, "-p", "again", "and again", cwd=project / "src")
    assert [text_of(message) for message in pi.requests[-1]["messages"]].count(tail) == 1

    reviewer.close_departure(entry.subject_id)
    agent.update_session(session_id, phase=PHASE_IDLE)
    pi.run(*argv, "-p", "last", cwd=project / "src")
    assert "no open departures" in text_of(pi.requests[-1]["messages"][-1])

    for before, after in pairwise(request["messages"][1:] for request in pi.requests):
        assert after[: len(before)] == before
    assert pi.requests[0]["messages"][0] == pi.requests[3]["messages"][0]


def test_the_user_is_waited_for_and_a_log_saved_on_windows_keeps_its_form(
    pi, argv, project, reviewer, asked, session_id
):
    record = ("interlock_record_departure", DEPARTURE)
    options = [{"id": "done", "label": "Yes", "kind": "primary"}, {"id": "timeout", "label": "It expired"}]
    wait = ("wait_for_user_ack", {"prompt": "Signed in?", "options": options})
    script = [record, wait, (record[0], DEPARTURE | {"gate": "adr.missing"})]
    process = pi.start(*argv, "-p", "go", cwd=project, script=script)

    prompt = next(asked)
    (path,) = (project / "docs/decisions").iterdir()
    path.write_bytes(path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    reviewer.answer(prompt.id, "timeout")

    assert json.loads(pi.finish(process)[1]) == {"choice": "timeout", "timedOut": False}
    departures = reviewer.decisions(session_id, kinds=[DECISION_KIND_DEPARTURE])
    entries = "\n".join(entry.markdown for entry in departures)
    assert decision_log(project).endswith(f"\n\n{entries}".replace("\n", "\r\n"))


def test_an_interactive_user_sees_the_status_and_can_abort_a_wait(
    pi, argv, project, agent, reviewer, session_id
):
    session = agent.update_session(session_id, phase=PHASE_PLANNING)
    process = pi.start(*argv, "--mode", "rpc", cwd=project, script=[bash(PUSH)], stdin=subprocess.PIPE)

    assert next(events(process, method="setStatus"))["statusText"] == session.status_line
    send(process, type="prompt", message="/interlock-status")
    assert next(events(process, method="notify"))["message"] == session.status

    send(process, type="prompt", message="go")
    assert "interlock review" in next(events(process, method="notify"))["message"]
    with closing(reviewer.watch(session_id)) as changes:
        assert next(changes).state == PROMPT_STATE_PENDING
        send(process, type="abort")
        assert next(changes).state == PROMPT_STATE_CANCELLED
    assert next(events(process, type="tool_execution_end"))["isError"]


def test_the_tail_is_sent_again_after_a_compaction(pi, argv, project, agent, session_id):
    tail = agent.update_session(session_id, phase=PHASE_PLANNING).context_tail
    settings = Path(pi.env["PI_CODING_AGENT_DIR"], "settings.json")
    settings.write_text(json.dumps({"compaction": {"keepRecentTokens": 1}}))
    pi.run(*argv, "-p", "one", "two", cwd=project)
    process = pi.start(*argv, "--mode", "rpc", cwd=project, stdin=subprocess.PIPE)

    send(process, type="compact")
    assert next(events(process, type="response", command="compact"))["success"]
    send(process, type="prompt", message="three")
    next(events(process, type="agent_end"))
    assert text_of(pi.requests[-1]["messages"][-1]) == tail


def test_with_nobody_to_ask_a_hard_gate_refuses_at_once_and_a_soft_gate_takes_a_departure(
    pi, argv, project, git, start_server
):
    pi.env["INTERLOCK_ADDRESS"] = start_server(policy=SOFT_AMEND).address
    amend = bash("git commit --amend --allow-empty --message=amended")
    record = ("interlock_record_departure", DEPARTURE | {"gate": "git.history-rewrite", "scope": "once"})
    script = [bash(PUSH), amend, record, amend, amend]
    held, stopped, _, ran, spent = pi.run(*argv, "-p", "go", cwd=project, script=script)

    assert "no reviewer is attached" in held
    assert git("log", "--format=%s", "origin/main") == "published"
    assert "record a departure" in stopped
    assert "amended" in ran
    assert spent == stopped


@pytest.mark.parametrize(("broken", "advice"), [("server", "interlock serve"), ("setting", "HOST:PORT")])
def test_the_installed_extension_fails_closed(pi, package, project, nowhere, broken, advice):
    pi.env["INTERLOCK_ADDRESS"] = nowhere if broken == "server" else "no port"
    pi.run("install", package, cwd=project)

    (refused,) = pi.run(*MODEL, "-p", "go", cwd=project, script=[bash("touch ran")])
    assert advice in refused
    assert not (project / "ran").exists()
