"""Each agent's documented events, through the real hook and a real server."""

import codecs
import json
import subprocess

import pytest

from interlock_hook import MAX_EVENT_BYTES
from tests.support import calls
from tests.support.calls import FORCE_PUSH
from tests.support.hooks import (
    AGENTS,
    Hook,
    context_event,
    held,
    needs_git,
    pending,
    repository,
    shell_event,
    write_event,
)

each_agent = pytest.mark.parametrize("agent", AGENTS)


@pytest.fixture
def hook(shared_server):
    return lambda agent, event, *flags: Hook(shared_server.env, [agent, *flags], event)


@each_agent
def test_an_ordinary_command_gets_no_opinion(agent, hook, session_id):
    run = hook(agent, shell_event(agent, session_id, "git status && echo 'é ✓'")).finish()
    expected = {"gemini": "{}\n", "cursor": '{"permission": "allow"}\n'}.get(agent, "")
    assert (run.status, run.out, run.err) == (0, expected, "")


@each_agent
def test_an_approval_runs_a_command_once(agent, hook, shared_server, session_id):
    first = hook(agent, shell_event(agent, session_id, FORCE_PUSH))
    calls.answer(shared_server, held(shared_server, session_id), "approve")
    assert first.passed()

    second = hook(agent, shell_event(agent, session_id, FORCE_PUSH))
    calls.answer(shared_server, held(shared_server, session_id), "decline", "not twice")
    reason = second.denial(agent)
    assert "git.force-push" in reason
    assert "not twice" in reason


@each_agent
def test_a_denied_command_asks_nobody(agent, hook, shared_server, session_id):
    assert "interlock.tamper" in hook(agent, shell_event(agent, session_id, "interlock stop")).denial(agent)
    assert not pending(shared_server, session_id)


@each_agent
def test_it_denies_at_its_deadline_and_a_late_approval_serves_a_retry(agent, hook, shared_server, session_id):
    reason = hook(agent, shell_event(agent, session_id, FORCE_PUSH), "--wait", "0.05").denial(agent)
    prompt_id = held(shared_server, session_id)
    assert prompt_id in reason
    calls.answer(shared_server, prompt_id, "approve")
    assert hook(agent, shell_event(agent, session_id, FORCE_PUSH)).passed()


@each_agent
def test_the_context_tail_is_delivered(agent, hook, shared_server, session_id):
    assert "[interlock]" not in hook(agent, context_event(agent, session_id)).finish().out
    calls.depart(shared_server, session_id)
    tail = calls.session(shared_server, session_id).context_tail
    answer = hook(agent, context_event(agent, session_id)).finish().answer
    if agent == "copilot":
        assert answer == {"modifiedTransformedPrompt": f"go\n\n{tail}"}
    elif agent in ("hermes", "opencode"):
        assert answer == {"context": tail}
    elif agent == "kimi":
        assert answer is None
    elif agent == "cursor":
        assert answer["additional_context"].startswith(tail)
    else:
        name = context_event(agent, session_id)["hook_event_name"]
        assert answer == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": tail}}


@pytest.mark.parametrize(
    ("agent", "change"),
    [
        ("claude", {"tool_name": "Write", "tool_input": {"file_path": "/project/a", "content": FORCE_PUSH}}),
        ("claude", {"hook_event_name": "PostToolUse"}),
        ("claude", {"tool_name": "Monitor", "tool_input": {"ws": {}}}),
        ("gemini", {"tool_name": "read_file", "tool_input": {"file_path": "a"}}),
        ("copilot", {"toolName": "view", "toolArgs": {"path": "a"}}),
        ("copilot", {"toolResult": {}}),
        ("cursor", {"hook_event_name": "afterShellExecution"}),
    ],
)
def test_harmless_tools_and_other_events_get_no_opinion(agent, change, hook, session_id):
    assert hook(agent, shell_event(agent, session_id, FORCE_PUSH) | change).passed()


@pytest.mark.parametrize(
    ("agent", "change", "shown"),
    [
        ("gemini", {"tool_input": {"command": "rm -r taxes", "dir_path": "/my docs"}}, "rm -r taxes"),
        ("gemini", {"tool_input": {"command": "rm -r objects", "dir_path": ".git"}}, "rm -r objects"),
        ("qwen", {"tool_input": {"command": "rm -r taxes", "directory": "/my docs"}}, "rm -r taxes"),
        ("hermes", {"tool_input": {"command": "rm -r taxes", "workdir": "/my docs"}}, "rm -r taxes"),
        ("opencode", {"tool_input": {"command": "rm -r taxes", "workdir": "../docs"}}, "rm -r taxes"),
        ("cursor", {"cwd": "/other", "command": "rm -r src"}, "rm -r src"),
    ],
)
def test_a_calls_own_folder_is_not_taken_for_the_project(
    agent, change, shown, hook, shared_server, session_id
):
    running = hook(agent, shell_event(agent, session_id, "") | change)
    prompt = calls.answer(shared_server, held(shared_server, session_id), "decline")
    assert prompt.approval.command == shown
    assert "fs.recursive-delete" in running.denial(agent)


