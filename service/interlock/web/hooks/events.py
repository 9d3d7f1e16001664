"""Reading the five agents' events into one form."""

import json
import posixpath
import shlex
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from interlock.model import fields
from interlock.model.paths import is_within
from interlock_hook import guards


class Kind(Enum):
    COMMAND = auto()
    START = auto()
    PROMPT = auto()
    END = auto()
    OTHER = auto()


_KINDS = {
    "sessionstart": Kind.START,
    "userpromptsubmit": Kind.PROMPT,
    "beforeagent": Kind.PROMPT,
    "sessionend": Kind.END,
}
_FOLDER_ARGUMENT = {"gemini": "dir_path", "cursor": "working_directory", "codex": "workdir"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    sender: str
    """The agent that sent it. Copilot and Cursor also run the hooks in Claude Code's settings."""
    kind: Kind
    session_id: str
    cwd: str
    """The session's folder."""
    command: str = ""
    command_cwd: str = ""
    call_id: str = ""
    timestamp: str = ""
    prompt: str = ""
    """The user's prompt, where context is added by rewriting it."""
    replaces_session: bool = False
    is_probe: bool = False
    """From `interlock doctor`: refuse what would be held, and record nothing."""


def read_event(agent: str, body: bytes) -> Event:
    payload = _object(body, "the event")
    sender, kind = _sender(agent, payload), _kind(payload)
    roots = payload.get("workspace_roots")
    roots = list(map(str, roots)) if isinstance(roots, list) else []
    cwd = _text(payload, "cwd") or "".join(roots[:1])
    projects = [posixpath.normpath(path) for path in roots or [cwd] if path]
    session_id = _text(payload, "conversation_id", "session_id", "sessionId")
    if kind is not Kind.COMMAND:
        return Event(
            sender=sender,
            kind=kind if session_id else Kind.OTHER,
            session_id=session_id,
            cwd=cwd,
            prompt=_text(payload, "transformedPrompt"),
            replaces_session=sender in ("claude", "gemini") and payload.get("source") == "clear",
        )
    arguments = _object(payload.get("tool_input", payload.get("toolArgs", payload)), "the tool's input")
    folder = _text(arguments, _FOLDER_ARGUMENT.get(sender, ""))
    command = _command(arguments)
    command_cwd = posixpath.normpath(posixpath.join(cwd, folder)) if folder else cwd
    if projects and not any(is_within(command_cwd, project) for project in projects):
        # A request's folder counts as the project, which this one is not.
        command, command_cwd = f"cd {shlex.quote(command_cwd)}\n{command}", projects[0]
    return Event(
        sender=sender,
        kind=kind,
        command=command,
        session_id=fields.session_id(session_id),
        cwd=cwd,
        command_cwd=command_cwd,
        call_id=_text(payload, "tool_use_id"),
        timestamp=str(payload.get("timestamp") or ""),
        is_probe=payload.get("interlock_probe") is True,
    )


def _sender(agent: str, payload: dict[str, Any]) -> str:
    if agent != "claude":
        return agent
    if "conversation_id" in payload:
        return "cursor"
    return "copilot" if "timestamp" in payload else agent


def _kind(payload: dict[str, Any]) -> Kind:
    if guards(payload):
        return Kind.COMMAND
    if name := _text(payload, "hook_event_name"):
        return _KINDS.get(name.lower(), Kind.OTHER)
    if "transformedPrompt" in payload:
        return Kind.PROMPT
    return Kind.START if "source" in payload else Kind.OTHER


def _command(arguments: dict[str, Any]) -> str:
    command = arguments.get("command")
    if command and isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shlex.join(command)
    if not isinstance(command, str):
        raise fields.invalid("the event names no `command`; check that the hook is on the shell tool's event")
    return command


def _object(value: object, what: str) -> dict[str, Any]:
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise fields.invalid(f"{what} is not JSON") from None
    if not isinstance(value, dict):
        raise fields.invalid(f"{what} is not a JSON object")
    return value


def _text(payload: dict[str, Any], *names: str) -> str:
    for name in names:
        if (value := payload.get(name)) not in (None, ""):
            if not isinstance(value, str):
                raise fields.invalid(f"the event's `{name}` is not text")
            return value
    return ""
