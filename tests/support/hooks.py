"""Each agent's documented events, and the real hook program to give them to."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

from tests.support import calls
from tests.support.server import until

HOOK = str(Path(sys.executable).with_name("interlock-hook"))
AGENTS = ("claude", "codex", "gemini", "copilot", "cursor")
CWD = "/project"

_serial = itertools.count(1)


def shell_event(agent, session_id, command, cwd=CWD):
    """A new tool call, with a fresh id or timestamp where the agent sends one."""
    number = next(_serial)
    tool = {"session_id": session_id, "cwd": cwd, "transcript_path": "/t", "tool_input": {"command": command}}
    claude = tool | {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": f"toolu_{number}"}
    return {
        "claude": claude | {"permission_mode": "default"},
        "codex": claude | {"turn_id": "turn", "model": "scripted"},
        "gemini": tool
        | {
            "hook_event_name": "BeforeTool",
            "tool_name": "run_shell_command",
            "timestamp": f"2027-01-01T00:00:00.{number:03}Z",
        },
        "copilot": {
            "sessionId": session_id,
            "timestamp": 1_700_000_000_000 + number,
            "cwd": cwd,
            "toolName": "bash",
            "toolArgs": json.dumps({"command": command}),
        },
        "cursor": {
            "hook_event_name": "beforeShellExecution",
            "conversation_id": session_id,
            "generation_id": "generation",
            "workspace_roots": [cwd],
            "command": command,
            "cwd": cwd,
            "sandbox": False,
        },
    }[agent]


def context_event(agent, session_id):
    """The event at which the agent takes context."""
    named = {"session_id": session_id, "cwd": CWD, "prompt": "go"}
    return {
        "claude": named | {"hook_event_name": "UserPromptSubmit"},
        "codex": named | {"hook_event_name": "UserPromptSubmit"},
        "gemini": named | {"hook_event_name": "BeforeAgent"},
        "copilot": {"sessionId": session_id, "cwd": CWD, "prompt": "go", "transformedPrompt": "go"},
        "cursor": {"hook_event_name": "sessionStart", "conversation_id": session_id},
    }[agent]


class Hook:
    """A running hook. `command` is a list of arguments, or a line for the shell."""

    def __init__(self, env, command, event):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        is_line = isinstance(command, str)
        self.process = subprocess.Popen(
            command if is_line else [HOOK, *command], shell=is_line, env=env, cwd=env["HOME"], **pipes
        )
        with self.process.stdin as stdin:
            stdin.write(event if isinstance(event, bytes) else json.dumps(event).encode())
        self.process.stdin = None

    def finish(self):
        self.out, self.err = (stream.decode() for stream in self.process.communicate(timeout=120))
        self.status = self.process.returncode
        self.lines = [json.loads(line) for line in self.out.splitlines()]
        self.answer = next((line for line in self.lines if line.get("type") != "progress"), None)
        return self

    def passed(self):
        """Whether it raised no objection, and granted nothing beyond what Cursor requires."""
        self.finish()
        return (self.status, self.err) == (0, "") and self.answer in (None, {}, {"permission": "allow"})

    def denial(self, agent):
        """The reason, from exactly the form that the agent documents."""
        self.finish()
        assert (self.status, self.err) == (0, "")
        inner = self.answer.get("hookSpecificOutput", self.answer)
        why = inner.get("permissionDecisionReason") or inner.get("reason") or inner.get("agent_message")
        flat = {"permissionDecision": "deny", "permissionDecisionReason": why}
        forms = {
            "gemini": {"decision": "deny", "reason": why},
            "copilot": flat,
            "cursor": {"permission": "deny", "user_message": why, "agent_message": why},
        }
        assert self.answer == forms.get(
            agent, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **flat}}
        )
        return why

    def failure(self):
        """The reason, from the refusal that stops the command in every agent."""
        self.finish()
        assert self.status == 2
        assert self.answer in (None, {"permissionDecision": "deny", "permissionDecisionReason": self.err})
        assert self.err.strip()
        assert "Traceback" not in self.err
        return self.err


def pending(server, session_id):
    stream = calls.watch(server, session_id)
    prompts = [reply.prompt for reply in itertools.takewhile(lambda reply: reply.HasField("prompt"), stream)]
    stream.cancel()
    return prompts


def held(server, session_id):
    """The id of the session's one pending prompt, once there is one."""
    (prompt,) = until(lambda: pending(server, session_id), "a prompt")
    return prompt.id