@pytest.mark.parametrize(
    ("agent", "change", "cwd"),
    [
        ("gemini", {"tool_input": {"command": FORCE_PUSH, "dir_path": "a/../sub"}}, "/project/sub"),
        ("copilot", {"toolArgs": {"command": FORCE_PUSH}}, "/project"),
        ("cursor", {"cwd": ""}, "/project"),
        ("codex", {"tool_input": {"command": FORCE_PUSH.split()}}, "/project"),
        ("claude", {"tool_name": "Monitor"}, "/project"),
    ],
)
def test_the_command_and_folder_are_read_as_the_agent_means(
    agent, change, cwd, hook, shared_server, session_id
):
    calls.grant(shared_server, session_id, cwd=cwd)
    assert hook(agent, shell_event(agent, session_id, FORCE_PUSH) | change, "--wait", "0").passed()
    assert not calls.session(shared_server, session_id).unused_approvals


def test_claudes_project_stays_at_the_root_when_its_folder_moves(shared_server, session_id):
    def run(agent):
        event = shell_event(agent, session_id, "rm -rf ../build", "/project/frontend")
        return Hook(shared_server.env | {"CLAUDE_PROJECT_DIR": "/project"}, [agent, "--wait", "0"], event)

    assert run("claude").passed()
    assert "fs.recursive-delete" in run("kimi").denial("kimi"), "it only inherited the variable"


def test_the_card_has_the_agents_stated_purpose(hook, shared_server, session_id):
    event = shell_event("claude", session_id, FORCE_PUSH)
    event["tool_input"]["description"] = "Publish the rebase"
    hook("claude", event, "--wait", "0").finish()
    assert "Publish the rebase" in str(pending(shared_server, session_id))


@each_agent
def test_a_file_tool_cannot_switch_the_hook_off(agent, hook, shared_server, session_id):
    event = write_event(agent, session_id, f"{shared_server.folder}/.claude/settings.json", "{}")
    assert "interlock.tamper" in hook(agent, event).denial(agent)


def test_a_write_of_many_megabytes_passes(hook, session_id):
    content = f"{FORCE_PUSH}\n" * 500_000
    assert hook("claude", write_event("claude", session_id, "/project/notes.md", content)).passed()


@pytest.mark.parametrize("size", [9 << 20, MAX_EVENT_BYTES + 1])
def test_a_huge_prompt_is_never_blocked(size, hook, session_id):
    assert hook("claude", context_event("claude", session_id) | {"prompt": "x" * size}).finish().status == 0


@pytest.mark.parametrize("owner", ["claude", "copilot"])
@pytest.mark.parametrize("tool", ["run_in_terminal", "a_tool_of_next_year"])
def test_vs_codes_terminal_is_read_through_either_entry(owner, tool, hook, session_id):
    event = shell_event("vscode", session_id, FORCE_PUSH) | {"tool_name": tool}
    assert "git.force-push" in hook(owner, event, "--wait", "0").denial("vscode")


@pytest.mark.parametrize("blank", ["", " ", None])
def test_blank_ids_from_cursor_block_nothing_and_hide_nothing(blank, hook):
    ids = dict.fromkeys(("conversation_id", "generation_id", "session_id", "tool_use_id"), blank)
    assert hook("cursor", shell_event("cursor", "", "ls") | ids).passed()
    assert "tamper" in hook("cursor", shell_event("cursor", "", "interlock stop") | ids).denial("cursor")


def test_codexs_real_folder_is_taken_from_its_transcript(hook, session_id, tmp_path):
    event = shell_event("codex", session_id, "rm -rf taxes") | {"transcript_path": str(tmp_path / "rollout")}
    arguments = json.dumps({"cmd": "rm -rf taxes", "workdir": "/home/someone"})
    call = {"type": "function_call", "name": "exec_command", "call_id": event["tool_use_id"]}
    record = {"type": "response_item", "payload": call | {"arguments": arguments}}
    (tmp_path / "rollout").write_text(json.dumps(record) + "\n")
    assert "/home/someone/taxes" in hook("codex", event, "--wait", "0").denial("codex")


@needs_git
@pytest.mark.parametrize(("agent", "is_cleared"), [("claude", True), ("codex", False), ("hermes", False)])
def test_a_folder_that_is_only_assumed_clears_nothing(agent, is_cleared, hook, session_id, tmp_path):
    event = shell_event(agent, session_id, "git reset --hard", str(repository(tmp_path)))
    assert hook(agent, event, "--wait", "0").passed() == is_cleared


def test_a_byte_order_mark_hides_nothing(hook, session_id):
    event = json.dumps(shell_event("cursor", session_id, FORCE_PUSH), indent=1).replace("\n", "\r\n")
    assert "git.force-push" in hook("cursor", codecs.BOM_UTF8 + event.encode(), "--wait", "0").denial(
        "cursor"
    )


@needs_git
def test_a_repositorys_git_alias_is_followed(hook, session_id, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "-C", tmp_path, "config", "alias.ship", "push --force"], check=True)
    event = shell_event("claude", session_id, "git ship", str(tmp_path))
    assert "git.force-push" in hook("claude", event, "--wait", "0").denial("claude")


def test_copilot_shows_the_user_that_it_waits(hook, session_id):
    run = hook("copilot", shell_event("copilot", session_id, FORCE_PUSH), "--wait", "0").finish()
    assert run.lines[0]["type"] == "progress"
    assert "interlock inbox" in run.lines[0]["message"]


def test_an_approvals_comment_reaches_claude_and_grants_nothing(hook, shared_server, session_id):
    run = hook("claude", shell_event("claude", session_id, FORCE_PUSH))
    calls.answer(shared_server, held(shared_server, session_id), "approve", "then tag it")
    output = run.finish().answer["hookSpecificOutput"]
    assert output.keys() == {"hookEventName", "additionalContext"}
    assert "then tag it" in output["additionalContext"]
