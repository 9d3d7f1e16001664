"""An event that is delivered twice asks once. A command that is run twice asks twice."""

import pytest

from tests.support import calls
from tests.support.calls import FORCE_PUSH
from tests.support.hooks import Hook, held, pending, shell_event
from tests.support.server import until

NO_WAIT = ("--wait", "0")


def as_claude_entry_sees(agent, session_id):
    """What Copilot and Cursor send to a hook in Claude Code's settings."""
    event = shell_event("claude", session_id, FORCE_PUSH)
    if agent == "cursor":
        return event | {"hook_event_name": "preToolUse", "tool_name": "Shell", "conversation_id": session_id}
    del event["transcript_path"]
    return event | {"timestamp": event.pop("tool_use_id"), "tool_use_id": None}


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot"])
def test_the_very_same_event_asks_once(agent, shared_server, session_id):
    event = shell_event(agent, session_id, FORCE_PUSH)
    together = [Hook(shared_server.env, [agent], event) for _ in range(2)]
    calls.answer(shared_server, held(shared_server, session_id), "approve")
    assert all(run.passed() for run in together)
    assert Hook(shared_server.env, [agent, *NO_WAIT], event).passed()
    assert not pending(shared_server, session_id)


@pytest.mark.parametrize("agent", ["claude", "gemini", "copilot", "cursor", "kimi"])
@pytest.mark.parametrize("next_entry", ["user", "project"])
def test_each_entry_passes_once_for_one_approval(agent, next_entry, shared_server, session_id):
    def deliver(entry):
        return Hook(shared_server.env, [agent, "--entry", entry, *NO_WAIT], event)

    calls.grant(shared_server, session_id, cwd="/project")
    event = shell_event(agent, session_id, FORCE_PUSH)
    assert deliver("user").passed()
    assert deliver("project").passed()
    event = shell_event(agent, session_id, FORCE_PUSH)
    assert "No answer" in deliver(next_entry).denial(agent)


@pytest.mark.parametrize("agent", ["copilot", "cursor"])
@pytest.mark.parametrize("order", ["own first", "claude's first", "together"])
def test_claudes_entry_in_another_agent_asks_once(agent, order, shared_server, session_id):
    env = shared_server.env
    starts = [
        lambda *flags: Hook(env, [agent, *flags], shell_event(agent, session_id, FORCE_PUSH)),
        lambda *flags: Hook(env, ["claude", *flags], as_claude_entry_sees(agent, session_id)),
    ]
    first, second = starts[:: -1 if order == "claude's first" else 1]
    waiting = [first(), *([second()] if order == "together" else [])]
    calls.answer(shared_server, held(shared_server, session_id), "approve")
    assert all(run.passed() for run in waiting)
    assert order == "together" or second(*NO_WAIT).passed()

    again = starts[1](*NO_WAIT)
    assert "No answer" in (again.failure() if agent == "cursor" else again.denial("claude"))
    assert "No answer" in starts[0](*NO_WAIT).denial(agent)


def test_an_installed_entry_tells_apart_calls_made_in_one_millisecond(shared_server, session_id):
    calls.grant(shared_server, session_id, cwd="/project")
    event = shell_event("gemini", session_id, FORCE_PUSH)
    twins = [Hook(shared_server.env, ["gemini", "--entry", "user", *NO_WAIT], event) for _ in range(2)]
    assert sorted(run.passed() for run in twins) == [False, True]


def test_two_calls_that_wait_together_share_one_use(shared_server, session_id):
    runs = [Hook(shared_server.env, ["cursor"], shell_event("cursor", session_id, FORCE_PUSH)) for _ in "ab"]
    calls.answer(shared_server, held(shared_server, session_id), "approve")

    def decline_any_other():
        for prompt in pending(shared_server, session_id):  # A run that began late asks for itself.
            calls.answer(shared_server, prompt.id, "decline")
        return all(run.process.poll() is not None for run in runs)

    until(decline_any_other)
    assert sorted(run.passed() for run in runs) == [False, True]


def test_a_wait_and_its_duplicate_outlive_a_restart(start_server, new_database):
    server = start_server(database=new_database())
    event = shell_event("cursor", "s", FORCE_PUSH)
    run = Hook(server.env, ["copilot", "--wait", "100"], shell_event("copilot", "s", FORCE_PUSH))
    assert b"progress" in run.process.stdout.readline()
    prompt_id = held(server, "s")
    server.restart()
    calls.answer(server, prompt_id, "approve")
    assert run.passed()
    assert Hook(server.env, ["cursor", *NO_WAIT], event).passed()
    assert not Hook(server.env, ["cursor", *NO_WAIT], event).passed()
