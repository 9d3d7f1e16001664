"""Each agent's documented events, and the real hook program to give them to."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import calls
from tests.support.server import until

HOOK = str(Path(sys.executable).with_name("interlock-hook"))
AGENTS = ("claude", "codex", "gemini", "copilot", "cursor", "qwen", "kimi", "hermes", "opencode")
AGENT_VARIABLES = tuple(f"{name.upper()}_" for name in (*AGENTS, "pi"))
"""How the names of the variables that move or switch off an agent's settings begin."""
CWD = "/project"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

_serial = itertools.count(1)


def shell_event(agent, session_id, command, cwd=CWD):
    """A new tool call, with a fresh id or timestamp where the agent sends one."""
    number = next(_serial)
    tool = {"session_id": session_id, "cwd": cwd, "transcript_path": "/t", "tool_input": {"command": command}}
    claude = tool | {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": f"toolu_{number}"}
    return {
        "claude": claude | {"permission_mode": "default"},
        "codex": claude | {"turn_id": "turn", "model": "scripted"},
        "qwen": claude | {"tool_name": "run_shell_command", "timestamp": "2027-01-01T00:00:00Z"},
        "kimi": tool | {"hook_event_name": "PreToolUse", "tool_name": "Shell", "tool_call_id": "Shell:0"},
        "hermes": tool | {"hook_event_name": "pre_tool_call", "tool_name": "terminal", "extra": {}},
        "opencode": tool | {"hook_event_name": "PreToolUse", "tool_name": "bash", "worktree": cwd},
        "vscode": claude | {"tool_name": "run_in_terminal", "timestamp": "2027-01-01T00:00:00Z"},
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


def write_event(agent, session_id, path, content, cwd=CWD):
    """A call of the agent's own tool for writing a file."""
    patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n"
    tool, arguments = {
        "claude": ("Write", {"file_path": path, "content": content}),
        "codex": ("apply_patch", {"command": patch}),
        "gemini": ("write_file", {"file_path": path, "content": content}),
        "copilot": ("create", {"path": path, "file_text": content}),
        "cursor": ("Write", {"file_path": path, "content": content}),
        "qwen": ("write_file", {"file_path": path, "content": content}),
        "kimi": ("WriteFile", {"path": path, "content": content}),
        "hermes": ("write_file", {"path": path, "content": content}),
        "opencode": ("write", {"filePath": path, "content": content}),
    }[agent]
    event = shell_event(agent, session_id, "", cwd)
    if agent == "copilot":
        return event | {"toolName": tool, "toolArgs": json.dumps(arguments)}
    if agent == "cursor":
        event["hook_event_name"] = "preToolUse"
    return event | {"tool_name": tool, "tool_input": arguments}


def context_event(agent, session_id):
    """The event at which the agent takes context."""
    named = {"session_id": session_id, "cwd": CWD, "prompt": "go"}
    return {
        "claude": named | {"hook_event_name": "UserPromptSubmit"},
        "codex": named | {"hook_event_name": "UserPromptSubmit"},
        "qwen": named | {"hook_event_name": "UserPromptSubmit"},
        "kimi": named | {"hook_event_name": "UserPromptSubmit"},
        "opencode": named | {"hook_event_name": "UserPromptSubmit"},
        "hermes": named | {"hook_event_name": "pre_llm_call"},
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
        self.process.stdin = self.status = None

    def finish(self):
        if self.status is not None:
            return self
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
        if agent == "opencode":
            return self.failure()
        self.finish()
        assert (self.status, self.err) == (0, "")
        inner = self.answer.get("hookSpecificOutput", self.answer)
        why = inner.get("permissionDecisionReason") or inner.get("reason") or inner.get("agent_message")
        flat = {"permissionDecision": "deny", "permissionDecisionReason": why}
        forms = {
            "gemini": {"decision": "deny", "reason": why},
            "hermes": {"decision": "block", "reason": why},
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


def repository(folder):
    """A new repository with one commit, which holds `app.py`."""
    folder.mkdir(exist_ok=True)
    (folder / "app.py").write_text("committed\n")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "First"]):
        subprocess.run(["git", "-C", folder, *arguments], check=True)
    return folder


def pending(server, session_id):
    stream = calls.watch(server, session_id)
    prompts = [reply.prompt for reply in itertools.takewhile(lambda reply: reply.HasField("prompt"), stream)]
    stream.cancel()
    return prompts


def held(server, session_id):
    """The id of the session's one pending prompt, once there is one."""
    (prompt,) = until(lambda: pending(server, session_id), "a prompt")
    return prompt.id
