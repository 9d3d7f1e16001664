"""Where an agent keeps its settings, and what Interlock's entries there look like."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import interlock
from interlock.agents.events import EventKind, Payload, within
from interlock.agents.settings.documents import Document, JsonDocument, Keys, SettingsError
from interlock_hook import BLOCK, DEFAULT_ADDRESS, DEFAULT_STATE_DIR

DEFAULT_GRPC = "127.0.0.1:7411"
HOOK = Path(interlock.__file__).with_name("bin") / "interlock-hook"
HOOK_COMMAND = [sys.executable, "-IS", str(HOOK)]
SERVER_NAME = "interlock"
"""The name of the MCP server."""
WAITING_STATUS = "Interlock is checking (if this lasts, answer it with `interlock inbox`)"
CLIENT_VARIABLES = tuple(
    f"INTERLOCK_{name}" for name in ("AGENT_TOKEN", "TLS", "TLS_CA", "TLS_CLIENT_CERT", "TLS_CLIENT_KEY")
)
OR_BLOCK = f" || exit {BLOCK}"

_OTHER_TIMEOUT_SECONDS = 30

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Target:
    """The server that the entries are to reach."""

    state_dir: Path
    http: str = DEFAULT_ADDRESS
    grpc: str = DEFAULT_GRPC
    autostart: bool = True


class SettingsFiles(NamedTuple):
    hooks: Path
    tools: Path
    """The file that lists MCP servers."""


class InstalledHook(NamedTuple):
    """A handler in an agent's settings that runs Interlock's hook."""

    event: str
    keys: Keys
    """The keys that lead to `handler`."""
    handler: Json
    matcher: object


class Layout:
    """Entries in a user's settings name this installation. A project's name no path, so it can be shared."""

    has_project_settings = True
    advice = ""
    """What the user must know or do after an install."""
    call_timeout = 960
    """Seconds after which the agent gives up on the hook, and may let the call run."""
    longest_wait = 930
    """Seconds after which the hook gives up on a human. It outlasts a prompt's usual 15 minutes."""
    ticks_per_second = 1
    is_grouped = True
    """Whether an event lists groups of handlers, as opposed to handlers."""
    command_key = "command"
    timeout_key = "timeout"
    top_level: Mapping[str, object] = {}
    """What a file with hooks must also hold."""
    tools_key = "mcpServers"
    variable_reference = "${%s}"
    off_variables: tuple[str, ...] = ()
    """Environment variables that turn hooks off."""

    def files(self, project: Path | None) -> SettingsFiles:
        raise NotImplementedError

    def open(self, path: Path) -> Document:
        """One of the agent's files, in the format that the agent reads it in."""
        return JsonDocument(path)

    # Writing entries

    def hook_entries(
        self, name: str, events: Mapping[str, EventKind], target: Target, is_shared: bool
    ) -> dict[str, Json]:
        """By event."""
        words = [HOOK.name, name] if is_shared else [*HOOK_COMMAND, name]
        if target.http != DEFAULT_ADDRESS:
            words += ["--http", target.http]
        if target.autostart:
            words += ["--start", DEFAULT_STATE_DIR if is_shared else str(target.state_dir)]
        entries = {}
        for event, kind in events.items():
            command, seconds = shlex.join(words), _OTHER_TIMEOUT_SECONDS
            if kind is EventKind.CALL:
                label = self.entry_label(event, "project" if is_shared else "user")
                wait = ["--entry", label, "--wait", str(self.longest_wait)]
                command, seconds = self.failing_closed(shlex.join(words + wait)), self.call_timeout
            timeout = seconds * self.ticks_per_second
            handler = self.handler(event, kind, {self.command_key: command, self.timeout_key: timeout})
            entries[event] = {"hooks": [handler]} if self.is_grouped else handler
        return entries

    def entry_label(self, event: str, scope: str) -> str:
        """What tells an entry from any other that sees the same calls."""
        return scope

    def failing_closed(self, command: str) -> str:
        """Cover a program that has gone missing, which most agents would forgive."""
        return command + OR_BLOCK

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        """`basics` holds the command and its timeout."""
        return {"type": "command", **basics}

    def entries_at(self, event: str) -> list[str]:
        """The keys of the list that holds an event's entries."""
        return ["hooks", event]

    def tools_entry(self, target: Target, is_shared: bool) -> Json:
        words = ["interlock"] if is_shared else [sys.executable, "-P", "-m", "interlock.cli"]
        words += ["mcp"] if target.grpc == DEFAULT_GRPC else ["mcp", "--address", target.grpc]
        return self.tools_server(words, [name for name in CLIENT_VARIABLES if os.environ.get(name)])

    def tools_server(self, words: list[str], variables: list[str]) -> Json:
        """Most agents hide the environment from MCP servers, so `variables` are passed on, by name alone."""
        server: Json = {"command": words[0], "args": words[1:]}
        if variables:
            server["env"] = {name: self.variable_reference % name for name in variables}
        return server

    # Checking entries

    def shell_line(self, handler: Payload) -> str:
        """The line that a handler gives the shell."""
        command = handler.get(self.command_key)
        return command if isinstance(command, str) else ""

    def timeout_seconds(self, timeout: float) -> float:
        return timeout / self.ticks_per_second

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        """Each reason why the agent, started here in `project`, would skip this hook."""
        for name in self.off_variables:
            if is_on(os.environ.get(name)):
                yield f"the variable {name} turns hooks off"

    def setting(self, path: Path, *keys: str) -> Any:
        """A value in one of the agent's files, or None if that is missing or cannot be read."""
        try:
            return within(self.open(path).read(), *keys)
        except SettingsError:
            return None


def settings_folder(variable: str, usual: str) -> Path:
    """The user's folder of settings: where the variable says, or else at `usual` under their home."""
    moved = os.environ.get(variable)
    return Path(moved).expanduser().absolute() if moved else Path.home() / usual


def is_on(value: object) -> bool:
    """Whether an environment variable's value switches something on."""
    return str(value).strip().lower() in ("1", "true", "yes", "on")
